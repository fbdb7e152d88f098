// Work that runs in a process of its own: its progress, its result and its command.

import { act, tab } from "./api.js";
import { $, cut, hint, html, put } from "./dom.js";

/** The page has `NAME-job`, a button `cancel-NAME`, and after that one the button that starts the job. */
export function drawJob(name, job, noun = name) {
  const [element, cancel] = [$(`${name}-job`), $(`cancel-${name}`)];
  cancel.onclick = () => act("cancel");
  if (!job?.running && cancel === document.activeElement) cancel.nextElementSibling.focus();
  cancel.hidden = !job?.running;
  if (!job) return put(element);
  put(
    element,
    job.running && html("progress", { "aria-label": "Working" }),
    job.ready && html("a", { href: `api/${tab}/download/${name}`, download: "", "data-focus": name }, `Download the ${noun}`),
    job.stale && html("p", { class: "stale" }, "What this was made from has changed since."),
    job.report && html("pre", { class: !job.running && !job.ready && !job.coverage && "bad" }, job.report),
    html("pre", { class: "code", title: "The command that does the same" }, `$ ${job.command}`),
    job.unsaved?.length > 0 && !job.stale && hint(`To repeat this command, first save ${cut(job.unsaved.join(", "), 120)}.`),
  );
}
