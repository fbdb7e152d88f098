"""Writes a net as a class to build on."""

from __future__ import annotations

from rpoo.formats.model_text import comment, legal_names, model_text, transition_lines
from rpoo.formats.pnml.net import INVISIBLE, Net, Place, SymmetricNet, Transition


def net_as_text(net: Net | SymmetricNet) -> str:
    if isinstance(net, SymmetricNet):
        return net.text
    writer = _Writer(net)
    places = [writer.place(place) for place in net.places.values()]
    transitions = [line for transition in net.transitions for line in writer.transition(transition)]
    return model_text(net.name, places, transitions, net.span)


class _Writer:
    """The language cannot count black tokens, so a place that must be counted holds one number instead."""

    def __init__(self, net: Net) -> None:
        self._net = net
        self._places = legal_names(list(net.places), "p")
        self._transitions = legal_names([transition.name for transition in net.transitions], "t")
        self._counted = {place.name for place in net.places.values() if place.capacity}
        for transition in net.transitions:
            self._counted.update(transition.resets, (p for p, n in transition.fewer.items() if n > 1))

    def place(self, place: Place) -> str:
        name = self._places[place.name]
        original = place.name * (name != place.name)
        if place.name in self._counted:
            kind = f"0..{place.capacity}" if place.capacity else "int"
            return f"  place {name}: {kind} = {place.tokens}{comment(original, 'the number of its tokens')}"
        return f"  place {name}{f' = {place.tokens}' * bool(place.tokens)}{comment(original)}"

    def transition(self, transition: Transition) -> list[str]:
        clauses: dict[str, list[str]] = {word: [] for word in ("take", "read", "empty", "when", "put")}
        fewer = self._net.fewer(transition)
        arcs = transition.takes, transition.reads, fewer, transition.resets, transition.puts
        for place in dict.fromkeys(place for places in arcs for place in places):
            add = self._add_counter if place in self._counted else self._add_arcs
            add(clauses, transition, place, fewer.get(place))
        name = self._transitions[transition.name]
        original = transition.name if transition.label == INVISIBLE else transition.label
        remark = comment(original * (original != name), "invisible" * (transition.label == INVISIBLE))
        return transition_lines(name, clauses.items(), remark)

    def _add_arcs(
        self, clauses: dict[str, list[str]], arcs: Transition, place: str, fewer: int | None
    ) -> None:
        name, taken = self._places[place], arcs.takes[place]
        weights = {"take": taken, "read": arcs.reads[place] - taken, "put": arcs.puts[place]}
        for word, weight in weights.items():
            if weight > 0:
                clauses[word].append(name if weight == 1 else f"{weight} * {name}")
        if fewer is not None:
            clauses["empty"].append(name)

    def _add_counter(
        self, clauses: dict[str, list[str]], arcs: Transition, place: str, fewer: int | None
    ) -> None:
        name = self._places[place]
        count, needed = f"in_{name}", max(arcs.takes[place], arcs.reads[place])
        guards = [f"{count} >= {needed}"] * bool(needed) + [f"{count} < {fewer}"] * (fewer is not None)
        clauses["when"] += guards
        gain = arcs.puts[place] - arcs.takes[place]
        if place in arcs.resets:
            clauses["take"].append(f"{name}({count if guards else '_'})")
            clauses["put"].append(f"{name}({arcs.puts[place]})")
        elif gain:
            clauses["take"].append(f"{name}({count})")
            clauses["put"].append(f"{name}({count} {'+' if gain > 0 else '-'} {abs(gain)})")
        else:
            clauses["read"].append(f"{name}({count})")
