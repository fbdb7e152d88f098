"""What the commands that need a finite state space make of open values, `_` and records."""

import json

import pytest

import rpoo
from rpoo.suites.file.storing import read_suite, suite_text
from tests.paths import VERDICTS

MODEL = """class Server(user: User) {
  place last: int = 0  place flag
  transition ask { %s }
  %s
}
environment class User(server: Server) connected {
  place go = 1
  transition ask { take go  do server!ask() }
  %s
}
system { server = Server(user)  user = User(server) }
"""
STAMP = "choose t: int  do user?ask() & user.ok(t)"
SAMPLES = "This holds for the samples of `t` in Server.ask.\n"


@pytest.fixture
def model(write):
    def written(ask=STAMP, server="", user="", name="m.rpoo"):
        return write(name, MODEL % (ask, server, user))

    return written


@pytest.fixture
def generate(write, cli, tmp_path):
    """Gives the command's result, and the text of the graph."""

    def run(path, purpose="server:user.ok(*)"):
        graph = tmp_path / "graph.aut"
        result = cli("generate", path, write("p.purpose", purpose), "-o", graph)
        return result, graph.read_text() if graph.exists() else None

    return run


def test_generate_warns_that_a_graph_has_no_queues_if_there_are_several_connections(model, generate):
    several, one = generate(VERDICTS / "relay.rpoo", "news(1)")[0], generate(model())[0]
    assert ["overtakes" in each.err for each in (several, one)] == [True, False]


@pytest.fixture
def commands(write):
    def of(path):
        purpose = write("ask.purpose", "user:server.ask()")
        return [
            ["explore", path],
            ["reduce", path, "--by", "strong"],
            ["verify", path],
            ["generate", path, purpose],
            ["suite", path],
            ["suite", path, "--purpose", purpose],
            ["conforms", path, path],
        ]

    return of


@pytest.mark.slow
def test_each_answer_says_that_it_holds_for_the_samples(model, cli, commands):
    for command in commands(model()):
        assert cli(*command).out.endswith(SAMPLES), command
        assert json.loads(cli(*command, "--json").out)["samples"] == [
            {"transition": "Server.ask", "variable": "t"}
        ]


def test_a_listed_choice_has_no_samples(model, cli, commands):
    for command in commands(model(STAMP.replace("t: int", "t in 0..1"))):
        assert "samples" not in cli(*command).out + cli(*command, "--json").out


def test_each_command_warns_of_samples_that_never_pass(model, cli, commands):
    path = model(
        "do user?ask() & user.ok(0)",
        user="transition big { take go  choose n: int  when n > 9  do server.big(n) }",
    )
    for command in commands(path):
        err = cli(*command).err
        assert f"{path}:9:" in err and "no sample of `n` passes this guard, so User.big" in err, command
        assert "`try`" in err


@pytest.mark.parametrize(
    ("conditions", "warns"),
    [
        ("choose t: int  when t > 9", True),
        ("choose t: int  let u = t + 1  when u > 9", True),
        ("choose t: int try 0  empty last(t)", True),
        ("choose t: int  when t > 0  when t < 1", True),
        ("choose t: int  choose k in 5..t", True),
        ("choose t: int try 3, 10  when t > 9", False),
        ("take flag  choose t: int  when t > 9", False),
        ("read last(n)  choose t: int  when n > 9", False),
        ("read last(n)  choose t: int  when t > 0  when n > 9", False),
    ],
)
def test_only_a_guard_that_stops_the_samples_is_blamed(model, cli, conditions, warns):
    err = cli("explore", model(f"{conditions}  do user?ask() & user.ok(t)")).err
    assert ("no sample of `t`" in err) == warns


@pytest.mark.parametrize(
    ("ask", "user", "label"),
    [
        (STAMP, "", "ok(_)"),
        (f"{STAMP}  when t > 0", "", "ok(_)"),
        (STAMP, "transition hear { do _?ok(_) }", "ok(_)"),
        (STAMP, "transition hear { do _?* }", "ok(_)"),
        (
            STAMP.replace("ok(t)", "ok({n: 1, t: [t]})"),
            "transition hear { do _?ok({n: _n}) }",
            "ok({n:1,t:[_]})",
        ),
        ("choose s: str  choose t: bool  do user?ask() & user.ok((s, 2, t))", "", "ok((_,2,_))"),
    ],
)
def test_a_graph_has_a_wildcard_for_a_value_that_is_only_checked(model, generate, ask, user, label):
    result, graph = generate(model(ask, user=user))
    assert result.status == 0, result.err
    assert graph.splitlines()[2:] == [
        '(0, "user:server.ask(); OUTPUT", 1)',
        f'(1, "server:user.{label}; INPUT (PASS)", 2)',
    ]


@pytest.mark.parametrize(
    ("ask", "user", "reason"),
    [
        (f"{STAMP}  put last(t)", "", "stores it"),
        (f"{STAMP}  put flag if t > 0", "", "stores it"),
        (f"{STAMP} & user.again(t)", "", "sends it twice"),
        (f"{STAMP} & user.next(t + 1)", "", "computes with it"),
        (f"{STAMP} & user.big() if t > 9", "", "computes with it"),
        (f"{STAMP}  empty last(t)", "", "computes with it"),
        (STAMP, "transition hear { do _?ok(1) }", "class User reads it on line 9"),
        (STAMP.replace("ok(t)", "ok([t])"), "transition hear { do _?ok(_all) }", "class User reads it"),
        (f"{STAMP}  when t > 9", "", "no sample passes the guard on line 3"),
        (f"choose k in 0..1  {STAMP.replace('ok(t)', 'ok((k, t))')}  when t > k", "", "no sample passes"),
    ],
)
def test_generate_refuses_a_value_that_matters(model, generate, ask, user, reason):
    result, graph = generate(path := model(ask, user=user))
    assert (result.status, graph) == (2, None)
    [line] = (line for line in result.err.splitlines() if ": error: " in line)
    assert line.startswith(f"{path}:3:") and "the system chooses `t` in Server.ask" in line
    assert reason in line and "`rpoo suite` or `rpoo test`" in line


@pytest.mark.parametrize(
    "purpose", ["server:user.ok(1)", '".*ok([0-9])"', "avoid server:user.ok(0)\nserver:user.ok(*)"]
)
def test_generate_refuses_a_purpose_that_depends_on_the_value(model, generate, purpose):
    result, graph = generate(model(), purpose)
    assert (result.status, graph) == (2, None)
    assert "the purpose depends on that value" in result.err


def test_generate_refuses_a_value_that_tells_which_inputs_are_taken(model, generate):
    path = model(
        "choose t: 0..4  do user?ask() & user.ok(t)",
        "transition high { choose t: 5..9  do user?ask() & user.ok(t)  put flag }"
        "transition more { take flag  do user?more() & user.done() }",
        "transition more { empty go  do server!more() }",
    )
    result, graph = generate(path, "server:user.done()")
    assert (result.status, graph) == (2, None)
    assert "may tell whether the system takes `user:server.more()`" in result.err


def test_the_testers_own_values_stay_in_a_graph(model, generate):
    user = "transition tell { take go  choose n: 3..7  do server!tell(n) }"
    result, graph = generate(model("do user?tell(n) & user.ok(n + 1)", user=user))
    assert result.status == 0 and "ok(4)" in graph and "ok(8)" in graph


@pytest.mark.parametrize(
    ("one", "other", "status"),
    [
        ("_", "7", 2),
        ("(1, _)", "(_, 2)", 2),
        ("{a: 1}", "{b: 2}", 2),
        ("{a: 1}", "{a: 2}", 0),
        ("[_]", "7", 0),
    ],
)
def test_no_output_matches_two_edges_of_a_graph(model, generate, cli, tmp_path, one, other, status):
    path = model(
        f"do user?ask() & user.ok({one})",
        f"transition also {{ do user?ask() & user.ok({other}) & user.done() }}",
    )
    suite = tmp_path / "s.json"
    assert cli("suite", path, "-o", suite).status == 0
    for result in (
        generate(path, "server:user.done()")[0],
        cli("export", suite, "--format", "aut", "-o", tmp_path),
    ):
        assert (result.status, "one output can match both" in result.err) == (status, status == 2)


def test_a_suite_with_the_systems_samples_is_no_graph(model, cli, tmp_path):
    cli("suite", model(), "-o", suite := tmp_path / "s.json")
    status, _, err = cli("export", suite, "--format", "aut", "-o", tmp_path / "graphs")
    assert status == 2 and "the system chooses `t` in Server.ask" in err
    assert not (tmp_path / "graphs").exists()
    assert [cli("export", suite, "--format", form).status for form in ("listing", "pytest")] == [0, 0]


@pytest.mark.parametrize(
    ("ask", "option", "problem"),
    [
        (STAMP, "", "the system chooses `t`"),
        ("do user?ask() & user.ok(_)", "", "cannot hold `_`"),
        ("do user?ask() & user.ok(1)", "connected", "class User is connected"),
    ],
)
def test_version_1_refuses_what_it_cannot_judge(write, cli, ask, option, problem):
    path = write("m.rpoo", MODEL.replace("connected", option) % (ask, "", ""))
    log = write("a.trace", "LOCK\n")
    for command in ["suite", path], ["suite", path, "--cover", "mutants"], ["merge", path, log]:
        status, _, err = cli(*command, "--format-version", 1)
        assert status == 2 and problem in err


def test_a_written_view_warns_of_the_systems_samples(model, cli, tmp_path):
    assert (
        "only the samples of `t`" in cli("explore", model(), "--view", "tester", "-o", tmp_path / "v.aut").err
    )


@pytest.mark.parametrize(
    ("reply", "status"), [("{at:1.5,more:[],n:1}", 0), ("{at:'now',n:1}", 0), ("{at:1,n:2}", 1), ("{n:1}", 1)]
)
def test_a_written_view_matches_as_the_model_does(model, cli, write, tmp_path, reply, status):
    path, view = model("do user?ask() & user.ok({n: 1, at: _})"), tmp_path / "v.aut"
    cli("explore", path, "--view", "tester", "-o", view)
    log = write("a.trace", f"user:server.ask()\nserver:user.ok({reply})\nLOCK\n")
    assert cli("judge", path, log).status == status
    assert cli("judge", view, log, "--io", view.with_suffix(".io")).status == status


@pytest.mark.parametrize(
    ("implementation", "specification", "verdict"),
    [
        ("do X(5)", "do X(_)", "PASS"),
        ("choose t: str  do X(t)", "do X(_)", "PASS"),
        ("do X({a: 1, b: _})", "do X({a: 1})", "PASS"),
        ("do X((2, 5))", "do X((1, _))", "FAIL"),
        ("do X(5) & user.more()", "do X(_)", "FAIL"),
        ("do X(_)", "do X(5)", "FAIL"),
        ("do X(9)", "choose t: 0..9  do X(t)", "PASS"),
        ("do X(5)", "choose t: 0..9  do X(t)", "INCONCLUSIVE"),
        ("do X(10)", "choose t: 0..9  do X(t)", "FAIL"),
        ("choose t: 0..10  do X(t)", "choose t: 0..9  do X(t)", "FAIL"),
        ("choose t: int  when t > 9  do X(t)", "do X(_)", "INCONCLUSIVE"),
    ],
)
def test_conforms_reports_no_difference_of_samples(model, implementation, specification, verdict):
    sides = (
        model(text.replace("X", "user?ask() & user.ok"), name=f"{at}.rpoo")
        for at, text in enumerate([implementation, specification])
    )
    result = rpoo.conforms(*sides)
    assert result.verdict == verdict
    assert ("differ only in their samples" in result.reason) == (verdict == "INCONCLUSIVE")


def test_conforms_takes_side_files_with_connected_classes(model, write):
    sides = (model(f"do user?ask() & user.ok({n})", name=f"{n}.rpoo") for n in (1, 2))
    assert rpoo.conforms(*sides, rename=write("r", "rename\nuser:server.ask() -> ask\n")).verdict == "FAIL"


def test_conforms_says_what_the_implementations_wildcard_means(model, cli):
    implementation = model("do user?ask() & user.ok(_)", name="i.rpoo")
    status, _, err = cli("conforms", implementation, model())
    assert status == 1 and "`_` stands for any value" in err


def test_conforms_does_not_take_another_sample_for_an_ignored_input(model):
    user = "transition tell { take go  choose n: 0..9 try %d  do server!tell(n) }"
    sides = (model("do user?tell(n) & user.ok(n)", user=user % n, name=f"{n}.rpoo") for n in (3, 4))
    assert rpoo.conforms(*sides).verdict == "INCONCLUSIVE"


@pytest.mark.parametrize("options", ["", "ordered"])
def test_a_limit_points_to_connected_for_a_mailbox_that_nobody_reads(write, cli, options):
    path = write(
        "m.rpoo",
        "class Clock(user: User) { transition tick { choose n in 0..1  do user.tick(n) } }\n"
        f"environment class User {options} {{}}\n"
        "system { clock = Clock(user)  user = User() }",
    )
    status, _, err = cli("explore", path, "--max-states", 500)
    assert status == 3
    assert "If class User only listens to `tick`, it needs no mailbox: make it `connected`" in err


def test_the_limit_on_one_trace_points_to_connected_too(write, cli):
    path = write(
        "m.rpoo",
        "environment class Clock(user: User) { transition tick { do user.tick() } }\n"
        "environment class User ordered {}\n"
        "system { clock = Clock(user)  user = User() }",
    )
    result = cli("judge", path, write("a.trace", "LOCK\n"), "--max-states", 50)
    assert result.status == 3 and "make it `connected`" in result.out + result.err


@pytest.mark.parametrize("name", ["relay", "register", "notes", None])
@pytest.mark.slow
def test_a_suite_reads_back_as_it_was_written(model, tmp_path, name):
    odd = "do user?ask() & user.ok(null, {'content-type': [null, _], b: '_'}, _)"
    suite = rpoo.select_suite(VERDICTS / f"{name}.rpoo" if name else model(odd))
    suite.save(path := tmp_path / "s.json")
    loaded = rpoo.load_suite(path)
    assert (loaded.cases, str(loaded)) == (suite.cases, str(suite))
    assert suite_text(stored := read_suite(path)) == path.read_text()
    assert stored.automaton.stored.states == suite._suite.automaton.stored.states
    for plan in loaded.cases.values():
        assert all(isinstance(label, rpoo.Message) or label == "LOCK" for label in plan)
        state = 0
        for label in plan:
            assert (state := stored.automaton.source.allowed(state).target(label)) is not None


@pytest.mark.parametrize("command", ["explore", "suite"])
@pytest.mark.parametrize(("choice", "warnings"), [("n in 0..1000", 1), ("n in 0..9", 0), ("n: 0..65535", 0)])
def test_a_search_points_from_a_long_range_to_samples(cli, tmp_path, command, choice, warnings):
    path = tmp_path / "wide.rpoo"
    path.write_text(f"""
        class Meter {{ place last: int = 0  transition set {{ take last(_)  do s?set(n)  put last(n) }} }}
        environment class Sensor(meter: Meter) {{ transition set {{ choose {choice}  do meter!set(n) }} }}
        system {{ meter = Meter()  sensor = Sensor(meter) }}
    """)
    output = ["-o", tmp_path / "suite.json"] * (command == "suite")
    err = cli(command, path, "--max-states", 5, *output).err
    assert err.count("write `choose n: 0..") == warnings
