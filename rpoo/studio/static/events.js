// The possible events, grouped by the object that starts them.

import { act } from "./api.js";
import { $, arrowKeys, counted, hint, html, put, quiet } from "./dom.js";

const SHOWN = 150;
const search = $("search");
let play = { events: [] };

const plain = (text) => text.normalize().toLowerCase();
const fire = ({ label, rank }) => act("fire", { label, rank });

function matching() {
  const words = plain(search.value).split(/\s+/);
  return play.events.filter(({ label, title }) => words.every((word) => plain(`${label} ${title}`).includes(word)));
}

export function eventButton(event) {
  const { label, title, detail, kind, taken } = event;
  return html(
    "button",
    { class: "event", title: label, "data-focus": label, onclick: () => fire(event) },
    html("span", { class: ["tag", kind] }, kind),
    html("span", {}, title, html("small", {}, detail, taken && " (taken before)")),
  );
}

export function drawEvents(shown = play) {
  play = shown;
  const events = matching();
  const groups = Map.groupBy(events.slice(0, SHOWN), (event) => event.object);
  const avoider = ({ avoid }) => quiet("⊘", `Avoid ${avoid}`, () => act("avoid", { text: avoid }));
  const editor = ({ label }) => quiet("✎", `Enter other values for ${label}`, () => begin(label));
  const unshown = Math.max(0, events.length - SHOWN) + play.unlisted;
  put(
    $("events"),
    play.problem && html("pre", { class: "bad" }, play.problem),
    [...groups].map(([name, own]) => [
      html("h3", {}, name),
      own.map((event) => html("div", { class: "choice" }, eventButton(event), event.open && editor(event), avoider(event))),
    ]),
    unshown > 0 && hint(`${counted(unshown, "more event")}: search, or type one in full.`),
    !events.length && !play.problem && hint(whyNone()),
    play.sampled && hint(`The list has only the samples of ${play.sampled}. For another value, press ✎, or type the event in full.`),
    play.objectsOnly && beginnings(),
  );
}

function whyNone() {
  const isStuck = !(play.events.length || play.sampled || play.objectsOnly);
  if (isStuck) return play.ended ? "Nothing is left to do: this is a proper end." : "Nothing can happen: this is a deadlock.";
  if (search.value) return "No listed event matches. Enter fires what you typed.";
  return play.sampled ? "Nothing can happen with the samples." : "No message is pending.";
}

/** Puts an event in the box, for the tester to complete. */
function begin(text) {
  searchFor(text);
  search.focus();
  const bracket = text.indexOf("(");
  if (bracket >= 0) search.setSelectionRange(bracket + 1, bracket + 1);
}

function searchFor(text) {
  search.value = text;
  drawEvents();
}

/** Without nets any message may go along a link, so the tester completes its name. */
function beginnings() {
  const offer = (text, shown) => html("button", { onclick: () => begin(text) }, shown);
  return play.objects.filter((object) => !object.ended).map(({ name, links }) => [
    html("h3", {}, `${name} may`),
    html(
      "div",
      { class: "offers" },
      links.filter((link) => link.change !== "dropped").map(({ to }) => offer(`${name}:${to}.`, `send to ${to}`)),
      play.classes.map((kind) => offer(`${name}:new ${kind}()`, `new ${kind}`)),
      offer(`${name}:-`, "unlink"),
      offer(`${name}:end`, "end"),
    ),
  ]);
}

search.oninput = () => drawEvents();
search.onkeydown = async (event) => {
  if (event.key === "ArrowDown") {
    event.preventDefault();
    $("events").querySelector(".event")?.focus();
  }
  if (event.key === "Escape") searchFor("");
  if (event.key !== "Enter") return;
  const typed = search.value;
  const whole = play.events.find(({ label }) => label === typed.trim());
  const chosen = whole ?? (play.objectsOnly && typed.includes(":") ? null : matching()[0]);
  if (!chosen && !typed.trim()) return;
  const view = await fire(chosen ?? { label: typed, rank: null });
  if (!view.error && search.value === typed) searchFor("");
};
arrowKeys($("events"), ".event");
