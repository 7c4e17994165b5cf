"""Turns any dialect's parameter schema into plain JSON Schema, and that into `Param`s."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn
from urllib.parse import unquote

from elm._errors import MAX_DEPTH, MAX_NODES, MAX_TOGETHER, LimitError, SchemaError
from elm._tools.model import Form, Kind, Param
from elm._tools.prose import closed_set
from elm._tools.validation import compiled

Schema = dict[str, Any]

# Definitions made from Python or Java source use the language's own type names.
TYPES = {
    **{name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null", "any")},
    **{"str": "string", "int": "integer", "float": "number", "double": "number", "bool": "boolean"},
    **{"list": "array", "tuple": "array", "dict": "object"},
    **dict.fromkeys(("long", "short", "byte", "bigint"), "integer"),
    **dict.fromkeys(("arraylist", "set", "queue", "stack"), "array"),
    **dict.fromkeys(("hashmap", "hashtable", "map"), "object"),
    **{"char": "string", "": "any"},
}
KINDS: dict[type, Kind] = {bool: "boolean", int: "integer", float: "number", str: "string"}
ONE_SCHEMA: tuple[str, ...] = ("items", "additionalProperties", "propertyNames", "contains", "not")
ONE_SCHEMA += ("if", "then", "else", "unevaluatedItems", "unevaluatedProperties")
SCHEMA_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas")
DROPPED = ("$ref", "$defs", "definitions", "$id", "$schema", "$anchor", "$dynamicRef")
BOUNDS: tuple[str, ...] = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
BOUNDS += ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
BOUNDS += ("minContains", "maxContains")
CONDITION = re.compile(r"(?<!\.properties)\.(?:not|if)\b")
"""A path under which a schema that rejects everything would let more through."""
KEYWORDS = (*ONE_SCHEMA, *SCHEMA_MAPS, "default", "const", "example")
SHAPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys((*SCHEMA_LISTS, "enum", "required"), list),
    **dict.fromkeys((*SCHEMA_MAPS, "dependentRequired"), Mapping),
    **dict.fromkeys(BOUNDS, (int, float)),
    **dict.fromkeys(("description", "pattern", "format"), str),
}


class Size(Counter[str]):
    """How much a set of tools holds so far."""

    def add(self, what: str, count: int) -> None:
        self[what] += count
        if self[what] > MAX_TOGETHER[what]:
            raise LimitError(f"The tools have too many {what} together; the limit is {MAX_TOGETHER[what]:,}")


def parse_parameters(schema: Any, *, tool: str, description: str, size: Size | None = None) -> Param:
    """Return the object that holds a tool's arguments."""
    plain = _Expander(tool, schema, Size() if size is None else size).expand(schema or {}, "parameters", 0, ())
    root = _param(plain, (), description, required=True)
    strays = [
        key for key, value in plain.items() if isinstance(value, Mapping) and "type" in value and key not in KEYWORDS
    ]
    if strays and not root.fields:
        raise SchemaError(f"Tool {tool!r}, parameters.{strays[0]}: parameters belong under 'properties'")
    if root.kind not in ("object", "map", "any"):
        raise SchemaError(f"Tool {tool!r}, parameters: expected an object schema, not {root.kind}")
    return replace(root, kind="object")


class _Expander:
    """Inlines references and respells dialects, so that validation never has anything to resolve or fetch."""

    def __init__(self, tool: str, document: Any, size: Size) -> None:
        self.size = size
        self.tool = tool
        self.document = document
        self.nodes = 0

    def fail(self, path: str, message: str, error: type[Exception] = SchemaError) -> NoReturn:
        raise error(f"Tool {self.tool!r}, {path}: {message}")

    def expand(self, node: Any, path: str, depth: int, open_refs: tuple[str, ...]) -> Schema:
        self.nodes += 1
        self.size.add("subschemas", 1)
        if depth > MAX_DEPTH or len(open_refs) > MAX_DEPTH:
            self.fail(path, f"nested more than {MAX_DEPTH} levels deep", LimitError)
        if self.nodes > MAX_NODES:
            self.fail(path, f"more than {MAX_NODES} subschemas", LimitError)
        if isinstance(node, bool):
            return {} if node else {"not": {}}
        if not isinstance(node, Mapping):
            self.fail(path, f"expected a schema, not {type(node).__name__}")
        if isinstance(node.get("type"), Mapping):
            return {"description": str(node.get("description", "")), **self.unusable(path, "its type is not a name")}
        schema = self.respell(node, path)
        for key, value in schema.items():
            where = f"{path}.{key}"
            if key in ONE_SCHEMA and not isinstance(value, bool):
                schema[key] = self.expand(value, where, depth + 1, open_refs)
            elif key in SCHEMA_LISTS:
                schema[key] = [self.expand(v, f"{where}[{i}]", depth + 1, open_refs) for i, v in enumerate(value)]
            elif key in SCHEMA_MAPS:
                schema[key] = {k: self.expand(v, f"{where}.{k}", depth + 1, open_refs) for k, v in value.items()}
        if "$ref" in node:
            schema = _merge(self.follow(node["$ref"], path, depth, open_refs), schema)
        if "$dynamicRef" in node:
            schema |= self.unusable(path, "$dynamicRef is not supported")
        if node.get("nullable") is True and "type" in schema:
            schema["type"] = list(dict.fromkeys([*_types(schema), "null"]))
        # OpenAI's strict mode and OpenAPI mark an enum as optional through its type alone.
        if "null" in _types(schema) and None not in schema.get("enum", [None]):
            schema["enum"] = [*schema["enum"], None]
        return schema

    def follow(self, ref: Any, path: str, depth: int, open_refs: tuple[str, ...]) -> Schema:
        if not isinstance(ref, str) or not ref.startswith("#"):
            return self.unusable(path, f"$ref {ref!r} points outside the schema, and ELM fetches nothing")
        if ref in open_refs or ref == "#":  # The first level is whole, and no words are taken for a deeper one.
            return {"not": self.unusable(path, f"$ref {ref!r} is recursive")["not"]}
        target = self.document
        for step in unquote(ref[1:]).lstrip("/").split("/"):
            try:
                target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
            except (LookupError, TypeError, ValueError):
                return self.unusable(path, f"$ref {ref!r} points at nothing")
        return self.expand(target, path, depth, (*open_refs, ref))

    def unusable(self, path: str, reason: str) -> Schema:
        """Stand in for a parameter that cannot be checked, so that it does not cost a server all of its tools.

        It is offered as text and no value is valid, so a request that gives it one is told why.
        """
        if ".properties." not in path or CONDITION.search(path):
            self.fail(path, reason)
        return {"type": "string", "not": {"$comment": f"a schema that cannot be used: {reason}"}}

    def respell(self, node: Mapping[str, Any], path: str) -> Schema:
        schema = {k: v for k, v in node.items() if k not in DROPPED and (v is not None or k in ("default", "const"))}
        if isinstance(schema.get("items"), list):
            schema["prefixItems"] = schema.pop("items")
            if "additionalItems" in schema:
                schema["items"] = schema.pop("additionalItems")
        for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
                schema[exclusive] = schema.pop(bound)
        if isinstance(schema.get("dependencies"), Mapping):  # Draft 7 has one keyword for both.
            for name, needs in schema.pop("dependencies").items():
                key = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
                schema[key] = {**schema.get(key, {}), name: needs}
        if isinstance(schema.get("required"), bool):
            del schema["required"]  # `_param` reads the old per-property spelling from the parent's list.
        for key, shape in SHAPES.items():
            if key in schema and not isinstance(schema[key], shape):
                self.fail(f"{path}.{key}", f"{schema[key]!r} is not valid here")
        self.check(schema, path)
        flagged = [
            k for k, v in schema.get("properties", {}).items() if isinstance(v, Mapping) and v.get("required") is True
        ]
        if flagged:
            schema["required"] = list(dict.fromkeys([*schema.get("required", ()), *flagged]))
        names = [
            TYPES.get(str(name).lower()) or self.fail(f"{path}.type", f"unknown type {name!r}")
            for name in _types(schema)
        ]
        schema.pop("type", None)
        if names and "any" not in names:
            schema["type"] = names[0] if len(names) == 1 else names
        # A list whose enum holds scalars can never be valid as written; the enum is meant for its items.
        if names == ["array"] and schema.get("enum") and not any(isinstance(v, list) for v in schema["enum"]):
            items = schema.get("items")
            schema["items"] = {**(items if isinstance(items, Mapping) else {}), "enum": schema.pop("enum")}
        elif len(names) == 1 and "enum" in schema:
            schema["enum"] = [_retyped(value, names[0]) for value in schema["enum"]]
        return schema

    def check(self, schema: Schema, path: str) -> None:
        """Reject what would only fail later, in the middle of a decision."""
        needs = schema.get("dependentRequired", {}).values()
        lists = [("required", schema.get("required", [])), *(("dependentRequired", names) for names in needs)]
        for key, names in [*lists, *((key, list(schema.get(key, ()))) for key in SCHEMA_MAPS)]:
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                self.fail(f"{path}.{key}", "expected names as text")
        if schema.get("multipleOf", 1) <= 0:
            self.fail(f"{path}.multipleOf", "expected a number above 0")
        for low, high in (("minimum", "maximum"), ("minLength", "maxLength"), ("minItems", "maxItems")):
            if low in schema and high in schema and schema[low] > schema[high]:
                self.fail(f"{path}.{low}", f"{schema[low]} is above {high}, so no value fits")
        self.size.add("enum members", len(schema.get("enum", ())))
        self.size.add("characters", len(schema.get("description", "")))
        for key in filter(schema.__contains__, ("enum", "const", "default")):
            try:
                self.size.add("characters", len(json.dumps(schema[key], ensure_ascii=False)))
            except (TypeError, ValueError, RecursionError) as error:
                self.fail(f"{path}.{key}", f"expected JSON data: {error}")
        for pattern in filter(None, (schema.get("pattern"), *schema.get("patternProperties", ()))):
            try:
                compiled(pattern)
            except ValueError as error:
                self.fail(f"{path}.pattern", f"not a regular expression: {error}")


def _retyped(value: Any, kind: str) -> Any:
    """Respell an enum's member in the declared type. As written, "1" under `integer` could never be valid."""
    if kind in ("integer", "number") and isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", value):
        return float(value) if "." in value else int(value)
    if kind == "boolean" and isinstance(value, str):
        return {"true": True, "false": False}.get(value.lower(), value)
    return json.dumps(value) if kind == "string" and isinstance(value, int | float) else value


def _types(schema: Schema) -> list[Any]:
    declared = schema.get("type", [])
    return declared if isinstance(declared, list) else [declared]


def _merge(base: Schema, extra: Schema) -> Schema:
    merged = base | extra
    if "properties" in base and "properties" in extra:
        merged["properties"] = base["properties"] | extra["properties"]
    if "required" in base and "required" in extra:
        merged["required"] = list(dict.fromkeys(base["required"] + extra["required"]))
    return merged


def _members(schema: Schema) -> list[Schema]:
    """Flatten unions into their members, each with the keywords that they share."""
    schema = _flattened(schema)
    shared = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
    union = schema.get("anyOf") or schema.get("oneOf")
    if union:
        return [member for part in union for member in _members(_merge(_flattened(part), shared) | _own_type(part))]
    return [shared | {"type": name} for name in _types(schema)] or [shared]


def _flattened(schema: Schema) -> Schema:
    merged: Schema = {}
    for part in schema.get("allOf", ()):
        merged = _merge(merged, _flattened(part))
    return _merge(merged, {key: value for key, value in schema.items() if key != "allOf"})


def _own_type(schema: Schema) -> Schema:
    return {"type": schema["type"]} if "type" in schema else {}


def _listed(schema: Schema) -> list[Any]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


def _param(schema: Schema, path: tuple[str, ...], tool: str, *, required: bool, inherited: str = "") -> Param:
    everything = _members(schema)
    members = [m for m in everything if m.get("type") != "null" and _listed(m) != [None]] or [{}]
    listed = [value for member in members for value in _listed(member)]
    first = members[0]
    base = Param(
        path,
        "any",
        " ".join(dict.fromkeys(filter(None, (inherited, first.get("description"))))),
        required=required,
        nullable=len(members) < len(everything) or None in listed,
        # The hints of a lone member, such as its format, are lifted to where converters look for them.
        schema=schema if len(members) > 1 else {k: v for k, v in first.items() if k != "type"} | schema,
        tool_description=tool,
    )
    if all(map(_listed, members)):
        values = list({repr(value): value for value in listed if value is not None}.values())
        base = replace(base, description=" ".join(filter(None, (inherited, _enum_description(schema, members)))))
        return replace(base, kind=KINDS.get(type(values[0]), "any") if values else "any", enum=tuple(values))
    if all("properties" in member for member in members):
        return _object(base, members)
    if len(members) > 1:
        alternatives = tuple(_param(member, path, tool, required=required) for member in members)
        return replace(base, alternatives=alternatives)
    kind = first.get("type", "array" if "items" in first or "prefixItems" in first else "any")
    if kind == "object":
        values_schema = first.get("additionalProperties")
        known = isinstance(values_schema, dict) and values_schema
        return (
            _object(base, members)
            if first.get("required")
            else replace(base, kind="map", items=_param(known, path, tool, required=True) if known else None)
        )
    if kind == "array" and first.get("prefixItems"):
        parts = tuple(
            _param(part, (*path, str(position + 1)), tool, required=True, inherited=base.description)
            for position, part in enumerate(first["prefixItems"])
        )
        return replace(base, kind="tuple", fields=parts)
    if kind == "array":
        item = first["items"] if isinstance(first.get("items"), dict) else {}
        return replace(base, kind=kind, items=_param(item, path, tool, required=required, inherited=base.description))
    return replace(base, kind=kind, enum=closed_set(base.description) if kind == "string" else ())


def _enum_description(schema: Schema, members: list[Schema]) -> str:
    """Return an enum's description, with the labels of its members where each is a `const` of its own."""
    if len(members) == 1:
        return str(members[0].get("description", ""))
    parts = [part for part in schema.get("anyOf") or schema.get("oneOf") or () if "const" in part]
    labels = [f"{part['const']}: {label}." for part in parts if (label := part.get("description") or part.get("title"))]
    return " ".join(filter(None, (schema.get("description"), *labels))) or str(members[0].get("description", ""))


def _object(base: Param, members: list[Schema]) -> Param:
    """Offer the fields of every member of a union; `forms` says which go together."""
    variants: dict[str, list[Schema]] = {}
    for member in members:
        for name, part in (dict.fromkeys(member.get("required", ()), {}) | member.get("properties", {})).items():
            if part not in variants.setdefault(name, []):
                variants[name].append(part)
    order = list(dict.fromkeys([name for member in members for name in member.get("properties", ())] + list(variants)))
    fields = tuple(
        _param(
            variants[name][0] if len(variants[name]) == 1 else {"anyOf": variants[name]},
            (*base.path, name),
            base.tool_description,
            required=all(name in member.get("required", ()) for member in members),
        )
        for name in order
    )
    return replace(base, kind="object" if fields else "map", fields=fields, forms=_forms(members))


def _forms(members: list[Schema]) -> tuple[Form, ...]:
    """Members that are neither tagged nor closed may be meant to be combined."""
    if len(members) < 2 or not all("properties" in member for member in members):
        return ()
    forms = tuple(map(_form, members))
    tags = ([form.get(name, ()) for form in forms] for name in forms[0])
    is_tagged = any(all(len(own) == 1 for own in tag) and any(own != tag[0] for own in tag) for tag in tags)
    return forms if is_tagged or all(member.get("additionalProperties") is False for member in members) else ()


def _form(member: Schema) -> Form:
    parts = dict.fromkeys(member.get("required", ()), {}) | member["properties"]
    return {name: (part["const"],) if "const" in part else tuple(part.get("enum", ())) for name, part in parts.items()}
