import random
import shlex
import shutil
import time

import psutil
import pytest

from rpoo.purposes.reading import read_purpose
from rpoo.simulator.stepping import Run
from rpoo.studio.project import Project
from rpoo.studio.tab import Tab
from rpoo.studio.views import Page, answer
from tests.paths import LOCKER, PURPOSES, ROOT

COIN = "user:machine!coin()"
TEA = "user:machine!press(tea) & machine:user.serve(tea)"
COIN_TOSS = """
class Coin { place whole = 1  place side: int
  transition toss { take whole  choose s in 1..2  put side(s) }
  transition lift { take side(_)  put whole } }
system { coin = Coin() }
"""


class Driven:
    def __init__(self, model, constants):
        self.tab = Tab(Project(model, constants, []))

    def __call__(self, action="look", /, page=Page(), **arguments):  # noqa: B008
        view = answer(self.tab, action, arguments, page)
        assert "error" not in view, view["error"]
        return view


@pytest.fixture
def drive():
    made = []

    def start(model, **constants):
        made.append(Driven(model, constants))
        return made[-1]

    yield start
    for driven in made:
        driven.tab.close()


@pytest.mark.slow
def test_the_rows_that_a_page_collects_are_those_of_a_fresh_page(drive, copy):
    act, chance = drive(copy("conference.rpoo"), FORWARDS="100"), random.Random(1)
    rows, page = [], Page()
    for _ in range(60):
        if (events := act()["play"]["events"]) and chance.random() < 0.8:
            view = act("fire", page, label=chance.choice(events)["label"])
            assert {row["step"] for row in view["scenario"]["rows"]} == {view["scenario"]["length"]}
        else:
            view = act("go_to", page, node=chance.choice(list(act.tab.play.nodes)))
        scenario = view["scenario"]
        rows = [row for row in rows if row["step"] <= scenario["kept"]] + scenario["rows"]
        page = Page("play", view["edition"], scenario["node"])
        assert rows == act()["scenario"]["rows"]
        plain = Run(act.tab.play.model)
        for node in act.tab.play.path[1:]:
            plain.fire(str(node.label))
        assert plain.configurations == [act.tab.play.configuration]


def test_a_branch_keeps_the_result_that_was_chosen(drive, write):
    act = drive(write("coin.rpoo", COIN_TOSS))
    act("open_object", name="coin")
    second = act("fire", label="coin:toss", rank=1)
    act("back")
    assert act("fire", label="coin:toss", rank=0)["play"]["net"]["places"][1]["tokens"] == ["1"]
    assert act("go_to", node=second["scenario"]["node"])["play"]["net"]["places"][1]["tokens"] == ["2"]


def test_skipping_stops_at_the_boundary_and_on_a_cycle(drive, copy, write):
    act = drive(copy("conference.rpoo"))
    act("keep_skipping", on=True)
    for _ in range(2):
        view = act("fire", label=act()["play"]["events"][0]["label"])
    assert view["scenario"]["length"] == 8
    assert [event["title"] for event in view["play"]["events"]] == ["show_review(1) →\xa0screen[member]"]
    assert act("skip")["notice"] == "There is no internal event to skip."
    assert drive(write("coin.rpoo", COIN_TOSS))("skip")["scenario"]["length"] == 1


def test_an_edit_of_an_import_is_noticed_even_if_it_was_missing(drive, write):
    act = drive(write("main.rpoo", 'import "parts/coin.rpoo"'))
    assert "cannot import" in act()["fault"]
    write("parts/coin.rpoo", COIN_TOSS)
    assert len(act()["play"]["events"]) == 2
    write("parts/coin.rpoo", COIN_TOSS.replace("1..2", "1..30"))
    assert len(act()["play"]["events"]) == 30


def test_a_trace_with_real_names_opens_as_its_longest_allowed_prefix(drive, copy):
    act = drive(copy("conference.rpoo"))
    trace = """coordinator:screen[chair].show()
        LOCK
        screen[chair]:coordinator.generate_forms(member,1)
        form-7:screen[member].show_review(1)
        screen[member]:form-7.forward(1,reviewer1,true)
        form-7:screen[reviewer2].show_review(1)
        screen[reviewer2]:form-7.finish(1,1)"""
    view = act("load", name="log.trace", content=trace.replace("\n", "\r\n").encode("utf-8-sig"))
    assert view["play"]["finding"]["ending"] == "Not allowed: form-7:screen[reviewer2].show_review(1)"
    assert view["play"]["finding"]["text"].startswith("log.trace:6: FAIL")
    play = act.tab.play
    assert [message.text for label in play.run.labels for message in play.boundary.crossing(label)] == [
        "coordinator:screen[chair].show()",
        "screen[chair]:coordinator.generate_forms(member,1)",
        "Form#1:screen[member].show_review(1)",
        "screen[member]:Form#1.forward(1,reviewer1,true)",
    ]


def test_a_trace_is_blamed_only_for_what_the_present_model_forbids(drive, copy):
    model = copy("vending.rpoo")
    act = drive(model)
    finding = act("load", name="a.trace", content=b"user:machine.coin()\n" * 2)["play"]["finding"]
    assert finding["ending"] == "Cannot be judged: user:machine.coin()"
    refund = b"user:machine.coin()\nmachine:user.refund()"
    assert act("load", name="a.trace", content=refund)["play"]["finding"]["verdict"] == "FAIL"
    model.write_text(model.read_text().replace("read cups(0)", ""))
    assert act()["play"]["finding"] is None


def test_a_counterexample_opens(drive, copy, cli, tmp_path):
    model, file = copy("philosophers.rpoo"), tmp_path / "deadlock-free.scenario"
    assert cli("verify", model, "-D", "N=3", "--save", tmp_path).status == 1
    view = drive(model, N="3")("load", name=file.name, content=file.read_bytes())
    assert (view["scenario"]["length"], view["play"]["events"]) == (3, [])


def test_the_present_configuration_is_a_goal_that_its_scenario_reaches(drive, copy, tmp_path):
    act = drive(copy("conference.rpoo"))
    act("load", name="case-2.scenario", content=(PURPOSES / "case-2.scenario").read_bytes())
    play = act.tab.play
    act("go_to", node=play.path[12].number)
    act("aim")
    act("avoid", text="approve")
    act("save_purpose", name="goal")
    purpose = read_purpose(tmp_path / "goal.purpose", play.model)
    assert purpose.settle(0, play.configuration.facts()) in purpose.accepting
    assert purpose.settle(0, play.previous.facts()) not in purpose.accepting


def test_a_goal_may_have_messages_that_wait_in_a_queue(drive, write):
    model = """
        class Source(sink: Sink) { place once = 1  transition go { take once  do sink.a() & sink.b() } }
        class Sink ordered { transition a { do _?a() }  transition b { do _?b() } }
        system { source = Source(sink)  sink = Sink() }
    """
    act = drive(write("queue.rpoo", model))
    act("walk", steps=1)
    purpose = act("aim", Page("purpose"))["purpose"]
    assert purpose["goal"] == ["pending source:sink.a()", "pending source:sink.b()", "not token source.once"]
    assert not purpose["problem"]


def test_ticks_without_nets_give_the_purpose_of_the_command(drive, copy, cli, write):
    model = copy("vending.rpoo")
    file = write(
        "a.scenario", "// objects only\nuser:machine.coin()\nmachine:user?coin()\nuser:machine!press(tea)"
    )
    act = drive(model)
    for row in act("load", name=file.name, content=file.read_bytes())["scenario"]["rows"]:
        view = act("tick", Page("purpose"), node=row["node"], at=row["action"], on=True)
    assert view["purpose"]["text"] == cli("purpose", model, file).out


def test_both_forms_of_a_purpose_give_one_graph(drive, copy, cli, tmp_path):
    model = copy("vending.rpoo")
    act = drive(model)
    act("fire", label=COIN)
    node = act("fire", label=TEA)["scenario"]["node"]
    act("tick", node=node, at=1, on=True, arguments=True, objects=True)
    act("avoid_action", node=node, at=0)
    for name in ("p.purpose", "p.aut"):
        act("save_purpose", name=name)
        assert cli("generate", model, tmp_path / name, "-o", tmp_path / f"{name}.graph.aut").status == 0
    assert (tmp_path / "p.purpose").read_text() == "avoid user:machine!press(tea)\nMachine:User.serve(...)\n"
    assert (tmp_path / "p.aut.graph.aut").read_text() == (tmp_path / "p.purpose.graph.aut").read_text()


def finished(act, panel, product):
    while act()["working"]:
        time.sleep(0.05)
    return act(page=Page(panel))[panel][product]


@pytest.mark.slow
def test_a_command_gives_the_same_file_once_its_inputs_are_saved(drive, copy, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    act = drive(copy("vending.rpoo").relative_to(tmp_path), CUPS="1")
    act("tick", node=act("fire", label=COIN)["scenario"]["node"], at=0, on=True)
    act("select", way="random", paths=2)
    assert finished(act, "tests", "suite")["unsaved"] == ["vending.purpose"]
    act("save_purpose", name=act(page=Page("purpose"))["purpose"]["file"])
    act("add_recording", name="-a.trace", content=b"user:machine.coin()")
    act("merge", cover="messages")
    assert finished(act, "merge", "merged")["unsaved"] == ["-a.trace"]
    (tmp_path / "-a.trace").write_bytes(b"user:machine.coin()")
    for panel, name in [("tests", "suite"), ("merge", "merged")]:
        product = finished(act, panel, name)
        _, *arguments = shlex.split(product["command"])
        assert (product["unsaved"], cli(*arguments).status) == ([], 0)
        file = act.tab.products[name].final_file()
        assert file.is_relative_to(tmp_path)
        assert (tmp_path / arguments[arguments.index("-o") + 1]).read_bytes() == file.read_bytes()
    act.tab.close()
    assert not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_a_purpose_with_no_test_is_explained(drive, copy):
    act = drive(copy("vending.rpoo"))
    act("fire", label=COIN)
    act("tick", node=act("fire", label=TEA)["scenario"]["node"], at=0, on=True)
    act("avoid", text="coin")
    graph = act("generate", Page("tests"))["tests"]["graph"]
    while graph.get("running"):
        time.sleep(0.05)
        graph = act(page=Page("tests"))["tests"]["graph"]
    assert "`avoid coin` blocks it" in graph["report"] and not graph["ready"]


@pytest.mark.slow
def test_generation_tells_its_progress_and_cancel_ends_its_process(drive, copy):
    act = drive(copy("philosophers.rpoo"), N="30")
    act("tick", node=act("walk", steps=1)["scenario"]["node"], at=0, on=True)
    others = set(psutil.Process().children())
    graph = act("generate", Page("tests"))["tests"]["graph"]
    (process,) = set(psutil.Process().children()) - others
    try:
        while graph["running"] and "states" not in graph["report"]:
            time.sleep(0.05)
            graph = act(page=Page("tests"))["tests"]["graph"]
        assert graph["running"]
    finally:
        graph = act("cancel", Page("tests"))["tests"]["graph"]
    assert (graph["report"], graph["ready"], process.is_running()) == ("Cancelled.", False, False)


@pytest.mark.parametrize(("seen", "verdict"), [("serve(tea)", "PASS"), ("serve(coffee)", "FAIL")])
def test_a_test_by_hand_has_the_verdict_of_its_recording(drive, copy, cli, tmp_path, seen, verdict):
    model = copy("vending.rpoo")
    act = drive(model)
    act("start_test")
    act("record", label="user:machine.coin()", is_input=True)
    act("record", label="user:machine.press(tea)", is_input=True)
    act("record", label="LOCK", is_input=False)
    act("unrecord")
    typed = {"label": "serve( tea )", "is_input": False}
    assert "write it as SENDER:RECEIVER.serve(tea)" in answer(act.tab, "record", typed, Page())["error"]
    act("record", label=f"machine:user.{seen}", is_input=False)
    assert act("finish_test", Page("hand"))["hand"]["test"]["verdict"] == verdict
    act("save_recording", name="mine")
    assert f"{verdict}: " in cli("judge", model, tmp_path / "mine.trace").out


def test_a_model_without_an_environment_cannot_be_tested_by_hand(drive, write):
    tab = drive(write("coin.rpoo", COIN_TOSS)).tab
    assert "no environment class" in answer(tab, "start_test", {}, Page())["error"]


@pytest.mark.slow
def test_a_case_by_hand_is_followed_as_a_run_follows_it(drive, copy):
    act = drive(copy("vending.rpoo"))
    act("select", way="edges", paths=1)
    plan = finished(act, "tests", "suite")["cases"][0]["plan"]
    test = act("start_test", Page("hand"), case=0)["hand"]["test"]
    for label in plan:
        assert not test["verdict"]
        is_input = label.startswith("user:")
        assert [each["label"] for each in test["inputs"]] == [label] * is_input
        test = act("record", Page("hand"), label=label, is_input=is_input)["hand"]["test"]
    assert test["verdict"] == "PASS"
    act("unrecord")
    assert act("finish_test", Page("hand"))["hand"]["test"]["verdict"] == "INCONCLUSIVE"
    act("unrecord")  # Takes back Finish.
    act("unrecord")
    test = act("record", Page("hand"), label="LOCK", is_input=False)["hand"]["test"]
    assert (test["verdict"], test["reason"]) == ("FAIL", f"an output is missing\nAllowed here:\n  {plan[-2]}")


STORE = "user:locker.store({size:77,tags:['a']})"
STORED = "user:locker!store({size:77,tags:['a']}) & locker:user.stored({at:_,code:4242,note:null})"
ALERT = "locker:guard.alert(4242)"


@pytest.fixture
def locker(drive, write):
    return drive(write("locker.rpoo", LOCKER.read_text()))


def test_a_typed_value_is_fired_and_its_configuration_is_a_goal(locker):
    assert "`choose size: 0..100`" in locker()["play"]["sampled"]
    locker("open_object", name="locker")
    net = locker("fire", label=f"{STORED} & {ALERT}")["play"]["net"]
    assert {"kind": "put", "place": "heavy", "transition": 0, "inscription": "code if size >= 100"} in net[
        "arcs"
    ]
    locker.tab.draft.aim_at_present(locker.tab.play)
    goal = "token locker.parcels({code:4242,'held-by':null,size:77,tags:['a']})"
    assert goal in locker.tab.draft.checked_text(locker.tab.play)


@pytest.mark.parametrize(
    ("last", "verdict", "played"),
    [
        ("locker:user.parcel({size:77,tags:1})", "PASS", 3),
        ("locker:user.parcel({size:78,tags:1})", "FAIL", 3),
    ],
)
def test_a_log_with_open_values_on_two_connections_becomes_a_run(locker, last, verdict, played):
    lines = [STORE, ALERT, "locker:user.stored({code:4242,note:null,at:1.5,more:1})", "LOCK"]
    log = "\n".join([*lines, "user:locker.fetch([4242])", last])
    assert locker("load", name="a.trace", content=log.encode())["play"]["finding"]["verdict"] == verdict
    labels = list(map(str, locker.tab.play.run.labels))
    assert (labels[0], len(labels)) == (f"{STORED} & {ALERT}", played)


def test_by_hand_the_tester_fills_in_what_the_system_chose(locker):
    page = Page("hand")
    locker("start_test")
    test = locker("record", page, label="user:locker.store({size:0,tags:['a']})", is_input=True)["hand"][
        "test"
    ]
    (open_one,) = (each["label"] for each in test["outputs"] if each["open"])
    refused = answer(locker.tab, "record", {"label": open_one, "is_input": False}, page)
    assert "in place of each `?`" in refused["error"]
    locker("record", label=open_one.replace("?", " 4242"), is_input=False)
    assert locker("finish_test", page)["hand"]["test"]["verdict"] == "PASS"


def test_time_passes_only_when_asked_and_stays_out_of_the_purpose(drive, copy):
    act = drive(copy("timed_conference.rpoo"))
    act("keep_skipping", on=True)
    while not any(event["kind"] == "time" for event in act()["play"]["events"]):
        act("fire", label=act()["play"]["events"][0]["label"])
    act("open_object", name="Form#1")
    view = act("wait", duration=" 10min ")
    token = "(agency[reviewer1],screen[reviewer1])"
    assert view["play"]["time"] == "600 s"
    assert view["play"]["objects"][-1]["timers"] == [f"waiting{token}: due in 1200 s"]
    assert {"name": "waiting", "tokens": [f"{token}, due in 1200 s"]} in view["play"]["net"]["places"]
    whys = {each["name"]: each["why"] for each in view["play"]["net"]["transitions"]}
    assert "not due yet" in whys["move_on"]
    act("aim")
    *_, first, second, due = act("wait")["scenario"]["rows"]
    assert [(row["text"], row["ends"]) for row in (first, second)] == [
        ("wait 600 s", []),
        ("wait 1200 s", []),
    ]
    assert (
        "lets any time pass"
        in answer(act.tab, "tick", {"node": first["node"], "at": 0, "on": True}, Page())["error"]
    )
    purpose = act("tick", Page("purpose"), node=due["node"], at=0, on=True)["purpose"]
    assert (purpose["steps"], purpose["problem"]) == ([f"Form#1:due waiting{token}"], "")


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        (["WAIT 1.5", "LOCK", "WAIT 0.5", "broker:client.closed()", "LOCK"], "PASS"),
        (["WAIT 1400ms", "broker:client.closed()"], "FAIL"),
        (["WAIT 2", "LOCK"], "FAIL"),
    ],
)
def test_a_timed_model_is_tested_by_hand_in_virtual_time(drive, cli, tmp_path, steps, verdict):
    model = shutil.copy(ROOT / "tests" / "simulator" / "keep_alive.rpoo", tmp_path / "m.rpoo")
    act, page = drive(model), Page("hand")
    act("start_test")
    act("record", label="LOCK", is_input=False)
    assert not act("record", page, label="client:broker.connect()", is_input=True)["hand"]["test"]["inputs"]
    assert (
        "until it stays silent"
        in answer(act.tab, "record", {"label": "WAIT 1", "is_input": True}, page)["error"]
    )
    offered = act("record", page, label="LOCK", is_input=False)["hand"]["test"]["inputs"]
    assert [each["label"] for each in offered] == ["client:broker.ping()", "WAIT 1.5", "WAIT 2"]
    for step in steps:
        test = act("record", page, label=step, is_input=False)["hand"]["test"]
        if step.startswith("WAIT"):
            may_close = step != "WAIT 1400ms"
            assert [each["label"] for each in test["outputs"]] == ["broker:client.closed()"] * may_close
    assert act("finish_test", page)["hand"]["test"]["verdict"] == verdict
    act("save_recording", name="t.trace")
    assert f"{verdict}:" in cli("judge", model, tmp_path / "t.trace").out


@pytest.mark.slow
def test_a_timed_case_by_hand_asks_for_the_waits_of_its_purpose(drive, tmp_path):
    act = drive(shutil.copy(ROOT / "tests" / "simulator" / "keep_alive.rpoo", tmp_path / "m.rpoo"))
    for label in ("client:broker!connect()", "WAIT 2", "broker:due alive(client)", "broker:client.closed()"):
        node = act("fire", label=label)["scenario"]["node"]
    act("tick", node=node, at=0, on=True)
    act("select", way="shortest", paths=1)
    assert "WAIT 0.5" in finished(act, "tests", "suite")["cases"][0]["plan"]
    test, closes = act("start_test", Page("hand"), case=0)["hand"]["test"], ["broker:client.closed()"]
    for _ in range(20):
        if test["verdict"]:
            break
        outputs = closes.pop() if closes and test["time"] == "1.5 s" else "LOCK"
        label = test["inputs"][0]["label"] if test["inputs"] else outputs
        test = act("record", Page("hand"), label=label, is_input=bool(test["inputs"]))["hand"]["test"]
    assert (test["verdict"], closes) == ("PASS", [])


def test_a_long_search_gets_advice_while_it_runs(drive, copy, monkeypatch):
    act = drive(copy("tickets.rpoo"))
    act("open_purpose", name="twice.purpose", content=b"call(1)\ncall(1)\n")
    monkeypatch.setattr("rpoo.studio.products.SECONDS_TO_ADVICE", 10**6)
    assert "never end" not in act("generate", Page("tests"))["tests"]["graph"]["report"]
    monkeypatch.setattr("rpoo.studio.products.SECONDS_TO_ADVICE", 0)
    graph = act("set_mode", Page("tests"), objects_only=False)["tests"]["graph"]
    act("cancel")
    assert graph["running"] and "never end" in graph["report"]
