// Adds dropped or chosen files to a collection, a few at a time.
import { NO_ANSWER, OWN_HEADER, refreshListing } from "./api.js";

const MOST_FILES = 25;
const MOST_BYTES = 16 * 2 ** 20;

async function* filesIn(entry) {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) {
    yield [entry.fullPath.slice(1), await new Promise((done, failed) => entry.file(done, failed))];
    return;
  }
  const reader = entry.createReader();
  for (let some; (some = await new Promise((done, failed) => reader.readEntries(done, failed))).length; )
    for (const inner of some) yield* filesIn(inner);
}

function* inBatches(files) {
  let batch = [];
  for (const named of files) {
    if (batch.length && (batch.length === MOST_FILES || sizeOf([...batch, named]) > MOST_BYTES)) {
      yield batch;
      batch = [];
    }
    batch.push(named);
  }
  if (batch.length) yield batch;
}

const sizeOf = (files) => files.reduce((sum, [, file]) => sum + file.size, 0);

async function send(collection, batch) {
  const body = new FormData();
  for (const [name, file] of batch) body.append("files", file, name);
  const address = `/v1/collections/${encodeURIComponent(collection)}/documents`;
  const reply = await fetch(address, { method: "POST", headers: OWN_HEADER, body }).catch(() => null);
  const answer = reply ? await reply.json() : { detail: NO_ANSWER };
  return answer.items ?? batch.map(([name]) => ({ name, error: answer.detail }));
}

async function add(form, files) {
  if (!form.reportValidity()) return;
  const [bar, output] = [form.querySelector("progress"), form.querySelector("output")];
  const results = [];
  bar.hidden = false;
  bar.removeAttribute("value");
  for (const batch of inBatches(files)) {
    output.textContent = `Reading ${results.length + batch.length} of ${files.length}…`;
    results.push(...(await send(form.elements.collection.value.trim(), batch)));
    bar.value = results.length / files.length;
  }
  const failed = results.filter((result) => result.error);
  const causes = failed.slice(0, 10).map((result) => `${result.name}: ${result.error}`);
  bar.hidden = true;
  output.textContent = [`Added ${results.length - failed.length} of ${results.length}.`, ...causes].join("\n");
  await refreshListing();
}

export function takeFiles(form) {
  const named = (files) => [...files].map((file) => [file.name, file]);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.querySelector("[type=file]").addEventListener("change", ({ target }) => {
    add(form, named(target.files));
    target.value = "";
  });
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  addEventListener("dragleave", () => form.classList.remove("over"));
  addEventListener("drop", async (event) => {
    event.preventDefault();
    form.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const files = entries.length ? [] : named(event.dataTransfer.files);
    for (const entry of entries) for await (const file of filesIn(entry)) files.push(file);
    add(form, files);
  });
}
