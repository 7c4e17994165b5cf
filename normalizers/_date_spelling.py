"""Respells the date words of a text in plain English, so that one grammar reads other languages and slips of the hand.

dateparser supplies each language's months, weekdays and relative phrases. Its own parser is not asked for these, as it
drops what it does not know: it reads "mañana a las 5" with no hour.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from elm.normalizers import _date_words as words
from elm.normalizers._calendar import MONTHS, WEEKDAYS
from elm.normalizers._number_words import CARDINALS, HESITATION, ORDINALS

NAMES = [name.lower() for name in (*MONTHS, *WEEKDAYS)]
MENDED = [name for name in NAMES if len(name) > 5] + ["tomorrow", "yesterday", "tonight"]
MENDED += ["morning", "afternoon", "evening", "midnight", "minutes", "christmas", "halloween", "thanksgiving"]
"""Long enough that a word one slip away means nothing else."""
DATE_WORDS = [*MENDED, *NAMES, *CARDINALS, *ORDINALS]
DATE_WORDS += ["next", "last", "past", "half", "quarter", "today", "noon"]
DATE_WORDS += ["hundred", "thousand", "hours", "week", "weeks"]
DATE_WORDS += ["month", "months", "days", "year", "years", "before", "after"]
_LOOKALIKES = """
    alf alter arch augusta auguste augusto bears das dears ear ears eine eleves elven even ext fears fife fight
    filth firs firth fist for foray fort forte forth forts frida fridas fur gears geeks hal hall hears height
    horus houri ive jun larch las lass lat light mach marc marche marco marsh match might mighty minuets minuses
    moaning mont monte monty moth moths mourning mouth mouths nears net nifty non noo our ours parch pas pass
    pasta pat peeks porty pours quarte quartet rafter rear reeks right says sears seconde seeks seen semen sever
    severn sight sours steven sundae sundry sven tears teeth tent tents text thee there thirsty threw tight
    toady tours tree une wears wee weeds weeps weight weighty wight yea yearn yeas yer yours
"""
LOOKALIKES = frozenset(_LOOKALIKES.split())
"""Ordinary words that are one slip away from a date word."""
_SHORT = """
today 2day to-day tdy, yesterday yday yest, tonight tonite 2nite 2night, night nite, morning mrng, evening evng,
tomorrow tommorow tomoz 2morrow to-morrow tmrw tmrrw tmr tmw 2moro 2mrw, afternoon aft aftn arvo, wednesday wensday,
hour hr, week wk, weeks wks, weekend wkend wknd week-end, month mth mnth, months mths mnths, quarter qtr, year yr,
business biz, next nxt, before b4, after aftr, between btwn, from frm, and n
"""
SHORT = {said: word for word, *spellings in map(str.split, _SHORT.split(",")) for said in spellings}
HEDGE = (
    r"(?<=\b(?:in|at) )(?:like|maybe|say|roughly|approx(?:imately|\.)?|exactly|precisely|just|only|under) "
    r"|\b(?:abt|bout|circa) |\bround (?=\d\d?(?::| ?[ap]m))|(?<= )~(?=\d)"
)
# What dateparser's vocabulary lacks. `{}` is a weekday or a number.
EXTRA = {
    "es": "pasado mañana=day after tomorrow|esta noche=tonight|anoche=last night|esta mañana=this morning"
    "|esta tarde=this afternoon|(?:por|de|en) la mañana=morning|(?:por|de|en) la tarde=afternoon"
    "|(?:por|de|en) la noche=night|mediodía=noon|medianoche=midnight|próximo {}=next {}"
    "|{} (?:que viene|próximo)=next {}|{} pasado=last {}|pasado {}=last {}|este {}=this {}"
    "|(?:la )?semana (?:que viene|próxima)=next week"
    "|{} y media=half past {}|{} y cuarto=quarter past {}|{} menos cuarto=quarter to {}"
    "|a las?=at|en=in|de|del=of|el=the|al|hasta=to|y=and",
    "fr": "ce soir=this evening|ce matin=this morning|cet après-midi=this afternoon|(?:du )?matin=morning"
    "|(?:de l')?après-midi=afternoon|(?:du )?soir=evening|midi=noon|minuit=midnight|{} prochain=next {}"
    "|{} dernier=last {}|ce {}=this {}|1er=1st|à {} heures?=at {} o'clock|à=at|le=the|au=to|et=and",
    "de": "heute morgen=this morning|früh|morgens|vormittags?=morning|nachmittags?=afternoon|abends?=evening"
    "|nachts?=night|mittags?=noon|mitternacht=midnight|nächste[nr]? {}=next {}|kommenden {}=coming {}"
    "|letzte[nr]? {}=last {}|diesen {}=this {}|halb {}=30 minutes to {}|viertel nach {}=quarter past {}"
    "|viertel vor {}=quarter to {}|um=at|den=the|bis(?: zum)?=to|und=and",
    "pt": "depois de amanhã=day after tomorrow|(?:de|da|pela) manhã=morning|(?:à|da|de) tarde=afternoon"
    "|(?:à|da|de) noite=night|meio-dia=noon|meia-noite=midnight|próxim[ao] {}=next {}|{} que vem=next {}"
    "|{} passad[ao]=last {}|{} e meia=half past {}|às=at|de=of|até=to|e=and",
    "it": "stasera=this evening|stamattina=this morning|(?:di )?mattina=morning|(?:del |di )?pomeriggio=afternoon"
    "|(?:di )?sera=evening|mezzogiorno=noon|mezzanotte=midnight|{} prossim[ao]=next {}|prossim[ao] {}=next {}"
    "|{} scors[ao]=last {}|{} e mezz[ao]=half past {}|alle=at|il=the|al=to|e=and",
    "nl": "vanavond=this evening|vanmiddag=this afternoon|morgenochtend=tomorrow morning|morgenavond=tomorrow evening"
    "|morgenmiddag=tomorrow afternoon|'s ochtends=morning|'s middags=afternoon|'s avonds=evening|volgende {}=next {}"
    "|(?:vorige|afgelopen) {}=last {}|om half {}=at 30 minutes to {}|om {} uur=at {} o'clock|om=at|op=on|tot=to|en=and",
}
LETTER = r"[^\W\d_\u0e00-\u0e7f\u3040-\u9fff]"
"""Of a script that parts its words with spaces."""
WORD = re.compile(
    rf"(?P<hedge>{HEDGE})|(?<![\w@#])(?:{words.either(SHORT)}|[a-z]{{5,13}})(?![\w@])"
    rf"|(?P<pause>{HESITATION})|(?<=\d) (?P<ending>st|nd|rd|th)(?= of )"
)


@dataclass(frozen=True)
class Respelled:
    text: str
    edits: list[tuple[int, int, int, int]]
    """The start and end of each change in `text`, and then in the original."""

    def original(self, start: int, end: int) -> tuple[int, int]:
        """Return where a stretch of `text` stood. A changed word is never cut."""
        if i := bisect_right(self.edits, start, key=lambda edit: edit[0]):
            _, new_end, old_start, old_end = self.edits[i - 1]
            start = old_start if start < new_end else start - new_end + old_end
        if i := bisect_left(self.edits, end, key=lambda edit: edit[0]):
            _, new_end, _, old_end = self.edits[i - 1]
            end = old_end + max(0, end - new_end)
        return start, end


def respell(folded: str, language: str) -> Respelled:
    pattern, english = _translator(language) if language != "en" else (WORD, _mend)
    pieces: list[str] = []
    edits, position, size = [], 0, 0
    for match in pattern.finditer(folded):
        if (new := english(match)) != match[0]:
            size += match.start() - position + len(new)
            pieces += folded[position : match.start()], new
            edits.append((size - len(new), size, *match.span()))
            position = match.end()
    return Respelled("".join(pieces) + folded[position:], edits)


def _mend(match: re.Match[str]) -> str:
    if match["pause"] or match["ending"]:
        return match["ending"] or " "
    if match["hedge"] or match[0] in SHORT:
        return SHORT.get(match[0], "about ")
    meant = mistyped(match[0])
    return meant if meant in MENDED else match[0]


@lru_cache(maxsize=8192)
def mistyped(word: str) -> str:
    """Return the date word that an unknown word is one slip away from, if any."""
    known = (DATE_WORDS, words.STEPS, words.MONTH_NUMBERS, words.WEEKDAY_NUMBERS, words.ZONES, ("morn",))
    is_known = any(word in table or word.removesuffix("s") in table for table in known)
    if is_known or word in LOOKALIKES or re.fullmatch(words.UNIT, word):
        return ""
    near = process.extract(word, DATE_WORDS, scorer=OSA.distance, score_cutoff=1)
    near.sort(key=lambda found: -len(found[0]))
    # A short word is one letter from too many others, so only its own letters, swapped, doubled or dropped, count.
    return next((meant for meant, _, _ in near if len(meant) > 4 or len(meant) == 4 and set(word) <= set(meant)), "")


@lru_cache(maxsize=32)
def _translator(language: str) -> tuple[re.Pattern[str], Callable[[re.Match[str]], str]]:
    from dateparser.data.languages_info import language_order  # Slow to import, and English seldom needs it.
    from dateparser.languages.loader import default_loader

    if language not in language_order:
        return WORD, _mend
    with words.DATEPARSER:
        info = default_loader.get_locale(language).info
    # Where "next" is not known, "next Friday" would be read as "Friday". Short forms are other words too.
    names = {
        said.lower(): name
        for name in NAMES[: None if language in EXTRA else 12]
        for said in info.get(name, ())
        if len(said) > 3 or said == max(info[name], key=len) or name == "may"
    }
    rules = [(re.escape(said), name) for said, name in (SHORT | names).items()]
    for meaning, spellings in info.get("relative-type", {}).items():
        rules += [(re.escape(said.lower()), _relative(meaning)) for said in spellings]
    for meaning, spellings in info.get("relative-type-regex", {}).items():
        rules += [(said, meaning.replace(r"\1", "{}")) for said in spellings]
    if language in EXTRA:
        units = ("minute", "hour", "day", "week", "month", "year")
        rules += [(rf"(\d+) {said}", "{} " + unit) for unit in units for said in info[unit] if len(said) > 2]
    slot = rf"(\d\d?|{words.either(re.escape(said) for said, name in names.items() if name.endswith('day'))})"
    for said, meaning in re.findall(r"([^=]+)=([^|]+)\|?", EXTRA.get(language, "")):
        rules.append((said.replace("{}", slot), meaning))
    rules.sort(key=lambda rule: -len(rule[0]))
    compiled = [(re.compile(said, re.I), meaning) for said, meaning in rules]

    def english(match: re.Match[str]) -> str:
        found, meaning = next((m, meaning) for rule, meaning in compiled if (m := rule.fullmatch(match[0])))
        text = meaning.format(*(names.get(part.lower(), part) for part in found.groups("")))
        return f" {text} " if re.search("[\u0e00-\u0e7f\u3040-\u9fff]", match[0]) else text

    return re.compile(rf"(?<!{LETTER})(?:{'|'.join(said for said, _ in rules)})(?!{LETTER})", re.I), english


def _relative(meaning: str) -> str:
    """dateparser glosses "last month" as "1 month ago", which would be one day of it."""
    named = {"0 day ago": "today", "1 day ago": "yesterday", "in 1 day": "tomorrow"}
    steps = {"0 {} ago": "this", "1 {} ago": "last", "in 1 {}": "next"}
    named |= {
        gloss.format(unit): f"{step} {unit}" for gloss, step in steps.items() for unit in ("week", "month", "year")
    }
    return named.get(meaning) or ("now" if meaning.startswith("0 ") else meaning)
