"""Replies that only point back at an earlier request, and the assistant's questions that they answer."""

import re

# Only news that the way is clear may come first. Anything else could change the request, and the judge must read it.
CLEARED = (
    r"(?i:i(?:['’]ve| have)?(?: just)? (?:added|updated|fixed|enabled|installed|connected)"
    r"|(?:it|that)(?:['’]s| is| should be) (?:fixed|back|working))(?: (?!to |instead)[a-z]+){0,10}[.,;!] +"
)
AGAIN = re.compile(
    rf"(?:{CLEARED})?(?i:(?:(?:ok(?:ay)?|so|and|now|please|can you|could you),? ){{0,3}}"
    r"(?:(?:what|how) about now|try (?:it |that )?(?:again|now)|retry(?: it| that)?)(?: now)?(?:,? please)?)[.?!]*"
)
YES = re.compile(
    r"(?i)(?:(?:y(?:es|ep|eah|up|a)?|sure|ok(?:ay)?|go (?:ahead|for it)|do it|please(?: do)?|confirm(?:ed)?|correct"
    r"|that['’]s (?:right|it)|absolutely|proceed)\b[\s,.!]*){1,4}(?:thanks\W*)?"
)
CONFIRMATION = re.compile(
    r"(?i)(?:^|[.?!,] +)(?:(?:(?:shall|should|can|may) i |(?:do you )?want me to |ok(?:ay)? to )?(?:go ahead|proceed)"
    r"(?: with (?:it|that|this))?|(?:do you |please )?confirm|are you sure|is that (?:right|correct|ok(?:ay)?))\?\s*$"
)
ALTERNATIVE = re.compile(r"(?i)\b(?:instead|also|else|can(?:no|['’])t|unable|or|but|i (?:can|could|will)|i['’]ll)\b")
CALLING_OFF = re.compile(r"(?i)\b(?:cancel|stop|skip|drop|abort|undo|block)\b")
DETAIL = re.compile(r"\d+|(?<=[a-z,] )[A-Z][a-z]+")
