"""Finds the closed set of values that a description states in place of an `enum`."""

import re

MAX_PROSE = 4000
QUOTED = r"""'[^'\n]{1,60}'|"[^"\n]{1,60}"|`[^`\n]{1,60}`"""
ITEM = rf"(?:{QUOTED}|[^\W\d]\w{{0,30}}(?:-\w{{1,30}}){{0,3}})"
SEPARATOR = r"(?:,? (?:or|and) |, ?| ?\| ?)"
SETS = (
    re.compile(
        r"(?i)(?:\[enum\]|\benum|\b(?:must be|exactly) one of|(?:^|[.:] )one of|\bmust be either(?= ['\"`])"
        r"|\b(?:(?:allowed|valid|accepted|permitted|supported|possible) values|options|choices)(?: are|(?=:)))"
        rf"(?: the following)?:? [\[(]?({ITEM}(?:{SEPARATOR}{ITEM}){{1,60}})[\])]?(?:\.\s|\.?\s*$)"
    ),
    # Only for a kind of thing: "(owner/name)" and "(km/hr)" show a form.
    re.compile(
        r"(?i)^(?:\w+ )?(?:type|kind|mode|side|status)\b[\w ]{0,40}\(([a-z]{2,20}(?:/[a-z]{2,20}){1,8})\)\.?\s*$"
    ),
)
MEMBER = re.compile(rf"(?i)({ITEM})(?:{SEPARATOR}|/|$)")
OPEN = re.compile(
    r"(?i)\b(?:etc|others?|more|so on|e\.g|such as|for example|separated|combin\w+|YY(?:YY)?)\b"
    r"|\b(?:also|too|prefix\w*|custom)\b|[.;] any\b"
)
# Unquoted, these describe what a value looks like.
FORMS = re.compile(
    r"(?i)letters|digits|numbers|underscores|hyphens|dashes|spaces|characters|integers|strings"
    r"|\w-\w|ipv[46]|urls?|uuids?"
)


def closed_set(description: str) -> tuple[str, ...]:
    """Return the members of "must be one of a, b or c", or nothing where the wording leaves room for others."""
    found = [match for pattern in SETS if (match := pattern.search(description[:MAX_PROSE]))]
    if not found or OPEN.search(re.sub(QUOTED, "", description[:MAX_PROSE])):
        return ()
    members = MEMBER.findall(found[0][1])
    return () if any(map(FORMS.fullmatch, members)) else tuple(dict.fromkeys(m.strip("'\"`") for m in members))
