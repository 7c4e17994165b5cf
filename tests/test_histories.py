"""Histories in each SDK's form, and which of their results are failures. The judge is scripted."""

import json
import re

import pytest
from oracle import Listener, Oracle, exchange, function, heard, read_tools, turns_of, user

import elm
from elm import RequestError, Selector

SAID, ARGUMENTS = "Ring Zoë", {"who": "Zoë"}
RING = function("ring", ["who"], who="string")
TOOL_USE = {"type": "tool_use", "id": "c1", "name": "ring", "input": ARGUMENTS}


def responses():
    types = pytest.importorskip("openai.types.responses")
    call = {"type": "function_call", "id": "fc_9", "call_id": "c1", "name": "ring", "arguments": json.dumps(ARGUMENTS)}
    return [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": SAID}, {"type": "input_image"}]},
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "web_search_call", "id": "ws_1", "status": "completed"},
        types.ResponseFunctionToolCall.model_validate(call),
        {"type": "function_call_output", "call_id": "c1", "output": [{"type": "input_text", "text": "ringing"}]},
    ]


def hosted_mcp():
    return [user(SAID), {"type": "mcp_call", "id": "c1", "name": "ring", "arguments": ARGUMENTS, "output": "ringing"}]


def anthropic():
    types = pytest.importorskip("anthropic.types")
    thinking = {"type": "thinking", "thinking": "A call.", "signature": "x"}
    return [
        user(SAID),
        {"role": "assistant", "content": [thinking, types.ToolUseBlock.model_validate(TOOL_USE)]},
        user([{"type": "tool_result", "tool_use_id": "c1", "content": "ringing"}]),
    ]


def langchain():
    kinds = pytest.importorskip("langchain_core.messages")
    call = kinds.AIMessage([TOOL_USE], tool_calls=[{"name": "ring", "args": ARGUMENTS, "id": "c1"}])
    return [kinds.HumanMessage(SAID), call, kinds.ToolMessage("ringing", tool_call_id="c1")]


def langchain_stored():
    return pytest.importorskip("langchain_core.messages").messages_to_dict(langchain())


def langchain_serialised():
    return pytest.importorskip("langchain_core.load").dumpd(langchain())


def langchain_pair():
    return [("human", SAID), *langchain()[1:]]


@pytest.mark.parametrize(
    "history", [responses, hosted_mcp, anthropic, langchain, langchain_stored, langchain_serialised, langchain_pair]
)
def test_each_form_reads_as_the_chat_form_does_and_a_finished_call_is_not_repeated(history):
    def read(messages):
        return [(t.role, t.text, t.name, t.arguments, t.call_id) for t in turns_of(messages)]

    assert read(history()) == read([user(SAID), *exchange("ring", ARGUMENTS, "ringing", "c1")])
    selector = Selector([RING], judge=Oracle({SAID: [("ring", ARGUMENTS)]}))
    assert (selector.decide(history()[:1]).outcome, selector.decide(history()).outcome) == ("call", "none")


def test_words_sent_with_a_result_are_the_latest_request():
    both = user([{"type": "text", "text": "Now Bo"}, {"type": "tool_result", "tool_use_id": "c1", "content": "ok"}])
    turns = heard([user(SAID), {"role": "assistant", "content": [TOOL_USE]}, both]).turns
    assert [(turn.role, turn.text) for turn in turns[2:]] == [("tool", "ok"), ("user", "Now Bo")]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"role": "user", "parts": [{"text": SAID}]}, ".parts: not understood"),
        ({"role": "model", "parts": [{"functionCall": {"name": "ring"}}]}, ": expected an object whose role"),
        ({"role": "assistant", "content": [{"toolUse": {"name": "ring"}}]}, ".content: a part with toolUse"),
        ({"role": "assistant", "content": [{"type": "tool-call"}]}, ".content: the type 'tool-call'"),
        ({"role": "tool", "content": [{"type": "tool-result"}]}, ".content: the type 'tool-result'"),
        ({"role": "assistant", "content": "", "toolInvocations": [{}]}, ".toolInvocations: not understood"),
        ({"type": "item_reference", "id": "fc_1"}, ": the type 'item_reference'"),
        ({"role": "user", "text": SAID}, ".content: a user's message needs it"),
    ],
)
def test_what_is_not_understood_is_an_error(message, cause):
    with pytest.raises(RequestError, match=re.escape("messages[1]" + cause)):
        Selector([RING]).decide([user(SAID), message])


@pytest.mark.parametrize("arguments", ['{"who": "Zo', "[1]", "5", "[" * 5000])
def test_an_old_call_with_broken_arguments_does_not_fail_the_request(arguments):
    call, result = exchange("ring", {}, "Error: bad JSON")
    call["tool_calls"][0]["function"]["arguments"] = arguments
    selector = Selector([RING], judge=Oracle({SAID: [("ring", ARGUMENTS)]}))
    assert selector.decide([user("Ring Bo"), call, result, user(SAID)]).calls[0].arguments == ARGUMENTS


def error_in(messages):
    """Return the error that a judge is asked to mend, if there is one."""
    judge = Listener({})
    judge.conversation = None
    judge.step(heard(SAID).but(turns_of(messages)), read_tools([RING]), ())
    return judge.conversation.request.text if judge.conversation else ""


def error(result, **marks):
    call, answer = exchange("ring", ARGUMENTS, result)
    return error_in([user(SAID), call, answer | marks])


@pytest.mark.parametrize(
    "result",
    [
        *("Error: no line", "error 404", "Error invalid token", "Error during execution: x", "ValueError: no"),
        *("Failed", "Failed to connect", "FAILED: busy", "Failed sending the mail", "Exception in thread main"),
        *("MCP error -32602: bad", "java.io.IOException: closed", "Traceback (most recent call last):\n", '"Error: x"'),
    ],
)
def test_words_that_report_a_failure(result):
    assert error(result) == result


@pytest.mark.parametrize(
    "result",
    [
        *("Failed logins: 0", "Failed payments:\n- P-1", "Failed: 0, passed: 9", "Error rate is 2%", "Error count: 3"),
        *("Error: none", "Errors: 0", "Terror in the aisles", "Error-free run", {"isError": False}, {"error": None}),
    ],
)
def test_a_result_that_only_speaks_of_failures_is_none(result):
    assert error(result) == ""


def test_a_result_marked_as_a_failure_is_one_whatever_it_says():
    assert error({"content": [{"type": "text", "text": "Line busy"}], "isError": True}) == "Line busy"
    assert error("Line busy", status="error") == error("Line busy", is_error=True) == "Line busy"
    assert error("", is_error=True)


def test_a_loop_sees_the_failure_in_an_mcp_sdks_result():
    types = pytest.importorskip("mcp.types")
    busy = types.CallToolResult.model_validate({"content": [{"type": "text", "text": "Line busy"}], "isError": True})
    done = elm.run(Selector([RING], judge=Oracle({SAID: [("ring", ARGUMENTS)]})), SAID, lambda call: busy)
    assert error_in(done.messages) == "Line busy"
