"""Words that say which way an amount goes, and which of two units a symbol means."""

import re

LOWERS = (
    r"(?:decreas|reduc|remov|decrement|subtract|deduct|lower|withdraw|debit|shrink|shorten|rewind)\w*|dim(?:med)?|minus"
    r"|cut|drop(?:ped|s)?|f[ae]lls?|down|dock|knock|los[et]|(?:take|took|taken)(?! (?:in|on|delivery))"
    r"|wr[io]te off|sold|used up"
)
RAISES = (
    r"(?:increas|increment|rais|deposit|restock|boost|bump|extend|lengthen|brighten|receiv)\w*|add(?:ed|s)?|credit|plus"
    r"|up|forward|ahead|put|return(?:ed)?"
)
DIRECTION = re.compile(rf"(?i)\b(?:(?P<lowers>{LOWERS}|(?<=go )back|(?<=skip )back|(?<=jump )back)|{RAISES})\b")
LESS = r"less|fewer|lower|cooler|colder|quieter|dimmer|darker|slower|cheaper|shorter|smaller|earlier"
MORE = r"more|higher|warmer|hotter|louder|brighter|faster|dearer|longer|bigger|later"
DIRECTION_AFTER = re.compile(
    rf"(?i)(?: [a-z]+){{0,2}}? (?:(?P<lowers>{LESS}|down|off|away|out(?! of \d)|back(?:wards?)?(?! (?:in|on|to)))"
    rf"|{MORE}|up|back (?:in|on|to)\w*)\b"
)
CLAUSE_START = re.compile(r"(?s).*(?:[.;!?]\s|\n|\bthen\b|\bbut\b)")
BY = re.compile(
    r"(?i)\b(?:by|(?:turn|bump|crank|nudge|go|it|volume)\b[\w ]{0,30} (?:up|down))(?: (?:about|another|just))? \Z"
)
TO = re.compile(r"(?i)\b(?:to|at) \Z")
COMPARATIVE = re.compile(rf"(?i) (?:{LESS}|{MORE})\b(?! or\b| [a-z]+s\b)")

# "5 nm" is nanometres in a laboratory, and nautical miles at sea or in the air.
SETTINGS = {
    "nautical_mile": re.compile(
        r"(?i)\b(?:nautical|boat|ship|vessel|yacht|ferry|sail|marin|maritime|radar|sonar|anchor|harbou?r|offshore|buoy"
        r"|coast|sea\b|knot|waypoint|aircraft|airport|airspace|flight|runway)"
    ),
    "nanometer": re.compile(r"(?i)\b(?:nano|wave|light|laser|photon|optic|spectr|thick|particle|film|slit|atom|chip)"),
}
