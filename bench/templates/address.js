// All that the reader has chosen is kept in the address, so that it can be sent, and Back undoes it.
const titles = new Map(Object.entries(JSON.parse(document.body.dataset.titles)));
const views = [...document.querySelectorAll(".view")];
const painters = [];
const lastFocus = new Map();

const address = () => new URLSearchParams(location.hash.slice(1));
const isFilter = key => titles.has(key) || key === "q";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function currentView() {
  const wanted = address();
  const implied = [...wanted.keys()].some(key => isFilter(key) || key === "open") ? "entries" : "overview";
  return views.find(view => view.id === wanted.get("view")) ?? document.getElementById(implied);
}

/** Change some keys of the address. An empty value removes its key. */
function record(changes, { replace = false } = {}) {
  const next = address();
  next.set("view", currentView().id);
  for (const [key, value] of Object.entries(changes)) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  history[replace ? "replaceState" : "pushState"]("seen", "", `#${next}`);
}

function paint() {
  const shown = currentView();
  for (const view of views) view.hidden = view !== shown;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.dataset.view === shown.id ? "page" : null;
  const unknown = [...address().keys()].filter(key => !isFilter(key) && !["view", "open", "at"].includes(key));
  const notice = document.getElementById("ignored");
  notice.hidden = !unknown.length;
  notice.textContent = `This page does not know these parts of the address, and ignores them: ${unknown.join(", ")}`;
  for (const painter of painters) painter(address());
}

/** Bring the reader to what a link or a sent address is about. After Back, the browser restores the place itself. */
function arrive({ type }) {
  paint();
  const view = currentView();
  if (history.state && type === "popstate") {
    lastFocus.get(view)?.focus({ preventScroll: true });
    return;
  }
  history.replaceState("seen", "");
  const opened = view.querySelector(".entry[open]:not([hidden]) summary");
  if (opened || type === "popstate") {
    (opened ?? view).focus({ preventScroll: true });
    (opened ?? document.body).scrollIntoView();
  }
}

for (const view of views) view.addEventListener("focusin", event => lastFocus.set(view, event.target));
addEventListener("popstate", arrive);
addEventListener("DOMContentLoaded", arrive);
