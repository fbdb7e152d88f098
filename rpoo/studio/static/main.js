// The frame: panels, keys, and the model's errors.

import { act, followStudio, onView, showPanel } from "./api.js";
import { $, say } from "./dom.js";
import { drawHand } from "./hand.js";
import { drawJobs } from "./jobs.js";
import { drawMerge } from "./merge.js";
import { drawPlay } from "./play.js";
import { drawPurpose } from "./purpose.js";
import { drawRun } from "./run.js";
import { Rows } from "./sequence.js";
import { drawTests } from "./tests.js";

const panels = { play: drawPlay, purpose: drawPurpose, tests: drawTests, hand: drawHand, merge: drawMerge, run: drawRun };
const buttons = document.querySelectorAll("[data-panel]");
const rows = new Rows();
let timer;
let last = {};

onView((view) => {
  last = view;
  $("file").textContent = view.file;
  document.title = `${view.file} · rpoo studio`;
  const meanwhile = view.fault && view.scenario ? "\nUntil this is mended, the last good model is shown." : "";
  say($("fault"), view.fault + meanwhile);
  $("warnings").hidden = !view.warnings?.length;
  $("warnings").lastChild.textContent = view.warnings?.join("\n");
  if (view.scenario) rows.replaceAfter(view.scenario.kept, view.scenario.rows);
  for (const [name, draw] of Object.entries(panels)) {
    $(name).hidden = !view[name];
    if (view[name]) draw(view[name], view, rows);
  }
  // Until it next paints, the browser would give keys to a hidden control.
  if (document.activeElement?.closest("main[hidden]")) document.activeElement.blur();
  for (const button of buttons) button.ariaCurrent = Boolean(view[button.dataset.panel]);
  clearTimeout(timer);
  // Elsewhere, to draw again would swallow clicks.
  if (view.working && (view.tests || view.merge || view.run)) timer = setTimeout(() => act("look"), 300);
});

for (const button of buttons) button.onclick = () => showPanel(button.dataset.panel);
window.addEventListener("beforeunload", (event) => last.unsaved && event.preventDefault());
// The server keeps all but these settings. The event lets a panel follow the value that comes back.
for (const field of ["search", "steps", "way", "count", "cover", "run-steps"].map($)) {
  field.value = sessionStorage.getItem(field.id) ?? field.value;
  field.dispatchEvent(new Event("change"));
  window.addEventListener("pagehide", () => sessionStorage.setItem(field.id, field.value));
}
$("show-keys").onclick = () => $("keys").showModal();

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.key.startsWith("Arrow")) return enterList(event);
  const keyed = [...document.querySelectorAll("[data-key]")];
  const control = keyed.find((each) => each.dataset.key === event.key && each.offsetParent);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});

/** Where the arrow keys have nothing else to do, they lead to the panel's main list. */
function enterList(event) {
  if (event.defaultPrevented || !event.target.matches("body, button, input")) return;
  const start = "main:not([hidden]) :is(#events .event, #ticks, #graph .centre, #instruction button)";
  document.querySelector(start)?.focus();
  event.preventDefault();
}

await act("look");
followStudio((jobs) => {
  drawJobs(jobs);
  return last.working && !jobs.some((job) => job.own);
});
