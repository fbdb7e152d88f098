"""From the tree of a purpose to its steps, with each use of a test pattern written out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from rpoo._support.errors import Diagnostic, InputError, Span
from rpoo._support.files import read_text
from rpoo._support.wording import did_you_mean
from rpoo.purposes.imports import DECLARATIONS, Library, Reader, TestPattern, bundled_files
from rpoo.purposes.parts import PartBuilder, Player
from rpoo.purposes.patterns import ValuePattern
from rpoo.purposes.sequence import MAX_STEPS, EventPattern, Step
from rpoo.purposes.syntax import MAX_NESTING, Node, Source, children
from rpoo.purposes.variables import check_variables
from rpoo.purposes.vocabulary import Vocabulary

MAX_ERRORS = 20
MAX_AVOIDED = 100
MAX_FACTS = 100


class OnlyPatterns(InputError):
    """The file is one to import."""


def read_steps(
    source: Source, vocabulary: Vocabulary | None, read: Reader = read_text
) -> tuple[list[Step], str | None]:
    """Also gives `Library.whole_text`. With no vocabulary, the purpose is for a transition system."""
    body = source.parse("body")
    library = Library(source, body, read)
    builder = _StepBuilder(library)
    lines = [line for line in children(body) if line.data not in DECLARATIONS]
    builder.add_lines(lines, PartBuilder(source, vocabulary, ""), (), outermost=True)
    if builder.errors:
        raise InputError(list(dict.fromkeys(builder.errors)))
    if len(builder.steps) > MAX_STEPS:
        raise InputError(f"a purpose may have at most {MAX_STEPS:,} steps", builder.steps[MAX_STEPS].span)
    if library.patterns and not lines:
        raise OnlyPatterns("this file has only patterns; a purpose must `use` one", Span(source.name))
    if not builder.steps:
        raise InputError("a purpose needs at least one step", Span(source.name))
    check_variables(builder.steps)
    return builder.steps, library.whole_text()


def parse_steps(source: Source, vocabulary: Vocabulary | None) -> list[Step]:
    return read_steps(source, vocabulary)[0]


def parse_events(source: Source, vocabulary: Vocabulary | None) -> tuple[EventPattern, ...]:
    return PartBuilder(source, vocabulary).events(source.parse("events"))


def parse_objects(source: Source, vocabulary: Vocabulary) -> ValuePattern:
    return PartBuilder(source, vocabulary).objects(source.parse("object"))


class _StepBuilder:
    def __init__(self, library: Library) -> None:
        self.steps: list[Step] = []
        self.errors: list[Diagnostic] = []
        self._patterns = library.patterns
        self._first = 0
        """How many steps come before the first that a plain `avoid` could be for."""
        self._facts = self._uses = self._depth = 0
        self._in_use: list[str] = []

    def add_lines(
        self, lines: list[Node], parts: PartBuilder, avoided: tuple[EventPattern, ...], *, outermost: bool
    ) -> None:
        """The `outermost` lines are those of the file, or of a pattern."""
        self._depth += 1
        for line in lines:
            if len(self.errors) >= MAX_ERRORS or len(self.steps) > MAX_STEPS:
                break
            span = parts.source.place(line)
            if line.data == "avoid":
                avoided = self._avoid(line, parts, avoided, span, outermost=outermost)
                continue
            with self._noting_errors():
                if line.data in DECLARATIONS:
                    raise InputError("an `import` or a `pattern` cannot stand between braces", span)
                if line.data == "use":
                    self._use(line, parts, avoided, span)
                else:
                    self._add_step(line, parts, avoided, span)
        self._depth -= 1

    def _avoid(
        self,
        line: Node,
        parts: PartBuilder,
        avoided: tuple[EventPattern, ...],
        span: Span,
        *,
        outermost: bool,
    ) -> tuple[EventPattern, ...]:
        """What is avoided after this line."""
        events, when, stretch = children(line)
        more = avoided
        with self._noting_errors():
            more += parts.events(events, when)
            if len(more) > MAX_AVOIDED:
                raise InputError(f"at most {MAX_AVOIDED} events may be avoided at a time", span)
            if stretch is None and (len(self.steps) > self._first or not outermost):
                raise InputError(
                    "put this `avoid` before the first step to make it hold throughout, "
                    "or put the steps that it is for after it, between `{` and `}`",
                    span,
                )
            if stretch is not None and not stretch.children:
                raise InputError("there is no step between these braces", span)
        if stretch is None:
            return more
        self.add_lines(stretch.children, parts, more, outermost=False)
        return avoided

    def _add_step(
        self, line: Node, parts: PartBuilder, avoided: tuple[EventPattern, ...], span: Span
    ) -> None:
        content, when = children(line)
        if line.data in ("step", "later"):
            self.steps.append(Step(parts.events(content, when), avoided, line.data == "later", span=span))
            return
        if line.data == "origin":
            if self.steps or self._depth > 1:
                raise InputError("`from` comes once, before the first step; here, write `reach`", span)
            avoided, self._first = (), 1
        condition = parts.condition(content)
        for fact in condition.facts():
            self._facts += 1
            if self._facts > MAX_FACTS:
                problem = f"the conditions of a purpose may have at most {MAX_FACTS} parts in all"
                raise InputError(problem, fact.span)
        self.steps.append(Step((), avoided, condition=condition, span=span, when=parts.guard(when)))

    def _use(self, line: Node, parts: PartBuilder, avoided: tuple[EventPattern, ...], span: Span) -> None:
        name, *castings = children(line)
        if not (pattern := self._patterns.get(name)):
            hint = (
                f"; write `import {name}`" if name in bundled_files() else did_you_mean(name, self._patterns)
            )
            raise InputError(f"there is no pattern `{name}`{hint}", parts.source.place(name))
        if name in self._in_use:
            raise InputError(f"the pattern `{name}` uses itself", span)
        if self._depth > MAX_NESTING:
            raise InputError(f"patterns and braces nest deeper than the limit of {MAX_NESTING}", span)
        self._uses += 1
        roles = _roles(pattern, castings, parts, span)
        own = replace(parts, source=pattern.source, suffix=f"@{self._uses}", roles=roles)
        first, self._first, errors = self._first, len(self.steps), len(self.errors)
        self._in_use.append(name)
        self.add_lines(children(pattern.body), own, avoided, outermost=True)
        self._in_use.pop()
        is_empty, self._first = len(self.steps) == self._first, first
        if is_empty and len(self.errors) == errors:
            raise InputError(f"the pattern `{name}` has no step", span)

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.errors += error.diagnostics


def _roles(pattern: TestPattern, castings: list[Node], parts: PartBuilder, span: Span) -> dict[str, Player]:
    roles: dict[str, Player] = {}
    for role, played in map(children, castings):
        if role in roles:
            raise InputError(f"the role `{role}` is given already", parts.source.place(role))
        if role not in pattern.roles:
            hint = (
                did_you_mean(role, pattern.roles) or f"; its roles are {', '.join(pattern.roles) or 'none'}"
            )
            raise InputError(f"`{pattern.name}` has no role `{role}`{hint}", parts.source.place(role))
        roles[str(role)] = Player(played, parts)
    for role in pattern.roles:
        if role not in roles:
            raise InputError(f"`{pattern.name}` needs its role `{role}` too; write `{role} = ...`", span)
    return roles
