import re
from pathlib import Path

import pytest

import rpoo
from rpoo._support.errors import InputError
from rpoo.editor.analysis import analyse_model, analyse_purpose
from rpoo.editor.formatting import formatted
from rpoo.language.syntax.parser import model_words
from rpoo.purposes import building
from rpoo.purposes.imports import bundled_files
from rpoo.purposes.reading import read_purpose
from rpoo.purposes.syntax import Source
from tests.paths import MODELS, ROOT
from tests.purposes.support import graph_text, model_named

VENDING = MODELS / "vending.rpoo"
SERVED = "pattern Served(button, drink) {\n  $user:$machine.button(drink)\n  $machine:$user.serve(drink)\n}\n"
ASKING = """
class Client(server: Server) {
  place fresh = 1
  place waiting
  transition ask   { take fresh  do server.get()  put waiting after 1s }
  transition again { take due waiting  do server.get()  put waiting after 1s }
  transition done  { take waiting  do server?got() }
}
environment class Server {
  transition answer { do client?get() & client.got() }
  transition drop   { do _?get() }
}
system { client = Client(server)  server = Server() }
"""


@pytest.mark.slow
@pytest.mark.parametrize("model", ["conference", "survey"])
@pytest.mark.parametrize(
    ("pattern", "least"),
    [("itinerary", (1, 2)), ("master-slave", (1, 1)), ("branching", (2, 2))],
)
def test_the_papers_patterns_give_tests_of_two_models(cli, tmp_path, model, pattern, least):
    purpose, graph = ROOT / "purposes" / "patterns" / f"{model}-{pattern}.purpose", tmp_path / "graph.aut"
    assert cli("generate", MODELS / f"{model}.rpoo", purpose, "--first", "-o", graph)[::2] == (0, "")
    task = re.search(r"task = (\w+)", purpose.read_text())[1]
    agents, hosts = zip(*re.findall(rf'"(\w+#\d):(\S+)\.{task}\(', graph.read_text()), strict=True)
    assert len(set(agents)) >= least[0] and len(set(hosts)) >= least[1]


def test_the_two_models_of_agents_share_no_name():
    texts = [(MODELS / f"{name}.rpoo").read_text() for name in ("conference", "survey")]
    first, second = ({w.value for w in model_words(Source("", t)) if w.type == "NAME"} for t in texts)
    assert first & second == {"head", "tail"}  # which are built in


def test_request_and_retry_tell_their_runs_apart(write):
    model = write("m.rpoo", ASKING)
    reply = write("a.purpose", "import RequestReply\nuse RequestReply(request = get, reply = got)")
    retry = write("b.purpose", "import Retry\nuse Retry(request = get, timeout = *:due *, reply = got)")
    ask, answer = "client:server.get()", "server:client.got()"
    logs = [[f"@0 {ask}"], [f"@0 {ask}", f"@0.5 {answer}"], [f"@0 {ask}", f"@1 {ask}", f"@1.5 {answer}"]]
    passes = [
        [rpoo.judge(model, log, purpose=each).verdict == "PASS" for log in logs] for each in (reply, retry)
    ]
    assert passes == [[False, True, True], [False, False, True]]


def test_the_command_lists_the_patterns(cli):
    listed = re.findall(r"(?m)^(\w+)\(", cli("purpose", "--patterns").out)
    assert listed == ["Branching", "Itinerary", "MasterSlave", "RequestReply", "Retry"]


def test_a_use_stands_for_its_steps_with_variables_and_avoids_of_its_own(write):
    text = """
        pattern Paid(drink) {
          avoid coin
          press($x) when $x == drink
          serve($x)
        }
        coin
        use Paid(drink = tea)
        coin
        use Paid(drink = coffee)
    """
    plain = "".join(f"coin\navoid coin {{\npress({each})\nserve({each})\n}}\n" for each in ("tea", "coffee"))
    graphs = [graph_text(VENDING, write("p.purpose", each)) for each in (text, plain)]
    assert graphs[0] == graphs[1]


def test_a_suite_keeps_what_its_purpose_imports(cli, write, tmp_path):
    library = write("lib/drinks.purpose", f"import RequestReply\n{SERVED}")
    uses = "use Served(button = press, drink = tea)\nuse RequestReply(request = press, reply = serve)"
    purpose, suite = write("p.purpose", f'import "lib/drinks.purpose"\n{uses}'), tmp_path / "suite.json"
    assert cli("suite", VENDING, "--purpose", purpose, "-o", suite).status == 0
    before = rpoo.load_suite(suite).cases
    assert "pattern RequestReply" in suite.read_text()
    library.unlink(), purpose.unlink()
    assert "own copy" in cli("suite", "--update", suite).err
    assert rpoo.load_suite(suite).cases == before


@pytest.mark.parametrize("word", ["when", "import", "pattern", "use"])
def test_no_new_word_is_reserved(write, word):
    model = rpoo.load_model(write("m.rpoo", ASKING.replace("get", word)))
    text = f"{word}\n{word} or {word}()\nlater {word} // a message\navoid {word} {{\n{word} when true\n}}"
    steps = read_purpose(write("p.purpose", text), model).steps
    assert {event.patterns[0].name for step in steps for event in step.events + step.avoided} == {word}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("use Retry()", "write `import Retry`"),
        ("import Itinerery\ncoin", "1:8: error: .* did you mean `Itinerary`"),
        ('import "gone.purpose"\ncoin', "1:8: error: .*gone.purpose: cannot read"),
        ('import "steps.purpose"\ncoin', "steps.purpose:1:1: error: an imported file has only patterns"),
        (SERVED, "only patterns"),
        (SERVED + SERVED, "a pattern `Served` already"),
        (SERVED + "use Served(button = press)", "needs its role `drink`"),
        (SERVED + "use Served(buton = press)", "did you mean `button`"),
        (SERVED + "use Served(button = pres, drink = tea)", "5:21: error: the model has no message `pres`"),
        (SERVED + "use Served(button = 1, drink = tea)", "needs just the name of a message"),
        ("pattern A() { use A() }\nuse A()", "uses itself"),
        ("pattern A() { avoid coin }\nuse A()", "has no step"),
        ("pattern A() { from exists User }\nuse A()", "`from` comes once"),
    ],
)
def test_a_mistake_is_told_with_its_place(write, text, problem):
    write("steps.purpose", "coin")
    with pytest.raises(InputError, match=problem):
        read_purpose(write("p.purpose", text), model_named("vending"))


def test_patterns_that_double_stop_at_the_limit_of_steps(write, monkeypatch):
    monkeypatch.setattr(building, "MAX_STEPS", 50)
    levels = "".join(f"pattern P{n}() {{\nuse P{n + 1}()\nuse P{n + 1}()\n}}\n" for n in range(60))
    with pytest.raises(InputError, match="at most 50 steps"):
        read_purpose(write("p.purpose", f'{levels}pattern P60() {{ "a" }}\nuse P0()'))


def test_the_formatter_lays_out_the_new_lines():
    pattern = "pattern  P( a,b ){\nUser  $u : $m.a( $x )   when $x == {k: 1}  // c\n}\n"
    assert formatted(
        f'import   "a.purpose"\n{pattern}use P(a=x,b=*:due *)', Path("p.purpose")
    ).splitlines() == [
        'import "a.purpose"',
        "pattern P(a, b) {",
        "  User $u:$m.a($x) when $x == {k: 1}  // c",
        "}",
        "use P(a = x, b = *:due *)",
    ]
    for path in bundled_files().values():
        assert formatted(path.read_text(), path) == path.read_text()


def test_an_editor_finds_the_models_names_in_roles_and_after_when():
    model = analyse_model(str(VENDING), lambda path, _: Path(path).read_text(), mend=True, earlier=None)
    text = "import RequestReply\nuse RequestReply(request = press, reply = serve)\npress($x) when $x != tea"
    analysis = analyse_purpose("p.purpose", text, model, mend=True)
    own = [each for place, each in analysis.index.meanings.items() if place.file.endswith("p.purpose")]
    assert {symbol.name for symbol, *_ in own} == {"press", "serve", "tea"} and not analysis.diagnostics
    assert not analyse_purpose("p.purpose", SERVED, model, mend=False).diagnostics
