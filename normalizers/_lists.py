"""Finds lists in prose: on lines, after bullets or semicolons, or as a row of things of one shape."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from elm.normalizers._numbers import find_numbers
from elm.normalizers._scan import Extent, find_brackets

MAX_ITEM = 200
BULLET = re.compile(
    r"(?:^[ \t]*(?:[-*–—+](?: \[[ x]?\])?[ \t]|\(?(?:\d{1,3}|[a-z])[.)][ \t])|[•◦▪·](?<!\w·))[ \t]*", re.M
)
BULLETED = re.compile(rf"[^\n•◦▪·]{{1,{MAX_ITEM}}}(?![^\n•◦▪·])")
LINE = re.compile(rf"[ \t]*(\S[^\n]{{0,{MAX_ITEM}}})(?:\n|$)")
HEADING = re.compile(r":[ \t\r]*\n\s*")
SIGN_OFF = re.compile(r"(?i)(?:many )?(?:thanks|thank you|thx|cheers|please|pls)\b")
AFTER_COLON = re.compile(r": +((?:[^\n.:?!]|[.:](?=\S)){3,20000})")
SENTENCE = re.compile(r"(?:[^\n.:?!]|[.:](?=\S))+")
DIVIDER = re.compile(r"(?:;|,(?!\d{3}\b))\s*(?:and |& )?| (?:and|&) ")
TOKEN = re.compile(r"[$€£#]?(?:(?<!\d,)\d{1,3}(?:,\d{3}){1,4}(?!,?\d)|\w)(?:[\w@+/'’-]|[.:]\w)*%?")
SHORT = re.compile(r"(?!.*\b(?:me|my|you|it|is|then|also)\b)[^\W\d][\w'’-]*(?: [\w'’-]+){0,2}")
BETWEEN_CODES = re.compile(r"['\"`]?(?:[,;]?\s+(?:and |& )?|[,;])['\"`]?")
TAIL = re.compile(r" (?:to|for|from|in|into|on|at|by|with|please|pls|thanks)\b")


class Listing(NamedTuple):
    """The items of one list."""

    items: tuple[Extent, ...]
    is_laid_out: bool
    """More than commas divides the items: lines, bullets, semicolons, or spaces alone."""
    shape: str = ""
    """Where every item is one code or number: what they all look like."""
    is_open: bool = False
    """Nothing marks where the list starts, so the first item holds the words that lead up to it."""


def find_lists(text: str) -> list[Listing]:
    """Return the lists of two items or more. A list of codes may lie inside an item of another."""
    marked = (*_objects(text), *_bulleted(text), *_lines(text), *_introduced(text), *_alike(text))
    found: list[Listing] = []
    for listing in (_listing(text, items) for items in marked if len(items) > 1):
        found += [] if _overlaps(listing, found) else [listing]
    known = {item for listing in found for item in listing.items}
    found += [_listing(text, run) for run in _codes(text) if not known.intersection(run)]
    running = (_listing(text, items)._replace(is_open=True) for items in _running(text))
    return found + [listing for listing in running if not _overlaps(listing, found)]


def _overlaps(listing: Listing, others: Sequence[Listing]) -> bool:
    return any(own.items[0][0] < listing.items[-1][1] and listing.items[0][0] < own.items[-1][1] for own in others)


def find_codes(text: str) -> Iterator[tuple[Extent, str]]:
    """Yield each id, address and number, with its shape."""
    return ((token.span(), shape) for token in TOKEN.finditer(text) if (shape := _shape(token[0])))


def cells(text: str, items: Sequence[Extent]) -> list[list[Extent]]:
    """Cut each item into the parts that vary, or return nothing if the items are not built alike."""
    rows = [{word.lower() for word in TOKEN.findall(text, *item) if not _shape(word)} for item in items]
    table = [_cells(text, item, set.intersection(*rows)) for item in items]
    is_even = len({tuple(shape for _, shape in row) for row in table}) == 1
    return [[extent for extent, _ in row] for row in table] if is_even else []


def _cells(text: str, item: Extent, constant: Container[str] = ()) -> list[tuple[Extent, str]]:
    """Return an item's codes, numbers and runs of other words, each with its shape."""
    numbers = find_numbers(text[item[0] : min(item[1], item[0] + MAX_ITEM)])
    spelled = [(n.start, n.end) for n in numbers if n.form == "words" and not (n.weak and n.start)]
    found: list[tuple[Extent, str]] = []
    for token in (token for token in TOKEN.finditer(text, *item) if token[0].lower() not in constant):
        opening = next((item[0] + start for start, end in spelled if start <= token.start() - item[0] < end), None)
        shape = _shape(token[0]) if opening is None else "9"
        is_next_word = found and not (shape or found[-1][1]) and text[found[-1][0][1] : token.start()] == " "
        if is_next_word or (found and found[-1][0][0] == opening):
            found[-1] = (found[-1][0][0], token.end()), shape
        else:
            found.append((token.span(), shape))
    return found


def _shape(token: str) -> str:
    """Return "9" for a number, "a-9" for "SKU-204", and nothing for a word."""
    if "@" in token:
        return "@"
    if len(token) > MAX_ITEM or not re.search(r"\d", token):
        return ""
    if re.fullmatch(r"[\d.,]+", token):
        return "9"
    shape = re.sub(r"\d+(?:\.\d+)?", "9", re.sub(r"[^\W\d_]+", "a", token))
    return f"hash of {len(token)}" if shape.count("9") > 1 and "a" in shape and len(token) > 5 else shape


def _listing(text: str, items: Sequence[Extent]) -> Listing:
    shapes = {_shape(text[start:end]) if TOKEN.fullmatch(text, start, end) else "" for start, end in items}
    gap = text[items[0][1] : items[1][0]]
    is_laid_out = "\n" in gap or not re.search(r",|and|&", gap)
    return Listing(tuple(items), is_laid_out, shapes.pop() if len(shapes) == 1 else "")


def _trimmed(text: str, start: int, end: int) -> Extent:
    item = text[start:end]
    start += len(item) - len(item.lstrip())
    return start, start + len(item.strip().rstrip(",;."))


def _objects(text: str) -> Iterator[list[Extent]]:
    """Yield each row of literals in braces."""
    run: list[Extent] = []
    for start, end in (pair for pair in find_brackets(text) if text[pair[0]] == "{"):
        if run and start < run[-1][1]:
            continue
        if run and text[run[-1][1] : start].strip(", \t\r\n"):
            yield run
            run = []
        run.append((start, end))
    if run:
        yield run


def _bulleted(text: str) -> Iterator[list[Extent]]:
    run: list[Extent] = []
    for bullet in BULLET.finditer(text):
        if run and text[run[-1][1] : bullet.start()].strip(",;. \t\r\n"):
            yield run
            run = []
        if (item := BULLETED.match(text, bullet.end())) and item[0].strip(",;. \r"):
            run.append(_trimmed(text, *item.span()))
    if run:
        yield run


def _lines(text: str) -> Iterator[list[Extent]]:
    """Yield the lines under one that ends in a colon."""
    for heading in HEADING.finditer(text):
        run, position = [], heading.end()
        while (line := LINE.match(text, position)) and not (SIGN_OFF.match(line[1]) or line[1].rstrip()[-1] in ":{["):
            run.append(_trimmed(text, *line.span(1)))
            position = line.end()
        if run:
            yield run


def _introduced(text: str) -> Iterator[list[Extent]]:
    """Yield what semicolons or commas divide, from a colon to the end of its sentence."""
    for rest in AFTER_COLON.finditer(text):
        divider = re.compile(r";\s*(?:and )?") if ";" in rest[1] else DIVIDER
        items = [item for item in _divided(text, *rest.span(1), divider) if not SIGN_OFF.match(text, item[0])]
        has_inner_and = divider is DIVIDER and rest[1].count(" and ") > (" and " in rest[1].rpartition(",")[2])
        if items and not has_inner_and and not re.search(r"[\[\]{}\"]", rest[1]):
            yield _evened(text, items)


def _divided(text: str, start: int, end: int, divider: re.Pattern[str]) -> list[Extent]:
    cuts = [(start, start), *(match.span() for match in divider.finditer(text, start, end)), (end, end)]
    items = (_trimmed(text, before[1], after[0]) for before, after in pairwise(cuts))
    return [item for item in items if item[0] < item[1]]


def _evened(text: str, items: list[Extent]) -> list[Extent]:
    """Cut "to my cart" from the last item, unless another item has such words too."""
    tail = TAIL.search(text, *items[-1])
    is_own = not tail or any(tail[0] in text[start:end] for start, end in items[:-1])
    return items if is_own or not tail else [*items[:-1], (items[-1][0], tail.start())]


def _alike(text: str) -> Iterator[list[Extent]]:
    """Yield rows such as "2 apples, 3 pears and 5 figs", whose first item runs on from the words before it."""
    for sentence in SENTENCE.finditer(text):
        items = _divided(text, *sentence.span(), DIVIDER)
        rows = [_cells(text, item) for item in items] if len(items) > 2 else []
        shapes = [[shape for _, shape in row] for row in rows]
        for shape, group in groupby(range(len(rows)), key=shapes.__getitem__):
            at = list(group)
            if len(shape) < 2 or not any(shape):
                continue
            run, before, after = [items[i] for i in at], at[0] - 1, at[-1] + 1
            if shape[0] and before >= 0 and shapes[before][-len(shape) :] == shape:
                run.insert(0, (rows[before][-len(shape)][0][0], items[before][1]))
            if shape[-1] and after < len(rows) and shapes[after][: len(shape)] == shape:
                run.append((items[after][0], rows[after][len(shape) - 1][0][1]))
            if len(run) > 2:
                yield _evened(text, run if shape[0] else _without_lead(text, run))


def _without_lead(text: str, items: list[Extent]) -> list[Extent]:
    """Cut "give" from "give Ann 3, Bo 4, Cy 5"."""
    sizes = {len(TOKEN.findall(text, *item)) for item in items[1:-1]}
    first = list(TOKEN.finditer(text, *items[0]))[-max(sizes) :]
    return [(first[0].start(), items[0][1]), *items[1:]] if len(sizes) == 1 else items


def _running(text: str) -> Iterator[list[Extent]]:
    """Yield the short phrases that follow an opening, as in "add milk, eggs, rye bread" or the same on lines."""
    stretches = [(sentence.span(), DIVIDER) for sentence in SENTENCE.finditer(text)]
    for stretch, divider in [((0, len(text)), re.compile("\n")), *stretches]:
        items = [item for item in _divided(text, *stretch, divider) if not SIGN_OFF.fullmatch(text, *item)]
        if len(items) > 2:
            short = list(takewhile(lambda item: SHORT.fullmatch(text[slice(*item)]), _evened(text, items[1:])))
            yield from [[items[0], *short]] if len(short) > 1 else []


def _codes(text: str) -> Iterator[list[Extent]]:
    runs: list[tuple[str, list[Extent]]] = []
    for extent, shape in find_codes(text):
        if runs and runs[-1][0] == shape and BETWEEN_CODES.fullmatch(text, runs[-1][1][-1][1], extent[0]):
            runs[-1][1].append(extent)
        else:
            runs.append((shape, [extent]))
    for shape, run in runs:
        said = [text[start:end] for start, end in run]
        # "12 000" is one number, and "AB12 CD34" one plate.
        is_one = any(re.match(r"0\d", item) for item in said[1:]) and shape == "9" and len(said[0]) < len(said[1])
        if len(run) > 2 or (len(run) == 2 and shape != "9" and (shape == "@" or said[0][0] == said[1][0])):
            yield from [] if is_one else [run]
