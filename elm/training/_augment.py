"""Varies examples: requests are joined or given a past, and schemas reordered and thinned."""

import json
import random
import re
from collections.abc import Sequence
from dataclasses import replace

from elm._conversation.model import Span, Turn
from elm._english.requests import parts
from elm._english.words import stems
from elm._tools.model import Tool
from elm.training._examples import Example, Label
from elm.training._sources import Item

JOINS = (
    " ",
    " ",
    " Also, ",
    " And ",
    " Then ",
    " After that, ",
    " Additionally, ",
    "\n",
    " Next, ",
    " Finally, ",
    " And then ",
    " Lastly, ",
)
MAX_JOINED = 640
MAX_JOINED_CALLS = 5
VERBS = frozenset(
    "add archive assign book buy call cancel change clear close create delete email invite lock log "  # noqa: SIM905
    "make mark move open order pay play post publish put refund remove rename renew reorder reserve "
    "reset restart run save schedule send set share sign start stop submit switch text transfer turn "
    "unlock update upload wipe".split()
)
RESULTS = ('{"ok": true}', "None", '{"status": "done", "count": %d}', '{"result": %d.5}', '{"ref": "r%d"}')
PEOPLE = ("my dad", "Priya", "the landlord", "someone", "my boss", "tom", "her assistant", "a friend", "Lena")
FRAMES = (
    *("don't {x}", "dont {x}", "Do not {x}.", "please don't {x} yet", "never {x}", "no need to {x}", "let's not {x}"),
    *("I don't want you to {x}", "make sure you don't {x}, ok?", "you mustn't {x}", "better not {x} today"),
    *("what if I {x}?", "what happens if we {x}", "if I {x}, would anyone mind?", "would it be a mistake to {x}?"),
    *("suppose I were to {x}, is that reversible?", "I might {x} at some point", "not sure whether to {x}"),
    *("{who} said they would {x}", "{who} wants to {x}, can you believe it", "{who} is going to {x} apparently"),
    *("{who} told me to {x} but I refused", "{who} tried to {x} last week", "I used to {x} all the time"),
    *("I was about to {x} but changed my mind", "glad I didn't {x}", "I wish I could {x} someday"),
)
CLOSINGS = (
    (
        "Done.|All set.|That's taken care of.|Here you go.|Okay, finished.",
        "thanks|ta|great|perfect, thank you|nice one",
    ),
    (
        "Done.|Sorted.|That went through.|There it is.",
        "ok cool|brilliant|lovely, bye|that's all|good night|awesome thx",
    ),
    (
        "Shall I go ahead?|Just to confirm, do that now?|Are you sure?",
        "no|nah leave it|never mind|actually don't|not now",
    ),
)


def joined(first: Example, second: Example, rng: random.Random) -> Example:
    """Return one request that asks for both, or the first where the two cannot be joined."""
    before, turn = first.conversation.turns[:-1], first.conversation.latest
    if not (_is_opening(first) and _is_opening(second)) or before != second.conversation.turns[:-1]:
        return first
    head, tail = first.conversation.request.text.rstrip(), second.conversation.request.text
    if tail[1:] in head or len(head + tail) > MAX_JOINED or len(first.calls + second.calls) > MAX_JOINED_CALLS:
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
        if labels or all(tool.name != other.name for other, _ in calls):
            calls.append((tools[tool.name], _moved(labels, turn, turn, len(head))))
    conversation = first.conversation.but([*before, Turn("user", head + tail, turn)])
    return Example(conversation, tuple(tools.values()), tuple(calls))


def _moved(labels: tuple[Label, ...], turn: int, to: int, shift: int) -> tuple[Label, ...]:
    """Return labels whose spans in one turn stand in another, and further on."""

    def moved(span: Span) -> Span:
        return Span(to, span.start + shift, span.end + shift) if span.turn == turn else span

    return tuple(
        replace(label, spans=tuple(map(moved, label.spans)), named=label.named and moved(label.named))
        for label in labels
    )


def preceded(example: Example, earlier: Example, rng: random.Random) -> Example:
    """Return a request as it stands after another one was carried out, whose tools and values it must leave alone."""
    turns, request = list(earlier.conversation.turns), example.conversation.request
    is_alike = earlier.conversation.turns[:-1] == example.conversation.turns[:-1]
    if not (_is_opening(example) and _is_opening(earlier) and is_alike) or turns[-1].text == request.text:
        return example
    turns += carried_out(earlier, 2, rng)
    calls = tuple((tool, _moved(labels, example.conversation.latest, len(turns), 0)) for tool, labels in example.calls)
    return Example(example.conversation.but([*turns, request]), example.tools, calls)


def carried_out(example: Example, count: int, rng: random.Random) -> list[Turn]:
    """Return the turns in which an example's first calls are made, and succeed."""
    turns = []
    for tool, labels in example.calls[:count]:
        arguments = {
            str(label.path[0]): example.conversation.text(label.spans[0]) if label.value is None else label.value
            for label in labels
            if label.spans
        }
        turns.append(Turn("call", f"{tool.name} {json.dumps(arguments, ensure_ascii=False)}", 0, tool.name, arguments))
        turns.append(Turn("tool", rng.choice(RESULTS).replace("%d", str(rng.randrange(2, 900))), 0, tool.name))
    return turns


def _is_opening(example: Example) -> bool:
    """Whether an example is a first message that gives all that its calls need."""
    is_first = all(turn.role == "system" for turn in example.conversation.turns[:-1])
    return is_first and example.verdict == "right" and bool(example.calls) and is_complete(example)


def is_complete(example: Example) -> bool:
    """Whether every required value is given."""
    return all(
        any(label.leaf == slot.path for label in labels)
        for tool, labels in example.calls
        for slot in tool.slots
        if tool.is_required(slot)
    )


def relative(example: Example, family: Sequence[Item], rng: random.Random) -> Example:
    """Return another example over the same tools; half the time, one that calls the same tool if there is one."""
    others = [item.load() for item in rng.sample(family, min(len(family), rng.choice([1, 6])))]
    names = {tool.name for tool, _ in example.calls}
    different = [other for other in others if other.conversation.turns != example.conversation.turns] or others
    return max(different, key=lambda other: any(tool.name in names for tool, _ in other.calls))


def windowed(example: Example, rng: random.Random) -> Example:
    """Return one clause of a compound request, with the calls that have a value of their own in it."""
    conversation, windows = example.conversation, parts(example.conversation.request.text)
    said = [
        {span for label in labels for span in (*label.spans, label.named) if span and span.turn == conversation.latest}
        for _, labels in example.calls
    ]
    own = [spans - set().union(*said[:n], *said[n + 1 :]) for n, spans in enumerate(said)]
    if not windows or len(own) < 2 or not all(own) or example.verdict != "right":
        return example
    window = Span(conversation.latest, *rng.choice(windows))
    calls = tuple(
        (tool, tuple(label for label in labels if any(s and s.overlaps(window) for s in (*label.spans, label.named))))
        for (tool, labels), spans in zip(example.calls, own, strict=True)
        if any(map(window.overlaps, spans))
    )
    return replace(example, calls=calls, window=(window.start, window.end))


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


def reframed(example: Example, rng: random.Random) -> Example:
    """Return a command as something that asks for nothing: negated, imagined, reported, or already dealt with."""
    turns = example.conversation.turns
    if not example.calls or example.verdict != "right" or turns[-1].role != "user" or len(turns[-1].text) > 110:
        return example
    command = re.sub(r"(?i)^(?:(?:please|pls|can you|could you|can u) )+|[.?!]+$", "", turns[-1].text)
    verb = command.partition(" ")[0].lower()
    if verb in VERBS and rng.random() < 0.8:
        words = {"x": verb + command[len(verb) :], "who": rng.choice(PEOPLE)}
        turns = (*turns[:-1], replace(turns[-1], text=rng.choice(FRAMES).format(**words)))
    else:
        reply, closing = rng.choice(CLOSINGS)
        turns += (Turn("assistant", rng.choice(reply.split("|")), 0), Turn("user", rng.choice(closing.split("|")), 0))
    tempting = tuple((tool, ()) for tool, _ in example.calls)
    return Example(example.conversation.but(turns), example.tools, tempting, "unasked")
