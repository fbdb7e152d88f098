// Work that runs in a process of its own: its progress, its result and its command.

import { act, tab } from "./api.js";
import { $, cut, hint, html, put } from "./dom.js";

/** The page has `NAME-job`, a button `cancel-NAME`, and after that one the button that starts the job. */
export function drawJob(name, job, noun = name) {
  const [element, cancel] = [$(`${name}-job`), $(`cancel-${name}`)];
  cancel.onclick = () => act("cancel");
  if (!job?.running && cancel === document.activeElement) cancel.nextElementSibling.focus();
  cancel.hidden = !job?.running;
  const parts = ({ running, ready, stale, report, failed, command, unsaved }) => [
    running && html("progress", { "aria-label": "Working" }),
    ready && html("a", { href: `api/${tab}/download/${name}`, download: "", "data-focus": name }, `Download the ${noun}`),
    stale && html("p", { class: "stale" }, "What this was made from has changed since."),
    report && html("pre", { class: failed && "bad" }, report),
    html("pre", { class: "code", title: "The command that does the same" }, `$ ${command}`),
    unsaved?.length > 0 && !stale && hint(`To repeat this command, first save ${cut(unsaved.join(", "), 120)}.`),
  ];
  put(element, job && parts(job), job?.earlier && [html("h3", {}, "The earlier result"), parts(job.earlier)]);
}

/** What a job has made, or else what the one before it made. */
export const resultOf = (job) => (job?.running || job?.failed ? job.earlier : job);

const rows = new Map();

/** The jobs of all tabs, but for the one that the panel shows. A row stays, so that its button takes a click. */
export function drawJobs(jobs) {
  const shown = jobs.filter(({ own, name }) => !own || $(`${name}-job`).closest("main").hidden);
  for (const [id, row] of rows) if (!shown.some((job) => job.id === id) && rows.delete(id)) row.remove();
  for (const { id, title, news, own } of shown) {
    if (!rows.has(id)) {
      const cancel = html("button", { onclick: () => fetch(`api/jobs/${id}`, { method: "DELETE" }) }, "Cancel");
      const heading = html("h2", {}, own ? title : `${title}, in another tab`);
      rows.set(id, $("jobs").appendChild(html("div", { class: "job" }, heading, html("pre"), cancel)));
    }
    rows.get(id).querySelector("pre").textContent = news;
  }
}
