"""What every converter needs from a parameter's schema: a cache, its name in words, and a check of the result."""

import math
import operator
import re
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from elm._english.schemas import DESCRIBES_ID, WANTS_ID
from elm._tools.model import Param, problems
from elm._tools.validation import matches

T = TypeVar("T")

BOUNDS = {"minimum": operator.ge, "maximum": operator.le}
BOUNDS |= {"exclusiveMinimum": operator.gt, "exclusiveMaximum": operator.lt}
TYPES: dict[str, tuple[type, ...]] = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}
NO_LIMITS = {"type", "description", "title", "default", "examples"}
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def per_param(analyse: Callable[[Param], T]) -> Callable[[Param], T]:
    """Remember a result for as long as its parameter lives. The result must not refer to the parameter."""
    known: WeakKeyDictionary[Param, T] = WeakKeyDictionary()

    @wraps(analyse)
    def remembered(param: Param) -> T:
        try:
            return known[param]
        except KeyError:
            return known.setdefault(param, analyse(param))

    return remembered


@per_param
def name_words(param: Param) -> str:
    """Return "max weight kg" for `maxWeight_kg`. A tuple's position goes by the tuple's name."""
    name = next((step for step in reversed(param.path) if not step.isdigit()), "")
    return " ".join(WORD.findall(name)).lower()


@per_param
def wants_id(param: Param) -> bool:
    is_described = DESCRIBES_ID.search(param.description[:40])
    return not param.options and bool(WANTS_ID.search(name_words(param)) or is_described)


def fits(param: Param, value: Any) -> bool:
    """Whether a value has the parameter's type and is within its limits. Scalars skip the slow, general validator."""
    if param.enum and value not in param.enum:
        return False
    if param.kind not in TYPES:
        is_open = param.kind in ("map", "any") and not param.alternatives and NO_LIMITS.issuperset(param.schema)
        return (param.kind == "any" or isinstance(value, dict)) if is_open else not problems(param, value)
    schema = param.schema
    if type(value) not in TYPES[param.kind]:
        return False
    if isinstance(value, str):
        is_sized = schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", math.inf)
        return is_sized and ("pattern" not in schema or matches(schema["pattern"], value))
    if "multipleOf" in schema:
        return not problems(param, value)
    return all(holds(value, schema[key]) for key, holds in BOUNDS.items() if key in schema)
