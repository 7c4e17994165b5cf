"""Messages, clock, zone and locale."""

import json
import re
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Oracle, exchange, function, heard, turns_of, user

from elm import LimitError, RequestError, Selector, Span

CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": '{"who": "Zoë"}'}}


def test_a_string_is_one_user_message_with_its_exact_text() -> None:
    conversation = heard(" tell Jo\r\nhi ")
    assert [(turn.role, turn.text) for turn in conversation.turns] == [("user", " tell Jo\r\nhi ")]
    assert conversation.text(Span(0, 6, 8)) == "Jo"


def test_calls_and_results_become_turns() -> None:
    turns = turns_of(
        [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": "a"}, {"type": "image_url"}, {"text": "b"}]},
            {"role": "assistant", "content": None, "tool_calls": [CALL]},
            {"role": "tool", "tool_call_id": "c1", "content": [{"type": "text", "text": "7"}]},
        ]
    )
    assert [(turn.role, turn.text, turn.message, turn.name) for turn in turns] == [
        ("system", "Be brief.", 0, ""),
        ("user", "a\nb", 1, ""),
        ("call", 'find {"who": "Zoë"}', 2, "find"),
        ("tool", "7", 3, "find"),
    ]
    assert turns[2].arguments == {"who": "Zoë"}


@pytest.mark.parametrize("arguments", ["", "null", "{}", {}, None])
def test_the_older_function_call_counts_as_a_call(arguments: Any) -> None:
    call = {"role": "assistant", "function_call": {"name": "ping", "arguments": arguments}}
    turns = turns_of([call, {"role": "function", "name": "ping", "content": "ok"}])
    assert [(turn.role, turn.name, turn.arguments) for turn in turns] == [("call", "ping", {}), ("tool", "ping", {})]


def test_the_openai_sdks_reply_goes_back_in() -> None:
    chat = pytest.importorskip("openai.types.chat")
    reply = chat.ChatCompletionMessage.model_validate({"role": "assistant", "tool_calls": [CALL]})
    assert [(turn.role, turn.call_id) for turn in turns_of([reply])] == [("call", "c1")]


def test_half_an_emoji_is_replaced_in_place() -> None:
    assert heard("a\ud83db").turns[0].text == "a\ufffdb"


@pytest.mark.parametrize(
    ("now", "timezone", "expected"),
    [
        ("2026-03-06T09:30", "Europe/Paris", "2026-03-06T09:30:00+01:00"),
        ("2026-03-06T04:00Z", "America/Denver", "2026-03-05T21:00:00-07:00"),
        ("2026-03-06T09:30+05:30", None, "2026-03-06T09:30:00+05:30"),
        (datetime(2026, 7, 1, tzinfo=UTC), "Europe/London", "2026-07-01T01:00:00+01:00"),
    ],
)
def test_clock(now: Any, timezone: str | None, expected: str) -> None:
    assert heard("hi", now=now, timezone=timezone).now.isoformat() == expected


def test_the_default_zone_knows_its_daylight_saving() -> None:
    assert isinstance(heard("hi").now.tzinfo, ZoneInfo)


@pytest.mark.parametrize(
    ("prompt", "given", "expected"),
    [("Customer locale de-DE.", None, "de_DE"), ("Locale: de-DE", "en-GB", "en_GB"), ("Locale xx-XX", None, "en_US")],
)
def test_locale(prompt: str, given: str | None, expected: str) -> None:
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": "locale fr-FR"}]
    assert heard(messages, locale=given).locale == expected


@pytest.mark.parametrize(
    ("messages", "options", "message"),
    [
        ({"role": "user"}, {}, "Expected a string or a list of messages, not dict"),
        (["hi"], {}, "messages[0]: expected an object with a role"),
        ([{"role": "robot"}], {}, "messages[0]: expected an object whose role"),
        ([{"role": "user", "content": 5}], {}, "messages[0].content: expected text"),
        ([{"role": "assistant", "tool_calls": [{"id": "1"}]}], {}, "messages[0].tool_calls"),
        ("hi", {"timezone": "Mars/Olympus"}, "timezone: 'Mars/Olympus'"),
        ("hi", {"timezone": "Europe"}, "timezone: 'Europe'"),
        ("hi", {"now": "noon"}, "now: 'noon'"),
        ("hi", {"now": "0001-01-01T00:00+10:00", "timezone": "UTC"}, "now: '0001"),
        ("hi", {"locale": "klingon"}, "locale: 'klingon'"),
        ("hi", {"locale": 5}, "locale: 5"),
    ],
)
def test_errors_name_the_cause(messages: Any, options: dict[str, Any], message: str) -> None:
    with pytest.raises(RequestError, match=re.escape(message)):
        heard(messages, **options)


def test_limits() -> None:
    assert len(heard("a" * 1_000_000).turns[0].text) == 1_000_000
    with pytest.raises(LimitError, match="characters"):
        heard([{"role": "user", "content": "a" * 500_001}] * 2)
    with pytest.raises(LimitError, match="messages"):
        heard([{"role": "user", "content": ""}] * 10_001)


KEY = st.sampled_from(["content", "tool_calls", "function_call", "function", "name", "arguments", "text", "type", "id"])
JUNK = st.recursive(
    st.sampled_from([None, 1, "", "a", "{}", "tool_use", "tool_result", "mcp_call", "resource"]),
    lambda x: st.lists(x, max_size=2) | st.dictionaries(KEY, x, max_size=3),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(["user", "assistant", "tool"]), st.dictionaries(KEY, JUNK, max_size=3))
def test_any_message_is_read_or_reported(role: str, fields: dict[str, Any]) -> None:
    try:
        turns = turns_of([{"role": role, **fields}])
    except RequestError as error:
        assert str(error).startswith("messages[0]")
    else:
        assert all(isinstance(turn.text, str) and isinstance(turn.name, str) for turn in turns)


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda rows: "| id | title |\n" + "\n".join(f"| {row['id']} | {row['title']} |" for row in rows),
        lambda rows: " ".join(f"The {row['title']} is {row['id']}." for row in rows),
    ],
)
def test_a_named_thing_is_found_in_the_middle_of_a_text_too_long_to_scan(write: Any, monkeypatch: Any) -> None:
    monkeypatch.setattr("elm._conversation.searched.MAX_SCANNED", 5_000)
    rows = [{"id": f"T-{n}", "title": "leaking roof" if n == 1_234 else 'a "usual" {job}'} for n in range(3_000)]
    messages = [user("List them"), *exchange("list", {}, write(rows)), user("Close the roof one")]
    selector = Selector([function("close", ["ticket_id"], ticket_id="string")], judge=Oracle({}))
    found = set(selector.candidates(messages, "close")["ticket_id",])
    assert {"T-0", "T-1234", "T-2999"} <= found
    assert "T-2000" not in found


def test_a_quotation_too_long_to_scan_is_still_one_value(monkeypatch: Any) -> None:
    monkeypatch.setattr("elm._conversation.searched.MAX_SCANNED", 2_000)
    log = "\n".join(f"line {n} is fine" for n in range(600))
    selector = Selector([function("save", ["text"], text="string")], judge=Oracle({}))
    assert log in selector.candidates(f"Save ```\n{log}\n``` for me", "save")["text",]
