"""Words of a numeric parameter, and of the request around its number, that give its unit, scale and sign."""

import re

from elm._english.amounts import LOWERS
from elm.normalizers._number_words import CARDINALS

UNIT_CUE = re.compile(
    r"(?:\b(?:in|number of|how many|units?(?: is| of)?:?)(?: (?:whole|full|total|decimal|US|business|calendar))? "
    r"|[(\[]|, |^)(?:units of )?(?=\S)",
    re.I,
)
# The unit is a matter for another parameter, or the description leaves it open.
OPEN_UNIT = re.compile(
    r"\b(?:specified|given|chosen|selected|source|original|same|provided|corresponding) units?\b|\bby default in\b"
    r"|\bdefault units?\b|\bunits? (?:parameter|field|specified|given)\b|\bunless\b.{0,30}\bunit",
    re.I,
)
OR = re.compile(r"(?: \(\w+\))?,? or (?:in )?")
MINOR_UNIT = re.compile(
    r"\b(?:smallest|minor|lowest) (?:currency )?(?:units?|denomination)|\bin (?:\w+ )?(?:cents|pence)\b", re.I
)
# In a name, these are a point on the calendar or another word, unless something comes before them.
NOT_UNITS = {"year", "month", "day", "hour", "minute", "second", "week", "quarter", "night", "degree", "bar", "st"}
NOT_UNITS |= {"century", "decade", "stone", "pc", "mo", "bp", "gal", "cc", "hp", "pa", "mi", "ha", "amp", "gig"}
SURE_UNITS = {"celsius", "fahrenheit", "feet", "kg", "km"}
UNSURE_UNITS = {"min", "in"}
SETS = ("Set ", "Sets ")
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
SCALE = re.compile(rf"(?:\bin |\()({'|'.join(SCALES)})s?\b|\b({'|'.join(SCALES)})s?(?= \|)")
RANGE = re.compile(
    r"(?:between|from|range|scale|\(|^|, )[^.\d]{0,12}(?<!\w)(-?\d{1,9}(?:\.\d{1,9})?)%?(?: \([^()]{1,30}\))?"
    r" ?(?:to|and|-|–|,) ?(\d{1,9}(?:\.\d{1,9})?)(?![\d-])",
    re.I,
)
AS_FRACTION = re.compile(
    r"\b(?:as|in|is) (?:an? )?(?:decimal|fraction|proportion|ratio)|\b(?:decimal|fraction(?:al)?) (?:form|value|number)"
    r"|\((?:decimal|fraction)|\bsum (?:up )?to 1\b|^(?:the )?(?:fraction|proportion)\b",
    re.I,
)
AS_POINTS = re.compile(r"percent|\bpct\b|%|\bper cent\b", re.I)
LEVEL = re.compile(r"\b(?:brightness|volume|level|humidity|battery|progress|position|speed|score|grade|quality|zoom)\b")
RATE = re.compile(
    r"\b(?:rate|return|yield|probability|prob|p|chance|growth|interest|discount|tax|confidence|ratio)s?\b"
)
STEP = re.compile(r"\b(?:change|delta|difference|increase|decrease|increment|offset|rise|step|adjust\w*|diff)\b", re.I)
IS_MONEY = re.compile(r"price|cost|amount|budget|revenue|income|salary|invest|principal|loan|sales|profit|fee\b|tip\b")
# A setting on a scale of its own, of which a percentage is a share.
DIAL = re.compile(r"\b(?:bri|brightness|volume|level|speed|position|intensity|power|dimmer|opacity|alpha|saturation)\b")
SAYS_SIGNED = re.compile(r"\bsigned\b|(?<!non-)(?<!not be )(?<!never )(?<!non )\bnegative\b|\+/-|±")
NAMES_CHANGE = re.compile(r"\b(?:delta|change|adjustment) \||^(?:delta|change in) ")
NEGATIVE_LOWERS = re.compile(rf"\bnegative\b[^.;]{{0,30}}\b(?:{LOWERS}|back)|\b(?:{LOWERS})\b[^.;]{{0,20}}\bnegative\b")
SAYS_LEVEL = re.compile(r"\babsolute\b|(?:^|\| )(?:the )?(?:new|target|desired)\b")
PER = re.compile(r"\b(?:per|a|each|every) (hour|day|week|month|year|minute|second)\b|\b(daily|weekly|monthly)\b")
ADVERBS = {"daily": "day", "weekly": "week", "monthly": "month"}
YEARLY = re.compile(r"compound|interest|annual|year")
FREQUENCY = re.compile(r"\b(?:times|frequency|compound\w*|how often|(?:payments|periods) (?:per|a|in a))\b", re.I)
CONTEXTS = {
    "time": r"duration|time|delay|interval",
    "money": r"price|cost|amount|budget|fee|salary|balance",
    "length*3": r"volume|liquid|water|fluid|drink",
    "charge": r"charge|coulomb",
    "capacitance": r"capacit|farad",
    "capacitance length*-1": r"permittivity",
    "amount length*-3": r"concentration|molar",
}
UNSIGNED = re.compile(r"absolute|magnitude|positive")
NAMES_FRACTION = re.compile(r"[^|]*\b(?:fraction|ratio|decimal)\b")
TAKES_LETTER = re.compile(r"temp|time|duration|delay|length|height|dist|mass|weight|radius")
TAKES_MINIMUM = re.compile("price|value|check|temp")

LETTER_IS_UNIT = {"M": re.compile(r"concentration|molar"), "K": re.compile(r"temp|kelvin"), "T": re.compile(r"magnet")}
LETTER_IS_UNIT |= {"G": re.compile(r"magnet|gauss|accelerat|force|network|generation|band")}
SUFFIX = re.compile(r"(?!(?:x|ish|by|to|and|or)(?![a-z]))[A-Za-z]{1,8}\b|#(?!\w)")
ASIDES = (
    "ok|okay|please|now|then|tomorrow|again|maybe|max|min|maximum|minimum|total|even|flat|sharp|exact"
    "|approx|about|more|extra|left|right|up|down|back|away|ahead|apart|across|around|along|out|off|on|in|first|next|last"
    "|long|wide|high|tall|deep|thick|short|low|north|south|east|west|here|there|each|apiece|instead|too|also|though"
    "|overall|already|anyway|still|yet|ago|old|net|altogether|will|do|is|it|fine|good|sure|yeah|mate|man|dude|buddy|sir"
    r"|\w+(?:ward|day|ing|ly|ed|er|est|side|where|time|night|ish)"
)
# A word that may make another unit of the one after it: "2 dry quarts", "5 Roman miles".
QUALIFIER = re.compile(
    r" (?!(?:an|and|at|by|each|every|for|from|in|is|of|on|or|per|the|this|next|last|to|my|with|[ap]m)\b)"
    r"[A-Za-z]{2,12}(?<!s) "
)
# A plural, an abbreviation or a last word is what its number counts: "5 leagues", "5 cwt", "3 tola".
# Those left out change no measure.
COUNTED = re.compile(
    rf"(?:(?P<qualifier>{QUALIFIER.pattern})| )"
    r"(?!(?:thanks|thx|pl[sz]|tmrw?|rn|hm+|units|points|plus|tops|yes|cheers|guys|folks|works|fits"
    r"|does|suffices|perhaps|always|was|this|his|its|sounds|seems|looks|feels"
    r"|OK|(?i:asap)|\w+(?:ss|wards|stairs|doors|days|ings))\b)"
    r"(?P<stem>[a-z]{2,14}(?=[sz]\b)|[a-z]{2,6}(?:byte|met(?:er|re)|lit(?:er|re)|gram|watt|volt|second)\b|"
    r"[b-df-hj-np-tv-xz]{2,4}\b|[a-zµμ]{0,2}[A-ZΩ](?<! .)[A-Za-z]{0,2}\b|[A-Z][a-zA-Z]?[A-Z][a-z]?\b"
    rf"|(?(qualifier)(?!))(?!(?:{ASIDES})\b)(?:[a-z]{{2,14}}|[B-HJ-Z])(?= of\b|[.!?]?$))[sz]?"
)
COINS = re.compile(
    r" (?P<stem>Gs|large|bob|shilling|dime|nickel|benjamin|c-note|fiver|tenner|figure"
    r"|(?:five|ten|[a-z]{3,5}tie)(?=s))s?\b"
)
OTHER_SCALE = re.compile(r"\b(?:gas mark|mach) \Z", re.I)
UNIT_BEFORE = re.compile(r"(?<![^ (])(?<!to )(?<!\d )(°?[A-Za-z]{2,12}|°[CF])\)?(?:[:,]| =)? \Z")
MIL = re.compile(r"(?:mill?s?|thou|mn)\Z")
SIGN_AFTER = re.compile(r" negative[.!?]?$|(?<=last but one)|(?<=last but two)", re.I)
SIGNS = re.compile(r"positive|negative|neutral", re.I)
NAMES_RATE = re.compile(r"\bper\b|/|rate|speed|veloc|accel|densit|concentr|pace")
SECOND_IN_ROW = re.compile(r"\b(?:the|my|our|his|her|its|their|your) [a-z]{3,6}ty[ -]second\Z", re.I)
TAKES_TIME = re.compile(r"duration|\btime\b|delay|interval|length|\bsec|timer|timeout|\blong\b")
RAISED = re.compile(r"[²³⁴-⁹]| (?:squared|cubed|factorial|(?:raised )?to the (?:power|\w+ power))\b", re.I)
EXPONENT = re.compile(r"\b(?:to the power(?: of)?|root of) \Z|√\Z", re.I)
TAKES_POWERS = re.compile(r"squar|\bcub|power|expon|root|sqrt|factorial|rais|\bbase\b|math|calculat|coefficient", re.I)
OPERATOR = re.compile(r"[/^·]|\*\*| (?:over|upon|times|[x×]|lots of) |twice ", re.I)
RECURS = re.compile(r" (?:every|each|hourly)\b", re.I)
DECADE = re.compile(r"(?<=\d0)['’]?s\b")
IS_START = re.compile(r"\b(?:start|from|min|since|after|begin|decade)")
IS_LARGE = re.compile(rf"{IS_MONEY.pattern}|population|tokens|users|views|followers|impressions|rows|records|shares")
IS_PLACE = re.compile(r"seat|\brow\b|gate|room|apartment|floor|\bid\b")
IS_SHARE = re.compile(r"\b(?:probability|chance|ratio|fraction|proportion|share|percent|percentage)\b")
IS_WEIGHT = re.compile(r"weigh|mass")
STEP_AFTER = re.compile(r" (?:warmer|cooler|colder|hotter|higher|lower|up|down)\b", re.I)
OF_TOTAL = re.compile(r" (?:out of|in|per)(?: every| an?)? (?!(?:19|20)\d\d\b(?<!2000))")
TOTAL_OF = re.compile(rf"(?:\d|\b(?:{'|'.join(CARDINALS)})){OF_TOTAL.pattern}\Z", re.I)
# What makes a number negative from behind, and the parameters for which it does.
NEGATIVE_AFTER = [
    (re.compile(r"[^|]*\b(?:lat|lon|lng|coord)"), re.compile(r" ?(?:°|degrees)? ?(?:[SW]|(?i:south|west))\b")),
    (re.compile(r".*(?:temperature|celsius|fahrenheit)"), re.compile(r" below(?=[.,!?]|$| (?:to\w+|out\w*|and)\b)")),
    (re.compile(r".*\bnegative\b"), re.compile(r" ?B\.?C")),
]
NOT_ONE = re.compile(r" (?:few|lot|gross|score|myriad|baker|[a-z]+ (?:hundred|thousand|million|half|quarter))\b", re.I)
BARE_UNITS = ("minute", "hour", "day", "week", "month", "year")
IS_YEAR = re.compile(r"[^|]*\byear\b")

FIELD_OF_TIME = re.compile(r"\b(?:hour|hr|minute|min|second|sec)s?\b")
