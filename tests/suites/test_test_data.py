"""`--cover conditions` and `--cover boundaries`, held to Python's own evaluation of the same guards."""

import json
import random
import re
from itertools import product

import pytest

from rpoo.purposes.reading import read_purpose
from rpoo.specification.specification import read_specification
from rpoo.suites.criteria import sightings
from rpoo.suites.file.storing import parse_suite, suite_text
from rpoo.suites.selection import select_suite
from tests.ioco.graphs import sequence
from tests.paths import LOCKER, MODELS
from tests.suites.plain import Plain, check_cases, follow

CALLED = """
class Gate(user: User) {
  transition open { do user?ask(x, y) & user.yes()  GUARD }
  transition any  { do user?ask(_, _) & user.maybe() }
}
environment class User(gate: Gate) {
  place free = 1
  transition ask { take free  choose x in 0..4  choose y in 0..4  do gate!ask(x, y) }
  transition hear { do gate?*  put free }
}
system { gate = Gate(user)  user = User(gate) }
"""

STORED = """
class Gate(user: User) {
  place held: (int, int) = (0, 0)
  transition store { take held(_)  do user?ask(x, y)  put held(x, y) }
  lazy transition open { read held(x, y)  GUARD  do user!yes() }
}
environment class User(gate: Gate) {
  transition ask { choose x in 0..4  choose y in 0..4  do gate!ask(x, y) }
  transition hear { do gate?yes() }
}
system { gate = Gate(user)  user = User(gate) }
"""

SHOP = """
class Till(user: User) {
  transition small { do user?buy(n) & user.full_price()  when n < 50 }
  transition large { do user?buy(n) & user.discount()  when n >= 50 }
}
environment class User(till: Till) {
  place free = 1
  transition buy { take free  choose n in 1..99  do till!buy(n) }
  transition hear { do till?*  put free }
}
system { till = Till(user)  user = User(till) }
"""

TANK = """
class Tank(user: User) {
  place level: int = 0
  place armed = 1
  transition fill  { take level(n)  when n < 6  do user?fill()  put level(n + 1) }
  transition alarm { take armed  read level(n)  when n > 3  do user.alarm() }
}
environment class User(tank: Tank) {
  transition fill { do tank!fill() }
  transition hear { do tank?alarm() }
}
system { tank = Tank(user)  user = User(tank) }
"""


@pytest.fixture
def read(write):
    return lambda text: read_specification(write("m.rpoo", text))


def verdicts(suite):
    """By each element's text: None if it is covered, or the reason."""
    _, elements, reasons = suite.coverage
    assert len(set(elements)) == len(elements)
    return {name.split(": ", 1)[1]: reasons.get(number) for number, name in enumerate(elements)}


def covered(suite):
    return {text for text, reason in verdicts(suite).items() if reason is None}


def random_guards(seed):
    """Clauses with a `{}` for each condition, and the conditions as (left, sign, right)."""
    rng = random.Random(seed)
    pool = list(product(["x", "y", "x + y"], ["<", "<=", "==", "!=", ">", ">="], ["0", "1", "2", "4"]))
    atoms = rng.sample(pool, rng.randint(2, 5))
    parts = ["{}"] * len(atoms)
    while len(parts) > 1 + seed % 2:
        parts.append(f"({rng.choice(['', 'not '])}{parts.pop()} {rng.choice(['and', 'or'])} {parts.pop()})")
        rng.shuffle(parts)
    return parts, atoms


def met_by(x, y, clauses, atoms, criterion):
    """Whether the guard holds, and the texts of the elements that these values meet."""
    texts, formula = [" ".join(atom) for atom in atoms], " and ".join(clauses)
    values = [eval(text, {"x": x, "y": y}) for text in texts]
    holds, found = eval(formula.format(*values)), set()
    for at, (left, _, right) in enumerate(atoms):
        if eval(formula.format(*values[:at], not values[at], *values[at + 1 :])) == holds:
            continue
        distance = {-1: "1 below", 0: "equal to", 1: "1 above"}.get(eval(left, {"x": x, "y": y}) - int(right))
        if criterion == "conditions":
            found.add(f"`{texts[at]}` is {str(values[at]).lower()}")
        elif distance:
            found.add(f"in `{texts[at]}`, `{left}` is {distance} `{right}`")
    return holds, found


@pytest.mark.slow
@pytest.mark.parametrize("criterion", ["conditions", "boundaries"])
@pytest.mark.parametrize("template", [CALLED, STORED], ids=["called", "stored"])
@pytest.mark.parametrize("seed", range(8))
def test_covered_is_what_the_plans_meet_and_all_that_can_be_met(read, seed, template, criterion):
    clauses, atoms = random_guards(seed)
    guard = "".join(f" when {clause}" for clause in clauses).format(*map(" ".join, atoms))
    specification = read(template.replace("GUARD", guard))

    def of_guard(texts):
        return {text for text in texts if " of `0..4`" not in text}

    def replayed(suite):
        found = set()
        for case in suite.cases:
            x = y = 0
            for label in case.plan:
                if asked := re.search(r"ask\((\d),(\d)\)", str(label)):
                    x, y = map(int, asked.groups())
                holds, met = met_by(x, y, clauses, atoms, criterion)
                shows_false = asked if template is CALLED else label == "LOCK"
                if "yes" in str(label) if holds else shows_false:
                    found |= met
        return found

    suite = select_suite(specification, cover=criterion)
    possible = [met_by(x, y, clauses, atoms, criterion)[1] for x, y in product(range(5), repeat=2)]
    assert of_guard(covered(suite)) == replayed(suite) == set().union(*possible)
    assert len(of_guard(verdicts(suite))) == len(atoms) * (2 if criterion == "conditions" else 3)
    assert all(reason.startswith("infeasible") for reason in suite.coverage.uncoverable.values())
    at_run_time = set().union(*(follow(case, case.plan)[1] for case in suite.cases))
    assert at_run_time == set(range(len(suite.coverage.elements))) - set(suite.coverage.uncoverable)
    check_cases(suite, Plain(specification))

    partial = select_suite(specification, cover=criterion, strategy="random", cases=1, seed=seed)
    assert of_guard(covered(partial)) <= replayed(partial)


def fails(suite, system):
    """Whether a system, which has no choices to make, fails a case. It ignores what it cannot take."""
    plain = Plain(system)
    for case in suite.cases:
        at, places = 0, plain.closed([0])
        while at >= 0:
            node = case.nodes[at]
            if label := node.send:
                places = plain.after(places, label) or places
            else:
                [label] = [each for each in plain.labels(places) if not str(each).startswith("user:")]
                places = plain.after(places, label)
            if label not in node.next:
                return True
            at = node.next[label]
    return False


def test_boundaries_catch_an_off_by_one_that_transitions_miss(read):
    early, late = read(SHOP.replace("50", "49")), read(SHOP.replace("50", "51"))
    specification = read(SHOP)
    by_transitions = select_suite(specification, cover="transitions")
    assert not by_transitions.coverage.uncoverable
    assert not fails(by_transitions, late)
    by_boundaries = select_suite(specification, cover="boundaries")
    assert fails(by_boundaries, early)
    assert fails(by_boundaries, late)
    assert not fails(by_boundaries, specification)
    sent = {
        int(n)
        for case in by_boundaries.cases
        for n in re.findall(r"buy\((\d+)", " ".join(map(str, case.plan)))
    }
    assert sent == {1, 2, 49, 50, 51, 98, 99}


def test_a_guard_that_is_false_with_no_input_is_tested_by_waiting(read):
    specification, early = read(TANK), read(TANK.replace("n > 3", "n >= 3"))
    assert not fails(select_suite(specification, cover="transitions"), early)
    suite = select_suite(specification, cover="boundaries")
    assert fails(suite, early)
    assert not fails(suite, specification)


def test_conditions_catch_a_lost_condition_that_transitions_miss(read):
    text = SHOP.replace("n < 50", "n < 50 and n != 30").replace("n >= 50", "n >= 50 or n == 30")
    faulty, specification = read(SHOP), read(text)
    assert not fails(select_suite(specification, cover="transitions"), faulty)
    assert fails(select_suite(specification, cover="conditions"), faulty)


def test_each_reason(read):
    text = SHOP.replace("when n < 50", "when n < 50 and n > 0 and n < 60").replace("n >= 50", "n > 55")
    text = text.replace(
        "transition large", "place no  transition t { take no  when 1 < 2 }  transition large"
    )
    assert verdicts(select_suite(read(text), cover="conditions")) == {
        "`n < 50` is true": None,
        "`n < 50` is false": None,
        "`n > 0` is true": None,
        "`n > 0` is false": "infeasible: only other values occur",
        "`n < 60` is true": None,
        "`n < 60` is false": "infeasible: only other values occur",
        "`1 < 2` is true": "infeasible: never reached",
        "`1 < 2` is false": "infeasible: never reached",
        "`n > 55` is true": None,
        "`n > 55` is false": None,
    }
    found = verdicts(select_suite(read(text), cover="boundaries"))
    assert "does not take there" in found["in `n < 50`, `n` is equal to `50`"]
    found = verdicts(select_suite(read_specification(MODELS / "courier.rpoo"), cover="conditions"))
    assert "something else decides" in found["`len(hosts) > 0` is false"]


@pytest.mark.parametrize(
    ("guard", "conditions"),
    [
        ("when x != 0 and 4 / x > 1", ["x != 0", "4 / x > 1"]),
        ("when x != 0  when 4 / x > 1", ["x != 0", "4 / x > 1"]),
        ("when if x > 2 then y > 2 else false", ["x > 2", "y > 2"]),
        ("when (if x > 2 then y else 0) > 1", ["x > 2", "(if x > 2 then y else 0) > 1"]),
        ("let ok = x > 1 or y > 1  when ok", ["x > 1", "y > 1", "ok"]),
        ("when near(x, y)", ["near(x, y)", "a - b < 2", "b - a < 2"]),
        ("choose z in [n for n in 0..4 if n > x]  when z == 4", ["n > x", "z == 4"]),
    ],
)
def test_what_counts_as_a_condition(read, guard, conditions):
    functions = "fun near(a, b) = a - b < 2 and b - a < 2  fun unused(a) = if a then 1 else 2"
    suite = select_suite(read(functions + CALLED.replace("GUARD", guard)), cover="conditions")
    assert verdicts(suite) == {f"`{each}` is {way}": None for each in conditions for way in ("true", "false")}


def test_the_edges_of_types_and_of_in(read):
    text = """
    class Maker(user: User) { place on = 1
      transition make { take on  do user?make(n) & box = new Box(n)  when n in 2..3 or "a" == "b" } }
    class Box(size: 1..5) { place parts: (bool, [0..size]) = (true, [size - 1]) }
    environment class User(maker: Maker) { transition make { choose n in [3, 9, 2]  do maker!make(n) } }
    system { maker = Maker(user)  user = User(maker) }
    """
    suite = select_suite(read(text), cover="boundaries")
    assert covered(suite) == {
        "the second lowest of `1..5`",
        "the second lowest of `0..size`",
        "the second highest of `0..size`",
        "`n` is the lowest of `[3, 9, 2]`",
        "`n` is the second lowest of `[3, 9, 2]`",
        "in `n in 2..3`, `n` is equal to `2`",
        "in `n in 2..3`, `n` is 1 above `2`",
        "in `n in 2..3`, `n` is 1 below `3`",
        "in `n in 2..3`, `n` is equal to `3`",
    }
    assert len(suite.coverage.elements) == 4 + 4 + 3 + 6


@pytest.mark.parametrize("criterion", ["conditions", "boundaries"])
@pytest.mark.slow
def test_remembering_attempts_changes_nothing(monkeypatch, criterion):
    specifications = [read_specification(MODELS / f"{name}.rpoo") for name in ("bank", "courier", "workers")]
    texts = [suite_text(select_suite(each, cover=criterion)) for each in specifications]
    assert [parse_suite(text, "s").coverage.criterion for text in texts] == [criterion] * 3
    monkeypatch.setattr(sightings._Starter, "sightings", sightings._Starter._search)
    assert texts == [suite_text(select_suite(each, cover=criterion)) for each in specifications]


def test_with_a_purpose_only_the_way_to_pass_counts(read, write):
    specification = read(TANK)
    purpose = read_purpose(write("p.aut", sequence("tank:user.alarm()")), specification.model)
    found = verdicts(select_suite(specification, purpose, cover="boundaries"))
    assert found["in `n > 3`, `n` is equal to `3`"] is found["in `n > 3`, `n` is 1 above `3`"] is None
    purpose = read_purpose(write("p.aut", sequence("user:tank!fill()")), specification.model)
    found = verdicts(select_suite(specification, purpose, cover="boundaries"))
    assert found["in `n > 3`, `n` is 1 above `3`"] == "cannot lead to PASS"


def test_the_command_lists_what_is_infeasible_with_its_line(cli, write):
    result = cli("suite", MODELS / "vending.rpoo", "--cover", "conditions", "--json")
    assert list(json.loads(result.out)["coverage"]["uncovered"].values()) == [
        ["vending.rpoo:13:10 Machine.serve: `n > 0` is false"]
    ]
    result = cli("suite", write("s.aut", "des (0, 1, 2)\n(0, !a, 1)\n"), "--cover", "boundaries")
    assert result.status == 2
    assert "--cover boundaries is for a model's nets" in result.err


@pytest.mark.parametrize("criterion", ["conditions", "boundaries"])
@pytest.mark.slow
def test_nothing_is_called_infeasible_from_a_part_of_the_state_space(cli, write, criterion):
    model = write("m.rpoo", TANK.replace("n < 6", "n != -1").replace("n > 3", "n > 5000"))
    purpose = write("p.aut", sequence("user:tank!fill()"))
    options = ["suite", model, "--purpose", purpose, "--max-states", 1000, "--cover"]
    assert cli(*options, "transitions").status == 0
    result = cli(*options, criterion)
    assert result.status == 3
    assert "needs the whole state space" in result.err


@pytest.mark.slow
def test_the_if_of_a_send_or_a_put_is_a_decision():
    found = verdicts(select_suite(read_specification(LOCKER), cover="conditions"))
    for condition, truth in product(["`size > 50`", "`size >= 100`"], ["true", "false"]):
        assert found[f"{condition} is {truth}"] is None
    assert found["`code > before` is false"] == "not with the samples: only other values occur"


@pytest.mark.slow
def test_boundaries_are_those_of_records_named_types_and_the_types_of_open_choices(read):
    text = """
    type Level = 0..9
    class Tank {
      place held: {low: Level, high: [Level]} = null
      transition store { take held(_)  do _?set(x)  put held({low: x.level, high: [9, null]}) }
    }
    environment class User(tank: Tank) {
      transition set { choose x: {level: Level} try {level: 1}, {level: 5}  do tank!set(x) }
    }
    system { tank = Tank()  user = User(tank) }
    """
    _, elements, reasons = select_suite(read(text), cover="boundaries").coverage
    assert len(set(elements)) == 12
    ranks = ["lowest", "second lowest", "second highest", "highest"]
    assert {name.split(" ", 1)[1] for at, name in enumerate(elements) if at not in reasons} == {
        *(f"Tank.held.low: the {rank} of `0..9`" for rank in ranks),
        "Tank.held.high: the highest of `0..9`",
        *(f"User.set: `x.level` is the {rank} of `0..9`" for rank in ranks),
    }
