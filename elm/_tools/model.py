"""The typed model that every dialect of tool definition becomes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from elm._english.schemas import OPERATIONS, Effect, changes, effect, leading_verb
from elm._english.words import stems
from elm._tools.validation import validator

Kind = Literal["string", "integer", "number", "boolean", "array", "tuple", "object", "map", "any"]
Form = Mapping[str | int, tuple[Any, ...]]
"""An object's fields, each with the values that it allows where it lists any."""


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
    forms: tuple[Form, ...] = field(default=(), repr=False)
    """The members of a union of objects that may not be mixed."""

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("integer", "number")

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
    marked: Effect | None = None
    """What its definition says that it does."""
    bound: Mapping[tuple[str, ...], tuple[Param, Any]] = field(default_factory=dict)
    """Arguments that the app has fixed. They are in the schema, but not among `root`'s fields."""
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
    def operation(self) -> Param | None:
        """The enum that picks what the tool does, if it has one."""
        params = (*(param for param, _ in self.bound.values()), *self.slots)
        named = (p for p in params if p.enum and p.name.lower() in OPERATIONS and not self._is_listed(p))
        return next((p for p in named if not any(isinstance(member, dict | list) for member in p.enum)), None)

    @cached_property
    def served(self) -> dict[Param, tuple[Any, ...]]:
        """For each parameter whose description names some of the operations, but not all: those."""
        members = {member: stems(str(member)) for member in self.operation.enum[:100]} if self.operation else {}
        slots = (slot for slot in self.slots if members and slot is not self.operation)
        told = {slot: stems(self.lineage(slot)[0].description[:300]) for slot in slots}
        found = {slot: tuple(m for m, own in members.items() if own and own <= words) for slot, words in told.items()}
        return {slot: own for slot, own in found.items() if 0 < len(own) < len(members)}

    def _is_listed(self, param: Param) -> bool:
        return param.path not in self.bound and self.is_repeated(param)

    @cached_property
    def effect(self) -> Effect:
        """A tool is taken to act, unless it is marked as only reading, or it and all its operations plainly do."""
        own = self.marked or effect(self.name, self.gist)
        operations = self.operation.enum[:100] if self.operation and not self.marked else ()
        return "acts" if own == "reads" and any(changes(str(operation)) for operation in operations) else own

    def effect_of(self, operation: Any) -> Effect:
        """Return what a call with this operation does. A "list" does not make `create_report` a reader."""
        if operation is None:
            return self.effect
        picked = effect(str(operation), "")
        if (
            self.marked == "reads"
            or self.effect == "destroys"
            or (picked == "reads" and (self.marked or changes(self.name)))
        ):
            return self.effect
        return picked if picked != "acts" or self.effect != "reads" else "reads"

    @property
    def destructive(self) -> bool:
        return self.effect == "destroys"

    @cached_property
    def verb(self) -> str:
        return leading_verb(self.name)

    @cached_property
    def slots(self) -> tuple[Param, ...]:
        """The leaves of the arguments, in schema order."""
        return tuple(leaf for param in self.root.fields for leaf in param.leaves())

    @cached_property
    def topic(self) -> frozenset[str]:
        """The stems of the words that name it and its parameters."""
        names = (slot.name for slot in self.slots)
        return stems(" ".join([self.name, *self.aliases, self.gist[:300], *self.examples, *names]))

    def is_required(self, slot: Param) -> bool:
        """Whether every call needs a value other than null for this leaf."""
        return all(part.required and not part.nullable for part in self.lineage(slot))

    def is_repeated(self, slot: Param) -> bool:
        """Whether one call can hold several values of this leaf."""
        return any(part.is_list for part in self.lineage(slot))

    def is_item(self, slot: Param) -> bool:
        """Whether this leaf is the item of a list of scalars."""
        return any(part.is_list and part.items is slot for part in self.lineage(slot))

    def lineage(self, slot: Param) -> tuple[Param, ...]:
        """Return the parts on the way to a leaf, from the top."""
        return self._lineages[slot.path]

    @cached_property
    def _lineages(self) -> dict[tuple[str, ...], tuple[Param, ...]]:
        found, pending = {}, [((), self.root)]  # type: dict[tuple[str, ...], tuple[Param, ...]], list[Any]
        while pending:
            above, part = pending.pop()
            for child in (part.items if part.is_list and part.items else part).fields:
                found[child.path] = (*above, child)
                pending.append((found[child.path], child))
        return found

    def problems(self, arguments: Any) -> list[Problem]:
        """Return every way in which the arguments break the schema."""
        return problems(self.root, arguments)


def problems(param: Param, value: Any) -> list[Problem]:
    """Return every way in which a value breaks a parameter's schema."""
    errors = validator()(dict(param.schema)).iter_errors(value)
    return [Problem(error.json_path, _expected(error), error.instance) for error in errors]


def _expected(error: Any) -> str:
    if error.validator == "not" and isinstance(error.validator_value, dict) and "$comment" in error.validator_value:
        return str(error.validator_value["$comment"])
    is_absence = error.validator in ("required", "dependentRequired")
    return str(error.message) if is_absence else f"{error.validator} {error.validator_value!r}"
