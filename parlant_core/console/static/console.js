// Starts everything. The pages work without it, though they then stand still.

import { handleForms, restoreTyping } from "./forms.js";
import { handleKeys } from "./keys.js";
import { findMore, keepPlace, markOpenRow } from "./list.js";
import { follow } from "./live.js";
import { remember } from "./patch.js";
import { showTimes } from "./times.js";

const title = document.title;

function dress() {
  showTimes();
  markOpenRow();
  restoreTyping();
  const waiting = document.querySelector("#menu-needs .count");
  document.title = waiting ? `(${waiting.textContent}) ${title}` : title;
}

const regions = document.querySelectorAll("[data-live]");
regions.forEach(remember);
dress();
document.addEventListener("patched", dress);
setInterval(showTimes, 30_000);

const log = document.getElementById("log");
if (log) log.scrollTop = log.scrollHeight;
keepPlace();
handleForms();
handleKeys();
regions.forEach(follow);
findMore();
