"""Words of a parameter that say that it takes a date or time, and in which form."""

import re
from typing import Literal

DAY_NAME = re.compile(r"\b(?:dates?|day|dob|birth ?(?:day|date)|weekday|month|check ?(?:in|out)|deadline|due)\b|date$")
TIME_NAME = re.compile(r"\b(?:times?|datetime|timestamp|when|since|until)\b|(?:^| )(?:at|on)$")
LOOSE_NAME = re.compile(
    r"\b(?:start|end|begin|from|to|before|after|departure|arrival|return|expir\w+|created|updated)\b"
)
OTHER_NAME = re.compile(
    r"\b(?:zone|timezone|tz|format|unit|units|complexity|signature|type|id|name|file|filename|path|url|query|text|title"
    r"|message|field|column|sort|order by|pattern|cron|expression|location|city|limit|count|number|per)$"
)
PARTS = {
    "hour": ("H", r"\b0?0 ?(?:-|to|and) ?23\b|24.hour|of (?:the )?day"),
    "minute": ("m", r"\b0?0 ?(?:-|to|and) ?59\b|(?:of|past) the hour"),
    "day": ("D", r"\b0?1 ?(?:-|to|and) ?31\b|of (?:the )?month"),
    "month": ("M", r"\b0?1 ?(?:-|to|and) ?12\b|january|of (?:the )?year"),
    "year": ("YYYY", r"^(?!.*(?:number of|how many|years|duration|period|\bage\b))"),
}
"""Numeric parameters that hold one field of a moment, with the wording that tells them from durations."""
ROLES: dict[Literal["start", "end"], re.Pattern[str]] = {
    "end": re.compile(
        r"\b(?:end|ending|until|till|check ?out|drop ?off|return|last|latest|max|before|finish|stop|lte?)\b"
        r"|^to\b|\bto$|^end"
    ),
    "start": re.compile(
        r"\b(?:start|starting|begin|beginning|from|since|check ?in|first|earliest|min|after|gte?)\b|^start"
    ),
}
PAST = re.compile(
    r"\b(?:since|birth\w*|dob|born|histor\w+|past|created|updated|modified|published|occurred|happened)\b"
)
UNIX = re.compile(
    r"\b(?:unix|posix)[ -](?:time|epoch|seconds|milli)"
    r"|\b(?:seconds|ms) (?:since|from) (?:the )?(?:unix )?(?:epoch|1970)"
    r"|\bepoch (?:time|seconds|milli|ms|format)|milliseconds since|\bunix$"
)
SAYS_DATE = re.compile(r"\b(?:date|time|datetime|timestamp)\b(?! ?zone)")
NOT_PAST = re.compile(r"\bnot\b|epoch|1970")
IN_UTC = re.compile(r"\bin utc\b|\(utc\)|\butc (?:time|date)|, utc\b")
EXCLUSIVE = re.compile(r"\bexclusive\b|\bnot includ|\bnon-inclusive")
MILLISECONDS = re.compile(r"\b(?:milli\w*|ms)\b")
IN_MEDIA = re.compile("video|audio|track|offset|position")
ISO_DURATION = re.compile(r"iso[ -]?8601 duration|duration.{0,20}iso[ -]?8601")
IS_DURATION = re.compile(r"\b(?:duration|elapsed|length)\b")
ZONED = re.compile(r"offset|time ?zone|\butc\b")
DENIAL = re.compile(r"\b(?:without|no|not)\b")
WEEKDAY = re.compile(r"\bday of (?:the )?week\b|\bweekday\b")
CLOCK_24 = re.compile(r"24[ -]?h(?:our|r)?\b(?!s)")
CLOCK_12 = re.compile(r"12[ -]?h(?:our|r)?\b(?!s)|am/pm")
NAMES_TIME = re.compile(r"time|stamp")
DATE_AND_TIME = re.compile(r"date ?(?:and|&|-|/)? ?time|timestamp")
DATE_OR = re.compile(r"date or\b")
DEADLINE = re.compile("deadline|due$")
OPENING_WORD = re.compile(r"(?:the |an? |optional )*(\w+(?:[ -](?:in|out|off))?)")
REFUSES_WORDS = re.compile(r"\b(?:resolve|convert|never|not use|not accept|instead of)", re.I)
OFFERED_WORD = re.compile(r"(?:\bor|e\.g\.,?|such as|like),? (today|tomorrow|yesterday|now)\b")
