"""Holds the judge to the brute force.

`python -m tests.timed.comparing real|virtual 0 500 [long|periodic|tangled] [SHORTCUT]` tries more seeds.
"""

import random
import sys
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import combinations

from rpoo.execution.logs.judging import judge_log
from rpoo.execution.monitor import long_waits
from rpoo.execution.monitor.loose_cycles import loosenings
from rpoo.ioco.lazy.directed import has_open_values
from rpoo.ioco.lazy.verdicts import automaton_for_verdicts
from rpoo.ioco.timing import VIRTUAL, Timing
from rpoo.language.loader import load_text
from rpoo.messages.message import LOCK
from rpoo.messages.waits import WAIT, seconds_of
from rpoo.specification.specification import read_specification
from tests.connections.models import listed
from tests.plain_search import TooLarge
from tests.timed.brute_force import TICK, Slack, TimedBruteForce, TimedView
from tests.timed.models import periodic_model, tangled_model, timed_model
from tests.timed.traces import as_lines, damaged, faithful

_GAP = 40
EAGER = {"MANY_ROUNDS": 1, "MANY_MORE": 2, "DEAR": 20, "LOST": 30, "LONG": 2}
"""With these in `long_waits`, waits that the brute force can follow are long enough for every shortcut."""
_NO_LEAPS, _NO_LOOSENING = {"_RUNS_WITH_LEAPS": 0}, {"_LOOSE_RUNS": 0}
SHORTCUTS = {
    "eager": EAGER,
    "leapt": EAGER | _NO_LOOSENING,
    "refuted": EAGER | _NO_LEAPS,
    "drifted": EAGER | _NO_LEAPS | {"loosenings": lambda periodic: [*loosenings(periodic)][-1:]},
    "skipped": EAGER | _NO_LEAPS | _NO_LOOSENING,
    "strode": EAGER | _NO_LEAPS | _NO_LOOSENING | {"_RUNS_TO_RECUR_SOON": 0},
}
"""Each keeps those out of the way that would come before it."""


def slack_of(rng, *, is_virtual):
    if is_virtual:
        return Slack(is_virtual=True)
    slack = Slack(rng.choice([0, 1, 1, 1, 2]), rng.choice([0, 0, 1]), rng.choice([0, 0, 1, 3]))
    return slack._replace(tells_start=rng.random() < 0.85)


def timing_of(slack):
    latency, earliness, start_up = (seconds_of(ticks * TICK) for ticks in slack[:3])
    return (
        VIRTUAL
        if slack.is_virtual
        else Timing(latency, start_up, Decimal(0) if slack.tells_start else None, earliness)
    )


def traces_of(view, rng, gap=0):
    for _ in range(2):
        trace = faithful(view, rng, rng.choice([4, 7, 10]), gap)
        if len(trace) > 1:
            yield "faithful", trace
            for _ in range(4):
                if not _reuses_a_name(other := damaged(trace, rng, is_virtual=view.slack.is_virtual)):
                    yield "damaged", other


def _reuses_a_name(trace):
    """The judge takes one that speaks after its `bye` for a new object, and the brute force does not."""
    inputs = [line.message for _, line in trace if line not in (LOCK, WAIT) and line.is_input]
    return any(one.name == "bye" and one.sender == later.sender for one, later in combinations(inputs, 2))


def compare(seed, *, is_virtual, models=timed_model):
    """Yields how each trace came out: a verdict, an excuse for INCONCLUSIVE, or "wrong" with the case."""
    text, rng = models(seed), random.Random(seed)
    model, slack = load_text(text, "timed.rpoo"), slack_of(rng, is_virtual=is_virtual)
    if (
        is_periodic := models is not timed_model
    ):  # The brute force tries too few early starts for their phases.
        slack = slack._replace(tells_start=True)
    view, ioco = TimedView(load_text(listed(text), "listed.rpoo"), slack), rng.random() < 0.5
    with suppress(TooLarge):
        for kind, trace in traces_of(view, rng, _GAP * is_periodic):
            outcome, details = outcome_of(model, view, trace, ioco=ioco, is_faithful=kind == "faithful")
            yield outcome, f"seed {seed}, {kind}, ioco={ioco}, {slack}\n{text}{details}"


def judge_a_long_trace(seed, *, is_virtual, length=150):
    """Yields the verdict on a faithful trace that is too long, or too loosely timed, for the brute force."""
    text, rng = timed_model(seed), random.Random(seed)
    slack = (
        Slack(is_virtual=True)
        if is_virtual
        else Slack(rng.randint(0, 6), rng.randint(0, 1), rng.randint(0, 9))
    )
    view = TimedView(load_text(listed(text), "listed.rpoo"), slack)
    view.most_states *= 4
    with suppress(TooLarge):
        lines = as_lines(faithful(view, rng, length), is_virtual=is_virtual)
        specification = read_specification(load_text(text, "timed.rpoo"))
        judgement = judge_log(automaton_for_verdicts(specification, timing=timing_of(slack)), lines)
        outcome = "wrong FAIL" if judgement.verdict == "FAIL" else judgement.verdict
        yield outcome, "\n".join([f"seed {seed}, long, {slack}", text, *lines, str(judgement)])


def outcome_of(model, view, trace, *, ioco, is_faithful=False):
    finding, lines = TimedBruteForce(view).judge(trace), as_lines(trace, is_virtual=view.slack.is_virtual)
    automaton = automaton_for_verdicts(read_specification(model), ioco=ioco, timing=timing_of(view.slack))
    judgement = judge_log(automaton, lines)
    outcome = (
        "wrong brute force"
        if is_faithful and finding.line
        else _compared(view, trace, finding, judgement, is_open=has_open_values(model))
    )
    return outcome, "\n".join([*lines, str(finding), str(judgement)])


def _compared(view, trace, finding, judgement, *, is_open):
    is_lock_doubtful = finding.line and view.slack.is_virtual and _is_output_after_lock(trace, finding.line)
    if judgement.verdict == "FAIL":
        if not finding.certain_at or judgement.span.line < finding.certain_at:
            return "wrong FAIL"
        # The judge may wait for a value, and reads on after a doubtful LOCK.
        may_be_later = is_open or is_lock_doubtful
        return "FAIL" if judgement.span.line == finding.line or may_be_later else "wrong line"
    if judgement.verdict == "PASS":
        return "wrong PASS" if finding.line else "PASS"
    if finding.was_refused:
        return "a refused input"
    if finding.line and finding.was_held_up:
        return "LOCK in an unfinished event"
    if is_lock_doubtful:
        return "doubtful LOCK"
    if is_open and "the log ends before an output" in judgement.reason:
        return "a value has not shown"
    if all(line == LOCK for _, line in trace):
        return "nothing was tested"
    return "wrong INCONCLUSIVE"


def _is_output_after_lock(trace, number):
    """Whether that line is a LOCK, and an output is the next line that is none."""
    lines = [line for _, line in trace[number - 1 :]]
    following = next((line for line in lines if line != LOCK), WAIT)
    return lines[0] == LOCK and following != WAIT and not following.is_input


if __name__ == "__main__":
    outcomes = Counter()
    kind = {"periodic": periodic_model, "tangled": tangled_model}.get("".join(sys.argv[4:5]), timed_model)
    check = judge_a_long_trace if "long" in sys.argv else partial(compare, models=kind)
    vars(long_waits).update(SHORTCUTS.get(sys.argv[-1], {}))
    for seed in range(int(sys.argv[2]), int(sys.argv[3])):
        for outcome, case in check(seed, is_virtual=sys.argv[1] == "virtual"):
            outcomes[outcome] += 1
            if outcome.startswith("wrong"):
                print(outcome, case, end="\n\n", flush=True)
    print(dict(outcomes))
