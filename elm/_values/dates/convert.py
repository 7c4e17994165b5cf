"""Proposes date and time spans, and gives each the one value that a parameter asks for."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from elm._conversation.model import Conversation, Span
from elm._english import date_requests as cues
from elm._tools.model import Param
from elm._values.dates.context import END_OF_DAY, Place, Reading, Timeline, timeline
from elm._values.dates.shape import DATE, LOCAL, Role, Shape, choose_layout, shape_of
from elm._values.value import Value
from elm.normalizers._calendar import When
from elm.normalizers._date_formats import has_day, has_time, write_moment
from elm.normalizers._date_phrases import DatePhrase
from elm.normalizers._date_words import is_day_first, year

LONGEST = 120
"""No date or range takes more characters."""
TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.Z+-]+")
SHORT_YEAR = re.compile(r"(?<=['’])(?<!\w.)\d\d(?![\w'’])")
ISO_DURATION = re.compile(r"P(?=T?\d)(?:\d+[YMWD])*(?:T(?:[\d.]+[HMS])+)?")


def temporal_spans(conversation: Conversation, turn: int) -> Sequence[Span]:
    """Return a turn's date and time phrases, their ranges, and the days and times inside them."""
    found: set[tuple[int, int]] = set()
    phrases = timeline(conversation).phrases(turn)
    for i, phrase in enumerate(phrases):
        found.add((phrase.start, phrase.end))
        if phrase.closes:
            found.add((phrases[i - 1].start, phrase.end))
        if phrase.when.shift and phrase.when.clock is None:
            continue  # The "yesterday" of "the day before yesterday" is no use.
        for (_, end), (start, _) in zip(phrase.parts, phrase.parts[1:], strict=False):
            found.update(((phrase.start, end), (start, phrase.end)))
    return [Span(turn, start, end) for start, end in sorted(found)]


def is_temporal(param: Param) -> bool:
    """Whether a parameter takes a date, a time, a part of one, or an ISO 8601 duration."""
    return shape_of(param) is not None


def convert_temporal(param: Param, conversation: Conversation, span: Span) -> Value | None:
    """Return what a span means for a parameter, or None if it is not the kind of date or time that is asked for."""
    shape = shape_of(param, is_day_first(conversation.locale))
    if shape is None or not 0 < span.end - span.start <= LONGEST:
        return None
    line, text = timeline(conversation), conversation.text(span)
    if not shape.stated and DATE in shape.layouts and line.house_layouts:
        shape = replace(shape, layouts=line.house_layouts, stated=True)
    places = line.under(span)
    value = _convert(shape, line, places, span) if places and _is_covered(line, places, span) else None
    if shape.layouts == ("YYYY",) and len(text) == 2 and SHORT_YEAR.match(line.turns[span.turn].text, span.start):
        value = str(year(text))
    if value is None and is_unread(param, conversation, span):
        return None
    if value is None and (not shape.stated and param.kind == "string" or _is_ready(shape, text)):
        if not all(_is_whole(line.phrase(place), span) for place in places if not shape.stated):
            return None
        value = text  # With no layout, a tool may well take "the 2019 season" or "latest".
    if value is None:
        return None
    if param.kind in ("integer", "number"):
        return Value(int(value), "number" if value == text else "date")
    return Value(value, "verbatim" if value == text else "date")


def is_unread(param: Param, conversation: Conversation, span: Span) -> bool:
    """Whether a field such as `day` or `hour` would take its number from a phrase that was not understood."""
    shape, line = shape_of(param), timeline(conversation)
    is_field = shape is not None and shape.layouts[0] in ("M", "D", "H", "m")
    return is_field and any(line.when(place).unclear for place in line.under(span))


def unread_temporal(param: Param, conversation: Conversation, span: Span) -> tuple[Value, str] | None:
    """Return the phrase under a span and why it has no value, if it was not understood or names no real day."""
    if not is_temporal(param) or span.end - span.start > LONGEST:
        return None
    line = timeline(conversation)
    for place in line.under(span):
        phrase = line.phrase(place)
        is_void = (phrase.when.names_day or phrase.when.clock is not None) and not line.read(place)
        if phrase.when.unclear or is_void or _has_unread_time(line, place) or _has_unread_zone(line, place):
            said = conversation.text(Span(span.turn, phrase.start, phrase.end))
            return Value(said, "verbatim"), f"{said!r} is not understood as a date or time"
    return None


def _has_unread_time(line: Timeline, place: Place) -> bool:
    text, end = line.turns[place.turn].text, line.phrase(place).end
    is_last = place.index + 1 == len(line.phrases(place.turn))
    following = cues.UNREAD_TIME.match(text, end) or is_last and cues.UNREAD_HOUR.match(text, end)
    return bool(following or cues.UNREAD_TIME_BEFORE.search(line.before(place, 48)))


def _has_unread_zone(line: Timeline, place: Place) -> bool:
    phrase = line.phrase(line.partner(place) or place) if not line.phrase(place).closes else line.phrase(place)
    following = cues.UNREAD_ZONE.match(line.turns[place.turn].text, phrase.end)
    is_named = following or cues.UNREAD_ZONE_BEFORE.search(line.before(place, 12))
    return bool(is_named and phrase.when.clock and not phrase.when.zone)


def _is_covered(line: Timeline, places: list[Place], span: Span) -> bool:
    text, position = line.turns[span.turn].text, span.start
    for phrase in map(line.phrase, places):
        if phrase.start > position and not cues.FILLER.fullmatch(text[position : phrase.start]):
            return False
        position = phrase.end
    return cues.FILLER.fullmatch(text[position : span.end]) is not None


def _is_whole(phrase: DatePhrase, span: Span) -> bool:
    return not phrase.when.unclear or span.start <= phrase.start and phrase.end <= span.end


def _is_ready(shape: Shape, text: str) -> bool:
    """Whether a text that is no phrase is already a value, as a Unix time or a month's number is."""
    if shape.layouts == ("P",):
        return ISO_DURATION.fullmatch(text) is not None
    digits = {"X": (9, 13), "x": (12, 13), "YYYY": (1, 4), **dict.fromkeys("MDHm", (1, 2))}.get(shape.layouts[0])
    return digits is not None and text.isdecimal() and digits[0] <= len(text) <= digits[1]


def _convert(shape: Shape, line: Timeline, places: list[Place], span: Span) -> str | None:
    pieces = [
        part for place in places for part in line.phrase(place).parts if part[0] < span.end and span.start < part[1]
    ]
    edges = [span.start, span.end, *(edge for part in pieces for edge in part)]
    said = line.turns[span.turn].text[min(edges) : max(edges)]  # The "Friday" of "Good Friday" is no value.
    if any(line.when(place).unclear for place in places):
        return None
    if shape.layouts == ("P",):
        length = line.when(places[0]).length or line.when(places[0]).shift
        return length.isoformat() if length and len(places) == 1 and "-" not in length.isoformat() else None
    if len(places) == 1 and line.when(places[0]) in shape.offered:
        return shape.offered[line.when(places[0])]
    if shape.joiner:
        first = _write(shape, line, _choose(line, places, "start"), "start")
        last = _write(shape, line, _choose(line, places, "end"), "end")
        return first and last and first + shape.joiner + last
    place = _choose(line, places, shape.role)
    if not shape.stated and (TIMESTAMP.fullmatch(said) or not _is_absolute(shape, line, place)):
        return said
    return _write(shape, line, place, shape.role)


def _choose(line: Timeline, places: list[Place], role: str) -> Place:
    """Return the phrase that a span stands for: of a range, the end that the parameter names."""
    first, last = places[0], places[-1]
    lengths = [place for place in places if line.when(place).length]
    if lengths and len(places) == 2:  # "11pm for 90 minutes"
        return lengths[0] if role == "end" else first if last in lengths else last
    if role == "end" and (stay := _length_of(line, last)):
        return stay
    partner = line.partner(last)
    opener = min(first, partner or first, key=lambda place: place.index)
    if line.is_change(last) and line.before(opener).endswith("from "):
        return last  # "Move it from 3 to 5" is no range, but "make it 3 to 5" is.
    if partner and role:
        return max(last, partner, key=lambda p: p.index * (1 if role == "end" else -1))
    return last if role == "end" else first


def _length_of(line: Timeline, place: Place) -> Place | None:
    """Return the length that makes a phrase a start: "July 15 for 5 days", "a 45 minute call at 3pm"."""
    phrase, text = line.phrase(place), line.turns[place.turn].text
    if line.partner(place) or phrase.when.length or cues.LIMIT.search(line.before(place, 20)):
        return None
    others = [(i, p) for i, p in enumerate(line.phrases(place.turn)[: place.index + 3]) if i != place.index]
    for i, other in reversed(others[-4:]):
        if length := other.when.length:
            joined = i == place.index + 1 and text[phrase.end : other.start].strip(", ") == "for"
            fitting = phrase.when.clock is not None if length.seconds else phrase.when.names_day
            if i and other.end + 1 == phrase.start and line.when(Place(place.turn, i - 1)).clock:
                return Place(place.turn, i)  # "9am for an hour tomorrow"
            if joined and (fitting or len(others) > 1) or fitting and len(others) == 1:
                return Place(place.turn, i)
    return None


def _is_absolute(shape: Shape, line: Timeline, place: Place) -> bool:
    """With no stated layout, only what needs no clock is rewritten."""
    when = line.when(place)
    if shape.layouts != (DATE,) and when.clock is None and not when.day:
        return False
    if line.stated_now and when.has_day and (when.day or not (when.month or when.year or when.weekday is not None)):
        return when.unit in (None, "day") and not when.window
    partner = line.partner(place)
    month = when.month or (partner and line.when(partner).month)
    return bool(when.day and month and (when.year or line.stated_year(place)))


def _write(shape: Shape, line: Timeline, place: Place, role: Role) -> str | None:
    when = line.when(place)
    reading = line.read(place, role, shape.lean)
    if reading is None or when.length and role != "end":
        return None
    partner = line.partner(place)
    dated = when.has_day or bool(when.refers or when.length or partner and line.when(partner).has_day)
    layout = choose_layout(shape, day=dated or _mentions_day(line, place), clock=reading.timed)
    is_period = not role and "D" in layout and reading.last - reading.first > timedelta(2)
    if is_period and cues.UNREAD_DAY.search(line.before(place, 24)) or not _suffices(when, reading, layout, dated):
        return None
    if not role and reading.last.year - reading.first.year > 8 and when.stretch:
        return None  # A decade has two ends, and is no one year.
    if has_time(layout) and not reading.timed and _has_unread_time(line, place):
        return None
    is_zoned = has_time(layout) and (shape.utc or layout in ("X", "x") or "Z" in layout)
    if is_zoned and _has_unread_zone(line, reading.source or place):
        return None
    moment = reading.last if role == "end" else reading.first
    if (outside := cues.OUTSIDE.search(line.before(place, 24))) and outside.lastgroup == role and not when.edge:
        is_long = reading.last - reading.first > timedelta(1)  # "After Friday" is commonly meant to take Friday in.
        moment = reading.last if role == "start" and is_long else reading.first
    if role == "end" and shape.exclusive and moment.time() == END_OF_DAY and has_time(layout):
        moment += timedelta(seconds=1)
    if layout == LOCAL and when.zone is not None and not shape.stated:
        layout += "Z"
    if not shape.stated and not reading.timed:
        layout = DATE
    return _format(moment, layout, shape, keep_z=line.turns[place.turn].text[line.phrase(place).end - 1] in "Zz")


def _mentions_day(line: Timeline, place: Place) -> bool:
    return any(phrase.when.has_day for phrase in line.phrases(place.turn)[max(0, place.index - 4) : place.index + 5])


def _suffices(when: When, reading: Reading, layout: str, dated: bool) -> bool:
    """Whether a phrase says the kind of thing that a layout shows: a time alone is no date, nor a day a time."""
    if not has_day(layout):
        return reading.timed and (
            when.clock is not None or when.is_instant or bool(when.part or when.length or when.refers)
        )
    if layout in ("M", "D", "YYYY"):
        own = {"M": when.month, "D": when.day, "YYYY": when.year}[layout]
        return bool(own or when.unit or when.holiday or when.shift or when.weekday is not None)
    return dated or has_time(layout)


def _format(moment: datetime, layout: str, shape: Shape, *, keep_z: bool) -> str | None:
    try:
        # The round trip moves a time that daylight saving skips to the one that the clock then shows.
        moment = moment.astimezone(UTC).astimezone(UTC if shape.utc and has_time(layout) else moment.tzinfo)
        text = write_moment(moment, layout)
    except (ValueError, OverflowError, OSError):
        return None
    return text.replace("+00:00", "Z") if keep_z or shape.utc else text
