"""Prints a net with ordinary arcs in Promela. Each place is a bit field as narrow as its bound allows."""

from __future__ import annotations

import sys

from benchmarks.measuring import require
from benchmarks.promela import one_process
from rpoo.formats.pnml.net import Net
from rpoo.formats.pnml.reader import read_pnml
from rpoo.specification.specification import read_specification
from rpoo.statespace.explorer import StateSpace


def bound(space: StateSpace, place: str) -> int:
    return int(space.weights(lambda slot, _: slot.kind == "place" and slot.name == place).max())


def promela(path: str) -> str:
    net, space = read_pnml(path), read_specification(path).run()
    assert isinstance(net, Net)
    names = {name: f"p{number}" for number, name in enumerate(net.places)}
    variables = [
        f"unsigned {names[name]}: {max(1, bound(space, name).bit_length())} = {place.tokens}"
        for name, place in net.places.items()
    ]
    steps = []
    for each in net.transitions:
        require(any([each.reads, each.resets, net.fewer(each)]), False)
        guard = " && ".join(f"{names[name]} >= {weight}" for name, weight in each.takes.items())
        gains = {name: each.puts[name] - each.takes[name] for name in each.takes + each.puts}
        effect = "; ".join(f"{names[name]} = {names[name]} + ({n})" for name, n in gains.items() if n)
        steps.append((guard or "true", effect or "skip"))
    return one_process(variables, steps)


if __name__ == "__main__":
    print(promela(sys.argv[1]))
