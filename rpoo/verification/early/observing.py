"""What a condition can tell apart, judged from its text. A reduced search must keep that much."""

from __future__ import annotations

from collections.abc import Iterator

from rpoo._support.errors import InputError
from rpoo.language import nodes as s
from rpoo.language.shapes import Shape
from rpoo.language.values import Value
from rpoo.purposes.patterns import ANYTHING
from rpoo.semantics.configuration import Slot, as_message
from rpoo.semantics.events import Event
from rpoo.semantics.labels import Action, EventLabel
from rpoo.verification.language.declarations import Declarations
from rpoo.verification.language.patterns import Pattern
from rpoo.verification.language.syntax import DEADLOCK, Created, Events, Part, Quantified, is_logical

_ORDER_FREE = ("len", "sum")
_NAME_READERS = ("sort", "str")


class Observer:
    """`wanted` is the value that is looked for, or None if the condition is read only at deadlocks."""

    def __init__(self, root: s.Expr | None, wanted: bool | None, declarations: Declarations) -> None:
        self._declarations = declarations
        nodes = list(s.walk(root)) if root else []
        names = {node.text for node in nodes if isinstance(node, s.Name)}
        events = [node for node in nodes if isinstance(node, Events)]
        self._variables = {n.variable.text for n in nodes if isinstance(n, Quantified | s.Comprehension)}
        self._is_at_deadlocks = wanted is None
        self._parts = {n.name.text for n in nodes if isinstance(n, Part)} | (
            names & {*declarations.net_places}
        )
        self._reads_links = "links" in names
        self._lives = {
            name
            for name, parts in declarations.parts.items()
            if name in names or "live" in names or self._parts & parts.keys()
        }
        self._pending = [self._widened(node) for node in events if node.keyword == "pending"]
        self._after = [self._widened(node) for node in events if node.keyword == "after"]

        self.reads_last_event = bool(self._after)
        self.tells_names = root is not None and self._tells_names(root)
        """Whether renaming the created objects may change its value."""
        if root is None or wanted is None:
            self.sees_all = self.reads_last_event
            """Whether any event may change its value."""
        else:
            reads_next = DEADLOCK in names or any(node.keyword == "enabled" for node in events)
            self.sees_all = reads_next or not all(_values_for_after(root, wanted))

    def sees(self, event: Event) -> bool:
        """If not, the event leaves the value as it is, wherever it happens."""
        if self.sees_all or self._is_at_deadlocks:
            return self.sees_all
        effect = event.effect
        if self._reads_links and (effect.links or effect.ended):
            return True
        if any(self._pending or ref.class_name in self._lives for ref in effect.ended):
            return True
        if any(slot.name in self._parts for slot in effect.emptied) or self.may_match(event):
            return True
        changes = ((slot, item) for slot, bag in effect.added.items() for item, count in bag.items() if count)
        return any(self._reads(slot, item) for slot, item in changes)

    def may_match(self, event: Event) -> bool:
        """Whether some `after` may hold after it."""
        label = event.label if self._declarations.vocabulary else event.label.actions[0].name
        return any(pattern is None or pattern.matches(label) for pattern in self._after)

    def _reads(self, slot: Slot, item: Value) -> bool:
        if slot.kind == "mailbox" and self._pending:
            sent = EventLabel((Action("send", *as_message(slot, item)),))
            return any(pattern is None or pattern.matches(sent) for pattern in self._pending)
        if slot.kind == "life":
            return slot.owner.class_name in self._lives
        return slot.kind == "place" and slot.name in self._parts

    def _widened(self, node: Events) -> Pattern | None:
        """For all values of the variables. None stands for any event."""
        if self._variables & {*self._declarations.values, *self._declarations.classes}:
            return None
        try:
            return Pattern(node, self._declarations.vocabulary, dict.fromkeys(self._variables, ANYTHING))
        except InputError:
            return None

    def _tells_names(self, node: s.Located, *, as_bag: bool = False) -> bool:
        """Lists of objects go by name. That shows nothing where one serves only `as_bag`."""
        if isinstance(node, Events):
            return any(sign in node.pattern.text for sign in '#"')
        if isinstance(node, Created) or (self._lists_objects(node) and not as_bag):
            return True
        if isinstance(node, s.Call) and self._reads_names(node.function.text):
            return True
        bags = list(self._bags_in(node, as_bag))
        return any(self._tells_names(child, as_bag=child in bags) for child in node.children())

    def _lists_objects(self, node: s.Located) -> bool:
        if isinstance(node, Part):
            parts = (each.get(node.name.text) for each in self._declarations.parts.values())
            return any(part and part.position is None and _may_hold_objects(part.shape) for part in parts)
        if isinstance(node, s.Call):
            return node.function.text == "links"
        return isinstance(node, s.Name) and node.text in self._declarations.classes

    def _reads_names(self, function: str) -> bool:
        functions = self._declarations.known.program.functions
        if function not in functions:
            return function in _NAME_READERS
        nodes = (node for each in functions.values() for node in s.walk(each))
        return any(isinstance(node, s.Call) and node.function.text in _NAME_READERS for node in nodes)

    def _bags_in(self, node: s.Located, as_bag: bool) -> Iterator[s.Expr]:
        """The children whose order makes no difference."""
        if isinstance(node, Quantified) or (isinstance(node, s.Comprehension) and as_bag):
            yield node.source
        elif isinstance(node, s.Arithmetic) and as_bag:
            yield from node.operands
        elif isinstance(node, s.Call) and node.function.text in {*_ORDER_FREE} - self._declarations.functions:
            yield from node.arguments
        elif isinstance(node, s.Comparison) and node.operator.text == "in":
            yield node.right
        elif isinstance(node, s.Comparison) and isinstance(node.right, s.ListOf) and not node.right.items:
            yield node.left


def _may_hold_objects(shape: Shape) -> bool:
    return shape.may_be("object") or any(map(_may_hold_objects, shape.items))


def _values_for_after(node: s.Located, wanted: bool) -> Iterator[bool]:
    """The value of each `after` that helps. Any event makes one false, so then all events count."""
    if isinstance(node, Events) and node.keyword == "after":
        yield wanted
    elif is_logical(node):
        for child in node.children():
            yield from _values_for_after(child, wanted != isinstance(node, s.Unary))
