"""The English words that numbers are made of, and how to tell one that was mistyped."""

import re
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA


def _counted(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * position for position, word in enumerate(words.split())}


CARDINALS = _counted("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen", 0)
CARDINALS |= _counted("fifteen sixteen seventeen eighteen nineteen", 15)
CARDINALS |= _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
ORDINALS = _counted("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1)
ORDINALS |= {word + "th": value for word, value in CARDINALS.items() if word.endswith("teen")}
ORDINALS |= {word[:-1] + "ieth": value for word, value in CARDINALS.items() if word.endswith("ty")}
POWERS = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALES = POWERS | {"dozen": 12, "lakh": 10**5, "crore": 10**7, "milliard": 10**9}
SCALES |= {word: 10**power for word, power in _counted("quadrillion quintillion sextillion", 15, 3).items()}
SHORT_SCALES = {"grand": 10**3, "thou": 10**3, "lac": 10**5, "cr": 10**7, "tn": 10**12, "trn": 10**12, "doz": 12}
SHORT_SCALES |= dict.fromkeys(("mil", "mill", "mio", "mln", "mn"), 10**6) | dict.fromkeys(("bn", "bil", "bln"), 10**9)
DIVISORS = {word: value for word, value in ORDINALS.items() if value > 2} | {f"{w}th": v for w, v in POWERS.items()}
COUNTS = {"once": 1, "single": 1, "twice": 2, "double": 2, "couple": 2, "pair": 2, "thrice": 3, "triple": 3}
COUNTS |= {"trio": 3, "fiver": 5, "tenner": 10}
REPEATS = {"double": 2, "triple": 3, "treble": 3}
ANDS = {"and", "n", "&", "an", "nd", "adn", "nad"}
VAGUE = {"few", "lot", "bit", "little", "while", "bunch", "number", "handful", "baker", "gross", "score", "myriad"}
PADDING = {"extra", "additional", "further", "good", "mere", "full"}
POINTS = ("point", "dot", "decimal")
HESITATION = r"(?:,? (?:uh+|uh?m+|erm?)\b,?){1,3} "
"""What a transcript keeps of a pause, with the space after it."""

KINDS: dict[str, dict[str, int]] = {
    "link": dict.fromkeys((*ANDS, "of", "over", "upon", *POINTS, "treble", ","), 0),
    "article": {"a": 1, "an": 1},
    "small": CARDINALS | {"nought": 0, "naught": 0, "nil": 0, "fourty": 40, "ninty": 90},
    "oh": {"oh": 0, "o": 0},
    "count": COUNTS,
    "scale": SCALES,
    # These multiply a number before them, and are no number alone.
    "multiplier": SHORT_SCALES | {f"{w}s": v for w, v in (SCALES | {"lac": 10**5}).items()},
    "ordinal": ORDINALS,
    "ordinal scale": {f"{word}th": value for word, value in POWERS.items()},
    "part": {"half": 2, "quarter": 4},
    "parts": {f"{word}s": value for word, value in DIVISORS.items()} | {"halves": 2, "quarters": 4},
}
WORDS = {word: (kind, value) for kind, words in KINDS.items() for word, value in words.items()}
_JOINABLE = "|".join(sorted((*CARDINALS, *ORDINALS, *POWERS), key=len, reverse=True))
# "Fourten" is a slip, and not a four and a ten.
RUN_TOGETHER = re.compile(rf"(?!(?:four|six|seven|eight|nine)ten\Z)({_JOINABLE})(?:{_JOINABLE}|fold){{1,8}}")

# What follows a number that counts nothing: the end of a clause, or a word that is no noun.
PHRASE_END = re.compile(
    r"[ \t]*(?:$|[^\w\s$€£-]|\n|-\s|(?:a|an|and|as|at|because|but|by|each|for|from|if|in|instead|into|is|now|of|off|on"
    r"|or|out|per|please|pls|so|thanks|that|the|then|this|to|today|tomorrow|tonight|too|using|via|with|yesterday)\b)",
    re.I,
)
MISTYPABLE: tuple[str, ...] = (*CARDINALS, *POWERS, "dozen", "grand", "point", "half", "quarter", "quarters", "thirds")
MISTYPABLE += tuple(word for word, value in ORDINALS.items() if value < 10 and word != "second")
LOOKALIKES = frozenset(
    """aero brand bullion calf dive dozer eights elven en even fife fight file fine fire fives flour for fore fort
    forte forth forts foul fours fur give gland grad gran grande grant grind hale hall halo halt height hero hive
    hour jive joint light line live might mighty mine mullion ne net nice night nines ninja nite none on ones our
    paint pillion pine pint points pour print quarte quartet rand right seen sevens sever sight sine sis sour tee
    teen tens tent thee there thirsty threw tight to too tour tow tree twos vine weight weighty wine
    your zeros firs firsts firth fist fifths filth sixths thirst""".split()  # noqa: SIM905
)
"""Real words that are one slip away from a number word."""


@lru_cache(maxsize=1 << 14)
def mistyped(word: str) -> str:
    """Return the number word that a lower-case word misses by one slip, if there is one."""
    if word in WORDS or word in LOOKALIKES or not word.islower():
        return ""
    if word.endswith(("illion", "illions")):
        return "million"
    if word.startswith(("hund", "hunn", "hndr", "thous", "thsn", "myriad")):  # "hundo", "hunnid"
        return "hundred"
    if (stem := re.sub("^and|and$|ish$", "", word)) in (*CARDINALS, *POWERS, "half"):
        return stem
    near = process.extract(word, MISTYPABLE, scorer=OSA.distance, score_cutoff=1)
    # One new letter makes too many real words of "one", "two", "six" and "ten".
    return next((meant for meant, _, _ in near if len(meant) > 3 or set(word) <= set(meant)), "")
