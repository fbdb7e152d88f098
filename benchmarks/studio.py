"""How long a step in the studio takes, from the click until the browser has painted its result."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.browser import LAPTOP, chromium, running_studio
from benchmarks.measuring import ROOT, Goal, Row, require

STEPS, SAMPLE = 1_000, 50

# The first event never finishes a review, so the run goes on while there are forwards left.
# A task that is posted from an animation frame runs once that frame is painted.
_STEP = """() => new Promise((resolve) => {
  const painted = () => setTimeout(() => resolve(performance.now() - started));
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(painted);
  }).observe(document.getElementById("length"), { childList: true });
  const started = performance.now();
  document.querySelector("#events .event").click();
})"""


def rows(scratch: Path) -> Iterator[Row]:
    model = ROOT / "models" / "conference.rpoo"
    with running_studio(model, "-D", f"FORWARDS={STEPS}") as address, chromium() as browser:
        page = browser.new_page(viewport=LAPTOP)
        page.goto(address)
        page.wait_for_selector("#events .event")
        times = [page.evaluate(_STEP) for _ in range(STEPS)]
        require(page.inner_text("#length"), f"{STEPS:,} events")
    for last in (SAMPLE, STEPS):
        sample = times[last - SAMPLE : last]
        yield Row(
            f"`studio`: steps {last - SAMPLE + 1:,} to {last:,} of the conference model, click to screen",
            f"median {statistics.median(sample):.0f} ms, slowest {max(sample):.0f} ms",
            goals=[Goal("ms for the slowest", max(sample), 100, at_most=True)],
        )
