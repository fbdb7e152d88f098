// Building elements. A string only ever becomes a text node or an attribute's value.

export const $ = (id) => document.getElementById(id);

/** A double click's second half would hit whatever the first has put in the element's place. */
const once = (handle) => (event) => void (event.detail > 1 || handle(event));

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") element.onclick = once(value);
    else if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.assign(element.style, value);
    else if (name === "class") element.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return put(element, children);
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces an element's children. If the focus was among them, it stays there. */
export function put(element, ...children) {
  const focused = element !== document.activeElement && element.contains(document.activeElement);
  const key = focused && document.activeElement.dataset.focus;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused) {
    const candidates = [...element.querySelectorAll("[data-focus]")];
    (candidates.find((each) => each.dataset.focus === key) ?? candidates[0])?.focus();
  }
  return element;
}

export function say(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

const drawn = {};

/** A part whose content has not changed keeps its place and what was unfolded in it. Tells whether it was drawn. */
export function redraw(id, content, draw) {
  const key = JSON.stringify(content ?? null);
  if (drawn[id] === key) return false;
  drawn[id] = key;
  return Boolean(put($(id), draw()));
}

/** Like texts mostly differ at their ends, so the middle goes. */
export function cut(text, most) {
  const kept = Math.max(0, most - 1);
  return text.length > most ? `${text.slice(0, Math.floor(kept / 2))}…${text.slice(text.length - Math.ceil(kept / 2))}` : text;
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const hint = (text) => html("p", { class: "hint" }, text);

/** A small button that shows only a sign. */
export const quiet = (sign, name, onclick) =>
  html("button", { class: "quiet", title: name, "aria-label": name, "data-focus": name, onclick }, sign);

/** The attributes that make a part of a picture behave as a button. */
export function pressable(name, press) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    press();
  };
  return { role: "button", tabindex: 0, "aria-label": name, "data-focus": name, onclick: press, onkeydown };
}

/** Lets the arrow keys move the focus among the matching elements. */
export function arrowKeys(container, selector) {
  container.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const items = [...container.querySelectorAll(selector)];
    items[items.indexOf(document.activeElement) + step]?.focus();
    event.preventDefault();
  });
}

export function onSubmit(form, handle) {
  form.onsubmit = (event) => {
    event.preventDefault();
    handle(form.elements, event.submitter);
  };
}
