// A sequence diagram. Only the rows in sight are drawn, so its length costs nothing.
// A row with an end that is scrolled out of sight is told in words.

import { html, put } from "./dom.js";

const ROW = 26;
const HEAD = 40;
const NARROWEST = 76;
const WIDEST = 190;

/** Rows, and their participants in order of appearance. */
export class Rows {
  list = [];
  participants = new Map();

  replaceAfter(step, added) {
    while (this.list.at(-1)?.step > step) this.list.pop();
    for (const [name, { since }] of this.participants) if (since > step) this.participants.delete(name);
    for (const row of added) {
      this.list.push(row);
      for (const [name, environment] of row.ends) {
        if (this.participants.has(name)) continue;
        this.participants.set(name, { column: this.participants.size, environment, since: row.step });
      }
    }
    return this;
  }
}

export class Sequence {
  #rows = new Rows();
  #last;
  #active = 0;

  /** `controls(row)` stand in a row's gutter, and `press(row, key)` gets a row's keys and clicks. */
  constructor(element, { empty, gutter = 44, controls = () => [], press = () => {} }) {
    Object.assign(this, { element, empty, gutter, controls, press });
    element.classList.add("sequence");
    element.tabIndex = 0;
    element.role = "group";
    element.onscroll = () => this.#paint();
    element.onkeydown = (event) => this.#key(event);
    new ResizeObserver(() => this.#reveal()).observe(element);
    this.head = html("div", { class: "head" });
    this.body = html("div", { class: "body" });
    put(element, this.head, this.body);
  }

  /** `ending` is one more row, which is no event. */
  draw(rows, ending = null) {
    this.#rows = rows;
    this.ending = ending;
    this.body.style.height = `${this.#count * ROW + 6}px`;
    const last = ending ?? rows.list.at(-1);
    if (last !== this.#last) {
      this.#last = last;
      this.#active = rows.list.length - 1;
      this.element.scrollTop = this.element.scrollHeight;
      this.#reveal();
    } else {
      this.#paint();
    }
  }

  get #count() {
    return this.#rows.list.length + Boolean(this.ending);
  }

  #key(event) {
    const { list } = this.#rows;
    if (!list.length || event.ctrlKey || event.metaKey || event.altKey) return;
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: list.length, Home: -list.length };
    if (event.key in moves || event.key === " ") event.preventDefault();
    if (!(event.key in moves)) return void this.press(list[this.#active], event.key);
    this.#active = Math.max(0, Math.min(list.length - 1, this.#active + moves[event.key]));
    this.#reveal();
  }

  /** Scrolls no more than it takes to show the active row's arrow. */
  #reveal() {
    const top = this.#active * ROW;
    const { scrollTop, clientHeight, clientWidth } = this.element;
    const below = (this.ending ? 2 : 1) * ROW;
    this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + below + HEAD - clientHeight));
    this.#paint();
    const arrow = this.body.querySelector(".active > :last-child");
    if (!arrow) return;
    const [left, right] = [arrow.offsetLeft - NARROWEST, arrow.offsetLeft + arrow.offsetWidth + NARROWEST];
    this.element.scrollLeft = Math.min(left - this.gutter, Math.max(this.element.scrollLeft, right - clientWidth));
  }

  #paint() {
    const { list, participants } = this.#rows;
    const { scrollTop, scrollLeft, clientHeight, clientWidth } = this.element;
    const inSight = (x) => x > scrollLeft + this.gutter && x < scrollLeft + clientWidth;
    const room = clientWidth - this.gutter - 24;
    const width = Math.floor(Math.max(NARROWEST, Math.min(WIDEST, room / participants.size)));
    const centre = (name) => this.gutter + (participants.get(name).column + 0.5) * width;
    this.head.style.minWidth = this.body.style.minWidth = `${this.gutter + participants.size * width}px`;
    const names = [...participants].map(([name, { environment }]) => {
      const style = { left: `${centre(name) - width / 2 + 2}px`, width: `${width - 4}px` };
      const parts = name.split(/(?=\[)/).map((part) => [html("wbr"), part]);
      return html("span", { class: environment && "environment", title: name, style }, html("b", {}, parts));
    });
    put(this.head, names.length ? names : html("p", { class: "hint" }, this.empty));
    const first = Math.max(0, Math.floor(scrollTop / ROW) - 4);
    const shown = [];
    for (let at = first; at < Math.min(this.#count, first + clientHeight / ROW + 8); at++) {
      shown.push(this.#row(list[at] ?? this.ending, at, centre, inSight));
    }
    const lifelines = [...participants.keys()].map((name) => html("i", { style: { left: `${centre(name)}px` } }));
    put(this.body, lifelines, shown);
  }

  #row(row, at, centre, inSight) {
    const { list } = this.#rows;
    const [from, to] = row.ends.map(([name]) => centre(name));
    const shape = from === undefined ? "note" : from === to ? "own" : from < to ? "arrow right" : "arrow left";
    const style = { left: `${from === undefined ? this.gutter : Math.min(from, to)}px` };
    if (from !== to) style.width = `${Math.abs(to - from)}px`;
    const starts = row.step !== list[at - 1]?.step;
    const crosses = from !== to && row.ends[0][1] !== row.ends[1][1];
    const attributes = {
      class: ["row", starts && "starts", at === this.#active && "active", row.wrong && "wrong"],
      title: row.label,
      style: { top: `${at * ROW}px` },
      onclick: () => {
        if (!list[at]) return;
        this.#active = at;
        this.press(row, "click");
      },
    };
    const number = html("span", { class: "number" }, starts && row.step);
    const isAway = from !== undefined && !(inSight(from) && inSight(to));
    const words = isAway && html("em", {}, `${[...new Set(row.ends.map(([name]) => name))].join(" → ")}: ${row.text}`);
    return html(
      "div",
      attributes,
      html("div", { class: "gutter", style: { width: `${this.gutter - 4}px` } }, number, this.controls(row), words),
      html("div", { class: [shape, row.kind, crosses && "crosses"], style }, html("span", {}, !isAway && row.text)),
    );
  }
}
