"""Turns a span into a whole list, tuple or map, with each part in the type that its schema gives."""

from typing import Any

from elm._tools.model import Param
from elm._values.value import Value
from elm.normalizers import parse_items, parse_literal, parse_pairs, parse_scalar, unquote


def convert_structure(param: Param, text: str) -> Value | None:
    """Return the literal that a text spells, in code or in prose."""
    text = unquote(text.strip())
    value: Any
    if param.kind in ("map", "object"):
        value = parse_literal(text) if text.startswith("{") else parse_pairs(text)
    else:
        value = parse_items(text)
        # "[1, 2]" is the list itself, but the one row of a list of lists.
        if value and len(value) == 1 and isinstance(value[0], list) and not _is_row(param, value[0]):
            value = value[0]
    return None if value is None else Value(shaped(param, value), "literal")


def _is_row(param: Param, value: list[Any]) -> bool:
    wants_rows = param.items is not None and param.items.kind in ("array", "tuple")
    return wants_rows and bool(value) and not isinstance(value[0], list)


def shaped(param: Param | None, value: Any) -> Any:
    """Respell the scalars of a literal as their schema's types. Whatever cannot be respelled is left for the check."""
    if param is None:
        return value
    if isinstance(value, dict):
        fields = {field.name: field for field in param.fields}
        return {key: shaped(fields.get(key, param.items), item) for key, item in value.items()}
    if isinstance(value, list):
        parts = [*param.fields, *[param.items] * len(value)]
        return [shaped(part, item) for part, item in zip(parts, value, strict=False)]
    if param.kind == "string" and value is not None and not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else str(value)
    if param.kind in ("integer", "number", "boolean") and isinstance(value, str):
        value = parse_scalar(value)
    if param.kind == "number" and type(value) is int:
        return float(value)
    return int(value) if param.kind == "integer" and type(value) is float and value.is_integer() else value
