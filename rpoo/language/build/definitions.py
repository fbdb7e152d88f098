"""What an expression can use besides its variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from rpoo.language import nodes as s
from rpoo.language.build.operations import Work
from rpoo.language.model import Scope
from rpoo.language.program import Program
from rpoo.language.source import Extent
from rpoo.language.values import Ref, Value

Evaluate = Callable[[Scope], Value]


class Unavailable(Exception):
    """An evaluation needs a constant, a function or an object whose own fault has been reported."""


class Function(NamedTuple):
    parameters: tuple[str, ...]
    body: Evaluate
    steps: int
    depth: int
    """How deep its body nests, without the functions that it calls."""


@dataclass
class Definitions:
    constants: dict[str, Value] = field(default_factory=dict)
    functions: dict[str, Function | None] = field(default_factory=dict)
    """None for a faulty one, and one that is not built yet."""
    work: Work = field(default_factory=Work)
    types: dict[str, s.Expr] = field(default_factory=dict)
    unchecked: frozenset[tuple[str, int]] = frozenset()
    """The name and arity of each message that some send writes with a `_`."""

    @classmethod
    def of(cls, program: Program, constants: Mapping[str, Value]) -> Definitions:
        """For a checked program. Its functions are still to be built."""
        sends = (send for each in program.classes.values() for send in each.parts_of(s.Send))
        return cls(
            dict(constants),
            dict.fromkeys(program.functions),
            types={name: alias.type for name, alias in program.aliases.items()},
            unchecked=frozenset(
                (send.message.text, len(send.arguments)) for send in sends if send.wildcards()
            ),
        )


class Objects(Protocol):
    """The objects that the expressions of `system` can name."""

    singles: set[str]
    families: set[str]

    def find(self, name: str, index: Value | None, at: Extent) -> Ref: ...
