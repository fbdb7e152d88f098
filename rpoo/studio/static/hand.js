// The panel for testing by hand.

import { act } from "./api.js";
import { $, arrowKeys, hint, html, onSubmit, put, say } from "./dom.js";
import { save } from "./files.js";
import { Rows, Sequence } from "./sequence.js";

const sequence = new Sequence($("recording"), { empty: "What you do and see is recorded here." });
let unsaved = false;

export function drawHand({ cases, test, outdated }) {
  const chosen = $("hand-case").length ? $("hand-case").value : `${cases.indexOf(test?.case)}`;
  say($("hand-outdated"), outdated ? "The model has changed. This test keeps the one that it was started with." : "");
  put($("hand-case"), html("option", { value: "" }, "Explore freely"), cases.map((name, at) =>
    html("option", { value: at, selected: chosen === `${at}` }, name)));
  $("other").hidden = !test || Boolean(test.verdict);
  $("hand-tools").hidden = !test;
  unsaved = test?.unsaved;
  put($("instruction"), test ? instruction(test) : hint(
    "Start the real system afresh, and then a test. The cases that you select under Generate are offered here.",
  ));
  sequence.draw(new Rows().replaceAfter(0, test?.rows ?? []));
}

/** The system chooses a value of this output, so the tester types it. */
function complete(label) {
  const input = $("other").elements.label;
  input.value = label;
  input.focus();
  input.setSelectionRange(label.indexOf("?"), label.indexOf("?") + 1);
}

function instruction({ verdict, reason, inputs, outputs, time }) {
  if (verdict) {
    return [html("h2", { class: ["verdict", verdict], tabindex: -1, "data-focus": "" }, verdict), html("pre", {}, reason)];
  }
  const choice = (isInput) => ({ label, text, open, from, to }) => {
    const onclick = () => (open ? complete(label) : act("record", { label, is_input: isInput }));
    return html(
      "button",
      { class: "event", title: label, "data-focus": label, onclick },
      html("span", { class: ["tag", isInput ? "input" : "output"] }, isInput ? "done" : "seen"),
      html("span", {}, text, from && html("small", {}, `from ${from} to ${to}`)),
    );
  };
  const [done, seen] = [inputs.map(choice(true)), outputs.map(choice(false))];
  if (!done.length) {
    const silence = choice(false)({ label: "LOCK", text: "Nothing: it stays silent" });
    return [html("h2", {}, "Watch the system. What does it do?"), seen, silence];
  }
  return [
    html("h2", {}, "Do this to the system, then click it"),
    done[0],
    done.length > 1 && [html("h3", {}, "or one of these"), done.slice(1)],
    time && hint(`Its clock is at ${time}. To move it on by any other time, type WAIT 1.5 below.`),
    seen.length > 0 && [html("h3", {}, "unless it speaks first"), seen],
  ];
}

$("start-test").onclick = async () => {
  if (unsaved && !confirm("The present recording is not saved. Start another all the same?")) return;
  await act("start_test", { case: $("hand-case").value ? Number($("hand-case").value) : null });
  $("instruction").querySelector("button")?.focus();
};
$("unrecord").onclick = () => act("unrecord");
$("finish-test").onclick = () => act("finish_test");
$("save-recording").onclick = () => save("save_recording", "untitled.trace");
onSubmit($("other"), async ({ label }) => {
  if (!(await act("record", { label: label.value, is_input: false })).error) label.value = "";
});
arrowKeys($("instruction"), "button");
