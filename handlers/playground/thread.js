// Draws the conversation. An entry is a message, a reply (a message with its decision), an error, or pending.

import {$, button, el, field, submitOnEnter} from "./dom.js";
import {callsOf, evidence, marked, percent} from "./evidence.js";
import {sampleResult} from "./examples.js";
import {openExport} from "./export.js";
import {textOf} from "./pastes.js";
import {pointAt} from "./setup.js";

const SYSTEM = -1;
const ROLES = {system: "System prompt", developer: "System prompt", tool: "Tool result", function: "Tool result", assistant: "Assistant"};
const views = new WeakMap();

/** Return, for each entry's position, the choices that took words from it. Later replies come first. */
function choicesByEntry(entries, system) {
  const found = new Map();
  for (const {decision, request, seen} of entries.filter(entry => entry.decision).reverse()) {
    // `seen` has the positions of the entries that were sent. The system prompt went before them, and may have changed.
    const [first] = request.messages;
    const positions = seen.length === request.messages.length ? seen : [first.content === system && SYSTEM, ...seen];
    for (const choice of callsOf(decision).flatMap(call => call.choices).filter(({chosen}) => chosen.source?.span)) {
      const position = positions[choice.chosen.source.message];
      found.set(position, [...found.get(position) ?? [], choice]);
    }
  }
  return found;
}

function highlighted(text, choices = []) {
  if (!choices.length) return text;
  const letters = Array.from(text);  // Spans count code points, not UTF-16 units.
  const spanOf = choice => choice.chosen.source.span;
  const cuts = [...new Set([0, letters.length, ...choices.flatMap(spanOf)])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, i) => {
    const piece = letters.slice(cuts[i], end).join("");
    const choice = choices.find(other => spanOf(other)[0] <= cuts[i] && end <= spanOf(other)[1]);
    return choice ? marked(piece, choice) : piece;
  });
}

/** A screen reader would read out a text that is set again, so only a change is. */
function mark(message, text, choices) {
  const shown = message.querySelector(".text"), wanted = el("p", {className: "text"}, highlighted(text, choices));
  if (shown.isEqualNode(wanted)) return;
  shown.replaceWith(wanted);
  wanted.scrollTop = (wanted.querySelector("mark")?.offsetTop ?? 0) - wanted.clientHeight / 2;  // A long result scrolls.
}

function messageView({role, tool_calls}, edit) {
  const calls = Array.isArray(tool_calls) ? tool_calls : [];
  return el("div", {className: `message ${role === "user" ? "user" : ""}`},
    role === "user" ? button("Edit", edit) : el("small", {}, ROLES[role] ?? "Not a chat message"),
    el("p", {className: "text"}),
    calls.map(call => el("code", {}, `${call?.function?.name} ${call?.function?.arguments ?? ""}`)));
}

function resultsForm(calls, send) {
  const boxes = calls.map(({function: {name}}) => el("textarea", {
    className: "code", rows: 1, spellcheck: false, placeholder: "Text or JSON", value: sampleResult(name), onkeydown: submitOnEnter,
  }));
  const onsubmit = event => {
    event.preventDefault();
    send(calls.map((call, i) => ({role: "tool", tool_call_id: call.id, content: boxes[i].value})));
  };
  const label = (call, i) => `What ${call.function.name} returns${calls.length > 1 ? ` (call ${i + 1})` : ""}`;
  return el("form", {className: "results latest-only", onsubmit},
    calls.map((call, i) => field(label(call, i), boxes[i])),
    el("button", {}, calls.length > 1 ? "Send results" : "Send result"));
}

function replyView(entry, actions) {
  const {decision, request, message, milliseconds} = entry;
  const isPartial = decision.outcome === "call" && decision.waiting.some(part => part.is_stuck);
  return el("article", {className: `reply ${isPartial ? "partial" : decision.outcome}`, ariaLabel: "ELM's decision"},
    el("div", {className: "bar"},
      el("span", {className: "outcome"}, decision.outcome, isPartial && ", in part"),
      el("span", {}, `${percent(decision.confidence)} confident`),
      el("small", {}, `${milliseconds} ms`),
      el("span", {className: "actions"},
        button("Decide again", () => actions.retry(entry), "quiet latest-only"),
        button("Export", () => openExport(request, decision)))),
    evidence(decision, request),
    message.tool_calls && resultsForm(message.tool_calls, actions.send));
}

function view(entry, actions) {
  if (entry.decision) return replyView(entry, actions);
  if (entry.message) return messageView(entry.message, () => actions.edit(entry));
  if (entry.error) {
    return el("div", {className: "reply failed"}, el("p", {className: "problem"}, entry.error.message), el("div", {className: "bar"},
      button("Try again", () => actions.retry(entry)), entry.error.field && button("Go to the field", () => pointAt(entry.error))));
  }
  return el("div", {className: "reply pending"},
    el("div", {className: "bar"}, el("span", {}, "Deciding…"), button("Stop", () => actions.stop(entry), "quiet actions")));
}

/** An entry that has not changed keeps its node, and with it the focus, what was opened and what was typed. */
export function draw(entries, actions) {
  const thread = $("thread"), system = $("system").value, choices = choicesByEntry(entries, system);
  entries.forEach((entry, position) => {
    if (!views.has(entry)) views.set(entry, view(entry, actions));
    const node = views.get(entry), shown = thread.children[position];
    if (shown !== node) shown ? shown.replaceWith(node) : thread.append(node);
    if (entry.message && !entry.decision) mark(node, textOf(entry.message), choices.get(position));
  });
  while (thread.children.length > entries.length) thread.lastChild.remove();
  $("welcome").hidden = entries.length > 0;
  $("instructions").replaceChildren(...system.trim() ? [messageView({role: "system"})] : []);
  if (system.trim()) mark($("instructions"), system, choices.get(SYSTEM));
}
