"""Turns checked classes into the nets that the semantics runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from rpoo._support.errors import ModelError
from rpoo._support.wording import counted
from rpoo.language import model as m
from rpoo.language import nodes as s
from rpoo.language.build.choices import build_choice
from rpoo.language.build.definitions import Definitions
from rpoo.language.build.expressions import Builder, together
from rpoo.language.build.matching import ANYTHING, PatternBuilder, WaryPatternBuilder, exactly
from rpoo.language.build.operations import quoted, too_large, wrong
from rpoo.language.build.types import build_type, describe_misfit, describe_type
from rpoo.language.limits import MAX_TURNS
from rpoo.language.source import Extent
from rpoo.language.values import BLACK, List, Ref, Value

TypeCheck = Callable[[Value, m.Scope, Extent], None]

_TABLE_ROWS = 20


def _type_check(node: s.Expr, owner: str, builder: Builder) -> TypeCheck:
    fits = build_type(node, builder)

    def check(value: Value, scope: m.Scope, at: Extent) -> None:
        if not fits(value, scope):
            declared, reason = (
                describe_type(node, builder, scope),
                describe_misfit(node, value, builder, scope),
            )
            message = f"{owner} has the type {declared}, so it cannot hold {quoted(value)}{reason}"
            raise ModelError(message, at.span)

    return check


class Signature:
    """The parameters of a class."""

    def __init__(self, cls: s.Class, definitions: Definitions) -> None:
        self._cls = cls
        self.names = tuple(parameter.name.text for parameter in cls.parameters)
        builder = Builder(definitions, self.names)
        self._checks = [
            _type_check(p.type, f"parameter `{p.name.text}` of class {cls.name.text}", builder)
            for p in cls.parameters
        ]
        self._start_metering = builder.metered(lambda scope: None)

    def check(self, arguments: m.Arguments, written: Sequence[s.Located]) -> None:
        scope = dict(zip(self.names, arguments, strict=True))
        for check, argument, node in zip(self._checks, arguments, written, strict=True):
            check(argument, scope, node.at)

    def check_given(self, arguments: m.Arguments) -> None:
        """For arguments that come from outside the model."""
        name = self._cls.name
        if len(arguments) != len(self.names):
            wanted = counted(len(self.names), "argument")
            raise ModelError(f"class {name.text} takes {wanted}, not {len(arguments)}", name.at.span)
        self._start_metering({})
        self.check(arguments, self._cls.parameters)


def _count(node: s.Expr, what: str, builder: Builder) -> Callable[[m.Scope], int]:
    evaluate = builder.value(node)

    def count(scope: m.Scope) -> int:
        number = evaluate(scope)
        if type(number) is int and number >= 0:
            return number
        raise wrong(f"{what} must be an integer of 0 or more", number, node.at)

    return count


def build_bounds(node: s.After, builder: Builder) -> Callable[[m.Scope], tuple[int, int]]:
    earliest = _count(node.earliest, "a duration", builder)
    latest = _count(node.latest, "a duration", builder) if node.latest else earliest

    def bounds(scope: m.Scope) -> tuple[int, int]:
        first, last = earliest(scope), latest(scope)
        if first > last:
            message = f"a timer's first bound, {first:,} ms, is greater than its second, {last:,} ms"
            raise ModelError(message, node.at.span)
        return first, last

    return bounds


def build_place(place: s.Place, signature: Signature, definitions: Definitions) -> m.Place:
    name, builder = place.name.text, Builder(definitions, [*signature.names, "self"])
    if place.type is None:
        count = (
            _count(place.markings[0].value, "a number of tokens", builder) if place.markings else lambda _: 0
        )

        def black_tokens(scope: m.Scope) -> Mapping[Value, int]:
            definitions.work.spend(1 + builder.nodes, place.name.at)
            number = count(scope)
            return {BLACK: number} if number else {}

        return m.Place(name, False, builder.metered(black_tokens), place.name.at.span)
    check = _type_check(place.type, f"place `{name}`", builder)
    markings = [
        (
            builder.items(marking.value, "each") if marking.each else builder.values([marking.value]),
            marking.at,
        )
        for marking in place.markings
    ]

    def tokens(scope: m.Scope) -> Mapping[Value, int]:
        definitions.work.spend(1 + builder.nodes, place.name.at)
        bag: Counter[Value] = Counter()
        for evaluate, at in markings:
            for token in evaluate(scope):
                definitions.work.spend(5, at)
                definitions.work.weigh(token, at)
                check(token, scope, at)
                bag[token] += 1
        return dict(bag)

    return m.Place(name, True, builder.metered(tokens), place.name.at.span)


def _empty(node: s.Empty, patterns: PatternBuilder) -> m.Empty:
    pattern = patterns.pattern(node.term) if node.term else ANYTHING
    return m.Empty(node.place.text, node.at.span, None if pattern is ANYTHING else pattern)


def _only_replies(transition: s.Transition) -> bool:
    senders = {receive.sender.text for receive in transition.all(s.Receive)}
    return not transition.all(s.Unlink) and all(
        send.receiver.text in senders and not (send.loop and send.loop.variable.text == send.receiver.text)
        for send in transition.all(s.Send)
    )


class NetBuilder:
    """`messages` has the name and arity of each message that the model can send."""

    def __init__(
        self,
        cls: s.Class,
        signatures: Mapping[str, Signature],
        definitions: Definitions,
        messages: tuple[tuple[str, int], ...],
    ) -> None:
        self._cls = cls
        self._messages = messages
        self._signatures = signatures
        self._definitions = definitions
        self._patterns = PatternBuilder(definitions.constants)
        self._fixed = fixed = {*signatures[cls.name.text].names, "self"}
        self._checks = {
            place.name.text: _type_check(
                place.type, f"place `{place.name.text}`", Builder(definitions, fixed)
            )
            for place in cls.all(s.Place)
            if place.type
        }
        self._builder = Builder(definitions)
        self._timed = {arc.place.text for arc in cls.parts_of(s.Put) if arc.after}
        arcs = cls.parts_of(s.Arc)
        changed = {arc.place.text for arc in arcs if not isinstance(arc, s.Take) or arc.consumes}
        self._tables = {p.name.text for p in cls.all(s.Place) if len(p.markings) >= _TABLE_ROWS} - changed

    def build(self, places: Sequence[m.Place]) -> m.Class:
        cls, signature = self._cls, self._signatures[self._cls.name.text]
        transitions = tuple(map(self._transition, cls.all(s.Transition)))
        return m.Class(
            cls.name.text,
            cls.environment,
            signature.names,
            signature.check_given,
            tuple(places),
            transitions,
            cls.name.at.span,
            cls.ordered,
            cls.connected,
            all(map(_only_replies, cls.all(s.Transition))),
        )

    def _transition(self, node: s.Transition) -> m.Transition:
        parts, constants = node.parts(), self._definitions.constants
        self._builder.variables = self._fixed | {name for name in node.introduced() if name not in constants}
        decided = PatternBuilder(
            constants, {part.name.text for part in parts if isinstance(part, s.Choose | s.Let)}
        )
        requirements = (str(each.value) for covers in node.all(s.Covers) for each in covers.requirements)
        return m.Transition(
            node.name.text,
            node.lazy,
            takes=tuple(map(self._take, node.all(s.Take))),
            empties=tuple(_empty(each, decided) for each in node.all(s.Empty)),
            conditions=tuple(filter(None, (self._condition(part, node) for part in parts))),
            actions=tuple(filter(None, map(self._action, parts))),
            puts=tuple(map(self._put, node.all(s.Put))),
            span=node.name.at.span,
            covers=tuple(dict.fromkeys(requirements)),
            syntax=node,
        )

    def _weight(self, arc: s.Arc) -> Callable[[m.Scope], int]:
        weight = _count(arc.weight, "a weight", self._builder) if arc.weight else lambda scope: 1
        if not (isinstance(arc, s.Put) and arc.condition):
            return weight
        holds = self._builder.metered(self._builder.truth(arc.condition, "if"))
        return lambda scope: weight(scope) if holds(scope) else 0

    def _take(self, arc: s.Take) -> m.Take:
        if arc.place.text not in self._checks:
            pattern = exactly(BLACK)
        else:
            pattern = self._patterns.pattern(arc.term) if arc.term else ANYTHING
        place = arc.place.text
        kinds = place in self._timed, place in self._tables, arc.weight is not None
        return m.Take(place, self._weight(arc), pattern, arc.consumes, arc.at.span, arc.due, *kinds)

    def _put(self, arc: s.Put) -> m.Put:
        builder, of_term = self._builder, self._tokens if arc.each else self._token
        token = builder.metered(of_term(arc, arc.term)) if arc.term else lambda scope: BLACK
        weight = self._weight(arc)
        after = builder.metered(build_bounds(arc.after, builder)) if arc.after else None
        return m.Put(arc.place.text, weight, token, arc.at.span, arc.each, after)

    def _few_items(self, node: s.Expr, keyword: str) -> Callable[[m.Scope], Sequence[Value]]:
        evaluate = self._builder.items(node, keyword)

        def items(scope: m.Scope) -> Sequence[Value]:
            if len(found := evaluate(scope)) > MAX_TURNS:
                raise too_large("list is longer", f"{MAX_TURNS:,} items for `{keyword}`", node.at)
            return found

        return items

    def _tokens(self, arc: s.Put, term: s.Expr) -> Callable[[m.Scope], Value]:
        evaluate, check = self._few_items(term, "each"), self._checks[arc.place.text]

        def tokens(scope: m.Scope) -> Value:
            values = tuple(evaluate(scope))
            for value in values:
                check(value, scope, arc.at)
            return List(values)

        return tokens

    def _token(self, arc: s.Put, term: s.Expr) -> Callable[[m.Scope], Value]:
        evaluate, check = self._builder.value(term), self._checks[arc.place.text]

        def token(scope: m.Scope) -> Value:
            value = evaluate(scope)
            check(value, scope, arc.at)
            return value

        return token

    def _condition(self, node: s.Located, transition: s.Transition) -> m.Choose | m.Let | m.When | None:
        builder = self._builder
        if isinstance(node, s.Choose):
            return build_choice(node, transition, builder, Builder(self._definitions, builder.variables))
        if isinstance(node, s.Let):
            return m.Let(node.name.text, builder.metered(builder.value(node.value)), node.at.span)
        if isinstance(node, s.When):
            return m.When(builder.metered(builder.truth(node.condition, "when")), node.at.span)
        return None

    def _action(self, node: s.Located) -> m.Receive | m.Send | m.Create | m.Unlink | m.End | None:
        builder, span = self._builder, node.at.span
        if isinstance(node, s.Receive):
            return self._receive(node)
        if isinstance(node, s.Send):
            return self._repeated_send(node, node.loop) if node.loop else self._send(node)
        if isinstance(node, s.Create):
            return m.Create(
                node.name.text, node.class_name.text, builder.metered(self._arguments(node)), span
            )
        if isinstance(node, s.Unlink):
            return m.Unlink(builder.of_kind(node.target, Ref, "unlinking needs an object"), span)
        return m.End(span) if isinstance(node, s.End) else None

    def _receive(self, node: s.Receive) -> m.Receive:
        name, arity, patterns = node.message.text, len(node.patterns), self._patterns
        if (name, arity) in self._definitions.unchecked:
            patterns = WaryPatternBuilder(self._definitions.constants)
        any_of = self._messages if name == m.ANY_MESSAGE else ()
        return m.Receive(name, arity, patterns.message(node), node.sender.text != "_", node.at.span, any_of)

    def _send(self, node: s.Send) -> m.Send:
        builder, turns = self._builder, None
        receiver = builder.of_kind(node.receiver, Ref, "a receiver must be an object")
        items = list(map(builder.value, node.arguments))
        if node.condition:
            holds = builder.truth(node.condition, "if")
            turns = builder.metered(lambda scope: (scope,) if holds(scope) else ())
        arguments, each = builder.metered(together(items)), tuple(map(builder.metered, items))
        return m.Send(receiver, node.message.text, arguments, node.synchronous, node.at.span, turns, each)

    def _repeated_send(self, node: s.Send, loop: s.Loop) -> m.Send:
        """All its turns share one allowance of steps."""
        builder, name = self._builder, loop.variable.text
        source = builder.metered(self._few_items(loop.source, "for"))
        outer, before = builder.variables, builder.nodes
        builder.variables = outer | {name}
        condition = builder.truth(loop.condition, "if") if loop.condition else None
        receiver = builder.of_kind(node.receiver, Ref, "a receiver must be an object")
        each = tuple(map(builder.value, node.arguments))
        builder.variables, steps = outer, builder.nodes - before

        def turns(scope: m.Scope) -> Iterator[m.Scope]:
            inner, items = dict(scope), source(scope)
            builder.work.spend(len(items) * steps, node.at)
            for inner[name] in items:
                if condition is None or condition(inner):
                    yield inner

        return m.Send(
            receiver, node.message.text, together(each), node.synchronous, node.at.span, turns, each, True
        )

    def _arguments(self, node: s.Create) -> Callable[[m.Scope], m.Arguments]:
        evaluate, signature = self._builder.values(node.arguments), self._signatures[node.class_name.text]

        def arguments(scope: m.Scope) -> m.Arguments:
            values = evaluate(scope)
            signature.check(values, node.arguments)
            return values

        return arguments
