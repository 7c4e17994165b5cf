"""Varies examples: requests are joined, and schemas reordered and thinned."""

import random
from dataclasses import replace

from elm._conversation import Span, Turn
from elm._tools import Tool
from elm._words import stems
from elm.training._examples import Example

JOINS = (" ", " ", " Also, ", " And ", " Then ", " After that, ", " Additionally, ", "\n", " Next, ", " Finally, ")
MAX_JOINED = 520


def joined(first: Example, second: Example, rng: random.Random) -> Example:
    """Return one request that asks for both, or the first where the two cannot be joined."""
    if any(len(example.conversation.turns) != 1 or not _complete(example) for example in (first, second)):
        return first
    head, tail = first.conversation.turns[0].text.rstrip(), second.conversation.turns[0].text
    if head == tail or len(head + tail) > MAX_JOINED:
        return first
    join = rng.choice(JOINS)
    head += ("" if head[-1:] in ".?!" else ".") + join
    if join.strip() and tail[1:2].islower():
        tail = tail[0].lower() + tail[1:]
    tools = {tool.name: tool for tool in (*second.tools, *first.tools)}
    if any(tools[tool.name].root.schema != tool.root.schema for tool, _ in second.calls):
        return first
    calls = list(first.calls)
    for tool, labels in second.calls:
        moved = (
            replace(label, spans=tuple(Span(0, s.start + len(head), s.end + len(head)) for s in label.spans))
            for label in labels
        )
        if labels or all(tool.name != other.name for other, _ in calls):
            calls.append((tools[tool.name], tuple(moved)))
    conversation = replace(first.conversation, turns=(Turn("user", head + tail, 0),), memo={})
    return Example(conversation, tuple(tools.values()), tuple(calls))


def _complete(example: Example) -> bool:
    return bool(example.calls) and all(
        any(label.path[0] == param.name for label in labels)
        for tool, labels in example.calls
        for param in tool.root.fields
        if param.required
    )


def varied(tool: Tool, rng: random.Random) -> Tool:
    """Return the tool with its parameters sometimes reordered, dropped or left undescribed."""
    fields = [param for param in tool.root.fields if param.required or rng.random() > 0.08]
    if rng.random() < 0.2:
        rng.shuffle(fields)
    if rng.random() < 0.04:
        fields = [replace(param, description="") for param in fields]
    return replace(tool, root=replace(tool.root, fields=tuple(fields)))


def unrelated(tool: Tool, example: Example) -> bool:
    """Whether a tool from elsewhere is safe to label as not fitting."""
    return not any(len(stems(tool.name) & stems(other.name)) > 1 or tool.name == other.name for other in example.tools)
