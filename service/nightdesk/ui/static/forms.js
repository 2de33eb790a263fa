// A form with data-api="METHOD /path" sends its fields there as JSON, on top of data-body.
// It then makes the call in data-also, and goes to data-then, says data-say or reloads.
// {name} stands for a field in the first, and for a part of the reply in the others.
import { call, refreshListing } from "./api.js";

function valueOf(field, form) {
  const { type, allIsDefault, noneIsDefault } = field.dataset;
  if (type === "list") {
    const boxes = [...form.elements].filter((other) => other.name === field.name);
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    const isDefault = ticked.length === boxes.length ? allIsDefault : ticked.length ? undefined : noneIsDefault;
    return isDefault === undefined ? ticked : undefined;
  }
  if (field.type === "checkbox") return field.checked;
  if (!field.value.trim() || (field.type === "radio" && !field.checked)) return undefined;
  if (type === "lines") return field.value.split("\n").filter((line) => line.trim());
  return type === "json" ? JSON.parse(field.value) : field.value;
}

function bodyOf(form) {
  const body = JSON.parse(form.dataset.body ?? "{}");
  for (const field of form.elements) {
    const value = field.name ? valueOf(field, form) : undefined;
    if (value === undefined) continue;
    const [, outer, middle, inner] = field.name.match(/^([^.]+)(?:\.(.+?))?(?:\.([^.]+))?$/);
    const keys = [outer, middle, inner].filter(Boolean);
    const last = keys.pop();
    keys.reduce((part, key) => (Object.hasOwn(part, key) ? part[key] : (part[key] = {})), body)[last] = value;
  }
  return body;
}

const fill = (text, values, write) => text.replace(/\{(\w+)\}/g, (_, name) => write(values[name] ?? ""));
const inWords = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : [value].flat().join(" "));

export async function submit(form) {
  const { api, also, then, say, confirm: question } = form.dataset;
  if (form.ariaBusy || (question && !confirm(question))) return;
  form.querySelector("[role=alert]")?.remove();
  form.ariaBusy = "true";
  try {
    const body = bodyOf(form);
    const line = fill(api, body, encodeURIComponent);
    for (const [, name] of api.matchAll(/\{(\w+)\}/g)) delete body[name];
    const reply = await call(line, body);
    if (also) await call(fill(also, reply, encodeURIComponent));
    if (say) {
      form.querySelector("output").textContent = fill(say, reply, inWords);
      await refreshListing();
    } else if (then) location.assign(fill(then, reply, encodeURIComponent));
    else location.reload();
  } catch (error) {
    form.append(Object.assign(document.createElement("p"), { role: "alert", textContent: error.message }));
  } finally {
    form.ariaBusy = null;
  }
}
