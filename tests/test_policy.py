"""Policies, ranking and stopping, with a scripted judge."""

import asyncio
import json
import threading
from concurrent.futures import CancelledError

import pytest
from oracle import Oracle, function, pairs

from elm import ElmError, JudgeError, Selector

TOOLS = [
    function("get_weather", ["city"], city="string", account="string"),
    function("set_timer", ["minutes"], minutes="integer"),
]
WEATHER, TIMER, BOTH = "weather in Oslo", "timer for 5 minutes", "weather in Oslo and start a timer"
OSLO = ("get_weather", {"city": "Oslo"})
SCRIPT = {WEATHER: [OSLO], TIMER: [("set_timer", {"minutes": 5})], BOTH: [OSLO, ("set_timer", {})]}


def selector(policy=None, sure=0.99, tools=TOOLS):
    return Selector(tools, judge=Oracle(SCRIPT, sure), policy=policy)


@pytest.mark.parametrize(
    ("policy", "sure", "outcomes"),
    [
        ({}, 0.99, ["call", "call"]),
        ({"tools": {"set_timer": {"off": True, "threshold": 0}, "gone": {"off": True}}}, 1, ["call", "unsure"]),
        ({"tools": {"get_weather": {"threshold": 0.999}}}, 0.99, ["unsure", "call"]),
        ({"tools": {"set_timer": {"threshold": 0.1}}}, 0.7, ["unsure", "call"]),
        ({"tools": {"set_timer": {"threshold": 0.5}}, "calibrated": {"judge": "Oracle"}}, 1, ["unsure", "call"]),
    ],
)
def test_thresholds_and_tools_that_are_off(policy, sure, outcomes):
    assert [selector(policy, sure).decide(text).outcome for text in (WEATHER, TIMER)] == outcomes


def test_settings_from_a_file(tmp_path):
    own = {"bind": {"account": "a1"}, "aliases": ["forecast"], "destructive": True}
    (tmp_path / "policy.json").write_text(json.dumps({"tools": {"get_weather": own}}), encoding="utf-8-sig")
    made = selector(tmp_path / "policy.json")
    assert pairs(made.decide(WEATHER).calls) == [("get_weather", {"city": "Oslo", "account": "a1"})]
    assert (made.tools[0].aliases, made.tools[0].destructive) == (("forecast",), True)
    assert not selector({"tools": {"wipe": {"destructive": False}}}, tools=[function("wipe")]).tools[0].destructive


@pytest.mark.parametrize("place", [lambda own: own, lambda own: {"tools": {"get_weather": own}}])
def test_known_entities_are_proposed(place):
    policy = place({"entities": {"accounts": [{"name": "Savings", "account": "acc_77"}]}})
    assert "acc_77" in selector(policy).candidates("weather for Savings", "get_weather")[("account",)]


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ([], "expected an object"),
        ({"set_timer": {}}, "'set_timer' is no setting"),
        ({"tools": {"set_timer": {"treshold": 1}}}, "tools.set_timer: 'treshold' is no setting; expected threshold"),
        ({"tools": {"set_timer": {"off": "no"}}}, "off: expected true or false"),
        ({"tools": {"set_timer": {"bind": {"hours": 1}}}}, "no tool has a parameter 'hours'"),
        ({"entities": {"rooms": "Hall"}}, "a list for each kind"),
        ("nowhere.json", "nowhere.json: No such file"),
    ],
)
def test_a_bad_policy_is_named(policy, message):
    with pytest.raises(ElmError, match=message):
        selector(policy)


def test_thresholds_of_another_model_are_refused():
    with pytest.raises(JudgeError, match="calibrated for another model"):
        selector({"calibrated": {"judge": "embedded:0"}})


def test_a_call_is_not_complete_while_another_part_is_stuck():
    assert selector().decide(WEATHER).is_complete
    half = selector().decide(BOTH)
    assert (half.outcome, half.is_complete) == ("call", False)
    gives_minutes = TOOLS[0] | {"outputSchema": {"properties": {"minutes": {"type": "integer"}}}}
    assert selector(tools=[gives_minutes, TOOLS[1]]).decide(BOTH).is_complete


@pytest.mark.parametrize("judge", [Oracle({}), None])
def test_rank_lists_every_tool_with_the_likeliest_first(judge):
    tools = [*(function(f"open_locker_{n}") for n in range(40)), *TOOLS]
    ranked = Selector(tools, judge=judge).rank("set a timer for 5 minutes")
    assert ranked[0] == "set_timer" and sorted(ranked) == sorted(tool["name"] for tool in tools)


def test_a_decision_that_is_stopped_does_no_more():
    stop = threading.Event()
    stop.set()
    with pytest.raises(CancelledError):
        selector().decide(WEATHER, stop=stop)


def test_cancelling_adecide_stops_the_work():
    asked, go_on, rounds = threading.Event(), threading.Event(), []

    class Held(Oracle):
        def answer(self, questions):
            rounds.append(asked.set())
            go_on.wait(10)
            return super().answer(questions)

    async def main():
        task = asyncio.create_task(Selector(TOOLS, judge=Held(SCRIPT)).adecide(WEATHER))
        await asyncio.to_thread(asked.wait, 10)
        task.cancel()
        await asyncio.wait([task])
        go_on.set()

    asyncio.run(main())  # It waits for the thread.
    assert len(rounds) == 1
