"""A monitor on a live oracle, which follows its purpose too."""

from __future__ import annotations

from rpoo.execution.monitor import Monitor, Silence
from rpoo.execution.positions import Edge
from rpoo.ioco.live_oracle import LiveOracle, Outlook
from rpoo.ioco.view import LOCK

_MARKS: tuple[Outlook, ...] = ("open", "refused", "accepted")


class LiveMonitor(Monitor):
    def __init__(self, oracle: LiveOracle) -> None:
        def guide(mark: int, edge: Edge) -> int:
            """A set that accepts or refuses is final."""
            return mark or decided_at_once or _MARKS.index(oracle.situation(edge.target).outlook)

        decided_at_once = _MARKS.index(oracle.situation(0).outlook)
        super().__init__(oracle, oracle.fixed_names, guide if oracle.purpose else None)
        self._decided_at_once = decided_at_once
        self.timed_out = False
        """Whether the last observation was a LOCK that took a timeout."""

    def observe(self, label: str, silence: Silence = Silence.SURE) -> bool:
        self.timed_out = label == LOCK and silence is Silence.TIMED
        return super().observe(label, silence)

    @property
    def outlook(self) -> Outlook:
        """Accepted if some reading is, and else as in the likeliest."""
        marks = [reading.mark or self._decided_at_once for reading in self.readings]
        return "accepted" if _MARKS.index("accepted") in marks else _MARKS[marks[0]]
