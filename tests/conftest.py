import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from hdedge.cli import main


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


@pytest.fixture(scope="session")
def hdedge():
    """Run a command in this process, check its exit status, and return its result."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        if "--json" in arguments:
            result.documents = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run
