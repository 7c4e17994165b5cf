"""A policy: ELM's settings for an app's tools, kept apart from their definitions."""

import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from elm._conversation.messages import Entities, listed_entities
from elm._errors import JudgeError, RequestError
from elm._judges.base import Judge
from elm._rows import parse_json, read_text
from elm._tools.binding import bound
from elm._tools.dialects import SETTINGS
from elm._tools.model import Tool

PolicySource = str | os.PathLike[str] | Mapping[str, Any]
Rules = Mapping[str, tuple[str, Callable[[Any], bool]]]

OBJECT = ("an object", lambda value: isinstance(value, Mapping))
SECTIONS: Rules = {"tools": OBJECT, "entities": OBJECT, "calibrated": OBJECT}
TOOL_SETTINGS: Rules = {**SETTINGS, "off": SETTINGS["destructive"], "entities": OBJECT, "evidence": OBJECT}


@dataclass(frozen=True)
class Policy:
    """What a policy file holds; docs/gateway.md describes it."""

    tools: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    entities: Entities = field(default_factory=dict)
    calibrated: Mapping[str, Any] = field(default_factory=dict)
    """How `elm calibrate` found the thresholds, and for which `judge`."""

    def threshold(self, name: str) -> float | None:
        """Return the confidence that a call needs, or None where the policy leaves that to the selector."""
        settings = self.tools.get(name, {})
        if settings.get("off"):
            return math.inf
        found: float | None = settings.get("threshold", math.inf if self.calibrated else None)
        return found

    def applied(self, tools: Sequence[Tool]) -> tuple[Tool, ...]:
        return tuple(_with(tool, self.tools[tool.name]) if tool.name in self.tools else tool for tool in tools)

    def known(self, tools: Sequence[Tool]) -> Entities:
        """Return the app's known things, with those of the tools on offer."""
        own = (self.tools.get(tool.name, {}).get("entities", {}) for tool in tools)
        return {kind: things for entities in (self.entities, *own) for kind, things in entities.items()}

    def check(self, judge: Judge) -> None:
        if "judge" in self.calibrated and self.calibrated["judge"] != judge.identity:
            raise JudgeError("The policy was calibrated for another model; use that one, or run `elm calibrate` again")


def read_policy(source: PolicySource | None) -> Policy:
    """Return the policy in a JSON file, or in a mapping of the same form."""
    if isinstance(source, str | os.PathLike):
        place, data = str(source), parse_json(read_text(Path(source)), str(source))
    else:
        place, data = "policy", {} if source is None else source
    _check(data, SECTIONS, place)
    try:
        policy = Policy(**json.loads(json.dumps(dict(data))))  # A copy, which the caller cannot change.
    except (TypeError, ValueError) as error:
        raise RequestError(f"{place}: expected JSON data: {error}") from error
    listed_entities(policy.entities)
    for name, settings in policy.tools.items():
        _check(settings, TOOL_SETTINGS, f"{place}, tools.{name}")
        listed_entities(settings.get("entities", {}))
    return policy


def _check(data: Any, rules: Rules, place: str) -> None:
    if not isinstance(data, Mapping):
        raise RequestError(f"{place}: expected an object with any of {', '.join(rules)}")
    for key, value in data.items():
        if key not in rules:
            expected = get_close_matches(str(key), rules, 1) or rules
            raise RequestError(f"{place}: {key!r} is no setting; expected {', '.join(expected)}")
        if not rules[key][1](value):
            raise RequestError(f"{place}, {key}: expected {rules[key][0]}")


def _with(tool: Tool, settings: Mapping[str, Any]) -> Tool:
    texts: dict[str, Any] = {key: (*getattr(tool, key), *settings.get(key, ())) for key in ("aliases", "examples")}
    if "destructive" in settings:
        harmless = settings["destructive"] is False
        tool = replace(tool, marked=("reads" if tool.effect == "reads" else "acts") if harmless else "destroys")
    return bound([replace(tool, **texts)], settings.get("bind"))[0]
