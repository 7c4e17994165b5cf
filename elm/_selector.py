"""The entry point: tools in once, then a decision for each request."""

import asyncio
import math
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any

from elm._assembly.search import Plan
from elm._candidates.pipeline import propose
from elm._cascade.generator import Generator
from elm._cascade.handover import hand_over
from elm._conversation.messages import Messages, parse_conversation
from elm._conversation.model import Conversation
from elm._decision import Decision
from elm._errors import RequestError
from elm._judges.base import Judge, usage
from elm._judges.embedded.judge import EmbeddedJudge
from elm._planning.next_step import next_step
from elm._planning.resume import is_other_offer, resumed
from elm._tools.dialects import parse_tools
from elm._tools.model import Tool

DEFAULT_THRESHOLD = 0.6
DESTRUCTIVE_DOUBT = 0.5
"""A destructive tool is allowed this share of the doubt that others are."""

OTHER_OFFER = 0.25
"""How much of its probability an answer keeps when the user said yes to something else."""

_shipped_judge = cache(EmbeddedJudge)


class Selector:
    """Chooses calls to a fixed set of tools. It keeps nothing between decisions, and threads may share it."""

    def __init__(
        self,
        tools: Iterable[Any],
        *,
        judge: Judge | None = None,
        threshold: float | None = None,
        generator: Generator | None = None,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise RequestError(f"threshold: expected a number from 0 to 1, not {threshold!r}")
        self._tools = parse_tools(tools)
        self.judge = judge or _shipped_judge()
        self.threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        self.generator = generator

    def decide(
        self,
        messages: Messages,
        *,
        now: datetime | str | None = None,
        timezone: str | None = None,
        locale: str | None = None,
        require: bool = False,
        parallel: bool = True,
    ) -> Decision:
        """Decide what to call next. `require` rules out "no function fits"; without `parallel`, one call at most."""
        conversation = parse_conversation(messages, now=now, timezone=timezone, locale=locale)
        if not self._tools or conversation.latest < 0 or not conversation.turns[conversation.latest].text.strip():
            return Decision("none", 1.0)
        request = resumed(conversation, self._tools)
        plan = next_step(self.judge, request, self._tools, require=require)
        if is_other_offer(request, [planned.call for planned in plan.calls]):
            plan = replace(plan, probability=plan.probability * OTHER_OFFER) if plan.calls else plan
        decision = self._decision(conversation, plan, parallel=parallel)
        if self.generator and decision.outcome == "unsure" and not plan.unasked:
            return hand_over(self.generator, conversation, decision, self._tools, require=require, parallel=parallel)
        return decision

    async def adecide(self, messages: Messages, **options: Any) -> Decision:
        """Run `decide` without blocking the event loop."""
        return await asyncio.to_thread(self.decide, messages, **options)

    def candidates(
        self,
        messages: Messages,
        tool: str,
        *,
        now: datetime | str | None = None,
        timezone: str | None = None,
        locale: str | None = None,
    ) -> dict[tuple[str, ...], list[Any]]:
        """Return the values that code proposes for each leaf of a tool's arguments, without asking the judge."""
        conversation = parse_conversation(messages, now=now, timezone=timezone, locale=locale)
        found = next((known for known in self._tools if known.name == tool), None)
        if found is None:
            raise RequestError(f"There is no tool named {tool!r}")
        return {
            slot.path: list({repr(c.value): c.value for c in propose(slot, conversation)}.values())
            for slot in found.slots
        }

    def _decision(self, conversation: Conversation, plan: Plan, *, parallel: bool) -> Decision:
        evidence: dict[str, Any] = {"tools": plan.tools, "usage": usage(conversation)}
        if not plan.calls:
            return Decision("none", plan.probability, **evidence)
        confidence, first = self.judge.calibrate(plan.probability), plan.calls[0]
        if first.missing:
            evidence |= {"arguments": first.call.arguments, "choices": first.call.choices}
            return Decision("missing", confidence, tool=first.tool.name, missing=first.missing, **evidence)
        planned = plan.calls if parallel else plan.calls[:1]
        calls = tuple(item.call for item in planned)
        if confidence < max(self._threshold(item.tool, unasked=plan.unasked) for item in planned):
            return Decision("unsure", confidence, guess=calls, **evidence)
        return Decision("call", confidence, calls, **evidence)

    def _threshold(self, tool: Tool, *, unasked: bool) -> float:
        if self.threshold == 0:
            return 0
        if tool.threshold is not None:
            return tool.threshold
        if unasked:
            return math.inf
        return 1 - (1 - self.threshold) * DESTRUCTIVE_DOUBT if tool.destructive else self.threshold
