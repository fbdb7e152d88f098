import random
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from rpoo._support.errors import InputError, LimitError, ModelError
from rpoo._support.limits import Limits
from rpoo._support.progress import PROGRESS
from rpoo.ioco.compiled.after_sets import ACCEPTED, LOST, determinise
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.ioco.compiled.product import multiply
from rpoo.ioco.lazy import automaton
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.lazy.view import LazyView
from rpoo.messages.parser import label_of
from rpoo.messages.posix.expressions import escape
from rpoo.purposes.reading import read_purpose
from rpoo.purposes.table import tabulate
from rpoo.specification.specification import read_specification
from tests.ioco.graphs import aut
from tests.ioco.test_against_naive import random_edges, random_purpose
from tests.paths import FAULTS, MODELS
from tests.random_models import random_model

ECHO = """
class Server(client: Client) {
  place count: int = 0
  transition reply { take count(n)  do client?ask() & client.reply(n % MODULUS)  put count(n + 1) }
}
environment class Client(server: Server) {
  transition ask { do server!ask() }
  READER
}
const MODULUS = 1000000
system { server = Server(client)  client = Client(server) }
"""
READER = "transition read { do server?reply(_) }"


def after(oracle, *trace):
    state = 0
    for label in trace:
        allowed = oracle.allowed(state)
        state = {**allowed.inputs, **allowed.outputs}[label_of(str(label))]
    return state


def compare(specification, purpose=None, space=None):
    """Walks the oracle beside the compiled sets. Gives the oracle, and the verdicts that were met."""
    space = space or specification.explore(threads=1)
    view = specification.view(space)
    table = purpose and tabulate(purpose, space)
    sets = determinise(multiply(view, table, Limits()), Limits())
    oracle = LazyAutomaton(specification, purpose=purpose, view=LazyView)
    pairs, verdicts = [(0, 0)], set()
    for number, state in pairs if oracle.after_set(0).outlook == "open" else ():
        allowed = oracle.allowed(state)
        row = range(*sets.offsets[number : number + 2])
        edges = {sets.labels[sets.label_ids[edge]]: int(sets.targets[edge]) for edge in row}
        assert set(allowed.inputs) == edges.keys() & sets.inputs
        assert set(allowed.outputs) == edges.keys() - sets.inputs
        for label, target in {**allowed.inputs, **allowed.outputs}.items():
            after_set = oracle.after_set(target)
            verdicts.add(after_set.outlook)
            assert (after_set.outlook == "accepted") == (edges[label] == ACCEPTED)
            assert after_set.outlook != "refused" or edges[label] == LOST
            if edges[label] >= 0 and (edges[label], after_set.state) not in pairs:
                pairs.append((edges[label], after_set.state))
    return oracle, verdicts


def purpose_over(write, rng, texts):
    edges, accepting = random_purpose(rng, texts)
    verdicts = [(accepting, "ACCEPT", accepting), (accepting + 1, "REFUSE", accepting + 1)]
    return read_purpose(write("p.aut", aut(*((s, escape(text), t) for s, text, t in edges), *verdicts)))


@pytest.mark.slow
def test_random_transition_systems_have_the_traces_of_the_compiled_sets(write):
    files = {
        "rename": write("s.rename", "rename\n?b -> ?a\n!y -> h\n"),
        "hide": write("s.hide", "hide\nh\n"),
        "io": write("s.io", "output\n!.*\nc.*\n"),
    }
    verdicts = Counter()
    for seed in range(120):
        rng = random.Random(seed)
        edges = random_edges(rng, rng.randint(1, 10))
        chosen = {name: path for name, path in files.items() if rng.random() < 0.3}
        specification = read_specification(write("s.aut", aut(*edges)), **chosen)
        compare(specification)
        verdicts.update(compare(specification, purpose_over(write, rng, [edge[1] for edge in edges]))[1])
    assert len(verdicts) == 3
    assert min(verdicts.values()) >= 10


def with_plain_readers(text, rng):
    """Gives the environment transitions that only read, which the oracle takes promptly."""
    patterns = {"ping": "", "num": rng.choice(["_", "1"]), "meet": "o", "both": "_, o"}
    readers = [
        f"transition r{name} {{ do {rng.choice('_z')}?{name}({arguments}) {rng.choice(['', '', 'put b'])} }}"
        for name, arguments in patterns.items()
        if rng.random() < 0.7
    ]
    heading = "environment class E(x: object, y: object) {"
    return text.replace(heading, "\n".join([heading, *readers]))


@pytest.mark.slow
def test_random_models_have_the_traces_of_the_compiled_sets(write):
    met = Counter()
    for seed in range(120):
        rng = random.Random(seed)
        specification = read_specification(write("m.rpoo", with_plain_readers(random_model(seed), rng)))
        hides = re.compile(r"\.num\(").search if rng.random() < 0.3 else None
        boundary = replace(specification.boundary, atomic=rng.random() < 0.2, hides=hides)
        specification = replace(specification, boundary=boundary)
        try:
            space = specification.explore(limits=Limits(max_states=80), threads=1)
        except (LimitError, ModelError):
            continue
        nodes = compare(specification, None, space)[0].view.nodes.values()
        met.update({"prompt reading" for node in nodes if node.is_skipped})
        met.update({"between" for node in nodes if isinstance(node.key, tuple)})
        met.update({"lazy" for node in nodes for step in node.steps or () if step.lazy})
        if labels := space.lts.labels:
            met.update(compare(specification, purpose_over(write, rng, labels), space)[1])
    assert min(met[kind] for kind in ("prompt reading", "between", "lazy", "accepted")) >= 4, met


@pytest.mark.parametrize("name", ["bank", "cache", "corners", "courier", "vending", "workers"])
def test_the_examples_have_the_traces_of_the_compiled_sets(name):
    compare(read_specification(MODELS / f"{name}.rpoo"))


def test_a_purpose_sees_a_reading_and_the_mailbox_that_would_else_be_skipped(write):
    specification = read_specification(MODELS / "cache.rpoo")
    for text in ("client:cache?reply(2)", "reach pending cache:client.reply(2)"):
        purpose = read_purpose(write("p.purpose", text), specification.model)
        assert "accepted" in compare(specification, purpose)[1]


def test_uioco_leaves_out_an_input_that_only_some_states_take(write):
    edges = [(0, "?a", 1), (0, "?a", 2), (1, "?b", 0), (1, "?c", 0), (2, "i", 3), (3, "?c", 0)]
    specification = read_specification(write("s.aut", aut(*edges)))
    for uioco, sent in ((False, ["?b", "?c"]), (True, ["?c"])):
        oracle = LazyAutomaton(specification, uioco=uioco)
        assert list(oracle.allowed(after(oracle, "?a")).inputs) == sent
        assert oracle.partly_refused(after(oracle, "?a")) == {"?b"}


FICKLE = """
class Door(user: User) {
  place shut = 1
  place ajar
  transition stick { take shut }
  transition give  { take shut  put ajar }
  transition open  { take ajar  do user?push(_)  put shut }
  transition knock { do user?knock() }
}
environment class User(door: Door) {
  transition push  { choose force in 1..2  do door!push(force) }
  transition knock { do door!knock() }
}
system { door = Door(user)  user = User(door) }
"""


@pytest.mark.slow
def test_uioco_and_freed_names_are_as_in_a_suite(write):
    met = Counter()
    paths = [MODELS / f"{name}.rpoo" for name in ("bank", "cache", "corners", "workers")]
    paths.append(write("fickle.rpoo", FICKLE))
    paths += [write(f"{seed}.rpoo", random_model(seed)) for seed in range(150, 230)]
    paths += [write(f"{seed}.aut", aut(*random_edges(random.Random(seed), 7))) for seed in range(30)]
    for specification in map(read_specification, paths):
        try:
            limits = Limits(max_states=120)
            stored = CompiledAutomaton(
                specification, specification.explore(limits=limits, threads=1), True, limits
            )
        except (LimitError, ModelError):
            continue
        live, pairs = LazyAutomaton(specification, uioco=True, view=LazyView), [(0, 0)]
        for number, state in pairs:
            expected, found = stored.allowed(number), live.allowed(state)
            assert (found.inputs.keys(), found.outputs.keys()) == (
                expected.inputs.keys(),
                expected.outputs.keys(),
            )
            met[Path(specification.path).suffix] += bool(live.partly_refused(state))
            for label, target in {**found.inputs, **found.outputs}.items():
                pair = {**expected.inputs, **expected.outputs}[label], live.after_set(target).state
                pairs += [pair] * (pair not in pairs)
        named = {name for _, state in pairs for row in live.allowed(state)[:2] for name in names_in(row)}
        for (_, state), freed in zip(pairs, stored._freed([number for number, _ in pairs]), strict=True):
            assert live.allowed(state).freed & named == freed & named
            met["freed"] += bool(freed & named)
    assert min(met[kind] for kind in (".rpoo", ".aut", "freed")) >= 5, met


def names_in(labels):
    return re.findall(r"\w+#\d+", " ".join(map(str, labels)))


def test_the_environments_choices_are_the_testers_own():
    oracle = LazyAutomaton(read_specification(MODELS / "cache.rpoo"), uioco=True)
    state = after(oracle, "client:cache.get()", "cache:store.query()")
    assert list(map(str, oracle.allowed(state).inputs)) == ["store:cache.row(1)", "store:cache.row(2)"]


def test_forgetting_changes_no_trace(monkeypatch):
    specification = read_specification(MODELS / "workers.rpoo")
    steady, forgetful = LazyAutomaton(specification), LazyAutomaton(specification)
    rng, states = random.Random(1), [(0, 0)]
    for _ in range(120):
        here, there = rng.choice(states[-3:])
        monkeypatch.undo()
        expected = steady.allowed(here)
        monkeypatch.setattr(automaton, "_KEPT_WEIGHT", 1000)
        found = forgetful.allowed(there)
        assert (list(found.inputs), list(found.outputs)) == (list(expected.inputs), list(expected.outputs))
        label = rng.choice([*found.inputs, *found.outputs])
        states.append(tuple({**each.inputs, **each.outputs}[label] for each in (expected, found)))
    assert forgetful.generation > 5
    assert list(forgetful.allowed(0).inputs) == list(steady.allowed(0).inputs)


@pytest.mark.parametrize("reader", [READER, ""], ids=["read at any time", "never read"])
def test_outputs_do_not_pile_up(write, reader):
    oracle = LazyAutomaton(read_specification(write("m.rpoo", ECHO.replace("READER", reader))))
    trace = [label for n in range(200) for label in ("client:server.ask()", f"server:client.reply({n})")]
    [(node, _)] = oracle.after_set(after(oracle, *trace)).members
    assert not node.key.pending


SHORT_LIVED = """
class Server(client: Client) { transition hire { do client?ask() & w = new Worker(client) & -w } }
class Worker(client: Client) { transition work { do client.done() & end } }
environment class Client(server: Server) {
  transition ask  { do server!ask() }
  transition read { do _?done() }
}
system { server = Server(client)  client = Client(server) }
"""


def test_an_unread_output_keeps_its_senders_name_only_if_names_are_exact(write):
    specification = read_specification(write("m.rpoo", SHORT_LIVED))
    trace = ["client:server.ask()", "Worker#1:client.done()", "client:server.ask()"]
    exact, loose = LazyAutomaton(specification), LazyAutomaton(specification, exact_names=False)
    assert list(map(str, exact.allowed(after(exact, *trace)).outputs)) == [
        f"Worker#{k}:client.done()" for k in (1, 2)
    ]
    assert list(map(str, loose.allowed(after(loose, *trace)).outputs)) == ["Worker#1:client.done()"]


def test_a_name_is_freed_where_some_configuration_does_not_mention_it(write):
    oracle = LazyAutomaton(read_specification(write("m.rpoo", SHORT_LIVED)))
    trace = ["client:server.ask()", "Worker#1:client.done()"]
    freed = [oracle.allowed(after(oracle, *trace[:length])).freed for length in (1, 2, 0)]
    assert ["Worker#1" in names for names in freed] == [False, True, True]


def test_a_state_between_two_messages_frees_no_name(write):
    text = SHORT_LIVED.replace("client.done() & end", "client.done() & client.done() & end")
    oracle = LazyAutomaton(read_specification(write("m.rpoo", text)), exact_names=False)
    trace = ["client:server.ask()", "Worker#1:client.done()", "Worker#1:client.done()"]
    assert oracle.allowed(after(oracle, *trace[:2])).freed == set()
    assert "Worker#1" in oracle.allowed(after(oracle, *trace)).freed


@pytest.mark.parametrize(
    ("transition", "growing"),
    [
        ("take count(n)  put count(n + 1)", "place `count` of server"),
        ("do self.note()", "the mailbox of server for `note`"),
        ("do x = new Server(client)", "the objects of class Server"),
    ],
)
def test_endless_internal_events_stop_at_a_limit_that_names_what_grows(write, transition, growing):
    text = ECHO.replace("READER", READER).replace(
        "  transition reply", f"  transition t {{ {transition} }}\n  transition reply"
    )
    with pytest.raises(LimitError, match=f"(?s)--max-states.*Still growing:.*{growing}"):
        LazyAutomaton(read_specification(write("m.rpoo", text)), max_states=100).allowed(0)


def test_progress_names_what_grows_long_before_the_limit(caplog):
    oracle = LazyAutomaton(read_specification(FAULTS / "growing-outbox.rpoo"))
    trace = ["pub:broker.connect(false)", "broker:pub.connack(false)"]
    for value in [0, 1, 2, 0, 1]:
        trace += [f"pub:broker.publish({value},true)", "broker:pub.puback()"]
        trace += [f"pub:broker.publish({value},false)", "broker:pub.puback()"] * (value == 2)
    with caplog.at_level(PROGRESS, "rpoo"):
        state = after(oracle, *trace, "pub:broker.publish(0,false)", "broker:pub.puback()")
        assert len(oracle.after_set(state).members) < 1_000
    assert caplog.messages and all("growing in place `outbox` of broker" in each for each in caplog.messages)


def test_a_model_error_comes_with_its_events(write):
    text = ECHO.replace("READER", READER).replace("n % MODULUS", "1 / (1 - n)")
    oracle = LazyAutomaton(read_specification(write("m.rpoo", text)))
    with pytest.raises(ModelError) as error:
        oracle.allowed(after(oracle, "client:server.ask()", "server:client.reply(1)"))
    assert error.value.trace == ["client:server!ask() & server:client.reply(1)"]


def test_labels_that_would_be_misread_are_refused(write):
    with pytest.raises(InputError, match="means quiescence"):
        LazyAutomaton(read_specification(write("s.aut", aut((0, "LOCK", 0)))))
    model, rename = write("m.rpoo", ECHO.replace("READER", READER)), write("s.rename", "rename\n.* -> x\n")
    with pytest.raises(InputError, match="an input and an output the same label"):
        LazyAutomaton(read_specification(model, rename=rename)).allowed(0)


def test_a_model_and_its_purpose_need_no_numba(write):
    program = f"""
import sys
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.purposes.reading import read_purpose
from rpoo.specification.specification import read_specification
import rpoo.execution.logs.judging, rpoo.execution.online.testing
specification = read_specification({str(MODELS / "vending.rpoo")!r})
purpose = read_purpose({str(write("p.purpose", "machine:user.refund()"))!r}, specification.model)
print(list(map(str, LazyAutomaton(specification, purpose=purpose).allowed(0).inputs)), "numba" in sys.modules)
"""
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert printed == "['user:machine.coin()'] False\n"
