"""Dates and times as people say them. Every part of a phrase gives the whole phrase's value, or none."""

import random
import re
from datetime import date, datetime, timedelta

import pytest
from date_reading import CLOCK, DAY, LOCAL, MOMENT, NOW, heard, offered, read, table, within
from oracle import Oracle, function
from wordings import TEXTS, wordings

from elm import Selector, Span
from elm._candidates.model import Need
from elm.normalizers import find_dates
from elm.normalizers._date_spelling import LOOKALIKES


def values(*args, **options):
    return set(within(*args, **options).values())


def pointed(text, schema, name="when"):
    """Return what every run of words gives when a judge points at it. Only the embedded judge can, hence `Need`."""
    need, words = Need(*heard(text, schema, name)), list(re.finditer(r"\w+", text))
    spans = [Span(0, first.start(), last.end()) for i, first in enumerate(words) for last in words[i:]]
    return {found.value for span in spans for found in need.read(span, "mention", is_stated=True) if not found.problem}


def check(text, schema, expected, **options):
    assert values(text, schema, **options) == ({expected} if expected else set())
    assert expected is None or read(text, schema, **options) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    table("""
due [Aug-14-2027] | 2027-08-14
due [2027/Aug/14] | 2027-08-14
due [14.Aug.2027] | 2027-08-14
due [Sep-23-20] | 2020-09-23
[31/Oct/74] | 1974-10-31
[14april 2015] | 2015-04-14
[14th April 15] | 2015-04-14
[10 / 1 / 2018] | 2018-10-01
[2016 10 16] | 2016-10-16
for [Apr/17] | 2026-04-17
on [April twenty two] | 2026-04-22
on [twenty two April] | 2026-04-22
born [4 July nineteen eighty eight] | 1988-07-04
[May twenty twenty twenty seven] | 2027-05-20
[June first two thousand and nine] | 2009-06-01
[the third of May nineteen oh five] | 1905-05-03
[Friday, 3 May 2030] | 2030-05-03
[3 May 2030 (Friday]) | 2030-05-03
on [Friday 20] | 2026-03-20
on [Monday the 20th] | 2026-04-20
[Thursday the twenty sixth] | 2026-03-26
[Thu 19th] | 2026-03-19
on [the 27] | 2026-03-27
for [Friday, 2 days from now] | 2026-03-06
due [Monday 5 days from today] | 2026-03-09
[Friday in two weeks] | 2026-03-20
[Tuesday two weeks ago] | 2026-02-17
[a week on Friday] | 2026-03-13
[Friday week] | 2026-03-13
[a week tomorrow] | 2026-03-12
[two days from tomorrow] | 2026-03-07
[two Sundays from now] | 2026-03-15
[three weeks back] | 2026-02-11
[in 3 business days] | 2026-03-09
[in 20 working days] | 2026-04-01
[in two weeks' time] | 2026-03-18
[in one hundred and twenty days] | 2026-07-02
[Friday after next] | 2026-03-20
[the Monday before last] | 2026-02-23
[last week's Sunday] | 2026-03-01
[the 10th day of next month] | 2026-04-10
[the first week of June, on the Tuesday] | 2026-06-02
[Tuesday of the week of June 10] | 2026-06-09
[the second last Friday of May] | 2026-05-22
[the first Monday of next month] | 2026-04-06
[the last Friday of the month] | 2026-03-27
[the third Tuesday after Christmas 2014] | 2015-01-13
[the Friday before May 4] | 2026-05-01
[the last day of the year] | 2026-12-31
[mid-October] | 2026-10-15
[the middle of next week] | 2026-03-11
by [EOM] | 2026-03-31
due [next 2nd of February] | 2027-02-02
on [last May 5th] | 2025-05-05
[three days before Easter] | 2026-04-02
I want [Good Friday] off | 2026-04-03
[Easter Monday 2030] | 2030-04-22
[Labor Day weekend] | 2026-09-05
[Sunday from last week] | 2026-03-01
[the first of the month] | 2026-04-01
[the 3d of May] | 2026-05-03
[Jan, 5 2027] | 2027-01-05
[Black Friday] | 2026-11-27
[last Thanksgiving] | 2025-11-27
[Memorial Day next year] | 2027-05-31
[St. Patrick's Day] | 2026-03-17
[New Year's Eve] | 2026-12-31
[Chinese New Year 2027] | 2027-02-06
[the night before Christmas] | 2026-12-24
[next Tusday] | 2026-03-10
[Febuary 3 2027] | 2027-02-03
[tomorrow] 2 adults | 2026-03-05
room 12 [tomorrow] | 2026-03-05
cancel MP-2201 [today] | 2026-03-04
call Marcy on [Friday] | 2026-03-06
[February 30 at 3pm] | -
[Friday, 3 days from now] | -
[Marhc 5 at 3pm] | -
[nxet Friday] | -
[twnety second of May] | -
[a few days before Christmas] | -
[the 45th of March 2027] | -
[the fifth Monday of April] | -
[the second Sunday] | -
[the third Friday] | -
[the 100th day of 2027] | -
[the summer of 2027] | -
[May 3 20277] | -
"""),
)
def test_days(text, expected):
    check(text, DAY, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    table("""
an alarm for [10 to 6 in the morning] | 05:50
at [25 to 8 am] | 07:35
at [10 to 6] | 17:50
[quarter past noon] | 12:15
[a quarter to midnight] | 23:45
[twenty after 3pm] | 15:20
[20 minutes past 3pm] | 15:20
[half past seven o'clock] | 19:30
[seventeen minutes to nine pm] | 20:43
dinner table for [8ish] | 20:00
at [7ish in the morning] | 07:00
[7:30-ish pm] | 19:30
[noonish] | 12:00
[9h15] | 09:15
[3 in the AM] | 03:00
[this morning @ 11] | 11:00
[7 thirty pm] | 19:30
at [nine oh five] | 21:05
at [fourteen thirty] | 14:30
at [oh eight hundred hours] | 08:00
[1140 a.m.] | 11:40
[eight tonight] | 20:00
[in 1h30] | 11:30
[in 1/2 an hour] | 10:30
[in 1 and a 1/2 hours] | 11:30
[in 2 more minutes] | 10:02
[at the moment] | 10:00
[qaurter past 3pm] | -
at [seven thrity pm] | -
at [7:75 pm] | -
[in 2-3 hours] | -
[in an hour and fifteen] | 11:15
"""),
)
def test_times(text, expected):
    check(text, CLOCK, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    table("""
[Tuesday 17 at 2pm] | 2026-03-17T14:00:00-04:00
[Tuesday 10 at 2pm] | 2026-03-10T14:00:00-04:00
[March twelfth ten thirty] | 2026-03-12T10:30:00-04:00
[May ninth eleven forty-five] | 2026-05-09T11:45:00-04:00
[tomorrow 7.30] | 2026-03-05T07:30:00-05:00
[this time tomorrow] | 2026-03-05T10:00:00-05:00
at [this time next week] | 2026-03-11T10:00:00-04:00
[first thing tomorrow] | 2026-03-05T09:00:00-05:00
[Monday early in the morning] | 2026-03-09T09:00:00-04:00
[20260314T170000Z] | 2026-03-14T17:00:00Z
[tomorrow lunchtime] | 2026-03-05T12:00:00-05:00
[Tue, 03 Mar 2026 10:00:00 +0100] | 2026-03-03T10:00:00+01:00
[Tue Mar 3 10:00:00 2026] | 2026-03-03T10:00:00-05:00
a taxi [right now] | 2026-03-04T10:00:00-05:00
on February 30 remind me at [3pm] | -
"""),
)
def test_moments(text, expected):
    check(text, MOMENT, expected)


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    table("""
para [mañana] | es-ES | 2026-03-05 00:00
[pasado mañana a las 5 de la tarde] | es-ES | 2026-03-06 17:00
[mañana por la mañana] | es-MX | 2026-03-05 09:00
[el próximo viernes] | es-ES | 2026-03-13 00:00
[hace 3 días] | es-ES | 2026-03-01 00:00
[15 de marzo a las 17:30] | es-ES | 2026-03-15 17:30
[demain à 9h15] | fr-FR | 2026-03-05 09:15
[vendredi prochain] | fr-FR | 2026-03-13 00:00
[1er mai 2027] | fr-FR | 2027-05-01 00:00
[Übermorgen um 15 Uhr] | de-DE | 2026-03-06 15:00
[morgen um halb 9] | de-DE | 2026-03-05 08:30
[domani alle 18:00] | it-IT | 2026-03-05 18:00
[5 марта 2027] | ru-RU | 2027-03-05 00:00
[明日]の天気 | ja-JP | 2026-03-05 00:00
[tomorrow at 9am] | de-DE | 2026-03-05 09:00
[Mother's Day] | en-GB | 2026-03-15 00:00
[Mother's Day] | en-US | 2026-05-10 00:00
[Thanksgiving] | en-CA | 2026-10-12 00:00
"""),
)
def test_locales(text, locale, expected):
    check(text, LOCAL, expected, locale=locale)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    table("""
[tomorrow] | 2026-03-05 00:00 | 2026-03-05 23:59
[tomorrow morning] | 2026-03-05 09:00 | 2026-03-05 12:00
[2025Q4] | 2025-10-01 00:00 | 2025-12-31 23:59
[the third quarter of last year] | 2025-07-01 00:00 | 2025-09-30 23:59
[the first half of 2027] | 2027-01-01 00:00 | 2027-06-30 23:59
[year to date] | 2026-01-01 00:00 | 2026-03-04 23:59
[the rest of the month] | 2026-03-04 00:00 | 2026-03-31 23:59
for [3-10 July], 2 adults | 2026-07-03 00:00 | 2026-07-10 23:59
[week 23] | 2026-06-01 00:00 | 2026-06-07 23:59
[the last three days of March] | 2026-03-29 00:00 | 2026-03-31 23:59
[the last week of September] | 2026-09-24 00:00 | 2026-09-30 23:59
[the first weekend in May] | 2026-05-02 00:00 | 2026-05-03 23:59
[the week after next] | 2026-03-16 00:00 | 2026-03-22 23:59
[late April] | 2026-04-21 00:00 | 2026-04-30 23:59
[May twenty twenty seven] | 2027-05-01 00:00 | 2027-05-31 23:59
[March to June last year] | 2025-03-01 00:00 | 2025-06-30 23:59
[Monday to Thursday next week] | 2026-03-09 00:00 | 2026-03-12 23:59
[Friday at 10am], 45 minutes | 2026-03-06 10:00 | 2026-03-06 10:45
a two hour workshop [tomorrow at 3pm] | 2026-03-05 15:00 | 2026-03-05 17:00
a 30 minute slot [tomorrow] | 2026-03-05 00:00 | 2026-03-05 23:59
book it for [10 to 11am] tomorrow | 2026-03-05 10:00 | 2026-03-05 11:00
"""),
)
def test_two_ends(text, start, end):
    assert (read(text, LOCAL, "timeMin"), read(text, LOCAL, "timeMax")) == (start, end)


def test_with_no_layout_a_name_stays_whole():
    assert values("I want [Good Friday] off", {}, "date") == {"Good Friday"}


def test_the_system_prompt_may_give_the_layout():
    prompt = {"role": "system", "content": "Write dates as DD/MM/YYYY."}
    assert read("due [Friday]", {}, "due", before=[prompt]) == "06/03/2026"


def test_a_due_date_in_iso_format_keeps_its_time():
    assert read("[Friday at 9am]", {"description": "In ISO format"}, "dueDate") == "2026-03-06T09:00:00"


def test_a_field_of_an_end_object_is_an_end():
    end = {"type": "object", "properties": {"dateTime": {"type": "string", **LOCAL}}}
    found = Selector([function("add", end=end)], judge=Oracle({})).candidates("today 3 to 5pm", "add", now=NOW)
    assert found == {("end", "dateTime"): ["2026-03-04 17:00"]}


def test_an_exclusive_end_is_the_next_midnight():
    schema = MOMENT | {"description": "Upper bound (exclusive)"}
    assert read("[tomorrow]", schema, "timeMax") == "2026-03-06T00:00:00-05:00"


@pytest.mark.parametrize("year", ["2025", "of last year"])
def test_months_share_their_year(year):
    assert values(f"for [Jan, May and August] {year}", {"description": "YYYY-MM"}) == {"2025-01", "2025-05", "2025-08"}


def test_a_phrase_that_is_not_understood_is_proposed_with_its_problem():
    found = offered("pay rent, due February 30 at 3pm", DAY, "due")
    assert {candidate.problem for candidate in found} == {"'February 30 at 3pm' is not understood as a date or time"}


@pytest.mark.parametrize(
    "text",
    ["a pulse between 135 and 152", "mark the first one as read", "rgb 255,120,0", "at 6 atm.", "a pin at 47.25, 8.5"],
)
def test_other_numbers_are_no_times(text):
    assert find_dates(text) == []


SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
SMALL = f"{SMALL} seventeen eighteen nineteen".split()
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth"}
IRREGULAR |= {"twelve": "twelfth", "twenty": "twentieth", "thirty": "thirtieth"}


def spoken(n, rng):
    return SMALL[n] if n < 20 else TENS[n // 10 - 2] + (rng.choice(" -") + SMALL[n % 10] if n % 10 else "")


def two_digits(n, rng):
    return f"oh {SMALL[n]}" if n < 10 else spoken(n, rng)


def said_day(day, rng):
    nth = re.sub(r"\w+$", lambda word: IRREGULAR.get(word[0], word[0] + "th"), spoken(day.day, rng))
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10 * (day.day // 10 != 1), "th")
    number = rng.choice([day.day, f"{day:%d}", f"{day.day}{suffix}", nth, spoken(day.day, rng)])
    year = rng.choice([day.year, f"{spoken(day.year // 100, rng)} {two_digits(day.year % 100, rng)}"])
    month, gap = day.strftime(rng.choice(["%B", "%b"])), rng.choice("-/. ")
    forms = [f"{month} {number}, {year}", f"{number} {month} {year}", f"the {nth} of {month} {year}"]
    forms += [gap.join(order) for order in ((month, f"{day:%d}", f"{day:%Y}"), (f"{day:%d}", month, f"{day:%Y}"))]
    return rng.choice(["", "", f"{day:%A}, ", f"{day:%a} "]) + rng.choice(forms)


def said_time(moment, rng):
    hour, minute = moment.hour % 12 or 12, moment.minute
    half = rng.choice([" am", " a.m.", " in the morning"] if moment.hour < 12 else [" pm", " PM", " p.m."])
    hours = rng.choice([hour, spoken(hour, rng)])
    forms = [f"{moment:%H:%M}" * (not 9 < moment.hour < 13), f"{hour}:{minute:02}{half}", f"{hour}.{minute:02}{half}"]
    forms += [f"{moment.hour}h{minute:02}", f"{hours} {two_digits(minute, rng)}{half}"]
    if minute <= 30:
        forms.append(f"{rng.choice([minute, spoken(minute, rng)])} past {hours}{half}")
    elif hour < 11:
        forms.append(f"{rng.choice([60 - minute, spoken(60 - minute, rng)])} minutes to {hour + 1}{half}")
    return rng.choice([form for form in forms if form])


def slip(text, rng):
    """Swap, double or drop a letter of one word, but not so as to make an ordinary word."""
    word = rng.choice(list(re.finditer("[A-Za-z]{4,}", text)) or [None])
    if word is None:
        return text
    i = rng.randrange(word.start() + 1, word.end() - 1)
    slipped = text[:i] + rng.choice([text[i + 1] + text[i], text[i] * 2 + text[i + 1], text[i + 1]]) + text[i + 2 :]
    return text if LOOKALIKES.intersection(re.findall("[a-z]+", slipped.lower())) else slipped


def said_moments(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        day = date(rng.choice([*range(1950, 2000), *range(2001, 2040)]), 1, 1) + timedelta(rng.randrange(365))
        moment = datetime(day.year, day.month, day.day, rng.randrange(24), rng.randrange(1, 60))
        yield rng, f"{said_day(day, rng)} at {said_time(moment, rng)}", f"{moment:%Y-%m-%d %H:%M}"


def test_any_said_moment_is_read_back_from_any_of_its_parts():
    found = [(text, pointed(f"on {text} please", LOCAL), value) for _, text, value in said_moments(1, 60)]
    assert [(text, got) for text, got, value in found if got != {value}] == []


def test_a_mistyped_moment_is_never_another_one():
    slipped = [(slip(text, rng), value) for rng, text, value in said_moments(2, 100)]
    found = [(text, pointed(f"on {text} please", LOCAL) - {value}) for text, value in slipped]
    assert [(text, wrong) for text, wrong in found if wrong] == []


def test_no_run_of_words_gives_another_value_when_pointed_at():
    rows = random.Random(5).sample([row for row in wordings("dates") if row.sign != "!"], 300)
    found = [(row.said, pointed(row.said, TEXTS[row.param], row.param) - {*row.values}) for row in rows]
    assert [(said, others) for said, others in found if others] == []


@pytest.mark.parametrize(("text", "expected"), [("2 days before May 9", {7}), ("2 days either side of May 9", set())])
def test_a_field_takes_no_number_out_of_a_phrase(text, expected):
    assert pointed(text, {"type": "integer", "description": "1-31"}, "day") == expected


def test_a_length_moves_a_day_or_a_time_by_all_of_itself():
    rng, noon = random.Random(3), datetime(2026, 6, 10, 12)
    for _ in range(12):
        hundreds, rest, sign = rng.randint(1, 5), rng.randint(1, 99), rng.choice([1, -1])
        count = 100 * hundreds + rest
        said = rng.choice(
            [count, f"{hundreds} hundred and {rest}", f"{SMALL[hundreds]} hundred, uh, {spoken(rest, rng)}"]
        )
        way, operator = ("after", "plus") if sign > 0 else ("before", "minus")
        day = rng.choice([f"{said} days {way} June 10", f"June 10 {operator} {said} days"])
        check(f"on [{day}]", DAY, f"{noon + timedelta(sign * count):%Y-%m-%d}")
        check(f"at [{said} minutes {way} noon]", CLOCK, f"{noon + timedelta(minutes=sign * count):%H:%M}")


def test_any_counted_day_of_a_month_is_read_from_either_end():
    rng, places = random.Random(4), {"first": 0, "2nd": 1, "third": 2, "last": -1, "second to last": -2}
    for _ in range(12):
        first, place = date(rng.randint(2020, 2040), rng.randint(1, 12), 1), rng.choice(list(places))
        noun, weekdays = rng.choice([("day", range(7)), ("working day", range(5)), ("Thursday", [3])])
        days = [first + timedelta(n) for n in range(31)]
        days = [day for day in days if day.month == first.month and day.weekday() in weekdays]
        check(f"on [the {place} {noun} of {first:%B %Y}]", DAY, str(days[places[place]]))


@pytest.mark.parametrize("link", ["closest to", "nearest", "shortly after", "just ahead of", "either side of"])
@pytest.mark.parametrize("piece", ["Thursday", "weekend", "3 days"])
def test_a_day_that_unread_words_place_by_another_gives_neither(piece, link):
    check(f"on the [{piece} {link} June 10]", DAY, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    table("""
is tomorrow warmer than [today] | 2026-03-04 00:00
a slot next week after [May 5] | 2026-05-05 00:00
how many days before [Christmas] | 2026-12-25 00:00
[tomorrow] at Sunset Plaza | 2026-03-05 00:00
I return in [May] | 2026-05-01 00:00
the forecast from [now] | 2026-03-04 10:00
"""),
)
def test_ordinary_neighbours_leave_a_phrase_its_value(text, expected):
    assert read(text, LOCAL) == expected


def test_a_day_that_no_calendar_gives_leaves_the_period():
    assert read("the hottest day of [2025]", DAY) is None
    assert read("the hottest day of [2025]", DAY, "end_date") == "2025-12-31"


def test_a_period_named_by_its_last_day_is_that_day_where_one_is_wanted():
    found = [read("the [quarter ending June 30]", DAY, name) for name in ("start", "end", "as_of")]
    assert found == ["2026-04-01", "2026-06-30", "2026-06-30"]


def test_a_time_that_no_clock_gives_leaves_the_day():
    assert read("[tomorrow] at sunset", DAY) == "2026-03-05"
    assert read("[tomorrow] at sunset", LOCAL) is None


def test_a_shift_counts_from_an_event_only_if_its_time_is_given():
    assert read("it starts at 3pm, call [30 minutes before] it", CLOCK) == "14:30"
    assert read("call [30 minutes before] it", CLOCK) is None
