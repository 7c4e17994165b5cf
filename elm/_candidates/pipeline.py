"""Every value that code can propose for a parameter."""

import re
from collections.abc import Callable, Iterable

from elm._candidates import history, lists, schema, text
from elm._candidates.model import Candidate, Need, Pointers
from elm._conversation.model import Conversation
from elm._tools.model import Param, Tool

Rule = Callable[[Need], Iterable[Candidate]]

FOR_OPTIONS: tuple[Rule, ...] = (schema.every_option, schema.labelled_codes, schema.offered_values)
PROPOSERS: tuple[Rule, ...] = (
    schema.labelled_codes,
    schema.offered_values,
    schema.default_value,
    history.record_fields,
    text.whole_lists,
    text.formulas,
    text.signed_values,
    text.owner_paths,
    text.regions,
    text.stated_values,
    text.free_texts,
    text.trimmed_names,
    text.phrases,
)
"""Where two find the same value in the same place, the earlier one names it."""


def propose(conversation: Conversation, tool: Tool, param: Param, pointers: Pointers | None = None) -> list[Candidate]:
    need = Need(conversation, tool, param, pointers)
    found: dict[object, Candidate] = {}
    for proposer in FOR_OPTIONS if param.options else PROPOSERS:
        for candidate in proposer(need):
            value = candidate.value  # A text may be a whole pasted file, which is slow to spell out.
            found.setdefault((candidate.place, (value,) if isinstance(value, str) else repr(value)), candidate)
    if whole := next((c for c in found.values() if c.rule == "every"), None):  # What it spares is not on offer.
        return [c for c in found.values() if c is whole or c.value in whole.value]
    # An example neither makes good what is wrong with the user's, nor stands in for its neighbour.
    broken = {_digits(c.value) for c in found.values() if c.problem}
    is_spelled = any(c.rule == "signed" for c in found.values())
    kept = (c for c in found.values() if c.rule != "example" or not (is_spelled or _digits(c.value) in broken))
    return [c for c in kept if not (text.is_uncut_path(need, c) or lists.runs_across_items(need, c))]


def _digits(value: object) -> str:
    return re.sub(r"\.0\b|\D", "", str(value)) or str(value)
