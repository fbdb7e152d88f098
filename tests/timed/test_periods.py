"""Silent periodic timers: the search takes as many steps for a year as for a minute."""

import re
from decimal import Decimal
from itertools import count

import pytest

import rpoo
from rpoo.execution.monitor.strides import Strides
from rpoo.execution.monitor.timed_faults import _Tries
from rpoo.execution.monitor.timed_runs import TimedSearch
from tests.execution.expiring import DESK, Desk
from tests.execution.test_timed_online import simulated

MINUTE, HOUR, YEAR = 60, 3_600, 365 * 86_400
BORROW, GRANTED, EXPIRED = "client:desk.borrow()", "desk:client.granted()", "desk:client.expired()"


def cycle(name, *periods):
    puts = [f"put {name}({phase}) after {period}" for phase, period in enumerate(periods)]
    lines = [
        f"place {name}: int  place no_{name} = 1",
        f"transition {name}_on {{ take no_{name}  {puts[0]} }}",
    ]
    for phase in range(len(periods)):
        lines.append(
            f"transition {name}{phase} {{ take due {name}({phase})  {puts[(phase + 1) % len(puts)]} }}"
        )
    return "\n".join(lines) + "\n"


CYCLES = {
    "exact": cycle("sweep", "100ms"),
    "with slack": cycle("sweep", "1s..2s"),
    "three states": cycle("sweep", "100ms", "0ms", "250ms"),
    "side by side": cycle("sweep", "97ms") + cycle("flush", "1s", "300ms"),
}

STARTING = "place fresh = 1  transition on {{ take fresh  put {0} }}\n"
BEAT, TRY = "beat after 1s, dog after 3s", "attempt after 1s, limit after 5500ms"
LAZY_CHORE = """place busy
  lazy transition begin { empty busy  put busy after 60min }
  transition finish { take due busy }
"""
TANGLED = {
    "a watchdog": STARTING.format(BEAT)
    + f"""place beat  place dog
      transition beat {{ take due beat, dog  put {BEAT} }}
      transition bark {{ take due dog, lent(c)  do c.barked() }}
    """,
    "a choice": STARTING.format("nap after 1s")
    + """place nap
      transition short { take due nap  put nap after 1s }
      transition long  { take due nap  put nap after 5s }
    """,
    "a lazy chore": cycle("sweep", "1s") + LAZY_CHORE.replace("60min", "2s"),
    "retries": STARTING.format(TRY)
    + f"""place attempt  place limit  place pause
      transition again   {{ take due attempt  read limit  put attempt after 1s }}
      transition give_up {{ take due limit, attempt  put pause after 30s }}
      transition anew    {{ take due pause  put {TRY} }}
    """,
}
SLOW = {
    "a watchdog": TANGLED["a watchdog"].replace("1s", "60min").replace("3s", "180min"),
    "a choice": TANGLED["a choice"].replace("1s", "60min").replace("5s", "301min"),
    "a lazy chore": TANGLED["a lazy chore"].replace("1s", "100ms").replace("2s", "60min"),
    "retries": TANGLED["retries"].replace("5500ms", "55min").replace("30s", "300min"),
}
TWO_PHASES = cycle("sweep", "100ms", "250ms") + "transition tell { read sweep(n)  do c?ask() & c.phase(n) }\n"
BUSY_OR_IDLE = """
  transition busy { read limit  do c?ask() & c.busy() }
  transition idle { read pause  do c?ask() & c.idle() }
"""


def desk(cycles, seconds, asking=""):
    text = DESK.replace("class Desk {", f"class Desk {{\n{cycles}")
    text = text.replace("connected {", f"connected {{ {asking}")
    return rpoo.parse_model(text, values={"LIFE": seconds * 1000})


@pytest.fixture
def steps(monkeypatch):
    """Gives how many runs were tried since the last call, one by one or in strides."""
    tried, is_new, followed = [], TimedSearch._is_new, Strides._followed
    monkeypatch.setattr(Strides, "_followed", lambda *arguments: tried.append(0) or followed(*arguments))
    monkeypatch.setattr(TimedSearch, "_is_new", lambda *arguments: tried.append(0) or is_new(*arguments))

    def taken():
        count = len(tried)
        tried.clear()
        return count

    return taken


def lease_after_a_gap(seconds, off, is_virtual):
    if is_virtual:
        start = ["LOCK", f"WAIT {seconds}", "LOCK", BORROW, GRANTED, "LOCK"]
        return [*start, f"WAIT {seconds + off}", *[EXPIRED] * (off <= 0), "LOCK"]
    return [f"@{seconds} {BORROW}", f"@{seconds} {GRANTED}", f"@{2 * seconds + off} {EXPIRED}"]


@pytest.mark.parametrize("is_virtual", [False, True], ids=["real time", "virtual time"])
@pytest.mark.parametrize("cycles", CYCLES.values(), ids=CYCLES)
def test_an_allowed_log_takes_as_many_steps_whatever_its_gaps(steps, cycles, is_virtual):
    for seconds in (MINUTE, HOUR, YEAR):
        lines = lease_after_a_gap(seconds, 0, is_virtual)
        assert rpoo.judge(desk(cycles, seconds), lines, virtual_time=is_virtual).verdict == "PASS"
        assert 0 < steps() < 50


@pytest.mark.parametrize("is_virtual", [False, True], ids=["real time", "virtual time"])
@pytest.mark.parametrize(("off", "fault"), [(-5, "early"), (5, "late")])
@pytest.mark.parametrize("name", ["exact", pytest.param("side by side", marks=pytest.mark.slow)])
def test_a_fail_and_its_reason_take_about_as_many(steps, name, off, fault, is_virtual):
    """The reason is found by bisection, which takes twice as many tries for a year."""
    counts = []
    for seconds in (MINUTE, HOUR, YEAR):
        lines = lease_after_a_gap(seconds, off, is_virtual)
        judgement = rpoo.judge(desk(CYCLES[name], seconds), lines, virtual_time=is_virtual)
        assert judgement.verdict == "FAIL"
        assert "the timer of `desk.lent(client)`" in judgement.reason and fault in judgement.reason
        counts.append(steps())
    assert max(counts) < 2 * counts[0], counts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "is_virtual"), [*((name, True) for name in TANGLED), ("a watchdog", False), ("a choice", False)]
)
def test_cycles_that_touch_other_timers_take_as_many_steps_for_a_year(steps, name, is_virtual):
    counts = []
    for seconds in (24 * HOUR, YEAR):
        model = desk(TANGLED[name], seconds)
        on_time, late = (
            rpoo.judge(model, lease_after_a_gap(seconds, off, is_virtual), virtual_time=is_virtual)
            for off in (0, 5)
        )
        assert (on_time.verdict, late.verdict) == ("PASS", "FAIL")
        assert "the timer of `desk.lent(client)`" in late.reason
        counts.append(steps())
    assert counts[1] < 1.5 * counts[0] < 50_000, counts


@pytest.mark.parametrize("is_virtual", [False, True], ids=["real time", "virtual time"])
@pytest.mark.parametrize(
    "cycles", [*TANGLED.values(), *SLOW.values()], ids=[*TANGLED, *map("slow: ".__add__, SLOW)]
)
def test_an_allowed_log_is_leapt_through_whatever_the_periods(steps, cycles, is_virtual):
    for seconds in (YEAR, 10 * YEAR):
        lines = lease_after_a_gap(seconds, 0, is_virtual)
        assert rpoo.judge(desk(cycles, seconds), lines, virtual_time=is_virtual).verdict == "PASS"
        assert 0 < steps() < 400


@pytest.mark.slow
@pytest.mark.parametrize("is_virtual", [False, True], ids=["real time", "virtual time"])
@pytest.mark.parametrize("beside", ["", CYCLES["exact"]], ids=["alone", "beside a sweep"])
def test_a_watchdog_that_was_fed_for_years_must_not_bark(steps, beside, is_virtual):
    counts = []
    for seconds in (YEAR, 10 * YEAR):
        lines = [line.replace("expired", "barked") for line in lease_after_a_gap(seconds, -5, is_virtual)]
        judgement = rpoo.judge(desk(SLOW["a watchdog"] + beside, seconds), lines, virtual_time=is_virtual)
        assert judgement.verdict == "FAIL"
        assert "the timer of `desk.dog`" in judgement.reason and " s early" in judgement.reason
        counts.append(steps())
    assert counts[1] < 1.5 * counts[0] < 15_000, counts


def verdict_on_an_answer(cycles, seconds, answer, *, is_virtual=True):
    model, lines = (
        desk(cycles, 1, "transition ask { do desk!ask() }"),
        ["client:desk.ask()", f"desk:client.{answer}"],
    )
    lines = [f"WAIT {seconds}", "LOCK", *lines] if is_virtual else [f"@{seconds} {line}" for line in lines]
    return rpoo.judge(model, lines, virtual_time=is_virtual).verdict


@pytest.mark.slow
@pytest.mark.parametrize(("beyond", "told"), [("5.499", "busy"), ("5.5", "idle")])
def test_the_phase_of_retries_is_exact_after_years(beyond, told):
    for answer in ("busy", "idle"):
        verdict = verdict_on_an_answer(
            TANGLED["retries"] + BUSY_OR_IDLE, 71 * YEAR + Decimal(beyond), f"{answer}()"
        )
        assert verdict == ("PASS" if answer == told else "FAIL")


@pytest.mark.slow
def test_the_phase_of_hourly_retries_is_exact_in_real_time(steps):
    """At the latest, the system starts after 10 s, and each of a round's two timers takes 0.25 s more."""
    hourly = TANGLED["retries"].replace("1s", "10min").replace("5500ms", "25min").replace("30s", "35min")
    for days in (60, 150):
        last = 10 + 24 * days * Decimal("3600.5") + Decimal("1500.25")
        for seconds, verdict in ((last, "PASS"), (last + Decimal("1e-6"), "FAIL")):
            assert verdict_on_an_answer(hourly + BUSY_OR_IDLE, seconds, "busy()", is_virtual=False) == verdict
        assert steps() < 40_000


@pytest.mark.slow
@pytest.mark.parametrize(
    "beside",
    [TANGLED["a watchdog"].replace("1s", "99991ms").replace("3s", "5min"), LAZY_CHORE],
    ids=["a watchdog that it seldom meets", "a long lazy chore"],
)
def test_a_wrong_phase_beside_another_cycle_takes_about_as_many_steps_for_a_century(steps, beside):
    counts = []
    for seconds in (7 * 24 * HOUR, 98 * YEAR):
        assert verdict_on_an_answer(TWO_PHASES + beside, seconds + Decimal("0.099"), "phase(1)") == "FAIL"
        counts.append(steps())
    assert counts[1] < 2 * counts[0], counts
    assert verdict_on_an_answer(TWO_PHASES + beside, seconds + Decimal("0.1"), "phase(1)") == "PASS"


@pytest.mark.slow
def test_a_wrong_phase_among_three_cycles_fails_in_real_time():
    phases = TWO_PHASES.replace("100ms", "20min").replace("250ms", "40min")
    cycles, seconds = phases + SLOW["a watchdog"] + cycle("flush", "97ms"), 60 * 24 * HOUR + 15 * MINUTE
    verdicts = [verdict_on_an_answer(cycles, seconds, f"phase({n})", is_virtual=False) for n in (0, 1)]
    assert verdicts == ["PASS", "FAIL"]


def test_a_sweep_that_ends_leases_of_any_length_must_end_them(steps):
    sweeping = """
      place sweep  place old: Client
      transition age   { take due lent(c)  put old(c) }
      transition sweep { take due sweep  empty old  put sweep after 1s }
    """
    text = DESK.replace("take due lent(c)  do", "read due sweep  take old(c)  do")
    text = text.replace("place free", STARTING.format("sweep after 1s") + sweeping + "place free")
    model = rpoo.parse_model(text.replace("after LIFE", "after 1min..LIFE"), values={"LIFE": YEAR * 1000})
    for seconds, verdict in ((YEAR - 1, "PASS"), (YEAR + 1, "FAIL")):
        lines = [BORROW, GRANTED, "LOCK", f"WAIT {seconds}", "LOCK"]
        assert rpoo.judge(model, lines, virtual_time=True).verdict == verdict
    assert steps() < 20_000


@pytest.mark.slow
def test_a_fail_among_three_cycles_that_meet_the_messages_is_soon_explained(steps):
    model = desk(cycle("a", "1s") + cycle("b", "500ms") + cycle("c", "100ms"), 2)
    renew = "client:desk.renew()"
    lines = [f"@{at} {line}" for at, sent in enumerate([BORROW, renew, renew]) for line in (sent, GRANTED)]
    assert "ran out at least 1 s early" in rpoo.judge(model, [*lines, f"@3 {EXPIRED}"]).reason
    assert steps() < 25_000


@pytest.mark.parametrize("name", ["exact", "three states"])
def test_the_tester_spends_no_real_time_on_a_sweep(name):
    text = DESK.replace("class Desk {", f"class Desk {{\n{CYCLES[name]}")
    _, without = simulated(Desk, "not cancelled", steps=150, shrink_seconds=0)
    case, seconds = simulated(Desk, "not cancelled", text=text, steps=150, shrink_seconds=0)
    assert case.outcome.verdict == "FAIL" and seconds < without + 1


@pytest.mark.parametrize(("beyond", "phase"), [("0", 0), ("0.099", 0), ("0.1", 1), ("0.349", 1), ("0.35", 0)])
def test_the_phase_is_exact_after_years(beyond, phase):
    for told in (0, 1):
        verdict = verdict_on_an_answer(TWO_PHASES, 7 * YEAR + Decimal(beyond), f"phase({told})")
        assert verdict == ("PASS" if told == phase else "FAIL")


def test_timers_that_do_more_when_they_meet_are_not_skipped():
    meeting = "transition meet { take due sweep(_), due flush(_)  put lent(client) after 0ms }"
    text = DESK.replace("class Desk {", f"class Desk(client: Client) {{\n{meeting}\n")
    text = text.replace("place free", cycle("sweep", "700ms") + cycle("flush", "1100ms") + "place free")
    model = rpoo.parse_model(text.replace("Desk()", "Desk(client)"))
    for seconds, verdict in (("7.699", "FAIL"), ("10", "PASS")):
        assert rpoo.judge(model, [f"WAIT {seconds}", EXPIRED], virtual_time=True).verdict == verdict


def test_an_error_beyond_the_wait_is_not_met():
    counting = """
      place count: int = 0
      transition count { take due count(n)  put count(n + 1 + 0 / (20 - n)) after 1s }
    """
    model = desk(counting + CYCLES["exact"], 1)
    assert rpoo.judge(model, ["WAIT 10", "LOCK", BORROW, GRANTED], virtual_time=True).verdict == "PASS"
    with pytest.raises(rpoo.ModelError):
        rpoo.judge(model, ["WAIT 30", "LOCK"], virtual_time=True)


def test_a_count_of_periods_is_named_as_what_grew(monkeypatch):
    monkeypatch.setattr("rpoo.execution.monitor.interleavings.MOST_RUNS", 1_100)
    counting = "place count: int = 0  transition count { take due count(n)  put count(n + 1) after 1s }"
    with pytest.raises(rpoo.LimitError, match="What grew: the rounds of periodic timers"):
        rpoo.judge(desk(counting, 1), [f"WAIT {YEAR}", "LOCK"], virtual_time=True)


@pytest.mark.parametrize(("answers", "figure"), [(1, None), (5, "3.756"), (99, "5")])
def test_a_reason_claims_no_more_than_its_tries_have_shown(monkeypatch, answers, figure):
    def for_a_while(tries, bounds, *more):
        return None if bounds.sooner and next(number) >= answers else answer(tries, bounds, *more)

    answer, number = _Tries.__call__, count()
    monkeypatch.setattr(_Tries, "__call__", for_a_while)
    reason = rpoo.judge(desk("", MINUTE), lease_after_a_gap(MINUTE, -5, False)).reason
    assert re.search(r"ran out (?:at least (\S+) s )?early, as it lasts 60 s", reason)[1] == figure


@pytest.mark.parametrize(("off", "figure"), [("-4.9991", "4.999 s early"), ("-5", "5 s early")])
def test_a_figure_is_rounded_down(off, figure):
    assert (
        f"at least {figure}"
        in rpoo.judge(desk("", MINUTE), lease_after_a_gap(MINUTE, Decimal(off), False)).reason
    )


@pytest.mark.slow
def test_runs_that_soon_recur_do_so_in_each_of_many_waits():
    model = desk(TWO_PHASES + TANGLED["a choice"], 1, "transition ask { do desk!ask() }")
    lines = [*["WAIT 604800", "LOCK"] * 5, "client:desk.ask()", "desk:client.phase(1)"]
    assert rpoo.judge(model, lines, virtual_time=True).verdict == "FAIL"


def test_a_silent_timer_that_ends_with_a_late_one_is_not_blamed():
    model = desk(cycle("sweep", "2s"), 1)
    lines = ["WAIT 1", "LOCK", BORROW, GRANTED, "LOCK", "WAIT 1", "LOCK"]
    assert "the timer of `desk.lent(client)`" in rpoo.judge(model, lines, virtual_time=True).reason


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [HOUR, YEAR])
def test_a_test_on_line_with_its_shrinking_and_replay_skips_laps_too(steps, tmp_path, seconds):
    def system(fault):
        return rpoo.System(adapter=Desk, options={"life": seconds * 1000, "off": 0.25, "fault": fault})

    model = desk(CYCLES["side by side"], seconds)
    passed = rpoo.run_online(model, system(""), seed=1, virtual_time=True, steps=200)
    assert (passed.verdict, list(passed.missed_transitions)) == ("PASS", [])
    assert steps() < 2_000
    [failure] = rpoo.run_online(model, system("late"), seed=1, virtual_time=True, failures=tmp_path).failures
    borrow, wait = (label for label, is_input in failure.trace if is_input)
    assert str(borrow) == BORROW and seconds <= wait.seconds < seconds * 1.25
    assert steps() < 10_000
    [saved] = tmp_path.glob("*.trace")
    assert rpoo.replay(model, system("late"), saved, virtual_time=True).verdict == "FAIL"
    assert steps() < 1_000


def test_an_input_is_not_tried_in_the_states_before_it_is_sent(monkeypatch):
    monkeypatch.setattr("rpoo.execution.monitor.runs.MOST_FIRINGS", 50)
    counting = "place count: int = 0  transition count { take due count(n)  put count(n + 1) after 1s }"
    assert rpoo.judge(desk(counting, 1), [f"@200 {BORROW}", f"@200 {GRANTED}"]).verdict == "PASS"
