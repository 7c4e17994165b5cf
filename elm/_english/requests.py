"""Cues in the wording of a request. The choosers weigh most; code acts on those of invariants and lists."""

import re
from collections.abc import Sequence
from itertools import pairwise

from elm._english.words import QUOTED, SENTENCE_END, WORD, stem, stems
from elm.normalizers import ORDINALS

PROHIBITION = (
    r"\b(?:do ?n['’]?o?t|never|no need to|(?:must|should)(?: no|n['’]?)t|let['’]?s not|not to|hold off(?: on)?)\b"
)
CUES = {
    "negation": r"\b(?:don['’]?t|do not|never|no need|not)\b",
    "prohibition": rf"(?:^|[,.;!] |\bplease ){PROHIBITION}(?! (?:forget|let|disturb|know|care|mind))",
    "hypothetical": r"\b(?:what if|what would|suppose|would happen|happens if|if (?:i|we|you)\b.*\bwould)\b",
    "how_to": r"\bhow (?:do|would|does|can) \w+\b",
    "wish": r"\b(?:some ?day|one day|wish|might|maybe|thinking (?:of|about)|used to)\b",
    "reported": r"\b(?:said|told|says|reckons|apparently)\b",
    "past": r"\b(?:yesterday|already|last (?:week|night|year|time)|was|were)\b",
    "withdrawn": r"\b(?:never ?mind|forget (?:it|that)|leave it|scrap that|not now|changed my mind)\b",
    "courtesy": r"^\W*(?:ok\W+)?(?:thanks?|thx|cheers|ta|great|perfect|cool|nice|bye|hi|hello|hey)\b.{0,24}$",
    "correction": r"^\W*(?:no+|nah|nope|oops|oh|sorry|wait|actually|hm+)\b[^?]{3}"
    r"|\b(?:i meant|instead|make (?:it|that))\b",
    "elliptic": r"^\W*(?:and|(?:what|how) about|same|also|now)\b",
    "asks": r"\b(?:please|pls|can you|could you|i need|i want|i['’]d like|help me)\b",
    "question": r"^\W*(?:what|how|who|when|where|which|why|is|are|does|do|did|has|have|was|should)\b",
    "explanation": r"\b(?:why|explain|difference between|history of|meaning of|what does)\b",
    "respectively": r"\b(?:respectively|each|both|same|another|second)\b",
    "further": r"\b(?:also|then|additionally|after that|finally|lastly|next|as well)\b",
    "condition": r"\b(?:if|unless|once|when|until|provided|as soon as|as long as)\b",
    "exception": r"\b(?:except|but|apart from|other than|besides|only)\b",
}
PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in CUES.items()}
# "I never get it right" forbids nothing; "I don't want you to" and "I don't want it moved" do.
FORBIDDEN = re.compile(
    rf"(?i)(?:(?<!\bi )(?<!\bwe )(?<!\bhe )(?<!\bshe )(?<!\bthey ){PROHIBITION} (?:(?:ever|just|actually|go and) )?"
    rf"|{PROHIBITION} want (?:you to |(?:\S+ ){{1,5}}?(?=\w+ed(?: yet)?(?:[,.;!]|\s*$))))(\w+)"
)
PLEASANTRY = re.compile(
    r"(?i)(?:(?:thanks?(?: you)?|thx|cheers|ta|bye|goodbye|hi|hello|hey|there|great|perfect|cool|lovely"
    r"|brilliant|nice one|a lot|so much|very much|good (?:morning|afternoon|evening))\b\W*){1,4}"
)
SUPPOSED = re.compile(
    r"(?i)\W*(?:what (?:if|(?:would happen|happens) if)|suppose|if(?=.*\bwould (?!you\b).*\?))"
    r" (?:i|we|you) (?:were to )?(\w+)(?:[^.?!]|\.\w)*[?\s]*"
)
COURTESIES = stems("hi hello hey ok okay thanks thank thx cheers pls plz now right so well then also and but")
"""A clause of only these has no verb."""
SEVERAL = re.compile(r"(?i)\b(?:both|all|every\w*|each|two|three|them|those|these)\b")
NEGATION = re.compile(r"(?i)\b(?:no|not|never|without|except|exclud\w+|skip|ignor\w+|off|disabl\w+|dont)\b|n['’]t\b")
EXCEPT = re.compile(r"(?i)\b(?:except|but|apart from|other than|besides)\b|, not\b")
SELECTS = re.compile(
    rf"{EXCEPT.pattern}|n['’]t\b|\b(?:not|only|or|either|if|unless|which\w*|whose|ones?|skip|excluding|keep|spare|pick"
    r"|choose|random|respectively|(?:any|two|some) of|that (?:are|is|were|have|has)"
    r"|the (?:first|second|third|last|top|bottom|middle|most|least|best|worst|\w{3,}est))\b"
)
"""Words by which a request may mean only some items of its list, or pair them with those of another."""
ALL_OF_THEM = re.compile(r"(?i)\b(?:them|these|those|they|all|each|every|thanks?|thx|cheers|please\W*$)\b")
EVERY = r"(?i)\b(?:(?:all|every|remaining)(?: of)?(?: the| my)?(?: \w+)? (?:{nouns})|them all|all of them)\b"
REPLACED = re.compile(r"(?i)\b(?:instead of|rather than|not|currently|was|used to be) (?:an? |the |on |at )?\W?$")
NAMED_LINK = r"(?: ?[=:] ?| (?:is|to|as|(?:should|must) be|set to|of(?= \d)) | )['\"“‘`]?"
"""What stands between a parameter's name and its value."""
ASSIGNED = re.compile(r"(?<=['\"“‘`])[^'\"”’`\n]{1,60}|[\w-]+(?= *(?:$|[.,;!?\n]|(?:and|for|on|please)\b))")
TALLY = re.compile(r"(?i)(?:two|three|four|five|six) (?:different|separate|\w+s[:,.?])|first|second|third|fourth|both")
COUNTED = re.compile(r"(?i)\b(?:(both|two|second)|(three|third)|(four|fourth))\b")
INTRODUCTION = re.compile(r"(?i):\s+| [-–] |\b(?:saying|says?|that)[:,]? ")
INTRODUCED = re.compile(r"(?::|\bsaying|\bthat|\bcalled|\bnamed|\btitled) ['\"]?$")
SIGN_OFF = re.compile(r"(?i)[,.?!]? +(?:many )?(?:thanks|thank you|thx|cheers|please|pls)\b[\w ]{0,12}\W*$")
SEPARATOR = re.compile(r"""(?i)[\s,;'"&/]*(?:and|or)?[\s'"]*(?:an? |the )?""")
JOINER = re.compile(
    r"""(?i)['".]?(?: \w{1,12})?(?:, ?(?:and |or )?| (?:and|or|&|vs\.?) )"""
    r"""(?:(?:also|then|for|in|at|of|on|an?|the) ){0,3}['"]?"""
)
FIRST_WORD = re.compile(r"\b(?!(?:a|an|the|from|at|minus|negative)\b)\w+", re.IGNORECASE)
"""Of a number that is spelled out."""
FROM, TO = ("from ", "out of "), (" to ", " into ", " until ", " in ", "-")
PLACES = {word: number - 1 for word, number in ORDINALS.items()} | {"top": 0, "last": -1, "bottom": -1}
PLACE = re.compile(rf"(?i)\b(?:({'|'.join(PLACES)})|(\d\d?)(?:st|nd|rd|th))\b|(?:\bnumber |\bno\.? |#)(\d\d?)\b")

ONWARD = (
    r"also|then|after (?:that|this)|afterwards?|additionally|in addition|finally|lastly|next|second(?:ly)?|third(?:ly)?"
    r"|furthermore|moreover|now|similarly|once|subsequently|later"
)
PART_BREAK = re.compile(
    rf"(?i)[.?!;,]\s+(?=(?:and )?(?:{ONWARD})\b|followed by|as well as|and (?:another|one|the|an?|for) )"
    r"|\s(?=and (?:then|also|another|finally|subsequently|afterwards?)\b)|[?;]\s+|\n+"
    r"|\.\s+(?=and\b|the (?:second|third|fourth|other|last)\b|\w+ (?:\w+ )?also\b)"
)
"""Where a new request surely starts."""
CLAUSE_BREAK = re.compile(
    rf"{SENTENCE_END.pattern}|[,.:]\s|\s(?i:(?=(?:and|then|also|plus|but|after|before|while|as well as|n|[&+/-])\s))"
)
"""Wherever a new verb could start."""
LONGEST_COMPOUND, SHORTEST_PART, MOST_PARTS = 2_000, 24, 6


def clauses(text: str) -> list[tuple[int, int]]:
    """Return the stretches that could each have a verb."""
    return _cut(text, CLAUSE_BREAK, 200)


def parts(text: str) -> list[tuple[int, int]]:
    """Return the requests that a compound one is made of, or nothing for a simple one."""
    if len(text) > LONGEST_COMPOUND:
        return []
    quotes = [match.span() for match in QUOTED.finditer(text) if match.start() > 0]
    found = _cut(text, PART_BREAK, MOST_PARTS, SHORTEST_PART, quotes)
    return found if len(found) > 1 else []


def _cut(
    text: str, breaks: re.Pattern[str], most: int, shortest: int = 0, whole: Sequence[tuple[int, int]] = ()
) -> list[tuple[int, int]]:
    starts = [0]
    for at in (match.end() for match in breaks.finditer(text, 0, 20_000)):
        if min(at - starts[-1], len(text) - at) >= shortest and not any(a < at < b for a, b in whole):
            starts.append(at)
    return list(pairwise([*starts[:most], len(text)]))


def places(text: str, start: int) -> dict[int, tuple[int, int]]:
    """Return the positions in a list that a text may name, counted from 0, each with its words."""
    found = PLACE.finditer(text, start)
    return {PLACES[m[1].lower()] if m[1] else int(m[2] or m[3]) - 1: m.span() for m in found if m[0].isascii()}


def forbids(text: str, verbs: frozenset[str], *, takes_text: bool) -> bool:
    """Whether a request names one of these verbs only to rule it out, as in "don't cancel it"."""
    ruled_out = [match for match in FORBIDDEN.finditer(text) if stem(match[1]) in verbs]
    if not ruled_out or sum(stem(word) in verbs for word in WORD.findall(text)) > len(ruled_out):
        return False
    # In a message that says "don't post this", the words are the text's own.
    before = text[: ruled_out[0].start()]
    is_quoted = any(quote.start() < len(before) < quote.end() for quote in QUOTED.finditer(text))
    return not is_quoted and not (takes_text and re.search(r":|\bsay", before))


def only_forbids(text: str) -> bool:
    """Whether a request is one prohibition and nothing else."""
    match = FORBIDDEN.search(text)
    if not match or len(text[: match.start()].split()) > 2:
        return False
    return not re.search(r"(?i)[,;:.!?-] +\w|\b(?:but|and|just|instead)\b", text[match.end() :])
