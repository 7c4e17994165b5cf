// What people paste: tools, MCP replies, messages and whole requests.

import {isObject, parse, write} from "./json.js";

/** A Markdown fence, or the framing of an MCP reply that came as server-sent events. */
const WRAPPING = /^\s*(?:```\w*|(?:(?:event|id):.*\s+)*data:)?|```(?=\s*$)/g;

/** The wrapping turns into spaces, so that a mistake's line and column still hold. */
const parsePaste = text => parse(text.replace(WRAPPING, found => found.replace(/./g, " ")));

function pages(value) {
  if (Array.isArray(value)) return value.flatMap(pages);
  if (!isObject(value)) throw new Error(`Expected a tool or a list of tools, not ${write(value).slice(0, 40)}.`);
  if ("name" in value) return [{tools: [value]}];
  if (value.error) throw new Error(`This reply holds an error and no tools: ${value.error.message ?? write(value.error)}`);
  if ("result" in value) return pages(value.result);
  return [Array.isArray(value.tools) ? value : {tools: [value]}];
}

/** Return the definitions in a paste, and whether the MCP server that listed them has more. */
export function readTools(text) {
  const found = text.trim() ? pages(parsePaste(text)) : [];
  const tools = found.flatMap(page => page.tools);
  if (!tools.length) throw new Error("There are no tools yet. Paste some, or load an example.");
  return {tools, hasMore: Boolean(found.at(-1).nextCursor)};
}

/** Return a tool's name and its top-level parameters, in any dialect. */
export function outline(definition) {
  const tool = {...definition, ...definition?.function};
  const schema = tool.parameters ?? tool.input_schema ?? tool.inputSchema ?? tool.parametersJsonSchema;
  const required = Array.isArray(schema?.required) ? schema.required : [];
  return {name: String(tool.name ?? "?"), properties: {...schema?.properties}, required};
}

/** Return the request that a text holds, or nothing if it is the user's own words. */
export function readRequest(text) {
  if (!/^\s*(?:```\w*\s*)?[[{]/.test(text) || !/["'“](?:role|messages)["'”]\s*:/.test(text)) return undefined;
  const value = parsePaste(text), request = Array.isArray(value) ? {messages: value} : value;
  if (request.tools && typeof request.messages === "string") request.messages = [{role: "user", content: request.messages}];
  const isChat = Array.isArray(request.messages) && request.messages.every(isObject)
    && request.messages.some(message => /^(?:user|system|developer|assistant|tool)$/.test(message.role));
  return isChat ? request : undefined;
}

/** Return a message's text as ELM reads it, which is what spans count in. */
export function textOf({content}) {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.map(part => part?.text).filter(text => typeof text === "string").join("\n");
}
