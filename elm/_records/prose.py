"""Reads a text into records: tables, blocks of `key: value` lines, lists, sentences, and any JSON among them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from elm._english.results import BETWEEN_THINGS
from elm._english.schemas import LABEL_WORDS
from elm._english.words import SENTENCE_END, stems
from elm._records.data import OPENING, read_data
from elm._records.model import Field, Range, Record, as_list, is_id_key, is_id_like

LINE = re.compile(r"(?P<indent>[ \t]*)(?P<bullet>(?:[-*•]|\d{1,3}[.)]|\[\d{1,3}\]) +)?(?P<body>[^\n]*)")
HEADING = re.compile(r"#{1,6} +(.+?)\s*|\**([^:]{1,80}?)\**:\**\s*|\*\*([^*]{1,80})\*\*\s*|\[([^\]]{1,40})\]\s*")
PAIR = re.compile(r"""\**(?P<key>[^\W\d](?:[^:=\n().]|\.\w){0,40}?)\**(?::\**| ?=) +(?P<value>\S.*)""")
CELL = re.compile(r"[^|\t]*[^|\s]")
BARE_CELL = re.compile(r"[^,]+")
RULER = re.compile(r"[\s|:+=-]*")
RULED = re.compile(r"\s*\n[ |:+]*-{3}[ |:+-]*\|")
TERM = re.compile(r"[\w#@+^~/.$][\w@+=/:.%~\\?&#-]*(?<![.:?#-])")
ASIDE = re.compile(r"""\(([^()]{1,80})\)|"([^"]{1,120})"|(?<!\w)'([^']{1,120})'(?!\w)|`([^`]{1,120})`""")
NAME = re.compile(r"[^\W_](?:(?! [-–—=|]+>? )[^(\[:,;=|])*")
VALUE = re.compile(r"(?:: | [-–—=]>? )(.+)")
NUMBERED = re.compile(r"\d+[A-Za-z]? +[A-Z]")
LONGEST = 220
MOST_FIELDS = 24


@dataclass
class _Reading:
    """The state of one pass over a text's lines."""

    text: str
    turn: int
    is_result: bool
    repeated: set[str]
    """Keys that several lines have, and which so name a field and not a thing."""
    heading: Range | None = None
    records: list[Record] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    block: Record | None = None
    """The record that a `key: value` line would go on with."""
    indent: int = 0

    def open(self, extent: Range, fields: list[Field], heading: Range | None = None) -> Record:
        heading = heading or self.heading
        kind = self.text[heading[0] : heading[1]][-80:] if heading else ""
        self.records.append(Record(self.text, self.turn, kind, heading, fields[:MOST_FIELDS], extent))
        return self.records[-1]


def read_records(
    text: str, turn: int, *, is_result: bool, heading: Range | None = None, whole: str = ""
) -> list[Record]:
    """Return records that cover all of a text. A call's name is the heading of its arguments.

    Where the text has blanks for what is not searched, JSON takes its structure from the `whole` one.
    """
    keys = Counter(pair["key"] for line in LINE.finditer(text) if (pair := PAIR.fullmatch(line["body"][:LONGEST])))
    reading = _Reading(text, turn, is_result, {key for key, count in keys.items() if count > 1}, heading)
    at = heading[1] if heading and OPENING.search(text) else 0
    while at < len(text):
        data = OPENING.search(text, at)
        for line in LINE.finditer(text, at, data.start() if data else len(text)):
            if line[0] or text[line.start() - 1 : line.start()] == "\n":
                _line(reading, line)
        if not data:
            break
        kind = text[reading.heading[0] : reading.heading[1]] if reading.heading else ""
        found, at = read_data(whole or text, text, turn, data.start(), kind, reading.heading)
        reading.records += found
    lists: dict[Range | None, list[Record]] = {}
    for record in reading.records:
        if record.extent and record.fields:
            lists.setdefault(record.heading, []).append(record)
    for records in lists.values():
        as_list([record for record in records if _ids(record)] or records)
    return reading.records


def _ids(record: Record) -> list[str]:
    return [said for said in map(record.text, record.fields) if is_id_like(said) and len(said) > 2]


def _line(reading: _Reading, line: re.Match[str]) -> None:
    text, body = reading.text, line["body"].rstrip()
    start, end = line.start("body"), line.start("body") + len(body)
    if not body:
        reading.block, reading.columns = None, []
    elif RULER.fullmatch(body):
        reading.block = None
    elif len(body) < 90 and (heading := HEADING.fullmatch(text, start, end)):
        reading.heading, reading.block, reading.columns = heading.span(heading.lastindex or 0), None, []
        if fields := [part for part in _fields(text, start, end) if is_id_like(text[part.start : part.end])]:
            reading.open((start, end), fields)
    elif not (len(body) <= 2 * LONGEST and (_row(reading, start, end) or _detail(reading, line, end))):
        reading.columns = []
        for sentence in _sentences(text, start, end, is_item=bool(line["bullet"])):
            _sentence(reading, *sentence)
        reading.block, reading.indent = reading.records[-1] if reading.records else None, len(line["indent"])


def _row(reading: _Reading, start: int, end: int) -> bool:
    """Take a line as a table's header or row, if it is one."""
    body = reading.text[start:end]
    is_bare = body.count(",") > 1 and ", " not in body
    if not (is_bare or "|" in body or "\t" in body):
        return False
    found = (BARE_CELL if is_bare else CELL).finditer(reading.text, start, end)
    cells = [(cell.end() - len(cell[0].lstrip()), cell.end()) for cell in found]
    texts = [reading.text[slice(*cell)] for cell in cells]
    if len(cells) > 1 and not reading.columns and (RULED.match(reading.text, end) or not re.search(r"[\d:@]", body)):
        reading.columns = texts
        reading.open((start, end), [])
    elif len(cells) > 1 and reading.columns:
        reading.open(
            (start, end), [Field(k, *c, c[0]) for k, c in zip(reading.columns, cells, strict=False) if c[0] < c[1]]
        )
    else:
        return False
    reading.block = None
    return True


def _detail(reading: _Reading, line: re.Match[str], end: int) -> bool:
    """Take a `key: value` line as a field of a block, if it is one."""
    text, block = reading.text, reading.block
    pair = PAIR.fullmatch(text, line.start("body"), end)
    if not pair:
        return False
    key, is_deeper = pair["key"], len(line["indent"]) > reading.indent
    is_generic = " " not in key and (is_id_key(key) or bool(stems(key) & LABEL_WORDS))
    if key not in reading.repeated and (
        is_id_like(key) and re.search(r"\d", key) or len(_things(text, pair.start("value"), end, is_headed=False)) > 1
    ):
        return False  # An id with its name, or a heading with its list.
    if not (key in reading.repeated or is_generic or (reading.is_result and (is_deeper or not line["bullet"]))):
        return False
    value = pair["value"].rstrip(",")
    quoted = int(len(value) > 2 and value[0] == value[-1] and value[0] in "\"'`")
    whole = Field(key, pair.start("value") + quoted, pair.start("value") + len(value) - quoted, pair.start())
    inner = [part._replace(key=f"{key} {part.key}") for part in _fields(text, whole.start, whole.end)]
    fields = [part for part in (whole, *(part for part in inner if part[1:3] != whole[1:3])) if part.start < part.end]
    is_new = not block or any(part.key == key for part in block.fields) or (line["bullet"] and not is_deeper)
    if block and block.extent and not is_new and len(block.fields) < MOST_FIELDS:
        block.fields += fields
        block.extent = block.extent[0], end
    else:
        reading.block, reading.indent = reading.open((pair.start(), end), fields), len(line["indent"])
    return True


def _sentences(text: str, start: int, end: int, *, is_item: bool) -> Iterator[Range]:
    """Yield a line's sentences, or an item whole. None is long."""
    is_whole = is_item and end - start <= LONGEST
    ends = [] if is_whole else [stop.end() for stop in SENTENCE_END.finditer(text, start, end)]
    for stop in (*(stop for stop in ends if not re.search(r";\s*$|\b[A-Z]\w{0,2}\. $", text[stop - 5 : stop])), end):
        while stop - start > 2 * LONGEST:
            cut = max(text.rfind(", ", start, start + 2 * LONGEST), text.rfind(" ", start, start + LONGEST))
            cut = cut + 1 if cut > start else start + LONGEST
            yield start, cut
            start = cut
        if stop > start:
            yield start, stop
        start = stop


def _sentence(reading: _Reading, start: int, end: int) -> None:
    """Add a sentence as one record, or as one for each thing that it lists."""
    text = reading.text
    end = start + len(text[start:end].rstrip().removesuffix("."))
    colon = text.find(": ", start, min(end, start + 80))
    for heading, first in [((start, colon), colon + 2), (None, start)] if colon > start else [(None, start)]:
        if things := _things(text, first, end, is_headed=heading is not None):
            if heading and (
                ids := [part for part in _fields(text, *heading) if is_id_like(text[part.start : part.end])]
            ):
                reading.open(heading, ids)
            for thing in things:
                reading.open(thing, _fields(text, *thing), heading)
            return
    reading.open((start, end), _fields(text, start, end))


def _things(text: str, start: int, end: int, *, is_headed: bool) -> list[Range]:
    """Return the things of a list in one sentence: each a name with its id or, after a heading, a short name."""
    cuts = [match.span("cut") for match in BETWEEN_THINGS.finditer(text, start, end) if match["cut"]]
    cuts = [cut for cut in cuts if text[cut[0]] == ";"] or cuts
    pieces = list(zip([start, *(cut[1] for cut in cuts)], [*(cut[0] for cut in cuts), end], strict=True))
    things: list[Range] = []
    shapes, opening = [], None
    for first, last in pieces if len(pieces) > 1 else ():
        terms = TERM.findall(text, first, last)
        ids = [term for term in terms if is_id_like(term) and len(term) > 2]
        opening = first if opening is None else opening
        if ids and (len(ids) < len(terms) or opening < first or len(ids) > 1):
            things.append((opening, last))
            shapes.append({(len(term) // 4, term.isdigit()) if "@" not in term else "@" for term in ids})
            opening = None
        elif things and (ids or last == end):
            things[-1], opening = (things[-1][0], last), None
        elif ids and is_headed and first == start:  # The heading is this id's own label.
            break
    # "12 High Street, Leeds 4021" is one thing: the numbers of a list all lead, or all follow.
    if len({bool(NUMBERED.match(text, first)) for first, _ in things}) > 1:
        return []
    if len(things) > 1 and (is_headed or len(things) > 2 or shapes[0] & shapes[1] or "(" in text[slice(*things[1])]):
        return things
    is_short = all(text.count(" ", *piece) < 4 or "(" in text[slice(*piece)] for piece in pieces)
    is_alike = (
        len({(text[first].isdigit(), is_id_like(text[first:last])) for first, last in pieces if first < last}) < 2
    )
    return pieces if is_headed and len(pieces) > 1 and is_short and is_alike and "@" not in text[start:end] else []


def _fields(text: str, start: int, end: int) -> list[Field]:
    """Return what a line could give: its ids, its opening name, the value after that, and what is in brackets."""
    found: dict[Range, str] = {}
    for term in TERM.finditer(text, start, end):
        first = term.start() + (len(key[0]) if (key := re.match(r"[a-z_]+=(?=\w)", term[0])) else 0)
        if is_id_like(text[first : term.end()]):
            before = re.split(r"[,;|]", text[max(start, first - 40) : first])[-1]
            found[first, term.end()] = " ".join(re.findall(r"(?<![\w@.-])[A-Za-z_]+(?![\w@.-])", before)[-3:])
    name = NAME.search(text, start, end)
    if name and name[0].count(" ") < 8:
        stop = min((first for first, _ in found if first > name.start()), default=end)
        for last in (name.end(), min(name.end(), stop)):
            found.setdefault((name.start(), name.start() + len(text[name.start() : last].rstrip(" *\"'"))), "name")
    if name and (value := VALUE.search(text, name.end(), end)):
        plain = re.sub(r" \([^()]*\)$", "", value[1])
        found.setdefault((value.start(1), value.start(1) + len(plain)), name[0][-40:])
    for aside in ASIDE.finditer(text, start, end):
        found.setdefault(aside.span(aside.lastindex or 0), "")
    return [Field(key, first, last, first) for (first, last), key in found.items() if first < last]
