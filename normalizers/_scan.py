"""Finds quotations, bracketed literals, identifiers and names. Every scan is linear in the text's length."""

import re
from collections.abc import Iterator

Extent = tuple[int, int]

QUOTES = {"'": "'", '"': '"', "`": "`", "“": "”", "‘": "’", "«": "»", "„": "“", "「": "」", "```": "```"}
OPENING = re.compile(r"```|[“«„「`]|(?<![A-Za-z0-9À-ÿ])['\"‘](?=\S)")
# An apostrophe has a letter after it, and an escaped mark closes nothing.
CLOSING = {
    opening: re.compile(rf"(?<![\s\\]){closing}(?![A-Za-z0-9À-ÿ])|(?<=:\\){closing}" if closing in "'’" else closing)
    for opening, closing in QUOTES.items()
} | {'"': re.compile(r'(?<!\\)"|(?<=[:\\]\\)"')}
FENCE = re.compile(r"`{3,}|(?<![^\n])~{3,}")
FENCE_LANGUAGE = re.compile(r"""[ \t]{0,4}(?:\{?\.?[\w+#.:/-]{1,40}\}?(?: \w+=\S{1,80}){0,4})?[ \t]{0,8}\r?\n""")
BRACKETS = {"[": "]", "(": ")", "{": "}"}
BRACKET = re.compile(r"""[\[\](){}]|(?<=[\[({,: ])(?:"[^"\n]{0,200}"|'[^'\n]{0,200}')(?=[\])},: ])""")
CHUNK = re.compile(r"[^\s\"'`“”‘’<>()\[\]{}\u3000-\u9fff\uff00-\uffef]+")
CODE = re.compile(
    r"://|\w[@_\\/]\w|[A-Za-z]\.[A-Za-z]{2}|[a-z][A-Z]|[A-Za-z][-#]?\d|\d\.\d+\.\d|^[#@/~.]+\w|::|\d-\d+-"
)
CODE_TOO = re.compile(r"\d[A-Za-z]+\d|^[A-Za-z]:[\\/]|^[a-z]+(?:-[a-z]+){2}|^\+\d")
CAPITALISED = r"[A-ZÀ-ÖØ-Þ](?:\w|[&.'’-](?=\w)(?!s\b))*"
PARTICLE = r"(?:of(?: the)?|de|del|la|da|van|von|der|the|&)"
NAME = re.compile(
    rf"(?<![\w.'’@/-]){CAPITALISED}(?:(?:(?<=\b[DMJS][rt])\.|(?<=\b[A-Z])\.)? (?:{PARTICLE} )?{CAPITALISED})*"
)
FIRST_WORD = re.compile(rf"\S+ (?:{PARTICLE} )?")
REGION = re.compile(r", ")
# Words that open a sentence with a capital, without naming anything.
OPENERS = frozenset(
    """a add after also an and any are book but buy calculate can cancel change check compute convert could create
    delete determine did do does fetch finally find first for from get give given hello help here hey hi how i i'd i'll
    i'm i've if in is it just lastly let list look make my need next no now ok okay on open order play please provide
    put remind remove retrieve search send set show so suppose tell thank thanks that the then there this to turn
    update use using was we what when where which who why will with would yes you""".split()  # noqa: SIM905
)
JSON_SCALAR = re.compile(
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.)*+)"?|(?<!\w)'(?P<single>(?:[^'\\\n]|\\.)*+)'?)(?P<key>\s?:)?"""
    r"|(?<![\w.])(?P<bare>-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|True|False)"
)


def find_quotes(text: str) -> Iterator[Extent]:
    """Yield what stands inside each outermost pair of quotation marks."""
    position = 0
    unclosed: set[str] = set()
    while opening := OPENING.search(text, position):
        mark, position = opening[0], opening.end()
        closing = None if mark in unclosed else CLOSING[mark].search(text, position)
        if not closing:
            unclosed.add(mark)  # Searching again for each such mark would be quadratic.
            continue
        if mark == "```" and (language := FENCE_LANGUAGE.match(text, position, closing.start())):
            position = language.end()
        inside = text[position : closing.start()]
        if inside.strip():
            start = position + len(inside) - len(inside.lstrip())
            yield start, start + len(inside.strip())
        position = closing.end()


def find_fences(text: str) -> Iterator[tuple[Extent, Extent]]:
    """Yield each fenced block, and its code without the language tag. One that is never closed runs to the end."""
    position = 0
    while opening := FENCE.search(text, position):
        closing = text.find(opening[0], opening.end())
        stop, position = (closing, closing + len(opening[0])) if closing >= 0 else (len(text), len(text))
        language = FENCE_LANGUAGE.match(text, opening.end(), stop)
        yield (opening.start(), position), (language.end() if language else opening.end(), stop)


def unquote(text: str) -> str:
    """Return a text without the quotation marks that enclose all of it."""
    if len(text) > 2 and text[0] in QUOTES and text[-1] == QUOTES[text[0]]:
        opening = "```" if text.startswith("```") else text[0]
        closing = CLOSING[opening].search(text, len(opening))
        if not closing or closing.end() == len(text):
            start, end = next(find_quotes(text), (1, len(text) - 1))
            return text[start:end] if opening == "```" else text[1:-1]
    return text


def find_brackets(text: str) -> list[Extent]:
    """Return the outermost bracketed literals, and those directly inside them. A remark in parentheses is neither."""
    open_at: list[int] = []
    pairs: list[Extent] = []
    for match in BRACKET.finditer(text):
        if match[0] in BRACKETS:
            open_at.append(match.start())
        elif open_at and BRACKETS[text[open_at[-1]]] == match[0]:
            start = open_at.pop()
            if text[start] != "(" or _is_tuple(text[start + 1 : min(match.start(), start + 80)]):
                pairs.append((start, match.end()))
    found: list[Extent] = []
    outer_end = inner_end = 0
    for start, end in sorted(pairs):
        if start >= inner_end:
            found.append((start, end))
            outer_end, inner_end = (end, start) if start >= outer_end else (outer_end, end)
    return found


def _is_tuple(inside: str) -> bool:
    first, comma, _ = inside.strip().partition(",")
    return bool(comma) and (" " not in first or first[:1] in "'\"")


def find_identifiers(text: str) -> Iterator[Extent]:
    """Yield URLs, addresses, paths, ids and names from code."""
    for chunk in CHUNK.finditer(text):
        word = chunk[0].rstrip(".,;:!?")
        if not (word.isalpha() and word[1:].islower()) and (CODE.search(word[:200]) or CODE_TOO.search(word[:200])):
            yield chunk.start(), chunk.start() + len(word)


def find_names(text: str) -> Iterator[Extent]:
    """Yield runs of capitalised words, and pairs of them such as "Austin, Texas"."""
    previous: Extent | None = None
    for match in NAME.finditer(text):
        start, end = match.span()
        word = match[0].partition(" ")[0].lower().replace("’", "'")
        before = text[max(0, start - 3) : start].rstrip(" ")
        if word in OPENERS and (not before or before[-1] in '.!?:\n"' or word.partition("'")[0] == "i"):
            rest = FIRST_WORD.match(text, start, end)
            if not rest:
                continue
            start = rest.end()
        yield start, end
        if previous and REGION.fullmatch(text, previous[1], start):
            yield previous[0], end
        previous = start, end


def find_scalars(text: str) -> Iterator[Extent]:
    """Yield the scalar values of JSON, or of Python's spelling of it, without their quotes. Keys are left out."""
    for match in JSON_SCALAR.finditer(text):
        group = "bare" if match["bare"] else "double" if match["double"] is not None else "single"
        if match[group] and not match["key"]:
            yield match.span(group)
