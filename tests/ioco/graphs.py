"""Small transition systems and test graphs as dicts, for the tests of the generator."""

import re
from collections import deque


def aut(*edges):
    """The text of an `.aut` file with these (source, label, target) edges."""
    states = 1 + max((max(source, target) for source, _, target in edges), default=0)
    return f"des (0, {len(edges)}, {states})\n" + "".join(f'({s}, "{label}", {t})\n' for s, label, t in edges)


def sequence(*patterns):
    """A purpose that accepts after events that match these, in order."""
    steps = [(number, pattern, number + 1) for number, pattern in enumerate(patterns)]
    return aut(*steps, (len(patterns), "ACCEPT", len(patterns)))


def as_dict(edges, states):
    graph = {state: {} for state in range(states)}
    for source, label, target in edges:
        assert label not in graph[source], "not deterministic"
        graph[source][label] = target
    return graph


def tagged(graph):
    lts = graph.spelled("tgv")
    return as_dict(lts.edges(), lts.states)


def parsed(path):
    header, *lines = path.read_text(encoding="utf-8").splitlines()
    transitions, states = map(int, re.fullmatch(r"des \(0, (\d+), (\d+)\)", header).groups())
    assert transitions == len(lines)
    edges = [re.fullmatch(r'\((\d+), "(.*)", (\d+)\)', line).groups() for line in lines]
    return as_dict([(int(source), label, int(target)) for source, label, target in edges], states)


def difference(left, right):
    """A shortest trace after which two deterministic graphs offer different labels, with those labels."""
    seen, due = {(0, 0)}, deque([(0, 0, [])])
    while due:
        here, there, trace = due.popleft()
        if left[here].keys() != right[there].keys():
            return trace, sorted(left[here]), sorted(right[there])
        for label, target in left[here].items():
            if (pair := (target, right[there][label])) not in seen:
                seen.add(pair)
                due.append((*pair, [*trace, label]))
    return None


def offered(graph, *trace):
    state = 0
    for label in trace:
        state = graph[state][label]
    return set(graph[state])
