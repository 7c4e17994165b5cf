"""Gives currencies, countries, languages, states, companies and time zones as the code or name that a schema wants."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from elm._english import formats as cues
from elm._tools.model import Param
from elm._tools.params import name_words
from elm._tools.prose import MAX_PROSE, examples
from elm._values.places import largest_city
from elm.normalizers import (
    ZONES,
    Entry,
    find_country,
    find_currency,
    find_language,
    find_nationality,
    find_state,
    find_ticker,
    main_country,
)

FINDERS: dict[str, Callable[..., Entry | None]] = {
    "currency": find_currency,
    "country": find_country,
    "language": find_language,
    "state": find_state,
    "ticker": find_ticker,
}
REGIONS = ("state", "country")
TAG = re.compile(r"[a-z]{2}([-_])[A-Z]{2}")
CASHTAG = re.compile(r"\$[A-Za-z]{1,5}")
ZONE = re.compile(r"[A-Z][a-z]+/\w+")


@dataclass(frozen=True)
class Coding:
    """Which table a parameter's values come from, and how they are written."""

    topic: str
    form: str
    """"code", "long_code", "name", or empty where the user's own spelling stays."""
    is_lower: bool = False
    joiner: str = ""
    """What joins a language to its country, as in "en-US"."""


def coding(param: Param) -> Coding | None:
    """Return the coding that a parameter's name, description or examples ask for, if any."""
    name, text = name_words(param), param.description[:MAX_PROSE]
    if cues.TICKER.search(f"{name} {text[:70]}") and not cues.OR_NAME.search(text):
        return Coding("ticker", "code")
    match = cues.TOPIC.search(name) or cues.TOPIC.search(text[:70])
    if not match or cues.OTHER_SUBJECT.search(name if match.string is name else f"{name} {text[: match.end()]}"):
        return _of_enum(param)
    topic, words = match.lastgroup or "", f"{name} {text}"
    samples = [sample for sample in examples(param) if isinstance(sample, str)]
    if topic == "zone":
        return Coding(topic, "code") if "iana" in words.lower() or any(map(ZONE.match, samples)) else None
    if cues.PROGRAMMING.search(words):
        return None
    if cues.CODE_OR_NAME.search(text):
        return None
    if topic == "language" and (tag := next(filter(None, map(TAG.fullmatch, samples)), None)):
        return Coding(topic, "code", joiner=tag[1])
    is_asked = cues.ASKS_CODE.search(words) or re.search(r"\]\{[23]\}", param.schema.get("pattern", ""))
    known = [sample for sample in samples if FINDERS[topic](sample)]
    codes = [sample for sample in known if len(sample) <= 3 and sample not in ("USA", "UK")]
    if cues.ASKS_NAME.search(words) or (known and all(len(sample) > 3 for sample in known) and not is_asked):
        return Coding(topic, "name")
    if is_asked or (codes and len(codes) == len(known)) or (topic == "currency" and not known):
        asks_long = cues.ASKS_LONG.search(words) or "]{3}" in param.schema.get("pattern", "")
        is_long = topic != "state" and (asks_long or (codes and all(len(code) == 3 for code in codes)))
        return Coding(topic, "long_code" if is_long else "code", bool(codes) and all(map(str.islower, codes)))
    return Coding(topic, "") if topic in REGIONS and match.string is name else None


def _of_enum(param: Param) -> Coding | None:
    """An enum of USD and EUR is one of currencies, whatever the parameter is called."""
    is_currency = {"USD", "EUR"} & {str(member).upper() for member in param.enum}
    return Coding("currency", "code") if is_currency else None


def write_code(coding: Coding, text: str) -> str | None:
    """Return what a text names, written as the coding asks, or None if the table does not have it."""
    if len(text) > 60:
        return None
    if coding.topic == "zone":
        name = cues.ZONE_WORDS.sub("", text)
        city = None if name.lower() in ZONES or name.upper() in ("UTC", "GMT") else largest_city(name)
        return city.timezone if city else ZONES.get(name.lower())
    if coding.topic == "ticker" and CASHTAG.fullmatch(text):
        return text[1:].upper()
    entry = FINDERS[coding.topic](text, fuzzy=coding.form.endswith("code"))
    if not entry and coding.topic == "country" and coding.form:
        entry = find_nationality(text)
    if not entry and coding.topic in REGIONS:
        entry = _around_city(coding.topic, text)
    elif not coding.form or (coding.form == "name" and len(text) > 3):
        return None
    if not entry:
        return None
    written: str = getattr(entry, coding.form or "name")
    if coding.joiner and len(text) > 2 and (country := main_country(written)):
        return written + coding.joiner + country
    return written.lower() if coding.is_lower else written


def is_city(coding: Coding, text: str) -> bool:
    """Whether a text gives a state or a country only by naming a city in it."""
    return coding.topic in REGIONS and not FINDERS[coding.topic](text) and bool(_around_city(coding.topic, text))


def _around_city(topic: str, text: str) -> Entry | None:
    """Return the state or country of a well-known city."""
    city = largest_city(text) if text[:1].isupper() else None
    if not city or city.population < 100_000:
        return None
    return find_country(city.country) if topic == "country" else find_state(city.state)
