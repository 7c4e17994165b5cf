// The dialog that offers a request as Python, as curl, and as a row for `elm eval`.

import {$, el} from "./dom.js";
import {write} from "./json.js";
import {labelForm} from "./label.js";

function python({tools, messages, elm: {threshold, ...clock}}) {
  const literal = value => write(value, {indent: "    ", python: true});
  const keywords = values => Object.entries(values).filter(([, value]) => value !== undefined)
    .map(([name, value]) => `, ${name}=${literal(value)}`).join("");
  return `from elm import Selector

tools = ${literal(tools)}
messages = ${literal(messages)}

selector = Selector(tools${keywords({threshold})})
decision = selector.decide(messages${keywords(clock)})
print(decision)
`;
}

/** The quoted here-document keeps the shell from reading the body, and no line of JSON can end it. */
function curl(request) {
  const url = new URL("v1/chat/completions", location.href).href.replaceAll("'", "%27");
  const key = $("key").value.trim() ? '  -H "Authorization: Bearer $ELM_API_KEY" \\\n' : "";
  return `curl -sS '${url}' \\
${key}  -H 'Content-Type: application/json' \\
  --data-binary @- <<'JSON'
${write(request, {indent: "  "})}
JSON
`;
}

function row({tools, messages, elm: {threshold, ...clock}}, readLabel) {
  return `${write({...readLabel(), ...clock, messages, tools})}\n`;
}

const FORMATS = {
  python: {text: python, file: "request.py", note: "Runs without a server, on the shipped judge."},
  curl: {text: curl, file: "request.sh", note: "Sends the request to this server, as an app would. A server with an upstream may pass it on."},
  row: {text: row, file: "cases.jsonl", note: "Correct the answer below, add the line to a file, and run: elm eval cases.jsonl"},
};

let request, readLabel;
const format = () => $("formats").querySelector(":checked").value;

function refresh() {
  let text = "", problem = "";
  try {
    text = FORMATS[format()].text(request, readLabel);
  } catch (error) {
    problem = error.message;
  }
  $("export").dataset.format = format();
  $("format-note").textContent = FORMATS[format()].note;
  $("label").hidden = format() !== "row";
  $("label-problem").textContent = problem;
  $("exported").value = text;
  $("copy").disabled = $("download").disabled = !text;
  $("copied").textContent = "";
}

export function openExport(decided, decision) {
  request = decided;
  readLabel = labelForm($("label"), request, decision, refresh);
  refresh();
  $("export").showModal();
  $("formats").querySelector(":checked").focus();
}

$("export").addEventListener("input", refresh);

$("copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText($("exported").value);
    $("copied").textContent = "Copied.";
  } catch {  // A page that is neither on localhost nor on HTTPS has no clipboard.
    $("exported").select();
    $("copied").textContent = "The browser keeps the clipboard from this page. The text is selected for you to copy.";
  }
};

$("download").onclick = () => {
  const href = URL.createObjectURL(new Blob([$("exported").value]));
  el("a", {href, download: FORMATS[format()].file}).click();
  URL.revokeObjectURL(href);
};
