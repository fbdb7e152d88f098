// The line to the server, which keeps this tab's state. Actions go one at a time, in order.

import { $, html, put } from "./dom.js";
import { Journal } from "./journal.js";

export const page = { panel: sessionStorage.getItem("panel") ?? "play", edition: 0, node: 0 };
export const tab = await claimTab();
const model = (await pulse())?.model ?? location.reload();
const journal = new Journal(`${tab} ${model}`);
const SILENT = `The studio does not answer. Start it again with --port ${location.port}, and this tab goes on.`;

let queue = Promise.resolve();
let waiting = 0;
let draw = () => {};

/** A duplicated tab inherits the stored key, but not its lock, and so takes a new key. */
async function claimTab() {
  const hold = (key) =>
    new Promise((resolve) => {
      const forever = () => new Promise(() => resolve(key));
      navigator.locks.request(key, { signal: AbortSignal.timeout(2000) }, forever).catch(() => resolve(null));
    });
  let key = sessionStorage.getItem("tab");
  if (key && (await hold(key))) return key;
  for (const name of Object.keys(sessionStorage)) if (name.startsWith(key)) sessionStorage.removeItem(name);
  await hold((key = crypto.randomUUID()));
  sessionStorage.setItem("tab", key);
  return key;
}

export function showPanel(name) {
  sessionStorage.setItem("panel", (page.panel = name));
  return act("look");
}

export function onView(listener) {
  draw = listener;
}

export function tell(text, { bad = false, command = "" } = {}) {
  put($("message"), text, command && html("code", {}, `$ ${command}`)).className = bad ? "bad" : "";
}

/** `given` may be a function, for arguments that depend on the answers to earlier actions. */
export function act(action, given = {}) {
  document.body.ariaBusy = ++waiting > 0;
  queue = queue
    .then(() => send(action, typeof given === "function" ? given() : given))
    .catch((error) => {
      tell(error.message, { bad: true });
      return { error: error.message };
    })
    .finally(() => (document.body.ariaBusy = --waiting > 0));
  return queue;
}

const post = (action, body) =>
  fetch(`api/${tab}/${action}`, { method: "POST", body }).catch(() => {
    throw new Error(SILENT);
  });

async function send(action, given) {
  const body = JSON.stringify({ arguments: given, page: { ...page, model, entries: journal.entries.length } });
  let response = await post(action, body);
  if (response.status === 409) {
    const restored = await post("restore", `[${journal.entries}]`);
    if (!restored.ok) throw new Error(await restored.text());
    if (!(await restored.json()) || !journal.isWhole) {
      // The action was meant for what the page showed, and that is not all there.
      page.node = 0;
      await send("look", {});
      throw new Error("The studio was restarted, and some of this tab's work could not be restored.");
    }
    response = await post(action, body);
  }
  if (!response.ok) throw new Error(await response.text());
  const view = await response.json();
  journal.add(view.entries);
  if (action !== "look" || view.notice || view.edition !== page.edition || $("message").textContent === SILENT) {
    tell(view.error ?? view.notice, { bad: Boolean(view.error), command: view.command });
  }
  Object.assign(page, { edition: view.edition, node: view.scenario?.node ?? 0 });
  draw(view);
  return view;
}

function pulse() {
  return fetch(`api/${tab}/pulse`).then((response) => response.json()).catch(() => null);
}

/** Looks again after an edit or a restart, or if `onJobs` asks for that. */
export async function followStudio(onJobs) {
  const now = await pulse();
  const asked = onJobs(now?.jobs ?? []);
  if (now && (asked || !now.known || now.edition !== page.edition)) await act("look");
  setTimeout(followStudio, 500, onJobs);
}

window.addEventListener("pagehide", () => navigator.sendBeacon(`api/${tab}/leave`));
