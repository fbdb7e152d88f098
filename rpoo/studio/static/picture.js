// What the SVG pictures share, and the layout of nets and graphs.

import { svg } from "./dom.js";
import { Graph, layout } from "./vendor/dagre.esm.js";

export const LETTER = 6.8;
export const LINE = 14;
const SMALLEST_SCALE = 0.72;

export function markers(prefix) {
  const box = { viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 8, markerHeight: 8 };
  const common = { ...box, markerUnits: "userSpaceOnUse", orient: "auto-start-reverse" };
  return svg(
    "defs",
    {},
    svg("marker", { id: `${prefix}-head`, ...common }, svg("path", { class: "tip", d: "M0 1L10 5L0 9z" })),
    svg("marker", { id: `${prefix}-ring`, ...common }, svg("circle", { class: "ring", cx: 5, cy: 5, r: 4 })),
  );
}

/** A picture shrinks to fit while it stays readable. Beyond that, its box scrolls. */
export function fit(picture, width, height) {
  picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
  Object.assign(picture.style, {
    minWidth: `${width * SMALLEST_SCALE}px`,
    minHeight: `${height * SMALLEST_SCALE}px`,
    maxWidth: `${width * 1.1}px`,
  });
  return picture;
}

export const widthOf = (texts) => Math.max(0, ...texts.map((text) => text.length)) * LETTER;

/** The whole text, in lines that end at a comma or a bracket where they can. */
export const wrapped = (text, most) => text.match(new RegExp(`.{1,${most}}$|.{${most >> 1},${most - 1}}[,( ]|.{${most}}`, "gsu")) ?? [];

export const lines = (texts, x = 0, y = 0) =>
  texts.map((text, at) => svg("text", { x, y: y + (at - (texts.length - 1) / 2) * LINE }, text));

/** Nodes have `id`, `width`, `height` and an `element` around the origin; edges `from`, `to` and `texts`. */
export function laidOut(prefix, nodes, edges, settings) {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ marginx: 12, marginy: 12, nodesep: 14, edgesep: 10, ranksep: 30, ...settings });
  for (const { id, width, height } of nodes) graph.setNode(id, { width, height });
  edges.forEach(({ from, to, texts }, at) => {
    graph.setEdge(from, to, { width: widthOf(texts), height: texts.length * LINE, labelpos: "c" }, `${at}`);
  });
  layout(graph);
  const drawn = edges.map(({ from, to, texts, kind, title, marker = "head" }, at) => {
    const { points, x, y } = graph.edge(from, to, `${at}`);
    const d = settings.rankdir === "LR" ? level(points, x, widthOf(texts) / 2) : curve(points);
    const path = svg("path", { d, "marker-end": marker && `url(#${prefix}-${marker})` });
    return svg("g", { class: ["edge", kind] }, title && svg("title", {}, title), path, lines(texts, x, y + (settings.rankdir === "LR" && texts.length % 2 ? -LINE / 2 : 0)));
  });
  for (const { id, element } of nodes) {
    element.setAttribute("transform", `translate(${graph.node(id).x} ${graph.node(id).y})`);
  }
  const picture = svg("svg", {}, markers(prefix), drawn, nodes.map((node) => node.element));
  return fit(picture, graph.graph().width, graph.graph().height);
}

/** From left to right, a line runs level between two lines of its text. */
function level(points, middle, reach) {
  const way = Math.sign(points.at(-1).x - points[0].x);
  if (!way) return curve(points);
  const sides = ({ x, y }) => (x === middle ? [-reach, reach] : [0]).map((side) => ({ x: x + side * way, y }));
  const [first, ...rest] = points.flatMap(sides);
  const pieces = rest.map(({ x, y }, at) => {
    const before = rest[at - 1] ?? first;
    return `C${(before.x + x) / 2} ${before.y} ${(before.x + x) / 2} ${y} ${x} ${y}`;
  });
  return `M${first.x} ${first.y}${pieces.join("")}`;
}

function curve(points) {
  const bends = points.slice(1, -1).map((point, at, all) => {
    const next = points[at + 2];
    const end = at === all.length - 1 ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 };
    return `Q${point.x} ${point.y} ${end.x} ${end.y}`;
  });
  return `M${points[0].x} ${points[0].y}${bends.join("")}`;
}
