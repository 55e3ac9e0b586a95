// Keyboard shortcuts.

const SHORTCUTS = new Map([
  ["j", () => moveInList(1)],
  ["k", () => moveInList(-1)],
  ["/", () => document.querySelector(".search input")?.focus()],
  ["r", () => document.querySelector("main textarea")?.focus()],
]);

export function handleKeys() {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.isComposing || event.altKey) return;
    const withControl = event.ctrlKey || event.metaKey;
    if (key === "Enter" && target.matches("textarea")) {
      if (!withControl && (event.shiftKey || !("enterSends" in target.dataset))) return;
      event.preventDefault();
      target.form.requestSubmit();
    } else if (target.matches("input, select, textarea")) {
      if (key === "Escape") target.blur();
    } else if (!withControl && SHORTCUTS.has(key)) {
      event.preventDefault();
      SHORTCUTS.get(key)();
    }
  });
}

function moveInList(step) {
  const rows = [...document.querySelectorAll(".row")];
  const from = document.querySelector(".row:focus") ?? document.querySelector(".row[aria-current]");
  rows[from ? rows.indexOf(from) + step : 0]?.focus();
}
