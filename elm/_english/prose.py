"""How a parameter's description words its examples, its default, its labelled codes and a closed set of values."""

import re

CUE = re.compile(
    r"(?:\b(?:e\.? ?g\b\.?|i\.e\.|for (?:example|instance)|such as|like|examples?(?: are| include)?"
    r"|one of(?: the following)?|either|including|(?:any|combination) of|choose (?:from|between)"
    r"|(?:can|could|may|must|should) be(?: either| one of)?(?=.{1,80}(?:, | or ))"
    r"|(?:options|values|choices|types|modes)(?: are| include|(?=:)))[:,]* ?|(?P<plain>: |\())"
    r"(?=(?P<list>(?:[^.;()\n]|\.(?=\w)){1,300}))",
    re.I,
)
LOOSE_CUES = ("including", "must", "should")
"""These often introduce something other than a list."""
COMMA = re.compile(r",? (?:or|and) |, ?| ?\| ?")
PLACE = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+){0,3}, (?:[A-Z]{2,3}\b|[A-Z][a-z]+(?: [A-Z][a-z]+)?)")
PAIRED_PLACE = re.compile(r"\bcity(?:,| and| &) (?:the )?(?:state|country)", re.I)
TEMPLATE = re.compile(r"YY|\bMM\b|HH|[{<]\w+[}>]|^(?:City|Street|(?:First|Last) ?[Nn]ame)(?:,|$)|, (?:State|Country)\b")
FORMAT_BEFORE = re.compile(r"\bformat(?:ted)?(?: of| as| is)?:? .\Z")
FORMAT_AFTER = " format"
NOT_A_VALUE = re.compile(
    r"(?:etc|so on|others?|more|optional|required|default|if|in|for|to|with|which|the current|e\.g|ISO|RFC)\b", re.I
)
ARTICLE = re.compile(r"^(?:e\.?g\.?|an?|the|either|or|and) ")
EQUALS, GLOSS, AND_SO_ON = " is ", " for ", " etc"
NOT_CODES = ("A", "I", "ID", "URL", "API", "ISO")
CODE = r"""(?:['"`]([^'"`]{1,30})['"`]|(?<![\w.])(-?\d{1,9}|[A-Z]{1,3})\b)"""
LABEL = re.compile(
    rf"{CODE}(?: \((?P<aside>[^()]{{1,40}})\)|(?: (?:for|represents|means|is|indicates|corresponds to|stands for"
    r"|to indicate|denotes|being|to(?= [A-Z])|-)| ?[=:]) ?"
    r"(?P<label>(?:(?! (?:and|or) (?:['\"\d]|[A-Z]{1,3}\b))[^,;.()]){1,50}))"
)
DEFAULT = re.compile(
    r"\bdefault(?: (?!is\b|to\b)[a-z]+){0,2}? (?:is|will be|would be|should be)(?: set (?:to|as|at))?:?\s*"
    r"|\bdefault(?:s|ed|ing| value)?(?: set to\b| to\b| of\b| ?[:=]|,? (?=['\"\d\[{]|true|false))\s*"
    r"|\(default,? |\bassumed to be |\bby default,? (?:it(?: is|'s) )?(?:set to )?",
    re.I,
)
DEFAULT_AFTER = re.compile(
    r"""(['"][^'"]{1,40}['"]|(?<![\w.-])[\w.-]{1,40}) """
    r"""(?:\((?:the )?default\)|(?:is the|as(?: the)?|by) default\b)""",
    re.I,
)
EMPTY = re.compile(r"(?:an? )?empty\b|''|\"\"")
PHRASE = re.compile(r"(?:(?! (?:if|when|which|for|unless|meaning|indicating|as|and)\b)[^,;.()\n]|\.(?=\w))+")
VAGUE = re.compile(r"(?:the|an?|no|not|none|null|to|it|this|current|today|empty|use|using|search|return)\b", re.I)
TRUTHS = {"true": True, "yes": True, "on": True, "enabled": True}
TRUTHS |= {"false": False, "no": False, "off": False, "disabled": False}

QUOTED = r"""'[^'\n]{1,60}'|"[^"\n]{1,60}"|`[^`\n]{1,60}`"""
ITEM = rf"(?:{QUOTED}|[^\W\d]\w{{0,30}}(?:-\w{{1,30}}){{0,3}})"
SEPARATOR = r"(?:,? (?:or|and) |, ?| ?\| ?)"
SETS = (
    re.compile(
        r"(?i)(?:\[enum\]|\benum|\b(?:must be|exactly) one of|(?:^|[.:] )one of|\bmust be either(?= ['\"`])"
        r"|\b(?:(?:allowed|valid|accepted|permitted|supported|possible) values|options|choices)(?: are|(?=:)))"
        rf"(?: the following)?:? [\[(]?({ITEM}(?:{SEPARATOR}{ITEM}){{1,60}})[\])]?(?:\.\s|\.?\s*$)"
    ),
    # "Valid periods:" may as well describe a form, so only quotation marks close it.
    re.compile(
        r"(?i)\b(?:allowed|valid|accepted|permitted) "
        r"(?!examples|formats|forms|patterns|characters|units|keys|fields)\w+s(?: are)?: "
        rf"((?:{QUOTED})(?:{SEPARATOR}(?:{QUOTED})){{1,60}})\.?\s*$"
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
