import pickle
import random
from dataclasses import replace

import pytest

from rpoo._support.errors import InputError
from rpoo.execution.conforming import check_conformance
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.messages.message import LOCK
from rpoo.mutation.judging import judge, original_of
from rpoo.mutation.mutants import Mutant, mutants, read_subject
from rpoo.specification.specification import read_specification
from rpoo.suites.selection import select_suite
from tests.paths import MODELS

ECHO = """
class Echo(user: User) {
  place spare
  transition answer { do user?ask(n) & user.say(6 / n) }
}
environment class User(echo: Echo) {
  place free = 1
  place waiting
  transition ask  { take free  choose n in [1, 2]  do echo!ask(n)  put waiting }
  transition hear { take waiting  do echo?say(_)  put free }
}
system { echo = Echo(user)  user = User(echo) }
"""

SHOP = """
class Shop(user: User) {
  place closed = 1
  place kept: Cart
  transition open { take closed  do user?open() & cart = new Cart(user) & user.take(cart) }
}
class Cart(user: User) { transition pay { do user?pay() & user.paid() & end } }
environment class User(shop: Shop) {
  place new_here = 1
  transition open { take new_here  do shop!open() }
  transition pay  { do shop?take(cart) & cart!pay() }
}
system { shop = Shop(user)  user = User(shop) }
"""

PARTLY = """
class Door(user: User) {
  place shut = 1
  place ajar
  place stuck
  place moving
  transition give { take shut  do user?push()  put ajar }
  transition jam  { take shut  do user?push()  put stuck }
  transition open { take ajar  do user?pull()  put moving }
  transition tell { take moving  do user!creak()  put shut }
}
environment class User(door: Door) {
  transition push { do door!push() }
  transition pull { do door!pull() }
  transition hear { do door?creak() }
}
system { door = Door(user)  user = User(door) }
"""


def judged(write, text, old, new, **options):
    subject = read_subject(write("model.rpoo", text))
    start = text.index(old)
    mutant = Mutant("m0", 0, "", "", subject.path, start, start + len(old), new)
    return judge(subject, mutant, [select_suite(original_of(subject).specification)], **options)


@pytest.mark.parametrize("name", ["vending", "bank", "courier", "conference", "cache", "broker"])
@pytest.mark.slow
def test_the_unchanged_model_conforms(name):
    assert judge(read_subject(MODELS / f"{name}.rpoo"), None).status == "conforming"


def test_an_output_that_the_environment_never_reads_is_seen(write):
    found = judged(write, ECHO, "user.say(6 / n)", "user.say(6 / n) & user.boo()")
    assert (found.certainty, found.trace[-1]) == ("must", "echo:user.boo()")


def test_an_input_that_is_not_taken_is_ignored(write):
    found = judged(write, ECHO, "do user?ask(n)", "when n == 1  do user?ask(n)")
    assert (found.certainty, found.trace) == ("must", ("user:echo.ask(2)", LOCK))


def test_a_model_error_is_a_crash_only_where_specified_inputs_lead(write):
    found = judged(write, ECHO, "6 / n", "6 / n + 0 / (n - 2)")
    assert (found.certainty, found.trace) == ("must", ("user:echo.ask(2)", "CRASH"))
    assert judged(write, ECHO, "6 / n", "6 / n + 0 / (n - 3)").status == "conforming"


def test_a_fault_that_the_system_may_avoid_is_only_a_may_kill(write):
    found = judged(write, ECHO, "place spare", "transition mute { do user?ask(_) }")
    assert (found.status, found.certainty) == ("killed", "may")


def test_an_unbounded_mutant_is_undecided_unless_it_differs(write):
    assert judged(write, ECHO, "(6 / n)", "(6 / n)  put spare").status == "undecided"
    assert judged(write, ECHO, "(6 / n)", "(4 / n)  put spare").certainty == "must"
    endless = "place spare  transition grow { put spare }"
    assert judged(write, ECHO, "place spare", endless, budget=200).status == "undecided"
    noisy = f"{endless}  transition boo {{ take spare  do user.boo() }}"
    assert judged(write, ECHO, "place spare", noisy, budget=200).certainty == "may"


@pytest.mark.slow
def test_a_form_that_clones_itself_for_ever_is_killed():
    subject = read_subject(MODELS / "conference.rpoo")
    start = subject.files[0][1].index("review + 1")
    mutant = Mutant("m0", 0, "", "", subject.path, start, start + len("review + 1"), "review")
    suite = select_suite(original_of(subject).specification, cover="transitions")
    assert judge(subject, mutant, [suite]).status == "killed"


def test_a_small_budget_never_gives_conforming(write):
    assert judged(write, ECHO, "6 / n", "12 / (2 * n)").status == "conforming"
    assert judged(write, ECHO, "6 / n", "12 / (2 * n)", budget=2).status == "undecided"


def test_other_numbers_for_created_objects_conform(write):
    assert judged(write, SHOP, "cart = new", "spare = new Cart(user) & cart = new").status == "conforming"
    assert (
        judged(write, SHOP, "user.take(cart)", "other = new Cart(user) & user.take(self)").certainty == "must"
    )


def test_two_objects_may_not_stand_for_one(write):
    cart = "user.paid() & end } }"
    other = "c = new Cart(user) & c.tell() } transition tell { do _?tell() & user.paid() } }"
    assert judged(write, SHOP, cart, other).trace[-1] == "Cart#2:user.paid()"


@pytest.mark.slow
def test_partly_refused_inputs_make_it_uioco(cli, write, tmp_path):
    model, suite = write("door.rpoo", PARTLY), tmp_path / "door.json"
    subject = read_subject(model)
    assert original_of(subject).uioco
    assert judge(subject, None).conforms
    cli("suite", model, "-o", suite)
    result = cli("mutate", model, "--suite", suite, "--jobs", 1)
    assert "judging by uioco" in result.err
    assert "can fail the unchanged model" not in result.err
    assert "conforming by uioco" in result.out
    cli("suite", model, "--format-version", 1, "-o", suite)
    assert "can fail the unchanged model" in cli("mutate", model, "--suite", suite, "--jobs", 1).err


def test_a_model_that_relies_on_blocking_its_outputs_is_refused(write):
    text = """
    class Clock(user: User) { transition tick { do user!tick() } }
    environment class User { place once = 1  transition hear { take once  do _?tick() } }
    system { clock = Clock(user)  user = User() }
    """
    with pytest.raises(InputError, match="does not conform to the model"):
        judge(read_subject(write("clock.rpoo", text)), None)


def test_a_subject_needs_no_file(write):
    part = write("parts/echo.rpoo", ECHO.replace("\n", "\r\n"))
    path = write("whole.rpoo", 'import "parts/echo.rpoo"\nimport "parts/../parts/echo.rpoo"')
    subject = pickle.loads(pickle.dumps(read_subject(path)))
    part.unlink()
    path.unlink()
    found = mutants(subject)
    assert {mutant.file for mutant in found} == {str(part)}
    assert {judge(subject, mutant).conforms for mutant in found} == {True, False}
    assert replace(subject, constants=(("N", "1"),)).digest != subject.digest


def random_machine(rng):
    """Its environment offers every input at all times and keeps nothing, so it hides nothing."""
    transitions = []
    for number in range(rng.randint(3, 6)):
        action = rng.choice(["do u?a()", "do u?b()", "do u!x()", "do u!y()", "do u?a() & u!x()", ""])
        lazy = "lazy " if "?" not in action and rng.random() < 0.2 else ""
        arcs = f"take at({rng.randrange(3) if number else 0})  put at({rng.randrange(3)})"
        transitions.append(f"{lazy}transition t{number} {{ {arcs}  {action} }}")
    return f"""
    class M(u: U, k: K) {{ place at: int = 0  {" ".join(transitions)} }}
    environment class U {{ transition x {{ do _?x() }}  transition y {{ do _?y() }} }}
    environment class K(m: M) {{ transition a {{ do m!a() }}  transition b {{ do m!b() }} }}
    system {{ m = M(u, k)  u = U()  k = K(m) }}
    """.replace("u?", "k?")


def bounded_mutants(write, seed):
    subject = read_subject(write("machine.rpoo", random_machine(random.Random(seed))))
    return subject, [m for m in mutants(subject, 16, seed) if m.operator in ("constant", "send-dropped")]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_the_judge_agrees_with_rpoo_conforms(write, seed):
    subject, found = bounded_mutants(write, seed)
    original = original_of(subject)
    for mutant in found:
        system = read_specification(subject.load(mutant))
        expected = check_conformance(system, original.specification, uioco=original.uioco)
        judgement = judge(subject, mutant)
        assert (judgement.conforms, len(judgement.trace)) == (expected.conforms, len(expected.trace)), mutant


def plain_runs(case, suite, system):
    """Whether some run fails and whether some passes, where no input is sent while an output may come."""
    endings, due = set(), [(0, 0)]
    for at, state in due:
        node, (inputs, outputs, _) = case.nodes[at], system.allowed(state)
        if node.send and (
            outputs.keys() != {LOCK} or suite.automaton.allowed(node.state).outputs.keys() != {LOCK}
        ):
            return None
        if node.send and len(system.after_set(state).members) > 1:
            return None
        for label, target in ({node.send: inputs.get(node.send, state)} if node.send else outputs).items():
            following = node.next.get(label)
            if following is None or following < 0:
                endings.add("fail" if following is None else "pass" if label == LOCK else "open")
            elif (following, target) not in due:
                due.append((following, target))
    return None if "open" in endings else endings


@pytest.mark.slow
def test_kills_agree_with_a_plain_walk_where_nothing_crosses(write):
    compared = []
    for seed in range(25):
        subject, found = bounded_mutants(write, seed)
        if (original := original_of(subject)).uioco:
            continue
        suite = select_suite(original.specification, strategy="shortest", cover="edges")
        for mutant in found:
            system = LazyAutomaton(read_specification(subject.load(mutant)))
            [kills] = judge(subject, mutant, [suite]).kills
            for case in suite.cases:
                if endings := plain_runs(case, suite, system):
                    expected = None if "fail" not in endings else "may" if "pass" in endings else "must"
                    actual = "must" if case.name in kills.must else "may" if case.name in kills.may else None
                    assert actual == expected, (seed, mutant, case.plan)
                    compared.append(expected)
    assert set(compared) == {None, "may", "must"}
