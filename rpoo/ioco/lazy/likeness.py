"""Tells after-sets that differ only in the numbers of created objects.

An object gets the first number that is free. So each way in which inputs may have crossed the outputs of
objects that end gives other numbers, and those ways are exponentially many.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import cast

from rpoo.ioco.lazy.wire import WIRE
from rpoo.ioco.suspension import Pair
from rpoo.language import nodes as s
from rpoo.language.check.flow import Flow
from rpoo.language.model import Model
from rpoo.language.values import Value, created_named
from rpoo.semantics.configuration import Configuration, Effect, Slot
from rpoo.semantics.symmetry import Fingerprints

_NAMES = Slot(WIRE, "wire", "names")


class Likeness:
    """For a model that does not tell names apart."""

    def __init__(self, model: Model) -> None:
        self._fingerprints = Fingerprints(up_to_names=True)
        self._may_be_sent = _inputs_may_name_objects(model)

    def of(self, configuration: Configuration, names: Iterable[Pair]) -> Hashable:
        """A name whose object may be gone matters only to inputs."""
        named = Effect()
        for pair in names:
            if self._may_be_sent or not pair.loose:
                named.add(_NAMES, cast(Value, (created_named(pair.model), *pair[1:])))
        return self, self._fingerprints.of(configuration.after(named))


def _inputs_may_name_objects(model: Model) -> bool:
    assert model.program
    flow = Flow(model.program)
    created = model.created_classes
    return any(
        created & flow.classes_in(transition, name)
        for cls in model.program.classes.values()
        if cls.environment
        for transition in cls.all(s.Transition)
        for send in transition.all(s.Send)
        for name in ("self", *(node.text for node in s.walk(send) if isinstance(node, s.Name)))
    )
