// A decision, with the evidence for it.

import {el} from "./dom.js";
import {write} from "./json.js";

const LEAST_SHOWN = 0.02;
const ORIGINS = {schema: "from the schema", app: "from the app", generator: "written by the generator"};
const PLAIN_CONVERSIONS = ["", "verbatim", "option", "listed"];

const code = (...children) => el("code", {}, children);
const listed = names => names.map((name, i) => [i > 0 && ", ", code(name)]);

/** Rounding never claims certainty, or none at all, that the judge did not have. */
export function percent(share) {
  const whole = Math.round(share * 100);
  return whole === 100 && share < 1 ? ">99%" : whole === 0 && share > 0 ? "<1%" : `${whole}%`;
}

/** Return the calls that a decision makes, guesses, or has begun. */
export function callsOf({outcome, calls, guess, tool, arguments: found, choices}) {
  return {call: calls, unsure: guess, missing: [{name: tool, arguments: found, choices}], none: []}[outcome];
}

const hues = new Map();

/** A parameter keeps its colour for the whole conversation. */
export function marked(text, choice) {
  const [name] = choice.path, node = el("mark", {title: choice.path.join(".")}, text);
  if (!hues.has(name)) hues.set(name, 45 + 137 * hues.size);
  node.style.setProperty("--hue", hues.get(name));
  return node;
}

function odds(label, share, className = "") {
  const meter = el("span", {className: "meter"});
  meter.style.setProperty("--share", `${share * 100}%`);
  return el("div", {className: `odds ${className}`}, el("span", {}, label), meter, el("span", {}, percent(share)));
}

function option({value, probability, source, conversion}, className) {
  if (!source) return odds(el("i", {}, "not stated"), probability, className);
  const quoted = source.text && source.text !== value && `“${source.text}”`;
  const origin = source.origin === "message" ? quoted && `from ${quoted}` : [ORIGINS[source.origin], quoted].filter(Boolean).join(", ");
  const how = [origin, !PLAIN_CONVERSIONS.includes(conversion) && `(${conversion})`].filter(Boolean).join(" ");
  return odds([code(write(value)), how && el("small", {}, ` ${how}`)], probability, className);
}

function choiceRow(choice) {
  const {path, chosen, runners_up} = choice, others = runners_up.filter(other => other.probability >= LEAST_SHOWN);
  const isOverruled = others.some(other => Number(other.probability) > Number(chosen.probability));
  return el("div", {className: "choice"},
    code(chosen.source ? marked(path.join("."), choice) : path.join(".")),
    el("div", {}, option(chosen), others.map(other => option(other, "other")),
      isOverruled && el("small", {}, "The answer is chosen as a whole, so this need not be the likeliest value.")));
}

const reveal = ({target}) => target.open && target.scrollIntoView({block: "nearest"});
const more = (title, ...children) => el("details", {className: "more", ontoggle: reveal}, el("summary", {}, title), children);

function spelled(call, missing = []) {
  const written = Object.entries(call.arguments).map(([name, value]) => `${name}=${write(value)}`);
  return [el("b", {}, call.name), "(", el("wbr", {}), `${[...written, ...missing.map(name => `${name}=?`)].join(", ")})`];
}

function callView(call, missing) {
  const stated = call.choices.filter(choice => choice.chosen.source), absent = call.choices.filter(choice => !choice.chosen.source);
  return el("div", {}, el("code", {className: "signature"}, spelled(call, missing)), stated.map(choiceRow),
    absent.length > 0 && more(`Not stated: ${absent.map(choice => choice.path.join(".")).join(", ")}`, absent.map(choiceRow)));
}

const HEADLINES = {
  call: () => false,
  none: (_, isAfterResult) => el("p", {}, isAfterResult ? "Nothing is left to call." : "No tool call is needed.",
    el("span", {className: "soft"}, " In an app, a language model would answer here.")),
  missing: ({tool, reasons}) => el("div", {},
    el("p", {}, code(tool), " cannot be called yet.", el("span", {className: "soft latest-only"}, " Reply as the user would.")),
    el("ul", {className: "reasons"}, Object.entries(reasons).map(([path, reason]) => el("li", {}, code(path), `: ${reason}`)))),
  unsure: ({guess, tool, max_threshold}) => el("p", {}, "Not sure enough to act. ", guess.length
    ? ["This guess is not made.", max_threshold && el("small", {}, ` It would be at a threshold of ${Math.floor(max_threshold * 100) / 100}.`)]
    : tool && ["It may be ", code(tool), ", with values still to be given."]),
};

function waitingView(waiting) {
  const state = ({missing, is_stuck}) => !missing.length ? " waits for its turn."
    : is_stuck ? [" needs ", listed(missing), " from the user."] : [" waits for a result to give ", listed(missing), "."];
  return waiting.length > 0 && el("div", {className: "waiting"}, el("b", {}, "Also asked for, and not done yet"),
    el("ul", {}, waiting.map(part => el("li", {}, code(part.tool), state(part)))));
}

/** `tools` is the chance of coming first, so the answer's further steps were no rivals, and get no figure. */
function toolsView(decision) {
  const steps = new Set([...callsOf(decision).map(call => call.name), ...decision.waiting.map(part => part.tool)]);
  const ranked = Object.entries(decision.tools).sort((a, b) => b[1] - a[1]), first = ranked.find(([name]) => steps.has(name))?.[0];
  const row = ([name, share]) => steps.has(name) && name !== first
    ? el("div", {className: "odds"}, code(name), el("small", {}, "another step"))
    : odds(code(name), share, name === first ? "" : "other");
  const rest = Math.max(0, 1 - ranked.reduce((sum, [, share]) => sum + Number(share), 0));
  return [el("h3", {}, "The chance of being the first step"), el("div", {className: "tools"},
    ranked.map(row), odds(el("i", {}, "no tool"), rest, decision.outcome === "none" ? "" : "other"))];
}

function answersView(weighed) {
  const shown = weighed.filter((answer, rank) => !rank || answer.probability >= LEAST_SHOWN);
  const row = ({calls, probability}, rank) => odds(calls.map(call => el("div", {}, code(spelled(call)))), probability, rank ? "other" : "");
  return shown.length > 1 && [el("h3", {}, "Whole answers, before the final check"), el("div", {className: "answers"}, shown.map(row))];
}

export function evidence(decision, request) {
  // After a result, what was weighed is still the request before it, and the earlier reply has shown that.
  const isAfterResult = ["tool", "function"].includes(request.messages.at(-1).role);
  return [
    HEADLINES[decision.outcome](decision, isAfterResult),
    decision.handed_over && el("p", {className: "soft"}, "ELM was unsure and asked the generator. The confidence is that of ELM's own guess."),
    callsOf(decision).map(call => callView(call, decision.missing)),
    waitingView(decision.waiting),
    !isAfterResult && Object.keys(decision.tools).length > 0 && more("What else was weighed", toolsView(decision), answersView(decision.weighed)),
  ];
}
