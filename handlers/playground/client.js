// Asks the server for a decision, and traces a refusal to the field that caused it.

import {$} from "./dom.js";
import {parse, write} from "./json.js";
import {FieldError} from "./setup.js";

function headers() {
  const key = $("key").value.trim();
  if (/[^ -~]/.test(key)) throw new FieldError("key", "The API key has a character that no key can have.");
  return {"content-type": "application/json", ...key && {authorization: `Bearer ${key}`}};
}

async function refusal(response) {
  if (response.status === 401) {
    const state = $("key").value.trim() ? "The server did not accept this key." : "This server needs a key.";
    return new FieldError("key", `${state} Put its ELM_API_KEY in the API key field.`);
  }
  const {error} = await response.json().catch(() => ({}));
  const message = error?.message ?? `The server answered with status ${response.status}.`;
  const field = error?.code === "SchemaError" ? "tools" : /^(?:tools|now|timezone|locale)\b/.exec(message)?.[0];
  return field ? new FieldError(field, message) : new Error(message);
}

/** Return the assistant's message and the decision behind it. */
export async function decide(request, signal) {
  const options = {method: "POST", headers: headers(), body: write(request), signal}, started = performance.now();
  const response = await fetch("playground/decide", options).catch(() => {
    throw new Error("The server did not answer. Is elm serve still running?");
  });
  if (!response.ok) throw await refusal(response);
  const reply = parse(await response.text());
  return {message: reply.choices[0].message, decision: reply.elm, milliseconds: Math.round(performance.now() - started)};
}
