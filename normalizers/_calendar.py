"""What a date or time phrase says, and the days that it means when read on a given day."""

import calendar
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal

Lean = Literal["past", "near", "future"]

MONTHS = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
RECENT = timedelta(days=60)
"""With nothing to say which way to look, a date that passed this recently is not taken for next year's."""


@dataclass(frozen=True)
class Length:
    """A stretch of time. Months and days follow the wall clock; seconds elapse, so daylight saving moves them."""

    months: int = 0
    days: int = 0
    seconds: float = 0

    def __neg__(self) -> "Length":
        return Length(-self.months, -self.days, -self.seconds)

    def after(self, moment: datetime) -> datetime:
        moved = datetime.combine(_add_months(moment.date(), self.months) + timedelta(self.days), moment.timetz())
        return (moved.astimezone(UTC) + timedelta(seconds=self.seconds)).astimezone(moment.tzinfo)

    def isoformat(self) -> str:
        minutes, seconds = divmod(round(self.seconds), 60)
        days = zip((*divmod(self.months, 12), self.days), "YMD", strict=True)
        clock = zip((*divmod(minutes, 60), seconds), "HMS", strict=True)
        left, right = ("".join(f"{count}{unit}" for count, unit in half if count) for half in (days, clock))
        return f"P{left}T{right}" if right else f"P{left or 'T0S'}"


@dataclass(frozen=True)
class When:
    """The facts that a phrase states; every other field is None."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    nth: int | None = None
    """Which such weekday of the month; -1 is the last."""
    unit: str | None = None
    """A named period: `day`, `week`, `weekend`, `month`, `quarter` or `year`."""
    step: int | None = None
    """This (0), next (1) or last (-1) of the unit, weekday or month."""
    edge: Literal["start", "end"] | None = None
    shift: Length | None = None
    """Counted from the rest of the phrase, else from now."""
    refers: bool | None = None
    """With no day of its own, it counts from an earlier mention: "a day later", "the same time"."""
    window: Length | None = None
    """A period that starts or ends now: "the last 7 days"."""
    length: Length | None = None
    """A duration with no direction: "for 45 minutes"."""
    clock: time | None = None
    vague: bool | None = None
    """The hour may be a.m. or p.m."""
    part: str | None = None
    """`morning`, `afternoon`, `evening` or `night`."""
    zone: tzinfo | None = None

    @property
    def names_day(self) -> bool:
        """Whether the phrase has a day or period of its own, before any shift."""
        return any(x is not None for x in (self.year, self.month, self.day, self.weekday, self.unit, self.window))

    @property
    def has_day(self) -> bool:
        return self.names_day or self.shift is not None

    @property
    def is_instant(self) -> bool:
        """Whether a shift fixes the time of day too: "now", "in 20 minutes"."""
        return self.shift is not None and (self.shift == Length() or self.shift.seconds != 0)


def days_of(when: When, today: date, lean: Lean = "near") -> tuple[date, date]:
    """Return the first and last day that a phrase names, before its shift. Raises ValueError for 30 February."""
    first, last = _period(when, today, lean)
    if when.weekday is not None and when.day is None and first != last:
        matches = [
            first + timedelta(n) for n in range((when.weekday - first.weekday()) % 7, (last - first).days + 1, 7)
        ]
        if not matches or (when.nth or 0) > len(matches):
            raise ValueError("no such weekday")
        first = last = matches[-1 if when.nth == -1 else (when.nth or 1) - 1]
    if when.edge == "end":
        first = last = last - timedelta(2 if when.unit == "week" and first != last else 0)  # A week ends on Friday.
    return (first, first) if when.edge == "start" else (first, last)


def _period(when: When, today: date, lean: Lean) -> tuple[date, date]:
    step = when.step or 0
    monday = today - timedelta(today.weekday())
    if when.month is not None:
        return _in_month(when, when.month, today, lean)
    if when.day is not None:
        return (_day_of_month(when, when.day, today, lean),) * 2
    if when.year is not None:
        return date(when.year, 1, 1), date(when.year, 12, 31)
    if when.window is not None:
        other = _add_months(today, when.window.months) + timedelta(when.window.days, when.window.seconds)
        return min(today, other), max(today, other)
    if when.unit in MONTHS_IN:
        size = MONTHS_IN[when.unit]
        return _months(_add_months(date(today.year, today.month - (today.month - 1) % size, 1), step * size), size)
    if when.unit in ("week", "weekend"):
        step = -1 if when.step is None and lean == "past" and when.unit == "weekend" else step
        return monday + timedelta(7 * step + 5 * (when.unit == "weekend")), monday + timedelta(7 * step + 6)
    if when.unit is None and when.weekday is not None:
        if step > 0:  # "Next Friday" is the Friday of next week.
            return (monday + timedelta(7 * step + when.weekday),) * 2
        if step < 0 or lean == "past":
            return (today - timedelta((today.weekday() - when.weekday) % 7 or (0 if when.step == 0 else 7)),) * 2
        return (today + timedelta((when.weekday - today.weekday()) % 7),) * 2
    return (today + timedelta(step),) * 2


def _in_month(when: When, month: int, today: date, lean: Lean) -> tuple[date, date]:
    years = range(today.year - 4, today.year + 5)  # Wide enough to hold a 29 February.
    if when.year is not None or when.unit == "year" or when.step == 0:
        year = when.year or today.year + (when.step or 0)
        years = range(year, year + 1)
    periods = [
        (date(year, month, when.day),) * 2
        if when.day
        else _months(date(year, month, 1), 1 + 2 * (when.unit == "quarter"))
        for year in years
        if (when.day or 1) <= calendar.monthrange(year, month)[1]
    ]
    if not periods:
        raise ValueError("no such day")
    if when.step == -1 or lean == "past" and when.step != 1:
        return next((p for p in reversed(periods) if (p[1] < today if when.step else p[0] <= today)), periods[0])
    earliest = today - RECENT if lean == "near" else today
    return next((p for p in periods if (p[0] > today if when.step else p[1] >= earliest)), periods[-1])


def _day_of_month(when: When, day: int, today: date, lean: Lean) -> date:
    if when.unit == "month":
        return _add_months(today.replace(day=1), when.step or 0).replace(day=day)
    direction = -1 if lean == "past" else 1
    for distance in range(3):
        first, last = _months(_add_months(today.replace(day=1), direction * distance), 1)
        if day <= last.day and (first.replace(day=day) - today).days * direction >= 0:
            return first.replace(day=day)
    raise ValueError("no such day")


def _months(first: date, count: int) -> tuple[date, date]:
    return first, _add_months(first, count) - timedelta(1)


def _add_months(day: date, count: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
