import json
import os
import re
import subprocess
import tomllib
import zipfile
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from pygments.token import Comment, Keyword, Number, String

from rpoo.editor import highlighting
from rpoo.editor.formatting_trees import model_tree, purpose_tree
from rpoo.editor.highlighting import SCOPES, ModelLexer, PurposeLexer
from tests.editor.samples import OWN_FILES, SAMPLE_PURPOSE, WORDS
from tests.paths import ROOT

HERE, EXTENSION = Path(__file__).parent, ROOT / "editors" / "vscode"
FILES = [WORDS, SAMPLE_PURPOSE, *OWN_FILES]
LANGUAGES = {".rpoo": (ModelLexer, model_tree), ".purpose": (PurposeLexer, purpose_tree)}

needs_node = pytest.mark.skipif(
    not ((EXTENSION / "node_modules").exists() or os.environ.get("CI")),
    reason="run `npm install --prefix editors/vscode`",
)


def lexed(file):
    lexer, _ = LANGUAGES[file.suffix]
    return list(lexer().get_tokens_unprocessed(file.read_text("utf-8")))


def words(*groups):
    return set(" ".join(groups).split())


def node(*arguments):
    return json.loads(subprocess.run(["node", *arguments], check=True, stdout=subprocess.PIPE).stdout)


def test_the_words_of_models_are_those_of_the_grammar():
    grammar = (ROOT / "rpoo/language/syntax/grammar.lark").read_text("utf-8")
    reserved = words(highlighting.RESERVED, highlighting.TYPES, highlighting.CONSTANTS)
    assert reserved == set(re.findall(r'"([a-z]+)"', grammar))
    declared = words(*re.findall(r"^%declare (.*)", grammar.lower().replace(" r_", " "), re.MULTILINE))
    assert words(*highlighting.UNRESERVED) == declared - reserved - {"name", "integer", "string", "text"}


def test_the_words_of_purposes_are_those_of_the_grammar():
    grammar = (ROOT / "rpoo/purposes/grammar.lark").read_text("utf-8")
    terminals = re.findall(r'^\w+(?:\.\d+)?: +["/]([A-Za-z]+)', grammar, re.MULTILINE)
    assert words(*highlighting.IN_PURPOSES) == {*terminals, *re.findall(r'"([a-z]+)"', grammar)}


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
@pytest.mark.slow
def test_a_word_is_a_keyword_where_the_parser_takes_it_for_one(file):
    _, tree_of = LANGUAGES[file.suffix]
    kinds = {start: kind for start, kind, _ in lexed(file)}
    assert [
        (word, word.start_pos)
        for word in tree_of(file.read_text("utf-8"), file.name).scan_values(str.isalpha)
        if (kinds[word.start_pos] in Keyword) == (word.type == "NAME")
    ] == []


def test_strings_comments_and_durations():
    tokens = [(kind, text) for _, kind, text in lexed(WORDS)]
    assert "".join(text for _, text in tokens) == WORDS.read_text("utf-8")
    assert {(String, '"a // b"'), (String, r"'it\'s'"), (Number, "1.5s"), (Number, "3min")} <= set(tokens)
    assert [text[:8] for kind, text in tokens if kind in Comment] == ["// Words"]


def test_the_lexers_are_entry_points():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    points = project["entry-points"]["pygments.lexers"]
    assert [EntryPoint(*each, "").load() for each in points.items()] == [ModelLexer, PurposeLexer]


@pytest.mark.parametrize(
    ("language", "rules"), [("rpoo", highlighting.MODEL_RULES), ("rpoo-purpose", highlighting.PURPOSE_RULES)]
)
def test_the_textmate_grammars_are_current(language, rules):
    stored = json.loads((EXTENSION / f"{language}.tmLanguage.json").read_text("utf-8"))
    current = json.loads(json.dumps(highlighting.textmate_grammar(language, rules)))
    assert stored == current, "run `python editors/vscode/write_grammars.py`"


@needs_node
def test_vscode_highlights_as_pygments_does():
    for file, found in zip(FILES, node(HERE / "scopes.js", EXTENSION, *FILES), strict=True):
        expected = [(text, SCOPES[kind]) for _, kind, text in lexed(file) if kind in SCOPES]
        assert [(text, scope.rpartition(".")[0]) for text, scope in found] == expected, file


@needs_node
@pytest.mark.slow
def test_the_extension_packs_and_starts_the_server(tmp_path):
    subprocess.run(["npm", "run", "package", "--", "-o", tmp_path / "rpoo.vsix"], cwd=EXTENSION, check=True)
    with zipfile.ZipFile(tmp_path / "rpoo.vsix") as package:
        package.extractall(tmp_path)
    folder = tmp_path / "extension"
    given = json.loads((folder / "package.json").read_text("utf-8"))["contributes"]
    needed = [each["path"] for each in given["grammars"]] + [
        each["configuration"] for each in given["languages"]
    ]
    assert all((folder / name).is_file() for name in [*needed, "node_modules/vscode-languageclient/node.js"])
    assert node(HERE / "activate.js", folder) == {
        "server": {"command": "rpoo", "args": ["lsp"]},
        "documentSelector": [{"language": each["id"]} for each in given["languages"]],
    }
