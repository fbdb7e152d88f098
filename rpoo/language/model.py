"""A checked model, ready to run: what the language hands to the semantics.

Expressions are closures over constants and functions. They raise `ModelError`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rpoo._support.errors import Diagnostic, ModelError, Span
from rpoo._support.grouping import grouped
from rpoo.language.domains import Domain
from rpoo.language.nodes import Covers, Literal, walk
from rpoo.language.values import Ref, Value

if TYPE_CHECKING:
    from rpoo.language.nodes import Property
    from rpoo.language.nodes import Relation as RelationSyntax
    from rpoo.language.nodes import Transition as Syntax
    from rpoo.language.program import Program

Scope = dict[str, Value]
"""The names that have a value in a firing: `self`, the class's parameters, and variables."""

Arguments = tuple[Value, ...]

ANY_MESSAGE = "*"

SOURCE, FOLLOW_UP = "source", "followup"
"""In a relation's `expect`, the two lists of outputs."""


class Unbound(ModelError):
    """An expression has read a variable that has no value in its scope."""


@dataclass(frozen=True, slots=True)
class Pattern:
    match: Callable[[Value, Scope], bool]
    """Whether a value fits. Binds new names in the scope, which is spoilt if the answer is no."""
    known: Callable[[Scope], Value | None]
    """The only value that fits, or None if the pattern has a `_` or a name with no value yet."""


@dataclass(frozen=True, slots=True)
class Take:
    """A `take` or `read` arc. On a place with no type, the pattern knows the black token."""

    place: str
    weight: Callable[[Scope], int]
    pattern: Pattern
    consumes: bool
    span: Span
    due: bool = False
    is_timed: bool = False
    """Whether some arc puts tokens with timers in its place."""
    reads_table: bool = False
    """Whether its place has many tokens, and no arc changes them."""
    has_weight: bool = False
    """Whether one is written. It may then be 0."""


@dataclass(frozen=True, slots=True)
class Empty:
    place: str
    span: Span
    pattern: Pattern | None = None
    """What no token may match. Without one, the place must have no token at all."""


@dataclass(frozen=True, slots=True)
class Put:
    place: str
    weight: Callable[[Scope], int]
    token: Callable[[Scope], Value]
    """Checks the place's type."""
    span: Span
    each: bool = False
    """Whether `token` gives a list, whose items are the tokens."""
    after: Callable[[Scope], tuple[int, int]] | None = None
    """The bounds of the tokens' timers, in milliseconds. Checks them."""


@dataclass(frozen=True, slots=True)
class Site:
    """Where a chosen value stands as it is, in a send that has no `if` or `for`."""

    action: int
    """The send's position among the transition's actions."""
    path: tuple[int | str, ...]
    """The argument's position, and then a position or a field for each tuple, list or record inside it."""


@dataclass(frozen=True, slots=True)
class Choose:
    name: str
    options: Callable[[Scope], Sequence[Value]]
    """Of an open choice, the samples."""
    span: Span
    is_open: bool = False
    """Whether it is `choose x: T`, whose values are its options and all of its domain."""
    domain: Callable[[Scope], Domain] | None = None
    """An open choice has one. So has `choose x in a..b`, if it has a site and its bounds are constant."""
    sites: tuple[Site, ...] = ()
    """All of them, in the order written."""


@dataclass(frozen=True, slots=True)
class Let:
    name: str
    value: Callable[[Scope], Value]
    span: Span


@dataclass(frozen=True, slots=True)
class When:
    holds: Callable[[Scope], bool]
    span: Span


@dataclass(frozen=True, slots=True)
class Receive:
    message: str
    """`ANY_MESSAGE` in `x?*`, which has an arity of 0."""
    arity: int
    pattern: Pattern
    """For the pair (sender, tuple of arguments)."""
    links_sender: bool
    """False if the sender is written `_`."""
    span: Span
    any_of: tuple[tuple[str, int], ...] = ()
    """For `x?*`: the name and arity of each message in the model."""

    def takes(self, message: str, arity: int) -> bool:
        return self.message == ANY_MESSAGE or (message, arity) == (self.message, self.arity)


@dataclass(frozen=True, slots=True)
class Send:
    receiver: Callable[[Scope], Ref]
    message: str
    arguments: Callable[[Scope], Arguments]
    synchronous: bool
    span: Span
    turns: Callable[[Scope], Iterable[Scope]] | None = None
    """With a `for` or an `if`: the scope of each message, which holds until the next is asked for."""
    each_argument: tuple[Callable[[Scope], Value], ...] = ()
    """`arguments` one by one, so that some can be told while an open value is not yet known."""
    has_loop: bool = False


@dataclass(frozen=True, slots=True)
class Create:
    name: str
    class_name: str
    arguments: Callable[[Scope], Arguments]
    """Checks the types of the class's parameters."""
    span: Span


@dataclass(frozen=True, slots=True)
class Unlink:
    target: Callable[[Scope], Ref]
    span: Span


@dataclass(frozen=True, slots=True)
class End:
    span: Span


@dataclass(frozen=True, slots=True)
class Transition:
    name: str
    lazy: bool
    takes: tuple[Take, ...]
    empties: tuple[Empty, ...]
    conditions: tuple[Choose | Let | When, ...]
    actions: tuple[Receive | Send | Create | Unlink | End, ...]
    puts: tuple[Put, ...]
    span: Span
    covers: tuple[str, ...] = ()
    """The requirements that it names."""
    syntax: Syntax | None = None
    """As it is written. Its arcs and its actions are in the same order."""
    # Only a net from another tool has the rest. The places of the first two have no type.
    fewer: tuple[tuple[str, int], ...] = ()
    """Each of these places must have held fewer tokens than that."""
    resets: tuple[str, ...] = ()
    """These places lose all the tokens that they held."""
    label: str = ""
    """Stands for the name in the label, so that several transitions can share one."""
    binding: Callable[[Scope], str] | None = None
    """What follows that in the label: the values of its variables, in parentheses."""

    @property
    def may_be_step(self) -> bool:
        """Whether a firing may have no action, so that its label is the transition's name."""
        return all(isinstance(action, Send) and action.turns for action in self.actions)


@dataclass(frozen=True, slots=True)
class Place:
    name: str
    typed: bool
    initial: Callable[[Scope], Mapping[Value, int]]
    """How many of each token, given `self` and the parameters. Checks the place's type."""
    span: Span


@dataclass(frozen=True, slots=True)
class Class:
    name: str
    environment: bool
    parameters: tuple[str, ...]
    check_arguments: Callable[[Arguments], None]
    """Raises `ModelError` if the arguments are not as many as the parameters, or not of their types."""
    places: tuple[Place, ...]
    transitions: tuple[Transition, ...]
    span: Span
    ordered: bool = False
    """Whether its objects take each sender's messages in the order sent."""
    connected: bool = False
    """Whether it is an environment class whose objects each have a connection of their own."""
    only_replies: bool = False
    """Whether each of its sends goes to the sender of a message that the same transition receives, and it
    never unlinks. Its links then decide nothing."""
    _takers: dict[tuple[str, int], list[tuple[Transition, int]]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def takers(self, message: str, arity: int) -> Sequence[tuple[Transition, int]]:
        """The transitions that receive such a message, each with the position of that action."""
        if (found := self._takers.get((message, arity))) is None:
            found = self._takers[message, arity] = [
                (transition, at)
                for transition in self.transitions
                for at, action in enumerate(transition.actions)
                if isinstance(action, Receive) and action.takes(message, arity)
            ]
        return found


@dataclass(frozen=True, slots=True)
class SystemObject:
    ref: Ref
    arguments: Arguments
    span: Span


@dataclass(frozen=True, slots=True)
class SystemMessage:
    sender: Ref
    receiver: Ref
    message: str
    arguments: Arguments
    span: Span


@dataclass(frozen=True, slots=True)
class Relation:
    """A metamorphic relation."""

    syntax: RelationSyntax
    choices: Callable[[], Iterator[Scope]]
    """Each way to give values to the names of its `choose` clauses."""
    select: Callable[[str, Arguments, Scope], tuple[Scope, tuple[int | str, ...]] | None]
    """For an input that `on` selects: its variables too, and where the change's target stands in it."""
    operand: Callable[[Scope], Value]
    """Of the change. For an input that is added, the tuple of its arguments."""
    items: Callable[[str, Arguments, Scope], Sequence[Value] | None]
    """What an output adds to its run's list. None if it is not compared."""
    holds: Callable[[Scope], bool]
    ignores_order: bool
    """Whether `expect` plainly does not depend on the order of the lists."""

    @property
    def name(self) -> str:
        return self.syntax.name.text


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Model:
    """A model that was read and checked. Its fields are private, but for `path` and `warnings`."""

    path: str
    warnings: tuple[Diagnostic, ...]
    classes: Mapping[str, Class]
    constants: Mapping[str, Value]
    """Constants, enums and their members."""
    objects: tuple[SystemObject, ...]
    pending: tuple[SystemMessage, ...]
    properties: tuple[Property, ...] = ()
    program: Program | None = None
    """Its syntax, for what translates it. A plain net from another tool has none."""
    relations: tuple[Relation, ...] = ()

    @property
    def transitions(self) -> dict[str, Transition]:
        """Those of all classes, each as `Class.transition`."""
        return {f"{cls.name}.{each.name}": each for cls in self.classes.values() for each in cls.transitions}

    @property
    def first_objects(self) -> dict[str, Ref]:
        """Those of the system block, by name."""
        return {each.ref.name: each.ref for each in self.objects}

    @property
    def first_arguments(self) -> dict[Ref, Arguments]:
        """Of each object of the system block."""
        return {each.ref: each.arguments for each in self.objects}

    @property
    def requirements(self) -> dict[str, list[str]]:
        """Those that `covers` names, each with its transitions."""
        return grouped(
            (each, name) for name, transition in self.transitions.items() for each in transition.covers
        )

    @property
    def actions(self) -> list[Receive | Send | Create | Unlink | End]:
        return [action for transition in self.transitions.values() for action in transition.actions]

    @property
    def created_classes(self) -> set[str]:
        return {action.class_name for action in self.actions if isinstance(action, Create)}

    @property
    def creates(self) -> bool:
        return bool(self.created_classes)

    @property
    def is_timed(self) -> bool:
        return any(arc.after for transition in self.transitions.values() for arc in transition.puts)

    @property
    def literals(self) -> list[int | str]:
        """The integers and strings that its classes and functions spell out, or that are constants."""
        roots = [*self.program.classes.values(), *self.program.functions.values()] if self.program else []
        nodes = [node for root in roots for node in walk(root)]
        requirements = {each for node in nodes if isinstance(node, Covers) for each in walk(node)}
        written = (node.value for node in nodes if isinstance(node, Literal) and node not in requirements)
        return list(
            {each: None for each in (*written, *self.constants.values()) if isinstance(each, int | str)}
        )

    def __repr__(self) -> str:
        return f"<Model {self.path}>"
