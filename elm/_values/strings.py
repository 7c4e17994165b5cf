"""Turns a span into a string: verbatim, unless the schema shows another way to write it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from elm._conversation.model import Conversation, Span
from elm._english import formats as cues
from elm._english.words import spelling_key
from elm._tools.model import Param
from elm._tools.params import fits, name_words, per_param
from elm._tools.prose import MAX_PROSE, examples
from elm._values.codes import REGIONS, Coding, coding, is_city, write_code
from elm._values.numbers import labelled
from elm._values.places import PlaceForm, place_form, write_place
from elm._values.scan import is_data, unfenced
from elm._values.value import Value
from elm.normalizers import find_numbers, parse_items, unescape, unquote, write_formula, write_lambda

PLAIN_WORDS = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[ _-][A-Za-z0-9]+){0,5}")
HOST = re.compile(r"(?:(?:[\w-]+\.)+[A-Za-z]{2,}|\d+(?:\.\d+){3})(?::\d+)?(?:[/?#]|$)", re.ASCII)
SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
SHAPES = {
    "email": r"[^@\s]+@[^@\s]+",
    "uri": r"\S+[.:/]\S+",
    "uuid": r"[0-9a-fA-F-]{32,36}",
    "ipv4": r"\d+(?:\.\d+){3}",
}


def _words(text: str) -> list[str]:
    return re.split(r"[ _-]+", text)


# Each style, what an example in it looks like, and how to write it.
STYLES: list[tuple[str, str, Callable[[str], str]]] = [
    ("upper snake", r"[A-Z0-9]+(?:_[A-Z0-9]+)+", lambda text: "_".join(_words(text)).upper()),
    ("snake", r"[a-z0-9]+(?:_[a-z0-9]+)+", lambda text: "_".join(_words(text)).lower()),
    ("kebab", r"[a-z]+(?:-[a-z]+)+", lambda text: "-".join(_words(text)).lower()),
    ("camel", r"[a-z]+(?:[A-Z][a-z]+)+", lambda text: text[0].lower() + "".join(map(_capital, _words(text)))[1:]),
    ("upper", r"[A-Z]{2,6}", str.upper),
    ("lower", "", str.lower),
]
# Tried in turn on a text that does not match the schema's pattern as it stands.
REPAIRS: list[Callable[[str], str]] = [
    str.upper,
    str.lower,
    lambda text: text.lstrip("#@"),
    lambda text: re.sub(r"[\s().-]", "", text),
    lambda text: re.sub(r"[\s-]", "", text).upper(),
    *(write for _, _, write in STYLES[:3]),
    lambda text: "#" + text,
]


def _capital(word: str) -> str:
    return word[:1].upper() + word[1:]


@dataclass(frozen=True)
class Spelling:
    """How a parameter wants its text."""

    is_free: bool = False
    offered: tuple[tuple[str, str], ...] = ()
    """The schema's own values, each after the key under which a span matches it."""
    coding: Coding | None = None
    place: PlaceForm | None = None
    formula: Callable[[str], str | None] | None = None
    style: Callable[[str], str] | None = None
    comma: str = ""
    """What separates the items of a list in one string."""
    prefix: str = ""
    """A sign that every value starts with."""
    is_numeral: bool = False
    is_code: bool = False
    """An id, a phone number or the like, which may be all digits."""
    is_hex: bool = False
    """A colour, wanted as a hex code only."""


def convert_string(param: Param, conversation: Conversation, span: Span) -> Value | None:
    """Return a span's text, written as the schema asks."""
    code = unfenced(conversation, span)
    text = conversation.text(code).strip() if code != span else unquote(conversation.text(span).strip())
    if "\\" in text and is_data(conversation, span.turn):
        text = unescape(text)
    shape = SHAPES.get(param.schema.get("format", "").replace("url", "uri"))
    if not text or (shape and (len(text) > 4000 or not re.fullmatch(shape, text))):
        return None
    if param.schema.get("format") in ("uri", "url") and (address := _absolute(text)) != text:
        return Value(address, "format") if address else None
    following = conversation.turns[span.turn].text[span.end : span.end + 40]
    value = _respelled(param, text, following) if len(text) < 500 else None
    if value and value.value != text and fits(param, value.value):
        return value
    if fits(param, text):
        return Value(text, "verbatim")
    repaired = (repair(text) for repair in REPAIRS if "pattern" in param.schema and len(text) < 80)
    return next((Value(attempt, "format") for attempt in repaired if fits(param, attempt)), None)


def _absolute(text: str) -> str | None:
    """A URI has a scheme and only ASCII, and people type a web address with neither."""
    address = "https://" + text if HOST.match(text) else text
    return quote(address, safe="%/:?#[]@!$&'()*+,;=", errors="replace") if SCHEME.match(address) else None


def is_free_text(param: Param) -> bool:
    return param.kind == "string" and spelling(param).is_free


def is_coded(param: Param) -> bool:
    """Whether a table turns names into this parameter's values."""
    return param.kind == "string" and spelling(param).coding is not None


def is_region(param: Param) -> bool:
    return param.kind == "string" and (found := spelling(param).coding) is not None and found.topic in REGIONS


def _respelled(param: Param, text: str, following: str) -> Value | None:
    wanted = spelling(param)
    if wanted.is_free:
        return None
    if wanted.prefix and re.fullmatch(r"\w[\w-]*", text):
        return Value(wanted.prefix + text, "format")
    if wanted.place and (place := write_place(wanted.place, text, following)):
        return Value(place, "place")
    key = _key(text)
    offered = next((value for known, value in wanted.offered if known == key), None)
    if not offered and (code := labelled(param, text) or (wanted.coding and write_code(wanted.coding, text))):
        is_around = wanted.coding and is_city(wanted.coding, text)
        return Value(dict(wanted.offered).get(_key(str(code)), code), "region" if is_around else "code")
    if wanted.is_hex and (digits := cues.COLOURS.get(text.lower())):
        return Value("#" + digits, "code")
    if wanted.formula and (formula := wanted.formula(text)):
        return Value(formula, "format")
    if wanted.comma and len(items := parse_items(text) or ()) > 1:
        return Value(wanted.comma.join(map(str, items)), "format")
    if not offered and (figures := _figures(text, wanted)):
        return Value(figures, "number")
    if offered:
        return Value(offered, "format")
    return Value(wanted.style(text), "format") if wanted.style and PLAIN_WORDS.fullmatch(text) else None


def _figures(text: str, wanted: Spelling) -> str:
    """Return the digits of a number in words where digits are wanted. A code may be said one digit at a time."""
    number = next(find_numbers(text), None) if wanted.is_numeral or wanted.is_code else None
    if not number or number.weak or number.unclear or (number.start, number.end) != (0, len(text)):
        return ""
    return number.figures or (str(number.value) if number.form == "words" and number.value.denominator == 1 else "")


def _key(text: str) -> str:
    """Return a text without case, separators and a plural ending."""
    key = spelling_key(text)
    return key.removesuffix("s") if len(key) > 3 else key


@per_param
def spelling(param: Param) -> Spelling:
    """Return how a parameter wants its text."""
    name, text = name_words(param), param.description[:MAX_PROSE]
    samples = [sample for sample in examples(param) if isinstance(sample, str)]
    comma = (", " if any(", " in sample for sample in samples) else ",") if cues.COMMA_SEPARATED.search(text) else ""
    if cues.FREE_TEXT.search(name) and not param.enum and not comma:
        return Spelling(is_free=True)
    place = place_form(param)
    is_formula = cues.IS_FORMULA.search(name) and cues.IS_MATHS.search(f"{name} {text} {param.tool_description}")
    return Spelling(
        offered=tuple((_key(sample), sample) for sample in samples),
        coding=None if place else coding(param),
        place=place,
        formula=_formula(name, text, samples) if is_formula else None,
        style=_style(name, text, samples),
        comma=comma,
        prefix=match[1] if (match := cues.PREFIX.search(text)) and not cues.NO_PREFIX.search(text) else "",
        is_hex=bool(cues.HEX_ONLY.search(text)) and not cues.NAMES_TOO.search(text),
        is_code=bool(
            cues.IS_CODE.search(f"{name} | {text[:80]}") or re.search(r"\\d|0-9", param.schema.get("pattern", ""))
        ),
        is_numeral=all(map(str.isdigit, samples)) if samples else bool(cues.IS_COUNT.match(name)),
    )


def _formula(name: str, text: str, samples: list[str]) -> Callable[[str], str | None]:
    shown = " ".join([*samples, *cues.AFTER_EXAMPLE.findall(text)])
    caret = "^" in shown and "**" not in shown
    stars = not re.search(r"\d[a-z]", shown)
    head = bool(re.search(r"(?:\)|y) ?=", shown)) or (not shown and cues.EQUATION in name)
    is_lambda = bool(cues.IS_LAMBDA.search(f"{text} {shown}"))

    def write(span: str) -> str | None:
        formula = write_formula(span, caret=caret, stars=stars, head=head)
        return write_lambda(formula) if formula and is_lambda else formula

    return write


def _style(name: str, text: str, samples: list[str]) -> Callable[[str], str] | None:
    """Return the style that the description names, or that two or more examples agree on."""
    for named, _, write in STYLES:
        if re.search(cues.STYLE_NAMES[named], f"{name} {text}", re.I):
            return write
    words = {sample for sample in samples if PLAIN_WORDS.fullmatch(sample)}
    if len(words) < 2 or len(words) < len(set(samples)):
        return None
    for _, shown, write in STYLES:
        shows = [bool(re.fullmatch(shown, word)) for word in words]
        # One hyphen may be English, as in "half-life"; one underscore cannot be.
        needed = len(words) if write is str.upper else 2 if "-" in write("a b") else 1
        if sum(shows) >= needed and all(write(word) == word for word in words):
            return _short_upper if write is str.upper else write
    return None


def _short_upper(text: str) -> str:
    """Raise a ticker or a code, but not the name that it stands for."""
    return text.upper() if len(text) <= 5 and text.islower() else text
