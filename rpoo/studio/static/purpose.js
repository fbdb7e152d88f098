// The Purpose panel: ticks beside the scenario, and the purpose as a picture and as text.

import { act } from "./api.js";
import { $, hint, html, onSubmit, put, quiet, say } from "./dom.js";
import { save, uploads } from "./files.js";
import { Sequence } from "./sequence.js";

let picks = {};
const pickOf = (row) => picks[`${row.node}:${row.action}`];

function press(row, key) {
  const place = { node: row.node, at: row.action };
  if (key === "x") return act("avoid_action", place);
  if (![" ", "Enter", "click", "a", "c"].includes(key)) return;
  act("tick", () => {
    const [open, anyObject] = pickOf(row) ?? [false, false];
    const on = key === "a" || key === "c" || !pickOf(row);
    return { ...place, on, arguments: open !== (key === "a"), objects: anyObject !== (key === "c") };
  });
}

function controls(row) {
  const pick = pickOf(row);
  const control = (key, text, title, checked) => {
    const onclick = (event) => {
      event.stopPropagation();
      press(row, key);
    };
    const state = checked === undefined ? { role: "button" } : { role: "checkbox", "aria-checked": `${checked}` };
    return html("span", { class: key === " " ? "tick" : "option", title, "aria-label": title, onclick, ...state }, text);
  };
  return [
    control(" ", pick && "✓", `Keep ${row.text}`, Boolean(pick)),
    control("x", "avoid", "Avoid this (x)"),
    pick && control("a", "any args", "Accept any arguments (a)", pick[0]),
    pick && control("c", "any obj", "Accept any object of the same class (c)", pick[1]),
  ];
}

const sequence = new Sequence($("ticks"), { empty: "Play a scenario first.", gutter: 212, controls, press });

export function drawPurpose(purpose, _, rows) {
  picks = purpose.picks;
  $("same-objects").checked = purpose.sameObjects;
  $("save-purpose").onclick = () => save("save_purpose", purpose.file);
  sequence.draw(rows);
  say($("purpose-problem"), purpose.problem);
  $("purpose-text").textContent = purpose.text || "(empty)";
  put($("purpose-picture"), picture(purpose));
}

/** A chain of states that ends in acceptance, and beside it what leads to refusal. */
function picture({ steps, goal, avoided }) {
  const droppable = (text) =>
    html("div", { class: "choice" }, html("span", {}, text), quiet("×", `Remove ${text}`, () => act("drop", { text })));
  const stages = [...steps, ...(goal.length ? [["a configuration with", goal.map(droppable)]] : [])];
  const stage = (state, content, kind) => html("li", { class: kind }, html("b", {}, state), html("div", {}, content));
  const chain = (...items) => html("ol", { class: "chain" }, items);
  return [
    stages.length
      ? chain(stages.map((each, at) => stage(at, each)), stage("ACCEPT", "", "accept"))
      : hint("Tick events on the right, or take the present configuration as the goal."),
    avoided.length > 0 && chain(stage("any", avoided.map(droppable)), stage("REFUSE", "", "refuse")),
  ];
}

uploads($("open-purpose"), $("upload-purpose"), "open_purpose");
$("same-objects").onchange = ({ target }) => act("keep_same_objects", { on: target.checked });
$("aim").onclick = () => act("aim");
$("clear-purpose").onclick = () => act("clear_purpose");
onSubmit($("avoid"), async ({ text }) => {
  if (!(await act("avoid", { text: text.value })).error) text.value = "";
});
