"""Works through a request step by step, with the caller's own executor."""

import asyncio
import inspect
import json
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Any

from elm._conversation.messages import Messages
from elm._decision import Call, Decision
from elm._quoting.quote import Quote
from elm._selector import Selector

Step = Callable[[], Any]


@dataclass(frozen=True)
class Run:
    """What a loop did, and why it stopped."""

    messages: list[Any]
    """The conversation, with every call made and its result."""
    decision: Decision
    """The last one. If it is `call`, then it was declined or `max_steps` ran out, and none of its calls was made."""
    calls: tuple[Call, ...]
    """The calls that were made, in order."""
    quote: Quote | None = None
    """If asked for, and nothing was left to call: the words of a result that answer the request, if any do."""


def run(
    selector: Selector,
    messages: Messages,
    execute: Callable[[Call], Any],
    *,
    confirm: Callable[[Call], bool] | None = None,
    max_steps: int = 8,
    quote: bool = False,
    **options: Any,
) -> Run:
    """Decide, execute and decide again, until there is nothing left to call. `options` go to `decide`.

    All of a step's calls are confirmed before any is made. An exception from `execute` is not caught: return
    `{"error": "..."}` to let ELM see a failure.
    """
    loop = _loop(
        partial(selector.decide, **options), selector.quote if quote else None, messages, execute, confirm, max_steps
    )
    step = next(loop)
    while not isinstance(step, Run):
        result = step()
        if inspect.isawaitable(result):  # An unawaited confirmation would count as a yes.
            raise TypeError("execute or confirm is async; use elm.arun")
        step = loop.send(result)
    return step


async def arun(
    selector: Selector,
    messages: Messages,
    execute: Callable[[Call], Any],
    *,
    confirm: Callable[[Call], Any] | None = None,
    max_steps: int = 8,
    quote: bool = False,
    **options: Any,
) -> Run:
    """The same as `run`; `execute` and `confirm` may be async."""
    quoting = (lambda history: asyncio.to_thread(selector.quote, history)) if quote else None
    loop = _loop(partial(selector.adecide, **options), quoting, messages, execute, confirm, max_steps)
    step = next(loop)
    while not isinstance(step, Run):
        result = step()
        step = loop.send(await result if inspect.isawaitable(result) else result)
    return step


def _loop(
    decide: Callable[[Messages], Any],
    quote: Callable[[Messages], Any] | None,
    messages: Messages,
    execute: Callable[[Call], Any],
    confirm: Callable[[Call], Any] | None,
    max_steps: int,
) -> Generator[Step | Run, Any, None]:
    """Yield each piece of outside work, so that one loop serves both callers, and at last the run."""
    history = [{"role": "user", "content": messages}] if isinstance(messages, str) else list(messages)
    made: list[Call] = []
    decision = yield partial(decide, history)
    for _ in range(max_steps):
        allowed = decision.outcome == "call"
        for call in decision.calls if confirm else ():
            allowed = allowed and confirm and (yield partial(confirm, call))
        if not allowed:
            break
        requests = decision.to_tool_calls()
        history.append({"role": "assistant", "content": None, "tool_calls": requests})  # type: ignore[dict-item]
        for call, request in zip(decision.calls, requests, strict=True):
            result = yield partial(execute, call)
            text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=_as_data)
            history.append({"role": "tool", "tool_call_id": request["id"], "content": text})
            made.append(call)
        decision = yield partial(decide, history)
    answer = (yield partial(quote, history)) if quote and decision.outcome == "none" else None
    yield Run(history, decision, tuple(made), answer)


def _as_data(value: Any) -> Any:
    """An SDK's object, such as an MCP result with its `isError`, keeps its fields."""
    return value.model_dump(by_alias=True, exclude_none=True) if hasattr(value, "model_dump") else str(value)
