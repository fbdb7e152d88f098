"""Timed traces that a model allows, and damaged ones."""

from rpoo.messages.message import LOCK
from rpoo.messages.waits import WAIT, Wait, seconds_of, spell_seconds
from tests.connections import traces as untimed
from tests.timed.brute_force import TICK, Stamped

_EVENTS_PER_LINE, _MOST_AT_ONCE = 20, 150


def faithful(view, rng, length, gap=0):
    """A random run, as a tester would record it. Now and then it sends nothing for up to `gap` ticks."""
    return (_in_virtual_time if view.slack.is_virtual else _in_real_time)(_Walk(view, rng), rng, length, gap)


class _Walk:
    def __init__(self, view, rng):
        self.view, self.rng, self.state = view, rng, view.start
        self.naming = untimed.Naming(view, rng)
        self._pace, self._zeal = rng.choice([0.15, 0.3, 0.5]), rng.choice([0.1, 0.5, 0.9])

    def tick(self):
        """Lets a tick pass, or declines to."""
        later = self.view.tick(self.state)
        if later and self.rng.random() > self._pace:
            self.state = later
            return True
        return False

    def step(self, *, may_send=True):
        """Gives the line that the step shows, if any."""
        steps = sorted(self.view.steps(self.state), key=untimed.describe)
        inputs = [step for step in steps if step.seen and step.seen.is_input]
        own = [s for s in steps if s not in inputs and not (s.lazy and self.rng.random() > self._zeal)]
        if choices := own if not may_send or (own and self.rng.random() < 0.8) else inputs:
            seen, self.state, *_ = self.rng.choice(choices)
            return seen and self.naming.line(seen)
        return None


def _in_real_time(walk, rng, length, gap):
    latency = walk.view.slack.latency
    now = start = rng.randint(0, walk.view.slack.start_up)
    trace, last, idle_until = [], {}, 0
    for _ in range((_EVENTS_PER_LINE + 4 * gap) * length):
        if walk.tick():
            now += 1
            if len(trace) >= length:
                break
            if gap and now > idle_until and rng.random() < 0.4:
                idle_until = now + rng.randint(gap // 2, gap)
        elif line := walk.step(may_send=len(trace) < length and now >= idle_until):
            delay = rng.choice([0, latency, rng.randint(0, latency)])
            if not line.is_input:
                time = now + delay
            else:
                time = max(0, rng.randint(0, now) if now <= start + latency else now - delay)
            time = last[line[:2]] = max(time, last.get(line[:2], 0))
            trace.append(Stamped(time, line))
    trace = sorted((each for each in trace if each.time < now or walk.view.slack.latency == 0), key=_time)
    for time in {rng.randint(0, now) for _ in range(rng.choice([0, 1, 2]))} | {now}:
        trace.append(Stamped(time, LOCK))
    return sorted(trace, key=_time)


def _in_virtual_time(walk, rng, length, gap):
    """The tester mostly awaits LOCK before it goes on."""
    trace, now, view = [], 0, walk.view

    def settle():
        for _ in range(_MOST_AT_ONCE):
            if view.tick(walk.state) and rng.random() < 0.6:
                return True
            if line := walk.step(may_send=False):
                trace.append(Stamped(now, line))
        return False

    while settle() and len(trace) < 2 * length:
        trace.append(Stamped(now, LOCK))
        if rng.random() < 0.5:
            now += (ticks := rng.randint(1, gap) if gap else rng.choice([1, 1, 2, 3, 6]))
            trace.append(Stamped(now, WAIT))
            for _ in range(ticks):
                if not settle():
                    return trace
                walk.state = view.tick(walk.state)
        else:
            trace += [Stamped(now, line) for _ in range(rng.choice([1, 1, 2])) if (line := walk.step())]
    return trace + [Stamped(now, LOCK)] * bool(view.tick(walk.state))


def _time(stamped):
    return stamped.time


def damaged(trace, rng, *, is_virtual):
    trace, kind = list(trace), rng.choice(["shift", "shift", "gap", "gap", "lines", "lines", "swap"])
    at, by = rng.randrange(len(trace)), rng.choice([-3, -2, -1, -1, 1, 1, 2, 3, 5])
    if is_virtual and kind in ("shift", "gap"):
        at = rng.choice([at for at, each in enumerate(trace) if each.line == WAIT] or [len(trace)])
        kind = "gap"
    if kind == "shift":
        trace[at] = Stamped(max(0, trace[at].time + by), trace[at].line)
        return sorted(trace, key=_time)
    if kind == "gap":
        by = max(by, (trace[at - 1].time if at else 0) - trace[at].time) if at < len(trace) else 0
        return trace[:at] + [Stamped(time + by, line) for time, line in trace[at:]]
    messages = [at for at, each in enumerate(trace) if each.line not in (LOCK, WAIT)]
    if not messages:
        return trace
    at, other = rng.choice(messages), rng.choice(messages)
    line = trace[at].line
    if kind == "swap":
        trace[at], trace[other] = trace[at]._replace(line=trace[other].line), trace[other]._replace(line=line)
        return trace
    if (choice := rng.random()) < 0.65:
        del trace[at]
    if choice > 0.4 and trace:
        at = rng.randrange(len(trace))
        trace.insert(at + 1, Stamped(trace[at].time, line))
    return trace


def as_lines(trace, *, is_virtual):
    lines, before = [], 0
    for time, line in trace:
        text = Wait(seconds_of((time - before) * TICK)) if line == WAIT else untimed.as_text(line)
        lines.append(str(text) if is_virtual else f"@{spell_seconds(seconds_of(time * TICK))} {text}")
        before = time
    return lines
