"""Recognises a message that only points back at the request before it: "go ahead", "what about now?"."""

import re

from elm._attempts import all_attempts
from elm._conversation import Conversation
from elm._words import names_reading

LONGEST = 120
AGAIN = re.compile(
    r"(?i)(?:^|[.,;:!-] +)(?:(?:ok(?:ay)?|so|and|now|please|can you|could you),? )*"
    r"(?:(?:what|how) about now|try (?:it |that )?(?:again|now)|retry(?: it| that)?|(?:can you )?do it now)"
    r"(?: now)?(?:,? please)?\W*$"
)
YES = re.compile(
    r"(?i)(?:(?:y(?:es|ep|eah|up|a)?|sure|ok(?:ay)?|go (?:ahead|for it)|do it|please(?: do)?|confirm(?:ed)?|correct"
    r"|that['’]s (?:right|it)|absolutely|proceed|thanks)\b[\s,.!]*){1,4}"
)
CONFIRMATION = re.compile(
    r"(?i)\b(?:go ahead|proceed|confirm|are you sure|is that (?:right|correct|ok(?:ay)?))\b[^.]*\?"
)
ALTERNATIVE = re.compile(r"(?i)\b(?:instead|also|else|can(?:no|['’])t|unable|or)\b")


def resumed(conversation: Conversation) -> Conversation:
    """Return the conversation without such a message, so that the request before it is the latest again."""
    turns, latest = conversation.turns, conversation.latest
    previous = max((i for i in range(latest) if turns[i].role == "user"), default=None)
    text = turns[latest].text.strip()
    if previous is None or len(text) > LONGEST:
        return conversation
    between = turns[previous + 1 : latest]
    question = between[-1].text[-300:] if between and between[-1].role == "assistant" else ""
    # After a call, or an offer of something else, a yes is about the assistant's words, which the judge must read.
    is_confirmed = all(turn.role == "assistant" for turn in between) and CONFIRMATION.search(question)
    is_yes = YES.fullmatch(text) and not text.lower().startswith("thanks")
    if not (AGAIN.search(text) or (is_yes and is_confirmed and not ALTERNATIVE.search(question))):
        return conversation
    # An action that succeeded stays done. What failed or only read, the user now asks for again.
    kept = [a for a in all_attempts(conversation) if not (a.error or names_reading(a.call.name))]
    made = {turn for attempt in kept for turn in (attempt.turn, attempt.result)}
    done = [turns[i] for i in range(previous + 1, latest) if i in made or turns[i].role == "system"]
    return resumed(conversation.but([*turns[: previous + 1], *done, *turns[latest + 1 :]]))
