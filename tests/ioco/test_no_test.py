import random
import re
from collections import Counter
from itertools import islice

import pytest

import rpoo
from rpoo._support.errors import ModelError, NoTestError
from rpoo.graphs.search import reachable
from rpoo.ioco import no_test
from rpoo.ioco.no_test import NeverAccepts, explaining
from rpoo.purposes.reading import read_purpose
from rpoo.specification.specification import read_specification
from tests.ioco.graphs import aut
from tests.paths import MODELS
from tests.random_models import random_model

VENDING = MODELS / "vending.rpoo"
INTERNAL = "That event is internal, so the tester can neither see it nor prevent it"
SORTER = """
class Sorter(user: User) {
  place idle = 1  place busy  place done
  transition start { take idle  do user?go()  put busy }
  transition fast  { take busy  put done }
  transition slow  { take busy  put done }
  transition tell  { take done  do user.ready() }
}
environment class User(sorter: Sorter) { place once = 1  transition go { take once  do sorter!go() } }
system { sorter = Sorter(user)  user = User(sorter) }
"""
COUNTER = """
class Counter(user: User) {
  place n: int = 0
  transition up   { take n(k)  do user?up()  put n(k + 1) }
  transition tell { read n(GOAL)  do user.there() }
}
environment class User(counter: Counter) { transition up { do counter!up() } }
system { counter = Counter(user)  user = User(counter) }
"""


def cause(specification, purpose):
    with pytest.raises(NoTestError) as caught:
        rpoo.generate(specification, purpose, threads=1)
    return str(caught.value).replace(f"{purpose}:", "line ")


@pytest.mark.parametrize(
    "command",
    [["generate"], ["suite", "--purpose"], ["suite", "--cover", "edges", "--purpose"], ["test", "--purpose"]],
)
def test_each_command_names_the_step_the_avoid_and_a_run(cli, write, command):
    purpose = write("p.purpose", "avoid coin\nreach token machine.cups(1)\n")
    system = ["--sut", "true"] * (command[0] == "test")
    status, _, err = cli(command[0], VENDING, *system, *command[1:], purpose)
    assert status == 1
    assert err.endswith(
        "rpoo: no test: the purpose cannot reach acceptance\n"
        f"{purpose}:2: `reach token machine.cups(1)` is the first step that no run meets.\n"
        f"{purpose}:1: `avoid coin` blocks it: it refuses `user:machine!coin()`.\n"
        "Without that, this run would meet it:\n"
        "    user:machine!coin()\n"
        "    user:machine!press(coffee) & machine:user.serve(coffee)\n"
    )


def test_an_avoid_that_another_run_gets_round_is_not_blamed(write):
    text = cause(VENDING, write("p.purpose", "avoid press(coffee)\ncoin\navoid refund {\nrefund\n}\n"))
    assert "line 4: `refund` is the first" in text and "line 3: `avoid refund` blocks it" in text
    assert "coffee" not in text


@pytest.mark.parametrize(
    ("avoid", "ending"), [("", "no run meets."), ("avoid refund", "There is none even with nothing avoided.")]
)
def test_a_step_that_no_avoid_blocks(write, avoid, ending):
    text = cause(VENDING, write("p.purpose", f"{avoid}\nserve\nserve\nserve\ncoin\n"))
    assert "line 4: `serve` is the first step" in text and text.endswith(ending)


def test_an_internal_event_that_may_always_have_happened(write):
    text = cause(write("m.rpoo", SORTER), write("p.purpose", "avoid sorter:slow\nready\n"))
    assert text.splitlines()[1:] == [
        f"line 1: `avoid sorter:slow` refuses `sorter:slow`. {INTERNAL}.",
        "This run would be accepted:",
        *("    user:sorter!go()", "    sorter:fast", "    sorter:user.ready()"),
        "But on the way the tester cannot tell it from this one, which is refused:",
        *("    user:sorter!go()", "    sorter:slow"),
    ]


def test_an_internal_event_before_the_first_message(write):
    model = write("m.rpoo", SORTER.replace("place busy", "place busy = 1"))
    text = cause(model, write("p.purpose", "avoid sorter:slow\nready\n"))
    assert text.endswith(
        f"{INTERNAL}.\nThat may happen before the first message, in this run:\n    sorter:slow"
    )


@pytest.mark.parametrize(
    ("edges", "said"),
    [
        (
            [(0, "?a", 1), (1, "!x", 3), (1, "!y", 2)],
            'line 4: `(1, "!y", 2)` is the first step that no run meets.\n'
            'line 3: `(1, "!x", 3)` blocks it: it refuses `!x`.\n'
            "Without that, this run would meet it:\n    ?a\n    !x\n    !y",
        ),
        ([(0, "!y", 2), (0, "*", 3)], '`(0, "*", 3)` blocks it: it refuses `?a`'),
        ([(0, "?a", 1)], "No edges lead from its initial state to an accepting one"),
    ],
)
def test_an_aut_purpose(write, edges, said):
    specification = write("s.aut", aut((0, "?a", 1), (1, "!x", 2), (2, "!y", 3)))
    assert said in cause(specification, write("p.aut", aut(*edges, (2, "ACCEPT", 2), (3, "REFUSE", 3))))


@pytest.mark.parametrize(
    ("goal", "said"),
    [("50", "    // 11 earlier events\n"), ("-1", "A short search found none even with nothing avoided")],
)
@pytest.mark.slow
def test_an_endless_model_behind_the_avoid(write, monkeypatch, goal, said):
    monkeypatch.setattr(no_test, "BUDGET", 20_000)
    model = write("m.rpoo", COUNTER.replace("GOAL", goal))
    assert said in cause(model, write("p.purpose", "avoid up\nthere\n"))


def test_a_model_error_behind_the_avoid_proves_nothing(cli, write):
    model = write("m.rpoo", COUNTER.replace("GOAL", "-1").replace("k + 1", "k + 1 + 0 / (5 - k)"))
    status, _, err = cli("test", model, "--sut", "true", "--purpose", write("p.purpose", "avoid up\nthere\n"))
    assert status == 1 and "A short search found none" in err


def test_a_search_that_is_cut_short_blames_no_step(write, monkeypatch):
    monkeypatch.setattr(no_test, "BUDGET", 100)
    specification = read_specification(VENDING)
    purpose = read_purpose(write("p.purpose", "serve\nserve\nserve\n"), specification.model)
    with pytest.raises(NoTestError, match="did not find the cause"), explaining(specification, purpose):
        raise NeverAccepts


class Plain:
    """What purposes of whole labels do on a small model. A purpose is its steps, and the labels to avoid."""

    def __init__(self, specification, edges):
        self.specification, self.edges = specification, edges

    def steps_met(self, steps, avoided):
        def targets(pair):
            state, met = pair
            for event, target in self.edges[state] if met < len(steps) else ():
                if str(event) not in avoided:
                    yield target, met + (str(event) == steps[met])

        return max(met for _, met in reachable([(self.specification.start(), 0)], targets))

    def seen_of(self, run):
        """Fails if the model has no such run."""
        states, seen = {self.specification.start()}, Counter()
        for label in run:
            found = [edge for state in states for edge in self.edges[state] if str(edge[0]) == label]
            states = {target for _, target in found}
            seen.update(each.label for part in self.specification.view_of(found[0][0]).runs for each in part)
        return seen


def small_models(write):
    for seed in range(70):
        specification, edges = read_specification(write("m.rpoo", random_model(seed, seed % 2))), {}

        def targets(state, specification=specification, edges=edges):
            edges[state] = list(specification.successors(state))
            return [target for _, target in edges[state]]

        try:
            if 4 <= len(list(islice(reachable([specification.start()], targets), 60))) < 60:
                yield seed, Plain(specification, edges)
        except ModelError:
            continue


def steps_in(run, steps):
    rest = iter(run)
    return sum(step in rest for step in steps)


@pytest.mark.slow
def test_what_it_says_of_random_models_is_true(write):
    kinds = Counter()
    for seed, plain in small_models(write):
        chance = random.Random(seed)
        labels = sorted({str(event) for row in plain.edges.values() for event, _ in row})
        for _ in range(4):
            steps, avoided = chance.choices(labels, k=chance.randint(1, 2)), chance.sample(labels * 2, 2)
            lines = [f"avoid exactly {label}" for label in avoided] + [f"exactly {label}" for label in steps]
            path = write("p.purpose", "\n".join(lines))
            try:
                rpoo.generate(plain.specification.path, path, threads=1)
                continue
            except NoTestError as error:
                text = str(error)
            runs = [block.split("\n    ")[1:] for block in re.findall(r"(?:\n    .*)+", text)]
            seen, met = list(map(plain.seen_of, runs)), plain.steps_met(steps, avoided)
            unmet = [int(line) - 3 for line in re.findall(r":(\d): .* first step", text)]
            assert unmet == [met] * (met < len(steps)), (seed, text)
            if blamed := {avoided[int(line) - 1] for line in re.findall(r":(\d): .* blocks it", text)}:
                kinds["blocked"] += 1
                assert steps_in(runs[0], steps) > met and blamed == set(avoided) & set(runs[0])
                assert all(plain.steps_met(steps, set(avoided) - blamed | {one}) == met for one in blamed)
            elif unmet:
                kinds["never"] += 1
                assert plain.steps_met(steps, ()) == met
            elif "accepts at the start" not in text:
                kinds["hidden"] += 1
                assert runs[-1][-1] in avoided and seen[-1] <= (seen[0] if runs[1:] else Counter())
                if runs[1:]:
                    assert steps_in(runs[0], steps) == len(steps) and not set(avoided) & set(runs[0])
            if unmet:  # `rpoo test` has no product to tell it which steps are met.
                purpose = read_purpose(path, plain.specification.model)
                with pytest.raises(NoTestError) as lazily, explaining(plain.specification, purpose):
                    raise NeverAccepts
                assert str(lazily.value).splitlines()[1:] == text.splitlines()[1:]
    assert min(kinds[each] for each in ("blocked", "never", "hidden")) >= 5, kinds
