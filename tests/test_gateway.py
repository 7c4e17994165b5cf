"""The gateway, with a scripted judge in front of a scripted model."""

import asyncio
import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
import remote_support
from command import EXECUTABLE, elm, elm_json
from loopback_model import model
from prometheus_client.parser import text_string_to_metric_families
from remote_support import Raw, function
from serving import ScriptedJudge, serving

from elm import ElmError, JudgeError
from elm.handlers import _chains, _decider, server
from elm.handlers._recording import Recorder
from elm.handlers.server import Gateway

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"
TOOLS = [function("weather", ["city"], city={"type": "string"}), function("timer", ["n"], n={"type": "integer"})]
OSLO = [("weather", {"city": "Oslo"})]
SCRIPT = {
    "Oslo": OSLO,
    "weather please": [("weather", {})],
    "weather in Oslo and start a timer": [*OSLO, ("timer", {})],
    "outage": JudgeError("The judge is down"),
    "my secret": KeyError("my secret"),
}


def chat(text, **fields):
    return {"model": "big", "messages": [{"role": "user", "content": text}], "tools": TOOLS} | fields


def response(text, /, **fields):
    return {"model": "big", "input": text, "tools": TOOLS} | fields


@contextmanager
def gateway(*steps, judge=None, api_key=None, policy=None, state=None, **settings):
    with remote_support.serving(*steps or [model()]) as upstream:
        front = Gateway(f"{upstream.url}/base", **{"budget": 30} | settings)
        options = {"gateway": front, "api_key": api_key, "policy": policy, "state": state}
        with (
            serving(judge or ScriptedJudge(SCRIPT), **options) as url,
            httpx.Client(base_url=url, timeout=30, trust_env=False) as http,
        ):
            yield http, upstream


@pytest.fixture(scope="module")
def shared():
    with gateway() as pair:
        yield pair


def who(reply):
    return reply.headers["x-elm-answered-by"], reply.headers["x-elm-reason"]


def eventually(check):
    for _ in range(1000):
        if found := check():
            return found
        time.sleep(0.01)
    raise AssertionError("It never happened")


def counts(http, name):
    samples = (s for family in text_string_to_metric_families(http.get("/metrics").text) for s in family.samples)
    return {tuple(value for _, value in sorted(s.labels.items())): s.value for s in samples if s.name == name}


@pytest.mark.parametrize(
    ("route", "body"),
    [
        (CHAT, chat("Oslo", temperature=0.2, logprobs=False, tool_choice="required")),
        (RESPONSES, response([{"type": "reasoning", "id": "rs_1"}, {"role": "user", "content": "Oslo"}], include=[])),
    ],
)
def test_a_confident_call_is_answered_locally(shared, route, body):
    http, upstream = shared
    before = len(upstream.bodies)
    assert who(http.post(route, json=body)) == ("elm", "confident") and len(upstream.bodies) == before


IMAGE = [{"type": "text", "text": "Oslo"}, {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (chat("hi!"), "none"),
        (chat("hi!", tool_choice="required"), "none"),
        (chat("weather please"), "missing"),
        (chat("maybe Oslo"), "unsure"),
        (chat("maybe Oslo", tool_choice={"type": "function", "function": {"name": "weather"}}), "unsure"),
        (chat("weather in Oslo and start a timer"), "partial"),
        (chat("Oslo", tools=None), "no-tools"),
        (chat("Oslo", tool_choice="none"), "no-tools"),
        (chat("Oslo", response_format={"type": "json_object"}), "unsupported"),
        (chat("Oslo", n=2), "unsupported"),
        (chat("Oslo", logprobs=True), "unsupported"),
        (chat("Oslo", **{"grammar\r\nü": "x"}), "unsupported"),
        (chat(IMAGE), "unsupported"),
        (chat("Oslo", tools=[*TOOLS, {"type": "web_search"}]), "unsupported"),
        (chat("a" * 1_000_001), "limit"),
        (chat("outage"), "error"),
        (chat("my secret"), "error"),
        (response("Oslo", previous_response_id="resp_up"), "state"),
        (response("Oslo", conversation="conv_1"), "state"),
        (response([{"id": "msg_unseen"}, {"role": "user", "content": "Oslo"}]), "state"),
        (response([{"type": "web_search_call"}, {"role": "user", "content": "Oslo"}]), "unsupported"),
        (response([{"role": "user", "content": [{"type": "input_file", "file_id": "f"}]}]), "unsupported"),
        (response("Oslo", text={"format": {"type": "json_schema"}}), "unsupported"),
    ],
)
def test_everything_else_goes_upstream(shared, body, reason):
    http, upstream = shared
    route = RESPONSES if "input" in body else CHAT
    reply = http.post(route, json=body)
    assert (reply.status_code, who(reply), reply.json()["model"]) == (200, ("upstream", reason), "big")
    assert (upstream.paths[-1], upstream.bodies[-1]) == (route.replace("/v1", "/base"), body)


def test_elms_own_field_and_a_body_past_the_limit(shared, monkeypatch):
    http, upstream = shared
    assert http.post(CHAT, json=chat("hi", elm={"timezone": "UTC"})).is_success and upstream.bodies[-1] == chat("hi")
    monkeypatch.setattr(server, "MAX_BODY", 1000)
    large = chat("Oslo", user="u" * 300_000)
    assert who(http.post(CHAT, json=large)) == ("upstream", "limit") and upstream.bodies[-1] == large


def test_other_routes_pass_through_but_not_beyond_the_base_url(shared):
    http, upstream = shared
    assert who(http.post("/v1/embeddings?api-version=1", json={"input": "a"})) == ("upstream", "route")
    assert http.post("/v1/%2e%2e/admin", json={"input": "a"}).status_code == 404
    assert http.post(CHAT, json=chat("hi"), headers={"origin": "https://page.invalid"}).status_code == 403
    assert upstream.paths[-1] == "/base/embeddings?api-version=1"


def preflight(http, origin):
    asked = {"access-control-request-method": "POST", "access-control-request-headers": "authorization,x-sdk"}
    return http.options(CHAT, headers={"origin": origin, **asked})


def test_a_page_on_localhost_can_read_both_kinds_of_answer(shared):
    http, page = shared[0], "http://localhost:5173"
    assert preflight(http, page).headers["access-control-allow-headers"] == "authorization,x-sdk"
    replies = [http.post(CHAT, json=chat(text), headers={"origin": page}) for text in ("Oslo", "hi")]
    assert [who(reply)[0] for reply in replies] == ["elm", "upstream"]
    assert {reply.headers["access-control-allow-origin"] for reply in [preflight(http, page), *replies]} == {page}
    assert "access-control-allow-origin" not in preflight(http, "https://page.invalid").headers


def test_any_page_may_ask_where_a_key_is_needed():
    page = "https://page.invalid"
    with gateway(Raw(200, {}, {"access-control-allow-origin": "*"}), api_key="own") as (http, upstream):
        assert preflight(http, page).headers["access-control-allow-origin"] == page
        assert http.post(CHAT, json=chat("hi"), headers={"origin": page}).status_code == 401
        assert not upstream.paths
        reply = http.post(CHAT, json=chat("hi"), headers={"origin": page, "authorization": "Bearer own"})
        assert reply.headers.get_list("access-control-allow-origin") == [page]


@pytest.mark.parametrize("stream", [False, True])
def test_a_reference_to_the_upstreams_words_does_not_end_local_answers(stream):
    """The shape in which Vercel's SDK sends the second turn of a chat."""

    def later(text, key):
        turns = [{"role": "user", "content": "hi"}, {"type": "item_reference", "id": "msg_up"}]
        body = response([*turns, {"role": "user", "content": [{"type": "input_text", "text": text}]}])
        return body, who(http.post(RESPONSES, json=body, headers={"authorization": key}))

    with gateway() as (http, upstream):
        http.post(RESPONSES, json=response("hi", stream=stream, store=False), headers={"authorization": "Bearer b"})
        http.post(RESPONSES, json=response("hi", stream=stream), headers={"authorization": "Bearer a"})
        eventually(lambda: later("Oslo", "Bearer a")[1] == ("elm", "confident"))
        assert later("thanks", "Bearer a") == (upstream.bodies[-1], ("upstream", "none"))
        assert later("Oslo", "Bearer b")[1] == ("upstream", "state")


def test_the_playground_never_asks_the_upstream(shared):
    assert who(shared[0].post("/playground/decide", json=chat("hi!"))) == ("elm", "none")


def test_a_refusal_keeps_its_status_and_headers():
    limits = {"retry-after": "7", "x-ratelimit-remaining-requests": "0"}
    with gateway(Raw(429, b"Slow  down", limits), Raw(0)) as (http, _):
        reply, broken = http.post(CHAT, json=chat("hi")), http.post(CHAT, json=chat("hi"))
    assert (reply.status_code, reply.content) == (429, b"Slow  down") and limits.items() <= reply.headers.items()
    assert broken.status_code == 502 and "could not be reached" in broken.json()["error"]["message"]


@pytest.mark.parametrize("is_broken", [False, True])
def test_bytes_pass_untouched_and_a_stream_as_it_arrives(is_broken):
    received, read = [], threading.Event()

    class Streaming(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\n")
            if read.wait(10) and not is_broken:
                self.wfile.write(b"3\r\ntwo\r\n0\r\n\r\n")

    body = json.dumps(chat("hé", stream=True), indent=3, ensure_ascii=False).encode()
    with (
        remote_support.running(ThreadingHTTPServer(("127.0.0.1", 0), Streaming)) as upstream,
        serving(ScriptedJudge({}), gateway=Gateway(upstream)) as url,
        httpx.stream("POST", url + CHAT, content=body, trust_env=False) as reply,
    ):
        parts = reply.iter_bytes()
        assert (next(parts), received) == (b"one", [body])
        read.set()
        if is_broken:
            pytest.raises(httpx.RemoteProtocolError, list, parts)
        else:
            assert list(parts) == [b"two"]


@pytest.mark.parametrize(
    ("own", "given", "sent"),
    [(None, None, "Bearer k-1"), (None, "k-up", "Bearer k-up"), ("k-1", "k-up", "Bearer k-up"), ("k-1", None, None)],
)
def test_keys(own, given, sent, caplog):
    headers = {"authorization": "Bearer k-1", "api-key": "k-1", "x-trace": "t"}
    with caplog.at_level(logging.DEBUG), gateway(api_key=own, key=given) as (http, upstream):
        http.post(CHAT, json=chat("my secret"), headers=headers).raise_for_status()
        assert http.get("/metrics").status_code == (401 if own else 200)
    assert (upstream.headers[0]["authorization"], upstream.headers[0]["x-trace"]) == (sent, "t")
    assert ("k-1" in str(upstream.headers[0])) == (sent == "Bearer k-1")
    assert not any(secret in caplog.text for secret in ("k-1", "k-up", "my secret"))


def test_a_policy_turns_a_tool_off():
    with gateway(policy={"tools": {"weather": {"off": True}}}) as (http, _):
        assert who(http.post(CHAT, json=chat("Oslo"))) == ("upstream", "unsure")


def test_only_the_likeliest_tools_and_those_already_called_are_passed_on():
    tools = [*(function(f"locker_{n}") for n in range(30)), *TOOLS]
    call = {"id": "1", "function": {"name": "locker_7", "arguments": "{}"}}
    earlier = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": "open"}]
    body = chat("weather please", tools=tools)
    with gateway(top_tools=1) as (http, upstream):
        http.post(CHAT, json=body | {"messages": earlier + body["messages"]})
        http.post(CHAT, json=body | {"tool_choice": {"type": "function", "function": {"name": "timer"}}})
    assert [sent["tools"] for sent in upstream.bodies] == [[tools[7], TOOLS[0]], tools]


def test_a_chain_outlives_the_server_with_a_state_file_until_it_is_too_old(tmp_path, monkeypatch):
    with gateway(state=tmp_path / "state") as (http, _):
        first = http.post(RESPONSES, json=response("Oslo")).json()
    result = {"type": "function_call_output", "call_id": first["output"][0]["call_id"], "output": "sun"}
    after = response([result], previous_response_id=first["id"])
    with gateway(state=tmp_path / "state") as (http, upstream):
        assert http.post(RESPONSES, json=after).is_success
        assert [item.get("type") for item in upstream.bodies[0]["input"]] == [None, "function_call", result["type"]]
        monkeypatch.setattr(_chains, "KEPT_BYTES", 1)
        newer = http.post(RESPONSES, json=response("Oslo")).json()
        assert [http.get(f"{RESPONSES}/{kept['id']}").is_success for kept in (first, newer)] == [False, True]
    assert (tmp_path / "state").stat().st_mode & 0o077 == 0


def test_a_state_file_is_made_private_and_loses_what_is_too_old_at_the_start(tmp_path, monkeypatch):
    (file := tmp_path / "state").touch()
    file.chmod(0o644)
    with gateway(state=file) as (http, _):
        kept = f"{RESPONSES}/{http.post(RESPONSES, json=response('Oslo')).json()['id']}"
        assert not any(path.stat().st_mode & 0o077 for path in tmp_path.iterdir())
        assert http.get(kept).is_success
        with monkeypatch.context() as patch:
            patch.setattr("time.time", lambda now=time.time: now() + 25 * 3600)
            server.create_app(ScriptedJudge(SCRIPT), state=file)
        assert not http.get(kept).is_success


def test_the_playground_leaves_the_counts_of_several_workers_alone(tmp_path):
    code = """if True:
        from fastapi.testclient import TestClient
        from test_gateway import CHAT, SCRIPT, ScriptedJudge, chat, counts, server
        http = TestClient(server.create_app(ScriptedJudge(SCRIPT)), "http://localhost")
        for route in (CHAT, CHAT, "/playground/decide"):
            http.post(route, json=chat("Oslo")).raise_for_status()
        print(counts(http, "elm_decision_seconds_count")[()])
    """
    shared = os.environ | {"PROMETHEUS_MULTIPROC_DIR": str(tmp_path)}
    assert float(subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent, env=shared)) == 2


class Held(ScriptedJudge):
    """Answers only once it is let go."""

    def __init__(self):
        super().__init__(SCRIPT)
        self.asked, self.go_on = [], threading.Event()

    def answer(self, questions):
        self.asked.append(questions[0].conversation.request.text)
        self.go_on.wait(20)
        return super().answer(questions)


def test_a_slow_decision_is_given_up():
    judge = Held()
    with gateway(judge=judge, budget=0.05) as (http, _):
        assert who(http.post(CHAT, json=chat("Oslo"))) == ("upstream", "slow")
        judge.go_on.set()


def test_work_that_could_not_finish_in_time_does_not_wait():
    async def main():
        queue = _decider.Queue(1)
        await queue.run(lambda stop: time.sleep(0.05), within=0.001)  # With a thread free, anything is tried.
        held = asyncio.create_task(queue.run(lambda stop: stop.wait(10)))
        await asyncio.sleep(0)
        with pytest.raises(_decider.BusyError):
            await queue.run(print, within=0.001)
        held.cancel()

    asyncio.run(main())


def test_the_queue_is_bounded_and_work_for_a_client_that_left_is_dropped(monkeypatch):
    monkeypatch.setattr(server, "REMOTE_AT_ONCE", 1)
    monkeypatch.setattr(_decider, "MAX_WAITING", 1)
    judge, body = Held(), json.dumps(chat("Oslo")).encode()
    head = f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode()
    with serving(judge) as url, httpx.Client(base_url=url, timeout=30, trust_env=False) as http:
        clients = [socket.create_connection(("127.0.0.1", http.base_url.port)) for _ in range(3)]
        for client in clients:
            client.sendall(head + body)
        eventually(lambda: counts(http, "elm_requests_total") == {("elm", "chat", "busy"): 1} and judge.asked)
        full = http.post(CHAT, json=chat("hi"))
        assert (full.status_code, full.headers["retry-after"]) == (503, "1")
        for client in clients:
            client.close()
        eventually(lambda: counts(http, "elm_decision_seconds_count") == {(): 4})
        judge.go_on.set()
        assert http.post(CHAT, json=chat("hi")).is_success
    assert judge.asked == ["Oslo", "hi"]


def test_shadow_mode_compares_and_records_rows_that_elm_eval_reads(tmp_path):
    teacher = {"Oslo": OSLO, "maybe Oslo": [("weather", {"city": "Rome"})] * 2, "bad": [("timer", {"n": "x"})]}
    file, cut = tmp_path / "rows.jsonl", {"choices": [{"message": {"content": "I"}, "finish_reason": "length"}]}
    with gateway(cut, model(teacher), shadow=True, record=file) as (http, _):
        requests = [chat("cut"), chat("bad"), chat("Oslo"), chat("maybe Oslo", stream=True), chat("hi \ud83d")]
        for body in [*requests, response("Oslo"), response("Oslo", stream=True)]:
            reply = http.post(RESPONSES if "input" in body else CHAT, content=json.dumps(body))
            assert who(reply) == ("upstream", "shadow")
        eventually(lambda: counts(http, "elm_rows_total") == {("recorded",): 5, ("skipped",): 2})
        verdicts = {("yes", "confident", "weather"): 3, ("no", "unsure", "weather"): 1, ("yes", "none", ""): 1}
        assert counts(http, "elm_shadow_total") == verdicts | {("no", "none", ""): 1}
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    labels = {row["messages"][0]["content"]: [(c["name"], c["arguments"]) for c in row["calls"]] for row in rows}
    assert labels == {"Oslo": OSLO, "maybe Oslo": teacher["maybe Oslo"], "hi \ud83d": []}
    assert file.stat().st_mode & 0o077 == 0 and all(row["now"] for row in rows)
    assert elm_json("eval", file)["total"]["total"] == len(rows)


def test_metrics_give_the_local_share_by_tool():
    with gateway(model({"maybe Oslo": OSLO})) as (http, _):
        for text in ("Oslo", "Oslo", "maybe Oslo"):
            http.post(CHAT, json=chat(text))
        eventually(lambda: counts(http, "elm_calls_total") == {("elm", "weather"): 2, ("upstream", "weather"): 1})
        assert counts(http, "elm_reply_seconds_count") == {("elm",): 2, ("upstream",): 1}


@pytest.mark.parametrize(
    ("ending", "kept"), [(b'{"id": "recorded-1", "mess', 1), (b'{"i', 1), (b'{"id": "recorded-1"}', 2), (b"notes", 2)]
)
def test_recording_mends_only_its_own_cut_row(tmp_path, ending, kept):
    (file := tmp_path / "rows.jsonl").write_bytes(b"{}\n" + ending)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Recorder(file).write({"text": str(n) * 100_000}), range(8)))
    lines = file.read_bytes().splitlines()
    assert lines[:kept] == [b"{}", ending][:kept]
    assert sorted(json.loads(line)["text"] for line in lines[kept:]) == [str(n) * 100_000 for n in range(8)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--shadow", "--shadow needs --upstream"),
        ("--upstream localhost:1", "should look like"),
        ("--upstream http://127.0.0.1:1 --shadow --top-tools 3", "does not go with"),
        ("--upstream http://127.0.0.1:1 --record nowhere/at/all/..", "cannot be recorded"),
        ("--policy nowhere.json", "No such file"),
    ],
)
def test_bad_options_stop_the_start(options, message, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("uvicorn.run", lambda *arguments, **rest: None)
    with pytest.raises(ElmError, match=message):
        elm("serve", *options.split())


def test_sigterm_ends_the_server_in_spite_of_a_stalled_upload():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def connected():
        with suppress(ConnectionError):
            return socket.create_connection(("127.0.0.1", port))
        time.sleep(0.05)
        return None

    command = [EXECUTABLE, "serve", "--port", str(port), "--grace", "1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            with eventually(connected) as client:
                head = f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\nExpect: 100-continue\r\n\r\n"
                client.sendall(head.encode())
                assert b"100" in client.recv(100)
                process.terminate()
                assert process.wait(server.STALL_SECONDS - 10) == -signal.SIGTERM
        finally:
            process.kill()
