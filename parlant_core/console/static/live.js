// Keeps each [data-live] region current. Only a conversation holds a request open, and only while
// it is in view, because a browser allows a site six connections in all its tabs.

import { patch } from "./patch.js";

const SECONDS = { shown: 2, hidden: 20, held: 0.05, failed: 3 };
const sleepers = new Set();

export async function ask(address, options = {}) {
  const headers = { "X-Console": "1", ...options.headers };
  // Through the cache, a held request would block every other to its address, a reload included.
  const response = await fetch(address, { ...options, headers, cache: "no-store" });
  // The page itself leads to the login form and back, and what was typed is kept.
  if (response.status === 401) location.reload();
  return response;
}

export function refreshNow() {
  for (const wake of sleepers) wake();
}

document.addEventListener("visibilitychange", () => document.hidden || refreshNow());

export async function follow(region) {
  const held = "held" in region.dataset;
  let seconds = held ? 0 : SECONDS.shown;
  for (;;) {
    await sleep(seconds);
    if (!("live" in region.dataset)) return;
    try {
      if (!(held && document.hidden) && !(await refresh(region))) return;
      seconds = SECONDS[document.hidden ? "hidden" : held ? "held" : "shown"];
      document.getElementById("offline").hidden = true;
    } catch (error) {
      seconds = error.name === "AbortError" ? 0 : SECONDS.failed;
      if (seconds) document.getElementById("offline").hidden = false;
    }
  }
}

/** False if there is no point in asking again. */
async function refresh(region) {
  const request = new AbortController();
  const { signal } = request;
  document.addEventListener("visibilitychange", () => request.abort(), { signal });
  try {
    const headers = { "X-Seen": region.dataset.version };
    const response = await ask(region.dataset.live || location.href, { headers, signal });
    if (response.status >= 500) throw new Error(response.statusText);
    if (response.status === 404) location.reload();
    if (response.status === 200) {
      patch(region, await response.text());
      region.dataset.version = response.headers.get("X-Version");
    }
    return response.ok;
  } finally {
    request.abort();
  }
}

function sleep(seconds) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      sleepers.delete(wake);
      resolve();
    };
    const timer = setTimeout(wake, seconds * 1000);
    sleepers.add(wake);
  });
}
