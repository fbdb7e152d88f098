import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import pairwise

import pytest

import rpoo
from rpoo._support.errors import InputError
from rpoo.api.opening import open_automaton
from rpoo.execution.monitor.monitor import Monitor
from rpoo.execution.online.testing import run_online
from rpoo.execution.reports.findings import shown_run
from rpoo.execution.session.pacing import in_time
from rpoo.messages.message import LOCK
from rpoo.messages.waits import Wait
from tests.execution.expiring import DESK, FAULTS, STORE, Desk, Simulated, Store
from tests.execution.mock_systems import Systems, answering

MODELS = {Desk: DESK, Store: STORE}
FEWEST_INPUTS = {Desk: (1, 1, 1, 2, 2), Store: (3, 3, 3, 4, 4)}
PLANTED = [
    (kind, fault, inputs)
    for kind in MODELS
    for fault, inputs in zip(FAULTS, FEWEST_INPUTS[kind], strict=True)
]


def virtually(kind, fault="", text=None, seed=1, **options):
    system = rpoo.System(adapter=kind, options={"fault": fault} if fault else {})
    model = rpoo.parse_model(text or MODELS[kind])
    return rpoo.run_online(model, system, seed=seed, virtual_time=True, **options)


def judge(text, life=2000, purpose=None):
    return open_automaton(rpoo.parse_model(text, values={"LIFE": life}), purpose, {}, ioco=False)


def simulated(kind, *faults, life=2000, text=None, purpose=None, seed=1, **options):
    """Each system has the next fault, and the last goes on. Gives the case, and the seconds it took."""
    coming = list(faults or [""])
    systems = Systems(
        lambda clock: Simulated(clock, kind(coming.pop(0) if coming[1:] else coming[0], life, off=0.5))
    )
    automaton = judge(text or MODELS[kind], life, purpose)
    [case] = run_online(automaton, systems, seed=seed, clock=systems.clock, **options).cases
    return case, systems.clock.now


def sent(run):
    return [label.name for label, is_input in run.trace if is_input and not isinstance(label, Wait)]


def waits(run):
    return [label.seconds for label, _ in run.trace if isinstance(label, Wait)]


def judged_again(run, automaton):
    monitor = Monitor(automaton, automaton.fixed_names)
    for label, is_input in in_time(monitor, run.trace, run.stamps):
        (monitor.send if is_input else monitor.observe)(label)
    return monitor.outcome.verdict


@pytest.mark.parametrize(("kind", "fault", "inputs"), PLANTED)
@pytest.mark.slow
def test_a_fault_is_found_and_shrunk_in_virtual_time(kind, fault, inputs):
    [failure] = virtually(kind, fault).failures
    assert len(sent(failure)) == inputs
    if fault == "early":
        assert waits(failure) == [Decimal("1799.999")]
    else:
        assert len(waits(failure)) == 1 + (fault == "not restarted")
        assert all(wait % 1 == 0 for wait in waits(failure))


@pytest.mark.parametrize(("kind", "fault", "inputs"), PLANTED)
@pytest.mark.slow
def test_a_fault_is_found_and_shrunk_by_a_simulated_clock(kind, fault, inputs):
    case, seconds = simulated(kind, fault, shrink_seconds=60)
    run = shown_run(case)
    assert run.verdict == judged_again(run, judge(MODELS[kind])) == "FAIL"
    assert len(sent(run)) == inputs
    assert not run.may_be_slow or "failed again on two fresh systems" in run.reason
    assert seconds < 120


@pytest.mark.slow
def test_faults_are_found_by_the_real_clock():
    def run(fault):
        system = rpoo.System(adapter=Desk, options={"fault": fault, "life": 500, "off": 0.9, "real": True})
        model = rpoo.parse_model(DESK, values={"LIFE": 500})
        limits = {"seconds": 30, "latency": 0.12} if fault else {"seconds": 2}
        # A late timer is 0.45 s late, and three latencies are allowed.
        return rpoo.run_online(model, system, seed=1, shrink_seconds=2, **limits).verdict

    with ThreadPoolExecutor(6) as pool:
        faithful, *faulty = pool.map(run, ("", *FAULTS))
    assert faithful != "FAIL"
    assert faulty == ["FAIL"] * len(FAULTS)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.slow
def test_a_faithful_system_passes_and_gets_only_specified_inputs(kind, caplog):
    assert virtually(kind, steps=300)
    case, seconds = simulated(kind)
    assert case.outcome.verdict == "PASS"
    assert 55 < seconds < 61
    assert "warning" not in caplog.text


def test_a_seed_fixes_a_run_in_virtual_time():
    first, again, other = (virtually(Store, steps=150, seed=seed).cases[0].trace for seed in (1, 1, 2))
    assert first == again != other


def test_a_wait_that_outlasts_the_test_is_not_begun(caplog):
    case, seconds = simulated(Desk, "lost", life=1_800_000, steps=100)
    assert case.outcome.verdict == "PASS"
    assert seconds < 2
    assert "no timer was waited out" in (warning := caplog.text)
    assert "1800 s" in warning
    assert "--virtual-time" in warning


ONLY_BORROWING = re.sub(r"(?=do desk!(renew|give))", "when false  ", DESK)


def test_a_late_timer_that_is_not_late_again_is_inconclusive():
    case, _ = simulated(Desk, "late", "", text=ONLY_BORROWING, seconds=10)
    assert case.outcome.verdict == "INCONCLUSIVE"
    assert "--latency" in case.outcome.reason


def test_a_shrunk_run_that_does_not_fail_again_is_not_reported():
    case, _ = simulated(Store, *["late"] * 4, "")
    assert case.outcome.verdict == "FAIL"
    assert case.shrunk is None


def test_shrinking_keeps_to_its_time():
    _, before = simulated(Store, "late", shrink_seconds=0)
    case, seconds = simulated(Store, "late", shrink_seconds=12)
    assert seconds <= before + 12.01
    assert len(sent(case.shrunk)) < len(sent(case.outcome))


@pytest.mark.parametrize(("steps", "seconds", "took"), [(None, 3, 3), (20, 3, 0.01), (None, 0.1, 0.1)])
def test_the_first_limit_ends_a_test_of_any_model(write, steps, seconds, took):
    automaton = open_automaton(write("a.aut", 'des (0,2,2)\n(0,"?a",1)\n(1,"!x",0)\n'), None, {}, ioco=False)
    systems = answering(lambda inputs: [0.001, "!x", LOCK] if inputs else [LOCK])
    limits = {"steps": steps, "seconds": seconds, "timeout": 0.01}
    report = run_online(automaton, systems, seed=1, clock=systems.clock, **limits)
    assert report.verdict == "PASS"
    assert took <= systems.clock.now < took + 0.1


def test_seconds_must_be_above_zero():
    with pytest.raises(InputError, match="`seconds` must be"):
        virtually(Desk, seconds=0)


PACED = DESK.replace(
    "transition renew  { do desk!renew() }",
    "place pause = 1\n  transition renew { take due pause(n)  do desk!renew()  put pause(n) after 1s }",
).replace("place pause = 1", "place pause: int = 0")


@pytest.mark.slow
def test_the_environment_keeps_to_its_own_timers(caplog):
    run = simulated(Desk, text=PACED, seconds=20)[0].outcome
    assert run.verdict == "PASS"
    gaps = []
    for seed in range(1, 5):  # A report has only the last system's trace.
        now, renewals = 0, []
        for label, is_input in virtually(Desk, text=PACED, seed=seed, steps=300).cases[0].trace:
            now += label.seconds if isinstance(label, Wait) else 0
            renewals += [now] * (is_input and "renew" in str(label))
        gaps += [later - earlier for earlier, later in pairwise(renewals)]
    assert len(gaps) > 5
    assert min(gaps) >= 1
    assert "warning" not in caplog.text


def test_a_purpose_leads_through_silent_expiries(write):
    purpose = write("p.purpose", "server:client.done(1)\nserver:client.has(true)\nserver:client.has(false)\n")
    one_key = STORE.replace("KEYS = 2", "KEYS = 1")
    [case] = virtually(Store, text=one_key, purpose=purpose).cases
    assert case
    assert (sent(case), sum(waits(case))) == (["store", "limit", "get", "get"], 1800)
    case, seconds = simulated(Store, text=one_key, purpose=purpose)
    assert case.outcome.verdict == "PASS"
    assert seconds < 4


def test_a_purpose_finds_the_gap_that_lets_the_longer_timer_end_first(write):
    class Bells(Store):
        def slow(self):
            self._due["slow"] = self._now + 10_000

        def fast(self):
            self._due["fast"] = self._now + 6_000

        def _expire(self, key):
            self.emit("bells", "client", key)

    text = """
    class Bells(c: Client) {
      place long  place short
      transition slow { empty long   do c?slow()  put long after 10s }
      transition fast { empty short  do c?fast()  put short after 6s }
      transition ring_slow { take due long   do c.slow() }
      transition ring_fast { take due short  do c.fast() }
    }
    environment class Client(bells: Bells) connected {
      transition slow { do bells!slow() }
      transition fast { do bells!fast() }
    }
    system { bells = Bells(client)  client = Client(bells) }
    """
    steps = ["avoid bells:client.fast()", "client:bells.slow()", "client:bells.fast()", "bells:client.slow()"]
    assert virtually(Bells, text=text, purpose=write("p.purpose", "\n".join(steps)))


def test_a_purpose_beyond_the_time_left_says_so(write):
    case, seconds = simulated(Desk, life=1_800_000, purpose=write("p.purpose", "desk:client.expired()\n"))
    assert case.outcome.verdict == "INCONCLUSIVE"
    assert "--virtual-time" in case.outcome.reason
    assert seconds < 2


def test_a_purpose_that_no_trace_has_gives_no_test(write):
    with pytest.raises(rpoo.NoTestError):
        virtually(Store, purpose=write("p.purpose", "server:client.done(2)\n"))


BEATING = DESK.replace(
    "  place free = 1",
    "  place free = 1\n  place beat: int = 0\n  transition beat { take due beat(n)  put beat(n) after 1min }",
)
VAGUE = DESK.replace("after LIFE", "after LIFE - 10min..LIFE + 10min")
OPEN = (
    STORE.replace("c?limit(k)", "c?limit(k, LIFE)").replace("LIFE", "ttl").replace("const ttl", "const LIFE")
)
OPEN = OPEN.replace("limit(k, ttl) & c.done(0)", "limit(k, _) & c.done(0)").replace(
    "do server!limit(k)", "choose ttl: int try 500  when ttl > 0  do server!limit(k, ttl)"
)


class OpenStore(Store):
    def limit(self, key, ttl):
        self._life = ttl + (self._fault == "late")
        super().limit(key)


@pytest.mark.parametrize(
    ("kind", "text", "fault"),
    [(Desk, BEATING, "not restarted"), (Desk, VAGUE, "lost"), (OpenStore, OPEN, "late")],
    ids=["a periodic timer", "a wide window", "an open duration"],
)
def test_other_timers_pass_if_right_and_fail_if_not(kind, text, fault, caplog):
    assert virtually(kind, text=text, steps=200)
    assert "warning" not in caplog.text
    assert virtually(kind, fault, text=text, shrink_seconds=0).verdict == "FAIL"
