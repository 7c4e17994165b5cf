"""When two neighbouring pieces are one phrase, and what they then say together."""

import re
from dataclasses import replace
from typing import Any

from elm.normalizers import _date_words as words
from elm.normalizers._calendar import Length, When
from elm.normalizers._date_atoms import Atom
from elm.normalizers._date_words import NOT_A_COUNT

_LINKS = "at|on|in|of|the|@|around|about|approximately|exactly|early|late|by|from|between|starting|for|sharp"
GLUE = re.compile(rf"(?:'s|\)|[.,])? {{0,3}}\(?(?:(?:{_LINKS}) ?){{0,3}}")
YEAR_GLUE = re.compile(r"[-/]|[.,]? ?(?:(?:of|in)(?: the year)? )?")
SIGNS = {" plus ": 1, " + ": 1, "+": 1, " minus ": -1, " less ": -1}
UNLIKELY_HOURS: dict[str | None, range] = {"morning": range(13, 24), "afternoon": range(12), "evening": range(5, 12)}
BESIDE = re.compile(r" (on or )?(?:(after|following)|before|preceding|prior to|ahead of) (?:the )?")


def facts(when: When) -> dict[str, Any]:
    return {name: value for name, value in vars(when).items() if value is not None}


def join(folded: str, first: Atom, second: Atom) -> When | None:
    """Return what two pieces say together, if they stand together and say different things."""
    left, right, gap = first.when, second.when, folded[first.end : second.start]
    side = BESIDE.fullmatch(gap)
    is_weekend = left == words.FIXED["weekend"]
    is_counted = is_weekend or facts(left).keys() - {"nth"} in ({"weekday"}, {"among"})
    if side and is_counted and right.names_day and not right.shift:  # "The Friday after Christmas"
        # The count starts a day early where the day itself may be meant, or may be the Sunday of the weekend.
        early = -bool(side[1]) or int(is_weekend and not side[2])
        hops = Length(0, early, 0, abs(left.nth or 1), (5,) if is_weekend else left.among or (left.weekday or 0,))
        return replace(right, shift=hops * (1 if side[2] else -1), refers=True, weekend=is_weekend or right.weekend)
    is_chained = facts(left).keys() == {"shift", "refers"} and gap in (" ", " the ") and not right.names_day
    if is_chained and left.shift and right.shift and not (left.shift.hops or right.shift.hops):
        return replace(right, shift=left.shift + right.shift)  # "The day after the day after"
    is_minus = gap == "-" or gap == " - " and not first.start  # Within a sentence, a spaced dash is a pause.
    sign = -1 if is_minus and left in (words.FIXED["today"], words.FIXED["now"]) else SIGNS.get(gap)
    if right.length and sign and (left.names_day or left.clock is not None or left.shift == Length()):
        shift = right.length * sign  # "today plus 5 days"
        return replace(
            left, shift=shift, refers=not left.shift or None, unclear=left.shift not in (None, Length()) or None
        )
    if left == words.FIXED["today"] and gap == " in " and facts(right).keys() == {"year"}:
        return replace(left, year=right.year)  # "This day in 1969"
    if left.length or right.length or not _stand_together(folded, first, second):
        return None
    left, right = _adjusted(left, right, gap)
    both = _counted(When(**(facts(left) | facts(right))))
    clashes = (
        facts(left).keys() & facts(right).keys() - {"refers", "unclear"},
        both.window,
        both.unit == "day" and (both.month or both.year or both.day or both.holiday),
        both.unit in ("week", "weekend") and (both.day or both.holiday),
        both.day and not both.month and (both.unit in ("quarter", "year") or both.edge),
        both.day and both.months or both.holiday and (both.month or both.day or both.edge == "end"),
        both.weekday is not None and both.month and not (both.day or both.nth or both.week or both.stretch),
        both.year and not (both.month or both.edge or both.holiday or both.week or both.nth or both.stretch),
        left.is_instant and not left.refers or right.is_instant,
        left.names_day and right.shift and right.refers,
    )
    return None if any(clashes) else both


def _stand_together(folded: str, first: Atom, second: Atom) -> bool:
    left, right, gap = first.when, second.when, folded[first.end : second.start]
    if left.edge and gap == "-" or left.weekday is not None and right.unit == "week" and gap == " from ":
        return True
    abbreviated = folded.endswith((*words.WEEKDAY_NUMBERS, *words.MONTH_NUMBERS), 0, first.end)
    counts = not (NOT_A_COUNT.match(folded, second.end) or folded.startswith(" of ", second.end))
    apart = (
        not (YEAR_GLUE if right.year and not right.month else GLUE).fullmatch(gap),
        "." in gap and not (abbreviated and (right.year or right.day)),
        left.names_day and right.names_day and re.search("from|between|for|by|start", gap),
        second.weak and right.clock is not None and gap.strip(", "),
        first.weak and left.clock is not None and gap not in (" ", " on "),
        second.weak and right.day and not right.month and counts,
    )
    return not any(apart)


def _adjusted(left: When, right: When, gap: str) -> tuple[When, When]:
    """Return two pieces as each reads beside the other."""
    if right == When(unit="weekend") and gap == " " and (left.day or left.holiday):
        return left, When(week=0, weekend=True)  # "Labor Day weekend"
    is_today = left in (words.FIXED["today"], words.FIXED["same day"])
    if is_today and gap == " " and right.step and right.unit in ("week", "month", "year") and len(facts(right)) == 2:
        return left, When(shift=words.UNITS[right.unit] * right.step)  # "This day next month"
    if left.day and left.day <= 5 and left == When(day=left.day) and right.weekday is not None and gap == " ":
        return left, replace(right, unclear=True)  # "The third Friday" is not the 3rd.
    if left.day and left.month and right.weekday is not None:
        return left, replace(right, step=None)
    named = left.weekday is not None and left.unit in (None, "day") or left.unit == "day" and right.month
    named = named or left.unit == "week" and not left.edge and gap in (" on ", " on the ")
    if right.day and named and not left.month and left.week is None:
        return replace(left, unit=None, step=None), right  # "Next Friday, June 30": the date says it all.
    return left, right


def _counted(when: When) -> When:
    """In "Friday in two weeks" the shift picks the week, and in "Monday, 4 days from now" the two must agree."""
    is_at_odds = when.clock and not when.vague and when.clock.hour in UNLIKELY_HOURS.get(when.part, ())
    if is_at_odds or when.edge == "middle" and when.stretch:
        return replace(when, unclear=True)
    if when.current and when.unit in ("week", "month", "year") and when.weekday is None and not when.month:
        # "This time next week" is one day of it.
        return replace(when, unit=None, step=None, shift=words.UNITS[when.unit] * (when.step or 0))
    months = when.shift.months if when.shift and when.shift == Length(when.shift.months) else 0
    if months and when.day and when.refers is None and not (when.year or when.unit or when.step):
        unit, size = ("year", 12) if when.month else ("month", 1)  # "May 5, two years ago"
        return replace(when, shift=None, unit=unit, step=months // size, unclear=bool(months % size) or when.unclear)
    if when.weekday is None or not when.shift or when.refers is not None or when.unit or when.step or when.day:
        return when
    if when.shift != Length(days=when.shift.days):
        return replace(when, unclear=True)
    weeks, days = divmod(when.shift.days, 7)
    return replace(when, shift=None, unit="day" if days else "week", step=when.shift.days if days else weeks)
