"""Small symmetric nets: as PNML, at random, and explored by trying every binding."""

import itertools
import operator
from collections import Counter
from typing import NamedTuple

from tests.formats.plain_nets import arc, pnml, transition

TYPE = 'type="http://www.pnml.org/version-2009/grammar/symmetricnet"'


def term(tag, *parts, **attributes):
    written = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f"<{tag}{written}>{''.join(f'<subterm>{part}</subterm>' for part in parts)}</{tag}>"


def holding(tag, content):
    return f"<{tag}><text>unread</text><structure>{content}</structure></{tag}>" if content else ""


def sort(name):
    return term("usersort", declaration=name)


def every(name):
    return f"<all>{sort(name)}</all>"


def variable(name):
    return term("variable", refvariable=name)


def constant(name):
    return term("useroperator", declaration=name)


def times(count, *parts):
    return term("numberof", term("numberconstant", value=count), *parts)


def named(name, written):
    return f'<namedsort id="{name}" name="{name}">{written}</namedsort>'


def enumeration(name, **members):
    constants = "".join(term("feconstant", id=key, name=title) for key, title in members.items())
    return named(name, f"<cyclicenumeration>{constants}</cyclicenumeration>")


def declared(name, of):
    return f'<variabledecl id="{name}" name="{name}">{sort(of)}</variabledecl>'


def typed(name, of, marking=""):
    return f'<place id="{name}">{holding("type", sort(of))}{holding("hlinitialMarking", marking)}</place>'


def guarded(name, guard=""):
    return transition(name, holding("condition", guard))


def flow(source, target, inscription):
    return arc(source, target, holding("hlinscription", inscription))


def net(declarations, *lines):
    """The declarations are on line 3, and the rest follows."""
    return pnml(
        "\n".join([holding("declaration", f"<declarations>{declarations}</declarations>"), *lines]), TYPE
    )


COLOURS = {"E": ["a", "take", "x"], "N": [-1, 0], "K": [4, 5, 6], "D": ["dot"], "B": ["false", "true"]}
PRODUCTS = {"EN": ("E", "N"), "KDB": ("K", "D", "B")}
COLOURS |= {name: list(itertools.product(*map(COLOURS.get, parts))) for name, parts in PRODUCTS.items()}
RANGE = '<finiteintrange start="-1" end="0"/>'
GROUPS = {"low": ["a", "x"], "high": ["take"]}
VARIABLES = {"x": "E", "y": "E", "n": "N", "k": "K", "on": "B", "pair": "EN"}
DECLARATIONS = "".join(
    [
        *(declared(name, of) for name, of in VARIABLES.items()),
        *(
            named(name, f"<productsort>{''.join(map(sort, of))}</productsort>")
            for name, of in PRODUCTS.items()
        ),
        enumeration("E", **{f"c{name}": name for name in COLOURS["E"]}),
        enumeration("K", **{f"c{name}": name for name in COLOURS["K"]}),
        named("N", RANGE),
        named("D", "<dot/>"),
        named("B", "<bool/>"),
        f'<partition id="G" name="G">{sort("E")}',
        *(
            f'<partitionelement id="{name}">{"".join(constant(f"c{c}") for c in group)}</partitionelement>'
            for name, group in GROUPS.items()
        ),
        "</partition>",
    ]
)
COMPARISONS = {
    "equality": operator.eq,
    "inequality": operator.ne,
    "lessthan": operator.lt,
    "lessthanorequal": operator.le,
    "greaterthan": operator.gt,
    "greaterthanorequal": operator.ge,
}


class Term(NamedTuple):
    xml: str
    value: object  # A function of the binding.


def random_colour(chance, of, names):
    fitting = [name for name in names if VARIABLES[name] == of]
    if fitting and chance.random() < 0.6:
        name = chance.choice(fitting)
        return Term(variable(name), lambda binding: binding[name])
    if of in PRODUCTS:
        parts = [random_colour(chance, part, names) for part in PRODUCTS[of]]
        return Term(term("tuple", *(p.xml for p in parts)), lambda b: tuple(p.value(b) for p in parts))
    values = COLOURS[of]
    if of in "ENK" and chance.random() < 0.4:
        inner, (tag, step) = (
            random_colour(chance, of, names),
            chance.choice([("successor", 1), ("predecessor", -1)]),
        )
        return Term(
            term(tag, inner.xml), lambda b: values[(values.index(inner.value(b)) + step) % len(values)]
        )
    value = chance.choice(values)
    written = {
        "N": f'<finiteintrangeconstant value="{value}">{RANGE}</finiteintrangeconstant>',
        "D": "<dotconstant/>",
        "B": term("booleanconstant", value=value),
    }
    return Term(written.get(of, constant(f"c{value}")), lambda _: value)


def random_multiset(chance, of, names, depth=2):
    kind = chance.choice(
        ["one", "all", "add", "subtract", "times", "special"] if depth else ["one", "one", "all"]
    )
    if kind == "all":
        return Term(every(of), lambda _: Counter(COLOURS[of]))
    if kind == "special" and of == "E":
        group = chance.choice(list(GROUPS))
        return Term(constant(group), lambda _: Counter(GROUPS[group]))
    if kind == "special" and of in PRODUCTS:
        parts = [random_multiset(chance, part, names, depth - 1) for part in PRODUCTS[of]]
        return Term(
            term("tuple", *(part.xml for part in parts)),
            lambda b: Counter(itertools.product(*(part.value(b).elements() for part in parts))),
        )
    if kind in ("one", "special"):
        colour = random_colour(chance, of, names)
        return Term(colour.xml, lambda b: Counter([colour.value(b)]))
    left, right = (random_multiset(chance, of, names, depth - 1) for _ in range(2))
    if kind == "times":
        count = chance.randrange(3)
        return Term(times(count, left.xml), lambda b: Counter([*left.value(b).elements()] * count))
    combine = operator.add if kind == "add" else operator.sub
    return Term(term(kind, left.xml, right.xml), lambda b: combine(left.value(b), right.value(b)))


def random_guard(chance, names, depth=2):
    kind = chance.choice(["and", "or", "imply", "not", "group", "same", "compare"][0 if depth else 4 :])
    if kind == "group":
        colour, group = random_colour(chance, "E", names), chance.choice(list(GROUPS))
        left = chance.choice([colour.xml, term("partitionelementof", colour.xml, refpartition="G")])
        return Term(term("equality", left, constant(group)), lambda b: colour.value(b) in GROUPS[group])
    if kind in ("same", "compare"):
        of = "E" if kind == "same" else chance.choice("ENK")
        tag = "equality" if kind == "same" else chance.choice(list(COMPARISONS))
        sides = [random_colour(chance, of, names) for _ in range(2)]
        return Term(
            term(tag, *(side.xml for side in sides)),
            lambda b: COMPARISONS[tag](*(COLOURS[of].index(side.value(b)) for side in sides)),
        )
    left, right = (random_guard(chance, names, depth - 1) for _ in range(2))
    if kind == "not":
        return Term(term("not", left.xml), lambda b: not left.value(b))
    combine = {"and": operator.and_, "or": operator.or_, "imply": operator.le}[kind]
    return Term(term(kind, left.xml, right.xml), lambda b: combine(left.value(b), right.value(b)))


def shown(value):
    return f"({','.join(map(shown, value))})" if isinstance(value, tuple) else str(value)


def random_net(chance):
    """Its PNML, its first marking, and for each binding its label, what it takes and what it puts."""
    places = {f"p{at}": of for at, of in enumerate(chance.choices(list(COLOURS), [4, 1, 1, 1, 1, 3, 1], k=3))}
    lines, first, firings = (
        [typed("fuel", "D", times(2, "<dotconstant/>"))],
        Counter({("fuel", "dot"): 2}),
        [],
    )

    def tokens(arcs, binding):
        return Counter((place, c) for place, each in arcs for c in each.value(binding).elements())

    for name, of in places.items():
        parts = [Term(every(of), lambda _, of=of: Counter(COLOURS[of])), random_multiset(chance, of, [])]
        lines.append(typed(name, of, term("add", *(part.xml for part in parts))))
        first += tokens([(name, part) for part in parts], {})
    for name in ("t", "u"):
        names = chance.choice([["x", "y"], ["x", "y", "n"], ["x", "k", "on"], ["pair", "y"]])
        guard = random_guard(chance, names) if chance.random() < 0.6 else Term("", lambda _: True)
        takes, puts = (
            [(p, random_multiset(chance, places[p], names)) for p in chance.choices(list(places), k=2)]
            for _ in range(2)
        )
        puts += takes[: chance.randrange(2)]
        own = [guarded(name, guard.xml), arc("fuel", name)]
        own += [
            *(flow(p, name, each.xml) for p, each in takes),
            *(flow(name, p, each.xml) for p, each in puts),
        ]
        lines += own
        used = sorted(each for each in names if variable(each) in "".join(own))
        for values in itertools.product(*(COLOURS[VARIABLES[each]] for each in used)):
            binding = dict(zip(used, values, strict=True))
            label = ",".join(f"{key}={shown(value)}" for key, value in binding.items())
            taken = tokens(takes, binding) + Counter([("fuel", "dot")])
            if guard.value(binding):
                firings.append((f"{name}({label})" if used else name, taken, tokens(puts, binding)))
    return net(DECLARATIONS, *lines), first, firings


def space(first, firings):
    """The number of markings, and the label of each edge."""
    due, seen, labels = [first], {frozenset(first.items())}, []
    for marking in due:
        for label, taken, given in firings:
            if taken <= marking:
                labels.append(label)
                if (key := frozenset((after := marking - taken + given).items())) not in seen:
                    seen.add(key)
                    due.append(after)
    return len(seen), labels
