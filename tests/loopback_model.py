"""A scripted language model that speaks both of OpenAI's protocols. It proves wiring, never accuracy."""

import json

from remote_support import Raw

PROSE = "It is sunny."
JSON = {"content-type": "application/json"}


def model(script=None):
    """Return a step for `remote_support.serving`: the calls listed for the last message, else `PROSE`."""

    def answer(body):
        if "elm" in body or "_elm" in json.dumps(body) or body.get("previous_response_id") not in (None, "resp_up"):
            return Raw(400, {"error": {"message": "Unknown field or id"}}, JSON)
        said = body.get("messages") or body["input"]
        said = said if isinstance(said, str) else said[-1].get("content")
        calls = [(name, json.dumps(arguments)) for name, arguments in (script or {}).get(str(said), ())]
        whole, events = (_chat if "messages" in body else _response)(calls)
        if not body.get("stream"):
            return Raw(200, whole, JSON)
        lines = [f"data: {json.dumps(event)}\n\n" for event in events] + ["data: [DONE]\n\n"] * ("messages" in body)
        return Raw(200, "".join(lines).encode(), {"content-type": "text/event-stream"})

    return answer


def _chat(calls):
    head, ending = {"id": "chatcmpl-up", "created": 1, "model": "big"}, "tool_calls" if calls else "stop"
    made = [
        {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for n, (name, arguments) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": None if calls else PROSE}
    deltas = [message]
    for index, call in enumerate(made):
        text = call["function"]["arguments"]
        deltas.append({"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": text[:3]}}]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": text[3:]}}]})
    parts = [{"delta": delta, "finish_reason": None} for delta in deltas] + [{"delta": {}, "finish_reason": ending}]
    choice = {"index": 0, "message": message | {"tool_calls": made or None}, "finish_reason": ending}
    chunks = [head | {"object": "chat.completion.chunk", "choices": [{"index": 0, **part}]} for part in parts]
    return head | {"object": "chat.completion", "choices": [choice]}, chunks


def _response(calls):
    text = {"type": "output_text", "text": PROSE, "annotations": []}
    output = [
        {"id": f"fc_{n}", "type": "function_call", "call_id": f"call_{n}", "name": name, "arguments": arguments}
        | {"status": "completed"}
        for n, (name, arguments) in enumerate(calls)
    ] or [{"id": "msg_up", "type": "message", "role": "assistant", "status": "completed", "content": [text]}]
    whole = {"id": "resp_up", "object": "response", "created_at": 1, "model": "big", "status": "completed"}
    whole |= {"output": output, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    events = [{"type": "response.created", "response": whole | {"status": "in_progress", "output": []}}]
    if not calls:
        at = {"item_id": "msg_up", "output_index": 0, "content_index": 0}
        events += [
            {"type": "response.output_item.added", "output_index": 0, "item": output[0] | {"content": []}},
            {"type": "response.content_part.added", "part": text | {"text": ""}, **at},
            {"type": "response.output_text.delta", "delta": PROSE, "logprobs": [], **at},
        ]
    events += [{"type": "response.output_item.done", "output_index": n, "item": item} for n, item in enumerate(output)]
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]
