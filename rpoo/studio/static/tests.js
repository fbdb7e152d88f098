// The Generate panel: the test graph around a state, and the cases.

import { act } from "./api.js";
import { $, arrowKeys, counted, hint, html, onSubmit, pressable, put, redraw, say, svg } from "./dom.js";
import { drawJob, resultOf } from "./jobs.js";
import { laidOut, lines, widthOf, wrapped } from "./picture.js";

const LONGEST_LINE = 34;

export function drawTests(tests) {
  const [graph, suite] = [tests.graph, tests.suite].map(resultOf);
  redraw("tests-purpose", [tests.purpose, tests.notes], () => purpose(tests));
  say($("tests-problem"), tests.problem);
  drawJob("graph", tests.graph);
  drawJob("suite", tests.suite);
  for (const control of $("browse").elements) control.disabled = !graph;
  $("graph-back").ariaDisabled = !(graph?.trail.length > 1);
  const more = graph?.hidden ? `; ${counted(graph.hidden, "edge")} of this state not shown` : "";
  $("graph-note").textContent = graph ? `around state ${graph.centre}${more}` : "";
  if (redraw("graph", [graph?.centre, graph?.edges], () => (graph ? picture(graph) : hint("Nothing was generated yet.")))) {
    $("browse").elements.state.value = graph?.centre ?? 0;
    $("graph").querySelector(".centre")?.scrollIntoView({ block: "center", inline: "center" });
  }
  redraw("trail", graph?.trail, () => graph && trail(graph));
  redraw("way-to-pass", [graph?.centre, graph?.way], () => graph && wayToPass(graph));
  redraw("cases", suite?.cases, () => (suite ? cases(suite) : hint("No cases were selected yet.")));
}

/** Why it gives no test stands beside the lines that are to blame. */
function purpose({ purpose: text, notes }) {
  if (!text) return "None yet. Without one, cases cover the whole model.";
  const blamed = (line, note) => html("span", { class: "blamed" }, html("b", {}, line), html("span", { class: "bad" }, note.trim()));
  let next = 1;
  return text.trimEnd().split(/(?<! and)\n/).map((step) => {
    const note = notes[next];
    next += step.split("\n").length;
    return note ? blamed(step, note) : `${step}\n`;
  });
}

function trail({ trail: states }) {
  const step = (state, at) => {
    const onclick = () => act("browse_back", { steps: states.length - 1 - at });
    return [at > 0 && "›", html("button", { class: "quiet", "aria-label": `Back to state ${state}`, onclick }, state)];
  };
  return ["Trail", states.map(step), html("span", { class: "hint" }, "Green edges lie on a shortest way to PASS.")];
}

function wayToPass({ centre, toPass, way }) {
  if (!way.length) return hint(toPass[centre] ? "No way leads from this state to PASS." : "This state is PASS.");
  const step = ({ to, text, sent }) => {
    const attributes = { class: "event", "data-focus": `${to}`, onclick: () => act("browse", { state: to }) };
    const tag = html("span", { class: ["tag", sent ? "input" : "output"] }, sent ? "send" : "see");
    const [message, ends] = parts(text);
    const breakable = message.split(/(?<=,)/).map((piece) => [piece, html("wbr")]);
    return html("button", attributes, tag, html("span", {}, breakable, html("small", {}, ends)));
  };
  return [html("h3", {}, `${counted(toPass[centre], "step")} to PASS`), way.map(step)];
}

function parts(label) {
  const [, ends, message] = label.match(/^(.*?)\.(\w+\(.*)$/s) ?? [null, "", label === "LOCK" ? "silence" : label];
  return [message, ends.replace(":", " → ")];
}

function picture({ centre, edges, unfinished, toPass }) {
  const verdicts = new Map(edges.map((edge) => [edge.to, edge.verdict]));
  const loops = edges.filter((edge) => edge.from === edge.to && edge.text === "LOCK");
  const nodes = [...new Set([centre, ...edges.flatMap((edge) => [edge.from, edge.to])])].map((state) => {
    const texts = [verdicts.get(state) ?? `${state}${unfinished.includes(state) ? " …" : ""}`];
    if (toPass[state] > 0) texts.push(`PASS in ${toPass[state]}`);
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
  const arrows = edges.filter((edge) => !loops.includes(edge)).map(({ from, to, text, sent, nearer }) => {
    const [message, ends] = parts(text);
    const texts = [`${sent ? "send" : "see"} ${message}`, ends].flatMap((each) => wrapped(each, LONGEST_LINE));
    return { from: `${from}`, to: `${to}`, kind: nearer && "nearer", title: text, texts };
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
$("graph-back").onclick = () => act("browse_back", { steps: 1 });
$("show-way").onclick = ({ target }) => (target.ariaExpanded = !($("way-to-pass").hidden ^= true));
onSubmit($("browse"), ({ state }) => act("browse", { state: Math.trunc(state.value) }));
