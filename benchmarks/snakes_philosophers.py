"""Prints how many states SNAKES finds for this many dining philosophers."""

from __future__ import annotations

import sys

from snakes import nets


def count_states(count: int) -> int:
    net = nets.PetriNet("philosophers")
    for i in range(count):
        for place, tokens in {"fork": 1, "thinking": 1, "left": 0, "right": 0, "eating": 0}.items():
            net.add_place(nets.Place(f"{place}{i}", [nets.dot] * tokens))
    for i in range(count):
        left, right = f"fork{i}", f"fork{(i + 1) % count}"
        moves = [
            ([f"thinking{i}", left], [f"left{i}"]),
            ([f"thinking{i}", right], [f"right{i}"]),
            ([f"left{i}", right], [f"eating{i}"]),
            ([f"right{i}", left], [f"eating{i}"]),
            ([f"eating{i}"], [f"thinking{i}", left, right]),
        ]
        for number, (taken, put) in enumerate(moves):
            net.add_transition(nets.Transition(name := f"t{i}_{number}"))
            for place in taken:
                net.add_input(place, name, nets.Value(nets.dot))
            for place in put:
                net.add_output(place, name, nets.Value(nets.dot))
    graph = nets.StateGraph(net)
    graph.build()
    return len(graph)


if __name__ == "__main__":
    print(count_states(int(sys.argv[1])))
