"""Words and stems, for comparing a request with a schema."""

import re
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

T = TypeVar("T")

WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*|\d+")  # Accents may be separate characters.
CAMEL = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
NOT_SPELLING = re.compile(r"[\s_]|(?<=[^\W\d])-(?=\w)")
FULL_NAME = re.compile(
    r"(?:(?:Mrs?|Ms|Mx|Miss|Dr|Prof|Sir)\.? )?+(\S+(?: [A-Z]\S*)*?) ((?:[a-z]{2,3} ){0,2}[^\s,]+?)"
    r"(?:,? (?:Jr|Sr|III?)\.?)?(?:['’]s)?"
)
"""Given names, and a family name with its particles. A title goes with neither."""
SENTENCE_END = re.compile(r"(?<=[.?!;])[\"')]?\s+(?=[^a-z])|(?<=[?!;])\s+|\n+")
QUOTED = re.compile(r"(?<!\w)(?:'[^\n]{1,300}?'|\"[^\"]{1,600}\"|`[^`]{1,300}`|“[^”]{1,600}”|‘[^\n]{1,300}?’)(?!\w)")
FOREIGN_WORDS = frozenset(
    "aber auf bitte das dem der ein eine einen für ich ist kein keine mein meine meinen nicht nie und "  # noqa: SIM905
    "avec dans des est jamais le les mes mon ne pas sur une veux de du "
    "al del el la las los mis nunca para por que un una sin il gli della di che uma não nao meu minha "
    "een geen het mijn niet naar inte ikke och jangan tidak".split()
)
"""Common function words of other languages in Latin letters, which an English vocabulary often holds whole."""
STOP_WORDS = frozenset(
    "a an and are as at be by can could do does for from i if in is it its me my of on or our please s that the "  # noqa: SIM905
    "their these this those to was we what which will with would you your".split()
)
AND = "and"
LONGEST_RESPELT = 10_000
"""A longer text, such as a pasted file, is compared as it stands."""
SURROGATE = re.compile("[\ud800-\udfff]")


def remembered_if_short(work: Callable[[str], T]) -> Callable[[str], T]:
    """Names and short texts come up again and again. A long one would only hold memory."""
    remembered = lru_cache(maxsize=4096)(work)

    @wraps(work)
    def either(text: str) -> T:
        return remembered(text) if len(text) <= 400 else work(text)

    return either


def encodable(text: str) -> str:
    """JSON can carry half of an emoji, which no tokenizer or terminal accepts. Replace it, and keep the length."""
    return SURROGATE.sub("\ufffd", text)


@remembered_if_short
def spaced(name: str) -> str:
    """Return an identifier as words: `maps.findHTTPRoute` gives `maps find HTTP Route`."""
    return " ".join(re.split(r"[\s_.]+", CAMEL.sub(" ", name))).strip()


@lru_cache(maxsize=1 << 14)
def _stem(word: str) -> str:
    if word in STOP_WORDS:
        return ""
    return word if word.isdigit() else re.sub(r"(?<=...)(ing|ies|es|ed|(?<!s)s|e|y)$", "", word)[:6]


def stem(word: str) -> str:
    """Return a crude stem, empty for a stop word."""
    return _stem(word[:24].lower())


@remembered_if_short
def stems(text: str) -> frozenset[str]:
    distinct = " ".join(set(text.split()))  # A long paste repeats itself, and splitting is far cheaper than matching.
    cut = distinct if distinct.islower() else CAMEL.sub(" ", distinct)
    return frozenset(map(stem, set(WORD.findall(cut)))) - {""}


def is_participle(word: str) -> bool:
    return word.endswith("ed")


def spelling_key(value: object) -> str:
    """Return what is left of a value without case and word separators. `A+` and `A-`, or -1 and 1, stay apart."""
    text = str(value)
    return text if len(text) > LONGEST_RESPELT else NOT_SPELLING.sub("", text.lower())


def squashed(value: object) -> str:
    """Return only the letters and digits, in lower case."""
    return _squashed(str(value))


@remembered_if_short
def _squashed(text: str) -> str:
    return text if len(text) > LONGEST_RESPELT else "".join(WORD.findall(text.lower()))
