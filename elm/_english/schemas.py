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
LABEL_WORDS = stems("name title label subject summary topic")
STANDING_WORDS = stems("default current main primary own active")
OWNERS = _words("owner org organization namespace")
OPERATIONS = _words("action command operation op method mode")
CATEGORY = re.compile(r"(?i)(?:type|kind|category|class|genre|style)s?$")
ORIGINS = _words("from source src origin start base departure old min lower sell pickup")
GOALS = _words("to target dest destination end arrival new max upper buy dropoff")
LOOK_UP = stems("get find search look lookup list retrieve fetch query resolve show check read view")
CALCULATE = stems("calculate calc compute convert estimate predict solve analyze")

READS = _words(
    "get find fetch retrieve lookup look describe calculate calc compute estimate predict solve analyze analyse "
    "inspect compare explain recommend suggest browse"
)
MAY_READ = _words("list search query show check read view count return convert average forecast status info history")
"""These are nouns too, or start a verb that acts: `check_in`, `shopping_list_add`."""
DESTROYS = _words(
    "delete remove drop purge wipe erase destroy clear empty truncate trash discard cancel terminate revoke kill ban "
    "close reset overwrite replace uninstall void pay buy sell purchase charge refund transfer withdraw checkout wire "
    "donate bid unlock disarm"
)
ACTS = _words(
    "add create make insert update set edit modify change write put post send reply forward move rename copy upload "
    "import start stop run execute restart turn switch toggle open lock enable disable book reserve schedule submit "
    "save store mark assign invite share publish apply approve reject archive restore merge play pause sync "
    "register subscribe unsubscribe append patch upsert complete place resolve"
)
MONEY = _words("money payment payments funds cash payout")
NOT_READING = _words("in out off and or")


def effect(name: str, description: str) -> Effect:
    """Return what a tool plainly does. A product's name may come before the verb, and so may its object."""
    words = spaced(name.replace("-", " ")).lower().split()
    told = _base_forms(spaced(description[:60]).lower().split()[:1])
    verbs = [word for word in words if word in READS | MAY_READ | ACTS | DESTROYS] or list(told)
    if not verbs:
        return "acts"
    after = words[words.index(verbs[0]) + 1 :] if verbs[0] in words else []
    changes = {*verbs, *told} & (ACTS | DESTROYS)
    if verbs[0] in READS and not NOT_READING.intersection(after[:1]) and not (changes and {"and", "or"} & {*after}):
        return "reads"
    if verbs[0] in MAY_READ and not changes and not NOT_READING.intersection(after[:1]):
        return "reads"
    return "destroys" if changes & DESTROYS or MONEY.intersection(words) else "acts"


def _base_forms(words: Iterable[str]) -> list[str]:
    known = READS | MAY_READ | ACTS | DESTROYS
    forms = (
        form
        for word in words
        for form in (word, word[:-1], word[:-2], word[:-3] + "y")
        if word[-1:] == "s" or form == word
    )
    return [form for form in forms if form in known][:1]


def leading_verb(name: str) -> str:
    words = spaced(name.replace("-", " ")).lower().split() or [""]
    return next((word for word in words if word in READS | MAY_READ | ACTS | DESTROYS), words[0])
