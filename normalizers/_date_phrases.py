"""Joins atoms into phrases ("next Friday at 5pm London time") and phrases into ranges."""

import re
from dataclasses import dataclass, replace
from datetime import time
from itertools import starmap

from elm.normalizers import _date_words as words
from elm.normalizers._calendar import Length, When
from elm.normalizers._date_atoms import Atom, follows
from elm.normalizers._date_extents import RELATED, RUNS_ON, whole_extent
from elm.normalizers._date_joins import GLUE, YEAR_GLUE, facts, join
from elm.normalizers._date_scan import find_atoms
from elm.normalizers._date_spelling import respell
from elm.normalizers._date_words import NOT_A_COUNT

RANGE = re.compile(
    r" ?(?:-{1,2}|~|->|→|\.\.(?!\.| )) ?"
    r"|,? (?:up )?(?:to|until|till?|'til|through|thru)(?:,? (?:and|but not) including)?(?: the)? "
    r"|(?<=[-:]\d\d)/|(?<=\dz)/"
)
LIST = re.compile(r",? (?:and|or|&)(?: the)? |, ?")
HOUR_CUE = (
    r"at|@|by|around|until|till?|before|after|from|since|between|make (?:it|that)|try|say|about|meant?|no,?"
    r"|(?:alarms?|reminder|meeting|call|appointment|schedule|scheduled|set|it|one) for"
    r"|(?:move|push|change|reschedule|shift|switch) .{0,25}to"
)
DAY_CUE = r"^|on|the|\d\d?(?: to| and| until| till)?"
COUNTS_FROM = (" of ", " of the ", " since ", " since the ", " form ", " pre ", " pre-", " post ", " post-")
MOVED = r"(?:move|push|change|reschedule|shift|switch) .{0,25}from"
HEADCOUNT = r"(?:table|party|room|seats?|tickets?|reservation|booking|dinner|lunch|enough|serves?) for"


@dataclass(frozen=True)
class DatePhrase:
    """One point or period in time, as written."""

    start: int
    end: int
    when: When
    parts: tuple[tuple[int, int], ...]
    """The spans of its pieces, such as the day and the time."""
    closes: bool = False
    """It ends a range that the phrase before it opens."""


def find_dates(text: str, locale: str = "en_US") -> list[DatePhrase]:
    """Return the date, time and duration phrases of a text, in order, in linear time."""
    respelled = respell(text.translate(words.FOLD), locale.partition("_")[0])
    folded = respelled.text
    atoms = _read_numbers(folded, list(find_atoms(folded, locale)))
    groups: list[tuple[DatePhrase, bool]] = []
    for atom in atoms:
        if groups and atom.start < groups[-1][0].end:
            continue  # Part of a zone, such as the 2 of "UTC+2".
        phrase, weak = DatePhrase(atom.start, atom.end, atom.when, ((atom.start, atom.end),)), atom.weak
        last, doubtful = groups[-1] if groups else (None, False)
        if last and (both := join(folded, Atom(last.start, last.end, last.when, doubtful), atom)):
            groups.pop()
            phrase = DatePhrase(last.start, atom.end, both, last.parts + phrase.parts)
            weak = weak and doubtful and not _is_sure(both)
        groups.append((_with_zone(folded, phrase, atom), weak))
    phrases, original = _whole(folded, _link(folded, groups)), respelled.original
    return [DatePhrase(*original(p.start, p.end), p.when, tuple(starmap(original, p.parts)), p.closes) for p in phrases]


def _with_zone(folded: str, phrase: DatePhrase, last: Atom) -> DatePhrase:
    """Take in the zone after a time. One that stands off from it must end its clause: not "3pm, UK sales call"."""
    when = phrase.when
    named = words.ZONE.match(folded, last.end) if when.clock or when.part or when.edge == "end" else None
    if not (named and (zone := words.zone(named))) or when.zone:
        return phrase
    is_sure = (
        last.when.clock
        and named[0][0] != ","
        or len(named[0].strip(", ")) > 2
        or NOT_A_COUNT.match(folded, named.end())
    )
    return replace(phrase, end=named.end(), when=replace(when, zone=zone)) if is_sure else phrase


def _is_sure(when: When) -> bool:
    """Whether two doubtful atoms vouch for each other: "May 2024", "mid May", "the first Monday of the month"."""
    period = when.month or when.year or when.unit
    part = when.edge or when.nth or when.week or when.unit or when.stretch
    return bool(when.month and when.year or period and part or when.day and when.weekday is not None)


def _whole(folded: str, phrases: list[DatePhrase]) -> list[DatePhrase]:
    """Mark the phrases that were read only in part, and widen them to all their words."""
    found: list[DatePhrase] = []
    for i, phrase in enumerate(phrases):
        limits = found[-1].end if found else 0, phrases[i + 1].start if i + 1 < len(phrases) else len(folded)
        start, end = whole_extent(folded, phrase.start, phrase.end, phrase.when, limits)
        unclear = phrase.when.unclear or (start, end) != (phrase.start, phrase.end)
        is_last = NOT_A_COUNT.match(folded, end) is not None
        while found and _runs_on(folded[found[-1].end : start], found[-1].when, phrase.when, unclear, is_last):
            start, unclear = found.pop().start, True
        if unclear:
            phrase = DatePhrase(start, end, replace(phrase.when, unclear=True), ((start, end),), phrase.closes)
        found.append(phrase if found else replace(phrase, closes=False))
    return found


def _runs_on(gap: str, before: When, after: When, unclear: bool, is_last: bool) -> bool:
    """Whether two phrases are pieces of one that was not understood, as in "the weekend nearest to Easter"."""
    # In "Friday before 5pm" and "next week after Tuesday", the second phrase is only a limit.
    is_unplaced = facts(before).keys() <= {"weekday", "unit", "part"} and after.has_day and after.clock is None
    if before.length:
        is_day = not before.length.seconds and (after.day or after.holiday or after.unit == "day" and gap != " of ")
        return not after.length and bool(RELATED.fullmatch(gap) or gap == " into " or is_day and gap in COUNTS_FROM)
    has_lost_its_day = before.month and not (before.day or before.year) and after.length and gap == " "  # "May 3 hours"
    if has_lost_its_day or is_last and _is_one_mention(gap, before, after):
        return True
    is_open = before.shift and before.refers and not (before.names_day or before.clock) and gap in (" the ", " ")
    is_near = (
        not gap or RUNS_ON.fullmatch(gap) or (after.is_instant or after == words.FIXED["today"]) and gap == " from "
    )
    is_unread = (before.unclear or unclear) and is_near or is_unplaced and RELATED.fullmatch(gap)
    return gap in (" of ", " of the ") or bool(is_open or is_unread)


def _is_one_mention(gap: str, before: When, after: When) -> bool:
    """Whether two pieces that could not be joined stand too close to be two mentions."""
    if after.length:  # "8 pm and 15 minutes"
        return bool(gap == " and " and before.clock and 0 < after.length.seconds < 3600)
    if gap in (" in ", " during "):  # "A Friday in June"
        return before.names_day and after.names_day and not after.clock
    if gap == " the ":  # "Saturday the week after"
        return (
            before.weekday is not None
            and after.shift is not None
            and abs(after.shift.days) == 7
            and not after.names_day
        )
    if gap == " " and before.vague and after.clock in (time(), time(12)) and not (after.vague or after.has_day):
        return True  # "12:30 midnight"
    # "This month last year", "an hour from now tomorrow"
    is_timed = any(a.is_instant and a.shift != Length() and not a.refers for a in (before, after))
    is_other_day = any(a.names_day and (a.unit, a.step) != ("day", 0) for a in (before, after))
    return gap == " " and bool(before.unit and after.unit and before.unit != after.unit or is_timed and is_other_day)


def _gap(pattern: re.Pattern[str], folded: str, left: Atom | DatePhrase, right: Atom | DatePhrase) -> bool:
    return pattern.fullmatch(folded, left.end, right.start) is not None


def _read_numbers(folded: str, atoms: list[Atom]) -> list[Atom]:
    """Make each bare number an hour or a day where its neighbours say so, and drop the rest."""
    for i in reversed(range(len(atoms) - 1)):  # "3 to 5pm", "3-7 March", "7 in the morning"
        atom, after = atoms[i : i + 2]
        if atom.number is None or follows(folded, atom.start, HEADCOUNT):
            continue
        listed = _gap(LIST, folded, atom, after) and (after.number is not None or after.start - atom.end > 2)
        if listed or _gap(RANGE, folded, atom, after):
            if after.when.clock is not None and (atom.number <= 12 or follows(folded, atom.start, "from|between")):
                atoms[i] = _hour(folded, atom)
            elif after.when.day and not after.when.year and not after.weak and folded[after.start].isdigit():
                atoms[i] = replace(atom, when=_day_beside(after.when, atom.number, 0 if listed else -1), weak=False)
            elif after.number is not None and not listed and _stands_alone(folded, after):
                dated = (
                    i > 0
                    and (atoms[i - 1].when.has_day or atoms[i - 1].when.part)
                    and _gap(GLUE, folded, atoms[i - 1], atom)
                )
                dated = dated or any(a.when.has_day and _gap(GLUE, folded, after, a) for a in atoms[i + 2 : i + 3])
                if dated or follows(folded, atom.start, "from|at|hours|work|make it"):
                    atoms[i] = _hour(folded, atom)
        elif after.when.unit == "month" and after.start == atom.end + 1 and follows(folded, atom.start, DAY_CUE):
            atoms[i] = replace(atom, when=When(day=atom.number), weak=False)
        elif after.when.part and _gap(GLUE, folded, atom, after):
            atoms[i] = _hour(folded, atom)
    for i, atom in enumerate(atoms):  # "8:30 to 5", "March 3-7", "tomorrow 9", "at 7"
        if atom.number is None or not atom.weak:
            continue
        before = atoms[i - 1] if i else Atom(0, 0, When())
        linked = _gap(RANGE, folded, before, atom) or _gap(LIST, folded, before, atom)
        after = atoms[i + 1] if i + 1 < len(atoms) else Atom(0, 0, When())
        in_year = after.when.year and not after.when.month and _gap(YEAR_GLUE, folded, atom, after)
        timed = _gap(GLUE, folded, atom, after) and _is_time(after.when)
        if _is_day_number(folded, before, atom, timed):
            atoms[i] = replace(atom, when=When(day=atom.number), weak=False)
            continue
        dashed = folded[before.end : atom.start] == "-" and before.when.day and not before.when.year
        if not (_stands_alone(folded, atom) or in_year or dashed):
            continue
        if linked and before.when.day and before.when.clock is None and not before.weak:
            way = int(_gap(RANGE, folded, before, atom) and not follows(folded, before.start, MOVED))
            first = When(before.when.year, before.when.month, before.when.day)
            atoms[i] = replace(atom, when=_day_beside(first, atom.number, way), weak=False)
        elif (
            (linked and before.when.clock is not None)
            or (i > 1 and atoms[i - 2].when.clock and after.when.has_day and _gap(RANGE, folded, before, atom))
            or (_takes_hour(before) and folded[before.end : atom.start] == " ")
            or (atom.start == 0 and (len(folded) < 16 or any(a.when.part for a in atoms[1:3])))
            or follows(folded, atom.start, HOUR_CUE)
        ):
            atoms[i] = _hour(folded, atom)
    return [atom for atom in atoms if atom.number is None or not atom.weak]


def _day_beside(when: When, day: int, way: int) -> When:
    """Return the day that comes before (-1) or after (1) another. "May 30-2" ends in June."""
    if not (when.month and when.day and (day - when.day) * way < 0):
        return replace(when, day=day or None)
    years, month = divmod(when.month - 1 + way, 12)
    return replace(when, year=when.year and when.year + years, month=month + 1, day=day or None)


def _takes_hour(atom: Atom) -> bool:
    """Whether a number right after an atom is an hour, as in "sat 9", but not in "the first one"."""
    is_day = atom.when.has_day and not (atom.when.months or atom.weak and atom.when.weekday is None)
    return is_day or bool(atom.when.part)


def _is_time(when: When) -> bool:
    return when.clock is not None and not when.has_day


def _is_day_number(folded: str, before: Atom, atom: Atom, timed: bool) -> bool:
    """Whether a bare number is a day of the month: "Friday 20", "Tuesday 3 at 2pm", "on the 27"."""
    gap, number = folded[before.end : atom.start], atom.number or 0
    if not (number and (timed or _stands_alone(folded, atom) or folded.startswith(" of ", atom.end))):
        return False
    if before.when.weekday is not None and gap in (" ", ", ", " the "):
        ranged = RANGE.match(folded, atom.end)
        return gap == " the " or not ranged and (timed or number > 12)
    is_cued = folded[atom.start].isdigit() and follows(folded, atom.start, "on the")
    return is_cued and not folded.startswith(" of ", atom.end)


def _stands_alone(folded: str, atom: Atom) -> bool:
    return NOT_A_COUNT.match(folded, atom.end) is not None and not re.match(r"-\w", folded[atom.end : atom.end + 2])


def _hour(folded: str, atom: Atom) -> Atom:
    if atom.number is None or atom.number > 24:
        return atom
    vague = 1 <= atom.number <= 12 and folded[atom.start] != "0"
    return replace(atom, when=When(clock=time(atom.number % 24), vague=vague or None), weak=False)


def _is_overnight(start: When, end: When) -> bool:
    """The day of "10pm to 2am on Friday" may be that of either end."""
    is_firm = end.names_day and not (start.vague or end.vague or end.part)
    return bool(is_firm and start.clock and end.clock and time() < end.clock < start.clock)


def _link(folded: str, groups: list[tuple[DatePhrase, bool]]) -> list[DatePhrase]:
    """Mark ranges, share what their ends have in common, and drop weak phrases that nothing vouches for."""
    phrases = [phrase for phrase, _ in groups]
    keep = [not weak for _, weak in groups]
    for i in reversed(range(1, len(phrases))):
        left, right = phrases[i - 1 : i + 1]
        listed = _gap(LIST, folded, left, right)
        between = any(follows(folded, start, "between(?: the)?") for start, _ in left.parts)
        ranged = _gap(RANGE, folded, left, right) or listed and between
        if not (ranged or listed) or left.when.length or right.when.length:
            continue
        alike = facts(left.when).keys() & facts(right.when).keys()
        if alike and (keep[i - 1] or keep[i] or ranged and not (left.when.day or left.when.clock)):
            keep[i - 1] = keep[i] = True
        lone = left.when.day if not left.when.month and left.when.weekday is None else None
        if lone and right.when.day:  # "the 3rd to the 7th of March"
            month = _day_beside(right.when, lone, -ranged).month
            phrases[i - 1] = left = replace(left, when=replace(left.when, month=month))
        if left.when.month and right.when.month and right.when.year and not left.when.year:
            wraps = ranged and left.when.month > right.when.month  # "Dec 28 to Jan 3, 2025"
            phrases[i - 1] = replace(left, when=replace(left.when, year=right.when.year - wraps))
        shared = right.when.unit == ("year" if left.when.month else "month" if lone else "week")
        if shared and alike & {"month", "day", "weekday"} and not (left.when.unit or left.when.year or left.when.step):
            # "March and April of last year", "Monday to Wednesday next week"
            own, other = ((p.when.month or 0, p.when.day or 0, p.when.weekday or 0) for p in (left, right))
            step = -1 + (right.when.step or 0) if ranged and own > other else right.when.step
            phrases[i - 1] = replace(left, when=replace(left.when, unit=right.when.unit, step=step))
        if ranged and _is_time(left.when) and _is_overnight(left.when, right.when):
            phrases[i - 1], right = (replace(p, when=replace(p.when, unclear=True)) for p in (left, right))
        phrases[i] = replace(right, closes=ranged and keep[i - 1])
    for i in range(1, len(phrases)):  # "Next Thursday or Friday"
        first, second = phrases[i - 1].when, phrases[i].when
        is_bare = second.step is None and not (second.unit or second.day or second.shift or second.month)
        is_later = first.weekday is not None and first.weekday < (second.weekday or 0) and first.unit in (None, "week")
        if is_bare and is_later and not first.month and _gap(LIST, folded, phrases[i - 1], phrases[i]):
            phrases[i] = replace(phrases[i], when=replace(second, unit=first.unit, step=first.step))
    return [phrase for phrase, kept in zip(phrases, keep, strict=True) if kept]
