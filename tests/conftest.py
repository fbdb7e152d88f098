import os
import signal
from pathlib import Path
from typing import NamedTuple

import pytest

from rpoo.cli.main import main
from tests.output import without_passing_remarks

# A shell makes its background jobs ignore Ctrl-C, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Tests are small, and would otherwise seldom reach the machine code.
os.environ["RPOO_COMPILE"] = "1"


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _plain_inner_pytest(request):
    """A pytest that a test starts is a user's, without the plugins that the language server's tests need."""
    if "pytester" in request.fixturenames:
        # pytester unloads what its test loads, and neither typer nor numpy works when loaded again.
        import rpoo.cli.application
        import rpoo.suites.selection  # noqa: F401

        request.getfixturevalue("pytester")  # It clears the variable.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_ADDOPTS", "-p no:asyncio -p no:pytest-lsp")
        yield


@pytest.fixture
def cli(capsys):
    """Runs the `rpoo` command in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return Result(status, out, without_passing_remarks(err))

    return run


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a new file, and gives its path."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def corpus():
    """The folder of files that other people wrote, which the project may not hold."""
    if not os.environ.get("RPOO_CORPUS"):
        pytest.skip("RPOO_CORPUS does not name the corpus folder")
    return Path(os.environ["RPOO_CORPUS"])
