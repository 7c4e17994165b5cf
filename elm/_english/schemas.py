"""What the words of a tool's or a field's name say of it."""

import re
from collections.abc import Iterable
from typing import Literal

from elm._english.words import spaced, stems

Effect = Literal["reads", "acts", "destroys"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ID_WORDS = _words("id ids uuid guid gid sid key code sku ref number no handle slug ts symbol token")
WANTS_ID = re.compile(
    r"(?:\b(?:uu|gu|g|s)?id|\b(?:code|key|e ?mail|sku|ref|number|no|handle|slug|ts|phone|last ?4|symbol|token))s?$"
)
DESCRIBES_ID = re.compile(r"\b(?:ID|id|[Ii]dentifier|UUID)s?\b")
VAGUE_WORDS = stems("id ids the")
FORM_WORDS = {
    "mail": stems("email mail recipient cc bcc address"),
    "phone": stems("phone mobile tel"),
    "link": stems("url uri link"),
    "path": stems("path file filename directory dir folder"),
}
"""The words by which a parameter asks for a value that can be told by sight."""
LABEL_WORDS = stems("name title label subject summary topic")
COMMON_KEYS = frozenset({"id", *stems("name")})
STANDING_WORDS = stems("default current main primary own active")
OWNERS = _words("owner org organization namespace")
NAME_PARTS = (re.compile(r"\b(?:first|given|fore) ?name$"), re.compile(r"\b(?:last|family|sur) ?name$"))
OPERATIONS = _words("action command operation op method")
CATEGORY = re.compile(r"(?i)(?:type|kind|category|class|genre|style)s?$")
ORIGINS = _words("from source src origin start base departure old min lower sell pickup")
GOALS = _words("to target dest destination end arrival new max upper buy dropoff")
LOOK_UP = stems("get find search look lookup list retrieve fetch query resolve show check read view")
CALCULATE = stems("calculate calc compute convert estimate predict solve analyze")

READS = _words(
    "get find fetch retrieve lookup look describe calculate calc compute estimate predict solve analyze analyse "
    "inspect compare explain recommend suggest browse"
)
MAY_READ = _words("list search query show check read view count convert average forecast status info history")
"""These are nouns too, or start a verb that acts: `check_in`, `shopping_list_add`."""
DESTROYS = _words(
    "delete remove drop purge wipe erase destroy clear empty truncate flush trash discard cancel terminate revoke "
    "kill ban close reset overwrite replace uninstall void pay buy sell purchase charge refund transfer withdraw "
    "checkout wire donate bid unlock disarm"
)
ACTS = _words(
    "add create make insert update set edit modify change write put post send reply forward move rename copy upload "
    "import start stop run execute restart turn switch toggle open lock enable disable book reserve schedule submit "
    "save store mark assign invite share publish apply approve reject archive restore merge play pause sync "
    "register subscribe unsubscribe append patch upsert complete place resolve "
    "grant order return"
)
MONEY = _words("money payment payments funds cash payout")
NOT_READING = _words("in out off and or")


VERBS = READS | MAY_READ | ACTS | DESTROYS
NOUNS_TOO = _words(
    "order return update post transfer charge refund purchase schedule store book run place mark share change "
    "reply invite upload import bid checkout set trash archive open close stop start sync play forward "
    "merge copy lock switch turn wire"
)
"""After a verb that reads, these are its object."""


def _name_words(name: str) -> list[str]:
    return spaced(name.replace("-", " ")).lower().split()


def changes(name: str) -> bool:
    """Whether a name has a verb that changes something."""
    return effect(name, "") != "reads" and any(word in ACTS | DESTROYS for word in _name_words(name))


def effect(name: str, description: str) -> Effect:
    """Return what a tool plainly does. A product's name may come before the verb, and so may its object."""
    words, opening = _name_words(name), _name_words(description[:60])[:2]
    # "Returns the forecast" reads, and "Permanently deletes" has its verb second.
    told = (
        ["get"]
        if opening[:1] in (["return"], ["returns"])
        else _base_forms(opening[opening[0].endswith("ly") :][:1] if opening else ())
    )
    verbs = [word for word in words if word in VERBS]
    # Where the object comes first, as in `order_get`, the verb is last.
    verb = verbs[-1] if verbs and verbs[-1] == words[-1] and verbs[-1] in READS else next(iter(verbs or told), "")
    after = words[words.index(verb) + 1 :] if verb in words else []
    is_object = verb in READS and not {"and", "or"} & {*after}
    changing = {word for word in verbs if not (is_object and word in NOUNS_TOO)}.union(told) & (ACTS | DESTROYS)
    is_plain = verb in READS or (verb in MAY_READ and (bool(told) or not description or len(words) < 4))
    if is_plain and not changing and not NOT_READING.intersection(after[:1]):
        return "reads"
    return "destroys" if changing & DESTROYS or MONEY.intersection(words) else "acts"


def _base_forms(words: Iterable[str]) -> list[str]:
    forms = (
        form
        for word in words
        for form in (word, word[:-1], word[:-2], word[:-3] + "y")
        if word[-1:] == "s" or form == word
    )
    return [form for form in forms if form in VERBS][:1]


def leading_verb(name: str) -> str:
    words = _name_words(name) or [""]
    return next((word for word in words if word in VERBS), words[0])


TAKES_CODE = re.compile(r"(?i)(?:\bid|code|\bsymbol|\bticker|\bsku|\bisbn)\b")
TAKES_NAME = re.compile(r"(?i)\bname\b")
CODE_STEMS = stems("id code")
