// An opened object: its net, and for each transition its events or why it has none.

import { $, cut, hint, html, put, svg } from "./dom.js";
import { eventButton } from "./events.js";
import { LINE, laidOut, lines, widthOf } from "./picture.js";

const SHOWN_TOKENS = 4;
const LONGEST_TOKEN = 60;

export function drawNet({ heading, places, transitions, arcs }) {
  put($("net-heading"), cut(heading, 110)).title = heading;
  const nodes = [...places.map(placeNode), ...transitions.map(transitionNode)];
  const edges = arcs.map(({ kind, place, transition, inscription }) => {
    const ends = [`place ${place}`, `transition ${transition}`];
    const [from, to] = kind === "put" ? ends.reverse() : ends;
    const marker = kind === "read" ? null : kind === "empty" ? "ring" : "head";
    return { from, to, kind, marker, title: `${kind} ${inscription}`, texts: inscription ? [cut(inscription, 20)] : [] };
  });
  const settings = { ranksep: 14, nodesep: 24, edgesep: 16 };
  put($("net-picture"), nodes.length ? laidOut("net", nodes, edges, settings) : hint("There is no net to show."));
  const ableFirst = transitions.toSorted((a, b) => Boolean(a.why) - Boolean(b.why));
  put($("transitions"), ableFirst.map(({ name, text, events, why }) => [
    html("h3", { title: text.join("\n") }, name),
    why ? hint(`Cannot fire: ${why}.`) : ways(name, events),
  ]));
}

function ways(name, events) {
  if (events.length === 1) return eventButton(events[0]);
  const summary = html("summary", { "data-focus": name }, `Can fire in ${events.length} ways`);
  return html("details", {}, summary, events.map(eventButton));
}

function placeNode({ name, tokens }) {
  const texts = [name, ...tokens.slice(0, SHOWN_TOKENS).map((token) => cut(token, LONGEST_TOKEN))];
  if (tokens.length > SHOWN_TOKENS) texts.push(`and ${tokens.length - SHOWN_TOKENS} more`);
  return node(`place ${name}`, ["place", tokens.length && "marked"], texts, 16, [name, ...tokens]);
}

function transitionNode({ name, text, why }, at) {
  return node(`transition ${at}`, ["transition", !why && "able"], [name], 0, [...text, why]);
}

function node(id, kind, texts, rx, told) {
  const [width, height] = [widthOf(texts) + 16 + rx / 2, texts.length * LINE + 14];
  const shape = svg("rect", { x: -width / 2, y: -height / 2, width, height, rx });
  const element = svg("g", { class: kind }, svg("title", {}, told.join("\n")), shape, lines(texts));
  return { id, width, height, element };
}
