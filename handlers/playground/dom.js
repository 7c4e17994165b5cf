// Everything is added as nodes and text, so nothing that a visitor or a server writes is ever read as markup.

export const $ = id => document.getElementById(id);

/** Children may be nested lists; those that are false or absent are left out. */
export function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

export const button = (text, onclick, className = "quiet") => el("button", {type: "button", className, onclick}, text);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

let fields = 0;

export function field(label, control) {
  control.id = `field-${++fields}`;
  return el("div", {className: "field"}, el("label", {htmlFor: control.id}, label), control);
}

export function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}
