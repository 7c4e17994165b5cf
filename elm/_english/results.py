"""Cues in what programs write: a tool's result, or a system prompt."""

import re

# The word must head its phrase: in "Failed logins: 0" and "Error rate is 2%" it only describes a noun.
LINKS = r"to|with|because|due|on|at|in|after|while|when|for|from|during|by|as|since|and|[a-z]+ing"
MEASURES = r"rates?|counts?|logs?|budgets?|bars?|margins?|ratios?|summary|reports?|levels?|totals?|statistics|stats"
FAILURE = re.compile(
    r"\s*(?:Traceback \(most recent call last\)"
    rf"|(?:(?i:failed)\b(?! +(?!(?i:{LINKS})\b)[^\W\d_])"
    rf"|(?:MCP |[\w.]{{1,80}}(?=Error|Exception))?(?i:error|exception)\b(?![ -]+(?i:{MEASURES}|free)\b))"
    r"(?!\s*[:=]\s*(?:0|(?i:none|null|false))\s*(?:[,;\n]|\.?\Z)))"
)
BETWEEN_THINGS = re.compile(r"\([^()]*\)|(?P<cut>[,;] (?:and |or )?| (?:and|\||·) )")
"""Brackets are matched only to step over them."""
STATED_LOCALE = re.compile(r"(?i:\blocale\b)\W{0,3}(?:is )?([a-z]{2,3}[-_][A-Z]{2})\b")
NOT_FOUND = re.compile(r"(?i)\bnot found|^(?:unknown|none|null|n/a|0+|)$")
