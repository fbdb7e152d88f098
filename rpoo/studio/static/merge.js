// The Merge panel: each recording's verdict and gain, and what nobody has tried.

import { act } from "./api.js";
import { $, counted, hint, html, put } from "./dom.js";
import { uploads } from "./files.js";
import { drawJob, resultOf } from "./jobs.js";

export function drawMerge({ files, merged }) {
  put($("recordings"), files.length ? files.map(file) : hint("Add recordings, or save one under Test by hand."));
  drawJob("merged", merged, "merged suite");
  put($("merged"), resultOf(merged) ? report(resultOf(merged)) : hint("Nothing was merged yet."));
}

function file(name) {
  const attributes = { class: "quiet", "aria-label": `Remove ${name}`, "data-focus": name };
  const remove = html("button", { ...attributes, onclick: () => act("remove_recording", { name }) }, "×");
  return html("div", { class: "choice" }, html("span", {}, name), remove);
}

function report({ recordings, cases, coverage: { criterion, covered, total, uncovered } }) {
  const heads = ["Recording", "Verdict", "Why", "Adds"].map((text) => html("th", {}, text));
  return [
    html("table", {}, html("tr", {}, heads), recordings.map((recording) => row(recording, criterion))),
    html("h2", {}, `${counted(cases, "case")} in the suite, with ${covered} of ${total} ${criterion} covered`),
    Object.entries(uncovered).map(([reason, items]) => [html("h3", {}, `${items.count} ${reason}`), list(items)]),
  ];
}

function row({ path, verdict, reason, line, text, allowed, duplicate_of: original, covers, adds }, criterion) {
  const gain = html("details", {}, html("summary", {}, `${adds.count} of its ${covers} ${criterion}`), list(adds));
  const cells = [
    path,
    html("span", { class: ["verdict", verdict] }, verdict),
    [line ? `line ${line}: ${reason}` : reason, text && html("pre", { class: "code" }, text), allowedHere(allowed)],
    original ? `a duplicate of ${original}` : adds.count ? gain : "nothing",
  ];
  return html("tr", {}, cells.map((cell) => html("td", {}, cell)));
}

export function allowedHere(labels) {
  return labels?.length > 0 && [html("h3", {}, "Allowed here"), list({ count: labels.length, first: labels.slice(0, 8) })];
}

function list({ count, first }) {
  const items = count > first.length ? [...first, `and ${count - first.length} more`] : first;
  return html("ul", {}, items.map((item) => html("li", {}, item)));
}

uploads($("add-recordings"), $("upload-recordings"), "add_recording");
$("clear-recordings").onclick = () => act("clear_recordings");
$("run-merge").onclick = () => act("merge", { cover: $("cover").value });
