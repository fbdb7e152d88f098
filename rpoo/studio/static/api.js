// The line to the server, which keeps this tab's state. Actions go one at a time, in order.

import { $, html, put } from "./dom.js";

export const page = { panel: sessionStorage.getItem("panel") ?? "play", edition: 0, node: 0 };
export const tab = await claimTab();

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
  if (!key || !(await hold(key))) await hold((key = crypto.randomUUID()));
  sessionStorage.setItem("tab", key);
  return key;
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

async function send(action, given) {
  const body = JSON.stringify({ arguments: given, page });
  const response = await fetch(`api/${tab}/${action}`, { method: "POST", body }).catch(() => {
    throw new Error("The studio does not answer. Is `rpoo studio` still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  const view = await response.json();
  if (action !== "look" || view.notice) {
    tell(view.error ?? view.notice, { bad: Boolean(view.error), command: view.command });
  }
  Object.assign(page, { edition: view.edition, node: view.scenario?.node ?? 0 });
  draw(view);
  return view;
}

export async function followEdits() {
  const edition = await fetch("api/edition").then((response) => response.json(), () => page.edition);
  if (edition !== page.edition) await act("look");
  setTimeout(followEdits, 500);
}
