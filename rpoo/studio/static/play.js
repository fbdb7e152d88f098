// The Play panel.

import { act, tell } from "./api.js";
import { $, counted, html, onSubmit, put, say } from "./dom.js";
import { drawEvents } from "./events.js";
import { save, uploads } from "./files.js";
import { drawNet } from "./net.js";
import { drawObjects } from "./objects.js";
import { Sequence } from "./sequence.js";

const sequence = new Sequence($("sequence"), {
  empty: "Fire an event, or open a scenario or trace.",
  press: (row, key) => ["click", "Enter"].includes(key) && act("go_to", { node: row.node }),
});

export function drawPlay(play, { scenario }, rows) {
  const [{ finding }, { length }] = [play, scenario];
  $("configuration").hidden = Boolean(play.net);
  $("net").hidden = !play.net;
  if (play.net) drawNet(play.net);
  else drawObjects(play);
  drawEvents(play);
  $("alternatives").textContent = play.alternatives > 1 ? `one of ${play.alternatives} possible configurations` : "";
  $("time").textContent = play.time && `at ${play.time}`;
  $("wait").hidden = !play.time;
  $("length").textContent = counted(length, "event");
  $("objects-only").checked = $("walk").disabled = play.objectsOnly;
  $("skipping").checked = play.skipping;
  $("back").ariaDisabled = $("restart").ariaDisabled = !length;
  $("forward").ariaDisabled = !play.onward;
  drawBranches(play.branches, length);
  say($("finding"), finding?.text);
  $("finding").className = { PASS: "good", FAIL: "bad" }[finding?.verdict] ?? "stale";
  sequence.draw(rows, finding?.ending ? { text: finding.ending, ends: [], wrong: finding.verdict === "FAIL" } : null);
}

function drawBranches(branches, here) {
  put($("show-branches"), `Branches (${branches.length})`).disabled = !branches.length;
  put($("branches").querySelector("div"), branches.map(({ node, length, fork, partings }) => {
    const where = fork === here ? "goes on from here" : fork ? `parts after event ${fork}` : "parts at the start";
    const onclick = () => act("go_to", { node });
    return html("button", { class: "event", onclick }, `${counted(length, "event")}, ${where}`, html("small", {}, partings.join("\n")));
  }));
}

for (const action of ["back", "forward", "restart", "skip"]) $(action).onclick = () => act(action);
$("walk").onclick = () => act("walk", { steps: Math.trunc($("steps").value) });
onSubmit($("wait"), ({ duration }) => act("wait", { duration: duration.value }));
$("skipping").onchange = ({ target }) => act("keep_skipping", { on: target.checked });
$("objects-only").onchange = ({ target }) => act("set_mode", { objects_only: target.checked });
$("show-branches").onclick = () => $("branches").showModal();
$("open-object").onclick = () => {
  tell("Click an object, or pick it with the arrow keys and Enter.");
  $("objects").querySelector(".object:not(.ended)")?.focus();
};
$("close-net").onclick = () => act("open_object", { name: "" }).then(() => $("open-object").focus());
$("save-scenario").onclick = () => save("save_scenario", "untitled.scenario");
uploads($("load"), $("upload"), "load");
