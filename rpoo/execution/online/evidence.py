"""What the runs that lead to one state say of the requirements, which are bits here."""

from __future__ import annotations

from typing import NamedTuple


class Met(NamedTuple):
    """The requirements that some runs have met: `surely` in all of them, and `perhaps` in any."""

    surely: int = 0
    perhaps: int = 0

    def plus(self, other: Met) -> Met:
        return Met(self.surely | other.surely, self.perhaps | other.perhaps)

    def either(self, other: Met) -> Met:
        """For these runs and the others together."""
        return Met(self.surely & other.surely, self.perhaps | other.perhaps)


class Evidence(NamedTuple):
    fired: Met = Met()
    """In the events that have ended."""
    observed: Met = Met()
    """Those of them with an output or a silence at their end, or later."""
    begun: Met = Met()
    """In the event with messages still to come."""
    unanswered: Met = Met()
    """Since the last input or observation."""
    answered: Met = Met()
    """What the last observation has put to the test, if no input has followed it."""

    def either(self, other: Evidence) -> Evidence:
        return self if self == other else Evidence(*map(Met.either, self, other))

    def before_input(self) -> Evidence:
        return self._replace(unanswered=Met(), answered=Met())

    def after_step(self, bits: int, *, is_output: bool, ends_event: bool) -> Evidence:
        fired, observed, begun, unanswered, answered = self
        begun = begun.plus(Met(bits, bits))
        if is_output:
            answered = unanswered.plus(begun)
        if not ends_event:
            return Evidence(fired, observed, begun, unanswered, answered)
        fired = fired.plus(begun)
        if is_output:
            return Evidence(fired, fired, answered=answered)
        return Evidence(fired, observed, Met(), unanswered.plus(begun), answered)

    def after_silence(self) -> Evidence:
        """Right after an output, it shows that this was the whole answer."""
        answered = self.unanswered if self.unanswered.perhaps else self.answered
        return Evidence(self.fired, self.fired, self.begun, Met(), answered)
