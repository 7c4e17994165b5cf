"""Describes pydantic models and typed Python functions as JSON tool definitions."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import docstring_parser
from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter

from elm._errors import SchemaError


def describe(target: Callable[..., Any]) -> dict[str, Any]:
    """Return the definition of a model class or function, with parameter descriptions from its docstring."""
    name = getattr(target, "__name__", type(target).__name__)
    try:
        schema = TypeAdapter(target).json_schema()  # type: ignore[arg-type]
    except (PydanticUserError, PydanticUndefinedAnnotation, NameError) as error:
        raise SchemaError(f"Tool {name!r}, parameters: {str(error).splitlines()[0]}") from error
    docs = docstring_parser.parse(inspect.cleandoc(target.__doc__ or ""))
    for param in docs.params:
        if param.description and param.arg_name in schema.get("properties", {}):
            schema["properties"][param.arg_name].setdefault("description", param.description)
    if schema.get("type") == "array":
        raise SchemaError(f"Tool {name!r}, parameters: every parameter must be one that can be passed by name")
    description = " ".join((docs.description or "").split())
    return {"name": name, "description": description, "parameters": schema, "outputSchema": _result(target)}


def _result(target: Callable[..., Any]) -> dict[str, Any]:
    """Return the schema of what a function returns. It is only a hint, so a type that has none is no error."""
    try:
        return TypeAdapter(get_type_hints(target)["return"]).json_schema(mode="serialization")
    except (PydanticUserError, PydanticUndefinedAnnotation, NameError, KeyError, TypeError):
        return {}
