"""Random servers with timers. In a line of a class, `@` stands for the number of a timer's place."""

import random
from itertools import count

_HEADS = {
    "Server": "class Server(w: object)",
    "Worker": "class Worker",
    "Client": "environment class Client(s: object)",
    "Guest": "environment class Guest(s: object) connected",
    "Lobby": "environment class Lobby(s: object)",
    "Watcher": "environment class Watcher",
}
_KEYS = {"": "", "(who)": ": object", "(y)": ": 0..1"}
"""How a request tells a place's tokens apart, and the type of that place."""


def timed_model(seed, *, is_served=False, unit=100, is_small=False):
    """Its durations are multiples of `unit` ms.

    With `is_served`, the system takes each input at any time, and does not need the environment's half.
    One that `is_small` has one kind of timer, so that it has few states and a suite.
    """
    rng = random.Random(seed)
    texts = (_Builder(rng, is_served, unit).text(is_small) for _ in count())
    return next(text for text in texts if "after" in text)


def periodic_model(seed):
    """Beside its other timers, some go round in silence."""
    return _Builder(random.Random(seed), False, 100).periodic_text()


def tangled_model(seed):
    """Its silent cycles depend on other timers, restart them, or may wait."""
    return _Builder(random.Random(seed), False, 100).tangled_text()


class _Builder:
    def __init__(self, rng, is_served, unit):
        self.rng, self.is_served, self.unit = rng, is_served, unit
        self.lines = {name: [] for name in _HEADS}
        self.serial, self.number, self.requests = count(), 0, []
        self.calling = rng.choice([0, 0.5, 1, 1])
        self.asker = "Guest" if self.maybe(0.15) and not is_served else "Client"
        self.is_connected = self.asker == "Guest" or self.maybe(0.6)
        self.has_questions = self.maybe(0.15) and not is_served
        """Whether an event may be an output and the tester's answer."""

    def text(self, is_small):
        for number in range(1 if is_small else self.rng.choice([1, 1, 2, 2, 3])):
            self.number = number
            self.rng.choice([self.lease] * 5 + [self.pile, self.pile, self.worker, self.beat])()
        return self.whole()

    def periodic_text(self):
        for number in range(count := self.rng.choice([1, 1, 2, 2, 3])):
            self.number = number
            self.sweep(self.rng.choice([1, 1, 2, 3][: 5 - count]))
        self.number, self.unit = count, self.unit * self.rng.choice([1, 5, 8])
        self.rng.choice([self.lease, self.lease, self.beat])()
        return self.whole()

    def tangled_text(self):
        self.add("Server", "place p@")
        self.add("Server", "place q@")
        self.add("Server", "place fresh@ = 1")
        self.rng.choice([self.watchdog, self.retries, self.chore, self.choice, self.sweeper])()
        cases = [("read p@", ""), ("empty p@", "")]
        if self.maybe(0.5):  # It tells the phase.
            cases = [("read q@", ""), ("empty q@", "")]
        self.request("ask", *cases)
        self.number, self.unit = 1, self.unit * self.rng.choice([1, 5, 8])
        if "p1" in "".join(self.lines["Server"]):
            self.add("Server", "place p@")
            late = f"put p@ after {self.unit}ms..{self.unit * self.rng.choice([1, 5])}ms"
            self.request("set", ("empty p@", late), ("take p@", late))
        else:
            self.rng.choice([self.lease, self.beat])()
        return self.whole()

    def whole(self):
        self.ask()
        objects = ["s = Server(w)", "w = Watcher()"]
        if self.asker == "Guest":
            self.add("Lobby", f"place room = {self.rng.choice([1, 2])}")
            self.fire("Lobby", "take room  do g = new Guest(s) & -g")
            objects.append("lobby = Lobby(s)")
        else:
            objects += [f"{name} = Client(s)" for name in "ab"[: self.rng.choice([1, 1, 2])]]
        heads = dict(_HEADS)
        heads["Server"] += " ordered" * self.maybe(0.5)
        for name in ("Client", "Watcher"):
            if self.is_connected:
                heads[name] += " connected"
            elif self.is_served or self.maybe(0.3):
                self.fire(name, "do _?*")
        classes = [
            "\n".join([f"{head} {{", *(f"  {line}" for line in self.lines[name]), "}"])
            for name, head in heads.items()
            if self.lines[name] or name in ("Watcher", self.asker)
        ]
        classes += ["type Small = 0..3"] * any("Small" in each for each in classes)
        return "\n".join([*classes, f"system {{ {'  '.join(objects)} }}\n"])

    def maybe(self, chance):
        return self.rng.random() < chance

    def add(self, owner, line):
        self.lines[owner].append(line.replace("@", str(self.number)))

    def fire(self, owner, clauses, *, lazy=False):
        self.add(owner, f"{'lazy ' * lazy}transition t{next(self.serial)} {{ {clauses.strip()} }}")

    def after(self, *, least=0, has_y=False):
        low = max(least, self.rng.choice([0, 1, 2, 2, 3, 3, 4, 5]))
        bounds = dict.fromkeys([low, low + self.rng.choice([0, 0, 1, 2])])
        if has_y and self.maybe(0.3):
            return "after " + "..".join(f"({each} + 2 * y) * {self.unit}ms" for each in bounds)
        return "after " + "..".join(f"{each * self.unit}ms" for each in bounds)

    def request(self, name, *cases):
        """Each case is a pair: the clauses before the actions, and those after."""
        self.requests.append(f"{name}{self.number}")
        is_answered = self.maybe(0.75)
        if len(cases) > 1 and not self.is_served and self.maybe(0.08):
            cases = cases[:-1]
        for number, (before, later) in enumerate(cases):
            answer = f" & who.done@({number})" * is_answered + f" & w.note@({number})" * self.maybe(0.1)
            self.fire("Server", f"{before}  do who?{name}@(y){answer} {later}")

    # What the system does with timers

    def lease(self):
        """At most one token for each key."""
        key = self.rng.choice(list(_KEYS))
        token = f"p@{key}"
        self.add("Server", f"place p@{_KEYS[key]}")
        start = f"put {token} {self.after(has_y=True)}"
        again = [(f"take {token}", start)] * 3 + [(f"read {token}", ""), (f"take {token}", "")]
        again += [(f"take {token}", f"put {token}"), (f"take {token}", f"{start} if y == 1")]
        self.request("set", (f"empty {token}", start), self.rng.choice(again))
        if self.maybe(0.5):
            self.request("ask", (f"{self.rng.choice(['take', 'read'])} {token}", ""), (f"empty {token}", ""))
        self.expire(key)

    def pile(self):
        """Equal tokens, of which a request cancels any one."""
        self.add("Server", "place p@")
        self.add("Server", f"place room@ = {self.rng.choice([2, 2, 3])}")
        start = f"put p@ {self.after(has_y=True)}"
        if self.maybe(0.25):
            start = f"put 2 * p@ {self.after()}" if self.maybe(0.5) else f"{start}, p@ {self.after()}"
            self.lines["Server"][-1] = f"place room{self.number} = 1"
        self.request("add", ("take room@", start), ("empty room@", ""))
        if self.maybe(0.6):
            self.request(
                "drop", ("take p@", "put room@" * ("2 *" not in start and "," not in start)), ("empty p@", "")
            )
        self.expire("")

    def expire(self, key):
        token, to = f"p@{key}", "who" if key == "(who)" else "w"
        say = f"do {to}.over@({'y' * (key == '(y)')})"
        if self.maybe(0.15):
            say = f"choose id: {'int' if self.is_served else 'Small'}  do {to}.number@(id)"
        kind = self.rng.choice(["say"] * 4 + ["silent", "lazy", "periodic", "chain", "input", "two"])
        kind = "question" if self.has_questions and self.maybe(0.6) else kind
        if kind == "input":
            self.request("get", (f"take due {token}", ""), (f"empty {token}", ""), (f"read {token}", ""))
        elif kind == "periodic":
            is_silent = self.maybe(0.25)
            later = self.after(least=int(self.is_served or not is_silent) * 2)
            self.fire("Server", f"take due {token}  {say * (not is_silent)}  put {token} {later}")
        elif kind == "question":
            self.fire("Server", f"take due {token}  do w!sure@()")
            self.fire("Watcher", "do s?sure@() & s.yes@()")
            self.fire("Server", f"do _?yes@() & w.fine@()  {f'put p@ {self.after(least=2)}' * (not key)}")
        elif kind == "chain":
            self.add("Server", "place q@")
            self.fire("Server", f"take due {token}  empty q@  {say * self.maybe(0.5)}  put q@ {self.after()}")
            self.fire("Server", "take due q@  do w.last@()")
        else:
            more = " & w.also@()" * (kind == "two")
            self.fire("Server", f"take due {token}  {say * (kind != 'silent')}{more}", lazy=kind == "lazy")

    def worker(self):
        """A created object has the timer, and may end before it is due."""
        if not self.lines["Worker"]:
            self.add("Worker", "place job: object")
            self.fire("Worker", f"do _?go(who, y)  put job(who) {self.after(has_y=True)}")
            self.fire(
                "Worker", "take due job(who)  do who.ready()" + self.rng.choice(["", " & who.by(self)"])
            )
            self.fire("Worker", "do _?stop() & end")
        self.add("Server", "place held@: Worker")
        self.add("Server", "place room@ = 2")
        hire = f"& k = new Worker() & k{self.rng.choice('!!.')}go(who, y)  put held@(k)"
        stop = ("take held@(k)", f"& k{self.rng.choice('!!.')}stop()")
        self.request("job", ("take room@  empty held@", hire), stop, ("empty room@  empty held@", ""))

    def beat(self):
        """A timer that runs from the start."""
        self.add("Server", "place fresh@ = 1")
        self.add("Server", "place p@")
        hello = "do w.hello@()" * self.maybe(0.5)
        self.fire("Server", f"take fresh@  {hello}  put p@ {self.after()}", lazy=self.maybe(0.1))
        self.request("ask", ("read p@", ""), ("empty p@", ""))
        self.expire("")

    def sweep(self, phases):
        """A silent cycle, whose phase a request tells. Something else may happen in one phase only."""
        lows = [self.rng.choice([1, 1, 2, 3, 0][: 4 + bool(phase)]) for phase in range(phases)]
        starts = [
            f"put p@({phase}) after {low * self.unit}ms..{(low + self.maybe(0.25)) * self.unit}ms"
            for phase, low in enumerate(lows)
        ]
        self.add("Server", "place p@: int")
        self.add("Server", "place fresh@ = 1")
        if self.maybe(0.7):
            self.fire("Server", f"take fresh@  {starts[0]}")
        else:
            self.request("start", ("take fresh@", starts[0]), ("empty fresh@", ""))
        for phase in range(phases):
            self.fire("Server", f"take due p@({phase})  {starts[(phase + 1) % phases]}")
        self.request("ask", *((f"read p@({phase})", "") for phase in range(phases)), ("empty p@(_)", ""))
        if self.maybe(0.2):
            self.add("Server", "place once@ = 1")
            arcs = self.rng.choice(["read p@(0)", "read due p@(0)", "read due p@(0), due p0(0)"])
            self.fire("Server", f"take once@  {arcs}  do w.seen@()", lazy=self.maybe(0.7))

    def brief(self, least=1):
        low = least + self.rng.choice([0, 0, 1])
        return f"after {low * self.unit}ms..{(low + self.maybe(0.25)) * self.unit}ms"

    def watchdog(self):
        start = f"put p@ {self.brief()}, q@ {self.brief(self.rng.choice([2, 4]))}"
        self.fire("Server", f"take fresh@  {start}")
        self.fire("Server", f"take due p@, q@  {start}")
        self.fire("Server", "take due q@  do w.bark@()")

    def retries(self):
        again = f"put p@ {self.brief()}"
        start = f"{again}, q@ {self.brief(2)}"
        self.add("Server", "place r@")
        self.fire("Server", f"take fresh@  {start}")
        self.fire("Server", f"take due p@  read q@  {again}")
        self.fire("Server", f"take due q@, p@  put r@ {self.brief()}")
        self.fire("Server", f"take due r@  {start}")

    def chore(self):
        again = f"put p@ {self.brief()}"
        self.fire("Server", f"take fresh@  {again}")
        self.fire("Server", f"take due p@  {again}")
        self.fire("Server", f"empty q@  put q@ {self.brief()}", lazy=True)
        self.fire("Server", "take due q@")

    def choice(self):
        starts = f"put p@ {self.brief(2)}", f"put q@ {self.brief(self.rng.choice([2, 4]))}"
        self.fire("Server", f"take fresh@  {starts[0]}")
        self.fire("Server", f"take due q@  {starts[0]}")
        for start in starts:
            self.fire("Server", f"take due p@  {start}")

    def sweeper(self):
        """Only a sweep tells that the next timer has run out."""
        again = f"put p@ {self.brief(2)}"
        self.fire("Server", f"take fresh@  {again}")
        self.fire("Server", f"take due p@  empty q@  {again}")
        self.fire("Server", "take due p1  put q@")
        self.fire("Server", "read due p@  take q@  do w.swept@()")

    # The environment

    def ask(self):
        asker, is_paced = self.asker, self.maybe(0.15)
        if is_paced:
            self.add(asker, "place pause = 1")
        for name in self.requests:
            sign = "!" if self.maybe(self.calling) else "."
            choice, y = ("choose y in 0..1", "y") if self.maybe(0.5) else ("", self.rng.choice("01"))
            sends = f"s{sign}{name}({y})"
            if sign == "." and not (self.is_served or self.has_questions) and self.maybe(0.15):
                sends += f" & s.{name}(0)"
            if is_paced and self.maybe(0.7):
                self.fire(asker, f"take due pause  {choice}  do {sends}  put pause {self.after()}")
            elif sign == ".":  # Or its mailbox would have no bound.
                self.add(asker, f"place credit_{name} = 2")
                self.fire(asker, f"take credit_{name}  {choice}  do {sends}")
            else:
                self.fire(asker, f"{choice}  do {sends}")
        if self.is_connected and not self.is_served and self.maybe(0.6 if asker == "Guest" else 0.1):
            self.fire(asker, "do s!bye() & end")
            self.fire("Server", "do who?bye()" + " & w.left()" * self.maybe(0.5))
