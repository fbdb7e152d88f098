"""Warnings about timers that nothing waits for, and about waiting for a timer that nothing starts."""

from __future__ import annotations

from rpoo.language import nodes as s
from rpoo.language.problems import Problems
from rpoo.language.program import Program


def warn_of_timers(program: Program, problems: Problems) -> None:
    for cls in program.classes.values():
        if not problems.faulty.isdisjoint(cls.all(s.Transition)):
            continue
        starting = [(arc.place.text, arc.after) for arc in cls.parts_of(s.Put) if arc.after]
        waiting = [arc for arc in cls.parts_of(s.Take) if arc.due]
        timed, awaited = {place for place, _ in starting}, {arc.place.text for arc in waiting}
        for arc in waiting:
            if arc.place.text not in timed:
                problems.warn(
                    f"no `put` on `{arc.place.text}` has an `after`, so its tokens are due at once",
                    arc.at,
                )
        for place, after in starting:
            if place not in awaited:
                problems.warn(
                    f"no arc waits for this timer: only `take due {place}` and `read due {place}` would",
                    after.at,
                )
