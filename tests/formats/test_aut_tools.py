"""`.aut` files as lattest writes them, and as CADP and mCRL2 need them."""

from urllib.parse import unquote

import pytest

import rpoo
from rpoo.formats.aut import syntax
from rpoo.formats.aut.files import read_aut

NAMED = 'des (Fermé,3,2)\n(Fermé, push_i, 7),\n( 7 , f(1, 2) , Fermé ) , \n(7,"a,b",7)'
LABELS = ["?café", '!say "😀"', "!caf%C3%A9", "!100%", "!a\tb"]


@pytest.mark.parametrize(
    "text", [NAMED, "\ufeff" + NAMED.replace("\n", "\r\n\r\n").replace("é", "e\u0301", 1)]
)
@pytest.mark.parametrize("block", [1, 5000])
def test_named_states(write, monkeypatch, text, block):
    monkeypatch.setattr(syntax, "BLOCK_SIZE", block)
    assert list(read_aut(write("a.aut", text)).edges()) == [
        (0, "push_i", 1),
        (1, "f(1, 2)", 0),
        (1, "a,b", 1),
    ]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (NAMED.replace('",7', '",Open'), ":4: error: `Open` is one state more than the header declares"),
        (NAMED.replace("(Fermé, p", "(a b, p"), ":2: error: expected a state name"),
        (NAMED.replace("),", "),,"), ":2: error: this line does not end with"),
    ],
)
def test_bad_named_states(write, text, error):
    with pytest.raises(rpoo.InputError, match=error):
        read_aut(write("a.aut", text))


@pytest.fixture
def source(write):
    lines = [f'(0, "{label}", 0)' for label in LABELS]
    return write("a.aut", "\n".join(["des (0, 7, 2)", *lines, "(0, i, 1)", "(1, tau, 0)"]))


@pytest.mark.parametrize("command", [["explore"], ["convert"], ["reduce", "--by", "strong"]])
@pytest.mark.parametrize(("tool", "internal"), [("cadp", "i"), ("mcrl2", "tau")])
def test_labels_fit_the_tool_and_stay_apart(cli, source, tmp_path, command, tool, internal):
    output = tmp_path / "b.aut"
    assert cli(*command, source, "-o", output, "--for", tool).status == 0
    labels = read_aut(output).labels
    assert sorted(map(unquote, labels)) == sorted([*LABELS, internal])
    assert "!100%" in labels
    assert not any('"' in label for label in labels)
    assert output.read_bytes().isascii() == (tool == "cadp")


def test_the_inputs_beside_a_file_have_its_spelling(cli, source, write, tmp_path):
    view, graph, testor = (tmp_path / f"{name}.aut" for name in ("view", "graph", "testor"))
    purpose = write("p.aut", 'des (0, 2, 2)\n(0, "?café", 1)\n(1, ACCEPT, 1)')
    rpoo.explore(source, output=view, view="tester", for_tool="cadp")
    cli("generate", source, purpose, "-o", graph, "--for", "cadp")
    assert graph.read_bytes().isascii()
    cli("generate", source, purpose, "-o", graph)
    cli("convert", graph, "-o", testor, "--dialect", "testor", "--for", "cadp")
    for path in (view, testor):
        assert "?caf%C3%A9" in read_aut(path).labels
        assert "?caf%C3%A9" in path.with_suffix(".io").read_text(encoding="ascii")
