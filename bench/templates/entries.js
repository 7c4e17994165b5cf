// The list of entries, with its search and filters.
const PAGE = 100;
const filters = document.getElementById("filters");
const more = document.getElementById("more");
const entries = [...document.querySelectorAll(".entry")].map(node => ({ node, facets: JSON.parse(node.dataset.facets) }));
let limit = PAGE;

function searchText(entry) {
  const parts = () => [...entry.node.querySelectorAll("summary code, .message, .call code")];
  return (entry.text ??= parts().map(part => part.textContent).join("\n").toLowerCase());
}

function matches(entry, key, value) {
  if (key === "q") return value.toLowerCase().split(/\s+/).every(word => searchText(entry).includes(word));
  const values = entry.facets[key] ?? [];
  return key === "threshold" ? Number(values[0]) >= Number(value) : values.includes(value);
}

function matching(where, among = entries) {
  const tests = Object.entries(where);
  return among.filter(entry => tests.every(([key, value]) => matches(entry, key, value)));
}

function changeFilter(key, value, options) {
  record({ [key]: value, open: "" }, options);
  limit = PAGE;
  paint();
}

/** Show each filter in its own control, or else as a button that removes it. */
function paintFilters(given) {
  for (const control of filters.elements) control.value = given[control.name] ?? "";
  const chips = Object.entries(given).filter(([key, value]) => filters.elements.namedItem(key)?.value !== value);
  for (const control of filters.elements) if (control.selectedIndex < 0) control.value = "";
  const remove = key => () => {
    changeFilter(key, "");
    currentView().focus({ preventScroll: true });
  };
  document.getElementById("chips").replaceChildren(
    ...chips.map(([key, value]) =>
      element("button", { title: "Remove this filter", onclick: remove(key) }, `${titles.get(key)}: ${value} ×`),
    ),
  );
  document.getElementById("clear").hidden = !Object.keys(given).length;
}

painters.push(wanted => {
  const given = Object.fromEntries([...wanted].filter(([key, value]) => isFilter(key) && value));
  const found = matching({ result: given.id ? "any" : "wrong", ...given });
  const isOpen = entry => entry.facets.id?.[0] === (wanted.get("open") ?? given.id ?? null);
  const shown = new Set(found.slice(0, Math.max(limit, found.findIndex(isOpen) + 1)));
  for (const entry of entries) {
    entry.node.open = isOpen(entry);
    entry.node.hidden = !shown.has(entry) && !entry.node.open;
  }
  more.hidden = shown.size === found.length;
  document.getElementById("found").textContent = found.length === 1 ? "1 entry" : `${found.length} entries`;
  paintFilters(given);
});

filters.addEventListener("submit", event => event.preventDefault());
filters.addEventListener("input", ({ target }) => {
  // A search is one step back, however many keys it took.
  changeFilter(target.name, target.value, { replace: target.name === "q" && address().has("q") });
});

more.addEventListener("click", () => {
  const before = new Set(entries.filter(entry => !entry.node.hidden));
  limit = before.size + PAGE;
  paint();
  entries.find(entry => !entry.node.hidden && !before.has(entry))?.node.querySelector("summary").focus();
});

for (const { node, facets } of entries) {
  node.querySelector("summary").addEventListener("click", () => {
    record({ open: node.open ? "" : facets.id?.[0] }, { replace: true });
  });
}
