"""The typed model that every dialect of tool definition becomes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

Kind = Literal["string", "integer", "number", "boolean", "array", "tuple", "object", "map", "any"]


@dataclass(frozen=True, eq=False)
class Param:
    """A parameter, or a part of one."""

    path: tuple[str, ...]
    """Names from the tool's top level down. A list's items share the list's path."""
    kind: Kind
    """`object` has known `fields`; `map` has free keys, and `items` for its values where the schema gives them."""
    description: str = ""
    required: bool = False
    nullable: bool = False
    enum: tuple[Any, ...] = ()
    """The only values allowed; a `const` is an enum of one."""
    items: "Param | None" = None
    fields: tuple["Param", ...] = ()
    """An object's properties, or a tuple's positions."""
    alternatives: tuple["Param", ...] = ()
    """The members of a union, whose own kind is `any`."""
    schema: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Plain JSON Schema without references: the place to read `default`, `format`, bounds and `examples`."""
    tool_description: str = field(default="", repr=False)

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def options(self) -> tuple[Any, ...]:
        """The closed set of values, if there is one."""
        return self.enum or ((True, False) if self.kind == "boolean" else ())

    @property
    def is_list(self) -> bool:
        """Whether this is a list that is built item by item. A list of lists or maps is read as one literal."""
        return self.kind == "array" and self.items is not None and self.items.kind not in ("array", "tuple", "map")

    def leaves(self) -> Iterator["Param"]:
        """Yield the parts that each take one mention or option."""
        if self.fields:
            for part in self.fields:
                yield from part.leaves()
        elif self.is_list and self.items:
            yield from self.items.leaves()
        else:
            yield self


@dataclass(frozen=True)
class Problem:
    """One way in which arguments break a schema."""

    path: str
    expected: str
    got: Any


@dataclass(frozen=True, eq=False)
class Tool:
    """A function that ELM may choose."""

    name: str
    description: str
    root: Param
    """The object that holds the arguments."""
    returns: tuple[str, ...] = ()
    """Names of the fields in the tool's result, where its definition gives them."""
    destructive: bool = False
    threshold: float | None = None
    aliases: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    preamble: int = 0
    """Length of an opening that the description shares with many other tools."""

    @property
    def gist(self) -> str:
        """The part of the description that is about this tool."""
        return self.description[self.preamble :]

    @cached_property
    def slots(self) -> tuple[Param, ...]:
        """The leaves of the arguments, in schema order."""
        return tuple(leaf for param in self.root.fields for leaf in param.leaves())

    def is_required(self, slot: Param) -> bool:
        """Whether every call needs a value other than null for this leaf."""
        return all(part.required and not part.nullable for part in self._lineage(slot))

    def is_repeated(self, slot: Param) -> bool:
        """Whether one call can hold several values of this leaf."""
        return any(part.is_list for part in self._lineage(slot))

    def is_item(self, slot: Param) -> bool:
        """Whether this leaf is the item of a list of scalars."""
        return any(part.is_list and part.items is slot for part in self._lineage(slot))

    def _lineage(self, slot: Param) -> Iterator[Param]:
        part = self.root
        for name in slot.path:
            fields = (part.items if part.is_list and part.items else part).fields
            part = next(field for field in fields if field.name == name)
            yield part

    def problems(self, arguments: Any) -> list[Problem]:
        """Return every way in which the arguments break the schema."""
        return problems(self.root, arguments)


def problems(param: Param, value: Any) -> list[Problem]:
    """Return every way in which a value breaks a parameter's schema."""
    from jsonschema import Draft202012Validator  # Slow to import, and a refusal does not need it.

    return [
        Problem(
            error.json_path,
            error.message if error.validator == "required" else f"{error.validator} {error.validator_value!r}",
            error.instance,
        )
        for error in Draft202012Validator(dict(param.schema)).iter_errors(value)
    ]
