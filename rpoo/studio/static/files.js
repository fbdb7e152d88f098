// Saving under a name, and uploading.

import { act, tell } from "./api.js";
import { $, onSubmit, say } from "./dom.js";

const MAX_UPLOAD_MB = 16;

export function save(action, suggestion, more = {}) {
  const dialog = $("saving");
  const form = dialog.querySelector("form");
  const { name, replace, close } = form.elements;
  const report = ({ error = "", exists = false }) => {
    say(form.querySelector("pre"), error);
    replace.hidden = !exists;
  };
  report({});
  name.value = suggestion;
  name.oninput = () => report({});
  close.onclick = () => dialog.close();
  onSubmit(form, async (_, button) => {
    const view = await act(action, { ...more, name: name.value, overwrite: button === replace });
    if (view.error) report(view);
    else dialog.close();
  });
  dialog.showModal();
  name.setSelectionRange(0, suggestion.lastIndexOf("."));
}

export function uploads(button, input, action) {
  button.onclick = () => input.click();
  input.onchange = async () => {
    const files = [...input.files];
    input.value = "";
    const errors = [];
    for (const file of files) errors.push((await upload(action, file)).error);
    if (errors.some(Boolean)) tell(errors.filter(Boolean).join("\n"), { bad: true });
  };
}

async function upload(action, file) {
  if (file.size > MAX_UPLOAD_MB * 2 ** 20) {
    return { error: `${file.name} is larger than the limit of ${MAX_UPLOAD_MB} MB.` };
  }
  const reader = new FileReader();
  await new Promise((resolve) => Object.assign(reader, { onloadend: resolve }).readAsDataURL(file));
  if (reader.error) return { error: `${file.name} cannot be read.` };
  return act(action, { name: file.name, content: reader.result.split(",")[1] ?? "" });
}
