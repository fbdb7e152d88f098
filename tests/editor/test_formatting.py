import json
import random
import re
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from rpoo._support.errors import InputError
from rpoo.editor import formatting
from rpoo.editor.formatting import formatted
from rpoo.editor.formatting_trees import model_tree, purpose_tree
from rpoo.language import nodes
from rpoo.language.problems import Problems
from rpoo.language.source import Extent, Source
from rpoo.language.syntax.parser import parse_model
from rpoo.purposes import syntax
from tests.editor.samples import OWN_FILES, SAMPLE_PURPOSE, WORDS
from tests.paths import MODELS
from tests.random_models import random_connections, random_dialogue, random_model

MODEL, PURPOSE = Path("m.rpoo"), Path("p.purpose")
UNTIDY, TIDY = "const A=1//één\nconst B='é'\n", "const A = 1  //één\nconst B = 'é'\n"
LONG = "x" * 50

LAYOUTS = [
    ("", ""),
    ("\n\n// only this \n\n", "// only this\n"),
    ("const A=- 1 - -2 const B=f (a) [0] . x", "const A = -1 - -2\nconst B = f(a)[0].x\n"),
    ("type T={ a :0 .. N-1,b:[ int ] }", "type T = {a: 0..N - 1, b: [int]}\n"),
    ("enum E\n{a,b}\n\n\n\nclass A{}", "enum E { a, b }\n\nclass A { }\n"),
    ("enum E {a,\nb, c}", "enum E {\n  a,\n  b, c\n}\n"),
    ("system{pending a : b . m (1.5s) a=A ()}", "system { pending a:b.m(1.5s)  a = A() }\n"),
    ("system{for i in(1)..2{a[i]=A()}}", "system {\n  for i in (1)..2 { a[i] = A() }\n}\n"),
    (
        "fun f(a)=\nif a then[\n\n1\n// two\n\n]\nelse 2",
        "fun f(a) =\n  if a then [\n    1\n    // two\n  ]\n  else 2\n",
    ),
    ("const A=1 // a\nconst LONG=2      // b", "const A = 1     // a\nconst LONG = 2  // b\n"),
    ("property p{AG(a->E [b U after( x (*) )])}", "property p { AG (a -> E[b U after( x (*) )]) }\n"),
    ("fun AG(x)=x property p{1+AG (2)>0}", "fun AG(x) = x\nproperty p { 1 + AG(2) > 0 }\n"),
    (
        "class A{transition t{do a ? * & - a} transition longer{take 2*p put q after(1)}}",
        "class A {\n  transition t      { do a?* & -a }\n"
        "  transition longer { take 2 * p  put q after (1) }\n}\n",
    ),
    (
        "class A{transition t{take p read q do a.b()\n& end put p}}",
        "class A {\n  transition t {\n    take p  read q\n    do a.b()\n     & end\n    put p\n  }\n}\n",
    ),
    (
        f"class A{{transition t{{take {LONG} read {LONG} put {LONG},{LONG},{LONG}}}}}",
        f"class A {{\n  transition t {{\n    take {LONG}  read {LONG}\n"
        f"    put {LONG}, {LONG},\n      {LONG}\n  }}\n}}\n",
    ),
]


@pytest.mark.parametrize(("text", "expected"), LAYOUTS)
def test_layout_of_models(text, expected):
    assert formatted(text, MODEL) == expected
    assert formatted(expected, MODEL) == expected


def test_layout_of_purposes():
    text = "avoid a or\nb{ later  * : * . * ( 1,{x : [...]} )&a: - b\n\n\nreach(link a->b) // c\n}"
    assert formatted(text, PURPOSE) == (
        "avoid a or\n  b {\n  later *:*.*(1, {x: [...]}) & a:-b\n\n  reach (link a -> b)  // c\n}\n"
    )


def shape(node):
    """A syntax tree without its places."""
    if isinstance(node, nodes.Node):
        return type(node), [shape(value) for name, value in vars(node).items() if name != "at"]
    if isinstance(node, Extent):
        return re.sub(r"\s|//.*", "", node.text)
    return [shape(each) for each in node] if isinstance(node, tuple | list) else node


def meaning(text, path):
    if path.suffix == ".purpose":
        return syntax.Source("p", text).parse("body")
    problems = Problems()
    declarations = parse_model(Source("m", text), problems)
    problems.raise_errors()
    return shape(declarations)


def scattered(text, path, rng, chance):
    """With new blanks between the words, and numbered comments wherever a line may end."""
    is_model = path.suffix == ".rpoo"
    words = list((model_tree if is_model else purpose_tree)(text, "f").scan_values(bool))
    result, read, comments = "", 0, []
    for word in [*words, None]:
        between = text[read : word.start_pos] if word else "\n"
        if (is_model or "\n" in between) and rng.random() < chance:
            for _ in range(rng.randint(1, 2)):
                comments.append(f"// note {len(comments)} {{ 'é")
                result += rng.choice([" ", "\n", "\n\n\n"]) + comments[-1] + rng.choice(["\n", " \n\n"])
        elif not is_model and "\n" in between:
            result += "\n"
        elif between:
            result += rng.choice([" "] * 20 + ["\t", "   ", "\n" if is_model else " "])
        result, read = (result + word, word.end_pos) if word else (result, read)
    return result, comments


def check_properties(text, path, seed):
    for chance in (0, 0.03, 0.3, 1):
        untidy, comments = scattered(text, path, random.Random(seed), chance)
        result = formatted(untidy, path)
        assert meaning(result, path) == meaning(text, path)
        assert re.findall("// note.*", result) == comments
        assert formatted(result, path) == result
        assert not re.search(r"[ \t]\n|\n\n\n", result)


@pytest.mark.slow
@pytest.mark.parametrize(
    "make", [lambda seed: random_model(seed, protocols=True), random_dialogue, random_connections]
)
def test_random_models_keep_their_tree_and_comments_and_are_stable(make):
    for seed in range(4):
        check_properties(make(seed), MODEL, seed)


@pytest.mark.parametrize("path", [WORDS, SAMPLE_PURPOSE, MODELS / "ring.rpoo"], ids=lambda path: path.name)
def test_so_does_the_rest_of_the_languages(path):
    check_properties(path.read_text("utf-8"), path, 0)


def test_the_projects_own_files_are_formatted(cli):
    assert len(OWN_FILES) > 30
    assert cli("format", "--check", *OWN_FILES) == (0, "0 files would change\n", "")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_keeps_its_line_ends_and_mark(cli, write, mark, line_end):
    file = write("m.RPOO", mark + UNTIDY.replace("\n", line_end))
    assert cli("format", file) == (0, f"{file}: changed\n1 file changed\n", "")
    assert file.read_bytes() == (mark + TIDY.replace("\n", line_end)).encode()
    assert cli("format", "--check", file).status == 0


def test_accents_alone_are_no_reason_to_change_a_file():
    text = unicodedata.normalize("NFD", TIDY)
    assert formatted(text, MODEL) == text != TIDY


def test_check_writes_nothing(cli, write):
    untidy, tidy = write("a.rpoo", UNTIDY), write("b.rpoo", TIDY)
    result = cli("format", "--check", "--json", untidy, tidy)
    assert (result.status, json.loads(result.out)) == (1, {"changed": [str(untidy)]})
    assert untidy.read_text("utf-8") == UNTIDY


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("a.rpoo", b"const A=1\nconst  = 2", "a.rpoo:2:8: error: expected"),
        ("a.rpoo", b"property  p { a and }", "a.rpoo:1:17: error: expected"),
        ("a.purpose", b"a  &", "a.purpose:1:5: error: expected"),
        ("a.rpoo", b"const  A = '\xe9'", "a.rpoo:1: error: this file is not UTF-8"),
        ("a.rpoo", b"const A=" + b"(" * 500, "nested deeper"),
        ("a.txt", b"const  A = 1", "only `.rpoo` and `.purpose` files"),
    ],
)
def test_a_bad_file_is_untouched_and_the_others_are_formatted(cli, write, name, content, error):
    bad, good = write(name, content), write("good.rpoo", UNTIDY)
    result = cli("format", bad, good)
    assert result.status == 2
    assert error in result.err
    assert (bad.read_bytes(), good.read_text("utf-8")) == (content, TIDY)


def test_a_link_and_a_files_mode_are_kept(cli, write):
    file = write("m.rpoo", UNTIDY)
    file.chmod(0o640)
    (link := file.with_name("link.rpoo")).symlink_to(file)
    cli("format", link)
    assert (link.is_symlink(), file.stat().st_mode & 0o777, file.read_text("utf-8")) == (True, 0o640, TIDY)


def test_a_layout_that_would_change_the_meaning_is_refused(monkeypatch):
    monkeypatch.setattr(formatting, "laid_out", lambda pieces: "const A = 2\n")
    with pytest.raises(InputError, match="without changing its meaning"):
        formatted("const A=1", MODEL)


@pytest.mark.slow
def test_formatting_loads_no_numpy():
    code = "import sys; from rpoo.cli.main import main; main(sys.argv[1:]); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, "format", "--check", WORDS, SAMPLE_PURPOSE], check=True)
