"""Words of a text parameter that say what it holds, and how that is written."""

import re

FREE_TEXT = re.compile(
    r"\b(?:text|message|msg|body|content|notes?|comment|description|subject|title|query|prompt|question|summary|caption"
    r"|password|reason|sentence|command)$"
)
IS_FORMULA = re.compile(r"\b(?:function|func|fn|f|equation|expression|expr|formula|polynomial|integrand)\b")
EQUATION = "equation"
COUNTRY_CODE = "country code"
UNCODED = "UK"
"""Two capitals that are a country's name, and not its code."""
IS_MATHS = re.compile(
    r"math|integra|deriv|differentia|polynom|equation|formula|calcul|solve|root|plot|curve|limit", re.I
)
IS_CODE = re.compile(
    r"(?i)\b(?:id|code|number|no|zip|postcode|pin|phone|extension|account|otp|room) \||\b(?:digits?|number|zip)\b"
)
COMMA_SEPARATED = re.compile(r"comma.(?:separated|delimited)|separated by (?:a )?commas?", re.I)
PREFIX = re.compile(r"""(?i)\b(?:(?:start|begin)(?:s|n?ing)?|prefixed) with (?:an? |the )?['"`]?([#@])""")
NO_PREFIX = re.compile(r"(?i)\b(?:or|never|not|may|can|if|optionally|unless)\b|n['’]t\b")
HEX_ONLY = re.compile(r"\bhex.*(?:colou?r|#)|colou?r.*\bhex", re.I)
COLOURS = {"black": "000000", "white": "FFFFFF", "red": "FF0000", "green": "00FF00", "blue": "0000FF", "grey": "808080"}
COLOURS |= {"gray": "808080", "yellow": "FFFF00", "orange": "FFA500", "purple": "800080", "pink": "FFC0CB"}
STYLE_NAMES = {
    "upper snake": r"upper.?snake|screaming",
    "snake": r"snake.?case",
    "kebab": r"kebab|\bslug\b",
    "camel": r"camel.?case",
    "upper": r"\b(?:in|all) (?:upper.?case|capitals|caps)",
    "lower": r"\b(?:in|all|be) lower.?case|\(lower.?case",
}
NAMES_TOO = re.compile(r"\bnames?\b")
IS_COUNT = re.compile(r"(?:num|number of|count)\b|(?:limit|page(?: size| number)?|per page|max results|quantity)$")
AFTER_EXAMPLE = re.compile(r"(?:e\.g\.|[Ee]xample)(.*)")
IS_LAMBDA = re.compile(r"lambda|callable", re.I)

TOPICS = {
    "currency": r"currenc(?:y|ies)|ccy|4217",
    "country": r"countr(?:y|ies)|3166",
    "language": r"languages?|lang|locale|639",
    "state": r"states?",
    "zone": r"time ?zones?|tz|iana",
}
TOPIC = re.compile("|".join(rf"\b(?P<{topic}>{words})\b" for topic, words in TOPICS.items()), re.I)
TICKER = re.compile(r"\bticker|\b(?:stock|company|trading) symbol|^symbols?\b.*\b(?:stock|compan|share)", re.I)
OTHER_SUBJECT = re.compile(
    r"\b(?:city|location|address|amount|price|text|query|programming|phone|dial\w*|pair)\b", re.I
)
ASKS_CODE = re.compile(r"\b(?:codes?|iso|abbr\w*|(?:two|three|2|3).(?:letter|character)|alpha.?[23]|bcp.?47)\b", re.I)
ASKS_LONG = re.compile(r"\b(?:(?:three|3).(?:letter|character)|alpha.?3|639.[23])\b", re.I)
ASKS_NAME = re.compile(r"\bfull (?:\w+ )?name|\bspelled out|\bnot (?:an? |the )?(?:abbr|code)", re.I)
CODE_OR_NAME = re.compile(
    r"\bcode or (?:the |its )?(?:full )?name|\bname or (?:the |its )?(?:\S+ ){0,2}(?:code|abbr)", re.I
)
ZONE_WORDS = re.compile(r"(?: standard| daylight)? time(?: ?zone)?$", re.I)
OR_NAME = re.compile(r"\bname\b.* or | or .*\bname\b")
PROGRAMMING = re.compile(r"programming|source code|snippet", re.I)

# "(e.g., city, country)" and "(city, state, etc.)" name kinds of place, not a form.
ASKS_REGION = re.compile(
    r"(?<!g\., )(?<!g\. )(?<![a-z], )\bcity(?: name)?(?:,|'? and|/| &) ?"
    r"(?:the |its )?(state|country|province)(?: or (country))?\b(?![\w, ]{0,30}\betc\b)",
    re.I,
)
IS_PLACE = re.compile(r"\b(?:city|town|location|place|destination|origin|area|where)\b", re.I)
BARE_CITY = re.compile(r"\bor (?:just |simply )?['\"]City['\"]")
ABBREVIATED = re.compile(r"abbr|short form|two.letter|2.letter|state code", re.I)
CITY_BEFORE_STATE = ("new york", "washington")
CITY_BEFORE_REGION = ("la", "ny", "dc", "singapore")
NOT_REGIONS = ("in", "me", "or", "to", "and")
BEFORE_REGION = re.compile(r", ?| in | ")
STREET = re.compile(r"\bstreet\b", re.I)

TAKES_SEVERAL = re.compile(r"(?i)separated|delimited|\blist\b|one or more")
ONE_THING = re.compile(r"\b(?:name|item|product|city|country|tag|label|symbol|user|task|word)$")
