"""Reads unit names and converts between them. pint sees only names from the table here, never a user's text."""

import re
from collections import Counter
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations, product
from threading import Lock
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA

Unit = tuple[tuple[str, int], ...]
"""Names with their powers: metres per second is `(("meter", 1), ("second", -1))`."""

# Dimension, then pint's name for each unit with its other spellings. A spelling may stand in several rows.
TABLE = {
    "length": "meter metre m, kilometer kilometre km kms k klick, centimeter centimetre cm, millimeter millimetre mm, "
    "micrometer micrometre micron µm μm um, nanometer nanometre nm, angstrom Å, inch inches in \" ″ ” '', "
    "foot feet ft ' ′ ’, yard yd yds, mile mi, nautical_mile nautical_mi nmi nm NM, furlong, fathom, "
    "decimeter decimetre dm, picometer picometre, light_year ly, parsec pc, astronomical_unit AU",
    "time": "second sec s segundo, millisecond msec ms, microsecond µs μs, nanosecond ns, minute min m minuten minuto, "
    "hour hr h stunde stunden hora heure, day d night sleeps dias días jours, week wk w, fortnight, month mo mth m, "
    "quarter, year yr y yo, ten_years decade, century centuries",
    "mass": "gram gramme g gm gr, kilogram kilo kg kgs, milligram mg, microgram mcg µg μg ug, "
    "nanogram ng, pound lb lbs pounder, ounce oz, "
    "stone st, metric_ton metric_tonne tonne ton, short_ton us_ton, long_ton imperial_ton, carat, troy_ounce",
    "length*2": "acre, hectare ha, square_foot sqft, square_meter sqm",
    "length*3": "liter litre l ltr lt, milliliter millilitre ml cc, centiliter cl, deciliter dl, microliter µl μl, "
    "gallon gal, quart qt, pint, cup, fluid_ounce floz fl_oz fluid_oz ounce oz, tablespoon tbsp tbs, "
    "teaspoon tsp, imperial_gallon uk_gallon, imperial_pint uk_pint",
    "length time*-1": "mile_per_hour mph, kilometer_per_hour kph kmh kmph, meter_per_second mps, knot kt kn",
    "temperature": "degC celsius celcius centigrade c ℃, degF fahrenheit fahr f ℉, kelvin K, "
    "degR rankine, degRe reaumur réaumur, millikelvin mK",
    "angle": "degree deg °, radian rad, arcminute arcmin, arcsecond arcsec",
    "time*-1": "hertz hz, millihertz mHz, kilohertz khz, megahertz mhz, gigahertz ghz, terahertz thz",
    "energy": "joule j, millijoule mJ, kilojoule kj, megajoule MJ, kilocalorie kcal, watt_hour wh, kilowatt_hour kwh, "
    "milliwatt_hour mWh, megawatt_hour mwh, electron_volt ev, Btu btu",
    "power": "watt W w, milliwatt mW, kilowatt kw, megawatt MW, gigawatt GW, horsepower hp",
    "force": "newton N, kilonewton kN, force_pound lbf",
    "force length": "newton_meter Nm",
    "pressure": "pascal pa, hectopascal hpa, kilopascal kpa, megapascal MPa, bar, millibar mbar, atmosphere atm, psi, "
    "mmHg mmhg, torr",
    "voltage": "volt v, millivolt mv, kilovolt kv, megavolt MV",
    "current": "ampere amp A, milliampere milliamp mA",
    "resistance": "ohm Ω, milliohm mΩ, kiloohm kilohm kohm kΩ, megaohm megohm MΩ",
    "capacitance": "farad F, millifarad mF, microfarad µF μF uF, nanofarad nF, picofarad pF",
    "inductance": "henry henries henrys H, millihenry mH, microhenry µH μH uH",
    "charge": "coulomb C, millicoulomb mC, microcoulomb µC μC uC, nanocoulomb nC",
    "amount": "mole mol, millimole mmol",
    "amount length*-3": "molar M, millimolar mM, micromolar µM μM uM",
    "data": "byte, kilobyte kb kbyte, megabyte mb meg mbyte, gigabyte gb gig gbyte, terabyte tb tbyte, petabyte pb, "
    "kibibyte kib Ki, mebibyte mib Mi, gibibyte gib Gi, tebibyte tib Ti, "
    "bit, kilobit kbit, megabit mbit, gigabit gbit",
    "data time*-1": "kilobit_per_second kbps, megabit_per_second mbps, gigabit_per_second gbps, "
    "kilobyte_per_second kBps KBps, megabyte_per_second MBps, gigabyte_per_second GBps",
    "money": "dollar usd buck euro eur pound gbp quid sterling cad aud nzd chf franc rupee inr peso yuan cny rmb "
    "rouble ruble krona kronor krone kroner zloty dirham riyal lira naira shekel baht ringgit reais rand $ € £, "
    "cent eurocent pence penny pennies ¢ p paise paisa centavo centime kopeck kopek öre øre grosz groszy kobo rappen "
    "kurus agora agorot satang sen fils halala cts c, yen jpy, dinar",
    "ratio": "percent per_cent pct % ％ percentage_point, basis_point basis_pt bps bp",
}
ROWS = [(dimension, unit.split()) for dimension, units in TABLE.items() for unit in units.split(", ")]
DIMENSIONS = {
    names[0]: {base: int(power or 1) for base, _, power in (part.partition("*") for part in dimension.split())}
    for dimension, names in ROWS
}
SPELLINGS: dict[str, tuple[str, ...]] = {}
for _, _names in ROWS:
    for _spelling in _names:
        SPELLINGS[_spelling] = (*SPELLINGS.get(_spelling, ()), _names[0])

# People count 30 days to the month where pint counts 30.4375, and pint has no money.
CUSTOMARY = {("month", "day"): 30, ("month", "week"): 4, ("year", "day"): 365, ("year", "week"): 52}
CUSTOMARY |= {("quarter", "month"): 3, ("quarter", "day"): 90, ("quarter", "week"): 13, ("year", "quarter"): 4}
CUSTOMARY |= {("year", "month"): 12, ("ten_years", "day"): 3650, ("ten_years", "week"): 520}
CUSTOMARY |= {("dollar", "cent"): 100, ("percent", "basis_point"): 100}
# Loading pint takes longer than a whole decision, so the commonest conversion of all does without it.
CLOCK = {"millisecond": 1, "second": 1000, "minute": 60_000, "hour": 3_600_000, "day": 86_400_000, "week": 604_800_000}
CUSTOMARY |= {(big, small): CLOCK[big] // CLOCK[small] for small, big in combinations(CLOCK, 2)}
CUSTOMARY |= {
    (big, small): CUSTOMARY[big, "day"] * CLOCK["day"] // CLOCK[small]
    for big, small in product(("month", "quarter", "year", "ten_years"), ("millisecond", "second", "minute", "hour"))
}
NOT_IN_PINT = {"quarter", "dollar", "cent", "yen", "dinar", "percent", "basis_point"}
ADDED_TO_PINT = ["square_meter = meter ** 2", "ten_years = 10 * year", "newton_meter = newton * meter"]
ADDED_TO_PINT += [
    f"{name} = {name[:-11]} / second" for name, own in DIMENSIONS.items() if "data" in own and "time" in own
]
_PINT_LOCK = Lock()

FAHRENHEIT = "f[aeh]{1,3}r[aei]?n?h[eig]{1,3}h?te?"
ATOM = re.compile(
    r"(?:(?P<before>sq(?:uare|\.)?|cubic|cu\.?)(?:[ -]|(?<=\.)))?"
    r"(?:(?:[°º˚]|(?-i:[o*](?=[CF]))|deg(?:rees?|s|\.)?) ?(?:(?P<aside>\()|on the )?"
    rf"(?P<scale>cel[sc]ius|centigrade|{FAHRENHEIT}|fahr|kelvin|rankine|r[eé]aumur|[cfk])\b"
    r"(?(aside)\)|(?: scale\b)?)"
    r"|(?P<split>(?:kilo|milli|centi|mega|giga)[ -](?:gram|met(?:er|re)|lit(?:er|re)|byte|bit|watt|ohm)s?\b"
    r"|t(?:able|ea)[ -]spoons?\b|euro[ -]cents?\b|[mk]\.p\.h\b\.?)"
    r"|(?P<name>(?:fl\.? oz|fluid (?:oz|ounces?)|troy ounces?|light[ -]years?|nautical mi(?:les?)?"
    r"|(?:metric|short|long|imperial|us) tons?|metric tonnes?|(?:imperial|uk) (?:gallon|pint)s?|per cent"
    r"|basis p(?:oin)?ts?|(?:kilo|mega)?watt[ -]hours?|astronomical units?|electron volts?|percentage points?"
    r"|[a-zµμΩÀ-ÿ]{1,20})(?![a-zÀ-ÿ_])|''|[°℃℉%％$€£¢'\"′″’”]))"
    r"(?P<after>(?:\^|\*\*)[-−]?[123]|⁻?[¹²³]|(?<=[mst])[23](?!\w)"
    r"|(?<=[ ·.]s)[-−][12]\b| squared| cubed)?",
    re.I,
)
# Consumption is quoted per 100 km, and that 100 is no number of the user's.
PER = re.compile(
    r"(?: ?/ ?| per )(?:100 ?(?=km))?| an? (?=hour|second|minute|day|week|month|year)"
    r"|(?P<times>[·⋅]|[ .](?=[a-z]{1,2}(?:⁻|\^-)|s[-−][12]\b)|(?<=ft)-(?=lb))",
    re.I,
)
BITS = re.compile(r"[kKMG]b/s")
LONG_WORD = re.compile(r"[a-z]{4,20}\b")
_COMMON = "second minute hour day week month year meter metre kilometer kilometre centimeter centimetre mile gram "
_COMMON += "kilogram pound ounce liter litre gallon dollar percent fahrenheit celsius megabyte gigabyte "
_COMMON += "terabyte kilobyte millimeter millimetre milliliter millilitre milligram"
MISTYPABLE = [name + ending for name in _COMMON.split() for ending in ("", "s")]
LOOKALIKES = {"dads", "gallop", "gallops", "grass", "litter", "litters", "mere", "mills", "minuet", "minuets", "moth"}
LOOKALIKES |= {"moths", "once", "pond", "ponds", "collars", "mill", "percept", "galleon", "galleons", "hors"}


def read_unit(text: str, position: int = 0) -> tuple[int, tuple[Unit, ...]]:
    """Return the end of the unit at a position and its readings, likeliest first: "m" is metres or minutes."""
    end, readings = _atom(text, position, 1)
    factors = [readings]
    while readings and len(factors) < 3 and (per := PER.match(text, end)):
        stop, readings = _atom(text, per.end(), 1 if per["times"] else -1)
        if readings:
            end = stop
            factors.append(readings)
    return end, tuple(product(*factors))


def read_mistyped_unit(text: str, position: int) -> tuple[int, tuple[Unit, ...]]:
    """Read "minuts" and "huors": a unit's name with one letter dropped, doubled or out of place."""
    word = LONG_WORD.match(text, position)
    meant = _respelled(word[0]) if word and word[0] not in LOOKALIKES else ""
    return (word.end(), read_unit(meant)[1]) if word and meant else (position, ())


@lru_cache(maxsize=4096)
def _respelled(word: str) -> str:
    near = (name for name, _, _ in process.extract(word, MISTYPABLE, scorer=OSA.distance, score_cutoff=1))
    return next((name for name in near if name[0] == word[0] and (len(name) > 6 or set(word) <= set(name))), "")


def _atom(text: str, position: int, sign: int) -> tuple[int, list[tuple[str, int]]]:
    match = ATOM.match(text, position)
    if not match:
        return position, []
    spelling = match["name"] or re.sub(r"\W", "", match["split"] or match["scale"].lower().replace("k", "K", 1))
    names = _names_of(spelling + "it" if BITS.match(text, position) else spelling)
    if match["scale"]:
        names = tuple(name for name in names if "temperature" in DIMENSIONS[name])
    marks = f"{match['before']} {match['after']}".lower()
    power = 3 if re.search("cu|[3³]", marks) else 2 if re.search("sq|[2²]", marks) else 1
    power *= -1 if re.search("[-−⁻]", marks) else 1
    return (match.end(), [(name, sign * power) for name in names]) if names else (position, [])


@lru_cache(maxsize=4096)
def _names_of(spelling: str) -> tuple[str, ...]:
    spelling = re.sub(r"\.?[ -]", "_", spelling)
    lower = re.sub(FAHRENHEIT, "fahrenheit", spelling.lower())
    exact, folded = SPELLINGS.get(spelling, ()), SPELLINGS.get(lower, ())
    singular = SPELLINGS.get(lower[:-1], ()) if len(lower) > 2 and lower[-1] == "s" and lower != "ins" else ()
    # A capital C or F is far more often a temperature than a charge or a capacitance.
    return tuple(dict.fromkeys(folded + exact if spelling in "CF" else exact + folded)) or singular


@lru_cache(maxsize=4096)
def dimension(unit: Unit) -> str:
    """Return a label that two units share when one converts to the other, such as "length" or "length time*-1"."""
    powers: Counter[str] = Counter()
    for name, power in unit:
        powers.update({base: power * own for base, own in DIMENSIONS[name].items()})
    return " ".join(base if power == 1 else f"{base}*{power}" for base, power in sorted(powers.items()) if power)


def convert_unit(value: Fraction, source: Unit, target: Unit, *, step: bool = False) -> Fraction | None:
    """Return a value in another unit, or None if there is no way. A `step` is a difference of temperatures."""
    line = _line(source, target) if dimension(source) == dimension(target) else None
    return None if line is None else value * line[0] + (0 if step else line[1])


@lru_cache(maxsize=4096)
def _line(source: Unit, target: Unit) -> tuple[Fraction, Fraction] | None:
    """Return the factor and the offset of a conversion."""
    if source == target:
        return Fraction(1), Fraction(0)
    if len(source) == len(target) == 1 and source[0][1] == target[0][1] == 1:
        pair = source[0][0], target[0][0]
        if pair in CUSTOMARY or pair[::-1] in CUSTOMARY:
            return Fraction(CUSTOMARY.get(pair, 1), CUSTOMARY.get((pair[1], pair[0]), 1)), Fraction(0)
    names = {name for name, _ in source + target}
    if names & NOT_IN_PINT or (names & {"degC", "degF"} and dimension(source) != "temperature"):
        return None
    with _PINT_LOCK:  # A registry defines prefixed units as it meets them.
        registry = _registry()
        units = [registry.UnitsContainer(_powers(unit)) for unit in (source, target)]
        offset, one = (registry.convert(value, *units) for value in (0.0, 1.0))
    return _exact(one - offset), _exact(offset)


def _powers(unit: Unit) -> dict[str, int]:
    powers: Counter[str] = Counter()
    for name, power in unit:
        powers[_registry().get_name(name)] += power
    return {name: power for name, power in powers.items() if power}


def _exact(value: float) -> Fraction:
    """Undo floating-point noise, so that a ninth stays a ninth."""
    simple = Fraction(value).limit_denominator(100_000)
    return simple if abs(simple - value) <= abs(value) * 1e-12 else Fraction(f"{value:.12g}")


@cache
def _registry() -> Any:
    import pint  # Slow to load, and most requests already use the schema's unit.

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    for definition in ADDED_TO_PINT:
        registry.define(definition)
    return registry
