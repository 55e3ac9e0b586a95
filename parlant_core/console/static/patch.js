// Brings a region up to date. What has not changed stays, with its focus, selection and typing.

const sources = new WeakMap();

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/** Note the server's HTML, before scripts and people change it. */
export function remember(parent) {
  for (const child of parent.children) {
    if ("keyed" in child.dataset) remember(child);
    else sources.set(child, child.outerHTML);
  }
}

export function patch(region, html) {
  const focused = region.contains(document.activeElement) && document.activeElement;
  const holder = focused && focused.closest("[id]").id;
  const log = region.querySelector("#log");
  const atEnd = log && log.scrollHeight - log.scrollTop - log.clientHeight < 80;
  const fresh = parse(html);
  remember(fresh);
  merge(region, fresh);
  if (focused && document.activeElement !== focused) refocus(document.getElementById(holder));
  document.dispatchEvent(new Event("patched"));
  if (atEnd) log.scrollTop = log.scrollHeight;
}

function merge(parent, fresh) {
  const known = new Map([...parent.children].map((child) => [identity(child), child]));
  const wanted = [...fresh.children].map((child) => {
    const old = known.get(identity(child));
    known.delete(identity(child));
    if (old && "keyed" in old.dataset) merge(old, child);
    return old ?? child;
  });
  for (const child of [...parent.children]) {
    if (!wanted.includes(child)) child.remove();
  }
  wanted.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

function identity(element) {
  return "keyed" in element.dataset ? element.id : sources.get(element);
}

function refocus(holder) {
  const target = holder?.matches("a, textarea") ? holder : holder?.querySelector("button");
  target?.focus({ preventScroll: true });
}
