"""CTL by its definitions, on paths and sets. A formula is a tuple, and an atom is ("atom", text, test)."""

import itertools

UNARY = ("not", "EX", "AX", "EF", "AF", "EG", "AG")
BINARY = ("and", "or", "->", "EU", "AU")
TRUE = ("atom", "true", lambda node: True)


def random_formula(rng, atoms, depth):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice(atoms)
    operator = rng.choice(UNARY + BINARY)
    return (operator, *(random_formula(rng, atoms, depth - 1) for _ in range(1 + (operator in BINARY))))


def text(formula):
    operator, *parts = formula
    if operator == "atom":
        return f"({parts[0]})"
    if operator in UNARY:
        return f"{operator} {text(parts[0])}"
    left, right = map(text, parts)
    return f"{operator[0]}[{left} U {right}]" if operator[1] == "U" else f"({left} {operator} {right})"


def is_temporal(formula):
    return formula[0] != "atom" and (formula[0][0] in "AE" or any(map(is_temporal, formula[1:])))


class Checker:
    """A node is (state, the label that led to it). `edges` has each state's (label, target) pairs."""

    def __init__(self, edges, start):
        self.start = (start, None)
        nodes = [self.start, *((target, label) for row in edges.values() for label, target in row)]
        self.next = {node: [(target, label) for label, target in edges[node[0]]] for node in nodes}
        self._known = {}

    def holds(self, formula):
        if formula not in self._known:
            self._known[formula] = self._work_out(*formula)
        return self._known[formula]

    def _work_out(self, operator, *parts):
        everything = set(self.next)
        if operator == "atom":
            return set(filter(parts[1], everything))
        p, q = self.holds(parts[0]), self.holds(parts[-1])
        if operator in ("not", "and", "or", "->"):
            return {"not": everything - p, "and": p & q, "or": p | q, "->": (everything - p) | q}[operator]
        some = any if operator[0] == "E" else all

        def step(node, goal):
            return some(target in goal for target in self.next[node])

        if operator[1] == "X":
            return {node for node in everything if step(node, p)}
        found, before = (p if operator[1] == "G" else q), None
        while found != before:
            before = found
            if operator[1] == "G":
                found = {node for node in before if not self.next[node] or step(node, before)}
            else:
                inside = p if operator[1] == "U" else everything
                found = before | {node for node in inside if self.next[node] and step(node, before)}
        return found

    def shows(self, formula, wanted, path, loop=None):
        """Whether the path alone proves that the formula has this value at its start.

        In a lasso, the last node is that at position `loop` again.
        """

        def onwards(at):
            return [*range(at, len(path)), *(range(loop, at) if loop is not None else ())]

        def proves(formula, wanted, at):
            operator, *parts = formula
            node = path[at]
            if not is_temporal(formula):
                return (node in self.holds(formula)) == wanted
            if operator == "not":
                return proves(parts[0], not wanted, at)
            if operator == "->":
                return proves(("or", ("not", parts[0]), parts[1]), wanted, at)
            if operator in ("and", "or"):
                return (all if wanted == (operator == "and") else any)(proves(p, wanted, at) for p in parts)
            if operator[1] == "G":
                return proves(("AF" if operator == "EG" else "EF", ("not", parts[0])), not wanted, at)
            by_one_path = wanted == (operator[0] == "E")
            if operator[1] == "X":
                if not by_one_path:
                    return not self.next[node]
                following = [*range(at + 1, len(path)), *([loop + 1] if loop is not None else [])]
                return bool(following) and proves(parts[0], wanted, following[0])
            p, q = parts if operator[1] == "U" else (TRUE, parts[0])
            if not by_one_path:
                stuck = not self.next[node] or proves(p, False, at)
                return proves(q, wanted, at) and (wanted or stuck)
            for later in onwards(at):
                if wanted and proves(q, True, later):
                    return True
                if not proves(p if wanted else q, wanted, later):
                    return False
                if not wanted and (proves(p, False, later) or not self.next[path[later]]):
                    return True
            return not wanted and loop is not None

        return proves(formula, wanted, 0)

    def paths(self, length):
        paths = [[self.start]]
        for _ in range(length):
            paths = [[*path, node] for path in paths for node in self.next[path[-1]]]
        return paths

    def paths_with(self, labels):
        paths = [[self.start]]
        for label in labels:
            paths = [[*path, node] for path in paths for node in self.next[path[-1]] if node[1] == label]
        return paths

    def shortest(self, formula, wanted, below):
        """The length of the shortest path that shows it, if that is below this."""
        paths = itertools.chain.from_iterable(map(self.paths, range(below)))
        return next((len(path) - 1 for path in paths if self.shows(formula, wanted, path)), None)
