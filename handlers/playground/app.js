// The conversation: what the visitor can do to it, the queue of decisions, and what is kept across a reload.

import {decide} from "./client.js";
import {$, button, counted, el, submitOnEnter} from "./dom.js";
import {EXAMPLES, currentExample, toolsText} from "./examples.js";
import {parse, write} from "./json.js";
import {readRequest, textOf} from "./pastes.js";
import {buildRequest, narrow, pastedSettings, pointAt, readSetup, writeSetup} from "./setup.js";
import {draw} from "./thread.js";

const STORED = "elm-playground-1";

/** The list and its entries are replaced and never changed, so an old list is all that undo needs. */
let entries = [];
let running;

const pending = () => ({isPending: true});
const notify = (...children) => $("notice").replaceChildren(...children);

// Each tab keeps its own set-up and conversation. A new tab starts from the set-up that was used last.
function save() {
  try {
    sessionStorage.removeItem(STORED);  // If the new one does not fit, an older one must not come back.
    localStorage[STORED] = write({setup: readSetup(), entries: []});
    sessionStorage[STORED] = write({setup: readSetup(), entries});
  } catch {
    notify("The browser could not store all of this, so a reload may lose it.");
  }
}

function restore() {
  try {
    const stored = parse(sessionStorage[STORED] ?? localStorage[STORED]);
    writeSetup(stored.setup);
    update(stored.entries);
  } catch {  // A first visit, or storage is turned off.
    writeSetup(EXAMPLES[0]);
    update([]);
  }
}

function refresh() {
  const prompts = currentExample()?.prompts ?? [];
  $("prompts").replaceChildren(...prompts.map(content => button(content, () => send([{role: "user", content}]), "")));
  draw(entries, actions);
  save();
}

function update(next, shown = next.length - 1) {
  const focused = document.activeElement;
  entries = next;
  refresh();
  // A control that has just gone would drop the keyboard's place. On a touch screen, focusing would raise the keyboard.
  if (!focused.checkVisibility() && matchMedia("(pointer: fine)").matches) $("message").focus();
  $("thread").children[shown]?.scrollIntoView();
  if (running && !entries.includes(running.entry)) running.controller.abort();
  decideNext();
}

const replace = (old, entry) => update(entries.map(other => other === old ? entry : other), entries.indexOf(old));

/** Requests are decided in order, since each is read with the replies before it. */
async function decideNext() {
  const entry = entries.find(other => other.isPending);
  if (running || !entry) return;
  const controller = new AbortController();
  const seen = [...entries.keys()].slice(0, entries.indexOf(entry)).filter(position => entries[position].message);
  let answer;
  running = {entry, controller};
  try {
    const request = buildRequest(seen.map(position => entries[position].message));
    answer = {request, seen, ...await decide(request, controller.signal)};
  } catch ({message, field, offset}) {
    answer = {error: {message, field, offset}};
  }
  running = undefined;
  if (controller.signal.aborted) return decideNext();
  if (answer.error?.field) pointAt(answer.error);
  replace(entry, answer);
}

function retry(entry) {
  if (narrow.matches) $("setup").open = false;
  replace(entry, pending());
}

function send(messages) {
  notify();
  if (narrow.matches) $("setup").open = false;
  update([...entries, ...messages.map(message => ({message})), pending()]);
}

/** Make a change that loses something, and offer it back. */
function undoable(notice, next, setup = {}) {
  const before = entries, fields = Object.entries(readSetup()).filter(([id]) => id in setup);
  notify(`${notice} `, button("Undo", () => {
    notify();
    writeSetup(Object.fromEntries(fields));
    update(before);
    $("message").focus();
  }));
  writeSetup(setup);
  update(next);
}

function edit(entry) {
  undoable("Went back to this message.", entries.slice(0, entries.indexOf(entry)));
  $("message").value = textOf(entry.message);
  $("message").focus();
}

const actions = {send, retry, edit, stop: entry => replace(entry, {error: {message: "Stopped."}})};

function load(request) {
  const [first, ...rest] = request.messages, hasSystem = first.role === "system";
  const setup = {
    ...request.tools && {tools: toolsText(request.tools), system: "", ...pastedSettings(request)},
    ...hasSystem && {system: textOf(first)},
  };
  const unused = ["tool_choice", "parallel_tool_calls"].filter(name => name in request);
  const notice = `Loaded ${counted(request.messages.length, "message")}${request.tools ? " and the set-up" : ""}.`
    + (unused.length ? ` Not used here: ${unused.join(", ")}.` : "");
  undoable(notice, [...(hasSystem ? rest : request.messages).map(message => ({message})), pending()], setup);
}

$("composer").onsubmit = event => {
  event.preventDefault();
  const content = $("message").value;
  if (!content.trim()) return;
  try {
    const request = readRequest(content);
    request ? load(request) : send([{role: "user", content}]);
    $("message").value = "";
  } catch (error) {
    notify(el("span", {className: "problem"}, `These messages cannot be read. ${error.message} `), button("Send as text", () => {
      send([{role: "user", content}]);
      $("message").value = "";
    }));
    if (error.offset !== undefined) $("message").setSelectionRange(error.offset, error.offset + 1);
  }
};
$("message").onkeydown = submitOnEnter;

$("clear").onclick = () => {
  if (entries.length) undoable("Started a new chat.", []);
  $("message").focus();
};

$("examples").append(...EXAMPLES.map(({title, tools, system}) => button(title, () => {
  $("examples").hidePopover();
  undoable(`Loaded “${title}”.`, [], {tools, system});
}, "")));

$("setup").addEventListener("input", refresh);
$("key").onkeydown = ({key}) => {
  if (key === "Enter" && entries.at(-1)?.error) retry(entries.at(-1));
};

restore();
