// The set-up's fields, and the request that they make.

import {$, button, counted, el} from "./dom.js";
import {JsonError} from "./json.js";
import {outline, readTools} from "./pastes.js";

const SETTINGS = ["now", "timezone", "locale", "threshold"];
const KEPT = ["tools", "system", ...SETTINGS];
const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const complaint = el("p", {id: "complaint", className: "note problem"});
export const narrow = matchMedia("(max-width: 800px)");

/** A mistake that the visitor can mend in one field. */
export class FieldError extends Error {
  constructor(field, message, offset) {
    super(message);
    Object.assign(this, {field, offset});
  }
}

export const readSetup = () => Object.fromEntries(KEPT.map(id => [id, $(id).value]));

export function writeSetup(values) {
  for (const id of KEPT.filter(id => id in values)) $(id).value = values[id];
  describe();
}

function clearComplaint() {
  complaint.parentNode?.querySelector("[aria-invalid]").removeAttribute("aria-invalid");
  complaint.remove();
}

/** The message goes beside the field too, since on a phone the open set-up covers the conversation. */
export function pointAt({field, message, offset}) {
  const control = $(field);
  clearComplaint();
  complaint.textContent = $("tools-note").textContent.startsWith(message) ? "" : message;
  control.before(complaint);
  control.ariaInvalid = "true";
  $("setup").open = true;
  if (offset !== undefined) control.setSelectionRange(offset, offset);  // Focusing scrolls to a caret, not to a range.
  control.focus();
  if (offset !== undefined) control.setSelectionRange(offset, offset + 1);
}

function toolsInField() {
  try {
    return readTools($("tools").value);
  } catch (error) {
    const message = error instanceof JsonError ? `The tools are not valid JSON. ${error.message}` : error.message;
    throw new FieldError("tools", message, error.offset);
  }
}

function describe() {
  const overview = [];
  clearComplaint();
  try {
    const {tools, hasMore} = toolsInField();
    overview.push(counted(tools.length, "tool"));
    $("tools-note").replaceChildren(
      el("span", {className: "problem"}, hasMore && "The MCP server has more tools (nextCursor): paste all its replies as one JSON list. "),
      `${overview[0]}: ${tools.map(tool => outline(tool).name).join(", ")}`);
  } catch (error) {
    overview.push("no usable tools");
    $("tools-note").replaceChildren(el("span", {className: "problem"},
      error.message, error.offset !== undefined && button("Go there", () => pointAt(error))));
  }
  if ($("system").value.trim()) overview.push("system prompt");
  if ($("now").value) overview.push("clock set");
  $("overview").textContent = overview.join(" · ");
}

/** Return a moment as a zone's clocks show it, and that zone's offset. */
function wallClock(moment, timeZone) {
  const two = "2-digit";
  const format = new Intl.DateTimeFormat("en-US", {
    timeZone, timeZoneName: "longOffset", hourCycle: "h23",
    year: "numeric", month: two, day: two, hour: two, minute: two, second: two,
  });
  const part = Object.fromEntries(format.formatToParts(moment).map(({type, value}) => [type, value]));
  const time = `${part.year}-${part.month}-${part.day}T${part.hour}:${part.minute}:${part.second}`;
  return [time, part.timeZoneName.slice(3) || "+00:00"];
}

/** A request keeps its settings under `elm`, and a row at its top. */
export function pastedSettings(request) {
  const given = {...request, ...request.elm};
  const settings = Object.fromEntries(SETTINGS.map(id => [id, String(given[id] ?? "")]));
  if (!settings.now) return settings;
  const [, day, time = "00:00", offset] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)?(Z|[+-]\d\d:?\d\d)?)?$/.exec(settings.now) ?? [];
  if (!day) throw new Error(`now: “${settings.now}” is not a date and time such as 2026-03-06T09:30.`);
  const [now] = offset && settings.timezone ? wallClock(new Date(`${day}T${time}${offset}`), settings.timezone) : [`${day}T${time}`];
  return {...settings, now};
}

/** The real time is sent too, so that an export of the request means the same on another day. */
function clock(timezone) {
  if ($("now").validity.badInput) throw new FieldError("now", "The clock needs a date and a time, or nothing.");
  try {
    return $("now").value || wallClock(new Date(), timezone).join("");
  } catch {
    throw new FieldError("timezone", `“${timezone}” is not a time zone such as Europe/Paris.`);
  }
}

/** Return a chat completions request: the system prompt, these messages, the tools and the settings. */
export function buildRequest(messages) {
  const system = $("system").value.trim() ? [{role: "system", content: $("system").value}] : [];
  const timezone = $("timezone").value.trim() || OWN_ZONE;
  if (!$("threshold").validity.valid) throw new FieldError("threshold", "The threshold must be a number from 0 to 1.");
  const threshold = $("threshold").value ? Number($("threshold").value) : undefined;
  const elm = {now: clock(timezone), timezone, locale: $("locale").value.trim() || undefined, threshold};
  return {model: "elm", messages: [...system, ...messages], tools: toolsInField().tools, elm};
}

$("timezone").placeholder = OWN_ZONE;
$("zones").append(...Intl.supportedValuesOf("timeZone").map(value => el("option", {value})));
$("setup").addEventListener("input", describe);
$("setup").open = !narrow.matches;
narrow.addEventListener("change", () => { $("setup").open = !narrow.matches; });
