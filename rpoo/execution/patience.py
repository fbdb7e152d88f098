"""How long to wait for a system, and what all the sessions of one run learn about that."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable

from rpoo._report import warn

DEFAULT_TIMEOUT = 1.0
LONG_WAIT = 2.0
FIRST_WAIT = 10.0
GUESSED_START_UP = 1.0
GRACE = 0.25
MOST_WAITING_IN_VAIN = 20.0


class Patience:
    """All in seconds. The long waits come on top of the timeout."""

    def __init__(self, timeout: float = DEFAULT_TIMEOUT, clock: Callable[[], float] = time.monotonic):
        self.timeout = timeout
        self.clock = clock
        self.before_failing = max(LONG_WAIT, 5 * timeout)
        self.before_failing_unheard = max(FIRST_WAIT, 10 * timeout)
        self.before_relying_on_silence = 4 * timeout
        self.for_another_lock = min(GRACE, timeout)
        self.start_up: float | None = None
        """The least time from a launch to a first line."""
        self.may_wait_for_start = True
        """Whether the next silence that matters, of a system that may be starting, gets the longest wait."""
        self.cancelled: threading.Event | None = None
        """Ends every session soon after it is set."""
        self.waiting_left = math.inf
        """For long waits that end in FAIL. After that, missing outputs are INCONCLUSIVE."""
        self._has_warned = False

    def note_start_up(self, seconds: float) -> None:
        if seconds < (self.before_failing_unheard if self.start_up is None else self.start_up):
            self.start_up = seconds

    def note_late_output(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(f"an output came after more than {self.timeout:g} s, which counts as LOCK; raise --timeout")
