// Moves the threshold. Each entry knows the highest threshold at which its calls are made.
const MOST_TOOLS = 25;
const dial = document.getElementById("dial");
const toolName = document.getElementById("tool-name");
const percent = share => (Number.isNaN(share) ? "-" : (100 * share).toFixed(1));

/** Return the counts at a threshold, each with the filter that selects its entries. */
function measure(threshold, tool, among) {
  const made = { result: "any", threshold, ...(tool && { called: tool }) };
  const needed = { result: "any", wanted: "calls", ...(tool && { needs: tool }) };
  const wheres = {
    made,
    needed,
    covered: { ...made, ...needed },
    wrong: { ...made, calls: "wrong" },
    harmful: { ...made, calls: "harmful" },
  };
  const counts = Object.fromEntries(Object.entries(wheres).map(([key, where]) => [key, matching(where, among).length]));
  return { tool, wheres, ...counts, precision: 1 - counts.wrong / counts.made, coverage: counts.covered / counts.needed };
}

function figure(line, key) {
  if (!line.wheres[key]) return percent(line[key]);
  return line[key] ? element("a", { className: "count", href: `#${new URLSearchParams(line.wheres[key])}` }, line[key]) : "0";
}

function tableRow(line) {
  const keys = [...document.querySelectorAll("[data-figure]")].map(heading => heading.dataset.figure);
  const cells = keys.map(key => element("td", { className: "figure" }, figure(line, key)));
  return element("tr", {}, element("td", {}, line.tool ?? "all tools"), ...cells);
}

function paintThreshold(byTool) {
  const threshold = dial.elements.at.value;
  const overall = measure(threshold);
  dial.elements.shown.value = overall.made
    ? `At ${threshold}: precision ${percent(overall.precision)}%, coverage ${percent(overall.coverage)}%, ${overall.wrong} wrong`
    : `At ${threshold}: no calls`;
  const lines = [...byTool]
    .filter(([tool]) => tool.toLowerCase().includes(toolName.value.trim().toLowerCase()))
    .map(([tool, own]) => measure(threshold, tool, own))
    .filter(line => line.made || line.needed)
    .sort((a, b) => b.harmful - a.harmful || b.wrong - a.wrong || b.needed - a.needed);
  document.getElementById("by-tool").replaceChildren(...[overall, ...lines.slice(0, MOST_TOOLS)].map(tableRow));
  document.getElementById("more-tools").textContent =
    lines.length > MOST_TOOLS ? `These are the ${MOST_TOOLS} of ${lines.length} tools with the most wrong calls.` : "";
  const dot = document.getElementById("dot");
  dot?.setAttribute("visibility", overall.made ? "visible" : "hidden");
  dot?.setAttribute("cx", `${100 * overall.coverage}%`);
  dot?.setAttribute("cy", `${100 * (1 - (overall.precision || 0))}%`);
}

/** Return the lowest threshold that gives a precision, or null. */
function thresholdFor(precision) {
  const steps = Array.from({ length: 101 }, (_, step) => step / 100);
  return steps.find(threshold => measure(threshold).precision >= precision - 1e-9) ?? null;
}

if (dial) {
  const slider = dial.elements.at;
  const advice = document.getElementById("advice");
  const byTool = new Map();
  for (const entry of entries) {
    for (const tool of entry.facets.tool ?? []) byTool.set(tool, [...(byTool.get(tool) ?? []), entry]);
  }
  const repaint = () => {
    advice.textContent = "";
    paintThreshold(byTool);
  };
  painters.push(wanted => {
    if (currentView().id !== "threshold") return;
    const at = Number.parseFloat(wanted.get("at"));
    slider.value = Number.isNaN(at) ? slider.defaultValue : at;
    repaint();
  });
  slider.addEventListener("input", repaint);
  toolName.addEventListener("input", repaint);
  slider.addEventListener("change", () => record({ at: slider.value }, { replace: address().has("at") }));
  dial.addEventListener("submit", event => {
    event.preventDefault();
    const wanted = dial.elements.wanted.valueAsNumber;
    const found = thresholdFor(wanted / 100);
    if (found !== null) {
      record({ at: String(found) });
      paint();
    }
    advice.textContent =
      found === null
        ? `No threshold gives ${wanted}% precision on these entries.`
        : `${found} is the lowest threshold that gives ${wanted}% precision on these entries.`;
  });
}
