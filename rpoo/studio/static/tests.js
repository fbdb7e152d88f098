// The Generate panel: the test graph around a state, and the cases.

import { act } from "./api.js";
import { $, arrowKeys, counted, cut, hint, html, onSubmit, pressable, put, svg } from "./dom.js";
import { drawJob } from "./jobs.js";
import { laidOut, lines, widthOf } from "./picture.js";

const drawn = {};

/** A part that has not changed keeps its place and what was unfolded in it. */
function redraw(id, content, draw) {
  const key = JSON.stringify(content ?? null);
  if (drawn[id] === key) return;
  drawn[id] = key;
  put($(id), draw());
  $(id).querySelector(".centre")?.scrollIntoView({ block: "center", inline: "center" });
}

export function drawTests({ purpose, graph, suite }) {
  $("tests-purpose").textContent = purpose || "None yet. Without one, cases cover the whole model.";
  drawJob("graph", graph);
  drawJob("suite", suite);
  $("browse").elements.state.disabled = $("browse").elements.show.disabled = !graph?.ready;
  const more = graph?.hidden ? `; ${counted(graph.hidden, "edge")} of this state not shown` : "";
  $("graph-note").textContent = graph?.ready ? `around state ${graph.centre}; click another to move${more}` : "";
  redraw("graph", [graph?.centre, graph?.edges], () => {
    $("browse").elements.state.value = graph?.centre ?? 0;
    return graph?.ready ? picture(graph) : hint("Nothing was generated yet.");
  });
  redraw("cases", suite?.cases, () => (suite?.ready ? cases(suite) : hint("No cases were selected yet.")));
}

function picture({ centre, edges, unfinished }) {
  const verdicts = new Map(edges.map((edge) => [edge.to, edge.verdict]));
  const loops = edges.filter((edge) => edge.from === edge.to && edge.text === "LOCK");
  const nodes = [...new Set([centre, ...edges.flatMap((edge) => [edge.from, edge.to])])].map((state) => {
    const texts = [verdicts.get(state) ?? `${state}${unfinished.includes(state) ? " …" : ""}`];
    if (loops.some((edge) => edge.from === state)) texts.push("↻ silence");
    const [width, height] = [widthOf(texts) + 22, 14 + 14 * texts.length];
    const attributes = pressable(`State ${state}`, () => act("browse", { state }));
    const element = svg(
      "g",
      { class: ["state", verdicts.get(state), state === centre && "centre"], ...attributes },
      svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 14 }),
      lines(texts),
    );
    return { id: `${state}`, width, height, element };
  });
  const arrows = edges.filter((edge) => !loops.includes(edge)).map(({ from, to, text, sent }) => {
    const [, ends, message] = text.match(/^(.*?)\.(\w+\(.*)$/s) ?? [null, "", text === "LOCK" ? "silence" : text];
    const texts = [cut(`${sent ? "send" : "see"} ${message}`, 34), cut(ends.replace(":", " → "), 34)];
    return { from: `${from}`, to: `${to}`, kind: sent && "sent", title: text, texts };
  });
  return laidOut("graph", nodes, arrows, { rankdir: "LR", ranksep: 44 });
}

function cases({ cases: listed, unlisted }) {
  const one = ({ name, plan }) => html(
    "details",
    {},
    html("summary", {}, `${name}: ${counted(plan.length, "step")}`),
    html("ol", {}, plan.map((label) => html("li", {}, label === "LOCK" ? "silence (LOCK)" : label))),
  );
  return [listed.map(one), unlisted > 0 && hint(`The file has ${counted(unlisted, "more case")}.`)];
}

arrowKeys($("graph"), ".state");
$("generate").onclick = () => act("generate");
$("select").onclick = () => act("select", { way: $("way").value, paths: Math.trunc($("count").value) });
$("way").onchange = () => ($("count").hidden = !["random", "dissimilar"].includes($("way").value));
onSubmit($("browse"), ({ state }) => act("browse", { state: Math.trunc(state.value) }));
