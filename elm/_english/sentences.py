"""Where a sentence that is to be quoted whole ends."""

import re

CLOSERS = "[\"'”’)]*"
SHORTENED = "".join(
    rf"(?<!\b{word})" for word in ("[A-Z]", "Dr", "Mr", "Ms", "Mrs", "St", "Prof", "vs", r"e\.g", r"i\.e")
)
NO_NUMBER = r"(?!(?<=\b[Nn]o\.) \d)"
STOP = re.compile(
    rf"(?m)(?:[?!]|\.(?<!^\d\.){NO_NUMBER}(?<={SHORTENED}\.)){CLOSERS}(?=\s+[^a-z\s])"
    # People often type no capitals. Before a small letter, "p.m.", "etc." and "..." end nothing.
    rf"|(?:[?!]|\.{NO_NUMBER}(?<={SHORTENED}(?<!\.\w)(?<!\.)(?<!\betc)(?<!^\d)\.))(?=\s)|\n"
)
