from pathlib import Path

import pytest

import rpoo


def test_the_model():
    """It has no deadlock, and its properties hold."""
    rpoo.verify(Path(__file__).with_name("locker.rpoo")).assert_passed()


@pytest.mark.rpoo_online("locker.rpoo", steps=500, min_coverage=100)
def test_the_locker(rpoo_case):
    """Each run makes up a new test. A failure is shrunk, and saved in rpoo-failures."""
    rpoo_case.run()


@pytest.mark.rpoo_replay("locker.rpoo", "regressions/*.trace")
def test_a_regression(rpoo_case):
    """To keep a failure as a test, move its file into regressions."""
    rpoo_case.run()
