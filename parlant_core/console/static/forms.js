// Sends forms without leaving the page, and sees to it that nothing typed is lost.

import { ask, refreshNow } from "./live.js";

const composer = document.querySelector(".composer");
const sending = new Set();

export function handleForms() {
  // The page changes after the first click or key press, and the second would hit another button.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  });
  document.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && event.target.matches("button")) event.preventDefault();
  });
  document.addEventListener("submit", (event) => {
    if (event.target.matches(".sign-out")) sessionStorage.clear();
    if (!("inPlace" in event.target.dataset)) return;
    event.preventDefault();
    send(event.target, event.submitter);
  });
  document.addEventListener("input", ({ target }) => {
    if (target.matches("textarea[id]")) keep(target);
  });
  document.querySelector(".filters")?.addEventListener("change", ({ target }) => {
    if (target.matches("select")) target.form.requestSubmit();
  });
  const name = composer?.elements.namedItem("name");
  if (name) {
    name.value = localStorage.getItem("name") ?? name.value;
    name.addEventListener("input", () => localStorage.setItem("name", name.value));
  }
  if (sessionStorage.getItem("undone")) {
    sessionStorage.removeItem("undone");
    toast("You were signed out, so your last action was not carried out. Try it again.", true);
  }
}

/** Typing outlasts a reload or a look at another conversation, until the tab is closed. */
export function restoreTyping() {
  for (const area of document.querySelectorAll("textarea[id]")) {
    const kept = sessionStorage.getItem(area.id);
    if (kept !== null && area.value === area.defaultValue) area.value = kept;
  }
  rescueEdits();
}

function keep(area) {
  if (area.value === area.defaultValue) sessionStorage.removeItem(area.id);
  else sessionStorage.setItem(area.id, area.value);
}

async function send(form, button) {
  if (sending.has(form)) return;
  sending.add(form);
  form.ariaBusy = "true";
  const body = new URLSearchParams(new FormData(form));
  const typed = form.querySelector("textarea")?.value;
  try {
    const address = button?.getAttribute("formaction") ?? form.action;
    const response = await ask(address, { method: "POST", body });
    if (response.status === 401) sessionStorage.setItem("undone", "yes");
    const { notice, error } = await response.json();
    if (error || notice) toast(error ?? notice, error);
    if (response.ok) finish(form, typed);
  } catch {
    toast("The server did not answer. It is safe to try again.", true);
  }
  form.ariaBusy = "false";
  sending.delete(form);
  rescueEdits();
  refreshNow();
}

function finish(form, sent) {
  const area = form.querySelector("textarea");
  if (!area) return;
  if (form === composer) {
    if (area.value.startsWith(sent)) area.value = area.value.slice(sent.length);
    form.elements.once.value = crypto.getRandomValues(new Uint32Array(2)).join("-");
    const log = document.getElementById("log");
    log.scrollTop = log.scrollHeight;
  } else {
    area.defaultValue = area.value;
  }
  keep(area);
}

/** An edited draft can be superseded, or settled by a colleague, even while its page is closed. */
function rescueEdits() {
  if (!composer || sending.size || new URLSearchParams(location.search).has("before")) return;
  const reply = composer.elements.text;
  for (const [id, edit] of Object.entries(sessionStorage)) {
    if (!id.startsWith(`${reply.id}/`) || document.getElementById(id)) continue;
    reply.value = [reply.value, edit].filter(Boolean).join("\n\n");
    keep(reply);
    sessionStorage.removeItem(id);
    toast("The draft that you edited is no longer waiting. Your version is in the reply box.", true);
  }
}

function toast(text, isProblem) {
  const note = document.createElement("p");
  note.className = isProblem ? "toast bad" : "toast";
  note.textContent = text;
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), isProblem ? 9000 : 2500);
}
