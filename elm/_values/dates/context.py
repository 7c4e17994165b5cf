"""Completes a date or time phrase from its neighbours, earlier turns and the clock."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property

from elm._conversation.model import Conversation, Span, per_conversation
from elm._conversation.searched import searched
from elm._english import date_requests as cues
from elm._values.dates.shape import Role, spelled_layouts
from elm.normalizers._calendar import DAY, Lean, Length, When, days_of
from elm.normalizers._date_phrases import DatePhrase, find_dates

NEIGHBOURS = 8
"""How many phrases and turns away a missing day, time or year is looked for."""
DEPTH = 3
"""How long a chain of phrases that complete one another may be."""
PART_HOURS = {"morning": 9, "lunchtime": 12, "afternoon": 15, "evening": 19, "night": 21}
NIGHT = ("evening", "night")
END_OF_DAY = time(23, 59, 59)
PART_ENDS = {"morning": time(12), "lunchtime": time(14), "afternoon": time(18)}


@dataclass(frozen=True)
class Place:
    """A phrase's position in a conversation."""

    turn: int
    index: int


@dataclass(frozen=True)
class Reading:
    """The first and last moment of what a phrase names."""

    first: datetime
    last: datetime
    timed: bool
    """A time of day was given or found."""
    source: Place | None = None
    """The phrase that lent its time of day, if another did."""


class Timeline:
    """The date and time phrases of one conversation. Turns are scanned when first needed."""

    def __init__(self, conversation: Conversation) -> None:
        self.turns = conversation.turns
        self.clock = conversation.now
        self.locale = conversation.locale
        self._texts = [searched(conversation, turn) for turn in range(len(self.turns))]
        self._phrases: dict[int, list[DatePhrase]] = {}
        self._readings: dict[tuple[Place, Role, Lean | None, int], Reading | None] = {}

    def phrases(self, turn: int) -> Sequence[DatePhrase]:
        if turn not in self._phrases:
            self._phrases[turn] = find_dates(self._texts[turn], self.locale)
        return self._phrases[turn]

    def phrase(self, place: Place) -> DatePhrase:
        return self.phrases(place.turn)[place.index]

    def when(self, place: Place) -> When:
        return self.phrase(place).when

    def under(self, span: Span) -> list[Place]:
        """Return the first few phrases that a span touches."""
        phrases = self.phrases(span.turn)
        first = bisect_right(phrases, span.start, key=lambda phrase: phrase.end)
        return [Place(span.turn, i) for i in range(first, min(first + 4, len(phrases))) if phrases[i].start < span.end]

    def partner(self, place: Place) -> Place | None:
        """Return the other end of the range that a phrase belongs to."""
        phrases = self.phrases(place.turn)
        if phrases[place.index].closes:
            return Place(place.turn, place.index - 1)
        following = place.index + 1
        return Place(place.turn, following) if following < len(phrases) and phrases[following].closes else None

    def before(self, place: Place, size: int = 120) -> str:
        start = self.phrase(place).start
        return self.turns[place.turn].text[max(0, start - size) : start].lower()

    def is_change(self, place: Place) -> bool:
        """Whether the phrase replaces an earlier one: "move it from 3 to 5", "make it Friday"."""
        return cues.CHANGE.search(self._around(place)) is not None

    def _around(self, place: Place) -> str:
        phrase = self.phrase(place)
        return self.turns[place.turn].text[max(0, phrase.start - 120) : phrase.end + 40].lower()

    @cached_property
    def stated_now(self) -> datetime | None:
        """What "today is ..." makes the present, if the user or the system prompt says so."""
        for place in self._spoken():
            when = self.when(place)
            said = self.turns[place.turn].text[max(0, self.phrase(place).start - 40) : self.phrase(place).start + 5]
            is_today = cues.TODAY_IS.search(said[:-5]) or said[-5:].lower() == "today"
            if when.year and when.month and when.day and not when.unclear and is_today:
                clock = when.clock or self.clock.time()
                return datetime.combine(date(when.year, when.month, when.day), clock, when.zone or self.clock.tzinfo)
        return None

    @cached_property
    def now(self) -> datetime:
        stated = self.stated_now
        return self.clock if stated is None or stated.date() == self.clock.date() else stated

    @cached_property
    def house_layouts(self) -> tuple[str, ...]:
        """The layouts of days that the system prompt spells out: "give dates as YYYY-MM-DD"."""
        prompts = (turn.text for turn in self.turns if turn.role == "system" and "yyyy" in turn.text.lower())
        return tuple(layout for prompt in prompts for layout in spelled_layouts(prompt) if "D" in layout)

    def _spoken(self) -> Iterator[Place]:
        """Yield the phrases of user and system turns that hold a year, latest first."""
        for turn in reversed(range(len(self.turns))):
            if self.turns[turn].role in ("user", "system") and re.search(r"\d{4}", self.turns[turn].text):
                yield from (Place(turn, i) for i in reversed(range(len(self.phrases(turn)))))

    def _near(self, place: Place) -> Iterator[Place]:
        """Yield the phrases that may complete one: its own turn's, nearest first, then other turns'."""
        own = self.phrases(place.turn)
        nearby = range(max(0, place.index - NEIGHBOURS), min(len(own), place.index + NEIGHBOURS + 1))
        text = self.turns[place.turn].text

        def distance(i: int) -> tuple[bool, bool, int]:
            left, right = sorted((i, place.index))
            gap = text[own[left].end : own[right].start][:200]
            return bool(cues.BREAK.search(gap)), i > place.index, right - left

        yield from (Place(place.turn, i) for i in sorted(nearby, key=distance) if i != place.index)
        later = range(min(len(self.turns), place.turn + NEIGHBOURS) - 1, place.turn, -1)
        earlier = range(place.turn - 1, max(-1, place.turn - 2 * NEIGHBOURS), -1)
        for roles, turns in ((("user",), later), (("user", "call"), earlier), (("assistant", "tool"), earlier)):
            for turn in turns:
                if self.turns[turn].role in roles:
                    yield from (Place(turn, i) for i in range(min(NEIGHBOURS, len(self.phrases(turn)))))

    def _previous(self, place: Place) -> Iterator[Place]:
        return (p for p in self._near(place) if (p.turn, p.index) < (place.turn, place.index))

    def stated_year(self, place: Place) -> int | None:
        """Return the year that a phrase leaves out, if the user gives one elsewhere."""
        if self.stated_now:
            return None
        for other in self._near(place):
            when, role = self.when(other), self.turns[other.turn].role
            born = cues.OLD_YEAR.search(self.before(other, 30))
            if when.year and not born and (role in ("user", "call") or other.turn == place.turn):
                return when.year
        return None

    def _lean(self, place: Place, hint: Lean | None) -> Lean:
        words = self._around(place)
        if self.before(place, 10).endswith("since ") or hint == "past":
            return "past"
        return "future" if cues.FUTURE.search(words) else "past" if cues.PAST.search(words) else "near"

    def read(self, place: Place, role: Role = "", hint: Lean | None = None, depth: int = DEPTH) -> Reading | None:
        """Return what a phrase means, or None for a day that does not exist or a reference to nothing."""
        key = (place, role, hint, depth)
        if key not in self._readings:
            try:
                self._readings[key] = self._read(place, role, hint, depth) if depth >= 0 else None
            except (ValueError, OverflowError):
                self._readings[key] = None
        return self._readings[key]

    def _read(self, place: Place, role: Role, hint: Lean | None, depth: int) -> Reading | None:
        when = self.when(place)
        if when.unclear:
            return None
        if when.length or when.refers and not when.names_day:
            return self._read_reference(place, role, hint, depth)
        opener = self._opener(place, role)
        start = self.read(opener, "start", hint, depth - 1) if opener else None
        clock = self._time_of_day(place, start, depth)
        source = None
        if when.is_instant and not when.names_day and when.shift:
            moment = when.shift.after(self.now)
            return Reading(moment, moment, True)
        if when.window and when.window.seconds:
            first, last = sorted((self.now, when.window.after(self.now)))
            return Reading(first, last, True)
        if when.has_day:
            days = self._own_days(place, start, hint, clock)
            if when.stretch and when.stretch.on(days[0]) < days[0] and when.day and not role:
                days = days[1], days[1]  # As one day, "the year ending May 31" is the day that it names.
            if clock is None and (source := self._lender(place, role)):
                opener = self._opener(source, "")
                begins = self.read(opener, "start", None, depth - 1) if opener else None
                clock = self._time_of_day(source, begins, depth - 1)
            clock = clock or (self.now.time() if when.current else None)
        else:
            days = (self._borrowed_day(place, start, clock, hint, depth),) * 2
        until = END_OF_DAY if clock is None else clock
        if clock is None and when.part:
            clock, until = time(PART_HOURS[when.part]), PART_ENDS.get(when.part, END_OF_DAY)
        partner = self.partner(source or place)
        zone = self.when(source or place).zone or (partner and self.when(partner).zone) or self.now.tzinfo
        first = datetime.combine(days[0], time() if clock is None else clock, zone)
        last = datetime.combine(days[1], until, zone)
        if when.shift:
            first, last = self._shifted(place, when.shift, first, last)
        if when.edge == "end" and clock is None:
            first = last
        return Reading(first, last, clock is not None, source)

    def _shifted(self, place: Place, shift: Length, first: datetime, last: datetime) -> tuple[datetime, datetime]:
        """The weekend after a day lasts two days, and "the three days before" or "after" it reach to it."""
        when, phrase = self.when(place), self.phrase(place)
        if abs(shift.days) > 1 and not shift.hops and (when.day or when.holiday) and self.before(place, 4) == "the ":
            if shift.days < 0:
                return shift.after(first), last - DAY
            if cues.PLURAL.search(self.turns[place.turn].text, phrase.start, phrase.parts[0][1]):
                return first + DAY, shift.after(last)
        if shift.months and last - first > DAY:  # A month's last day moves to a month's last day.
            return shift.after(first), shift.after(last + DAY) - DAY
        return shift.after(first), shift.after(last) + timedelta(bool(when.weekend and shift.hops))

    def _opener(self, place: Place, role: Role) -> Place | None:
        """Return the phrase that an end must come after: "Dec 29, back Jan 3"."""
        when = self.when(place)
        if self.is_change(place) or not (self.phrase(place).closes or role == "end") or place.index == 0:
            return None
        for other in self._previous(place):
            known = self.when(other)
            if other.turn == place.turn and (known.has_day if when.has_day else known.clock is not None):
                return other
        return None

    def _read_reference(self, place: Place, role: Role, hint: Lean | None, depth: int) -> Reading | None:
        """Read "for 45 minutes", "a day later" and "same day" from the phrase that they count from."""
        when = self.when(place)
        phrase = self.phrase(place)
        is_offset = bool(cues.OFFSET.search(self.turns[place.turn].text, phrase.start, phrase.end))
        if when.clock and not is_offset and cues.FROM.search(self.turns[place.turn].text, phrase.start, phrase.end):
            if not role:
                return None  # "2 hours from 1pm" has two ends.
            is_offset = role == "end"
        if is_offset and when.shift and when.shift.seconds and (own := self._time_of_day(place, None, depth)):
            day = self._borrowed_day(place, None, own, hint, depth)  # "2 hours before 5pm"
            moment = when.shift.after(datetime.combine(day, own, when.zone or self.now.tzinfo))
            return Reading(moment, moment, True)
        ahead = when.length or self.turns[place.turn].text.endswith((*cues.ANCHORED, " from"), 0, phrase.end)
        others = list((self._near if ahead else self._previous)(place))
        others = [p for p in others if self.when(p).has_day or self.when(p).clock is not None]
        if role == "end" and not when.length and others and others[0].turn != place.turn:
            others = [p for p in others if p.turn == others[0].turn][::-1]  # An earlier call's end, not its start.
        base = self.read(others[0], "", hint, depth - 1) if others else None
        if base is None and (others or not (when.length or when.shift and not ahead)):
            return None
        if base and not base.timed and when.shift and when.shift.seconds % 86400:
            return None  # "2 hours before sunset" does not count from midnight.
        moment = base.first if base else self.now
        if move := when.length or when.shift:
            moment = move.after(moment)
        clock = self._time_of_day(place, None, depth) or (time(PART_HOURS[when.part]) if when.part else None)
        moment = datetime.combine(moment.date(), clock, when.zone or moment.tzinfo) if clock else moment
        return Reading(moment, moment, clock is not None or base is None or base.timed)

    def _own_days(
        self, place: Place, start: Reading | None, hint: Lean | None, clock: time | None
    ) -> tuple[date, date]:
        when, today, lean = self.when(place), self.now.date(), self._lean(place, hint)
        open_ended = when.year is None and when.step is None and when.unit is None and when.names_day
        if open_ended and start:
            is_again = when.weekday is not None and not (when.day or clock or when.part) and self.phrase(place).closes
            today, lean = start.first.date() + timedelta(is_again and not start.timed), "future"  # "Monday to Monday"
        elif when.year and when.year > today.year and (hint == "past" or cues.OLD_YEAR.search(self.before(place, 30))):
            said = self.turns[place.turn].text[self.phrase(place).start : self.phrase(place).end]
            is_old = when.year > today.year + 2 and re.search(rf"(?<!\d){when.year % 100}(?!\d)", said)
            when = replace(when, year=when.year - 100) if is_old and str(when.year) not in said else when  # "4/7/55"
        elif when.step == 0 and lean == "future" and cues.PAST.search(self._around(place)):
            lean = "near"  # "What did flights cost this March?"
        elif open_ended and (when.month or when.holiday):
            when = replace(when, year=self.stated_year(place))
        elif open_ended and when.day and (dated := self._dated(place)):
            month = replace(self.when(dated), year=self.when(dated).year or self.stated_year(dated))
            today, lean = days_of(month, today, lean)[0].replace(day=1), "future"
        elif open_ended and when.weekday == today.weekday() and not when.day and lean != "past":
            today += timedelta(clock is None or clock <= self.now.time())  # On a Friday, "on Friday" is the next one.
        first, last = days_of(when, today, lean)
        if open_ended and when.month and not when.year and lean == "future" and last < today:
            first, last = days_of(replace(when, year=first.year + 1), today)  # This month's first Monday has passed.
        return (first + timedelta(1),) * 2 if clock and self._is_next_day(place, clock) else (first, last)

    def _is_next_day(self, place: Place, clock: time) -> bool:
        """Whether a time falls after the day that is named with it: "Friday night at 1", "midnight tomorrow"."""
        when, opener = self.when(place), self.partner(place) if self.phrase(place).closes else None
        if clock != time() or when.part in NIGHT:
            is_under_way = (when.unit, when.step) == ("day", 0) and self.now.time() < min(clock, time(5))
            return when.part in NIGHT and clock.hour < 12 and not is_under_way
        if opener and not self.when(opener).has_day:
            return True  # "8pm to 12am on Friday"
        is_end = (not when.day or when.shift is not None) and not self.before(place, 6).endswith("since ")
        said = self.when(self._lender(place, "") or place) if when.clock is None else when
        return is_end if said.ends_day is None else said.ends_day

    def _dated(self, place: Place) -> Place | None:
        """Return the phrase that gives a lone day its month: "April 3, no, the 9th"."""
        return next((p for p in self._near(place) if self.when(p).month and not self.when(p).shift), None)

    def _borrowed_day(
        self, place: Place, start: Reading | None, clock: time | None, hint: Lean | None, depth: int
    ) -> date:
        if start:
            return start.first.date() + timedelta(clock is not None and clock <= start.first.time())
        past = self._lean(place, hint) == "past"
        for other in self._near(place):
            known = self.when(other)
            found = self.read(other, "", hint, depth - 1) if known.has_day else None
            if not found and other.turn == place.turn and (known.unclear or known.names_day and depth == DEPTH):
                raise ValueError("its day is not understood")
            if not found:
                continue
            day = found.first.date()
            if other == self.partner(place) and clock and found.timed and self._is_next_day(other, found.first.time()):
                return day - timedelta(clock > found.first.time())  # "8pm to midnight on Friday"
            if other.turn != place.turn and day < self.now.date() and not (past or self.is_change(place)):
                break
            late = found.timed and found.first.hour >= 18 or self.when(other).part == "night"
            follows = other.turn == place.turn and other.index < place.index and not self.is_change(place)
            if late and follows and clock is not None and clock.hour < 12:
                # An evening time may come between "last night" and this morning one.
                has_slept = self.when(other).clock or self.when(Place(place.turn, place.index - 1)).clock
                return day + timedelta(bool(has_slept) or clock.hour < 5)
            return day
        now = self.now.astimezone(self.when(place).zone or self.now.tzinfo)
        if clock is None:
            return now.date()
        return now.date() - timedelta(clock > now.time()) if past else now.date() + timedelta(clock < now.time())

    def _lender(self, place: Place, role: Role) -> Place | None:
        """Return a time that stands apart from its day: "on Friday, say 3pm", or "make it Friday" after "at 3pm"."""
        if self.when(place).window or self.when(place).part:
            return None
        for other in self._near(place):
            when, here = self.when(other), other.turn == place.turn
            if when.clock is None or self.turns[other.turn].role in ("assistant", "tool") and not here:
                continue
            if when.has_day and not self.is_change(place) and (here or not self._is_echo(place)):
                continue
            is_new = not (here or self.is_change(place) or self._is_echo(place))
            if is_new and self._answered(other.turn, place.turn):
                break
            partner = self.partner(other)
            if partner and (role == "end") != self.phrase(other).closes and self.when(partner).clock is not None:
                other = partner
            elif role == "end" and not here and self.turns[other.turn].role == "call":
                other = Place(other.turn, len(self.phrases(other.turn)) - 1)
            return other
        return None

    def _is_echo(self, place: Place) -> bool:
        """Whether the turn only varies the request before it: "and on Friday?", "Friday, same time"."""
        return len(self.turns[place.turn].text) < 30 or bool(self.when(place).refers)

    def _answered(self, *turns: int) -> bool:
        return any(turn.role == "call" for turn in self.turns[min(turns) : max(turns) + 1])

    def _time_of_day(self, place: Place, start: Reading | None, depth: int) -> time | None:
        """Return a phrase's own time, with a.m. or p.m. settled."""
        when = self.when(place)
        if when.unclear:
            raise ValueError("its time is not understood")
        if when.clock is None or not when.vague:
            return when.clock
        early = when.clock.replace(hour=when.clock.hour % 12)
        late = early.replace(hour=early.hour + 12)
        if when.part:
            first = int(self.phrase(place).closes)  # "9 to 12 in the morning" ends at noon.
            mornings = {"morning": range(first, 12), "lunchtime": (11,), "evening": (0,), "night": range(5)}
            return early if early.hour in mornings.get(when.part, ()) else late
        partner = self.partner(place)
        begins = start.first.time() if start and start.timed and not when.has_day else None
        if partner and partner.index < place.index and not self.when(partner).has_day and not self.is_change(place):
            begins = self._time_of_day(partner, None, depth - 1)
        if begins is not None:
            return min(early, late, key=lambda t: (_minutes(t) - _minutes(begins) - 1) % 1440)
        if (
            partner
            and partner.index > place.index
            and (end := self.when(partner)).clock
            and (end.part or not end.vague)
        ):
            until = _minutes(self._time_of_day(partner, None, depth - 1) or end.clock)
            return min(early, late, key=lambda t: (until - _minutes(t) - 1) % 1440)
        signs = (
            list(cues.HALF_OF_DAY.finditer(self.before(place, 80)))
            or list(cues.HALF_OF_DAY.finditer(self._around(place)))[:1]
        )
        if signs:
            lunch = signs[-1][0] in cues.LUNCH_WORDS and early.hour == 11
            return early if signs[-1][1] and early.hour or lunch else late
        for other in self._previous(place) if depth > 0 else ():
            if self.when(other).clock is not None and (self.is_change(place) or self._is_echo(place)):
                known = _minutes(self._time_of_day(other, None, depth - 1) or late)
                return min(late, early, key=lambda t: abs(_minutes(t) - known))
        asked = " ".join(turn.text[-200:].lower() for turn in self.turns[max(0, place.turn - 2) : place.turn])
        if self._is_echo(place) and (cue := cues.HALF_OF_DAY.search(asked)):
            return early if cue[1] else late
        today = (
            when.unit == "day" and when.step == 0 or not any(self.when(p).has_day for p in (place, *self._near(place)))
        )
        passed = today and not partner and early < self.now.time() < late and self._lean(place, None) != "past"
        return late if early.hour < 7 or passed else early


def _minutes(clock: time) -> int:
    return clock.hour * 60 + clock.minute


@per_conversation
def timeline(conversation: Conversation) -> Timeline:
    return Timeline(conversation)
