"""Checks a class: its parameters, its places, and its transitions in the order of a firing."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import chain
from typing import cast

from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.check.expressions import ExpressionChecker, Globals, Variable
from rpoo.language.check.patterns import PatternChecker
from rpoo.language.check.types import check_type, plain_leaves, shape_of_type
from rpoo.language.program import by_name
from rpoo.language.shapes import ANY, OBJECT, Shape
from rpoo.language.symbols import Symbol


@dataclass
class Findings:
    """What the checks learnt, for the warnings that look at several classes."""

    receivers: dict[s.Send | s.Pending, Shape] = field(default_factory=dict)
    options: dict[s.Choose, Shape] = field(default_factory=dict)


def check_creation(checker: ExpressionChecker, node: s.Create | s.Object) -> Shape:
    name, program = node.class_name.text, checker.known.program
    given = list(map(checker.shape, node.arguments))
    checker.symbols.note(node.class_name.at, Symbol("class", name))
    if name not in program.classes:
        checker.problems.unknown(f"unknown class `{name}`", node.class_name, program.classes)
        return OBJECT
    parameters = program.classes[name].parameters
    if checker.expect_count(f"class {name}", len(parameters), node.arguments, node.class_name.at):
        for parameter, shape, argument in zip(parameters, given, node.arguments, strict=True):
            owner = f"parameter `{parameter.name.text}` of class {name}"
            checker.expect_type(
                shape, argument.at, owner, parameter.type, shape_of_type(parameter.type, program)
            )
    return Shape("object", name)


def check_message(checker: ExpressionChecker, node: s.Send | s.Pending, findings: Findings) -> None:
    findings.receivers[node] = checker.expect(node.receiver, "object", "a receiver must be an object")
    checker.symbols.note(node.message.at, Symbol("message", node.message.text))
    for argument in node.arguments:
        checker.shape(argument)


class ClassChecker:
    def __init__(self, cls: s.Class, known: Globals, findings: Findings) -> None:
        self.cls = cls
        self.known = known
        self.findings = findings
        self.places = by_name(cls.all(s.Place), "a place", known.problems)
        self.fixed = {
            p.name.text: Variable(
                shape_of_type(p.type, known.program), Symbol("parameter", p.name.text, cls.name.text)
            )
            for p in cls.parameters
        }
        """The names that have a value in all of the class."""

    def check(self) -> None:
        problems, program = self.known.problems, self.known.program
        checker = ExpressionChecker(self.known)
        checker.variables = self.fixed
        with problems.watching(self.cls):
            by_name(self.cls.parameters, "a parameter", problems)
            for parameter in self.cls.parameters:
                if (name := parameter.name.text) in program.values:
                    message = f"parameter `{name}` has the name of {program.describe_value(name)}"
                    problems.error(message, parameter.name.at)
                check_type(checker, parameter.type)
        if self.cls.connected and not self.cls.environment:
            advice = f"write `environment class {self.cls.name.text}`"
            problems.error(f"only an environment class can be `connected`; {advice}", self.cls.name.at)
        own = self.cls.name.text
        self.fixed["self"] = Variable(Shape("object", own), Symbol("variable", "self", own))
        self.known.symbols.shapes[self.fixed["self"].symbol] = Shape("object", own)
        for place in self.cls.all(s.Place):
            with problems.watching(place):
                self._place(checker, place)
        by_name(self.cls.all(s.Transition), "a transition", problems)
        for transition in self.cls.all(s.Transition):
            firing = _TransitionChecker(self, transition)
            with problems.watching(transition):
                firing.check()
            if transition not in problems.faulty:
                firing.warn_of_unused_variables()

    def _place(self, checker: ExpressionChecker, place: s.Place) -> None:
        if place.type:
            check_type(checker, place.type)
        for marking in place.markings:
            if not place.type:
                need = f"place `{place.name.text}` has no type, so it needs a number of tokens"
                checker.expect(marking.value, "int", need)
            else:
                self.check_tokens(checker, place, marking.value, each=marking.each)

    def check_tokens(
        self, checker: ExpressionChecker, place: s.Place | None, node: s.Expr, *, each: bool
    ) -> None:
        """What a marking or an arc puts in a place: one token, or one for `each` item of a list."""
        shape = checker.expect(node, "list", "`each` needs a list") if each else checker.shape(node)
        if place and place.type:
            owner, wanted = f"place `{place.name.text}`", shape_of_type(place.type, self.known.program)
            with checker.perhaps(each and not shape.filled):
                checker.expect_type(shape.item if each else shape, node.at, owner, place.type, wanted)


class _TransitionChecker:
    def __init__(self, owner: ClassChecker, transition: s.Transition) -> None:
        self._owner = owner
        self._transition = transition
        self._program = owner.known.program
        self._problems = owner.known.problems
        self._checker = ExpressionChecker(owner.known)
        self._variables = self._checker.variables = dict(owner.fixed)
        self._patterns = PatternChecker(self._checker)
        self._in_patterns = self._patterns.bound
        self._chosen: dict[str, s.Name] = {}
        self._unused_in_empties: list[s.Name] = []

    def check(self) -> None:
        transition, parts = self._transition, self._transition.parts()
        self._checker.not_yet = transition.introduced()
        for take in transition.all(s.Take):
            self._take(take)
        for receive in transition.all(s.Receive):
            self._patterns.check(receive.sender, OBJECT, "a sender")
            self._checker.symbols.note(receive.message.at, Symbol("message", receive.message.text))
            for pattern in receive.patterns:
                self._patterns.check(pattern, ANY, "")
        for part in parts:
            self._condition(part)
        for empty in transition.all(s.Empty):
            self._empty(empty)
        for part in parts:
            self._action(part)
        for put in transition.all(s.Put):
            with self._checker.guarded(put.condition):
                self._put(put)

    def warn_of_unused_variables(self) -> None:
        for node in self._unused_in_empties:
            message = f"variable `{node.text}` is never used, so it matches anything"
            self._problems.warn(message, node.at, node.text, chain(self._variables, self._program.values))
        for name, node in (self._in_patterns | self._chosen).items():
            if not (self._variables[name].used or name.startswith("_")):
                near = chain(self._owner.fixed, self._program.values) if name in self._in_patterns else ()
                self._problems.warn(f"variable `{name}` is never used", node.at, name, near)

    def _place(self, name: s.Name) -> s.Place | None:
        self._checker.symbols.note(name.at, Symbol("place", name.text, self._owner.cls.name.text))
        if name.text not in self._owner.places:
            message = f"class {self._owner.cls.name.text} has no place `{name.text}`"
            self._problems.unknown(message, name, self._owner.places)
        return self._owner.places.get(name.text)

    def _may_be_no_arc(self, arc: s.Arc) -> bool:
        if arc.weight is None:
            return False
        self._checker.expect(arc.weight, "int", "a weight must be an integer")
        return not (isinstance(arc.weight, s.Literal) and arc.weight.value)

    def _refuse_value(self, place: s.Place, term: s.Expr) -> None:
        name = place.name.text
        self._problems.error(
            f"place `{name}` has no type, so its tokens have no value; write `{name}`", term.at
        )

    def _take(self, take: s.Take) -> None:
        may_be_no_arc, place = self._may_be_no_arc(take), self._place(take.place)
        if take.term:
            # With a weight of 0 the names stay free, and a later pattern may bind them to anything.
            self._token_pattern(take.term, take.place, place, surely_met=not may_be_no_arc)

    def _token_pattern(self, term: s.Expr, name: s.Name, place: s.Place | None, *, surely_met: bool) -> None:
        if place and not place.type and not (isinstance(term, s.Name) and term.text == "_"):
            self._refuse_value(place, term)
        token = shape_of_type(place.type, self._program) if place and place.type and surely_met else ANY
        self._patterns.check(term, token, f"a token of place `{name.text}`")

    def _empty(self, empty: s.Empty) -> None:
        """The names that its pattern binds exist only there."""
        place, before = self._place(empty.place), len(self._in_patterns)
        if empty.term:
            self._token_pattern(empty.term, empty.place, place, surely_met=True)
        while len(self._in_patterns) > before:
            name, node = self._in_patterns.popitem()
            used = self._variables.pop(name).used
            if name in self._checker.not_yet:
                self._checker.shape(node)
            elif not (used or name.startswith("_")):
                self._unused_in_empties.append(node)

    def _put(self, put: s.Put) -> None:
        may_be_no_arc, place = self._may_be_no_arc(put), self._place(put.place)
        for bound in put.after.children() if put.after else ():
            with self._checker.perhaps(may_be_no_arc):
                self._checker.expect(cast(s.Expr, bound), "int", "a duration must be an integer")
        if put.term is None:
            if put.each:
                self._problems.error("`each` needs a typed place and a list: `put each p(xs)`", put.at)
            elif place and place.type:
                name = place.name.text
                self._problems.error(f"place `{name}` has a type, so say which token: `{name}(...)`", put.at)
            return
        with self._checker.perhaps(may_be_no_arc):
            self._owner.check_tokens(self._checker, place, put.term, each=put.each)
        if place and not place.type:
            self._refuse_value(place, put.term)

    def _condition(self, part: s.Located) -> None:
        if isinstance(part, s.Choose) and part.is_open:
            self._open_choice(part)
        elif isinstance(part, s.Choose):
            options = self._checker.expect(part.options, "list", "`choose` needs a list")
            self._owner.findings.options[part] = options
            self._introduce(part.name, options.item, "choose")
        elif isinstance(part, s.Let):
            self._introduce(part.name, self._checker.shape(part.value), "let")
        elif isinstance(part, s.When):
            self._checker.expect(part.condition, "bool", "`when` needs a boolean")

    def _open_choice(self, node: s.Choose) -> None:
        checker, name, program = self._checker, node.name.text, self._program
        check_type(checker, node.options)
        wanted, leaves = shape_of_type(node.options, program), plain_leaves(node.options, program)
        if any(shape_of_type(leaf, program).kind == "object" for leaf in leaves):
            advice = f"write `choose {name} in` a list of objects"
            self._problems.error(
                f"the type of an open choice cannot hold an object; {advice}", node.options.at
            )
        elif not self._transition.sites(name):
            self._problems.error(
                f"`{name}` is an open choice, so it must stand as it is in a send of this transition with "
                f"no `if` or `for`; for a value that no message shows, write `choose {name} in ...`",
                node.name.at,
            )
        for sample in node.samples:
            checker.expect_type(checker.shape(sample), sample.at, f"`{name}`", node.options, wanted)
        filled = bool(node.samples) or not any(isinstance(leaf, s.Range) for leaf in leaves)
        self._owner.findings.options[node] = shapes.list_of(wanted, filled=filled)
        self._introduce(node.name, wanted, "choose")

    def _action(self, part: s.Located) -> None:
        checker, findings = self._checker, self._owner.findings
        if isinstance(part, s.Send):
            if part.synchronous and part.receiver.text == "self":
                advice = f"`self.{part.message.text}(...)` sends asynchronously"
                self._problems.error(f"an object cannot send to itself synchronously; {advice}", part.at)
            checker.wildcards = set(wildcards := part.wildcards())
            for wildcard in wildcards if self._owner.cls.environment else ():
                advice = "the tester must send a value, so write one, or `choose x: T`"
                self._problems.error(
                    f"`_` cannot stand in a send of an environment class: {advice}", wildcard.at
                )
            with checker.looping(part.loop) if part.loop else checker.guarded(part.condition):
                check_message(checker, part, findings)
        elif isinstance(part, s.Create):
            self._introduce(part.name, check_creation(checker, part), "new")
        elif isinstance(part, s.Unlink):
            checker.expect(part.target, "object", "unlinking needs an object")

    def _introduce(self, node: s.Name, shape: Shape, keyword: str) -> None:
        name, taken = node.text, ""
        if name in self._in_patterns:
            taken = "in a pattern of this transition"
        elif name in self._owner.fixed:
            taken = "a parameter of the class"
        elif name in self._variables:
            taken = "a variable of this transition already"
        elif name in self._program.values:
            taken = self._program.describe_value(name)
        if taken:
            self._problems.error(f"`{keyword}` needs a new name, but `{name}` is {taken}", node.at)
        elif keyword != "new":  # The syntax demands a name for a new object, wanted or not.
            self._chosen[name] = node
        self._checker.bind(node, ANY if taken else shape)
