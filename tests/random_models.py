"""Random models that use the whole language, for property tests.

Some are unbounded, and a few meet a model error.
"""

import random

MESSAGES = {"ping": [], "num": ["int"], "meet": ["object"], "both": ["int", "object"]}
PLACES = {"a": None, "b": None, "n": "int", "r": "object"}


def random_model(seed, protocols=False):
    """With `protocols`, it also has ordered classes, `?*`, sends with `for`, `put each` and `empty p(x)`."""
    rng = random.Random(seed)
    names = ["S", "T", "E", "W"]
    messages = rng.sample(sorted(MESSAGES), rng.randint(1, 3))
    classes = "\n".join(random_class(rng, name, messages, protocols) for name in names)
    pending = rng.choice(["", "", "", f"pending e:s.{messages[0]}({constants(MESSAGES[messages[0]])})"])
    for message in rng.choices(messages, k=rng.randint(0, 3)) if protocols else ():
        pending += f"  pending t:s.{message}({constants(MESSAGES[message])})"
    peer = rng.choice(["s", "s", "t"])
    return f"{classes}\nsystem {{ s = S(e, t)  t = T(s, e)  e = E(s, {peer})  {pending} }}\n"


def random_dialogue(seed):
    """A small, bounded model whose environment sends bursts to ordered objects. Either side may use `?*`."""
    rng = random.Random(seed)
    messages = ["ping()", "num(0)", "num(1)"]

    def sends(targets, most):
        count = rng.randint(1, most)
        return [f"{rng.choice(targets)}{rng.choice('.......!')}{rng.choice(messages)}" for _ in range(count)]

    def transition(number, *clauses):
        return f"  transition t{number} {{ {'  '.join(clauses)} }}\n"

    def receive():
        return f"_?{rng.choice([*messages, 'num(_)', '*', '*'])}"

    def serving(number):
        actions = [receive(), *rng.choice([[], sends(["e"], 1), sends(["e"], 2)])]
        actions += ["end"] * (rng.random() < 0.1)
        mode = rng.choice(["", "", "take a", "take a  put b", "take b  put a"])
        return transition(number, mode, "do " + " & ".join(actions))

    def asking(number):
        burst = " & ".join(sends(["s", "s", "s", "t"], 3))
        return transition(number, rng.choice(["take a  put b", "take a  put b", "take b"]), f"do {burst}")

    def server(name, transitions):
        body = "".join(map(serving, range(transitions)))
        return f"class {name}(e: E) ordered {{\n  place a = 1  place b\n{body}}}\n"

    user = "".join(map(asking, range(rng.randint(2, 3)))) + transition(3, f"do {receive()}")
    system = server("S", rng.randint(2, 3)) + server("T", 1)
    option = rng.choice(["", "ordered "])
    return (
        f"{system}environment class E(s: S, t: T) {option}{{\n  place a = 1  place b\n{user}}}\n"
        "system { s = S(e)  t = T(e)  e = E(s, t) }\n"
    )


def random_connections(seed):
    """A small, bounded model whose events send bursts both ways, on two connections and the shared one."""
    rng = random.Random(seed)
    messages = ["ping()", "num(0)", "num(1)"]

    def sends(targets, most):
        return [f"{rng.choice(targets)}.{rng.choice(messages)}" for _ in range(rng.randint(1, most))]

    def serving(number):
        actions = " & ".join([f"_?{rng.choice([*messages, 'num(_)', '*'])}", *sends("ccdde", 4)])
        return f"  transition t{number} {{ {rng.choice(['', 'take a', 'take a  put b'])}  do {actions} }}\n"

    def client(name, options):
        burst = " & ".join(sends("s", 3)).replace(".", rng.choice("..!"), 1)
        reader = rng.choice(["", "", "transition hear { do _?ping() }", "transition hear { do _?* }"])
        ask = f"transition ask {{ take a  do {burst} }}"
        return f"environment class {name}(s: S) {options} {{ place a = 1  {ask}  {reader} }}\n"

    def order():
        return rng.choice(["", "", "ordered"])

    body = "".join(map(serving, range(rng.randint(2, 3))))
    return (
        f"class S(c: C, d: D, e: E) {order()} {{\n  place a = 1  place b\n{body}}}\n"
        f"{client('C', f'connected {order()}')}"
        "environment class D connected {}\n"
        "environment class E { transition hear { do _?* } }\n"
        "system { s = S(c, d, e)  c = C(s)  d = D()  e = E() }\n"
    )


def constants(types):
    return ", ".join("1" if kind == "int" else "t" for kind in types)


def random_class(rng, name, messages, protocols=False):
    kind = ProtocolTransition if protocols else Transition
    transitions = [kind(rng, name, messages).text(f"t{i}") for i in range(rng.randint(2, 4))]
    if protocols and rng.random() < 0.5:
        transitions.append("transition drain { do _?* }")
    option = "ordered " if protocols and rng.random() < 0.7 else ""
    return f"""{"environment " if name == "E" else ""}class {name}(x: object, y: object) {option}{{
  place a = {rng.choice([1, 1, 2])}
  place b = {rng.choice([0, 0, 1])}
  place fuel = {1 if name == "W" else rng.randint(1, 3)}
  place n: 0..2 = {rng.choice(["0", "1", "0, 1", "each [1, 1]"])}
  place r: object = {rng.choice(["x", "y", "x, y"])}
  {(chr(10) + "  ").join(transitions)}
}}"""


class Transition:
    def __init__(self, rng, owner, messages):
        self.rng = rng
        self.owner = owner
        self.messages = messages
        self.known = {"int": [], "object": ["x", "x", "y"]}
        self.variables = 0

    def maybe(self, chance):
        return self.rng.random() < chance

    def bind(self, kind):
        self.variables += 1
        self.known[kind].append(f"v{self.variables}")
        return f"v{self.variables}"

    def pattern(self, kind):
        if self.maybe(0.6):
            return self.bind(kind)
        return self.rng.choice(["_", "_", *self.known[kind], "1" if kind == "int" else "_"])

    def value(self, kind):
        if kind == "object":
            return self.rng.choice([*self.known[kind], "self"])
        base = self.rng.choice([*self.known[kind], "0", "1"])
        overflows = base.startswith("v") and self.maybe(0.35)
        return f"{base} + 1" if overflows else self.rng.choice([base, f"({base} + 1) % 3"])

    def arc(self, place, term):
        return f"{place}({term(PLACES[place])})" if PLACES[place] else place

    def text(self, name):
        rng = self.rng
        taken = rng.sample(sorted(PLACES), rng.choice([0, 1, 1, 1, 2]))
        clauses = [f"take {self.arc(place, self.pattern)}" for place in taken]
        if self.maybe(0.2):
            weight = rng.choice(["", "", "2 * "])
            clauses.append(f"read {weight}{self.arc(rng.choice(sorted(PLACES)), self.pattern)}")
        if self.maybe(0.1):
            clauses.append(f"empty {rng.choice(sorted(PLACES))}")
        receives = [self.receive() for _ in range(rng.choice([0, 0, 0, 1, 1, 1, 1, 2]))]
        if self.maybe(0.2):
            clauses.append(f"choose {self.bind('int')} in 0..1")
        if self.known["int"] and self.maybe(0.3):
            clauses.append(f"when {self.known['int'][-1]} {rng.choice(['<', '!=', '>='])} 1")
        others = [self.action() for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3]))]
        sends = sum("." in action for action in others)
        if any("new" in action for action in others) or (sends > len(receives) and self.maybe(0.97)):
            clauses.append("take fuel")
        actions = [*receives, *others] if self.maybe(0.8) else [*others, *receives]
        if actions:
            clauses.append("do " + " & ".join(actions))
        for place in taken:
            if self.maybe(0.85):
                place = place if PLACES[place] else rng.choice("ab")
                clauses.append(f"put {self.arc(place, self.value)}")
        return f"{'lazy ' if self.maybe(0.12) else ''}transition {name} {{ {'  '.join(clauses)} }}"

    def receive(self):
        message = self.rng.choice(self.messages)
        sender = self.pattern("object")
        return f"{sender}?{message}({', '.join(self.pattern(kind) for kind in MESSAGES[message])})"

    def action(self):
        rng = self.rng
        target = rng.choice(self.known["object"])
        if self.maybe(0.5 if self.owner == "W" else 0.03):
            return "end"
        if self.maybe(0.06):
            return f"-{target}"
        if self.owner in "ST" and self.maybe(0.2):
            arguments = f"{self.value('object')}, {self.value('object')}"
            return f"{self.bind('object')} = new W({arguments})"
        message = rng.choice(self.messages)
        arguments = ", ".join(self.value(kind) for kind in MESSAGES[message])
        return f"{target}{rng.choice('..!')}{message}({arguments})"


class ProtocolTransition(Transition):
    def text(self, name):
        clauses = []
        if self.maybe(0.2):
            clauses.append(f"empty n({self.rng.choice(['0', '1', '_free'])})")
        if self.maybe(0.15):
            clauses.append(f"take fuel  put each n({self.rng.choice(['[]', '[2, 2]', '0..1'])})")
        text = super().text(name)
        created = [line.split()[-1] for line in text.split(" = new")[:-1]]
        if self.maybe(0.15):
            clauses.append(
                f"empty r({self.rng.choice([o for o in self.known['object'] if o not in created])})"
            )
        return f"{text[:-1]} {'  '.join(clauses)} }}"

    def receive(self):
        return f"{self.pattern('object')}?*" if self.maybe(0.25) else super().receive()

    def action(self):
        if self.maybe(0.75):
            return super().action()
        message = self.rng.choice(self.messages)
        arguments = ", ".join(self.value(kind) for kind in MESSAGES[message])
        targets = ", ".join(self.rng.choices(self.known["object"], k=self.rng.randint(0, 2)))
        condition = self.rng.choice(["", "", " if o != y"])
        return f"o{self.rng.choice('..!')}{message}({arguments}) for o in [{targets}]{condition}"


def random_agents(seed):
    """A bounded model whose created agents work side by side, and meet at two shared servers."""
    rng = random.Random(seed)

    def pick(*options):
        return rng.choice(options)

    def stage(number):
        server, value = pick("a", "b"), pick("job", "job", "0")
        step = pick(
            f"do {server}.ask({value})",
            f"do {server}.ask({value})",
            f"do {server}!ask({value})",
            f"do {server}.note({value}, self)",
            "do _?answer(_)",
            f"do {server}?answer(x) & user.seen(job, x)",
            "do user.seen(job, 0)",
            "choose x in 0..1  put notes(x)",
            "",
            f"do -{server}",
        )
        lazy, back = pick("", "", "", "", "", "lazy "), pick(*[number + 1] * 9, number * (not step))
        return f"  {lazy}transition s{number} {{ take at({number})  {step}  put at({back}) }}\n"

    def server(name):
        serve = pick(
            "do who?ask(x) & who.answer(x)",
            "take free  do who?ask(x) & who.answer(x)  put free",
            "take count(n)  do who?ask(_) & who.answer(n)  put count((n + 1) % 2)",
            "do who?ask(x) & who.answer(x) & -who  put known(x)",
            "empty known(x)  do who?ask(x) & who.answer(x)  put known(x)",
        )
        other = pick(
            "do _?note(x, _)  put known(x)",
            "do _?note(x, who) & who.answer(x)",
            "take known(x)  do _?note(x, _)",
            "take free  do _?note(_, _)",
            "take free  do _?note(_, _) & end",
        )
        return (
            f"class {name} {pick('', '', 'ordered')} {{\n"
            "  place free = 1  place count: int = 0  place known: int\n"
            f"  transition serve {{ {serve} }}\n  transition other {{ {other} }}\n}}\n"
        )

    stages = rng.randint(2, 3)
    last = pick("user.done(job) & end", "user.done(job) & end", "user.done(job)", "end")
    listening = "transition hear { do _?* }"
    return (
        f"{server('A')}{server('B')}"
        "class Agent(user: User, job: int, a: A, b: B) {\n  place at: int = 0  place notes: int\n"
        f"{''.join(map(stage, range(stages)))}  transition last {{ take at({stages})  do {last} }}\n}}\n"
        "class Boss(a: A, b: B) { transition hire { do user?go(job) & _w = new Agent(user, job, a, b) } }\n"
        f"environment class User(boss: Boss) {pick('', '', 'connected')} {{ place jobs: int = 0, 1\n"
        f"  transition go {{ take jobs(job)  do boss{pick('.', '.', '!')}go(job) }}  {listening}\n}}\n"
        "system { a = A()  b = B()  boss = Boss(a, b)  user = User(boss) }\n"
    )
