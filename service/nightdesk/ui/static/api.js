// Calls to the REST API as the signed-in key, and fresh copies of pages.

export const OWN_HEADER = { "Nightdesk-Page": "1" };
export const NO_ANSWER = "nightdesk does not answer. Is it running?";

export async function call(line, body) {
  const [method, path] = line.split(" ");
  const options = { method, headers: { ...OWN_HEADER, "Content-Type": "application/json" } };
  if (body && Object.keys(body).length) options.body = JSON.stringify(body);
  const reply = await fetch(path, options).catch(() => Promise.reject(new Error(NO_ANSWER)));
  if (reply.status === 401) location.assign("/signin");
  const answer = reply.status === 204 ? {} : await reply.json();
  if (!reply.ok) throw new Error(answer.detail);
  return answer;
}

export async function load(address) {
  const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
  showLocalTimes(page);
  return page;
}

export function showLocalTimes(root) {
  const style = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
  for (const time of root.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    const year = moment.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.textContent = moment.toLocaleString([], { ...style, year });
  }
}

let timer;

// Reads the page's listing again, and keeps doing so while something in it is at work.
export async function refreshListing() {
  if (!document.getElementById("listing")) return;
  const fresh = (await load(location.href)).getElementById("listing");
  if (fresh) document.getElementById("listing").replaceWith(fresh);
  refreshIfBusy();
}

export function refreshIfBusy() {
  clearTimeout(timer);
  if (document.querySelector("[data-busy]")) timer = setTimeout(refreshListing, 1000);
}
