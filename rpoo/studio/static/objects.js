// The object diagram. An object keeps its element from step to step, so that it glides when it moves.

import { act } from "./api.js";
import { $, arrowKeys, cut, pressable, put, svg } from "./dom.js";
import { LETTER, fit, lines, markers, widthOf } from "./picture.js";
import { Placing } from "./placing.js";

const MARGIN = 14;
const CHIP = 18;
const WIDEST = 1240;
const CROWDED_LINKS_EACH = 3;
const LONGEST_NAME = 22;

const [band, links, boxes] = [svg("g"), svg("g"), svg("g")];
const picture = svg("svg", {}, markers("objects"), band, links, boxes);
const elements = new Map();
let placing, placedFor, drawn;

put($("objects"), picture);
arrowKeys($("objects"), ".object:not(.ended)");
for (const kind of ["pointerover", "focusin"]) $("objects").addEventListener(kind, showLinksOf);
window.addEventListener("resize", () => drawn && drawObjects(drawn));

export function drawObjects(play) {
  const { initial, objects, creates } = (drawn = play);
  const key = JSON.stringify([initial, creates]);
  const least = Math.max(90, widthOf(initial.map(({ name }) => cut(name, LONGEST_NAME))) + 16);
  if (key !== placedFor) [placing, placedFor] = [new Placing(initial, creates, Math.floor(WIDEST / (least + 30))), key];
  const cells = placing.cells(objects);
  const rows = Math.max(placing.rows, ...[...cells.values()].map((cell) => cell.row + 1));
  const roomy = placing.rows <= 4 && placing.columns <= 6;
  const width = roomy ? Math.max(136, least) : least;
  const gap = Math.max(20, Math.min(52, $("objects").offsetWidth / placing.columns - width));
  const size = roomy
    ? { width, height: 38, across: width + gap, down: 100, messages: 2 }
    : { width, height: 24, across: width + 30, down: 54, messages: 1 };
  const centre = (name) => ({
    x: MARGIN + (cells.get(name).column + 0.5) * size.across,
    y: MARGIN + cells.get(name).row * size.down + size.height / 2 + 8,
  });
  const whole = 2 * MARGIN + placing.columns * size.across;
  fit(picture, whole, rows * size.down + MARGIN + 14);
  const height = placing.environmentRows * size.down - 4;
  put(band, height > 0 && svg("rect", { class: "band", x: 4, y: 4, width: whole - 8, height, rx: 8 }));
  put(links, drawLinks(objects, centre, size));
  links.classList.toggle("crowd", links.childElementCount > CROWDED_LINKS_EACH * objects.length);

  const present = new Set(objects.map((object) => object.name));
  for (const [name, element] of elements) {
    if (present.has(name)) continue;
    element.remove();
    elements.delete(name);
  }
  for (const object of objects) drawObject(object, centre(object.name), size);
  const changed = objects.find((object) => object.changed);
  if (changed) reveal(centre(changed.name), size);
}

/** It asks where the object will be, since its element may still be on its way. */
function reveal(point, { across, down }) {
  const box = $("objects").getBoundingClientRect();
  const { x, y } = DOMPoint.fromPoint(point).matrixTransform(picture.getScreenCTM());
  const beyond = (at, low, high, room) => (at < low ? at - low - room : at > high ? at - high + room : 0);
  $("objects").scrollBy(beyond(x, box.left, box.right, across), beyond(y, box.top, box.bottom, down));
}

function showLinksOf({ target }) {
  const name = target.closest(".object")?.ariaLabel;
  for (const link of links.children) link.classList.toggle("near", [link.dataset.from, link.dataset.to].includes(name));
}

async function open(name) {
  if ((await act("open_object", { name })).play?.net) $("close-net").focus();
}

/** What stands under an object's box. A timer has room only for its time. */
function notesOf({ pending, timers }) {
  return [...pending, ...timers.map((text) => ({ text: text.split(": ").at(-1), timer: true }))];
}

function drawObject(object, { x, y }, { width, height, across, messages }) {
  const { name, pending, timers } = object;
  const notes = notesOf(object);
  if (!elements.has(name)) elements.set(name, boxes.appendChild(svg("g", pressable(name, () => open(name)))));
  const element = elements.get(name);
  const marks = ["environment", "changed", "ended"].filter((mark) => object[mark]);
  element.setAttribute("class", ["object", ...marks].join(" "));
  element.style.transform = `translate(${x}px, ${y}px)`;
  const unshown = notes.slice(messages).reduce((sum, { count = 1 }) => sum + count, 0);
  const chips = notes.slice(0, messages).map(({ text, fresh, timer }, at) => {
    const more = at === messages - 1 && unshown ? ` +${unshown}` : "";
    const shown = cut(text, Math.floor((across - 14) / LETTER) - more.length) + more;
    const [wide, top] = [widthOf([shown]) + 10, height / 2 + 2 + at * CHIP];
    const chip = svg("rect", { x: -wide / 2, y: top, width: wide, height: 16, rx: 8 });
    return svg("g", { class: ["mail", fresh && "fresh", timer && "timer"] }, chip, lines([shown], 0, top + 8));
  });
  const told = pending.map(({ text, sender }) => `pending: ${text} from ${sender}`);
  const texts = [cut(name, LONGEST_NAME), object.ended ? "ended" : cut(object.class, LONGEST_NAME)];
  put(
    element,
    svg("title", {}, [`${name}: ${object.class}`, ...told, ...timers.map((text) => `timer ${text}`)].join("\n")),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 5 }),
    lines(texts.slice(0, height > 30 ? 2 : 1)),
    chips,
  );
}

/** Two objects that link to each other share one line, with two heads. */
function drawLinks(objects, centre, size) {
  const present = new Set(objects.map((object) => object.name));
  const pairs = new Map();
  for (const { name, links: targets } of objects) {
    for (const { to, change } of targets.filter((link) => link.to !== name && present.has(link.to))) {
      const opposite = pairs.get(JSON.stringify([to, name, change]));
      if (opposite) opposite.mutual = true;
      else pairs.set(JSON.stringify([name, to, change]), { from: name, to, change });
    }
  }
  const mail = new Map(objects.map((object) => [object.name, Math.min(notesOf(object).length, size.messages) * CHIP]));
  const end = (name) => ({ ...centre(name), below: mail.get(name) });
  const head = "url(#objects-head)";
  return [...pairs.values()].map(({ from, to, change, mutual }) => {
    const d = route(end(from), end(to), size);
    const heads = { "marker-end": head, "marker-start": mutual && head };
    return svg("path", { class: ["link", change], d, "data-from": from, "data-to": to, ...heads });
  });
}

/** A line that would run through the boxes of its row or column bends around them. It ends clear of pending messages. */
function route(a, b, { width, height, across, down }) {
  const bend = { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 };
  const [columns, rows] = [Math.abs(a.x - b.x) / across, Math.abs(a.y - b.y) / down];
  if (!rows && columns > 1.5) bend.y += down * Math.min(1.2, 0.45 + 0.2 * columns);
  if (!columns && rows > 1.5) bend.x += across * (rows < 2.5 ? 0.8 : 0.5);
  const rim = ({ x, y, below }) => {
    const [dx, dy] = [bend.x - x, bend.y - y];
    const share = Math.min((width / 2 + 2) / Math.abs(dx), (height / 2 + 2 + (2 * dy > Math.abs(dx)) * below) / Math.abs(dy));
    return `${x + dx * share} ${y + dy * share}`;
  };
  return `M${rim(a)}Q${bend.x} ${bend.y} ${rim(b)}`;
}
