"""Text to typed values with spans. Pure functions that know nothing of tools or conversations."""

from elm.normalizers._calendar import When, days_of
from elm.normalizers._codes import (
    Entry,
    find_country,
    find_currency,
    find_language,
    find_nationality,
    find_state,
    fold,
    main_country,
)
from elm.normalizers._date_formats import find_layouts, write_moment
from elm.normalizers._date_phrases import DatePhrase, find_dates
from elm.normalizers._date_words import MONTH_NUMBERS, STEPS, WEEKDAY_NUMBERS, ZONES
from elm.normalizers._formulas import write_formula, write_lambda
from elm.normalizers._lists import Listing, cells, find_codes, find_lists
from elm.normalizers._literals import parse_items, parse_literal, parse_pairs, parse_scalar, unescape
from elm.normalizers._number_words import ORDINALS
from elm.normalizers._numbers import find_numbers
from elm.normalizers._numerals import Number
from elm.normalizers._places import City, find_cities
from elm.normalizers._quantities import LETTERS, Quantity, find_quantities
from elm.normalizers._scan import (
    find_brackets,
    find_fences,
    find_identifiers,
    find_names,
    find_quotes,
    find_scalars,
    unquote,
)
from elm.normalizers._tickers import find_ticker
from elm.normalizers._units import Unit, convert_unit, dimension, read_unit

__all__ = [
    "LETTERS",
    "MONTH_NUMBERS",
    "ORDINALS",
    "STEPS",
    "WEEKDAY_NUMBERS",
    "ZONES",
    "City",
    "DatePhrase",
    "Entry",
    "Listing",
    "Number",
    "Quantity",
    "Unit",
    "When",
    "cells",
    "convert_unit",
    "days_of",
    "dimension",
    "find_brackets",
    "find_cities",
    "find_codes",
    "find_country",
    "find_currency",
    "find_dates",
    "find_fences",
    "find_identifiers",
    "find_language",
    "find_layouts",
    "find_lists",
    "find_names",
    "find_nationality",
    "find_numbers",
    "find_quantities",
    "find_quotes",
    "find_scalars",
    "find_state",
    "find_ticker",
    "fold",
    "main_country",
    "parse_items",
    "parse_literal",
    "parse_pairs",
    "parse_scalar",
    "read_unit",
    "unescape",
    "unquote",
    "write_formula",
    "write_lambda",
    "write_moment",
]
