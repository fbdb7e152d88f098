"""What a person has recorded, while the system's names for created objects come to light."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rpoo.execution.results import Exchange
from rpoo.messages.atoms import created_names, replaced
from rpoo.messages.matching import names_in_place
from rpoo.messages.message import WILDCARD, Label
from rpoo.semantics.open_choices import UNSHOWN


class Recorded(NamedTuple):
    exchanges: tuple[Exchange, ...] = ()
    unnamed: tuple[str, ...] = ()
    """The model's names that clicked outputs brought in. They stand in for the system's own."""

    def then(self, exchange: Exchange, *, is_verbatim: bool) -> Recorded:
        """A line that came from the system shows that the names in it are the system's."""
        names, unnamed = dict.fromkeys(created_names(exchange.label)), self.unnamed
        if is_verbatim:
            unnamed = tuple(name for name in unnamed if name not in names)
        elif not exchange.is_input:
            earlier = {name for each in self.exchanges for name in created_names(each.label)}
            unnamed += tuple(name for name in names if name not in earlier)
        return Recorded((*self.exchanges, exchange), unnamed)

    def renamed(self, names: Mapping[str, str]) -> Recorded:
        exchanges = (each._replace(label=replaced(each.label, names)) for each in self.exchanges)
        return Recorded(tuple(exchanges), tuple(name for name in self.unnamed if name not in names))

    def namings(self, output: Label, expected: Iterable[Label]) -> list[dict[str, str]]:
        """What unnamed objects would be called, for each expected output that this one may be."""
        found = []
        for label in expected:
            if (real := names_in_place(replaced(label, {UNSHOWN.name: WILDCARD.text}), output)) is not None:
                pairs = zip(created_names(label), real, strict=True)
                names = {old: new for old, new in pairs if old in self.unnamed and new not in self.unnamed}
                found += [names] * (names not in found)
        return found
