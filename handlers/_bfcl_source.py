"""Java and JavaScript parameters, which the BFCL runner offers as strings with their real types told in prose."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

PROSE = re.compile(
    r" This (?:is (?P<language>Java|JavaScript) (?P<type>\w+) type parameter"
    r"|parameter can be of any type of (?P<any>Java|JavaScript) object) in string representation\."
    r"(?: The list elements are of type (?P<element>\w+); they are not in string representation\.)?"
    r"(?: The dictionary entries have the following schema; they are not in string representation\. (?P<fields>.*))?\Z",
    re.DOTALL,
)
JSON_TYPES = {
    **dict.fromkeys(("byte", "short", "integer", "long", "bigint"), "integer"),
    **dict.fromkeys(("float", "double", "number"), "number"),
    **dict.fromkeys(("array", "arraylist", "set", "queue", "stack"), "array"),
    **dict.fromkeys(("dict", "hashmap", "hashtable", "object"), "object"),
    "boolean": "boolean",
}
VARIABLE = {"type": "string", "pattern": r"^[A-Za-z_$][\w$]*(\.[A-Za-z_$][\w$]*)*$"}
SUFFIXES = {("Java", "long"): "L", ("Java", "float"): "f", ("JavaScript", "Bigint"): "n"}
JAVA_ELEMENTS = {"integer": "int", "any": "Object", "Array": "Object"}


@dataclass(frozen=True)
class Declared:
    """A parameter's type in its own language."""

    language: str
    type: str
    element: str = "any"
    fields: Mapping[str, Any] | None = None


def split_prose(description: str) -> tuple[str, Declared | None]:
    """Return the author's own description, and the type that the runner told after it, if it did."""
    match = PROSE.search(description)
    if not match:
        return description, None
    fields = json.loads(match["fields"]) if match["fields"] else None
    declared = Declared(match["language"] or match["any"], match["type"] or "any", match["element"] or "any", fields)
    return description[: match.start()], declared


def typed_schema(offered: Mapping[str, Any]) -> dict[str, Any]:
    """Return a parameter's schema with its real type. One without such prose is returned as it is."""
    description, declared = split_prose(offered.get("description", ""))
    return real_schema({**offered, "description": description}, declared) if declared else dict(offered)


def real_schema(parameter: Mapping[str, Any], declared: Declared) -> dict[str, Any]:
    """Return the JSON Schema of a parameter of the declared type."""
    shape = {"type": declared.type, "items": {"type": declared.element}, "properties": declared.fields}
    return _schema({**parameter, **shape})


def _schema(native: Mapping[str, Any], *, variable: bool = True) -> dict[str, Any]:
    shared = {key: native[key] for key in ("description", "default", "enum") if key in native}
    if "enum" in shared:
        return shared
    literal: dict[str, Any] = {"type": JSON_TYPES.get(str(native.get("type")).lower(), "string")}
    if literal["type"] == "array":
        literal["items"] = _schema(native.get("items") or {}, variable=False)
    if literal["type"] == "object" and native.get("properties"):
        literal["properties"] = {name: _schema(part) for name, part in native["properties"].items()}
        literal["required"] = native.get("required", [])
    # In source code, a collection is often passed by the name of its variable.
    return shared | ({"anyOf": [literal, VARIABLE]} if variable and literal["type"] in ("array", "object") else literal)


def source_text(value: Any, declared: Declared) -> str:
    """Spell a value as the runner reads it back. Text, be it a string or a variable's name, goes without quotes."""
    if isinstance(value, str):
        return value
    return (_java if declared.language == "Java" else _javascript)(value, declared.type, declared.element)


def _scalar(value: Any, language: str, kind: str) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return json.dumps(value, ensure_ascii=False)
    number = int(value) if JSON_TYPES.get(kind.lower()) == "integer" else value
    return format(Decimal(repr(number)), "f") + SUFFIXES.get((language, kind), "")


def _java(value: Any, kind: str = "any", element: str = "any") -> str:
    if isinstance(value, dict):
        puts = "".join(f"put({_java(key)}, {_java(item)}); " for key, item in value.items())
        return "new HashMap<String, Object>()" + (" {{ " + puts + "}}" if puts else "")
    if not isinstance(value, list):
        return _scalar(value, "Java", kind)
    # The runner takes the quotes off an ArrayList's strings, but leaves them on an array's as part of the value.
    quoted = kind != "Array" and element in ("String", "char")
    items = ", ".join(item if isinstance(item, str) and not quoted else _java(item, element) for item in value)
    if kind == "Array":
        return f"new {JAVA_ELEMENTS.get(element, element)}[]{{{items}}}"
    return f"new ArrayList<>(Arrays.asList({items}))" if value else "new ArrayList<>()"


def _javascript(value: Any, kind: str = "any", element: str = "") -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_javascript(key)}: {_javascript(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        items = (item if isinstance(item, str) and element == "any" else _javascript(item, element) for item in value)
        return "[" + ", ".join(items) + "]"
    return _scalar(value, "JavaScript", kind)
