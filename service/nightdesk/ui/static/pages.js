import { load, refreshIfBusy, showLocalTimes } from "./api.js";
import { submit } from "./forms.js";

const PROGRESS = ["running", "search", "fetch", "unreadable", "read", "model", "check", "code", "terminal", "turn", "queued"];
const TURNING_POINTS = ["waiting", "done", "failed", "cancelled"];
const STEPS_SHOWN = 8;
const panel = document.getElementById("panel");

function followRun(list) {
  const events = new EventSource(list.dataset.events);
  for (const type of [...PROGRESS, ...TURNING_POINTS])
    events.addEventListener(type, ({ data }) => {
      const { seq, message } = JSON.parse(data);
      if (seq <= Number(list.dataset.after)) return;
      if (TURNING_POINTS.includes(type) || list.matches(".paused")) {
        events.close();
        location.reload();
      }
      list.append(Object.assign(document.createElement("li"), { textContent: message }));
      if (list.children.length > STEPS_SHOWN) list.firstElementChild.remove();
    });
}

async function showSource(address) {
  panel.lastElementChild.replaceChildren(...(await load(address)).querySelector("main").children);
  panel.showModal();
  panel.scrollTop = 0;
  panel.querySelector("mark")?.scrollIntoView({ block: "center" });
}

addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  submit(event.target);
});

addEventListener("click", (event) => {
  const source = event.target.closest("a[href^='/sources/']");
  if (source && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    showSource(source.href);
  }
  if (event.target === panel && event.clientX < panel.offsetLeft) panel.close();
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(event.target)) menu.open = false;
});

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.matches("[data-enter]")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  } else if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    const field = document.querySelector("[data-enter], .follow-up input, [type=search]");
    if (field) field.focus();
    else location.assign("/");
  }
});

showLocalTimes(document);
refreshIfBusy();
document.querySelector("main mark")?.scrollIntoView({ block: "center" });
document.querySelectorAll("[data-events]").forEach(followRun);
for (const field of document.querySelectorAll("[data-zone]")) field.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
for (const form of document.querySelectorAll("#upload")) (await import("./upload.js")).takeFiles(form);
for (const form of document.querySelectorAll("#team")) (await import("./team.js")).assemble(form);
