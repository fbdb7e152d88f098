"""Generated expressions against the patterns that they stand for, on labels made to mislead."""

import random
from types import SimpleNamespace

import pytest

from rpoo.language.values import List, Ref, created_ref, system_ref
from rpoo.messages.message import SIGNS
from rpoo.purposes.expressions import Expressions
from rpoo.purposes.patterns import ANYTHING, ActionPattern, Equal, Items, OfClass, OfFamily
from rpoo.purposes.sequence import Actions, Step, StepSequence
from rpoo.purposes.translation import Translator
from rpoo.semantics.labels import Action, EventLabel

NAMED = [
    system_ref(name, cls) for name, cls in [("a", "A"), ("aa", "A"), ("h[1]", "H"), ("h['a:a.m() & ']", "H")]
]
REFS = [*NAMED, created_ref("W", 1), created_ref("W", 11)]
ATOMS = [1, 11, -1, "", "\\", "'", ") & a:a.m(", " & a:a.m() & ", "1,1", "[.*$^", '"\n', *REFS]
MODEL = SimpleNamespace(objects=[SimpleNamespace(ref=ref) for ref in NAMED], created_classes=set())


def random_values(chance, least=0, depth=2):
    def value():
        if depth == 0 or chance.random() < 0.6:
            return chance.choice(ATOMS)
        if chance.random() < 0.5:
            return random_values(chance, 2, depth - 1)
        return List(random_values(chance, 0, depth - 1))

    return tuple(value() for _ in range(chance.randint(least, 2)))


def random_action(chance):
    kind = chance.choice(["send", "send", "call", "receive", "new", "unlink", "end", "step"])
    actor = chance.choice(REFS)
    other = actor if kind in ("end", "step") else chance.choice(REFS[4:] if kind == "new" else REFS)
    name = chance.choice(["m", "mm"]) if kind in (*SIGNS, "step") else ""
    return Action(kind, actor, other, name, random_values(chance) if kind in (*SIGNS, "new") else ())


def blurred_items(chance, values, is_list=False):
    more = chance.random() < 0.3
    kept = values[: chance.randint(0, len(values))] if more else values
    return Items(tuple(blurred(chance, value) for value in kept), more, is_list)


def blurred(chance, value):
    if chance.random() < 0.5:
        return ANYTHING
    if isinstance(value, tuple | List):
        return blurred_items(chance, getattr(value, "items", value), isinstance(value, List))
    if isinstance(value, Ref) and chance.random() < 0.5:
        return OfFamily("h") if "[" in value.name else OfClass(value.class_name)
    return Equal(value)


def blurred_action(chance, action, exactly):
    actor = blurred(chance, action.actor)
    if chance.random() < 0.1:
        return ActionPattern(None, actor)
    if action.kind in ("end", "step"):
        return ActionPattern(action.kind, actor, name=action.name or None)
    name = chance.choice([action.name, None]) or None
    arguments = Items((), True) if action.kind == "unlink" else blurred_items(chance, action.arguments)
    return ActionPattern(action.kind, actor, blurred(chance, action.other), name, arguments, exactly)


def altered(chance, label):
    actions = list(label.actions)
    at = chance.randrange(len(actions))
    if chance.random() < 0.4:
        actions.insert(at + chance.randint(0, 1), random_action(chance))
    elif actions[at].kind in (*SIGNS, "new"):
        actions[at] = actions[at]._replace(arguments=random_values(chance))
    return EventLabel(tuple(actions))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_expressions_match_what_their_pattern_matches(seed):
    chance = random.Random(seed)
    answers = []
    for _ in range(60):
        label = EventLabel(tuple(random_action(chance) for _ in range(chance.choice([1, 1, 2]))))
        exactly = len(label.actions) > 1 and chance.random() < 0.5
        event = Actions(tuple(blurred_action(chance, action, exactly) for action in label.actions), exactly)
        purpose = StepSequence([Step((event,))])
        texts = Translator(MODEL).event(event.patterns, exactly=exactly)
        expressions = Expressions((text, None) for text in texts)
        others = [EventLabel((random_action(chance), random_action(chance))) for _ in range(10)]
        for tried in [label, *(altered(chance, label) for _ in range(20)), *others]:
            answers.append(purpose.step(0, tried) == 1)
            assert bool(expressions.matching(tried)) == answers[-1], f"{event} on {tried}"
    assert 0.2 < sum(answers) / len(answers) < 0.8
