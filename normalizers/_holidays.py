"""Holidays by the names that people use. The `holidays` package dates those that move from year to year."""

from datetime import date, timedelta
from functools import lru_cache

# Names are written without apostrophes; "|" parts the spellings of one holiday.
FIXED_DAYS = {
    "new years day|new years|new year day": (1, 1),
    "australia day": (1, 26),
    "groundhog day|groundhogs day": (2, 2),
    "valentines day|valentine day|valentines|st valentines day|saint valentines day": (2, 14),
    "leap day": (2, 29),
    "international womens day": (3, 8),
    "ides of march": (3, 15),
    "st patricks day|saint patricks day|st paddys day|st paddys|st patricks": (3, 17),
    "april fools day|april fools": (4, 1),
    "earth day": (4, 22),
    "st georges day|saint georges day": (4, 23),
    "anzac day": (4, 25),
    "may day|international workers day": (5, 1),
    "cinco de mayo": (5, 5),
    "juneteenth": (6, 19),
    "canada day": (7, 1),
    "bastille day": (7, 14),
    "halloween|all hallows eve": (10, 31),
    "all saints day": (11, 1),
    "all souls day": (11, 2),
    "bonfire night|guy fawkes night|guy fawkes day": (11, 5),
    "veterans day|remembrance day|armistice day": (11, 11),
    "christmas eve|xmas eve": (12, 24),
    "christmas|christmas day|xmas|xmas day": (12, 25),
    "boxing day|st stephens day|kwanzaa": (12, 26),
    "new years eve|new year eve|nye|hogmanay": (12, 31),
}
_FROM_EASTER = {
    "mardi gras|shrove tuesday|fat tuesday|pancake day": -47,
    "ash wednesday": -46,
    "mothering sunday": -21,
    "palm sunday": -7,
    "maundy thursday|holy thursday": -3,
    "good friday": -2,
    "holy saturday|easter saturday": -1,
    "easter|easter sunday|easter day": 0,
    "easter monday": 1,
    "ascension day": 39,
    "pentecost|whit sunday|whitsun": 49,
    "whit monday": 50,
    "trinity sunday": 56,
}
# The country that keeps it unless the user's own does, its name in the package, and the days after that.
_MOVING = {names: ("US", "Easter Sunday", days) for names, days in _FROM_EASTER.items()} | {
    "mlk day|martin luther king day|martin luther king jr day": ("US", "Martin Luther King Jr. Day", 0),
    "presidents day|washingtons birthday": ("US", "Washington's Birthday", 0),
    "mothers day": ("US", "Mother's Day", 0),
    "fathers day": ("US", "Father's Day", 0),
    "memorial day": ("US", "Memorial Day", 0),
    "independence day": ("US", "Independence Day", 0),
    "labor day|labour day": ("US", "Labor Day", 0),
    "columbus day|indigenous peoples day": ("US", "Columbus Day", 0),
    "thanksgiving|thanksgiving day": ("US", "Thanksgiving Day", 0),
    "black friday": ("US", "Thanksgiving Day", 1),
    "cyber monday": ("US", "Thanksgiving Day", 4),
    "giving tuesday": ("US", "Thanksgiving Day", 5),
    "canadian thanksgiving": ("CA", "Thanksgiving Day", 0),
    "victoria day": ("CA", "Victoria Day", 0),
    "spring bank holiday": ("GB", "Spring Bank Holiday", 0),
    "orthodox easter|orthodox easter sunday": ("GR", "Easter Monday", -1),
    "orthodox good friday": ("GR", "Easter Monday", -3),
    "chinese new year|chinese new years day|lunar new year": ("CN", "Chinese New Year (Spring Festival)", 0),
    "mid-autumn festival": ("CN", "Mid-Autumn Festival", 0),
    "diwali|deepavali": ("IN", "Diwali", 0),
    "holi": ("IN", "Holi", 0),
    "eid al-fitr|eid ul-fitr": ("IN", "Eid al-Fitr", 0),
    "eid al-adha|eid ul-adha": ("IN", "Eid al-Adha", 0),
    "purim": ("IL", "Purim", 0),
    "passover|pesach": ("IL", "Pesach", 0),
    "shavuot": ("IL", "Shavuot", 0),
    "rosh hashanah|rosh hashana": ("IL", "Rosh Hashanah", 0),
    "yom kippur": ("IL", "Yom Kippur", 0),
    "sukkot": ("IL", "Sukkot", 0),
    "hanukkah|chanukah": ("IL", "Hanukkah", 0),
}
Holiday = tuple[str, str, int]
MOVING: dict[str, Holiday] = {name: holiday for names, holiday in _MOVING.items() for name in names.split("|")}
_OWN = ("mothers day", "fathers day", "independence day", "labor day", "labour day", "thanksgiving", "thanksgiving day")
"""Countries keep these on days of their own."""


def local_holiday(name: str, country: str) -> Holiday:
    """Return the holiday that a name means in a country."""
    if name == "mothers day" and country in ("GB", "IE"):
        return MOVING["mothering sunday"]
    home, listed, days = MOVING[name]
    return (country if name in _OWN and country and _listed(country, listed, 2025) else home, listed, days)


def holiday_in(holiday: Holiday, year: int) -> date | None:
    """Return a holiday's first day in a year, if it is known."""
    day = _listed(*holiday[:2], year)
    return day and day + timedelta(holiday[2])


@lru_cache(maxsize=1024)
def _listed(country: str, name: str, year: int) -> date | None:
    import holidays  # Slow to import, and few requests name one.

    try:
        categories = holidays.country_holidays(country).supported_categories
    except NotImplementedError:
        return None
    known = holidays.country_holidays(country, years=year, observed=False, language="en_US", categories=categories)
    return min(known.get_named(name, lookup="exact"), default=None)
