"""Words around a date or time that say how to complete it."""

import re

from elm.normalizers import ZONES

TODAY_IS = re.compile(
    r"(?:\btoday(?:'?s date)?(?: is|:|,|)"
    r"|\bcurrent (?:date|time|datetime)(?: ?(?:and|/|&) ?time)?(?: is|:| is:)"
    r"|\bnow(?: is| it is|:)|\bit(?: is|'s) (?:now|currently|today))[ '\"(*]{0,3}\Z",
    re.I,
)
PAST = re.compile(
    r"\b(?:did|was|were|had|spent|won|went|took|ate|ran|got|paid|bought|slept|woke|forgot|born|since|ago|yesterday"
    r"|histor\w+|last (?:night|week|month|year)(?! of)"
    r"|(?:happen|occurr|creat|updat|post|publish|fil|weigh|play|receiv)ed)\b"
)
FUTURE = re.compile(
    r"\b(?:book|reserve|reservation|schedule|reschedule|remind|reminder|flights?|fly|hotels?|will|plan|planning|move"
    r"|push|forecast|appointment|tickets?|due|deadline|available|trip|alarm|cancel)\b"
)
HALF_OF_DAY = re.compile(
    r"\b(?:(morning|breakfast|wake|woke|waking|alarms?|sunrise|dawn|(?:get|got|and|be|was|me) up)"
    r"|afternoon|evening|night|tonight|dinner|supper|lunch|drinks|table|movie|party|concert|bed|bedtime|asleep)\b"
)
LUNCH_WORDS = ("lunch", "table")
ANCHORED = ("before", "b4", "after", "aftr", "prior to", "prior", "preceding", " of", "than", "past")
"""A shift that ends in one of these counts from something, and never from now."""
OFFSET = re.compile(rf"\b(?:{'|'.join(ANCHORED)})\b(?! at\b| an? )|\b(?:plus|minus|less|on from)\b|\+", re.I)
PLURAL = re.compile(r"(?:day|week)s\b", re.I)
FROM = re.compile(r" from (?!now|today)", re.I)
CHANGE = re.compile(
    r"\b(?:move|change|reschedule|push|shift|switch|postpone|instead|actually|make (?:it|that)|meant?)\b"
)
BREAK = re.compile(r"[.;!?] |\n|\b(?:and|then|also)\b")
OLD_YEAR = re.compile(r"\b(?:born|birth\w*|dob|since|founded|built)\b")

FILLER = re.compile(
    r"(?:[\W_]|\b(?:at|on|in|of|the|by|for|from|to|until|till?|through|thru|between|and|since|before|after|around|about"
    r"|starting|ending|within|during|this|date|time|is|year|month|s|a|sharp|approximately|exactly|el|le|am|um|il|à|las?)\b)*",
    re.I,
)
"""What a span may hold besides its phrases."""
_HOURLESS = (
    r"(?-i:sun(?:rise|set|down|up)|dusk|dawn|daybreak|twilight|nightfall|first light|clos(?:e|ing)|opening|kick-?off"
    r"|breakfast|brunch|lunch|dinner|supper|dark|night|morning|afternoon|evening|o'? ?clock|(?:rush|happy|wee) hours?"
    r"|(?:half|quarter) (?:past|to)|(?:tea|bed|home|nap) time|(?!any|some)[a-z]+time)\b"
)
"""With a capital, these are names: "at Sunset Plaza"."""
_AT = r"(?:at|around|by|towards?|before|after) (?:(?!in |for |with |and )[a-z]+[ -]){0,3}"
UNREAD_TIME = re.compile(
    rf"(?: \w+ (?:min|hour)\w*)? (?:before|after) [a-z]|,? {_AT}{_HOURLESS}| [a-z]+-{_HOURLESS}| (?:tea|bed)time",
    re.I,
)
"""A time of day that no clock gives, after its day."""
UNREAD_HOUR = re.compile(r"(?:,| -| at| @) ?\d\d?(?:[.:h]\d*|[ap])?[.!?]?\Z")
UNREAD_TIME_BEFORE = re.compile(rf"\b(?:{_AT}{_HOURLESS}|last thing),? (?:on )?(?:the )?\Z")
UNREAD_DAY = re.compile(
    r"\b(?:day|date|night|week|weekend|part|third|half|halfway|midway|close|turn)s?(?: \d+)?"
    r" (?:of|in|into|through) (?:the )?\Z"
)
"""What picks a day of a period in words that were not read: "the hottest day of", "halfway through"."""
_NO_PLACE = (
    "my|our|local|this|that|next|last|the|an?|any|some|same|each|every|start|end|on|in|at|of|for|is|if|and|or|to|as"
)
UNREAD_ZONE = re.compile(
    r" \(?(?:(?-i:[A-Z]{2}[SD]?T\b(?! [A-Z]{2}))|(?:aoe|(?!txt|nxt)[^\W\daeiou]{2,3}t)\b"
    rf"|(?:eastern|central|mountain|pacific)\b(?! (?-i:[A-Z]))|(?:(?!(?:what|{_NO_PLACE})\b)[a-z]+ ){{1,2}}time\b)",
    re.I,
)
"""A zone after a time that was not read with it: "WAT", "their time"."""
UNREAD_ZONE_BEFORE = re.compile(rf"\b(?:utc|gmt|{'|'.join(word for word in ZONES if len(word) in (3, 4))}) (?:at )?\Z")
OUTSIDE = re.compile(r"(?<!or )(?<!not )\b(?:(?P<end>before|prior to|not including)|(?P<start>after)) (?:the )?\Z")
"""What puts a whole period outside the range that it bounds."""
LIMIT = re.compile(r"\b(?:until|till?|by|before|after|end(?:s|ing)?|back|return\w*|out)(?: at| on)?(?: the)? \Z")
