import shlex
import sys

import pytest

from tests.paths import MODELS, ROOT


@pytest.mark.parametrize(("switches", "status"), [([], 0), (["--fault"], 1)])
@pytest.mark.slow
def test_only_the_faulty_machine_fails(cli, tmp_path, monkeypatch, switches, status):
    monkeypatch.chdir(tmp_path)
    assert cli("suite", MODELS / "vending.rpoo", "-o", "suite.json").status == 0
    command = shlex.join([sys.executable, str(ROOT / "examples" / "vending.py"), *switches])
    assert cli("run", "suite.json", "--sut", command).status == status
