import json
import os
import random
import shlex
import sys

import pytest

from rpoo._support.errors import InputError
from rpoo._support.limits import Limits
from rpoo.execution.logs.merging import merge_recordings
from rpoo.execution.logs.recordings import WITHHELD
from rpoo.messages.parser import label_of
from rpoo.specification.specification import read_specification
from rpoo.suites.file.storing import parse_suite, suite_text
from tests.ioco.graphs import aut
from tests.paths import MODELS, ROOT
from tests.suites.plain import Plain, check_cases, follow, random_edges, unfolded

CONFERENCE, VENDING = MODELS / "conference.rpoo", MODELS / "vending.rpoo"

OPENING = [
    "coordinator:screen[chair].show()",
    "screen[chair]:coordinator.generate_forms(member,1)",
    "Form#1:screen[member].show_review(1)",
]
DIRECT = [*OPENING, "screen[member]:Form#1.finish(1,1)", "coordinator:screen[chair].show_result(1,1)"]
CASE_2 = [
    *OPENING,
    "screen[member]:Form#1.forward(1,reviewer1,true)",
    "Form#1:screen[reviewer1].show_review(1)",
    "screen[reviewer1]:Form#1.forward(1,reviewer1,true)",
    "Form#1:screen[reviewer1].show_review(1)",
    "screen[reviewer1]:Form#1.finish(1,1)",
    "Form#1:screen[reviewer1].show_approval(1,1)",
    "screen[reviewer1]:Form#1.approve(1)",
    "Form#1:screen[member].show_approval(1,1)",
    "screen[member]:Form#1.approve(1)",
    "coordinator:screen[chair].show_result(1,1)",
]
TEA = ["user:machine.coin()", "user:machine.press(tea)", "machine:user.serve(tea)"]
MOODY = [(0, "?go", 1), (1, "!ok", 2), (1, "!ok", 3), (2, "?more", 4), (4, "!done", 0)]


def untried(merged):
    return [merged.coverage.elements[element] for element in sorted(merged.coverage.uncoverable)]


def log(labels, form="form-7"):
    return "".join(f"{label}\n" for label in labels).replace("Form#1", form)


def application(*switches):
    command = shlex.join([sys.executable, "-S", str(ROOT / "examples" / "conference"), *switches])
    return "--sut", command, "--shrink-seconds", 0, "--jobs", 3, "--json"


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_the_suite_passes_the_application_and_case_2_catches_its_fault(cli, write):
    write("logs/direct.trace", log(DIRECT))
    write("logs/case-2.trace", log(CASE_2))
    write("logs/stuck.trace", log([*CASE_2[:6], "LOCK"]))
    assert cli("merge", CONFERENCE, "logs", "-o", "all.json").status == 1
    right = cli("run", "all.json", *application())
    assert right.status == 0, right

    cases = json.loads(cli("run", "all.json", *application("--fail-same-site")).out)["cases"]
    assert {case["name"]: case["verdict"] for case in cases} == {
        "case-2": "FAIL",
        "direct": "PASS",
        "stuck": "FAIL",
    }
    assert "it is there already" in cases[0]["stderr"]


def test_names_spacing_comments_and_format_make_no_difference(write):
    def as_json(label):
        sender, rest = label.split(":")
        receiver, rest = rest.split(".")
        message, values = rest.rstrip(")").split("(")
        arguments = [int(value) if value.isdigit() else value for value in values.split(",") if value]
        return json.dumps(
            {"sender": sender, "receiver": receiver, "message": message, "arguments": arguments}
        )

    spaced = "\ufeff// By hand\n\n" + log(DIRECT, "Form#9").replace(",", " , ").replace("\n", "  \r\n\r\n")
    files = [
        write("first.trace", log(DIRECT)),
        write("spaced.trace", spaced),
        write("lines.jsonl", log(map(as_json, DIRECT), "42")),
        write("other/first.trace", log(CASE_2)),
    ]
    merged = merge_recordings(read_specification(CONFERENCE), files)
    assert [list(map(str, each.trace)) for each in merged.recordings] == [DIRECT, DIRECT, DIRECT, CASE_2]
    assert [each.duplicate_of for each in merged.recordings] == [None, str(files[0]), str(files[0]), None]
    assert [bool(each.adds) for each in merged.recordings] == [True, False, False, True]
    assert [case.name for case in merged.suite.cases] == ["first", "first-2"]


def test_a_crossing_is_put_in_the_order_that_the_system_saw(write):
    spec = write("s.aut", aut((0, "!ready", 1), (1, "?go", 2), (0, "?go", 3), (3, "!busy", 0)))
    merged = merge_recordings(read_specification(spec), [write("a.trace", "?go\n!ready\n")])
    assert merged.recordings[0].trace == ("!ready", "?go")


@pytest.mark.parametrize(
    ("labels", "plan"),
    [
        ([*TEA[:2], "machine:user.serve(coffee)", "user:machine.coin()"], [*TEA, "LOCK"]),
        ([*TEA[:2], "// system fault: it exited"], [*TEA, "LOCK"]),
        ([*TEA, "LOCK", "machine:user.refund()"], [*TEA, "LOCK", "LOCK"]),
        (["machine:user.refund()"], ["LOCK"]),
    ],
)
def test_a_forbidden_recording_gives_a_case_that_observes_where_it_failed(write, labels, plan):
    merged = merge_recordings(read_specification(VENDING), [write("bad.trace", log(["// Oops", *labels]))])
    [recording], [case] = merged.recordings, merged.suite.cases
    steps = len(recording.trace)
    assert (recording.verdict, recording.line, list(map(str, recording.trace))) == (
        "FAIL",
        steps + 2,
        labels[:steps],
    )
    assert list(map(str, case.plan)) == plan
    at = follow(case, recording.trace)[0]
    assert at >= 0
    assert case.nodes[at].send is None
    assert label_of(labels[steps]) not in case.nodes[at].next


def test_a_recording_ends_at_a_lock_that_came_too_early(write):
    file = write("a.trace", log([*TEA[:2], "LOCK", TEA[2], *TEA]))
    (recording,) = merge_recordings(read_specification(VENDING), [file]).recordings
    assert (recording.verdict, recording.line, list(map(str, recording.trace))) == (
        "INCONCLUSIVE",
        3,
        TEA[:2],
    )


def test_unreadable_recordings_lose_no_others(cli, write, tmp_path):
    (tmp_path / "empty").mkdir()
    os.mkfifo("pipe.trace")
    write("typo.trace", log([TEA[0], "press tea"]))
    write("binary.trace", b"\xff\xfe")
    write("good.trace", log(TEA))
    bad = ["missing.trace", "typo.trace", "binary.trace", "empty", "pipe.trace"]
    result = cli("merge", VENDING, *bad, "good.trace", "-o", "s.json", "--json")
    told = json.loads(result.out)["recordings"]
    assert result.status == 2
    assert [each["verdict"] for each in told] == ["UNREADABLE"] * 5 + ["PASS"]
    assert [each["line"] for each in told] == [None, 2, 1, None, None, None]
    assert [case["name"] for case in json.loads((tmp_path / "s.json").read_text())["cases"]] == ["good"]


def test_exit_statuses(cli, write, tmp_path):
    write("good.trace", log(TEA))
    write("odd.trace", log([TEA[1]]))
    write("bad.trace", log([*TEA[:2], "LOCK"]))
    assert cli("merge", VENDING, "good.trace").status == 0
    assert cli("merge", VENDING, "good.trace", "odd.trace").status == 3
    assert cli("merge", VENDING, "odd.trace", "bad.trace").status == 1
    assert cli("merge", VENDING, "bad.trace", "missing.trace").status == 2

    for useless in ("odd.trace", write("empty.trace", "// Nothing yet\n")):
        nothing = cli("merge", VENDING, useless, "-o", "s.json")
        assert (nothing.status, "there is no suite" in nothing.out) == (3, True)
    assert not (tmp_path / "s.json").exists()


def test_the_suite_never_replaces_a_recording(cli, write):
    in_folder, named = write("logs/a.trace", log(TEA)), write("b.json", log(TEA))
    assert "the place of a recording" in cli("merge", VENDING, "logs", "-o", in_folder).err
    assert "it is also an input" in cli("merge", VENDING, named, "-o", named).err
    assert in_folder.read_text() == named.read_text() == log(TEA)


def test_a_folder_gives_its_recordings_sorted_and_tells_what_it_leaves(cli, write):
    for name in ("b.TRACE", "a/z.log", "c.jsonl", ".hidden.trace", ".git/x.trace", "notes.txt"):
        write(f"logs/{name}", log(TEA))
    result = cli("merge", VENDING, "logs", "--json")
    paths = [each["path"] for each in json.loads(result.out)["recordings"]]
    assert paths == ["logs/a/z.log", "logs/b.TRACE", "logs/c.jsonl"]
    assert result.err.endswith("are taken from a folder: logs/notes.txt\n")


def test_uioco_ends_a_recording_at_a_withheld_input(write):
    spec = read_specification(write("moody.aut", aut(*MOODY)))
    files = [write("a.trace", "?go\n!ok\n?more\n!done\n"), write("b.trace", "?go\n?go\n")]
    assert untried(merge_recordings(spec, files)) == ["1 --!ok--> 3"]
    merged = merge_recordings(spec, files, uioco=True)
    withheld, unspecified = merged.recordings
    assert (withheld.verdict, withheld.line, withheld.reason) == ("INCONCLUSIVE", 3, WITHHELD)
    assert (unspecified.verdict, unspecified.reason == WITHHELD) == ("INCONCLUSIVE", False)
    assert "?more" not in {node.send for case in unfolded(merged.suite).cases for node in case.nodes}
    assert untried(merged) == ["2 --?more--> 4", "4 --!done--> 0"]


def test_side_files_and_constants_count(cli, write):
    write("s.aut", aut((0, "ask", 1), (1, "think", 2), (2, "tell", 0)))
    write("a.trace", "ask\nanswer\n")
    write("s.io", "input\nask\n")
    write("s.hide", "hide\nthink\n")
    write("s.rename", "rename\ntell -> answer\n")
    result = cli("merge", "s.aut", "a.trace", "--io", "s.io", "--hide", "s.hide", "--rename", "s.rename")
    assert (result.status, "edges: 3 of 3 covered" in result.out) == (0, True), result
    write("case-2.trace", log(CASE_2))
    result = cli("merge", CONFERENCE, "case-2.trace", "-D", "FORWARDS=1", "-D", "REVIEWS=1")
    assert result.out.startswith("case-2.trace:6: INCONCLUSIVE")


def test_a_long_recording_is_kept_whole(write):
    spec = read_specification(write("s.aut", aut((0, "?a", 1), (1, "!x", 0))))
    merged = merge_recordings(spec, [write("a.trace", "?a\n!x\n" * 1500)])
    assert merged.suite.cases[0].plan == ["?a", "!x"] * 1500 + ["LOCK"]


def test_bad_arguments():
    with pytest.raises(InputError, match="at least one recording"):
        merge_recordings(read_specification(VENDING), [])
    with pytest.raises(InputError, match="no criterion `all`"):
        merge_recordings(read_specification(VENDING), ["a.trace"], cover="all")


def walk(plain, rng):
    places, trace = plain.closed([0]), []
    for _ in range(rng.randint(1, 12)):
        trace.append(rng.choice(sorted(plain.labels(places))))
        places = plain.after(places, trace[-1])
    return trace


def check_against_a_plain_replay(spec, write, rng, criteria):
    plain = Plain(spec)
    walks = [walk(plain, rng) for _ in range(5)]
    files = [write(f"{number}.trace", log(map(str, trace))) for number, trace in enumerate(walks)]
    passed = list(map(plain.passed, walks))
    for criterion in criteria:
        merged = merge_recordings(spec, files, cover=criterion, limits=Limits(10**5))
        missing = set(merged.coverage.elements)
        for recording, trace, names in zip(merged.recordings, walks, passed, strict=True):
            assert (recording.verdict, list(recording.trace)) == ("PASS", trace)
            assert set(recording.adds) == names & missing
            missing -= names
        assert set(untried(merged)) == missing
    check_cases(parse_suite(suite_text(merged.suite), "merged.json"), plain)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_coverage_on_random_graphs(write, seed):
    spec = read_specification(write("s.aut", aut(*random_edges(seed))))
    criteria = ["states", "edges", "edge-pairs", "messages"]
    check_against_a_plain_replay(spec, write, random.Random(seed), criteria)


@pytest.mark.parametrize("name", ["vending", "cache", "bank", "courier", "workers", "conference"])
@pytest.mark.slow
def test_coverage_on_models(write, name):
    spec = read_specification(MODELS / f"{name}.rpoo")
    check_against_a_plain_replay(spec, write, random.Random(1), ["states", "edges"])


def test_a_recording_that_stops_within_an_event_covers_what_came_before(write):
    model = """
        class Clock(user: User) {
          place wound = 1
          place ticked
          transition tick { take wound  do user.tick()  put ticked }
          transition chime { take ticked  do user.ding() & user.dong() }
        }
        environment class User { }
        system { clock = Clock(user)  user = User() }
    """
    spec = read_specification(write("clock.rpoo", model))
    files = [write("a.trace", "clock:user.tick()\nclock:user.ding()\n")]
    merged = merge_recordings(spec, files, cover="transitions")
    assert (merged.recordings[0].adds, untried(merged)) == (["Clock.tick"], ["Clock.chime"])
