"""Real servers on loopback: llama.cpp with SmolLM2-135M-Instruct, and callo in front of it.

So small a model proves the wire format only, so nothing here expects a right answer.
"""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import openai
import pytest
from command import elm_json
from remote_support import ALARM, OSLO, REQUEST, WEATHER, Local
from serving import ScriptedJudge, serving

from elm import Connection, Generator, JudgeError, LogprobsJudge, Selector, SystemOneJudge
from elm.handlers.server import Gateway

FOLDER = Path(os.environ.get("ELM_LLAMA", ""))
pytestmark = [
    pytest.mark.llama,
    pytest.mark.skipif(not os.environ.get("ELM_LLAMA"), reason="run scripts/setup-llama DIR and set ELM_LLAMA=DIR"),
]
PATIENT = Connection(timeout=300, concurrency=1)


@contextmanager
def started(log, *command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, command = f"http://127.0.0.1:{port}", [*command, "--host", "127.0.0.1", "--port", port]
    with log.open("wb") as output, subprocess.Popen(list(map(str, command)), stdout=output, stderr=output) as process:
        try:
            for _ in range(600):
                assert process.poll() is None, log.read_text()[-2000:]
                with suppress(httpx.TransportError):
                    if httpx.get(f"{url}/health", trust_env=False).is_success:
                        break
                time.sleep(0.5)
            yield url
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    flags = "--offline --no-ui -t 1 -c 8192 -np 4 -kvu --no-cache-idle-slots -b 512 -ub 512 --jinja --slots -cram 0"
    command = [FOLDER / "env/bin/llama-server", "-m", FOLDER / "smollm2.gguf", *flags.split()]
    with started(folder / "log", *command, "--slot-save-path", folder) as url:
        yield url


@pytest.fixture(scope="module")
def callo(llama, tmp_path_factory):
    with started(
        tmp_path_factory.mktemp("callo") / "log", FOLDER / "venv/bin/callo", "serve", "--upstream", llama
    ) as url:
        yield url


def whole_decision(judge):
    decision = Selector([ALARM], judge=judge, threshold=0).decide(
        "alarm at 7, not 8 or 9", require=True, parallel=False
    )
    (choice,) = decision.choices or decision.calls[0].choices
    options = [choice.chosen, *choice.runners_up]
    assert {option.value for option in options} == {7, 8, 9, None}
    assert sum(option.probability for option in options) == pytest.approx(1)
    assert len({option.probability for option in options}) > 1 and decision.usage.input_tokens > 100
    return decision


def test_logprobs_from_llama_cpp_make_a_decision_in_rounds_and_the_cache_repeats_it(llama, tmp_path):
    connection = Connection(timeout=300, concurrency=1, cache=tmp_path)
    judge = LogprobsJudge(f"{llama}/v1", "smollm2", max_options=3, connection=connection)
    decision = whole_decision(judge)
    assert decision.usage.output_tokens == len(list(tmp_path.rglob("*.json"))) >= 4
    assert whole_decision(judge) == decision


def test_an_overflowing_context_is_an_error(llama):
    with pytest.raises(JudgeError, match="400.*context"):
        Selector([ALARM], judge=LogprobsJudge(f"{llama}/v1", "smollm2", connection=PATIENT)).decide("wake me " * 6000)


def test_a_chat_server_is_no_system_one_server(llama):
    with pytest.raises(JudgeError, match="404"):
        Selector([ALARM], judge=SystemOneJudge(llama, key="")).decide("alarm at 7")


def test_llama_cpp_takes_a_hand_over_with_a_history_of_calls(llama):
    call = {"id": "1", "function": {"name": "alarm", "arguments": '{"hour": 7}'}}
    messages = [{"role": "user", "content": "alarm at 7"}, {"role": "assistant", "tool_calls": [call]}]
    messages += [{"role": "tool", "tool_call_id": "1", "content": "set"}, {"role": "user", "content": REQUEST}]
    generator = Generator(f"{llama}/v1", "smollm2", extra={"max_tokens": 12}, connection=PATIENT)
    decision = Selector([WEATHER], judge=Local(OSLO, city=0.4), generator=generator).decide(messages)
    assert decision.handed_over and decision.usage.output_tokens > 0


def test_llama_cpp_stands_behind_the_gateway(llama, tmp_path):
    judge, tool = ScriptedJudge({"alarm at 7": [("alarm", {"hour": 7})]}), {"type": "function", **ALARM}
    with serving(judge, gateway=Gateway(f"{llama}/v1", budget=30, record=tmp_path / "rows")) as url:
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0)
        assert client.models.list().data[0].id != "elm"
        asked = [{"role": "user", "content": "Say only the word hello."}]
        chat = {"model": "smollm2", "messages": asked, "tools": [{"type": "function", "function": ALARM}]}
        chunks = list(client.chat.completions.create(**chat, temperature=0, max_tokens=80, stream=True))
        assert len(chunks) > 2 and chunks[0].model != "elm"
        options = {"model": "smollm2", "tools": [tool], "temperature": 0, "max_output_tokens": 80}
        first = client.responses.create(input="alarm at 7", **options)
        result = {"type": "function_call_output", "call_id": first.output[0].call_id, "output": "set"}
        *_, last = client.responses.create(input=[result], previous_response_id=first.id, stream=True, **options)
        assert first.model == "elm" and last.response.model != "elm"
    whole = (chunks[-1].choices[0].finish_reason == "stop") + (last.response.status == "completed")
    assert len((tmp_path / "rows").read_text().splitlines()) == whole > 0


def test_the_speed_command_times_llama_cpp_writing_to_a_schema(llama):
    pytest.importorskip("bfcl_eval")
    command = ["bench", "speed", "--requests", "2", "--tools", "", "--starts", "0"]
    command += ["--generator-url", f"{llama}/v1", "--generator-model", "smollm2"]
    written = elm_json(*command)["generator"]
    assert written["median_output_tokens"] > 2 and written["arguments_ms"]["median"] > 0


def test_callo_makes_a_decision(callo):
    whole_decision(SystemOneJudge(callo, key="", connection=PATIENT))
