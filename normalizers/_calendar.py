"""What a date or time phrase says, and the days that it means when read on a given day."""

import calendar
from dataclasses import astuple, dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal

from elm.normalizers._holidays import Holiday, holiday_in

Lean = Literal["past", "near", "future"]
Edge = Literal["start", "middle", "end", "early", "late", "so far", "rest", "first half", "second half"]

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
DAY = timedelta(1)
RECENT = timedelta(days=60)
"""With nothing to say which way to look, a date that passed this recently is not taken for next year's."""


@dataclass(frozen=True)
class Length:
    """A stretch of time. Months and days follow the wall clock; seconds elapse, so daylight saving moves them."""

    months: int = 0
    days: int = 0
    seconds: float = 0
    hops: int = 0
    """How many of `weekdays` to move on: "three working days", "the Friday after"."""
    weekdays: tuple[int, ...] = ()

    def __mul__(self, n: int) -> "Length":
        return Length(self.months * n, self.days * n, self.seconds * n, self.hops * n, self.weekdays)

    def __add__(self, other: "Length") -> "Length":
        return Length(*(own + added for own, added in zip(astuple(self), astuple(other), strict=True)))

    def on(self, day: date) -> date:
        return self.after(datetime.combine(day, time(), UTC)).date()

    def after(self, moment: datetime) -> datetime:
        day = _add_months(moment.date(), self.months) + timedelta(self.days)
        step = timedelta(1 if self.hops > 0 else -1)
        weeks, hops = divmod(abs(self.hops) - 1, len(self.weekdays)) if self.hops else (0, -1)
        day += step * 7 * weeks
        for _ in range(hops + 1):
            day = next(day + step * n for n in range(1, 8) if (day + step * n).weekday() in self.weekdays)
        moved = datetime.combine(day, moment.timetz())
        return (moved.astimezone(UTC) + timedelta(seconds=self.seconds)).astimezone(moment.tzinfo)

    def isoformat(self) -> str:
        minutes, seconds = divmod(round(self.seconds, 3), 60)
        days = zip((*divmod(self.months, 12), self.days + self.hops), "YMD", strict=True)
        clock = zip((*divmod(minutes, 60), seconds), "HMS", strict=True)
        left, right = ("".join(f"{count:.12g}{unit}" for count, unit in half if count) for half in (days, clock))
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
    among: tuple[int, ...] | None = None
    """The weekdays that `nth` counts, where they are several: "the last working day"."""
    stretch: Length | None = None
    """So much from the period's start, or back from its end: "the first ten days of", "the week ending"."""
    holiday: Holiday | None = None
    week: int | None = None
    """Which week of the month or year; -1 is the last, and 0 the one that holds the day."""
    weekend: bool | None = None
    """Only the weekend of that week."""
    months: int | None = None
    """How many months it lasts from `month`: 3 for "Q2"."""
    unit: str | None = None
    """A named period: `day`, `week`, `weekend`, `month`, `quarter` or `year`."""
    step: int | None = None
    """This (0), next (1) or last (-1) of the unit, weekday or month."""
    edge: Edge | None = None
    shift: Length | None = None
    """Counted from the rest of the phrase, else from now."""
    refers: bool | None = None
    """With no day of its own, it counts from an earlier mention: "a day later", "the same time"."""
    window: Length | None = None
    """A period that starts or ends now: "the last 7 days"."""
    length: Length | None = None
    """A duration with no direction: "for 45 minutes"."""
    clock: time | None = None
    current: bool | None = None
    """With no other time to go by, it keeps the present one: "this time tomorrow"."""
    vague: bool | None = None
    """The hour may be a.m. or p.m."""
    ends_day: bool | None = None
    """True for 24:00, and False for 00:00 and 12 a.m. "Midnight" may be either."""
    part: str | None = None
    """`morning`, `afternoon`, `evening` or `night`."""
    zone: tzinfo | None = None
    unclear: bool | None = None
    """Some of its words were not understood, or name no real day or time. It has no value."""

    @property
    def names_day(self) -> bool:
        """Whether the phrase has a day or period of its own, before any shift."""
        facts = (self.year, self.month, self.day, self.weekday, self.holiday, self.week, self.unit, self.window)
        return any(fact is not None for fact in facts)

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
    if when.holiday and when.week is None and when.weekday not in (None, first.weekday()):
        raise ValueError("the holiday is on another weekday")
    if when.week is not None:
        first, last = _week(when, when.week, first, last)
    if when.stretch:
        other = when.stretch.on(first)
        first, last = (first, other - DAY) if other > first else (when.stretch.on(last + DAY), last)
    if when.among or when.weekday is not None and (first < last or not (when.day or when.holiday)):
        days = [first + timedelta(n) for n in range((last - first).days + 1)]
        days = [day for day in days if day.weekday() in (when.among or (when.weekday,))]
        nth = when.nth or 1
        if abs(nth) > len(days):
            raise ValueError("no such weekday")
        first = last = days[nth - (nth > 0)]
    if when.edge is None or first == last:
        return first, last
    if when.unit == "week" and when.edge in ("middle", "end", "early", "late") and not last - DAY <= today <= last:
        last -= timedelta(2)  # A week ends on Friday, until that has passed.
    third = timedelta((last - first).days // 3)
    middle = first.replace(day=15) if 26 < (last - first).days < 31 else first + (last - first) // 2
    edges = {"start": (first, first), "middle": (middle, middle), "end": (last, last), "rest": (today, last)}
    edges |= {"early": (first, first + third), "late": (last - third, last), "so far": (first, today)}
    half = _add_months(first, 6) if (last - first).days > 360 else first + (last - first + DAY) // 2
    return (edges | {"first half": (first, half - DAY), "second half": (half, last)})[when.edge]


def _week(when: When, week: int, first: date, last: date) -> tuple[date, date]:
    """A month's weeks count from its first day, and a year's as ISO 8601 does."""
    if week == 0:
        held = first - timedelta(bool(when.weekend))  # A Monday's weekend is the one before it.
        start = held - timedelta(held.weekday())
    elif week < 0:
        start = last - timedelta(6)
    elif (last - first).days > 360:
        start = date.fromisocalendar(first.year, week, 1)
    else:
        start = first + timedelta(7 * week - 7)
    if start > last:
        raise ValueError("no such week")
    if when.weekend:
        saturday = start + timedelta((5 - start.weekday()) % 7)
        return saturday, saturday + timedelta(1)
    return start, start + timedelta(6)


def _period(when: When, today: date, lean: Lean) -> tuple[date, date]:
    step = when.step or 0
    monday = today - timedelta(today.weekday())
    if when.month or when.holiday:
        return _yearly(when, today, lean)
    if when.day is not None:
        return (_day_of_month(when, when.day, today, lean),) * 2
    if when.year and when.unit == "day":
        return (today.replace(year=when.year),) * 2
    if when.year or when.week and not when.unit:
        ahead = (when.week or 0) - today.isocalendar().week  # In December, "week 2" is next year's.
        turn = (ahead < -39 and lean != "past") - (ahead > 39 and lean != "future")
        return _months(date(when.year or today.isocalendar().year + turn, 1, 1), 12)
    if when.window is not None:
        other = when.window.on(today)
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
            back = (today.weekday() - when.weekday) % 7 or (0 if when.step == 0 else 7)
            return (today - timedelta(back + 7 * (step == -2)),) * 2
        return (today + timedelta((when.weekday - today.weekday()) % 7),) * 2
    return (today + timedelta(step),) * 2


def _yearly(when: When, today: date, lean: Lean) -> tuple[date, date]:
    """Choose the year of a month, a date or a holiday."""
    step, reach = when.step or 0, 2 if when.holiday else 4  # Wide enough to hold a 29 February.
    years = range(today.year - reach, today.year + reach + 1)
    if when.year is not None or when.unit == "year" or when.step == 0 and lean != "future":
        year = when.year or today.year + step
        years, step = range(year, year + 1), 0
    periods = [period for year in years if (period := _in_year(when, year))]
    if step < 0 or lean == "past" and not step:
        fitting = [p for p in reversed(periods) if (p[1] < today if step else p[0] <= today)]
    else:
        earliest = today - RECENT if lean == "near" and not when.holiday else today
        fitting = [p for p in periods if (p[0] > today if step else p[1] >= earliest)]
    fitting = periods if len(years) == 1 else fitting[max(0, abs(step) - 1) :]
    if not fitting:
        raise ValueError("no such day")
    return fitting[0]


def _in_year(when: When, year: int) -> tuple[date, date] | None:
    if not when.month:
        day = when.holiday and holiday_in(when.holiday, year)
        return (day, day) if day else None
    if not when.day:
        return _months(date(year, when.month, 1), when.months or 1)
    return (date(year, when.month, when.day),) * 2 if when.day <= calendar.monthrange(year, when.month)[1] else None


def _day_of_month(when: When, day: int, today: date, lean: Lean) -> date:
    if when.unit == "month":
        return _add_months(today.replace(day=1), when.step or 0).replace(day=day)
    direction = -1 if lean == "past" else 1
    months = [_months(_add_months(today.replace(day=1), direction * distance), 1) for distance in range(3)]
    days = [first.replace(day=day) for first, last in months if day <= last.day]
    days.sort(key=lambda found: (found - today).days * direction < 0)
    for found in days:  # "Monday the 20th" is in a month whose 20th is a Monday.
        if when.weekday in (None, found.weekday()):
            return found
    raise ValueError("no such day")


def _months(first: date, count: int) -> tuple[date, date]:
    return first, _add_months(first, count) - timedelta(1)


def _add_months(day: date, count: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
