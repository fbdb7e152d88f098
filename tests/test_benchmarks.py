"""A comparison of speed is fair only if the peer searches an equal state space."""

import os
import shutil

import pytest

import rpoo
from benchmarks import promela, spin
from benchmarks.measuring import measure
from tests.paths import MODELS


@pytest.mark.skipif(not (os.environ.get("CI") or shutil.which("spin")), reason="needs spin")
def test_spin_searches_an_equal_state_space(tmp_path):
    ours = rpoo.count(rpoo.load_model(MODELS / "philosophers.rpoo", constants={"N": "7"}))
    report = measure(spin.build_verifier(promela.philosophers(7), ours.states, tmp_path), tmp_path).output
    assert spin.counts(report) == (ours.states, ours.transitions)
