// The Run panel: verdicts on the real system.

import { act, showPanel } from "./api.js";
import { $, counted, hint, html, put, redraw } from "./dom.js";
import { save } from "./files.js";
import { drawJob, resultOf } from "./jobs.js";
import { allowedHere } from "./merge.js";

export function drawRun({ system, cases, trial }) {
  const advice = "To run tests here, start the studio with --sut, --tcp or --adapter. The page cannot name a system.";
  put($("system"), system ? html("pre", { class: "code" }, system) : hint(advice));
  $("run-note").textContent = cases ? counted(cases, "selected case") : "Select cases under Generate.";
  $("run-cases").disabled = !system || !cases;
  $("run-online").disabled = !system;
  drawJob("run", trial, "report");
  const shown = trial?.running ? trial : resultOf(trial);
  redraw("verdicts", [shown?.verdict, shown?.cases, trial?.failed], () =>
    shown ? [trial.failed && hint("The last run gave no verdict. This is the one before."), report(shown)] : hint("Nothing was run yet."));
}

const badge = (verdict) => html("span", { class: ["verdict", verdict] }, verdict);

function report({ verdict, counts, coverage, transitions, cases, unlisted }) {
  const tally = Object.entries(counts).map(([each, count]) => `${count} ${each}`).join(", ");
  const reached = transitions
    ? `${transitions.reached.length} of ${transitions.reached.length + transitions.missed.length} transitions`
    : coverage?.total > 0 && `${coverage.reached} of ${coverage.total} ${coverage.criterion}`;
  return [
    html("h2", {}, verdict ? badge(verdict) : "Running…", ` ${tally}`, reached && `; ${reached} reached`),
    html("table", {}, cases.map(row)),
    unlisted > 0 && hint(`The report has ${counted(unlisted, "more case")}.`),
  ];
}

function row({ name, verdict, reason, steps, length, allowed, stderr, opens }) {
  const open = async () => (await act("open_failure", { case: name })).error || showPanel("play");
  const details = [
    reason,
    steps && html("ol", { start: length - steps.length + 1 }, steps.map((label) => html("li", {}, label))),
    allowedHere(allowed),
    stderr && [html("h3", {}, "The system's error output"), html("pre", { class: "code" }, stderr)],
    opens && html(
      "div",
      { class: "bar" },
      html("button", { onclick: open }, "Open as a scenario"),
      html("button", { onclick: () => save("save_failure", `${name}.trace`, { case: name }) }, "Save the trace…"),
    ),
  ];
  return html("tr", {}, [name, badge(verdict), details].map((cell) => html("td", {}, cell)));
}

$("run-cases").onclick = () => act("run_cases");
$("run-online").onclick = () => act("run_online", { steps: Math.trunc($("run-steps").value) });
