"""What `rpoo compare` found, as a table, JSON and CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from rpoo._support.wording import counted, first_few
from rpoo.mutation.mutants import Mutant
from rpoo.semantics.samples import Sampled, sample_fields, sample_lines

MUTANTS = "mutants"
MEASURES = {
    "coverage": "coverage %",
    "score": "score %",
    "cases": "cases",
    "steps": "steps",
    "seconds": "seconds",
}

_DECIMALS = {"coverage": 1, "score": 1, "seconds": 2}
_MOST_NAMED = 3
_MOST_GROUPS = 3


class Trial(NamedTuple):
    """One strategy with one seed, which is None if it makes no random choice."""

    seed: int | None
    coverage: float
    killed: tuple[str, ...]
    undecided: int
    cases: int
    steps: int
    seconds: float


class Row(NamedTuple):
    parts: tuple[str, ...]
    trials: Sequence[Trial]
    """None at all if a suite could not be made within the limits."""

    @property
    def name(self) -> str:
        return "+".join(self.parts)

    @property
    def killed(self) -> set[str]:
        return {name for trial in self.trials for name in trial.killed}


@dataclass(frozen=True)
class Comparison:
    model: str
    mutants: Sequence[Mutant]
    conforming: int
    rows: Sequence[Row]
    uioco: bool
    sampled: Sequence[Sampled] = ()

    @property
    def exit_status(self) -> int:
        return 0 if all(row.trials for row in self.rows) else 3

    def values(self, row: Row, measure: str) -> list[float]:
        """One of `MEASURES`, for each seed."""
        return [self._measured(trial)[measure] for trial in row.trials]

    def only(self, row: Row) -> list[Mutant]:
        """What no row kills that shares no part with this one. `mutants`, made to kill all, is no rival."""
        rivals = [each for each in self.rows if not {MUTANTS, *row.parts} & set(each.parts)]
        names = row.killed.difference(*(rival.killed for rival in rivals))
        return [mutant for mutant in self.mutants if mutant.id in names]

    def _measured(self, trial: Trial) -> dict[str, float]:
        killable = len(self.mutants) - self.conforming
        return {
            "coverage": round(trial.coverage, 2),
            "score": round(100 * len(trial.killed) / killable, 2) if killable else 100,
            "killed": len(trial.killed),
            "alive": killable - len(trial.killed) - trial.undecided,
            "undecided": trial.undecided,
            "cases": trial.cases,
            "steps": trial.steps,
            "seconds": round(trial.seconds, 3),
        }

    def fields(self) -> dict[str, object]:
        strategies = [
            {
                "strategy": row.name,
                "trials": [{"seed": trial.seed, **self._measured(trial)} for trial in row.trials],
                "only": [mutant.id for mutant in self.only(row)],
            }
            for row in self.rows
        ]
        return {
            "mutants": len(self.mutants),
            "conforming": self.conforming,
            "relation": "uioco" if self.uioco else "ioco",
            "strategies": strategies,
            **sample_fields(self.sampled),
        }

    def csv(self) -> str:
        text = io.StringIO()
        columns = "strategy seed coverage score killed alive undecided cases steps seconds only"
        writer = csv.DictWriter(text, columns.split(), lineterminator="\n")
        writer.writeheader()
        for row in self.rows:
            only = {mutant.id for mutant in self.only(row)}
            for trial in row.trials:
                alone = len(only.intersection(trial.killed))
                writer.writerow(
                    {"strategy": row.name, "seed": trial.seed, **self._measured(trial), "only": alone}
                )
        return text.getvalue()

    def __str__(self) -> str:
        table = [["strategy", *MEASURES.values(), "only"]]
        for row in self.rows:
            cells = [_spread(self.values(row, each), each) for each in MEASURES]
            table.append([row.name, *cells, f"{len(self.only(row)):,}" if row.trials else "-"])
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table]
        lines.append(
            f"{counted(len(self.mutants), 'mutant')}, of which the score leaves out the {self.conforming:,} "
            f"conforming{' by uioco' if self.uioco else ''}"
        )
        if most := max((trial.undecided for row in self.rows for trial in row.trials), default=0):
            lines[-1] += f"; up to {most:,} undecided count as not killed"
        for killers, found in self._rare_kills():
            titles = first_few([mutant.title for mutant in found], _MOST_NAMED, 100)
            verb = "kill" if killers[1:] else "kills"
            lines.append(f"only {', '.join(killers)} {verb} {', '.join(titles)}")
        return "\n".join(lines + sample_lines(self.sampled))

    def _rare_kills(self) -> list[tuple[tuple[str, ...], list[Mutant]]]:
        """The mutants that the fewest rows kill, by those rows: all that one row alone kills, and a few more.

        A row is not named beside one that it contains, and `mutants` only where no other row kills.
        """
        kills = [(row, row.killed) for row in self.rows]
        groups: dict[tuple[str, ...], list[Mutant]] = {}
        for mutant in self.mutants:
            rows = [row for row, killed in kills if mutant.id in killed]
            if 0 < len(rows) < sum(bool(row.trials) for row in self.rows):
                rows = [row for row in rows if MUTANTS not in row.parts] or rows
                least = [row for row in rows if not any({*each.parts} < {*row.parts} for each in rows)]
                groups.setdefault(tuple(row.name for row in least), []).append(mutant)
        rarest = sorted(groups.items(), key=lambda group: len(group[0]))
        return [
            (killers, found)
            for at, (killers, found) in enumerate(rarest)
            if len(killers) == 1 or (at < _MOST_GROUPS and 2 * len(killers) <= len(self.rows))
        ]


def figure_text(value: float, measure: str) -> str:
    return f"{value:,.{_DECIMALS.get(measure, 0)}f}"


def _spread(values: Sequence[float], measure: str) -> str:
    """The mean, then the least and the most if they differ."""
    if not values:
        return "-"
    mean, least, most = (figure_text(pick(values), measure) for pick in (fmean, min, max))
    return mean if least == most else f"{mean} ({least}-{most})"
