// The panel for testing by hand.

import { act, tab, tell } from "./api.js";
import { $, arrowKeys, hint, html, onSubmit, put, quiet, say } from "./dom.js";
import { save } from "./files.js";
import { Rows, Sequence } from "./sequence.js";

const VIRTUAL_TIME = "Real time does not count here. The system's clock must stand still, until you move it on and record that wait.";

const sequence = new Sequence($("recording"), { empty: "What you do and see is recorded here." });
let unsaved = false;
let completing = null;

export function drawHand({ cases, test, outdated, timed }) {
  const chosen = $("hand-case").length ? $("hand-case").value : `${cases.findIndex(({ name }) => name === test?.case)}`;
  say($("hand-outdated"), outdated ? "The model has changed. This test keeps the one that it was started with." : "");
  say($("hand-time"), (test ? test.time : timed) ? `${VIRTUAL_TIME} It is at ${test?.time ?? "0 s"}.` : "");
  put($("hand-case"), html("option", { value: "" }, "Explore freely"), cases.map(({ name }, at) =>
    html("option", { value: at, selected: chosen === `${at}` }, name)));
  $("other").hidden = !test || Boolean(test.verdict);
  $("hand-tools").hidden = !test;
  $("save-recording").onclick = () => save("save_recording", `${test.case ?? "untitled"}.trace`);
  unsaved = test?.unsaved;
  drawChecklist(cases, !outdated && test?.case);
  put($("instruction"), test ? instruction(test) : hint(
    "Start the real system afresh, and then a test. The cases that you select under Generate are offered here.",
  ));
  sequence.draw(new Rows().replaceAfter(0, test?.rows ?? []));
}

function drawChecklist(cases, current) {
  $("checklist").hidden = !cases.length;
  $("tested").textContent = `${cases.filter(({ verdict }) => verdict).length} of ${cases.length} done`;
  put($("checked"), cases.map(({ name, title, verdict }, at) => html(
    "button",
    { title: title || "Start this case", "aria-current": `${name === current}`, "data-focus": name, onclick: () => start(`${at}`) },
    `${name} `,
    html("span", { class: verdict ? ["verdict", verdict] : "hint" }, verdict ?? "to do"),
  )));
}

async function start(chosen) {
  if (unsaved && !confirm("The present recording is not saved. Start another all the same?")) return;
  $("hand-case").value = chosen;
  await act("start_test", { case: chosen ? Number(chosen) : null });
  $("instruction").querySelector("button")?.focus();
}

/** Puts a listed message in the box, for the tester to fill in its values. */
function complete(label, isInput) {
  const [box, gap] = [$("other").elements.label, label.indexOf("?")];
  completing = { isInput, start: label.slice(0, label.indexOf("(") + 1) };
  box.value = label;
  box.focus();
  if (gap >= 0) box.setSelectionRange(gap, gap + 1);
}

function choice({ label, text, open, from, to }, isInput) {
  const onclick = () => (open ? complete(label, false) : act("record", { label, is_input: isInput }));
  return html(
    "button",
    { class: "event", title: label, "data-focus": label, onclick },
    html("span", { class: ["tag", isInput ? "input" : "output"] }, isInput ? "done" : "seen"),
    html("span", {}, from && html("b", {}, `${from} → ${to}`), text),
  );
}

function inputChoice(input, takesValues) {
  const { label, from } = input;
  const copy = () => navigator.clipboard.writeText(label).then(() => tell(`Copied ${label}`), () => tell(label));
  const editor = takesValues && from && quiet("✎", "Enter other values", () => complete(label, true));
  return [choice(input, true), html("div", { class: "choice line" }, html("code", {}, label), editor, quiet("Copy", "Copy this line", copy))];
}

function naming(unnamed) {
  const box = html("input", { name: "real", required: "", autocomplete: "off", "aria-label": `The system's name for ${unnamed}` });
  const form = html("form", { class: "bar" }, `The system calls ${unnamed}`, box, html("button", {}, "Set"));
  onSubmit(form, () => act("name_object", { unnamed, name: box.value }));
  return form;
}

function instruction({ verdict, reason, step, inputs, takesValues, outputs, unnamed, time }) {
  if (verdict) {
    return [html("h2", { class: ["verdict", verdict], tabindex: -1, "data-focus": "" }, verdict), html("pre", {}, reason)];
  }
  const heading = (text) => html("h2", {}, text, html("span", { class: "hint" }, step));
  const [done, seen] = [inputs.map((each) => inputChoice(each, takesValues)), outputs.map((each) => choice(each, false))];
  if (!done.length) {
    const silence = choice({ label: "LOCK", text: "Nothing: it stays silent" }, false);
    return [heading("Watch the system. What does it do?"), seen, silence, unnamed.map(naming)];
  }
  return [
    heading("Do this to the system, then click it"),
    done[0],
    done.length > 1 && [html("h3", {}, "or one of these"), done.slice(1)],
    time && hint("To move its clock on by any other time, type that below, as in WAIT 1.5."),
    seen.length > 0 && [html("h3", {}, "unless it speaks first"), seen],
    unnamed.map(naming),
  ];
}

$("start-test").onclick = () => start($("hand-case").value);
$("hand-report").href = `api/${tab}/checklist`;
$("unrecord").onclick = () => act("unrecord");
$("finish-test").onclick = () => act("finish_test");
onSubmit($("other"), async ({ label }) => {
  const isCompleted = Boolean(completing) && label.value.startsWith(completing.start);
  const given = { label: label.value, is_input: isCompleted && completing.isInput, verbatim: !isCompleted };
  if (!(await act("record", given)).error) [label.value, completing] = ["", null];
});
arrowKeys($("instruction"), ".event");
