"""Candidates that are withdrawn, because of the others that were found or of what else the tool takes."""

import re

from elm._candidates import lists, text
from elm._candidates.model import Candidate, Need


def spared_options(need: Need, found: list[Candidate]) -> list[Candidate]:
    """What "all but the north gate" spares is not on offer."""
    whole = next((candidate for candidate in found if candidate.rule == "every"), None)
    return [other for other in found if other is not whole and other.value not in whole.value] if whole else []


def misleading_examples(need: Need, found: list[Candidate]) -> list[Candidate]:
    """An example neither makes good what is wrong with the user's value, nor stands in for its neighbour."""
    broken = {_digits(candidate.value) for candidate in found if candidate.problem}
    is_spelled = any(candidate.rule == "signed" for candidate in found)
    return [own for own in found if own.rule == "example" and (is_spelled or _digits(own.value) in broken)]


def uncut_paths(need: Need, found: list[Candidate]) -> list[Candidate]:
    """`owner/name` is neither half, for a tool that takes the two apart."""
    return [candidate for candidate in found if text.is_uncut_path(need, candidate)]


def runs_of_items(need: Need, found: list[Candidate]) -> list[Candidate]:
    """Several items of a list are not one value."""
    return [candidate for candidate in found if lists.runs_across_items(need, candidate)]


def _digits(value: object) -> str:
    return re.sub(r"\.0\b|\D", "", str(value)) or str(value)
