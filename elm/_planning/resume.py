"""Recognises a message that only points back at the request before it: "go ahead", "what about now?"."""

import re
from collections.abc import Sequence

from elm._conversation.attempts import all_attempts
from elm._conversation.model import Conversation, Turn
from elm._decision import Call
from elm._english.replies import AGAIN, ALTERNATIVE, CALLING_OFF, CONFIRMATION, DETAIL, YES
from elm._english.words import WORD, stems
from elm._tools.model import Tool

LONGEST = 120


def resumed(conversation: Conversation, tools: Sequence[Tool]) -> Conversation:
    """Return the conversation without such messages, so that the request before them is the latest again."""
    turns = conversation.turns
    users = [number for number, turn in enumerate(turns) if turn.role == "user"]
    while len(users) > 1 and _points_back(turns[users[-2] : users[-1]], turns[users[-1]].text.strip()):
        users.pop()
    request, latest = users[-1], conversation.latest
    if request == latest:
        return conversation
    # An action that succeeded stays done. What failed or only read, the user now asks for again.
    readers = {tool.name for tool in tools if tool.effect == "reads"}
    kept = (attempt for attempt in all_attempts(conversation) if not (attempt.error or attempt.call.name in readers))
    made = {turn for attempt in kept for turn in (attempt.turn, attempt.result)}
    done = [turns[number] for number in range(request + 1, latest) if number in made or turns[number].role == "system"]
    return conversation.but([*turns[: request + 1], *done, *turns[latest + 1 :]])


def _points_back(exchange: Sequence[Turn], reply: str) -> bool:
    if len(reply) > LONGEST:
        return False
    return bool(AGAIN.fullmatch(reply) or (YES.fullmatch(reply) and _asks_to_confirm(*exchange)))


def _asks_to_confirm(request: Turn, *answer: Turn) -> bool:
    """Whether the assistant only asked to go ahead. Where it adds anything, a yes is about its words."""
    if [turn.role for turn in answer] != ["assistant"] or len(question := answer[0].text) > 300:
        return False
    said = set(WORD.findall(request.text.lower()))
    is_faithful = all(detail.lower() in said for detail in DETAIL.findall(question))
    return bool(CONFIRMATION.search(question)) and is_faithful and not ALTERNATIVE.search(question)


def is_other_offer(conversation: Conversation, calls: Sequence[Call]) -> bool:
    """Whether a plain yes answers an offer that these calls do not match: another amount, or to call it all off."""
    *before, reply = conversation.turns[: conversation.latest + 1]
    if not (
        before and before[-1].role == "assistant" and len(reply.text) <= LONGEST and YES.fullmatch(reply.text.strip())
    ):
        return False
    question = before[-1].text[-300:]
    offered = set(re.findall(r"\d+", question))
    said = [choice.chosen.source.text for call in calls for choice in call.choices if choice.chosen.source]
    given = set(re.findall(r"\d+", repr([[call.arguments for call in calls], said])))
    verbs = stems(" ".join(CALLING_OFF.findall(question))) - stems(" ".join(call.name for call in calls))
    return bool(verbs or (offered - given and given - offered))
