import json

import pytest
from click.testing import CliRunner

from hdedge.cli import main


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
