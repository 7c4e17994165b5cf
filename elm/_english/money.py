"""How amounts of money, and the parameters that take them, are named."""

import re

CURRENCY = (
    r"[A-Z]{0,2}[$€£¥₹₩₽₦₺₪฿]|(?<![A-Za-z])(?:[A-Z]{3}|(?i:usd|eur|gbp|btc|yen|yuan|quid|rand|naira|won|reais|lira|baht"
    r"|kron(?:a|e|er|or)|(?:dollar|buck|euro|pound|rupee|peso|franc|zloty|dirham|ruble|shekel|bitcoin)s?))\b"
)
AROUND_AMOUNT = re.compile(rf"({CURRENCY}) ?-?[\d.]|(?:\d[kKmM]?|[a-z] ) ?(?:[A-Za-z]+ )??({CURRENCY})")
NOT_CURRENCIES = ("ALL", "TOP", "TRY")
PLAIN_NAMES = {"$": "dollar", "buck": "dollar"}
IN_PROSE = re.compile(CURRENCY)
MONEY = re.compile(r"amount|price|cost|total|fee|value|sum|budget|limit|cents")
