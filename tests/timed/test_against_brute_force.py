"""The judge on random timed models. `comparing` names each excuse for an INCONCLUSIVE."""

from collections import Counter

import pytest

from rpoo.execution.monitor import long_waits
from rpoo.execution.monitor.laps import Laps
from rpoo.execution.monitor.leaps import LeapingSearch
from rpoo.execution.monitor.loose_cycles import LooseCycles
from rpoo.execution.monitor.recurrence import Recurrence
from rpoo.execution.monitor.strides import Strides
from tests.timed.comparing import SHORTCUTS, compare, judge_a_long_trace
from tests.timed.models import periodic_model, tangled_model, timed_model


@pytest.mark.slow
@pytest.mark.parametrize("is_virtual", [False, True], ids=["real time", "virtual time"])
def test_verdicts_are_those_of_the_brute_force(is_virtual):
    outcomes = Counter()
    for seed in range(6, 18):
        for outcome, case in compare(seed, is_virtual=is_virtual):
            assert not outcome.startswith("wrong"), f"{outcome}: {case}"
            outcomes[outcome] += 1
    assert outcomes["PASS"] >= 70 and outcomes["FAIL"] >= 25, outcomes
    assert outcomes["PASS"] + outcomes["FAIL"] >= 0.85 * outcomes.total(), outcomes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("is_virtual", "seeds"),
    [(False, (22, 24, 28, 30, 45)), (True, (4, 9, 10, 12, 13, 14, 28, 29))],
    ids=["real time", "virtual time"],
)
def test_skipping_laps_changes_no_verdict(monkeypatch, is_virtual, seeds):
    """On these seeds the brute force is quick. Only traces on which laps were skipped count."""

    def landings(laps, since):
        for landing in real(laps, since):
            if any(landing.expiries):
                skipped.append(laps.cycles.laps)
            yield landing

    real, skipped, seen, outcomes = Laps.landings, [], set(), Counter()
    monkeypatch.setattr(Laps, "landings", landings)
    for seed in seeds:
        skipped.clear()
        for outcome, case in compare(seed, is_virtual=is_virtual, models=periodic_model):
            assert not outcome.startswith("wrong"), f"{outcome}: {case}"
            outcomes[outcome] += bool(skipped)
            seen.update(skipped)
            skipped.clear()
    assert outcomes["PASS"] >= 20 and outcomes["FAIL"] >= 8, outcomes
    assert any(len(laps) > 1 for laps in seen) and any(len(lap) > 1 for laps in seen for lap in laps)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["skipped", "strode", "leapt", "refuted", "drifted"])
@pytest.mark.parametrize(
    ("is_virtual", "seeds"),
    [(False, (0, 7, 11)), (True, (5, 9, 17, 22))],
    ids=["real time", "virtual time"],
)
def test_the_shortcuts_through_tangled_cycles_change_no_verdict(monkeypatch, is_virtual, seeds, way):
    """Only traces on which that shortcut was taken count."""

    def noting(owner, name, was_taken):
        def noted(*arguments):
            result = real(*arguments)
            taken.append(was_taken(result, *arguments))
            return result

        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, noted)

    taken, outcomes = [], Counter()
    only_refutes = way in ("refuted", "drifted")
    for name, value in SHORTCUTS[way].items():
        monkeypatch.setattr(long_waits, name, value)
    if way == "skipped":
        noting(Recurrence, "skipped", lambda later, _, cut: later.time > cut.time)
    elif way == "strode":
        noting(Strides, "skipped", lambda later, _, cut, length, *__: later.time > cut.time + 2 * length)
    elif way == "leapt":
        noting(LeapingSearch, "_leap", lambda landed, *_: landed)
    else:
        noting(LooseCycles, "refutes", lambda is_refuted, *_: is_refuted)
    for seed in seeds:
        for outcome, case in compare(seed, is_virtual=is_virtual, models=tangled_model):
            assert not outcome.startswith("wrong"), f"{outcome}: {case}"
            outcomes[outcome] += any(taken)
            taken.clear()
    assert outcomes["FAIL"] >= 5 and (only_refutes or outcomes["PASS"] >= 10), outcomes


@pytest.mark.parametrize("is_virtual", [False, True], ids=["real time", "virtual time"])
def test_long_faithful_traces_pass(is_virtual):
    for seed in range(2):
        [(verdict, case)] = judge_a_long_trace(seed, is_virtual=is_virtual)
        assert verdict == "PASS", case


def test_the_models_use_timers_in_every_way():
    texts = [timed_model(seed) for seed in range(100)]
    words = ["after 0ms", "2 * y", "put 2 *", "read p", "lazy", "due pause", "new Worker", "new Guest"]
    for word in (*words, "& end", "who?get", "& s.", "Client(s: object) {", "Client(s: object) connected"):
        assert any(word in text for text in texts), word
