"""Respells a formula from the way people write it to Python's syntax. It is never evaluated."""

import re

FUNCTIONS = r"(?:arc|a)?(?:sin|cos|tan)h?|sqrt|exp|log(?:10|2)?|ln|abs|pi"
FORMULA = re.compile(rf"(?:{FUNCTIONS}|[A-Za-z](?![A-Za-z]{{2}})|[\d\s.+*/^()=-])++")
HEAD = re.compile(r"(?:[A-Za-z]\([a-z](?:, ?[a-z])*\)|y) ?= ?")
WORDS = {" squared": "^2", " cubed": "^3", " to the power of ": "^", " plus ": " + ", " minus ": " - "}
WORDS |= {" times ": "*", " divided by ": "/", "²": "^2", "³": "^3", "⁴": "^4", "−": "-", "×": "*", "·": "*", "π": "pi"}
PRODUCT = re.compile(r"(?<!log10)(?<!log2)(?<=[\d)])(?![eE][-+]?\d)(?=[A-Za-z(])|(?<=\))(?=\d)")
VARIABLE = re.compile(r"(?<![A-Za-z])[a-df-z](?![A-Za-z])")


def write_formula(text: str, *, caret: bool = False, stars: bool = True, head: bool = False) -> str | None:
    """Return a formula with `**` or a `caret` for powers, `stars` in products, and perhaps its "f(x) =" `head`."""
    for word, symbol in WORDS.items():
        text = text.replace(word, symbol)
    if not head and (match := HEAD.match(text)):
        text = text[match.end() :]
    if not FORMULA.fullmatch(text) or not re.search(r"[\d+*/^(=-]|^[a-z]$", text):
        return None
    text = text.replace("**", "^") if caret else text.replace("^", "**")
    return PRODUCT.sub("*", text) if stars else text


def write_lambda(formula: str) -> str:
    """Return the source text of a Python function of the formula's variables."""
    return f"lambda {', '.join(sorted(set(VARIABLE.findall(formula)))) or 'x'}: {formula}"
