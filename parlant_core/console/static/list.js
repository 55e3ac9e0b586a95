// The list of conversations.

import { ask } from "./live.js";
import { parse } from "./patch.js";

const rows = document.getElementById("rows");

export function markOpenRow() {
  const open = document.querySelector(".head .back[data-open]")?.pathname ?? location.pathname;
  for (const row of document.querySelectorAll(".row")) {
    if (row.pathname === open) row.setAttribute("aria-current", "true");
  }
}

/** Opening a conversation loads a new page, on which the list should not have moved. */
export function keepPlace() {
  if (!rows) return;
  const place = JSON.parse(sessionStorage.getItem("place"));
  if (place?.search === location.search) rows.scrollTop = place.top;
  addEventListener("pagehide", () => {
    sessionStorage.setItem("place", JSON.stringify({ search: location.search, top: rows.scrollTop }));
  });
}

/** The server searches for a moment at a time. Ask on until the page is full or all is searched. */
export async function findMore() {
  for (let more; (more = rows?.querySelector("[data-more]")); ) {
    delete rows.dataset.live;
    if (rows.querySelectorAll(".row").length >= Number(more.dataset.more)) return;
    const response = await ask(more.href);
    if (!response.ok) return;
    const found = parse(await response.text());
    found.querySelector(".pager a:not([rel])")?.remove();
    more.closest(".rows-end").replaceWith(found);
    document.dispatchEvent(new Event("patched"));
  }
}
