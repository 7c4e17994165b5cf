"""A judge that is told the answer. It proves the assembler's wiring, and nothing about accuracy."""

import json

from elm import ItemQuestion, Judge, Selector, ToolQuestion

NOTHING = object()


class Oracle(Judge):
    """Answers with the calls listed for the latest user message, giving each choice the probability `sure`."""

    def __init__(self, script, sure=1.0):
        self.script, self.sure = script, sure

    def answer(self, questions):
        return [self._odds(question, self._choose(question)) for question in questions]

    def _odds(self, question, chosen):
        return [self.sure if i == chosen else (1 - self.sure) / (question.size - 1) for i in range(question.size)]

    def _choose(self, question):
        names = [tool.name for tool in question.tools]
        said = question.conversation.turns[question.conversation.latest].text
        calls = [call for call in self.script.get(said, ()) if call[0] in names]
        made, decline = len(question.calls), question.size - 1
        if isinstance(question, ToolQuestion):
            return names.index(calls[made][0]) if made < len(calls) else decline
        wanted = calls[made - 1][1] if made <= len(calls) else self.script.get(question.calls[-1].tool.name, {})
        for step in question.path:
            wanted = dict(enumerate(wanted)) if isinstance(wanted, list) else wanted
            wanted = wanted.get(step, NOTHING) if isinstance(wanted, dict) else NOTHING
        if isinstance(question, ItemQuestion):
            return decline if wanted is NOTHING else 0
        fitting = [i for i, candidate in enumerate(question.candidates) if repr(candidate.value) == repr(wanted)]
        starts = {i: question.candidates[i].span.start if question.candidates[i].span else -1 for i in fitting}
        return min(fitting, key=starts.get, default=decline)


class Listener(Oracle):
    """Keeps the conversation that it is shown, and shortlists nothing."""

    def shortlist(self, conversation, tools):
        self.conversation = conversation
        return ()


def heard(messages, **options):
    """Return the conversation as a judge is shown it, which is up to the latest request."""
    judge = Listener({})
    Selector([{"name": "any"}], judge=judge).decide(messages, **options)
    return judge.conversation


def turns_of(messages):
    """Return the turns of any history, by asking something after it."""
    return heard([*messages, user("What time is it?")]).turns[:-1]


def read_tools(definitions):
    return Selector(definitions, judge=Oracle({})).tools


def function(name, required=(), description="", /, **properties):
    schemas = {key: {"type": value} if isinstance(value, str) else value for key, value in properties.items()}
    parameters = {"type": "object", "properties": schemas, "required": list(required)}
    return {"name": name, "description": description, "parameters": parameters}


def decide(tools, text, calls, **options):
    return Selector(tools, judge=Oracle({text: calls})).decide(text, **options)


def pairs(calls):
    return [(call.name, call.arguments) for call in calls]


def exchange(name, arguments, result, call_id="call_1"):
    """Return the messages of one finished call."""
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    content = result if isinstance(result, str) else json.dumps(result)
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": call_id, "content": content}]


def user(text):
    return {"role": "user", "content": text}
