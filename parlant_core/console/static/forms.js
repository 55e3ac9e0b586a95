// Sends forms without leaving the page, and sees to it that nothing typed is lost.

import { ask, refreshNow } from "./live.js";

const composer = document.querySelector(".composer");

export function handleForms() {
  document.addEventListener("submit", (event) => {
    if (event.target.matches(".sign-out")) sessionStorage.clear();
    if (!("inPlace" in event.target.dataset)) return;
    event.preventDefault();
    send(event.target, event.submitter);
  });
  document.addEventListener("input", ({ target }) => {
    if (target.matches("textarea[id]")) keep(target);
  });
  document.addEventListener("leaving", ({ target }) => rescueEdit(target));
  document.querySelector(".filters")?.addEventListener("change", ({ target }) => {
    if (target.matches("select")) target.form.requestSubmit();
  });
  const name = composer?.elements.namedItem("name");
  if (name) {
    name.value = localStorage.getItem("name") ?? name.value;
    name.addEventListener("input", () => localStorage.setItem("name", name.value));
  }
}

/** Typing outlasts a reload or a look at another conversation, until the tab is closed. */
export function restoreTyping() {
  for (const area of document.querySelectorAll("textarea[id]")) {
    const kept = sessionStorage.getItem(area.id);
    if (kept !== null && area.value === area.defaultValue) area.value = kept;
  }
}

function keep(area) {
  if (area.value === area.defaultValue) sessionStorage.removeItem(area.id);
  else sessionStorage.setItem(area.id, area.value);
}

async function send(form, button) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  const body = new URLSearchParams(new FormData(form));
  const typed = form.querySelector("textarea")?.value;
  try {
    const address = button?.getAttribute("formaction") ?? form.action;
    const response = await ask(address, { method: "POST", body });
    const { notice, error } = await response.json();
    if (error || notice) toast(error ?? notice, error);
    if (response.ok) finish(form, typed);
  } catch {
    toast("The server did not answer. It is safe to try again.", true);
  }
  form.ariaBusy = "false";
  if (!form.isConnected) rescueEdit(form);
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

/** A draft can be superseded while a person edits it. */
function rescueEdit(element) {
  const edited = element.matches(".approval") && element.querySelector("textarea");
  if (!edited || element.ariaBusy === "true" || edited.value === edited.defaultValue) return;
  const reply = composer.elements.text;
  reply.value = [reply.value, edited.value].filter(Boolean).join("\n\n");
  keep(reply);
  sessionStorage.removeItem(edited.id);
  toast("That draft is no longer waiting. Your version is now in the reply box.", true);
}

function toast(text, isProblem) {
  const note = document.createElement("p");
  note.className = isProblem ? "toast bad" : "toast";
  note.textContent = text;
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), isProblem ? 9000 : 2500);
}
