"""Writes places as "City, State" or "City, Country" where a schema asks for that form."""

import re
from dataclasses import dataclass

from elm._english import formats as cues
from elm._tools.model import Param
from elm._tools.params import name_words
from elm._tools.prose import MAX_PROSE, examples
from elm.normalizers import City, find_cities, find_country, find_state, fold

PAIR = re.compile(r"([A-Z][\w .'-]{1,30}), ?([A-Z][\w .]{1,30})")
REGION_AFTER = re.compile(r", ([A-Z][\w.]*)( [A-Z]\w+)?")
HOME_ADVANTAGE = 3
"""Where a schema asks for a state, a US town is meant even if a foreign namesake is this many times larger."""


@dataclass(frozen=True)
class PlaceForm:
    """How a parameter wants a city written."""

    state: str
    """"code", "name", or empty where even a US city takes its country."""
    country: str
    """"code", "name", or empty where a city outside the US stands alone."""
    asks_country: bool
    samples: tuple[str, ...]


def place_form(param: Param) -> PlaceForm | None:
    """Return the form that the description or its examples ask for, if any."""
    text = param.description[:MAX_PROSE]
    asked = {word.lower() for match in cues.ASKS_REGION.findall(text) for word in match}
    if not asked and not cues.IS_PLACE.search(f"{name_words(param)} {text}"):
        return None
    samples = [match for sample in examples(param) if (match := PAIR.fullmatch(str(sample)))]
    states = [match[2] for match in samples if find_state(match[2])]
    countries = [match[2] for match in samples if not find_state(match[2]) and find_country(match[2])]
    if not (asked or states or countries) or cues.STREET.search(text):
        return None
    is_named = bool(states) and all(len(state) > 2 for state in states) and not cues.ABBREVIATED.search(text)
    state = ("name" if is_named else "code") if states or asked & {"state", "province"} else ""
    is_coded = any(len(name) == 2 and name != cues.UNCODED for name in countries) or cues.COUNTRY_CODE in text.lower()
    country = "" if cues.BARE_CITY.search(text) or not (asked or countries) else "code" if is_coded else "name"
    return PlaceForm(state, country, bool(countries) or "country" in asked, tuple(match[0] for match in samples))


def write_place(form: PlaceForm, text: str, following: str) -> str | None:
    """Return a place in the form asked for. `following` is the text after it, which may name its region."""
    if len(text) > 60:
        return None
    after = REGION_AFTER.match(following)
    for spelled in (*((text + after[0], f"{text}, {after[1]}") if after else ()), text):
        if place := _complete(form, spelled):
            return place
    return None


def largest_city(text: str, *, home: int = 1) -> City | None:
    """Return the city that a name most likely means. `home` weights those of the US."""
    return max(
        find_cities(text), key=lambda city: city.population * (home if city.country == "US" else 1), default=None
    )


def _complete(form: PlaceForm, text: str) -> str | None:
    is_region = find_country(text) or (find_state(text) and fold(text) not in cues.CITY_BEFORE_STATE)
    if not is_region or fold(text) in cues.CITY_BEFORE_REGION:
        city = largest_city(text, home=HOME_ADVANTAGE if form.state else 1)
        if city:
            rivals = (other for other in find_cities(text) if other is not city and other.country == city.country)
            return None if any(2 * other.population > city.population for other in rivals) else _write(form, text, city)
    for joint in cues.BEFORE_REGION.finditer(text):
        name, region = text[: joint.start()], text[joint.end() :].partition(",")[0]
        state, country = find_state(region), find_country(region)
        if not (state or country) or (region in cues.NOT_REGIONS):
            continue
        inside = [
            city
            for city in find_cities(name)
            if city.state == (state.code if state else region.upper()) or (country and city.country == country.code)
        ]
        if inside:
            return _write(form, name, max(inside, key=lambda city: city.population))
        if state and not country and "," in joint[0] and form.state:  # A town too small for the table.
            return f"{name}, {state.code if form.state == 'code' else state.name}"
    return None


def _write(form: PlaceForm, name: str, city: City) -> str:
    for sample in form.samples:
        if city in find_cities(sample.partition(",")[0]) and _region(form, city) == sample.partition(",")[2].strip():
            return sample
    # The user's own name for a city stays, unless it is a nickname or in another script.
    if fold(name) == fold(city.name) or len(name) < 4 or not name.isascii() or fold(city.name).startswith(fold(name)):
        is_spelled = fold(name) == fold(city.name) and not name.islower()
        name = name if is_spelled else city.name.replace("York City", "York")  # GeoNames adds what addresses omit.
    region = _region(form, city)
    return f"{name}, {region}" if region else name


def _region(form: PlaceForm, city: City) -> str:
    if form.state and city.state and (city.country == "US" or not form.asks_country):
        state = find_state(city.state) if form.state == "name" else None
        return state.name if state else city.state
    country = find_country(city.country)
    if not form.country or not country:
        return ""
    everyday = {"GB": "UK", "US": "USA"}.get(country.code, country.name)
    return country.code if form.country == "code" else everyday
