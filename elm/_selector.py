"""The entry point: tools in once, then a decision for each request."""

import asyncio
import json
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any

from elm._assembly.calls import Planned
from elm._assembly.search import Plan
from elm._candidates.pipeline import propose
from elm._cascade.generator import Generator
from elm._cascade.handover import hand_over
from elm._conversation.messages import Entities, Messages, listed_entities, parse_conversation
from elm._conversation.model import Conversation
from elm._decision import Decision, Waiting
from elm._errors import RequestError
from elm._judges.base import Judge, usage
from elm._judges.embedded.judge import EmbeddedJudge
from elm._planning.next_step import next_step
from elm._planning.resume import is_other_offer, resumed
from elm._policy import PolicySource, read_policy
from elm._quoting.quote import Quote, choose_quote
from elm._stopping import stopped_by
from elm._thresholds import DEFAULT_THRESHOLD, max_threshold, needed_to_ask, needed_to_call
from elm._tools.binding import bound
from elm._tools.dialects import parse_tools
from elm._tools.model import Tool
from elm._tools.results import gives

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
        bind: Mapping[str, Any] | None = None,
        entities: Entities | None = None,
        policy: PolicySource | None = None,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise RequestError(f"threshold: expected a number from 0 to 1, not {threshold!r}")
        self._policy = read_policy(policy)
        self._tools = bound(self._policy.applied(parse_tools(tools)), bind)
        self._entities: Entities = {**self._policy.known(self._tools), **json.loads(listed_entities(entities or {}))}
        self.judge = judge or _shipped_judge()
        self._policy.check(self.judge)
        self.threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        self.generator = generator

    @property
    def tools(self) -> tuple[Tool, ...]:
        """The tools as ELM has read them."""
        return self._tools

    def decide(
        self,
        messages: Messages,
        *,
        now: datetime | str | None = None,
        timezone: str | None = None,
        locale: str | None = None,
        require: bool = False,
        parallel: bool = True,
        bind: Mapping[str, Any] | None = None,
        entities: Entities | None = None,
        stop: threading.Event | None = None,
    ) -> Decision:
        """Decide what to call next. `require` rules out "no function fits"; without `parallel`, one call at most."""
        tools, entities = bound(self._tools, bind), self._known(entities)
        conversation = parse_conversation(messages, now=now, timezone=timezone, locale=locale, entities=entities)
        if not tools or conversation.latest < 0 or not conversation.request.text.strip():
            return Decision("none", 1.0)
        with stopped_by(stop):
            return self._decide(conversation, tools, require=require, parallel=parallel)

    def _decide(
        self, conversation: Conversation, tools: tuple[Tool, ...], *, require: bool, parallel: bool
    ) -> Decision:
        request = resumed(conversation, tools)
        # Shortlist tools, propose values, search for the best whole answer, check it, and keep what is due now.
        plan = next_step(self.judge, request, tools, require=require)
        if plan.calls and is_other_offer(request, [planned.call for planned in plan.calls]):
            plan = replace(plan, is_withheld=True)
        if not parallel:
            plan = replace(plan, calls=plan.calls[:1], waiting=plan.calls[1:] + plan.waiting)
        decision = self._decision(conversation, plan)
        if self.generator and decision.outcome == "unsure" and not plan.unasked:
            ranked = self.judge.rank(request, tools)
            return hand_over(self.generator, conversation, decision, ranked, require=require, parallel=parallel)
        return decision

    async def adecide(self, messages: Messages, **options: Any) -> Decision:
        """Run `decide` without blocking the event loop. Cancelling it stops the work."""
        stop = options.pop("stop", None) or threading.Event()
        try:
            return await asyncio.to_thread(self.decide, messages, stop=stop, **options)
        except asyncio.CancelledError:
            stop.set()
            raise

    def quote(self, messages: Messages) -> Quote | None:
        """Return the sentence or field that answers the latest request, from the results after it, if one does."""
        return choose_quote(parse_conversation(messages, timezone="UTC"), self.judge.quote)

    def rank(self, messages: Messages) -> list[str]:
        """Return every tool's name, the likeliest for the latest request first."""
        conversation = parse_conversation(messages, timezone="UTC", entities=self._entities)
        if not self._tools or conversation.latest < 0:
            return [tool.name for tool in self._tools]
        return [tool.name for tool in self.judge.rank(resumed(conversation, self._tools), self._tools)]

    def candidates(
        self,
        messages: Messages,
        tool: str,
        *,
        now: datetime | str | None = None,
        timezone: str | None = None,
        locale: str | None = None,
        narrowed: bool = False,
    ) -> dict[tuple[str, ...], list[Any]]:
        """Return the values that code proposes for each leaf of a tool's arguments, or those that the judge keeps."""
        conversation = parse_conversation(messages, now=now, timezone=timezone, locale=locale, entities=self._entities)
        found = next((known for known in self._tools if known.name == tool), None)
        if found is None:
            raise RequestError(f"There is no tool named {tool!r}")
        if conversation.latest < 0:
            return {slot.path: [] for slot in found.slots}
        self.judge.shortlist(conversation, self._tools)  # As in a decision, a tool is read in the light of its rivals.
        values = {}
        for slot in found.slots:
            # A judge may point at words that code would not have tried, so its list can hold more as well as fewer.
            own = [*(() if narrowed else propose(conversation, found, slot))]
            own += self.judge.candidates(conversation, found, slot)
            values[slot.path] = list({repr(c.value): c.value for c in own if not c.problem}.values())
        return values

    def _known(self, entities: Entities | None) -> Entities:
        """A request's own things replace the selector's of the same kind."""
        return {**self._entities, **entities} if isinstance(entities, Mapping) else entities or self._entities

    def _decision(self, conversation: Conversation, plan: Plan) -> Decision:
        evidence: dict[str, Any] = {"tools": plan.tools, "usage": usage(conversation), "weighed": plan.weighed}
        if not plan.calls:
            return Decision("none", plan.probability, **evidence)
        confidence, first = plan.probability, plan.calls[0]
        evidence["waiting"] = tuple(_waiting(planned, plan) for planned in plan.waiting)
        if first.missing and confidence < needed_to_ask(self.threshold):
            return Decision("unsure", confidence, tool=first.tool.name, **evidence)
        if first.missing:
            evidence |= {"arguments": first.call.arguments, "choices": first.call.choices, "reasons": first.reasons}
            return Decision("missing", confidence, tool=first.tool.name, missing=first.missing, **evidence)
        calls = tuple(planned.call for planned in plan.calls)
        evidence["max_threshold"] = max_threshold(plan, self._policy)
        if confidence < needed_to_call(self.threshold, plan, self._policy):
            return Decision("unsure", confidence, guess=calls, **evidence)
        return Decision("call", confidence, calls, **evidence)


def _waiting(planned: Planned, plan: Plan) -> Waiting:
    given = {param.name for param in planned.tool.root.fields if any(gives(due.tool, param) for due in plan.calls)}
    return Waiting(planned.tool.name, planned.missing, is_stuck=not given.issuperset(planned.missing))
