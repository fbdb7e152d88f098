"""Random models and purposes with variables, and their expansions: a plain purpose for each assignment."""

import itertools
import random
import re

from rpoo.purposes.building import parse_steps
from rpoo.purposes.purpose import Purpose, Reading
from rpoo.purposes.sequence import StepSequence
from rpoo.purposes.syntax import Source
from rpoo.purposes.vocabulary import Vocabulary

AGENTS = ["Agent#1", "Agent#2", "Agent#9"]
DOMAINS = {"$p": AGENTS, "$q": AGENTS, "$x": ["0", "1", "2", "9"]}
"""No event has the last value of each."""

EVENTS = [
    "boss:new {a}(*, $x, ...)",
    "new {a}",
    "go($x)",
    "Agent {a}:*",
    "Agent {a}:*.*($x, ...)",
    "Agent {a}:user.*($x)",
    "{a}:user.done($x)",
    "{a}:user.done",
    "Agent {a}:hub.* or Agent {a}:user.seen",
    "go($x) & new {a}",
    "exactly Agent {a}:*",
    "done(1)",
]
AVOIDED = [*EVENTS, "done(0)", "seen(1)", "note(0)", "go(1)"]
CONDITIONS = [
    "token {a}.at($x)",
    "exists Agent {a} and not token {a}.at(0)",
    "pending {a}:hub.note($x) or token {a}.at(1)",
    "link Agent {a} -> hub and token user.jobs($x)",
]
GUARDS = ["$p != $q", "$x == 1", "$p == $q"]


def random_errands(seed, *, ending=False):
    """Two agents, with two stages each. Unless they are `ending`, each name belongs to one agent."""
    chance = random.Random(seed)
    stages = ["do user!seen(job)", "do user!seen(0)", "do hub.note(job)", "do hub!note(1)", ""]
    first, second = chance.choices(stages, k=2)
    return f"""
        class Agent(user: User, job: int, hub: Hub) {{
          place at: int = 0
          transition first  {{ take at(0)  {first}  put at(1) }}
          transition second {{ take at(1)  {second}  put at(2) }}
          transition last   {{ take at(2)  do user!done(job) {"& end" * ending} }}
          transition never  {{ take at(3)  do user!seen(job) & hub.note(job) }}
        }}
        class Hub {{ transition hear {{ do agent?note(_) & -agent }} }}
        class Boss(hub: Hub) {{ transition hire {{ do user?go(job) & a = new Agent(user, job, hub) & -a }} }}
        environment class User(boss: Boss) {{
          place jobs: int = 0, {chance.randint(0, 1)}
          transition go {{ take jobs(job)  do boss!go(job) }}
          transition see {{ do _?seen(_) }}
          transition thank {{ do _?done(_) }}
        }}
        system {{ hub = Hub()  boss = Boss(hub)  user = User(boss) }}
    """


def random_purpose(seed):
    """It may use a variable too early, and so be an error."""
    chance = random.Random(seed)

    def pick(options):
        text = chance.choice(options).format(a=chance.choice(["$p", "$p", "$q"]))
        return text + f" when {chance.choice(GUARDS)}" * (chance.random() < 0.25 and " or " not in text)

    def step():
        is_condition = chance.random() < 0.2
        line = (
            f"reach {pick(CONDITIONS)}" if is_condition else chance.choice(["", "", "later "]) + pick(EVENTS)
        )
        return f"avoid {pick(AVOIDED)} {{\n{line}\n}}" if chance.random() < 0.3 else line

    lines = [f"avoid {pick(AVOIDED)}"] * (chance.random() < 0.25)
    return "\n".join(lines + [step() for _ in range(chance.randint(2, 4))]) + "\n"


def written_out(text, values):
    def decided(found):
        start, event, left, sign, right = found.groups()
        never = "exists Agent#99" if start == "reach " else "Agent#99:end"
        return start + (event if (left == right) == (sign == "==") else never)

    for name, value in values.items():
        text = re.sub(rf"(Agent )?\{name}", value, text)
    return re.sub(r"(?m)^(reach |later |avoid |)(.*) when (\S+) (..) (\S+)", decided, text)


class Expansion(Purpose):
    """It accepts once one of the plain purposes does, and refuses once all do."""

    def __init__(self, text, model, domains=DOMAINS):
        super().__init__()
        texts = {
            written_out(text, dict(zip(domains, values, strict=True))): None
            for values in itertools.product(*domains.values())
        }
        vocabulary = Vocabulary(model)
        self.copies = [StepSequence(parse_steps(Source("", each), vocabulary)) for each in texts]
        self.facts = [fact for copy in self.copies for fact in copy.facts]
        self.accepting, self.refusing = frozenset([1]), frozenset([2])
        self._numbers, self._events = {(0,) * len(texts): 0, "accept": 1, "refuse": 2}, {}
        self._states = list(self._numbers)

    def read(self, event):
        self._events[str(event)] = event
        return Reading(frozenset([str(event)]))

    def move(self, state, reading):
        return self._after(state, lambda copy, at: copy.step(at, self._events[min(reading.whole)]))

    def advance(self, state, holding):
        return self._after(state, lambda copy, at: copy.advance(at, holding))

    def ignores(self, event):
        return False

    def _after(self, state, move):
        if state in (1, 2):
            return state
        states = tuple(map(move, self.copies, self._states[state]))
        if any(at in copy.accepting for copy, at in zip(self.copies, states, strict=True)):
            return 1
        if all(at in copy.refusing for copy, at in zip(self.copies, states, strict=True)):
            return 2
        if states not in self._numbers:
            self._numbers[states] = len(self._states)
            self._states.append(states)
        return self._numbers[states]

    move_past_avoids = next_steps = doubts = None
