"""A plain reader of `.aut` files, which the compiled one is held to."""

import re

HEADER = re.compile(r"des *\( *(\d+) *, *(\d+) *, *(\d+) *\)".replace(" ", "[ \t]"), re.ASCII)
LINE = re.compile(r"\( *(\d+) *,(.*), *(\d+) *\) *,?".replace(" ", "[ \t]"), re.ASCII)


class RefusedError(Exception):
    """Its argument is the line."""


def plain_lines(data):
    """The initial state, and each transition with its line's number."""
    numbered = enumerate(re.split("\r\n|\r|\n", data.decode("utf-8-sig")), 1)
    (first, header), *body = [(n, line.strip(" \t")) for n, line in numbered if line.strip(" \t")]
    initial, transitions, states = map(int, HEADER.fullmatch(header).groups())
    lines = []
    for number, line in body:
        if not (found := LINE.fullmatch(line)) or max(int(found[1]), int(found[3])) >= states:
            raise RefusedError(number)
        label = found[2].strip(" \t")
        if re.fullmatch('".*"', label):
            label = label[1:-1]
        elif '"' in label:
            raise RefusedError(number)
        lines.append((int(found[1]), label, int(found[3]), number))
    if transitions not in (len(lines), len({line[:3] for line in lines})):
        raise RefusedError(first if len(lines) < transitions else lines[transitions][3])
    return initial, lines


def reachable(initial, edges):
    """The distinct edges that `initial` reaches, with their states numbered breadth first."""
    steps = {}
    for source, label, target, *_ in edges:
        steps.setdefault(source, {})[label, target] = None
    order, numbers, kept = [initial], {initial: 0}, []
    for state in order:
        for label, target in steps.get(state, ()):
            if target not in numbers:
                numbers[target] = len(order)
                order.append(target)
            kept.append((numbers[state], label, numbers[target]))
    return len(order), kept
