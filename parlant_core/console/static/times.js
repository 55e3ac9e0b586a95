// Shows times in the reader's zone and language.

const format = (options) => new Intl.DateTimeFormat(undefined, options);
const DAY = { day: "numeric", month: "short" };
const CLOCK = { hour: "numeric", minute: "2-digit" };
const formats = {
  clock: format(CLOCK),
  day: format(DAY),
  dayAndClock: format({ ...DAY, ...CLOCK }),
  date: format({ ...DAY, year: "numeric" }),
  full: format({ dateStyle: "full", timeStyle: "medium" }),
};

export function showTimes() {
  const now = new Date();
  for (const element of document.querySelectorAll("time")) {
    const when = new Date(element.dateTime);
    const text = describe(when, now, element.dataset.style === "ago");
    if (element.textContent !== text) element.textContent = text;
    element.title ||= formats.full.format(when);
  }
}

function describe(when, now, brief) {
  const minutes = Math.floor((now - when) / 60_000);
  if (brief && minutes < 60) return minutes < 1 ? "now" : `${minutes} min`;
  if (when.toDateString() === now.toDateString()) return formats.clock.format(when);
  if (when.getFullYear() !== now.getFullYear()) return formats.date.format(when);
  return formats[brief ? "day" : "dayAndClock"].format(when);
}
