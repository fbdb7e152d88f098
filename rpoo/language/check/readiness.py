"""What a net's structure shows of when its transitions can fire."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, product

from rpoo.language import nodes as s
from rpoo.language.check.classes import Findings
from rpoo.language.model import ANY_MESSAGE
from rpoo.language.values import FALSE, TRUE, Boolean, List, Member, Value

_MOST_CASES = 256
_STRUCTURE = (s.TupleOf, s.RecordOf, s.Field, s.FieldName)
"""A pattern is trusted to have the form of what it meets, but not the length of a list."""


def sends_by_old_links(transition: s.Transition) -> list[s.Send]:
    """Those whose link does not come from a receive or a `new` of the same firing."""
    patterns = [each for receive in transition.all(s.Receive) for each in (receive.sender, *receive.patterns)]
    gained = {node.text for pattern in patterns for node in s.walk(pattern) if isinstance(node, s.Name)}
    gained |= {"self", *(create.name.text for create in transition.all(s.Create))}
    return [send for send in transition.all(s.Send) if send.receiver.text not in gained]


class Readiness:
    def __init__(self, cls: s.Class, findings: Findings, constants: Mapping[str, Value]) -> None:
        self._findings = findings
        self._constants = constants
        self._fixed = {"self", *(parameter.name.text for parameter in cls.parameters)}
        self._places = cls.all(s.Place)
        self._transitions = cls.all(s.Transition)
        self._unlinks = bool(cls.parts_of(s.Unlink))
        self._consumers: dict[str, list[s.Transition]] = defaultdict(list)
        self._takers: dict[tuple[str, int], list[tuple[s.Transition, s.Receive]]] = defaultdict(list)
        for transition in self._transitions:
            for take in transition.all(s.Take):
                if take.consumes:
                    self._consumers[take.place.text].append(transition)
            receives = transition.all(s.Receive)
            if len(receives) == 1 and self._needs_only_tokens(transition, receives[0]):
                self._takers[receives[0].message.text, len(receives[0].patterns)].append(
                    (transition, receives[0])
                )
        self._surely_marked = {place.name.text for place in self._places if self._starts_marked(place)}
        self.may_end = bool(cls.parts_of(s.End))
        self.starter = next(self._starters(), None)
        """A transition that a new object may be able to fire with no message."""

    def always_takes(self, send: s.Send, may_be_sender: Callable[[s.Transition, s.Name], bool]) -> bool:
        """Whether a live object of the class is sure to take this message, whatever its marking."""
        takers = [
            (transition, receive)
            for key in ((send.message.text, len(send.arguments)), (ANY_MESSAGE, 0))
            for transition, receive in self._takers[key]
            if receive.sender.text not in self._fixed or may_be_sender(transition, receive.sender)
        ]
        anything: list[Value | None] = [None] * len(send.arguments)
        demands = [list(map(self._known, receive.patterns)) or anything for _, receive in takers]
        cases = [
            self._cases(argument, [row[n] for row in demands]) for n, argument in enumerate(send.arguments)
        ]
        for number, case in enumerate(islice(product(*cases), _MOST_CASES + 1)):
            fitting = [
                transition
                for (transition, _), row in zip(takers, demands, strict=True)
                if all(demand is None or demand == value for demand, value in zip(row, case, strict=True))
            ]
            if number == _MOST_CASES or not self._one_is_enabled(fitting):
                return False
        return True

    def _starters(self) -> Iterator[s.Transition]:
        marked = {
            p.name.text
            for p in self._places
            if p.markings and (p.type or self._known(p.markings[0].value) != 0)
        }
        for transition in self._transitions:
            takes = transition.all(s.Take)
            if not transition.all(s.Receive) and all(t.weight or t.place.text in marked for t in takes):
                yield transition

    def _known(self, node: s.Expr | None) -> Value | None:
        if isinstance(node, s.Name):
            return self._constants.get(node.text)
        return node.value if isinstance(node, s.Literal) else None

    def _is_positive(self, node: s.Expr) -> bool:
        number = self._known(node)
        return isinstance(number, int) and number > 0

    def _starts_marked(self, place: s.Place) -> bool:
        if place.type:
            return any(not marking.each for marking in place.markings)
        return any(self._is_positive(marking.value) for marking in place.markings)

    def _cases(self, argument: s.Expr, demands: Sequence[Value | None]) -> Sequence[Value | None]:
        """The values of an argument that the patterns tell apart. None stands for any other."""
        if (value := self._known(argument)) is not None:
            return [value]
        demand = next((demand for demand in demands if demand is not None), None)
        if isinstance(demand, Member) and isinstance(members := self._constants[demand.enum], List):
            return members.items
        return [TRUE, FALSE] if isinstance(demand, Boolean) else [None]

    def _needs_only_tokens(self, transition: s.Transition, receive: s.Receive) -> bool:
        """Whether any one token in each of its places will do, for a message whose constants fit."""
        takes = transition.all(s.Take)
        free = [take.term for take in takes if take.term]
        free += [pattern for pattern in receive.patterns if self._known(pattern) is None]
        if receive.sender.text not in self._fixed:
            free.append(receive.sender)
        leaves = [node for pattern in free for node in s.walk(pattern) if not isinstance(node, _STRUCTURE)]
        names = [leaf.text for leaf in leaves if isinstance(leaf, s.Name) and leaf.text != "_"]
        options = self._findings.options
        return (
            all(isinstance(leaf, s.Name) for leaf in leaves)
            and len(set(names)) == len(names)
            and not any(name in self._fixed or name in self._constants for name in names)
            and len({take.place.text for take in takes}) == len(takes)
            and all(take.weight is None or self._known(take.weight) == 1 for take in takes)
            and all(self._known(when.condition) is TRUE for when in transition.all(s.When))
            and all(
                options[choose].filled or self._has_items(choose.options)
                for choose in transition.all(s.Choose)
            )
            and not any(send.synchronous for send in transition.all(s.Send))
            and not (self._unlinks and sends_by_old_links(transition))
            and not transition.all(s.Empty)
            and not any(take.due for take in takes)
        )

    def _has_items(self, node: s.Expr) -> bool:
        if isinstance(node, s.Range):
            low, high = self._known(node.low), self._known(node.high)
            return isinstance(low, int) and isinstance(high, int) and low <= high
        value = self._known(node)
        return isinstance(value, List) and bool(value.items)

    def _one_is_enabled(self, transitions: Sequence[s.Transition]) -> bool:
        lacking = [
            [
                take.place.text
                for take in transition.all(s.Take)
                if not self._never_all_empty({take.place.text})
            ]
            for transition in transitions
        ]
        return not all(lacking) or self._never_all_empty(
            {places[0] for places in lacking if len(places) == 1}
        )

    def _never_all_empty(self, places: set[str]) -> bool:
        """Whether they contain a marked trap: places that no transition takes from without putting back."""
        outputs = {
            transition: {
                p.place.text
                for p in transition.all(s.Put)
                if not (p.each or p.condition) and (not p.weight or self._is_positive(p.weight))
            }
            for place in places
            for transition in self._consumers[place]
        }
        trap = set(places)
        while leaking := {p for p in trap if any(trap.isdisjoint(outputs[t]) for t in self._consumers[p])}:
            trap -= leaking
        return not trap.isdisjoint(self._surely_marked)
