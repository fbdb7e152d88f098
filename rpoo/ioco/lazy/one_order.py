"""Follows one order of independent internal events, so that agents' progress does not multiply states.

A state with a persistent set of internal events that must happen needs no other steps. Whatever else it could
do, it can do after one of them, and it is quiescent only if one of them leads to a state that is. So the
suspension traces stay the same (Valmari, 1992), as long as no cycle has only such states.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from rpoo._support.errors import ModelError
from rpoo.ioco.lazy.recall import Recall
from rpoo.language.model import Model
from rpoo.purposes.purpose import Purpose
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.events import Event
from rpoo.semantics.independence.stubborn import Independence, Unlisted
from rpoo.specification.boundary import Boundary


class OneOrder:
    def __init__(
        self, model: Model, boundary: Boundary, purpose: Purpose | None, *, exact_names: bool
    ) -> None:
        # A side file may tell one created object from another by its name.
        self._independence = Independence(model, exact_names=exact_names or boundary.is_adjusted)
        self.exact_names = self._independence.exact_names
        self._boundary, self._purpose = boundary, purpose

    def choices(
        self, state: Configuration, recall: Recall, is_unlisted: Unlisted | None
    ) -> Iterator[list[Event]]:
        """The sets of events that may stand for all of the state's, the smallest first."""
        with suppress(ModelError):  # The state's own steps will tell of it.
            events = list(recall.all_events(state))
            yield from self._independence.persistent_sets(state, events, self.is_visible, is_unlisted)

    def is_visible(self, event: Event) -> bool:
        return is_visible(self._boundary, self._purpose, event)


def is_visible(boundary: Boundary, purpose: Purpose | None, event: Event) -> bool:
    """A lazy event counts, as it need not happen."""
    return (
        event.label.lazy
        or event.untold is not None
        or any(map(boundary.crosses, event.label.actions))
        or (purpose is not None and purpose.notices(event))
    )
