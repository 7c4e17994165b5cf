// JSON in and out. JSON.parse rounds long numbers, and for many mistakes names no line or column.

const DEEPEST = 200;
const SPACE = /[ \t\r\n]*/y;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORD = /true|false|null/y;
const OPEN_STRING = /"[^"\\\0-\x1f]*(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\\0-\x1f]*)*/y;
const HINTS = [
  [/^['‘’“”]/, 'JSON takes straight double quotes (")'],
  [/^(?:True|False|None)\b/, "JSON spells these true, false and null"],
  [/^(?:NaN|-?Infinity)\b/, "JSON has only finite numbers"],
  [/^(?:\/[/*]|#)/, "JSON has no comments"],
  [/^[^\S \t\r\n]/, "this is a special space; type a plain one"],
];

/** A number that JavaScript would spell another way, such as 1234567890123456789 or 1.0. */
class Exact {
  constructor(text) { this.text = text; }
  toString() { return this.text; }
}

export class JsonError extends Error {
  constructor(text, offset, problem) {
    const lines = text.slice(0, offset).split("\n");
    super(`Line ${lines.length}, column ${[...lines.at(-1)].length + 1}: ${problem}.`);
    this.offset = offset;
  }
}

export const isObject = value => value != null && Object.getPrototypeOf(value) === Object.prototype;

export function parse(text) {
  let at = 0;

  function match(pattern) {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0];
    at += found?.length ?? 0;
    return found;
  }

  function take(mark) {
    match(SPACE);
    return text[at] === mark && ++at;
  }

  function expected(what) {
    const rest = text.slice(at, at + 20), hint = HINTS.find(([pattern]) => pattern.test(rest))?.[1];
    throw new JsonError(text, at, rest ? hint ?? `expected ${what}` : `the text ends early; expected ${what}`);
  }

  function string() {
    const start = at;
    if (!match(OPEN_STRING)) return undefined;
    if (text[at] === "\\") throw new JsonError(text, at, "a backslash in a string must be doubled");
    if (text[at] !== '"') expected("a closing quote; in a string, write \\n for a line break and \\t for a tab");
    return JSON.parse(text.slice(start, ++at));
  }

  function items(close, item) {
    const found = [];
    while (!take(close)) {
      if (found.length) {
        const comma = take(",") || expected(`a comma or ${close}`);
        if (take(close)) throw new JsonError(text, comma - 1, `remove this comma before ${close}`);
      }
      found.push(item());
    }
    return found;
  }

  function member(depth) {
    const name = string() ?? expected("a name in double quotes");
    if (!take(":")) expected("a colon");
    return [name, value(depth)];
  }

  function value(depth) {
    if (depth > DEEPEST) throw new JsonError(text, at, `more than ${DEEPEST} levels deep`);
    if (take("[")) return items("]", () => value(depth + 1));
    if (take("{")) return Object.fromEntries(items("}", () => member(depth + 1)));
    const number = match(NUMBER);
    if (number) return String(Number(number)) === number ? Number(number) : new Exact(number);
    return string() ?? JSON.parse(match(WORD) ?? expected("a value"));
  }

  const whole = value(0);
  match(SPACE);
  return at < text.length ? expected("the end of the text") : whole;
}

const PYTHON = {true: "True", false: "False", null: "None"};

/** Return JSON or a Python literal. With an `indent`, what does not fit in `width` is broken into lines. */
export function write(value, {indent = "", width = 96, python = false} = {}, margin = "", used = 0) {
  if (typeof value === "string") return JSON.stringify(value);
  if (!Array.isArray(value) && !isObject(value)) return (python && PYTHON[value]) || String(value);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const members = Object.entries(value).filter(([, item]) => item !== undefined)
    .map(([name, item]) => [open === "{" ? `${JSON.stringify(name)}: ` : "", item]);
  const line = open + members.map(([name, item]) => name + write(item, {python})).join(", ") + close;
  if (!indent || !members.length || margin.length + used + line.length <= width) return line;
  const inner = margin + indent;
  const lines = members.map(([name, item]) => inner + name + write(item, {indent, width, python}, inner, name.length));
  return `${open}\n${lines.join(",\n")}\n${margin}${close}`;
}
