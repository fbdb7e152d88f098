"""What `rpoo suite` tells of the suite that it made. Nothing here loads numba."""

from __future__ import annotations

from rpoo._support.wording import counted, first_few
from rpoo.messages.waits import Wait, duration_text
from rpoo.semantics.samples import sample_fields, sample_lines
from rpoo.suites.suite import Guarantee, Suite

_EXAMPLES = 5


def summary_text(suite: Suite) -> str:
    lengths = [len(case.plan) for case in suite.cases]
    lines = [f"{counted(len(lengths), 'case')}, {counted(sum(lengths), 'step')}"]
    if len(lengths) > 1:
        lines[0] += f", at most {max(lengths):,} in one case"
    if suite.tick:
        ticks = sum(isinstance(label, Wait) for case in suite.cases for label in case.plan)
        lines[0] += f"; {counted(ticks, 'tick')} of {duration_text(suite.tick)}"
    if changes := suite.changes:
        parts = [f"kept {len(changes.kept):,}"]
        for word, names in ("added", changes.added), ("dropped", changes.dropped):
            parts += [f"{word} {', '.join(first_few(names, _EXAMPLES, 80))}"] * bool(names)
        lines.append("; ".join(parts))
    if coverage := suite.coverage:
        total = len(coverage.elements)
        covered = total - len(coverage.uncoverable)
        share = f" ({100 * covered // total}%)" if total else ""
        lines.append(f"{coverage.criterion}: {covered:,} of {total:,} covered{share}")
        for reason, elements in coverage.by_reason().items():
            lines.append(f"{len(elements):,} not covered, {reason}:")
            lines += [f"    {coverage.elements[element]}" for element in elements[:_EXAMPLES]]
            if len(elements) > _EXAMPLES:
                lines.append(f"    and {len(elements) - _EXAMPLES:,} more, which --json lists")
    if suite.guarantee:
        lines += _guarantee_lines(suite.guarantee)
    return "\n".join(lines + sample_lines(suite.sampled))


def _guarantee_lines(guarantee: Guarantee) -> list[str]:
    states, extra, obstacles, untold, pairs = guarantee
    if not obstacles:
        bound = f"{counted(states + extra, 'state')} ({states:,} and {extra:,} extra)"
        return [f"guarantee: it fails every wrong deterministic system of up to {bound}"]
    lines = [f"no guarantee for these {counted(states, 'state')}:", *(f"    {each}" for each in obstacles)]
    if untold:
        lines.append(f"{counted(untold, 'pair')} of states not told apart:")
        lines += [f"    {one}\n      and {other}" for one, other in pairs[:_EXAMPLES]]
    if untold > _EXAMPLES:
        listed = "which --json lists" if untold == len(pairs) else f"and --json lists the first {len(pairs)}"
        lines.append(f"    and {untold - _EXAMPLES:,} more, {listed}")
    return lines


def summary_fields(suite: Suite) -> dict[str, object]:
    fields: dict[str, object] = {
        "cases": len(suite.cases),
        "steps": sum(len(case.plan) for case in suite.cases),
    }
    if suite.tick:
        fields["tick"] = suite.tick / 1000
    if suite.changes:
        fields["update"] = suite.changes._asdict()
    if coverage := suite.coverage:
        fields["coverage"] = {
            "criterion": coverage.criterion,
            "covered": len(coverage.elements) - len(coverage.uncoverable),
            "total": len(coverage.elements),
            "uncovered": {
                reason: [coverage.elements[element] for element in elements]
                for reason, elements in coverage.by_reason().items()
            },
        }
    if guarantee := suite.guarantee:
        fields["guarantee"] = {
            "holds": not guarantee.obstacles,
            "states": guarantee.states,
            "extra_states": guarantee.extra_states,
            "obstacles": list(guarantee.obstacles),
            "pairs_not_told_apart": guarantee.untold,
            "not_told_apart": list(map(list, guarantee.first_untold)),
        }
    return fields | sample_fields(suite.sampled)
