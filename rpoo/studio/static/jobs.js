// Work that runs in a process of its own: its progress, its result and its command.

import { act, tab } from "./api.js";
import { html, put } from "./dom.js";

let timer;

export function drawJob(element, job, name, noun = name) {
  if (!job) return put(element);
  if (job.running) {
    clearTimeout(timer);
    timer = setTimeout(() => act("look"), 300);
  }
  put(
    element,
    job.running && html("progress", { "aria-label": "Working" }),
    job.report && html("pre", { class: !job.running && !job.ready && !job.coverage && "bad" }, job.report),
    job.stale && html("p", { class: "stale" }, "What this was made from has changed since."),
    job.ready && html("a", { href: `api/${tab}/download/${name}`, download: "", "data-focus": name }, `Download the ${noun}`),
    html("pre", { class: "code", title: "The command that does the same" }, `$ ${job.command}`),
  );
}
