"""Dates and times. In each text, [brackets] mark the span that a judge picked."""

from datetime import date, datetime
from typing import Any

import pytest
from date_reading import CLOCK, DAY, LOCAL, MOMENT, called, offered, read, table
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import user


@pytest.mark.parametrize(
    ("text", "expected"),
    table("""
on [March 5, 2024] | 2024-03-05
on [the 5th of March 2024] | 2024-03-05
[Jun.20,2023] | 2023-06-20
[Sept. 3rd, 2021] | 2021-09-03
[2023 April 4th] | 2023-04-04
[2023.10.2] | 2023-10-02
[20240305] | 2024-03-05
[05-Mar-2024] | 2024-03-05
[march twenty-first] | 2026-03-21
[July 4 '99] | 1999-07-04
[4/7/25] | 2025-04-07
[12.03.2024] | 2024-03-12
[25/12/2024] | 2024-12-25
[2024年3月5日] | 2024-03-05
el [15 de marzo de 2024] | 2024-03-15
whats on [4/7] | 2026-04-07
for [next Friday, June 30th 2023] | 2023-06-30
[today] | 2026-03-04
[Fri. March 6] | 2026-03-06
I left on Monday. [March 9] is next | 2026-03-09
on [the 10th]. It is for June 2027 | 2027-06-10
[tomorrow]'s agenda | 2026-03-05
[TMRW] | 2026-03-05
[the day after tomorrow] | 2026-03-06
[day before yesterday] | 2026-03-02
[in 3 days] | 2026-03-07
in [two weeks] | 2026-03-18
[a week from Friday] | 2026-03-13
[3 days before Christmas] | 2026-12-22
[2 months ago] | 2026-01-04
[on Friday] | 2026-03-06
on [Wednesday] | 2026-03-11
[this Wednesday] | 2026-03-04
[next Friday] | 2026-03-13
[last Friday] | 2026-02-27
[Tuesday next week] | 2026-03-10
[next week on tue] | 2026-03-10
since [monday] | 2026-03-02
what did I spend on [Monday] | 2026-03-02
on [sat] | 2026-03-07
[this weekend] | 2026-03-07
on [the 17th] | 2026-03-17
on [the 2nd] | 2026-04-02
[the 5th of next month] | 2026-04-05
[Friday the 13th] | 2026-03-13
by [the end of the month] | 2026-03-31
[end of next month] | 2026-04-30
[the last day of February 2024] | 2024-02-29
[the first Monday of May] | 2026-05-04
[the last Friday in March] | 2026-03-27
[thanksgiving] | 2026-11-26
book it for [Feb 10] | 2027-02-10
show [Feb 10] | 2026-02-10
who won on [Dec 1] | 2025-12-01
[March 5 next year] | 2027-03-05
book [Feb 29] | 2028-02-29
on [the 12th of March]. it's 2023 right now | 2023-03-12
born in 1990, book me for [May 3] | 2026-05-03
weather [yesterday]? Today is May 5, 2023 | 2023-05-04
on [March 3], 5 and 7, 2024 | 2024-03-03
on March 3, [5] and 7, 2024 | 2024-03-05
[may] I see the second draft | -
may I see [the second] draft | -
I [sat] down | -
we [march] on | -
add [1/2] cup | -
open [24/7] | -
version [1.2.10] | -
on [February 30, 2024] | -
on [2024-13-45] | -
at [5pm] | -
[fly to Paris tomorrow] | -
"""),
)
def test_days(text: str, expected: str | None) -> None:
    assert read(text, DAY) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    table("""
at [5pm] | 17:00
[7:05 A.M.] | 07:05
[12am] | 00:00
[12:30 pm] | 12:30
[730pm] | 19:30
at [11.30] | 11:30
at [1900] | 19:00
at [18h30] | 18:30
[05:30] | 05:30
[noon] | 12:00
[midnight] | 00:00
[quarter to seven in the morning] | 06:45
[half past 3] | 15:30
at [half seven] tonight | 19:30
at [seven thirty pm] | 19:30
[ten to one] | 12:50
[2 in the afternoon] | 14:00
at [11 o'clock] | 11:00
wake me at [6] | 06:00
set an alarm for [5:30] | 05:30
dinner at [8] | 20:00
call at [3] | 15:00
[in 20 minutes] | 10:20
[March 15th at 2 pm] | 14:00
table for [6] in Leeds | -
book Friday for [4] | -
set the volume to [5] | -
move the call to [5] | 17:00
at [5] stores | -
[25:61] | -
[tomorrow] | -
"""),
)
def test_times(text: str, expected: str | None) -> None:
    assert read(text, CLOCK) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    table("""
[tomorrow at 9:30am] | 2026-03-05T09:30:00-05:00
[sunday 9am] | 2026-03-08T09:00:00-04:00
[sunday at 2:30am] | 2026-03-08T03:30:00-04:00
[in 5 days] at 10am | 2026-03-09T10:00:00-04:00
[in 120 hours] | 2026-03-09T11:00:00-04:00
in [an hour and a quarter] | 2026-03-04T11:15:00-05:00
in [1h30m] | 2026-03-04T11:30:00-05:00
in [half an hour] | 2026-03-04T10:30:00-05:00
[march 12 at 4pm london time] | 2026-03-12T16:00:00+00:00
[July 1 at 9am PST] | 2026-07-01T09:00:00-07:00
[tomorrow 14:00 UTC+5:30] | 2026-03-05T14:00:00+05:30
[2023-04-01T10:00:00Z] | 2023-04-01T10:00:00Z
at [8am] | 2026-03-05T08:00:00-05:00
at [8] | 2026-03-04T20:00:00-05:00
[tonight at 1am] | 2026-03-05T01:00:00-05:00
[midnight tonight] | 2026-03-05T00:00:00-05:00
[tomorrow morning] | 2026-03-05T09:00:00-05:00
on Friday remind me to call Jo at [4pm] | 2026-03-06T16:00:00-05:00
on [Friday] remind me to call Jo at 4pm | 2026-03-06T16:00:00-05:00
gym on Monday at 7am and lunch with Al at [1pm] on the terrace on Tuesday | 2026-03-10T13:00:00-04:00
Friday at 3, no make it [4] | 2026-03-06T16:00:00-05:00
last night i was out by [11:20pm] and up at ten past 6 | 2026-03-03T23:20:00-05:00
last night i was out by 11:20pm and up at [ten past 6] | 2026-03-04T06:10:00-05:00
[2 hours before] my 5pm meeting | 2026-03-04T15:00:00-05:00
on [Friday] ring her at 3pm PST | 2026-03-06T15:00:00-08:00
[tomorrow ~3] | 2026-03-05T15:00:00-05:00
"""),
)
def test_moments(text: str, expected: str) -> None:
    assert read(text, MOMENT) == expected


@pytest.mark.parametrize(
    ("text", "start", "end"),
    table("""
[March 3-7, 2024] | 2024-03-03 00:00 | 2024-03-07 23:59
[March 3]-7, 2024 | 2024-03-03 00:00 | 2024-03-07 23:59
March 3-[7], 2024 | 2024-03-03 00:00 | 2024-03-07 23:59
[3-7 March 2024] | 2024-03-03 00:00 | 2024-03-07 23:59
[from the 3rd to the 7th of May] | 2026-05-03 00:00 | 2026-05-07 23:59
[Dec 28 to Jan 3, 2025] | 2024-12-28 00:00 | 2025-01-03 23:59
[Dec 28, 2024 until Jan 3] | 2024-12-28 00:00 | 2025-01-03 23:59
[between May 2 and May 9] | 2026-05-02 00:00 | 2026-05-09 23:59
[from May 20 til the 2nd] | 2026-05-20 00:00 | 2026-06-02 23:59
[fri thru mon] | 2026-03-06 00:00 | 2026-03-09 23:59
[from 2019 to 2021] | 2019-01-01 00:00 | 2021-12-31 23:59
[last month] | 2026-02-01 00:00 | 2026-02-28 23:59
[next week] | 2026-03-09 00:00 | 2026-03-15 23:59
[the last 7 days] | 2026-02-25 00:00 | 2026-03-04 23:59
[the past 2 hours] | 2026-03-04 08:00 | 2026-03-04 10:00
[Q2 2025] | 2025-04-01 00:00 | 2025-06-30 23:59
[in February 2024] | 2024-02-01 00:00 | 2024-02-29 23:59
tomorrow [3 to 5pm] | 2026-03-05 15:00 | 2026-03-05 17:00
[next tuesday 2-3pm] | 2026-03-10 14:00 | 2026-03-10 15:00
[11-1pm on Friday] | 2026-03-06 11:00 | 2026-03-06 13:00
on March 18 [from 10 to 11am] | 2026-03-18 10:00 | 2026-03-18 11:00
Friday [8:30 to 5] | 2026-03-06 08:30 | 2026-03-06 17:00
Friday [from 9 to 5] | 2026-03-06 09:00 | 2026-03-06 17:00
Friday [10pm to 2am] | 2026-03-06 22:00 | 2026-03-07 02:00
[12/03/2024 16:00 - 18:00] | 2024-12-03 16:00 | 2024-12-03 18:00
[tonight from 11pm for 90 mins] | 2026-03-04 23:00 | 2026-03-05 00:30
[9-5] on friday | 2026-03-06 09:00 | 2026-03-06 17:00
on [July 15] for 5 days | 2026-07-15 00:00 | 2026-07-20 00:00
make it [3 to 5pm] | 2026-03-04 15:00 | 2026-03-04 17:00
"""),
)
def test_ranges_give_the_end_that_the_parameter_names(text: str, start: str, end: str) -> None:
    assert (read(text, LOCAL, "start"), read(text, LOCAL, "end")) == (start, end)


def test_an_end_comes_after_its_start() -> None:
    assert read("fly dec 29 2026 back [jan 3]", DAY, "returnDate") == "2027-01-03"
    assert read("[3 nights] from new years eve", DAY, "checkOut") == "2027-01-03"
    assert read("3 nights from [new years eve]", DAY, "checkIn") == "2026-12-31"
    assert read("at 2pm, say [for 45 minutes]", CLOCK, "end_time") == "14:45"
    assert read("at 2pm, say [for 45 minutes]", CLOCK, "start_time") is None
    assert read("[May 3-7]", DAY | {"description": "The last day of the stay"}, "day") == "2026-05-07"


def test_moving_from_one_time_to_another_is_no_range() -> None:
    assert read("move my call from 3 to [5pm]", CLOCK, "new_start") == "17:00"
    assert read("move it [from Monday to Friday]", DAY, "start") == "2026-03-06"


@pytest.mark.parametrize(
    ("description", "expected"),
    table("""
In the format 'MM/DD/YYYY', e.g. '04/25/2023' | 07/04/2025
dd-mm-yyyy | 04-07-2025
YYYYMMDD | 20250704
As YYYY-MM | 2025-07
Month DD, YYYY | July 04, 2025
DD-MON-YY | 04-Jul-25
YYYY-MM-DD HH:mm:ss | 2025-07-04 15:00:00
YYYY-MM-DDTHH:MM:SSZ | 2025-07-04T19:00:00Z
yyyy-MM-dd'T'HH:mm:ss.SSSXXX | 2025-07-04T15:00:00.000-04:00
YYYY-MM-DDTHH:MM:SS+HH:MM | 2025-07-04T15:00:00-04:00
YYYY-MM-DD HH:MM in UTC | 2025-07-04 19:00
%d/%m/%Y %H:%M | 04/07/2025 15:00
HH:MM AM/PM | 03:00 PM
24-hour format, such as '14:00' for 2 PM | 15:00
The time, e.g. 9am | 3pm
Either HH:MM or YYYY-MM-DD HH:MM:SS | 2025-07-04 15:00:00
e.g. 31.12.2023 | 04.07.2025
such as 'March 5, 2020' | July 4, 2025
ISO 8601, e.g. 2023-04-05T14:48:00+02:00 | 2025-07-04T15:00:00-04:00
ISO 8601 | 2025-07-04T15:00:00
ISO 8601 with offset | 2025-07-04T15:00:00-04:00
RFC 3339 | 2025-07-04T15:00:00-04:00
Unix time | 1751655600
The day of the week | Friday
When it is | 2025-07-04T15:00:00
"""),
)
def test_layout_comes_from_the_description(description: str, expected: str) -> None:
    assert read("[July 4, 2025 at 3pm]", {"description": description}) == expected


@pytest.mark.parametrize(
    ("name", "schema", "expected"),
    [
        ("date", {"pattern": r"^\d{2}/\d{2}/\d{4}$"}, "07/04/2025"),
        ("date", {"default": "31/01/2020"}, "04/07/2025"),
        ("date", {"examples": ["2020/01/31"]}, "2025/07/04"),
        ("date", {}, "2025-07-04"),
        ("at", {"format": "time"}, "15:20:00-04:00"),
        ("post_at", {"type": "integer", "description": "Unix time in seconds"}, 1751656800),
        ("sent", {"type": "integer", "description": "Milliseconds since the epoch"}, 1751656800000),
        ("month", {"type": "integer", "description": "From 1 (January) to 12"}, 7),
        ("year", {"type": "integer"}, 2025),
        ("hour", {"type": "integer", "minimum": 0, "maximum": 23}, 15),
        ("minute", {"type": "integer", "description": "0-59"}, 20),
    ],
)
def test_layout_comes_from_the_schema(name: str, schema: dict[str, Any], expected: Any) -> None:
    assert read("[July 4, 2025 at 3:20pm]", schema, name) == expected


def test_with_no_layout_any_text_is_a_value() -> None:
    assert read("[Renaissance]", {}, "time") == "Renaissance"
    assert read("[2024-03-05 14:00]", {}, "time") == "2024-03-05 14:00"


def test_one_value_can_hold_a_range_or_a_duration() -> None:
    assert read("[May 3-7]", {"description": "YYYY-MM-DD to YYYY-MM-DD"}, "dates") == "2026-05-03 to 2026-05-07"
    assert read("for [an hour and a half]", {"description": "ISO 8601 duration"}, "duration") == "PT1H30M"
    assert read("[PT5M]", {"format": "duration"}) == "PT5M"
    assert read("[1751656800]", {"type": "integer"}, "timestamp") == 1751656800


def test_words_stay_words_where_the_tool_takes_them() -> None:
    wordy = {"description": "YYYY-MM-DD, or 'today' or 'tomorrow'"}
    assert (read("[tmrw]", wordy), read("[Friday]", wordy)) == ("tomorrow", "2026-03-06")
    assert read("[today]", {"description": "YYYY-MM-DD. Defaults to today."}) == "2026-03-04"
    assert read("on [monday]", {"description": "Default is 'Monday'."}, "day") == "Monday"
    assert [read(f"[{said}]", {}, "date") for said in ("next Friday", "May 3", "5 pm")] == [
        "next Friday",
        "May 3",
        "5 pm",
    ]


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    table("""
on [5/6] | en-GB | 2026-06-05
on [5/6] | en-US | 2026-05-06
on [2026-05-06] | en-GB | 2026-05-06
pay 89,90 on [03.04.] | de-DE | 2026-04-03
am [3. März] | de-DE | 2026-03-03
it costs [3.04.] | en-US | -
"""),
)
def test_locale(text: str, locale: str, expected: str | None) -> None:
    assert read(text, DAY, locale=locale) == expected


@pytest.mark.parametrize(
    ("text", "now", "name", "expected"),
    table("""
[tomorrow] | 2026-12-31T23:30 | when | 2027-01-01 00:00
[next Monday] | 2026-12-31T10:00 | when | 2027-01-04 00:00
book [this January] | 2026-12-20T10:00 | start | 2027-01-01 00:00
[this January] | 2026-03-04T10:00 | start | 2026-01-01 00:00
[Jan 3] | 2026-12-20T10:00 | when | 2027-01-03 00:00
[Dec 30] | 2027-01-02T10:00 | when | 2026-12-30 00:00
[last quarter] | 2027-01-02T10:00 | end | 2026-12-31 23:59
[week 2] | 2026-12-20T10:00 | start | 2027-01-11 00:00
[the 31st] | 2027-02-01T10:00 | when | 2027-03-31 00:00
[a year ago] | 2028-02-29T10:00 | when | 2027-02-28 00:00
[next month] | 2027-01-31T10:00 | end | 2027-02-28 23:59
[tonight at 2am] | 2026-03-05T00:30 | when | 2026-03-05 02:00
[tonight at 11] | 2026-03-05T00:30 | when | 2026-03-05 23:00
[in 2 hours] | 2026-11-01T00:30 | when | 2026-11-01 01:30
[the last 2 hours] | 2026-11-01T01:30-05:00 | start | 2026-11-01 00:30
[next weekend] | 2026-03-08T10:00 | start | 2026-03-14 00:00
[last weekend] | 2026-03-08T10:00 | start | 2026-02-28 00:00
book [the weekend] | 2026-03-08T10:00 | end | 2026-03-08 23:59
[the end of the week] | 2026-03-07T10:00 | when | 2026-03-08 23:59
[the first Monday of the month] | 2026-03-04T10:00 | when | 2026-03-02 00:00
book [the first Monday of March] | 2026-03-04T10:00 | when | 2027-03-01 00:00
book [March 1 to March 10] | 2026-03-04T10:00 | end | 2027-03-10 23:59
what did I spend [from Dec 28 to Jan 3] | 2027-01-02T10:00 | end | 2027-01-03 23:59
"""),
)
def test_the_ends_of_days_weeks_and_years(text: str, now: str, name: str, expected: str) -> None:
    assert read(text, LOCAL, name, now=now) == expected


def test_today_is_the_users_own() -> None:
    assert read("at [11pm]", MOMENT, now="2026-03-05T05:00Z", timezone="America/Denver") == "2026-03-04T23:00:00-07:00"
    assert (
        read("[tomorrow 10am]", MOMENT, now="2026-10-24T12:00", timezone="Europe/Paris") == "2026-10-25T10:00:00+01:00"
    )
    assert read("[tomorrow]", DAY, before=[{"role": "system", "content": "Current date: 2024-02-28"}]) == "2024-02-29"


@pytest.mark.parametrize(
    ("text", "expected"),
    table("""
make it [4] | 2026-04-10 16:00
actually [5:30] | 2026-04-10 17:30
make it [the 14th] | 2026-04-14 15:00
make it [April 20] instead | 2026-04-20 15:00
move it to [9am same day] | 2026-04-10 09:00
try [a day later] | 2026-04-11 15:00
push it back [30 minutes] | 2026-04-10 15:30
"""),
)
def test_corrections_keep_what_they_do_not_change(text: str, expected: str) -> None:
    before = [user("dentist on April 10 at 3pm"), *called({"when": "2026-04-10 15:00"})]
    assert read(text, LOCAL, before=before) == expected


def test_an_answer_completes_the_request_before_it() -> None:
    question = {"role": "assistant", "content": "When?"}
    assert read("[7]", LOCAL, before=[user("book dinner on Friday"), question]) == "2026-03-06 19:00"
    assert read("book dinner at [7pm]", LOCAL, after=[question, user("Friday")]) == "2026-03-06 19:00"
    assert read("[June 2]", DAY, before=[user("I am planning for 2028"), question]) == "2028-06-02"


def test_spans_are_phrases_ranges_and_their_parts() -> None:
    text = "May I book 2 seats next Friday at 3 to 5pm, or a second one?"
    found = {text[own.span.start : own.span.end] for own in offered(text, LOCAL) if own.rule == "mention"}
    assert found - {"5", "Friday"} == {"next Friday", "3", "next Friday at 3", "next Friday at 3 to 5pm", "5pm"}


@pytest.mark.parametrize(
    ("name", "schema", "expected"),
    [
        ("checkIn", {}, True),
        ("start", {"description": "Start date"}, True),
        ("start", {"description": "Where the route starts"}, False),
        ("time_zone", {}, False),
        ("date_format", {"description": "Such as YYYY-MM-DD"}, False),
        ("note", {"description": "Such as 'back at 10:00'"}, False),
        ("time", {"type": "number", "description": "Time in seconds"}, False),
        ("year", {"type": "integer", "description": "Number of years"}, False),
        ("day", {"enum": ["mon", "tue"]}, False),
    ],
)
def test_which_parameters_are_temporal(name: str, schema: dict[str, Any], expected: bool) -> None:
    assert any(found.conversion == "date" for found in offered("on May 3, 2027", schema, name)) is expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dates(date(1900, 1, 1), date(2099, 12, 31)), st.sampled_from(["%B %d, %Y", "%d %b %Y", "%m/%d/%Y", "%A, %F"]))
def test_any_written_date_is_read_back(day: date, layout: str) -> None:
    assert read(f"on [{day:{layout}}] please", DAY) == day.isoformat()


PIECES = "0 3 12 31 99 2024 9999 0000-00-00 9999-12-31 may feb fri next last the of to - / : . , at pm in for ago days"
PIECES += " years later utc+99 tonight same day now end 5th half past İ ٣ between and make it 99999 q4 \n"
SCHEMAS = [DAY, MOMENT, CLOCK, {}, {"description": "Unix time"}]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES.split(" ")), st.sampled_from([" ", " ", ""])), max_size=12))
def test_no_text_raises_and_formats_hold(pieces: list[tuple[str, str]]) -> None:
    text = "x " + "".join(word + gap for word, gap in pieces)
    for schema in SCHEMAS:
        for found in offered(text, schema, "end_time" if len(text) % 2 else "start_time", timezone="Europe/Paris"):
            if "format" in schema and not found.problem:
                assert datetime.fromisoformat(found.value).year > 0


def test_a_date_at_the_end_of_a_long_paste_is_found() -> None:
    assert read("row 7 on 2020-01-02, " * 2_000 + "remind me [tomorrow at 3pm]", LOCAL) == "2026-03-05 15:00"
