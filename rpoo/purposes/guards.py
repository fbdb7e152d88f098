"""What stands after `when`: an expression of the model's language, over the variables of a purpose."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from rpoo._support.errors import InputError, ModelError, Span
from rpoo._support.wording import shortened
from rpoo.language import nodes as s
from rpoo.language.model import Scope
from rpoo.language.problems import Problems
from rpoo.language.source import Extent, Source
from rpoo.language.syntax.parser import model_words, parse_expression
from rpoo.language.syntax.tokens import Word, word
from rpoo.language.values import Value, show
from rpoo.purposes.patterns import Equal, Variable
from rpoo.purposes.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Guard:
    text: str
    span: Span
    names: Mapping[str, Variable | Equal]
    """Its variables and roles, as it writes them."""
    test: Callable[[Scope], bool]
    values: tuple[Value, ...]
    """Those that it spells out, with each number's neighbours."""

    @property
    def variables(self) -> set[str]:
        return {each.name for each in self.names.values() if isinstance(each, Variable)}

    def holds(self, assignment: Iterable[tuple[str, Value]]) -> bool:
        values = dict(assignment)
        scope = {
            name: values[each.name] if isinstance(each, Variable) else each.value
            for name, each in self.names.items()
        }
        try:
            return self.test(scope)
        except ModelError as error:
            given = ", ".join(f"{name} = {shortened(show(value))}" for name, value in scope.items())
            problem = error.diagnostics[0]
            raise InputError(problem.message + f", with {given}" * bool(given), problem.span) from None


def read_guard(
    at: Extent, vocabulary: Vocabulary, meaning: Callable[[str], Variable | Equal | None]
) -> Guard:
    """`meaning` gives None for a name that is the model's."""
    source, problems = Source(at.source.name, at.text, at), Problems()
    if not (words := _words(source)):
        raise InputError("`when` needs an expression after it", at._replace(start=at.start - 4).span)
    expression = parse_expression(source, problems, words)
    problems.raise_errors()
    assert expression
    used = (each.text for each in s.references(expression) if isinstance(each, s.Name))
    names = {name: found for name in used if (found := meaning(name))}
    text = " ".join(line.strip() for line in at.text.split("\n"))
    spelt = (each.value for each in s.walk(expression) if isinstance(each, s.Literal))
    values = (near for v in spelt for near in ((v, v + 1, v - 1) if isinstance(v, int) else (v,)))
    return Guard(text, expression.at.span, names, vocabulary.test(expression, names), tuple(values))


def written(guard: Guard | None) -> str:
    """As it ends a line."""
    return f" when {guard.text}" if guard else ""


def _words(source: Source) -> list[Word]:
    """The model's language has no `$`, so it is joined to the word after it, as one name."""
    words: list[Word] = []
    for each in model_words(source):
        if (
            words
            and words[-1].at.text == "$"
            and (at := words[-1].at.through(each.at)).text[1:].isidentifier()
        ):
            words[-1] = word("NAME", at.text, at)
        else:
            words.append(each)
    return words
