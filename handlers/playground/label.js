// The form in which a visitor says what the right answer to a request is.

import {button, el, field} from "./dom.js";
import {callsOf} from "./evidence.js";
import {parse, write} from "./json.js";
import {outline} from "./pastes.js";

const KINDS = {call: "Make calls", missing: "Ask for a value", none: "No call"};

const takesText = schema => [schema, ...schema?.anyOf ?? []].some(form =>
  [form?.type].flat().includes("string") || form?.enum?.some(value => typeof value === "string"));

/** One argument. It keeps ELM's value exactly until the visitor types another. */
function argumentField(name, schema, isRequired, call) {
  const given = Object.hasOwn(call.arguments, name) ? call.arguments[name] : undefined;
  const isText = given === undefined ? takesText(schema) : typeof given === "string";
  const spelled = value => isText && typeof value === "string" ? value : write(value);
  const weighed = call.choices.filter(({path}) => path.length === 1 && path[0] === name)
    .flatMap(choice => [choice.chosen, ...choice.runners_up]).filter(option => option.source);
  const offered = new Set([...weighed.map(option => option.value), ...schema?.enum ?? []].map(spelled));
  const input = el("input", {value: given === undefined ? "" : spelled(given), placeholder: isRequired ? "" : "left out", spellcheck: false});
  const node = field([name, el("small", {}, isRequired && " required", !isText && " JSON")], input), shown = input.value;
  node.append(el("datalist", {id: `${input.id}-values`}, [...offered].map(value => el("option", {value}))));
  input.setAttribute("list", `${input.id}-values`);

  function read() {
    const value = input.value === shown ? given : input.value.trim() ? typed() : undefined;
    if (value === undefined && isRequired) throw new Error(`${call.name} needs a value for ${name}.`);
    return [name, value];
  }

  function typed() {
    try {
      return isText ? input.value : parse(input.value);
    } catch (error) {
      throw new Error(`${name} is not valid JSON. ${error.message}`);
    }
  }

  return {node, read};
}

function callFields(tool, found) {
  const call = found?.name === tool.name ? found : {name: tool.name, arguments: {}, choices: []};
  const names = new Set([...Object.keys(tool.properties), ...Object.keys(call.arguments)]);
  const fields = [...names].map(name => argumentField(name, tool.properties[name], tool.required.includes(name), call));
  return {
    node: el("div", {className: "arguments"}, fields.map(({node}) => node)),
    read: () => ({name: tool.name, arguments: Object.fromEntries(fields.map(({read}) => read()))}),
  };
}

function missingFields(tool, decision) {
  const missing = decision.tool === tool.name ? decision.missing : [];
  const boxes = [...new Set([...tool.required, ...missing])].map(value => el("input", {type: "checkbox", value, checked: missing.includes(value)}));

  function read() {
    const ticked = boxes.filter(box => box.checked).map(box => box.value);
    if (!ticked.length) throw new Error(boxes.length ? "Tick the values that were never given." : `${tool.name} requires no value.`);
    return {calls: [], tool: tool.name, missing: ticked};
  }

  return {node: el("div", {className: "kinds"}, boxes.map(box => el("label", {}, box, ` ${box.value}`))), read};
}

/** A choice of tool, above the fields that go with it. */
function toolBox(tools, name, fieldsOf, ...extras) {
  const select = el("select", {ariaLabel: "Tool"}, tools.map(tool => el("option", {selected: tool.name === name}, tool.name)));
  let fields = fieldsOf(tools[select.selectedIndex]);
  select.oninput = () => fields.node.replaceWith((fields = fieldsOf(tools[select.selectedIndex])).node);
  return {node: el("div", {className: "expected"}, el("div", {className: "bar"}, select, extras), fields.node), read: () => fields.read()};
}

/** Fill `home` with the form, set to what ELM decided. Return a function that reads a row's label from it, or throws. */
export function labelForm(home, request, decision, onChange) {
  const tools = request.tools.map(outline), calls = new Set();
  const start = decision.outcome !== "unsure" ? decision.outcome : decision.guess.length ? "call" : "missing";
  const likeliest = decision.tool ?? callsOf(decision)[0]?.name ?? Object.keys(decision.tools)[0];

  function addCall(found) {
    const remove = button("Remove", () => {
      calls.delete(box);
      box.node.remove();
      add.focus();
      onChange();
    });
    const box = toolBox(tools, found?.name ?? likeliest, tool => callFields(tool, found), remove);
    calls.add(box);
    add.before(box.node);
    return box;
  }

  const add = button("Add a call", () => {
    addCall().node.querySelector("select").focus();
    onChange();
  });
  const parts = {
    call: {node: el("div", {className: "calls"}, add), read: () => ({calls: [...calls].map(box => box.read())})},
    missing: toolBox(tools, likeliest, tool => missingFields(tool, decision)),
    none: {node: el("div", {}), read: () => ({calls: []})},
  };
  for (const found of callsOf(decision).length ? callsOf(decision) : [undefined]) addCall(found);

  const radios = Object.keys(KINDS).map(value => el("input", {type: "radio", name: "kind", value, checked: value === start}));
  const chosen = () => parts[radios.find(radio => radio.checked).value];
  const reveal = () => Object.values(parts).forEach(part => { part.node.hidden = part !== chosen(); });
  home.replaceChildren(
    el("div", {className: "kinds", role: "radiogroup", ariaLabel: "The right answer", oninput: reveal},
      radios.map(radio => el("label", {}, radio, ` ${KINDS[radio.value]}`))),
    ...Object.values(parts).map(part => part.node));
  reveal();
  return () => chosen().read();
}
