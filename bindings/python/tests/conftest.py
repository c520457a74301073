import gc
import json
import pathlib
import subprocess
import sys

import pytest

TESTS = pathlib.Path(__file__).parent


@pytest.fixture(scope="module", autouse=True)
def _quick_collections():
    """The oracle collects often, and need not look at pandas each time."""
    gc.freeze()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "test.heapwalk"


@pytest.fixture
def python(tmp_path):
    """Runs another interpreter, which must end with `status`."""

    def run(*arguments, status=0):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def ask():
    """Asks the command that was installed with the package."""

    def run(*arguments):
        command = ["heapwalk", *map(str, arguments), "--json"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    return run


@pytest.fixture
def programs():
    return TESTS / "programs"
