import os
import shutil

import pytest

from tests.drawing.seeing import Seen


@pytest.fixture
def dot():
    if not (shutil.which("dot") or os.environ.get("CI")):
        pytest.skip("graphviz is not installed")


@pytest.fixture
def see(dot, cli, tmp_path):
    """Runs `rpoo draw` to an SVG file, and reads that back."""

    def draw(*arguments):
        result = cli("draw", *arguments, "-o", tmp_path / "picture.svg")
        assert (result.status, result.out) == (0, ""), result.err
        return Seen((tmp_path / "picture.svg").read_bytes(), result.err)

    return draw
