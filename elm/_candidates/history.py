"""Finds the id that a system prompt or a result gives beside a name."""

import re

from rapidfuzz import distance, process

from elm._conversation.model import Conversation, Span
from elm._english.words import STOP_WORDS, WORD, stems
from elm._tools.model import Param
from elm._tools.params import name_words, per_param
from elm._values.strings import is_free_text

WANTS_ID = re.compile(
    r"(?:\b(?:uu|gu)?id|\b(?:code|key|e ?mail|sku|ref|number|no|handle|slug|ts|phone|last ?4|symbol|token))s?$"
)
TERM = re.compile(r"[^\W_][\w'’-]*")
# An id has a digit, an underscore or an at sign in it, or is all capitals.
ID = r"(?<![\w@.+-])(?=[\w.+-]*[\d_@]|[A-Z]{3})[\w+][\w@+-]*(?:\.\w[\w@-]*)*"
ID_AFTER = re.compile(
    rf"""(?: [\w'’-]+){{0,3}}?["']?(?: ?[=:<-]| ->| is| ?[(\[](?:[a-z]+,? ){{0,2}}|,? id:?)? ?({ID})"""
)
ID_BEFORE = re.compile(rf"""({ID})(?: ?[=:(-]| is| for) ?["'#@]?(?:[\w'’-]+ ){{0,2}}\Z""")
FIELD = re.compile(r'"([^"]{1,60})":\s*(?:"([^"]{1,200})"|(-?\d[\d.]*))')
RECORD = re.compile(r"\{[^{}]*\}")
LISTED = re.compile(r"(?<=[:,] )[^\W\d_]{2,20}(?: [^\W\d_]{2,20}){0,3}(?=[,.;])")
SEARCHED_TURNS = 40
MOST_RECORDS = 2


@per_param
def wants_id(param: Param) -> bool:
    return not param.options and bool(
        WANTS_ID.search(name_words(param)) or re.search(r"\b(?:ID|id)s?\b", param.description[:40])
    )


def is_id_like(value: object) -> bool:
    """Whether a value looks like an identifier, and not like a name or a word."""
    return bool(re.fullmatch(r"\S*[\d_@]\S*|[A-Z.-]+", str(value)[:100]))


def look_up(param: Param, conversation: Conversation) -> list[tuple[Span, Span]]:
    """Return each word of the latest request that names something with an id, and where that id stands."""
    if param.options or param.kind not in ("string", "integer", "number") or is_free_text(param):
        return []
    text = conversation.turns[conversation.latest].text
    found: dict[Span, Span] = {}
    recent = len(conversation.turns) - SEARCHED_TURNS if wants_id(param) else len(conversation.turns)
    sources = [n for n, t in enumerate(conversation.turns) if t.role == "system" or (t.role == "tool" and n >= recent)]
    for term in TERM.finditer(text, max(0, len(text) - 1000)) if sources else ():
        word = re.sub(r"['’]s$", "", term[0])
        if len(word) > 1 and word.lower() not in STOP_WORDS and not stems(word) & stems(param.name):
            for home in _homes(param, conversation, sources[-SEARCHED_TURNS:], word):
                found.setdefault(home, Span(conversation.latest, term.start(), term.start() + len(word)))
    return [(name, home) for home, name in found.items()]


def _homes(param: Param, conversation: Conversation, sources: list[int], word: str) -> list[Span]:
    homes: list[Span] = []
    for number in reversed(sources):
        turn = conversation.turns[number]
        if word.lower() not in _words(conversation, number):
            continue
        places = list(re.finditer(rf"(?<![\w@.]){re.escape(word)}(?![\w@])", turn.text, re.IGNORECASE))
        for place in places if len(places) <= MOST_RECORDS else ():  # A word in many records names none of them.
            if at := _in_record(param, turn.text, place.start()) or _beside(turn.text, *place.span()):
                homes += [Span(number, *at)] * (not at[0] <= place.start() < at[1])
        if homes:
            break
    return homes


def _words(conversation: Conversation, turn: int) -> set[str]:
    if ("words", turn) not in conversation.memo:
        text = conversation.turns[turn].text.lower()
        conversation.memo["words", turn] = {*TERM.findall(text), *WORD.findall(text)}
    return conversation.memo["words", turn]  # type: ignore[no-any-return]


def _in_record(param: Param, text: str, at: int) -> tuple[int, int] | None:
    """Return the field of the enclosing JSON object whose key is most like the parameter's name."""
    record = RECORD.match(text, max(text.rfind("{", 0, at), 0))
    if not record or record.end() <= at:
        return None
    name = stems(param.name)
    fields = [(len(stems(f[1]) & name) + (f[1].lower() == "id"), f) for f in FIELD.finditer(text, *record.span())]
    score, best = max(fields, key=lambda pair: pair[0], default=(0, None))
    return best.span(best.lastindex or 0) if score and best else None


def _beside(text: str, start: int, end: int) -> tuple[int, int] | None:
    match = ID_AFTER.match(text, end, end + 160) or ID_BEFORE.search(text, max(0, start - 120), start)
    return match.span(1) if match else None


def catalogued(conversation: Conversation, text: str) -> Span | None:
    """Return the item of a system prompt's list that a text misspells, or gives in the plural."""
    if "catalogue" not in conversation.memo:
        prompts = [(number, turn.text) for number, turn in enumerate(conversation.turns) if turn.role == "system"]
        found = (Span(number, *item.span()) for number, prompt in prompts for item in LISTED.finditer(prompt))
        conversation.memo["catalogue"] = {conversation.text(span).lower(): span for span in found}
    items: dict[str, Span] = conversation.memo["catalogue"]
    if not items or not 6 <= len(text) <= 40 or text.lower() in items or not text.islower():
        return None  # A capital marks a name, and a name that is one letter off is someone else's.
    near = process.extract(text, list(items), scorer=distance.OSA.distance, score_cutoff=1, limit=2)
    return items[near[0][0]] if len(near) == 1 and not conversation.text(items[near[0][0]])[0].isupper() else None
