import json
import random
import subprocess
import sys

import pytest

from rpoo._support.errors import NoTestError
from rpoo.purposes.reading import read_purpose
from rpoo.purposes.recording import purpose_from_events
from rpoo.purposes.writing import save_purpose
from rpoo.semantics.labels import EventLabel
from rpoo.statespace.explorer import explore_model
from tests.paths import MODELS
from tests.purposes.support import graph_text, model_named, random_run, verdicts

VENDING = MODELS / "vending.rpoo"
TEA = ["user:machine!coin()", "user:machine!press(tea) & machine:user.serve(tea)", "user:machine?serve(tea)"]
ON_OBJECTS = "user:machine.coin()\nuser:machine.press(tea)\nmachine:user.serve(tea)\n"
WITH_RECEIVES = ON_OBJECTS.replace("coin()\n", "coin()\nmachine:user?coin()\n").replace(
    "press(tea)\n", "press(tea)\nmachine:user?press(tea)\n"
)


@pytest.fixture
def purpose(cli, write):
    def run(scenario, *flags, model=VENDING):
        text = scenario if isinstance(scenario, str) else "\n".join(scenario)
        return cli("purpose", model, write("s.scenario", text), *flags)

    return run


def test_the_plain_forms(purpose, tmp_path):
    assert purpose(TEA) == (0, f"{TEA[0]}\nlater exactly {TEA[1]}\nlater {TEA[2]}\n", "")
    result = purpose(TEA, "-o", tmp_path / "p.aut", "--json")
    assert json.loads(result.out) == {"steps": 3, "objects_only": False, "purpose": purpose(TEA).out}
    assert (tmp_path / "p.aut").read_text().splitlines() == [
        "des (0, 4, 4)",
        '(0, "user:machine!coin()", 1)',
        r'(1, "user:machine!press(tea) & machine:user\.serve(tea)", 2)',
        '(2, "user:machine?serve(tea)", 3)',
        '(3, "ACCEPT", 3)',
    ]


@pytest.mark.parametrize("suffix", [".aut", ".purpose"])
@pytest.mark.parametrize("sign", ".!")
@pytest.mark.parametrize("scenario", [ON_OBJECTS, WITH_RECEIVES], ids=["sends", "receives"])
def test_steps_on_objects_pass_at_the_first_tea(purpose, cli, tmp_path, scenario, sign, suffix):
    path, model = tmp_path / f"p{suffix}", model_named("vending")
    made = purpose(scenario.replace("user:machine.", f"user:machine{sign}"), "-o", path)
    assert made.status == 0
    assert "objects-only" in made.err
    assert verdicts(read_purpose(path, model), model, TEA[:2]) == ["open", "accept"]
    result = cli("generate", VENDING, path, "-o", tmp_path / "g.aut")
    assert (result.status, "warning" in result.err) == (0, False)


def test_no_warning_if_the_scenario_is_said_to_be_on_objects(purpose):
    assert (
        purpose(ON_OBJECTS, "--objects-only")
        == purpose("// objects only\n" + ON_OBJECTS)
        == (0, ON_OBJECTS, "")
    )


def test_the_receive_of_an_asynchronous_message_stays(purpose):
    assert purpose(WITH_RECEIVES + TEA[2], "--objects-only").out == f"{ON_OBJECTS}{TEA[2]}\n"


def test_a_call_is_received_just_once(purpose):
    lines = ["user:machine!press(tea)", "machine:user?press(tea) & machine:user.serve(tea)"]
    assert purpose(lines, "--objects-only").out == "user:machine.press(tea)\nmachine:user.serve(tea)\n"
    assert "s.scenario:3: error" in purpose([*lines, lines[1]], "--objects-only").err


def test_a_class_needs_no_net(purpose, write):
    model = write("m.rpoo", "class A(b: B) {}\nenvironment class B {}\nsystem { a = A(b)  b = B() }")
    result = purpose(
        "a:b.hello(1)\nb:a?hello(1)\nb:a.bye()", "--objects-only", "--avoid", "bye(1)", model=model
    )
    assert result.out == "avoid bye(1)\na:b.hello(1)\nb:a.bye()\n"


def test_the_error_is_that_of_the_replay_that_got_further(purpose):
    result = purpose(ON_OBJECTS + "user:machine?refund()")
    assert result.status == 2
    assert "s.scenario:4" in result.err


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        (["--message", "serve"], ["machine:user.serve(tea)", "later user:machine?serve(tea)"]),
        (["--message", "coin", "--open-objects"], ["User:Machine!coin()"]),
        (
            ["--message", "coin", "--message", "press", "--open-arguments"],
            ["user:machine!coin(...)", "later user:machine!press(...)"],
        ),
        (
            ["--message", "coin", "--avoid", "refund or press(coffee)"],
            ["avoid refund", "avoid press(coffee)", TEA[0]],
        ),
    ],
)
def test_flags(purpose, flags, lines):
    assert purpose(TEA, *flags) == (0, "\n".join(lines) + "\n", "")


@pytest.mark.parametrize("name", ["Worker", "Worker#1"])
def test_keeping_an_object_or_a_class(purpose, name):
    scenario = [
        "client:server.submit(1)",
        "server:client?submit(1) & server:new Worker#1(server,1)",
        "Worker#1:work",
    ]
    result = purpose(scenario, "--object", name, model=MODELS / "workers.rpoo")
    assert result.out == "server:new Worker#1(server,1)\nlater Worker#1:work\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--message", "serv"], "no message `serv`; did you mean `serve`?"),
        (["--message", "refund"], "the scenario has no message `refund`"),
        (["--object", "machin"], "did you mean `machine`?"),
        (["--object", "User#1"], "no event of the scenario concerns `User#1`; did you mean `user`?"),
        (["--object", ""], "expected a name"),
        (
            ["--avoid", "refnd"],
            "--avoid:1:1: error: the model has no message `refnd`; did you mean `refund`?",
        ),
        (["--avoid", "serve("], "never closed"),
        (["-o", "s.scenario"], "must end in .purpose or .aut"),
    ],
)
def test_bad_flags(purpose, monkeypatch, tmp_path, flags, message):
    monkeypatch.chdir(tmp_path)
    result = purpose(TEA, *flags)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_an_empty_scenario_is_refused(purpose):
    assert "has no event" in purpose("// nothing yet").err


def test_avoiding_what_the_scenario_does_is_told(purpose):
    assert f"has an event to avoid, `{TEA[1]}`" in purpose(TEA, "--avoid", "serve").err


AVOIDED = {
    "vending": "serve(coffee)",
    "bank": "Teller:*.sorry or receipt(*) & *:end",
    "courier": "report([2, *]) or Agent:host[2].enter(Agent#2)",
    "workers": 'new Worker#2(*, 2) or ".*result(2)"',
    "corners": "device:end",
}


def outcome(name, path):
    try:
        return graph_text(MODELS / f"{name}.rpoo", path)
    except NoTestError as error:
        return str(error)


@pytest.mark.slow
@pytest.mark.parametrize("name", AVOIDED)
def test_both_forms_move_alike_and_give_the_same_graph(tmp_path, name):
    model, chance, graphs = model_named(name), random.Random(name), 0
    events = explore_model(model).events
    for _ in range(12):
        labels = random_run(model, chance, chance.randint(2, 9))
        if objects_only := chance.random() < 0.5:
            labels = [EventLabel((action,)) for label in labels for action in label.actions]
        made = purpose_from_events(
            model,
            labels,
            objects_only=objects_only,
            objects=chance.choice([[], [], [chance.choice(labels).actions[-1].other.class_name]]),
            open_arguments=chance.random() < 0.5,
            open_objects=chance.random() < 0.3,
            avoid=chance.choice([[], [AVOIDED[name]]]),
        )
        paths = [tmp_path / "p.aut", tmp_path / "p.purpose"]
        for path in paths:
            save_purpose(made, path)
            assert_alike(made, read_purpose(path, model), events)
        first, second = (outcome(name, path) for path in paths)
        assert first == second
        graphs += first.startswith("des")
    assert graphs >= 3


def assert_alike(first, second, events):
    pairs = [(0, 0)]
    for one, other in pairs:
        assert (one in first.accepting, one in first.refusing) == (
            other in second.accepting,
            other in second.refusing,
        )
        pairs += {(first.step(one, event), second.step(other, event)) for event in events} - set(pairs)


@pytest.mark.slow
def test_making_a_purpose_needs_no_compiled_code(write, tmp_path):
    code = (
        "import sys; from rpoo.cli.main import main; sys.exit(main(sys.argv[1:]) or 'numba' in sys.modules)"
    )
    arguments = ["purpose", VENDING, write("s.scenario", TEA[0]), "-o", tmp_path / "p.aut"]
    assert subprocess.run([sys.executable, "-c", code, *arguments], check=False).returncode == 0
