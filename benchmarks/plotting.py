"""One bar for each goal: by how much it is met or missed."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from benchmarks.measuring import Goal


def plot(goals: Sequence[tuple[str, Goal]], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1 + 0.24 * len(goals)), layout="constrained")
    axes = figure.subplots()
    names = [f"{work.partition(':')[0].replace('`', '')}: {goal.name}" for work, goal in goals]
    margins = [goal.margin for _, goal in goals]
    colours = ["#3b7dd8" if margin >= 1 else "#d8642b" for margin in margins]
    bars = axes.barh(range(len(goals)), [margin - 1 for margin in margins], left=1, color=colours)
    axes.bar_label(
        bars, [f"{goal.found:,.3g} / {goal.target:,g}" for _, goal in goals], padding=3, fontsize=8
    )
    axes.set_yticks(range(len(goals)), names, fontsize=8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(min(*margins, 1) / 1.8, max(*margins, 1) * 1.8)
    axes.set_ylim(len(goals) - 0.4, -0.6)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("times better than the goal (labels: measured / goal)")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rpoo"}):
        figure.savefig(path, metadata={"Date": None})
