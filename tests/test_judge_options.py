"""Remote judges and the cascade from each command, the manual's example, and `elm bench speed`."""

import json
import re
from pathlib import Path

import pytest
from command import elm, elm_json, use_judge
from fastapi.testclient import TestClient
from remote_support import ALARM, OSLO, REQUEST, WEATHER, Local, Oracle, serving, written
from uvicorn.importer import import_from_string

from elm import Call, ElmError, EmbeddedJudge

ORACLE = Oracle(("weather.get", OSLO))
ROME = {"city": "Rome"}
NOWHERE = "http://127.0.0.1:1"
KEY = "sk-very-secret"


@pytest.fixture
def tools(tmp_path):
    path = tmp_path / "tools.json"
    path.write_text(json.dumps([WEATHER, ALARM]))
    return path


def remote(name, server):
    return "--judge", name, "--judge-url", server.url, "--judge-model", "small"


def cascade(server):
    return "--generator-url", server.url, "--generator-model", "big"


@pytest.mark.parametrize("name", ["systemone", "logprobs"])
def test_decide_asks_the_chosen_judge_once(name, tools, tmp_path):
    with serving(getattr(ORACLE, name)) as server:
        command = ("decide", REQUEST, "--tools", tools, *remote(name, server), "--cache", tmp_path / "replies")
        decision, asked = elm_json(*command), len(server.bodies)
        assert elm_json(*command) == decision and len(server.bodies) == asked
    assert decision["calls"][0]["arguments"] == OSLO and server.bodies[0]["model"] == "small"


def test_decide_says_what_was_generated(tools):
    with serving(ORACLE.systemone) as judge, serving(written(("weather_get", ROME))) as generator:
        options = (*remote("systemone", judge), *cascade(generator), "--generator-extra", '{"seed": 4}')
        printed = elm("decide", REQUEST, "--tools", tools, *options, "--threshold", 1)
    assert "handed over" in printed and "city: generated, from the generator" in printed
    assert generator.bodies[0]["seed"] == 4


def test_pruning_brings_in_the_embedded_judge(tmp_path):
    """A policy names the judge that it was calibrated for."""
    rows, policy = tmp_path / "rows.jsonl", tmp_path / "policy.json"
    rows.write_text(json.dumps({"messages": REQUEST, "tools": [WEATHER], "calls": []}))
    with serving(ORACLE.systemone) as server:
        elm("calibrate", rows, "--out", policy, *remote("systemone", server), "--ask-below", 0.8, "--max-options", 26)
    settings = json.loads(json.loads(policy.read_text())["calibrated"]["judge"].removeprefix("systemone:"))
    assert (settings["local"], settings["ask_below"]) == (EmbeddedJudge().identity, 0.8)
    assert settings["max_options"] == 26


def test_the_embedded_judge_can_go_before_a_remote_one(tools):
    with serving(ORACLE.systemone) as server:
        decision = elm_json("decide", REQUEST, "--tools", tools, *remote("systemone", server), "--ask-below", 1)
    assert server.bodies and decision["usage"]["input_tokens"] == 100 * len(server.bodies)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--judge oracle", "choose from embedded"),
        (f"--judge-url {NOWHERE}", "--judge-url goes with"),
        ("--ask-below 0", "--ask-below goes with"),
        ("--judge logprobs", "needs --judge-url"),
        (f"--judge systemone --judge-url {NOWHERE} --model jev-latest", "--judge-model"),
        (f"--judge systemone --judge-url {NOWHERE} --timeout 0", "timeout"),
        (f"--judge logprobs --judge-url {NOWHERE} --judge-model m --judge-extra [1]", "JSON object"),
        (f"--judge logprobs --judge-url {NOWHERE} --judge-model m --max-options 30", "20 tokens"),
        (f"--generator-url {NOWHERE}", "--generator-model"),
        (f"--generator-url {NOWHERE} --generator-model m --threshold 0", "--threshold above 0"),
    ],
)
def test_options_that_cannot_work_are_named(options, message, tools):
    with pytest.raises(ElmError, match=message):
        elm("decide", REQUEST, "--tools", tools, *options.split())


def test_eval_reports_each_path(tmp_path, monkeypatch):
    use_judge(monkeypatch, Local(OSLO | {"hour": 3}, city=0.4))
    rows = [(WEATHER, ROME), (ALARM, {"hour": 3})]
    rows = [{"messages": REQUEST, "tools": [t], "calls": [{"name": t["name"], "arguments": a}]} for t, a in rows]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with serving(written(("weather_get", ROME))) as generator:
        report = elm_json("eval", path, *cascade(generator), "--threshold", 0.6)["cascade"]
    assert report["share_handed_over"] == 0.5
    assert [figures["correct"] for figures in report["paths"].values()] == [1, 1]


def served(monkeypatch, *options):
    """Return the reply of the app that `elm serve` would give each worker."""
    apps = []
    monkeypatch.setattr("uvicorn.run", lambda app, **_: apps.append(import_from_string(app)()))
    elm("serve", *options, env={"ELM_API_KEY": ""})
    tools = [{"type": "function", "function": WEATHER}]
    with TestClient(apps[0], base_url="http://127.0.0.1") as client:
        body = {"messages": [{"role": "user", "content": REQUEST}], "tools": tools}
        return client.post("/v1/chat/completions", json=body).json()


def test_serve_passes_a_remote_judge_to_its_workers(monkeypatch, tmp_path):
    with serving(ORACLE.systemone) as judge:
        reply = served(monkeypatch, *remote("systemone", judge), "--cache", tmp_path)
    assert reply["elm"]["calls"][0]["arguments"] == OSLO and len(list(tmp_path.rglob("*.json"))) == 3


def test_serve_hands_over(monkeypatch):
    with serving(ORACLE.systemone) as judge, serving(written(("weather_get", ROME))) as generator:
        reply = served(monkeypatch, *remote("systemone", judge), *cascade(generator), "--threshold", 1)
    assert reply["elm"]["handed_over"] and reply["usage"]["prompt_tokens"] == 500
    assert json.loads(reply["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"]) == ROME


def test_a_benchmark_run_records_its_judge_generator_and_threshold_but_no_key(tmp_path):
    pytest.importorskip("bfcl_eval")

    def undecided(body):
        """Call the first tool, half-heartedly, with the first value of each parameter."""
        answers = {}
        for name, question in body["questions"].items():
            first, *others, last = [*question["criteria"]]
            share = 0.9 if "no function fits" in question["criteria"] else 0 if "further" in last else 0.6
            is_item = "no more" in last
            odds = {first: 0 if is_item else share, last: 1 if is_item else 1 - share}
            answers[name] = {"probabilities": dict.fromkeys(others, 0) | odds}
        return {"answers": answers}

    with serving(undecided) as judge, serving(written(content="No.")) as generator:
        command = ["bench", "run", "--root", tmp_path, "--categories", "simple_python", "--split", "dev", "--sample", 2]
        command += [*remote("systemone", judge), *cascade(generator), "--cache", tmp_path / "cache"]
        with pytest.raises(ElmError, match="--threshold above 0"):
            elm(*command)
        elm(*command, "--threshold", 0.95, env={"TYPESAFE_API_KEY": KEY, "ELM_GENERATOR_API_KEY": KEY})
    assert judge.headers[0]["authorization"] == generator.headers[0]["authorization"] == f"Bearer {KEY}"
    settings = json.loads((tmp_path / "manifest.json").read_text())["origin"]["settings"]
    assert settings["threshold"] == 0.95 and judge.url in settings["judge"] and generator.url in settings["generator"]
    report = elm_json("bench", "report", "--root", tmp_path)["cascade"]
    assert report["share_handed_over"] == 1 and list(report["paths"]["generator"]["tokens"].values()) == [400, 40]
    assert len(list(tmp_path.glob("cache/*/*.json"))) == len(judge.bodies) + 2
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_the_manuals_own_judge_works():
    manual = (Path(__file__).parent.parent / "docs/judges.md").read_text()
    (example,) = (code for code in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if "(Judge)" in code)
    names = {}
    exec(example, names)
    assert names["decision"].calls == (Call("alarm", {"hour": 7}),)


def test_speed_gives_every_figure(tmp_path):
    pytest.importorskip("bfcl_eval")
    (tmp_path / "mine.jsonl").write_text(json.dumps({"tools": [WEATHER, ALARM], "messages": REQUEST}))
    with serving(written(content="{}")) as generator:
        options = "--tools", "3,2", "--starts", 1, "--rows", tmp_path / "mine.jsonl", *cascade(generator)
        result = elm_json("bench", "speed", "--requests", 2, *options)
        printed = elm("bench", "speed", "--requests", 1, *options)
    assert result["requests"] == 2 and result["one_tool"]["median_tokens"] > 20
    assert [size["tools"] for size in result["many_tools"]] == [2, 3]
    assert result["fresh_process"]["resident_mb"]["most"] >= result["fresh_process"]["resident_mb"]["first_answer"] > 0
    assert result["generator"]["median_output_tokens"] == 20
    assert len({body["messages"][-1]["content"] for body in generator.bodies}) == 3
    assert all(body["response_format"]["json_schema"]["schema"]["properties"] for body in generator.bodies)
    times = ["bare encoder", "1 tool", "2 tools", "3 tools", "mine.jsonl", "generator"]
    assert re.findall(r"(?m)^(\S.*?) +[\d,.]+ +[\d,.]+\b", printed) == [
        *times,
        "seconds to the first answer",
        "resident MB",
    ]
