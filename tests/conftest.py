import os
import shutil
from pathlib import Path

import pytest


def missing(reason):
    """Skip for want of a tool or a data set, except in CI, where everything must be there."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    folder = Path(os.environ.get("HDEDGE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        missing("the public data sets are not here: point HDEDGE_DATA at them")
    return folder


@pytest.fixture(scope="session")
def need():
    """`need("qemu-system-arm")` is the path of that program."""
    return lambda program: shutil.which(program) or missing(f"{program} is not installed")
