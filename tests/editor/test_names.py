"""The table of names and the mending of text, held to the project's models."""

import random
import re

import pytest

from rpoo._support.errors import InputError
from rpoo._support.files import TextFile
from rpoo.editor import navigation
from rpoo.editor.completion import proposals
from rpoo.editor.edits import renamed_places
from rpoo.editor.index import Place
from rpoo.editor.mending import parse_mended
from rpoo.editor.project import Project, files_under
from rpoo.language import nodes as s
from rpoo.language.loader import load_model
from rpoo.language.problems import Problems
from rpoo.language.source import Source
from rpoo.verification.language.properties import read_properties
from tests.paths import MODELS

EDITS = 50
FILES = sorted(MODELS.glob("*.rpoo"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_name_is_resolved_to_a_declaration(path):
    """Rename would miss one that a check forgets to note."""
    analysis = Project().analysis(str(path), mend=True)
    index = analysis.index
    names = [node for root in analysis.declarations for node in s.walk(root) if isinstance(node, s.Name)]
    assert names
    for name in names:
        if name.text not in ("_", "*"):
            place = Place.of(name.at.span)
            [symbol] = index.meanings[
                index.at(place._replace(start=place.start + name.at.text.index(name.text)))
            ]
            assert symbol.name == name.text
            is_given = name.text in ("self", "null", "int", "bool", "str", "object", *navigation.BUILTINS)
            assert index.definitions.get(symbol) or is_given or symbol.kind == "message"


def test_every_start_of_a_model_is_mended_and_keeps_its_classes():
    text = re.sub("//.*", "", (MODELS / "courier.rpoo").read_text(encoding="utf-8"))
    for end in [each.end() for each in re.finditer(r"\w+|\S", text)][::5]:
        problems = Problems()
        found = parse_mended(Source("m", text[:end]), problems)
        classes = [each for each in found if isinstance(each, s.Class) and each.name.text]
        assert not problems.errors, text[:end]
        assert [each.name.text for each in classes] == re.findall(r"class (\w+)", text[:end])


@pytest.mark.slow
def test_a_damaged_line_costs_only_its_own_names():
    path, chance = str(MODELS / "courier.rpoo"), random.Random(1)
    lines = Project().text(path).split("\n")
    last = next(n for n, line in enumerate(lines) if "base?report" in line)
    use = Place(path, last, *[lines[last].index("base?")] * 2)
    for _ in range(25):
        n = chance.randrange(last - 3)
        cut = chance.randrange(len(lines[n]) + 1)
        damaged = lines[n][:cut] + chance.choice(["", "(", "{", "}", "'", ".", " take ", " = "])
        project = Project({path: "\n".join([*lines[:n], damaged, *lines[n + 1 :]])})
        proposals(project, Place(path, n, cut, cut))
        assert [each.line for each in navigation.definitions(project, use)] == [last - 2], damaged


@pytest.mark.slow
def test_after_any_edits_the_diagnostics_are_those_of_a_fresh_load():
    path, chance, project = str(MODELS / "courier.rpoo"), random.Random(2), Project()
    whole = project.text(path).replace("environment class", "environment\nclass")
    starts = [each.end() for each in re.finditer("\n", whole)]
    for _ in range(EDITS):
        at = chance.choice([chance.choice(starts), chance.choice(starts) - 1, chance.randrange(len(whole))])
        typed = chance.choice(["", "\n\n", "x", " +", "(", "{", "}", "'", ".", "\nconst AGENTS = 2\n"])
        project.unsaved = {path: (text := whole[:at] + typed + whole[at + chance.choice([0, 0, 1, 9]) :])}
        try:
            model = load_model(TextFile(path, text))
            expected = [*model.warnings, *read_properties(model).warnings]
        except InputError as error:
            expected = [each for each in error.diagnostics if each.severity == "error"]
        found = project.analysis(path, mend=False)
        assert set(found.errors or found.diagnostics) == set(expected), text


def test_files_that_import_each_other_are_each_a_model(write, tmp_path):
    a, b = (str(write(f"{own}.rpoo", f"import '{other}.rpoo'").resolve()) for own, other in ("ab", "ba"))
    write(".hidden/c.rpoo", "import '../a.rpoo'")
    assert Project(saved=files_under([str(tmp_path)])).models_with(a) == [a, b]
    d = str(write("deep/er/d.rpoo", "import '../../b.rpoo'").resolve())
    assert Project(saved=files_under([str(tmp_path)])).models_with(a) == [d]


def test_names_in_a_relation(tmp_path):
    text = """class Box { transition hear { do c?ask(_) & c.tell(_) } }
environment class Client(box: Box) connected { transition go { do box!ask([1]) } }
system { box = Box()  client = Client(box) }
relation r { on ask(xs)  permute xs  compare tell(y)  expect followup == source }
"""
    path = str(tmp_path / "m.rpoo")
    project, line = Project({path: text}), text.split("\n")[3]

    def at(word):
        return Place(path, 3, *[line.rindex(word) + 1] * 2)

    assert [each.line for each in renamed_places(project, at("ask"), "query")] == [0, 1, 3]
    assert len(renamed_places(project, at("xs"), "items")) == 2
    assert {"source", "followup"} <= {each.text for each in proposals(project, at("source"))}
    assert "list" in navigation.description(*navigation.names_at(project, at("source")))
    with pytest.raises(InputError):
        renamed_places(project, at("source"), "other")
