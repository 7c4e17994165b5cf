"""Reads a message as its SDK wrote it: OpenAI's chat and Responses, Anthropic and LangChain."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from elm._conversation.model import Role, Turn
from elm._english.words import encodable
from elm._errors import RequestError

ROLES: dict[str, Role] = {
    **{"system": "system", "developer": "system", "user": "user", "human": "user"},
    **{"assistant": "assistant", "ai": "assistant", "AIMessageChunk": "assistant", "tool": "tool", "function": "tool"},
}
FORMS = "ELM reads the histories of OpenAI (chat and Responses), Anthropic and LangChain"
CALL_LISTS = ("tool_calls", "invalid_tool_calls")
KNOWN_KEYS = (*CALL_LISTS, "tool_call_chunks", "function_call")
TELLING_KEY = re.compile(r"(?i)tool|function|parts|content.")

# The values of `type`, for a part of a message's content and for an item of a Responses input alike.
TEXTS = {None: "text", "text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
CALLS = (
    *("function_call", "custom_tool_call", "mcp_call", "tool_use", "mcp_tool_use"),
    *("tool_call", "tool_call_chunk", "invalid_tool_call"),
)
RESULTS = ("function_call_output", "custom_tool_call_output", "tool_result", "mcp_tool_result")
UNREAD = re.compile(
    r"(?:input_|output_)?(?:image|audio|video|file)(?:_url)?|document|text-plain|search_result|resource_link"
    r"|container_upload|browser_state|reasoning|(?:redacted_)?thinking|mcp_list_tools|mcp_tool_listing|tool_reference"
    r"|server_tool_\w+|\w+_tool_result|\w+_call(?:_output)?|tool_search_output"
)
"""Attachments, reasoning, and the work of a provider's built-in tools, which ELM can never be offered."""


def read_message(message: Any, position: int) -> list[Turn]:
    """Return a message's turns. What is not understood is an error, since it may hold a call that was made."""
    fields = _plain(message)
    if not isinstance(fields, Mapping):
        raise RequestError(f"messages[{position}]: expected an object with a role, not {type(message).__name__}")
    role = ROLES.get(str(fields.get("role") or fields.get("type")))
    if role is None and "role" not in fields and fields.get("type") not in tuple(TEXTS):
        return list(_part(fields, "assistant", position, ""))
    if role is None:
        raise RequestError(f"messages[{position}]: expected an object whose role is system, user, assistant or tool")
    for key, value in fields.items():
        if value and isinstance(value, list | Mapping) and key not in KNOWN_KEYS and TELLING_KEY.search(str(key)):
            raise RequestError(f"messages[{position}].{key}: not understood. {FORMS}")
    if role == "tool":
        return [_result(fields, position)]
    if role == "user" and "content" not in fields:
        raise RequestError(f"messages[{position}].content: a user's message needs it")
    turns = _content(fields.get("content"), role, position) or ([Turn(role, "", position)] if role == "user" else [])
    calls = list(_listed_calls(fields, position))
    # LangChain keeps a call both in the content, as the provider sent it, and in `tool_calls`.
    listed = {call.call_id for call in calls}
    return [turn for turn in turns if turn.role != "call" or turn.call_id not in listed] + calls


def _plain(value: Any) -> Any:
    """Return an SDK's object, or one of LangChain's pairs and stored forms, as the fields that it stands for."""
    match value:
        case (str(role), content):
            return {"role": role, "content": content}
        case {"type": str(kind), "data": {"content": _} as fields} if kind in ROLES:
            return {**fields, "type": kind}
        case {"lc": 1, "kwargs": fields}:
            return fields
    return value.model_dump() if hasattr(value, "model_dump") else value


def _content(content: Any, role: Role, position: int) -> list[Turn]:
    if not isinstance(content, str | list | tuple | None):
        raise RequestError(f"messages[{position}].content: expected text or a list of parts")
    parts = [content] if isinstance(content, str) else content or ()
    turns = [turn for part in parts for turn in _part(_plain(part), role, position, ".content")]
    joined: list[Turn] = []
    for is_text, group in groupby(turns, key=lambda turn: turn.role == role):
        run = list(group)
        joined += [Turn(role, "\n".join(turn.text for turn in run), position)] if is_text else run
    # Words that come with results are newer than those, wherever they stand.
    return sorted((turn for turn in joined if turn.text or turn.role != role), key=lambda turn: turn.role == "user")


def _part(part: Any, role: Role, position: int, where: str) -> Iterator[Turn]:
    fields = part if isinstance(part, Mapping) else {"text": part}
    kind = None if fields.get("type") is None else str(fields["type"])
    if kind in TEXTS and isinstance(fields.get(TEXTS[kind]), str):
        yield Turn(role, encodable(fields[TEXTS[kind]]), position)
    elif kind in CALLS:
        call = _call(fields, position, where)
        yield call
        if kind == "mcp_call" and (fields.get("output") or fields.get("error")):
            text = str(fields.get("error") or fields["output"])
            yield replace(call, role="tool", text=encodable(text), arguments={}, is_error=bool(fields.get("error")))
    elif kind in RESULTS:
        yield _result(fields, position)
    elif kind == "resource" and isinstance(fields.get(kind), Mapping):  # MCP's, in a result.
        yield Turn(role, encodable(str(fields[kind].get("text", ""))), position)
    elif not UNREAD.fullmatch(kind or ""):
        found = f"the type {kind!r}" if kind else f"a part with {', '.join(map(str, fields)) or 'nothing'}"
        raise RequestError(f"messages[{position}]{where}: {found[:200]} is not understood. {FORMS}")


def _listed_calls(fields: Mapping[str, Any], position: int) -> Iterator[Turn]:
    extra = fields.get("additional_kwargs")
    legacy = fields.get("function_call") or (extra.get("function_call") if isinstance(extra, Mapping) else None)
    lists = [fields[key] for key in CALL_LISTS if fields.get(key)] or [[legacy] if legacy else []]
    for calls in lists:
        for call in map(_plain, calls if isinstance(calls, list | tuple) else [None]):
            outer = call if isinstance(call, Mapping) else {}
            inner = outer.get("function") or outer.get("custom")
            yield _call({**outer, **inner} if isinstance(inner, Mapping) else outer, position, ".tool_calls")


def _call(fields: Mapping[str, Any], position: int, where: str) -> Turn:
    if not isinstance(fields.get("name"), str | None) or "name" not in fields:
        raise RequestError(f"messages[{position}]{where}: expected a call with a function's name")
    name, raw = encodable(fields["name"] or ""), _first(fields, "arguments", "args", "input")
    arguments, spelled = {}, "{}"
    # Models do write broken arguments. The call was still made, and its message stays in the history for good.
    with suppress(TypeError, ValueError, RecursionError):
        given = {**(json.loads(raw) if isinstance(raw, str) else raw)}
        spelled = encodable(json.dumps(given, ensure_ascii=False, default=str))
        arguments = json.loads(spelled)
    return Turn("call", f"{name} {spelled}", position, name, arguments, str(_first(fields, "call_id", "id") or ""))


def _result(fields: Mapping[str, Any], position: int) -> Turn:
    content = _first(fields, "content", "output")
    parts = _content(content, "assistant", position)
    if any(part.role != "assistant" for part in parts):
        raise RequestError(f"messages[{position}].content: a result cannot hold a call or another result")
    return Turn(
        "tool",
        "".join(part.text for part in parts),
        position,
        encodable(str(_first(fields, "name", "tool_name") or "")),
        call_id=str(_first(fields, "tool_call_id", "tool_use_id", "call_id") or ""),
        is_error=bool(_first(fields, "is_error", "isError")) or fields.get("status") == "error",
    )


def _first(fields: Mapping[str, Any], *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)
