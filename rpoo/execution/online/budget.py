"""How long an on-line test goes on."""

from __future__ import annotations

import math
from collections.abc import Callable

from rpoo._support.wording import counted
from rpoo.execution import defaults
from rpoo.ioco.timing import Timing


class Budget:
    """The first limit that is reached ends the test. With `seconds` alone, the steps have none.

    A step is an input, an output, a wait or a LOCK. `is_enough` may end the test sooner.
    """

    def __init__(
        self,
        steps: int | None,
        seconds: float | None,
        timing: Timing | None,
        clock: Callable[[], float],
        is_enough: Callable[[int], bool] = lambda steps: False,
    ) -> None:
        self.steps: float = steps or (math.inf if seconds else defaults.STEPS)
        self.seconds = seconds or (defaults.SECONDS if timing and not timing.is_virtual else math.inf)
        self._clock, self._began, self._is_enough = clock, clock(), is_enough

    def begin(self) -> None:
        """The seconds count from now."""
        self._began = self._clock()

    @property
    def seconds_spent(self) -> float:
        return self._clock() - self._began

    @property
    def seconds_left(self) -> float:
        return self.seconds - self.seconds_spent

    def is_spent(self, steps: int) -> bool:
        return self.is_at_limit(steps) or self._is_enough(steps)

    def is_at_limit(self, steps: int) -> bool:
        return steps >= self.steps or (self.seconds < math.inf and self.seconds_left <= 0)

    def progress(self, steps: int) -> str:
        of_steps = f"{steps:,} of {self.steps:,} steps" if self.steps < math.inf else counted(steps, "step")
        return of_steps + f", {self.seconds_spent:.0f} of {self.seconds:g} s" * (self.seconds < math.inf)

    def limit_at(self, steps: int) -> str:
        """The one that has ended the test, with its option."""
        if steps >= self.steps:
            return f"{counted(int(self.steps), 'step')} (--steps)"
        return f"{self.seconds:g} s (--seconds)"
