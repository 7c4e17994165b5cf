"""Finds the closed set of values that a description states in place of an `enum`."""

import re

MAX_PROSE = 4000
ITEM = r"""(?:'[^'\n]{1,60}'|"[^"\n]{1,60}"|`[^`\n]{1,60}`|[^\W\d]\w{0,30}(?:-\w{1,30}){0,3})"""
SETS = (
    re.compile(
        r"(?i)(?:\[enum\]|\benum|\b(?:must be|exactly) (?:one of|either)|(?:^|[.:] )one of"
        r"|\b(?:(?:allowed|valid|accepted|permitted|supported|possible) values|options|choices)(?: are|(?=:)))"
        rf"(?: the following)?:? [\[(]?({ITEM}(?:(?:,? (?:or|and) |, ?| ?\| ?){ITEM}){{1,60}})[\])]?(?:\.(?!\.)|\s*$)"
    ),
    # Only for a kind of thing: "(owner/name)" and "(km/hr)" show a form.
    re.compile(
        r"(?i)^(?:\w+ )?(?:type|kind|mode|side|status)\b[\w ]{0,40}\(([a-z]{2,20}(?:/[a-z]{2,20}){1,8})\)\.?\s*$"
    ),
)
OPEN = re.compile(r"(?i)\b(?:etc|others?|more|so on|e\.g|such as|for example|separated|combin\w+|YY(?:YY)?)\b")


def closed_set(description: str) -> tuple[str, ...]:
    """Return the members of "must be one of a, b or c", or nothing where the wording leaves room for others."""
    found = [match for pattern in SETS if (match := pattern.search(description[:MAX_PROSE]))]
    if not found or OPEN.search(re.sub(r"'[^']*'|\"[^\"]*\"", "", description[:MAX_PROSE])):
        return ()
    items = [item for item in re.findall(ITEM, found[0][1]) if item not in ("or", "and")]
    return tuple(dict.fromkeys(item.strip("'\"`") for item in items))
