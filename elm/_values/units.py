"""Works out from a numeric parameter's schema how it wants a number: in which unit and on which scale."""

import re
from dataclasses import dataclass
from fractions import Fraction

from elm._english import measures as cues
from elm._english.amounts import DIRECTION
from elm._tools.model import Param
from elm._tools.params import name_words, per_param
from elm._tools.prose import MAX_PROSE, examples
from elm.normalizers import Unit, dimension, read_unit

WORKED_PERCENT = re.compile(
    r"(?<![\d.])(\d{1,4}(?:\.\d{1,6})?)(%)?[^\d%.,;]{1,35}(?<![\d.])(\d{1,4}(?:\.\d{1,6})?)(?(2)(?![\d%]|\.\d)|%)"
)
FULL_BYTES = (127, 254, 255, 1023, 4095, 65535)


@dataclass(frozen=True)
class Measure:
    """How a parameter wants its number."""

    unit: Unit
    """Empty where the schema names none, or leaves the choice open."""
    scale: int
    """1,000,000 for a value "in millions"."""
    percent: int
    """What 100% is: 1 or 100."""
    is_ratio: bool
    """The schema speaks of a percentage, a rate or a fraction."""
    is_step: bool
    """A difference, which a temperature's offset does not apply to."""
    times_per: Unit
    """For a frequency, the time in which it counts events."""
    top: float | None
    """The greatest value that the schema or its description allows."""
    dial: tuple[Fraction, Fraction] | None
    """What 0% and 100% are, for a setting on a scale of its own."""
    is_signed: bool
    """A change that is negative for a decrease."""
    is_level: bool
    """The value to reach, which no change can give."""
    has_cents: bool
    """Money that can hold a fraction."""
    words: str
    """Name and description in lower case."""

    @property
    def name(self) -> str:
        return self.words.partition(" |")[0]

    @property
    def is_rate(self) -> bool:
        return bool(cues.NAMES_RATE.search(self.words))


@per_param
def measure(param: Param) -> Measure:
    """Return how a parameter wants its number."""
    name, text = name_words(param), param.description[:MAX_PROSE]
    words = f"{name} | {text}".lower()
    stated = cues.RANGE.search(text)
    top = param.schema.get("maximum", param.schema.get("exclusiveMaximum", float(stated[2]) if stated else None))
    scale, unit, percent = cues.SCALE.search(words), _unit(name, text), _percent(param, words, top)
    per = cues.PER.search(words)
    period = per[1] or cues.ADVERBS[per[2]] if per else "year" if cues.YEARLY.search(words) else ""
    bottom = param.schema.get("minimum", float(stated[1]) if stated else None)
    is_ratio, is_step = bool(percent or cues.RATE.search(name)), bool(cues.STEP.search(f"{name} {text[:60]}"))
    is_signed = _is_signed(param, words, bottom)
    is_setter = bool(cues.SAYS_LEVEL.search(words)) or param.tool_description.startswith(cues.SETS)
    is_dial = top and not (is_ratio or unit) and (top in FULL_BYTES or cues.DIAL.search(name))
    return Measure(
        unit=unit,
        scale=cues.SCALES[scale[1] or scale[2]] if scale else 1,
        percent=percent or (100 if param.kind == "integer" or cues.LEVEL.search(name) else 1),
        is_ratio=is_ratio,
        is_step=is_step,
        times_per=((period, 1),) if period and cues.FREQUENCY.search(words) else (),
        top=top,
        dial=_dial(bottom or 0, top, is_change=is_step or is_signed) if is_dial else None,
        is_signed=is_signed,
        is_level=is_setter
        and not (is_step or is_signed or DIRECTION.search(f"{words} {param.tool_description[:200]}")),
        has_cents=param.kind == "number" and bool(cues.IS_MONEY.search(name)),
        words=words,
    )


def _dial(bottom: float, top: float, *, is_change: bool) -> tuple[Fraction, Fraction] | None:
    """Half of 1 to 10 is 5. From 0.25 to 4, or 50 to 200, a percentage is of the normal and not of the range."""
    if not -1e9 < bottom <= 1 < top < 1e9 or bottom != int(bottom):
        return None
    return Fraction(0 if is_change else min(bottom, 0)), Fraction(top)


def _is_signed(param: Param, words: str, bottom: float | None) -> bool:
    if bottom is not None and bottom >= 0:
        return False
    if cues.SAYS_SIGNED.search(words) or bottom is not None:
        return bool(cues.STEP.search(words[:80]) or cues.NEGATIVE_LOWERS.search(words))
    # A tool that only lowers takes the size of the change.
    ways = {bool(cue["lowers"]) for cue in DIRECTION.finditer(f"{words} {param.tool_description[:200]}")}
    return bool(cues.NAMES_CHANGE.search(words)) and ways != {True} and not cues.UNSIGNED.search(words)


def _percent(param: Param, words: str, top: float | None) -> int:
    """Return what 100% is, from the firmest evidence in the schema, or 0 where it has none."""
    if top in (1, 100):
        return 100 if param.kind == "integer" else int(top)
    if param.kind != "integer":
        for match in WORKED_PERCENT.finditer(words):  # "5% is 0.05", "7.5 for 7.5%"
            points, value = map(float, (match[1], match[3]) if match[2] else (match[3], match[1]))
            if points and round(value / points, 6) in (0.01, 1):
                return round(100 * value / points)
        if cues.AS_FRACTION.search(param.description[:MAX_PROSE]) or cues.NAMES_FRACTION.match(words):
            return 1
    if cues.AS_POINTS.search(words):
        return 100
    samples = [abs(sample) for sample in examples(param) if type(sample) in (int, float) and sample]
    if samples and cues.RATE.search(words.partition("|")[0]):
        return 100 if max(samples) > 1 else 1
    return 0


def _unit(name: str, text: str) -> Unit:
    if cues.MINOR_UNIT.search(text):
        return (("cent", 1),)
    named = _unit_in_name(name)
    if cues.OPEN_UNIT.search(text):
        return named
    for cue in cues.UNIT_CUE.finditer(text):
        end, readings = read_unit(text, cue.end())
        word = text[cue.end() : end]
        if not readings or word.lower() in cues.NOT_UNITS or word in "'\"" or text.startswith(("-", "'"), end):
            continue
        if not _is_unit(cue[0], word, text[end : end + 1]):
            continue
        if (other := cues.OR.match(text, end)) and read_unit(text, other.end())[1]:
            return named
        return _likeliest(readings, f"{name} {text}".lower())
    return named


def _is_unit(cue: str, word: str, following: str) -> bool:
    """Without an "in" before it, a unit must stand apart: "(kg)", "Speed, m/s." or "Minutes to wait"."""
    if cue in ("(", "["):
        return following in ")],;" and word != "s"
    if cue in (", ", ""):
        return len(word) > 1 and (following in ".," or (len(word) > 3 and word.endswith("s")))
    return True


def _unit_in_name(name: str) -> Unit:
    """Read `weight_kg`, `speed_km_per_hour` and `days_ahead`, but not `min_price` or `birth_year`."""
    position = 0
    for word in name.split():
        end, readings = read_unit(name, position)
        is_suffix = end == len(name) and (position > 0 or (len(word) > 1 and word not in cues.UNSURE_UNITS))
        is_clear = len(word) > 3 and word.endswith("s") or word in cues.SURE_UNITS
        is_letter = len(word) == 1 and not cues.TAKES_LETTER.search(name)
        if readings and (is_suffix or is_clear) and word not in cues.NOT_UNITS and not is_letter:
            if name[:position].endswith("per ") or (word in cues.UNSURE_UNITS and cues.TAKES_MINIMUM.search(name)):
                return ()
            return (("kelvin", 1),) if word == "k" and "temp" in name else _likeliest(readings, name)
        position += len(word) + 1
    return ()


def _likeliest(readings: tuple[Unit, ...], words: str) -> Unit:
    """Tell pounds of money from pounds of weight by the words around them."""
    fitting = (unit for unit in readings if re.search(cues.CONTEXTS.get(dimension(unit), "$^"), words))
    return next(fitting, readings[0])
