"""Cues in the wording of a request for whether it asks for anything at all."""

import math
import re
from collections.abc import Sequence

from elm._conversation.model import Conversation
from elm._english.words import CALCULATE, LOOK_UP, SENTENCE_END, WORD, spaced, stem, stems
from elm._judges.embedded.scored import Features
from elm._judges.embedded.tokens import QUOTED
from elm._tools.model import Tool
from elm._values import is_free_text

PROHIBITION = (
    r"\b(?:do ?n['’]?o?t|never|no need to|(?:must|should)(?: no|n['’]?)t|let['’]?s not|not to|hold off(?: on)?)\b"
)
CUES = {
    "negation": r"\b(?:don['’]?t|do not|never|no need|not)\b",
    "prohibition": rf"(?:^|[,.;!] |\bplease ){PROHIBITION}(?! (?:forget|let|disturb|know|care|mind))",
    "hypothetical": r"\b(?:what if|what would|suppose|would happen|happens if|if (?:i|we|you)\b.*\bwould)\b",
    "how_to": r"\bhow (?:do|would|does|can) \w+\b",
    "wish": r"\b(?:some ?day|one day|wish|might|maybe|thinking (?:of|about)|used to)\b",
    "reported": r"\b(?:said|told|says|reckons|apparently)\b",
    "past": r"\b(?:yesterday|already|last (?:week|night|year|time)|was|were)\b",
    "withdrawn": r"\b(?:never ?mind|forget (?:it|that)|leave it|scrap that|not now|changed my mind)\b",
    "courtesy": r"^\W*(?:ok\W+)?(?:thanks?|thx|cheers|ta|great|perfect|cool|nice|bye|hi|hello|hey)\b.{0,24}$",
    "correction": r"^\W*(?:no+|nah|nope|oops|ugh|oh|sorry|wait|actually|hm+)\b[^?]{3}"
    r"|\b(?:i meant|instead|make (?:it|that))\b",
    "elliptic": r"^\W*(?:and|(?:what|how) about|same|also|now)\b",
    "asks": r"\b(?:please|pls|can you|could you|i need|i want|i['’]d like|help me)\b",
    "question": r"^\W*(?:what|how|who|when|where|which|why|is|are|does|do)\b",
    "explanation": r"\b(?:why|explain|difference between|history of|meaning of|what does)\b",
    "respectively": r"\b(?:respectively|each|both|same|another|second)\b",
    "further": r"\b(?:also|then|additionally|after that|finally|lastly|next|as well)\b",
}
PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in CUES.items()}
ACTIONS = ("action", "command", "operation")
# "I never get it right" forbids nothing; "I don't want you to" does.
FORBIDDEN = re.compile(
    rf"(?i)(?:(?<!\bi )(?<!\bwe )(?<!\bhe )(?<!\bshe )(?<!\bthey ){PROHIBITION} (?:(?:ever|just|actually|go and) )?"
    rf"|{PROHIBITION} want you to )(\w+)"
)
PLEASANTRY = re.compile(
    r"(?i)(?:(?:thanks?(?: you)?|thx|cheers|ta|bye|goodbye|hi|hello|hey|there|great|perfect|cool|lovely"
    r"|brilliant|nice one|a lot|so much|very much|happy [a-z]+day|good (?:morning|afternoon|evening))\b\W*){1,4}"
)
SUPPOSED = re.compile(
    r"(?i)\W*(?:what (?:if|(?:would happen|happens) if)|suppose|if(?=.*\bwould (?!you\b).*\?))"
    r" (?:i|we|you) (?:were to )?(\w+)(?:[^.?!]|\.\w)*[?\s]*"
)


def asks_nothing(conversation: Conversation, tools: Sequence[Tool]) -> bool:
    """Whether a request is only a pleasantry, or only wonders what would follow from a tool's action."""
    *before, request = conversation.turns[: conversation.latest + 1]
    if len(request.text) > 300 or (before and before[-1].role == "assistant" and "?" in before[-1].text):
        return False
    if PLEASANTRY.fullmatch(request.text.strip()):
        known = stems(" ".join(" ".join([tool.name, tool.gist[:300], *tool.aliases, *tool.examples]) for tool in tools))
        return not known & (stems(request.text) | stems("greet greeting chat"))
    supposed = SUPPOSED.fullmatch(request.text)
    verbs = {stem(spaced(tool.name).partition(" ")[0]) for tool in tools} - LOOK_UP - CALCULATE - {""}
    return bool(supposed and stem(supposed[1]) in verbs)


def request_cues(text: str) -> Features:
    return {name: bool(pattern.search(text)) for name, pattern in PATTERNS.items()} | {
        "length": math.log1p(len(text)) / 3,
        "sentences": math.log1p(len(SENTENCE_END.findall(text))),
    }


def tool_cues(text: str, tool: Tool) -> Features:
    """How the request's words stand to a tool's name."""
    name, words = stems(tool.name), WORD.findall(text)
    return {
        "reads": bool(name & LOOK_UP),
        "calculates": bool(name & CALCULATE),
        "opens_with_name": bool(name.intersection(map(stem, words[:2]))),
        "verb_asked": stem(spaced(tool.name).partition(" ")[0]) in stems(text),
        "named": len(name) > 1 and tool.name.lower() in text.lower(),
    }


def is_forbidden(text: str, tool: Tool) -> bool:
    """Whether the request names a tool's action only to rule it out, as in "don't cancel it"."""
    verbs = {stem(spaced(tool.name).partition(" ")[0]), *map(stem, WORD.findall(tool.gist[:30])[:1])} - {""}
    verbs |= {stem(str(option)) for slot in tool.slots if slot.name.lower() in ACTIONS for option in slot.enum} - {""}
    ruled_out = [match for match in FORBIDDEN.finditer(text) if stem(match[1]) in verbs]
    mentioned = sum(stem(word) in verbs for word in WORD.findall(text)) if ruled_out else 0
    if not 0 < mentioned == len(ruled_out) or re.search(PROHIBITION, spaced(tool.name).lower()):
        return False
    # In a message that says "don't post this", the words are the text's own.
    before = text[: ruled_out[0].start()]
    is_quoted = any(quote.start() < len(before) < quote.end() for quote in QUOTED.finditer(text))
    return not is_quoted and not (re.search(r":|\bsay", before) and any(map(is_free_text, tool.slots)))


def only_forbids(text: str) -> bool:
    """Whether a request is one prohibition and nothing else."""
    match = FORBIDDEN.search(text)
    if not match or len(text[: match.start()].split()) > 2:
        return False
    return not re.search(r"(?i)[,;:.!?-] +\w|\b(?:but|and|just|instead)\b", text[match.end() :])
