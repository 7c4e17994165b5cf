"""JSON Schema 2020-12, with the decimal numbers and the ECMAScript patterns that the standard means."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from elm._errors import MAX_PATTERN_SECONDS, LimitError

ECMA_ONLY = re.compile(r"\\u\{(?P<point>[0-9A-Fa-f]{1,6})\}|\\k<(?P<group>\w+)>|\\c(?P<control>[A-Za-z])|\[\^\]|\\.")
"""What `regex` spells otherwise. Any other escape is matched only to step over it."""


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    """Return a schema's pattern ready to run, or raise `ValueError`."""
    import regex

    try:
        return regex.compile(ECMA_ONLY.sub(_respelled, pattern))
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(error) from error


def _respelled(found: re.Match[str]) -> str:
    if found["point"]:
        return f"\\U{int(found['point'], 16):08x}"
    if found["control"]:
        return f"\\x{ord(found['control']) % 32:02x}"
    return f"(?P={found['group']})" if found["group"] else r"[\s\S]" if found[0] == "[^]" else found[0]


def matches(pattern: str, text: str) -> bool:
    try:
        return bool(compiled(pattern).search(text, timeout=MAX_PATTERN_SECONDS))
    except TimeoutError as error:
        raise LimitError(f"The pattern {pattern!r} ran on one value for over {MAX_PATTERN_SECONDS} s") from error


@cache
def validator() -> Any:
    """Return the class that checks values."""
    import jsonschema  # Slow to import, and a refusal does not need it.

    standard = jsonschema.Draft202012Validator

    def pattern(_: Any, wanted: str, value: Any, schema: Any) -> Iterator[Exception]:
        if isinstance(value, str) and not matches(wanted, value):
            yield jsonschema.ValidationError("no match")

    def multiple_of(checker: Any, step: float, value: Any, schema: Any) -> Iterator[Exception]:
        if checker.is_type(value, "number") and not _is_multiple(value, step):
            yield jsonschema.ValidationError("not a multiple")

    keyed = ("patternProperties", "additionalProperties", "unevaluatedProperties")
    own = {keyword: _by_name(keyword, standard.VALIDATORS[keyword]) for keyword in keyed}
    extend: Callable[..., Any] = jsonschema.validators.extend
    return extend(standard, own | {"pattern": pattern, "multipleOf": multiple_of})


def _is_multiple(value: float, step: float) -> bool:
    """In binary, 19.99 is no multiple of 0.01."""
    try:
        return Fraction(str(value)) % Fraction(str(step)) == 0
    except ValueError:  # Not finite.
        return False


def _by_name(keyword: str, check: Callable[..., Any]) -> Callable[..., Any]:
    """The library runs `patternProperties` on `re`, so it is given the keys that each pattern matches."""

    def checked(checker: Any, _: Any, value: Any, schema: dict[str, Any]) -> Any:
        if isinstance(value, dict) and "patternProperties" in schema:
            listed = {
                "|".join([f"(?!)(?#{n})", *(rf"^{re.escape(key)}\Z" for key in value if matches(pattern, key))]): part
                for n, (pattern, part) in enumerate(schema["patternProperties"].items())
            }
            schema = schema | {"patternProperties": listed}
        return check(checker, schema[keyword], value, schema)

    return checked
