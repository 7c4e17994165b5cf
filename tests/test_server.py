"""The HTTP server, through the clients that people use."""

import gc
import json
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

import httpx
import openai
import pytest
from command import elm, use_judge
from serving import Script, ScriptedJudge, serving

from elm import ElmError, JudgeError, Selector
from elm.handlers.server import MAX_BODY


def function(name: str, extra: dict[str, Any] | None = None, **fields: Any) -> dict[str, Any]:
    parameters = {"type": "object", "properties": fields, "required": list(fields)[:1]}
    return {"type": "function", "function": {"name": name, "parameters": parameters, **(extra or {})}}


TOOLS: Any = [
    function("weather", city={"type": "string"}, day={"type": "string", "format": "date"}),
    function("lock"),
    function("erase", {"x-elm": {"threshold": 0.9}}, disk={"type": "integer"}),
]
TWO = "weather in Oslo and Lima"
BOTH = [("weather", {"city": "Oslo"}), ("weather", {"city": "Lima"})]
SCRIPT: Script = {
    TWO: BOTH,
    "weather please": [("weather", {})],
    "Oslo": BOTH[:1],
    "Oslo on 5/6": [("weather", {"city": "Oslo", "day": "2031-06-05"})],
    "erase disk 2": [("erase", {"disk": 2})],
    "outage": JudgeError("The judge is down"),
    "my secret": KeyError("my secret"),
}


@pytest.fixture(scope="module")
def url() -> Iterator[str]:
    with serving(ScriptedJudge(SCRIPT)) as address:
        yield address


@pytest.fixture(scope="module")
def client(url: str) -> Iterator[openai.OpenAI]:
    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0) as made:
        yield made


@pytest.fixture(scope="module")
def http(url: str) -> Iterator[httpx.Client]:
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as made:
        yield made


def request(text: str, **options: Any) -> dict[str, Any]:
    return {"model": "elm", "messages": [{"role": "user", "content": text}], "tools": TOOLS} | options


def ask(client: openai.OpenAI, text: str, **options: Any) -> Any:
    return client.chat.completions.create(**request(text, **options))


def calls(reply: Any) -> list[tuple[str, Any]]:
    return [(c.function.name, json.loads(c.function.arguments)) for c in reply.choices[0].message.tool_calls or ()]


def test_parallel_calls_then_the_end_of_the_turn(client: openai.OpenAI) -> None:
    reply = ask(client, TWO, temperature=0.7)
    assert (calls(reply), reply.choices[0].finish_reason, reply.elm["outcome"]) == (BOTH, "tool_calls", "call")
    assert reply.elm["calls"][1]["choices"][0]["chosen"]["source"]["span"] == [20, 24]
    message = reply.choices[0].message
    results = [{"role": "tool", "tool_call_id": call.id, "content": "sunny"} for call in message.tool_calls]
    after = ask(client, "", messages=[*request(TWO)["messages"], message, *results])
    assert (calls(after), after.choices[0].finish_reason, after.elm["outcome"]) == ([], "stop", "none")


@pytest.mark.parametrize(
    ("text", "outcome", "words"),
    [("hello", "none", "No tool"), ("weather please", "missing", "need: city"), ("maybe Oslo", "unsure", "not sure")],
)
def test_other_outcomes_make_no_call(client: openai.OpenAI, text: str, outcome: str, words: str) -> None:
    raw = client.chat.completions.with_raw_response.create(**request(text))
    reply = raw.parse()
    assert (calls(reply), reply.elm["outcome"], raw.headers["x-elm-outcome"]) == ([], outcome, outcome)
    assert float(raw.headers["x-elm-confidence"]) == pytest.approx(reply.elm["confidence"], abs=1e-4)
    assert words in reply.choices[0].message.content


def named(name: str) -> dict[str, Any]:
    return {"type": "function", "function": {"name": name}}


def allowed(mode: str, name: str) -> dict[str, Any]:
    return {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [named(name)]}}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (TWO, {"parallel_tool_calls": False}, BOTH[:1]),
        (TWO, {"tool_choice": "none"}, []),
        (TWO, {"tools": []}, []),
        (TWO, {"tool_choice": named("lock")}, [("lock", {})]),
        (TWO, {"tool_choice": allowed("auto", "lock")}, []),
        (TWO, {"tool_choice": allowed("required", "lock")}, [("lock", {})]),
        ("hello", {"tool_choice": "required", "tools": TOOLS[1:2]}, [("lock", {})]),
        ("maybe Oslo", {"tool_choice": "required"}, BOTH[:1]),
        ("maybe erase disk 2", {"tool_choice": "required"}, []),
        ("maybe Oslo", {"extra_body": {"elm": {"threshold": 0}}}, BOTH[:1]),
        (
            "Oslo on 5/6",
            {"extra_body": {"elm": {"now": "2031-05-01T09:00", "timezone": "Europe/London", "locale": "en-GB"}}},
            SCRIPT["Oslo on 5/6"],
        ),
    ],
)
def test_options(client: openai.OpenAI, text: str, options: dict[str, Any], expected: Any) -> None:
    assert calls(ask(client, text, **options)) == expected


def test_streaming(client: openai.OpenAI) -> None:
    with client.chat.completions.stream(**request(TWO)) as stream:
        assert calls(stream.get_final_completion()) == BOTH
    *_, last, usage = chunks = list(ask(client, "hello", stream=True, stream_options={"include_usage": True}))
    assert chunks[0].choices[0].delta.content == "No tool call is needed."
    assert (last.choices[0].finish_reason, last.elm["outcome"], usage.usage.total_tokens) == ("stop", "none", 0)


def test_langchain(url: str) -> None:
    from langchain_core.messages import HumanMessage, ToolMessage
    from langchain_openai import ChatOpenAI

    def weather(city: str) -> str:
        """Get the weather."""
        return f"Sun in {city}"

    llm = ChatOpenAI(base_url=f"{url}/v1", api_key="unused", model="elm", include_response_headers=True)
    bound = llm.bind_tools([weather])
    reply = bound.invoke(TWO)
    assert [(call["name"], call["args"]) for call in reply.tool_calls] == BOTH
    assert reply.response_metadata["headers"]["x-elm-outcome"] == "call"
    results = [ToolMessage(weather(**call["args"]), tool_call_id=call["id"]) for call in reply.tool_calls]
    assert bound.invoke([HumanMessage(TWO), reply, *results]).tool_calls == []
    first, *rest = bound.stream(TWO)
    assert [(call["name"], call["args"]) for call in sum(rest, first).tool_calls] == BOTH


def test_models_and_health(client: openai.OpenAI, http: httpx.Client) -> None:
    assert [model.id for model in client.models.list()] == [client.models.retrieve("elm").id] == ["elm"]
    assert http.get("/health").json() == {"status": "ok"}
    assert http.get("/v1/embeddings").json()["error"]["message"] == "Not Found"


def deep(levels: int) -> dict[str, Any]:
    return {"items": deep(levels - 1)} if levels else {}


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        pytest.param(b"", 400, "not JSON", id="empty"),
        pytest.param(b'{"messages": "\xff"}', 400, "not JSON", id="bytes"),
        pytest.param(b'{"n": NaN}', 400, "NaN is not", id="nan"),
        pytest.param(b"[" * 100_000, 400, "not JSON", id="nesting"),
        pytest.param(b" " * (MAX_BODY + 1), 413, "16 MiB", id="size"),
        ([], 400, "must be a JSON object"),
        ({}, 400, "messages: Field required"),
        (request("hi", messages=[{"role": "robot"}]), 400, "messages[0]"),
        (request("hi", tools=["lock"]), 400, "tools.0"),
        (request("hi", tools=[function("t", a={"type": "strnig"})], tool_choice="none"), 400, "properties.a.type"),
        (request("hi", tools=[function("t"), function("t")]), 400, "defined 2 times"),
        (request("hi", tools=[function("\ud83d", a=5)]), 400, "expected a schema"),
        (request("hi", tools=[function("t", a=deep(40))]), 413, "levels deep"),
        (request("hi", tools=[{"name": f"t{n}"} for n in range(2_001)]), 413, "Too many tools"),
        (request("a" * 1_000_001), 413, "characters"),
        (request("hi", tool_choice="always"), 400, "tool_choice: expected"),
        (request("hi", tool_choice=named("gone")), 400, "no tool named 'gone'"),
        (request("hi", tool_choice={"type": "function", "function": []}), 400, "no tool named"),
        (request("hi", tool_choice="required", tools=None), 400, "there are no tools"),
        (request("hi", n=2), 400, "n: "),
        (request("hi", response_format={"type": "json_object"}), 400, "response_format"),
        (request("hi", functions=[{"name": "lock"}]), 400, "give them as `tools`"),
        (request("hi", elm={"timezone": "Mars"}), 400, "timezone: 'Mars'"),
        (request("hi", elm={"treshold": 0}), 400, "elm.treshold"),
        (request("outage"), 502, "The judge is down"),
    ],
)
def test_errors(http: httpx.Client, body: Any, status: int, message: str) -> None:
    response = http.post("/v1/chat/completions", content=body if isinstance(body, bytes) else json.dumps(body))
    assert response.status_code == status
    assert message in response.json()["error"]["message"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_saved_by_a_windows_editor(http: httpx.Client, encoding: str) -> None:
    body = json.dumps(request(TWO), indent=1).replace("\n", "\r\n").encode(encoding)
    assert http.post("/v1/chat/completions", content=body).headers["x-elm-outcome"] == "call"


def test_a_stream_fails_before_it_starts(client: openai.OpenAI) -> None:
    with pytest.raises(openai.InternalServerError, match="The judge is down"):
        ask(client, "outage", stream=True)


def test_no_chat_text_is_logged_even_for_a_crash(http: httpx.Client, caplog: pytest.LogCaptureFixture) -> None:
    with caplog.at_level(logging.DEBUG):
        assert http.post("/v1/chat/completions", json=request("my secret")).status_code == 500
    assert "KeyError while deciding" in caplog.text
    assert "my secret" not in caplog.text


def test_concurrent_clients_get_their_own_answers(client: openai.OpenAI) -> None:
    texts = [TWO, "Oslo", "hello", "erase disk 2"] * 8
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda text: calls(ask(client, text)), texts)) == [SCRIPT.get(text, []) for text in texts]


def test_tool_sets_are_cached_up_to_a_bound() -> None:
    judge = ScriptedJudge({})

    def kept(names: range) -> int:
        for name in names:
            http.post("/v1/chat/completions", json=request("hi", tools=[{"name": f"t{name}"}])).raise_for_status()
        gc.collect()
        return sum(type(found) is Selector and found.judge is judge for found in gc.get_objects())

    with serving(judge) as address, httpx.Client(base_url=address, trust_env=False) as http:
        assert (kept(range(2)), kept(range(2)), kept(range(70))) == (2, 2, 64)


def test_a_key_guards_the_api() -> None:
    with serving(ScriptedJudge(SCRIPT), api_key="sesame") as address:
        right = openai.OpenAI(base_url=f"{address}/v1", api_key="sesame")
        assert calls(ask(right, TWO)) == BOTH
        with pytest.raises(openai.AuthenticationError):
            ask(right.with_options(api_key="barley"), TWO)
        statuses = [httpx.get(address + path, trust_env=False).status_code for path in ("/v1/models", "/health", "/")]
        assert statuses == [401, 200, 200]


@pytest.mark.parametrize(("host", "status"), [("localhost:1", 200), ("[::1]:1", 200), ("elm.invalid", 403), ("[", 403)])
def test_without_a_key_only_loopback_names_are_served(http: httpx.Client, host: str, status: int) -> None:
    assert http.get("/v1/models", headers={"host": host}).status_code == status


@pytest.mark.parametrize(
    ("options", "key", "host"),
    [([], "", "127.0.0.1"), (["--host", "::1"], "", "::1"), (["--host", "0.0.0.0"], "k", "0.0.0.0")]
    + [(["--host", host], "", None) for host in ("0.0.0.0", "::", "", "elm.invalid")],
)
def test_only_a_key_allows_binding_beyond_loopback(
    monkeypatch: pytest.MonkeyPatch, options: list[str], key: str, host: str | None
) -> None:
    bound: list[str] = []
    monkeypatch.setattr("uvicorn.run", lambda app, host, **rest: bound.append(host))
    use_judge(monkeypatch, ScriptedJudge({}))
    with nullcontext() if host else pytest.raises(ElmError):
        elm("serve", *options, env={"ELM_API_KEY": key})
    assert bound == ([host] if host else [])
