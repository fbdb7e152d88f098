"""Small nets: as PNML, at random, and explored by the firing rule as a textbook states it."""

from typing import NamedTuple
from xml.sax.saxutils import escape

import networkx

from rpoo.semantics.events import successors
from rpoo.semantics.objects import initial_configuration

NAMES = ["a", "a", "b c", "b_c", "take", "end", "in_a", "9", "_", "é", "x\"y'", "// }", "self", "Net", "?go"]


def pnml(body, attributes=""):
    return f'<pnml>\n<net id="n" {attributes}>\n{body}\n</net>\n</pnml>\n'


def text(tag, value):
    return f"<{tag}><text>{escape(str(value))}</text></{tag}>"


def place(identity, tokens=0, more=""):
    return f'<place id="{identity}">{text("initialMarking", tokens)}{more}</place>'


def transition(identity, more=""):
    return f'<transition id="{identity}">{more}</transition>'


def arc(source, target, more="", attributes=""):
    return f'<arc source="{source}" target="{target}" {attributes}>{more}</arc>'


class PlainNet(NamedTuple):
    places: list  # (name, tokens, capacity)
    labels: list
    arcs: list  # (kind, place, transition, weight)

    def pnml(self):
        lines = [
            place(f"p{at}", tokens, text("name", name) + text("capacity", capacity))
            for at, (name, tokens, capacity) in enumerate(self.places)
        ]
        lines += [transition(f"t{at}", text("name", label)) for at, label in enumerate(self.labels)]
        for kind, p, t, weight in self.arcs:
            ends = (f"t{t}", f"p{p}") if kind == "out" else (f"p{p}", f"t{t}")
            lines.append(arc(*ends, text("inscription", weight) + text("type", kind) * (len(kind) > 3)))
        return pnml("\n".join(lines))

    def fire(self, marking, fired):
        arcs = [(kind, p, weight) for kind, p, t, weight in self.arcs if t == fired]
        if any(
            (kind == "inhibitor" and marking[p] >= n) or (kind == "read" and marking[p] < n)
            for kind, p, n in arcs
        ):
            return None
        after = list(marking)
        for step in ("in", "reset", "out"):
            for p, weight in (arc[1:] for arc in arcs if arc[0] == step):
                after[p] = {"in": after[p] - weight, "reset": 0, "out": after[p] + weight}[step]
                if after[p] < 0:
                    return None
        return (
            None
            if any(0 < most < n for (_, _, most), n in zip(self.places, after, strict=True))
            else tuple(after)
        )

    def space(self, limit=60):
        """The markings and the set of (marking, transition, marking); None past the limit."""
        markings, edges = [tuple(tokens for _, tokens, _ in self.places)], set()
        for marking in markings:
            for fired in range(len(self.labels)):
                if (after := self.fire(marking, fired)) is not None:
                    edges.add((marking, fired, after))
                    markings += [after] * (after not in markings)
            if len(markings) > limit:
                return None
        return markings, edges


def random_net(rng, kinds=("read", "inhibitor", "reset"), capacities=(0, 0, 3, 4)):
    """A net with 4 to 60 markings."""
    while True:
        places = [
            (rng.choice(NAMES), rng.randint(0, 3), rng.choice(capacities)) for _ in range(rng.randint(2, 4))
        ]
        labels, arcs = rng.choices(NAMES, k=rng.randint(3, 6)), []
        for fired in range(len(labels)):
            for kind in rng.choices(["in", "out"] * 3 + list(kinds), k=rng.randint(1, 4)):
                weight = 1 if kind == "reset" else rng.choice([1, 1, 1, 2, 3, 4])
                arcs.append((kind, rng.randrange(len(places)), fired, weight))
        net = PlainNet(places, labels, arcs)
        if (space := net.space()) and len(space[0]) >= 4:
            return net


def model_edges(model):
    """The set of (configuration, the transition's number, configuration), and the first configuration."""
    (cls,) = model.classes.values()
    numbers = {each.name: number for number, each in enumerate(cls.transitions)}
    states, edges = [initial_configuration(model)], set()
    for state in states:
        for event, after in successors(model, state):
            edges.add((state, numbers[event.transitions[0][1].name], after))
            states += [after] * (after not in states)
    return edges, states[0]


def same_graph(first, second):
    """Each is (edges, initial state). Whether they are equal but for the states' names."""
    graphs = []
    for edges, initial in (first, second):
        graph = networkx.DiGraph()
        graph.add_node(initial, initial=True)
        for source, label, target in edges:
            graph.add_edge(source, target)
            graph.edges[source, target].setdefault("labels", set()).add(label)
        graphs.append(graph)
    return networkx.is_isomorphic(*graphs, node_match=dict.__eq__, edge_match=dict.__eq__)
