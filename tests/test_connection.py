"""Retries, time-outs, concurrency, the cache and keys, through a remote judge."""

import logging
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from time import sleep

import pytest
from remote_support import OSLO, REQUEST, WEATHER, Local, Oracle, Raw, scored, serving

from elm import Connection, Generator, JudgeError, LogprobsJudge, Selector, SystemOneJudge

KEY = "sk-very-secret"
REFUSE = Oracle().systemone


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that retries would have slept."""
    slept = []
    monkeypatch.setattr("time.sleep", slept.append)
    for name in ("TYPESAFE_API_KEY", "TYPESAFE_BASE_URL", "TYPESAFE_DEFAULT_MODEL", "ELM_JUDGE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    return slept


def decide(url, text=REQUEST, key=KEY, **connection):
    return Selector([WEATHER], judge=SystemOneJudge(url, key=key, connection=Connection(**connection))).decide(text)


@pytest.mark.parametrize("status", [0, 408, 429, 500, 503, 529])
def test_a_passing_failure_is_retried_with_growing_waits(status, waits):
    with serving(Raw(status), Raw(status), REFUSE) as server:
        assert decide(server.url).outcome == "none"
    assert 0.375 <= waits[0] <= 0.5 < 0.75 <= waits[1] <= 1


@pytest.mark.parametrize(("status", "tries"), [(0, 3), (503, 3), (307, 1), (400, 1), (401, 1), (422, 1), (501, 1)])
def test_a_lasting_failure_is_an_error(status, tries):
    failure = Raw(status, b"why", {"x-typesafe-request-id": "r7", "location": "/elsewhere"})
    with serving(failure) as server, pytest.raises(JudgeError) as caught:
        decide(server.url)
    assert len(server.bodies) == tries
    assert (f"answered {status} (request r7): why" if status else "could not be reached") in str(caught.value)


@pytest.mark.parametrize(
    ("headers", "low", "high"),
    [
        ({"retry-after": "7"}, 7, 7),
        ({"retry-after": "7", "retry-after-ms": "20"}, 0.02, 0.02),
        ({"retry-after": formatdate(0, usegmt=True)}, 0, 0),
        ({"retry-after": "soon"}, 0.375, 0.5),
    ],
)
def test_retry_after_sets_the_wait(headers, low, high, waits):
    with serving(Raw(429, headers=headers), REFUSE) as server:
        decide(server.url)
    assert len(waits) == 1 and low <= waits[0] <= high


def test_a_long_retry_after_is_reported_and_not_slept(waits):
    with serving(Raw(429, headers={"retry-after": "3600"})) as server, pytest.raises(JudgeError, match="3600 s"):
        decide(server.url)
    assert not waits


def test_a_silent_server_times_out():
    release = threading.Event()
    with serving(lambda body: release.wait() and Raw(0)) as server:
        try:
            with pytest.raises(JudgeError, match=r"within 0.05 s \(tried 2 times\)"):
                decide(server.url, timeout=0.05, retries=1)
        finally:
            release.set()


@pytest.mark.parametrize(
    "body",
    [
        {"detail": {"error_type": "x", "message": "too long"}},
        {"detail": [{"loc": ["state"], "msg": "too long", "input": "private"}]},
        {"detail": "too long"},
        {"error": {"message": "too long"}},
        {"error": "too long"},
        {"message": "too long"},
        b"too\n long\x1b",
    ],
)
def test_each_servers_way_to_explain_an_error_is_read(body):
    with serving(Raw(400, body)) as server, pytest.raises(JudgeError, match="400: too long$"):
        decide(server.url)


@pytest.mark.parametrize("value", [-0.1, 2, "1", None, True, float("nan")])
def test_a_bad_probability_is_an_error(value):
    reply = {"answers": {"q0": {"probabilities": {"weather.get": 0, "no function fits": value}}}}
    with serving(reply) as server, pytest.raises(JudgeError, match="cannot be used"):
        decide(server.url)


def test_threads_share_the_bound_on_requests():
    pair, lock, counts = threading.Barrier(2, timeout=30), threading.Lock(), [0]

    def answer(body):
        with lock:
            counts.append(counts[-1] + 1)
        pair.wait()
        sleep(0.02)
        with lock:
            counts.append(counts[-1] - 1)
        return REFUSE(body)

    with serving(answer) as server, ThreadPoolExecutor(8) as pool:
        selector = Selector([WEATHER], judge=SystemOneJudge(server.url, connection=Connection(concurrency=2)))
        assert {decision.outcome for decision in pool.map(selector.decide, "abcdefgh")} == {"none"}
    assert max(counts) == 2


def test_a_resumed_decision_pays_only_for_what_was_not_answered(tmp_path):
    answer = Oracle(("weather.get", OSLO)).systemone
    with serving(answer, {"answers": {}}, answer) as server:
        with pytest.raises(JudgeError):
            decide(server.url, cache=tmp_path)
        resumed = decide(server.url, cache=tmp_path)
        assert len(server.bodies) == 4 and server.bodies[1] == server.bodies[2]
        again = decide(server.url, cache=tmp_path, key="another")
        assert len(server.bodies) == 4 and (again, again.usage) == (resumed, resumed.usage)
        next(tmp_path.rglob("*.json")).write_text('{"answ')
        assert decide(server.url, cache=tmp_path) == resumed and len(server.bodies) == 5


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with serving(REFUSE) as server, pytest.raises(JudgeError, match="cache in .*file"):
        decide(server.url, cache=tmp_path / "file")


@pytest.mark.parametrize(
    "reply",
    [
        Raw(401, {"error": f"{'x' * 380} bad key {KEY}"}),
        {"answers": KEY},
        {"answers": {KEY: 1}},
        Raw(200, KEY.encode()),
    ],
)
def test_a_key_that_the_server_repeats_reaches_no_error_or_log(reply, caplog):
    caplog.set_level(logging.DEBUG)
    with serving(reply) as server, pytest.raises(JudgeError) as caught:
        decide(server.url)
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert KEY[:5] not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_a_key_reaches_no_cache_or_identity(tmp_path):
    with serving(lambda body: REFUSE(body) | {"echo": KEY}) as server:
        decide(server.url, cache=tmp_path)
    (entry,) = tmp_path.rglob("*.json")
    made = [kind(server.url, "small", key=KEY) for kind in (SystemOneJudge, LogprobsJudge, Generator)]
    assert KEY not in entry.read_text() + "".join(one.identity + repr(one) for one in made)


@pytest.mark.parametrize(
    ("url", "key"),
    [(f"http://me:{KEY}@127.0.0.1:1", ""), (f"http://127.0.0.1:1?key={KEY}", ""), (f"127.0.0.1:1/{KEY}", "")]
    + [(f"http://127.0.0.1:{KEY}", ""), ("http://127.0.0.1:1", f"{KEY}\nx"), ("http://127.0.0.1:1", f"{KEY}é")],
)
def test_an_unusable_url_or_key_is_refused_without_being_shown(url, key):
    with pytest.raises(JudgeError) as caught:
        SystemOneJudge(url, key=key)
    assert KEY not in str(caught.value)


def test_the_usual_variables_are_read_only_once_that_judge_is_chosen(monkeypatch):
    with pytest.raises(JudgeError, match="URL"):
        SystemOneJudge()
    with serving(REFUSE) as server:
        monkeypatch.setenv("TYPESAFE_BASE_URL", f"{server.url}/v1/")
        monkeypatch.setenv("TYPESAFE_API_KEY", f"{KEY}\r\n")
        monkeypatch.setenv("TYPESAFE_DEFAULT_MODEL", "kev-latest")
        Selector([WEATHER], threshold=1).decide(REQUEST)
        assert not server.bodies
        Selector([WEATHER], judge=SystemOneJudge()).decide(REQUEST)
    assert (server.paths, server.bodies[0]["model"]) == (["/v1/systemone"], "kev-latest")
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"


def test_a_local_server_gets_no_other_services_key_and_no_proxy_gets_its_requests(monkeypatch):
    with serving(scored({"B": 0})) as server, serving(Raw(502)) as proxy:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        Selector([WEATHER], judge=LogprobsJudge(server.url, "small")).decide(REQUEST)
    assert "authorization" not in server.headers[0] and not proxy.bodies


def test_identity_follows_what_can_change_an_answer():
    url = "http://127.0.0.1:1"
    changes = [{}, {"model": "kev"}, {"max_options": 26}, {"local": Local({})}, {"local": Local({}), "ask_below": 0.9}]
    assert len({SystemOneJudge(url, **change).identity for change in changes}) == len(changes)
    assert SystemOneJudge(url, connection=Connection(retries=9)).identity == SystemOneJudge(url).identity
