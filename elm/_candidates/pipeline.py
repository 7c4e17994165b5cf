"""Every value that code can propose for a parameter."""

from collections.abc import Callable, Iterable

from elm._candidates import filters, history, schema, text
from elm._candidates.model import Candidate, Need, Pointers
from elm._conversation.model import Conversation
from elm._tools.model import Param, Tool

Rule = Callable[[Need], Iterable[Candidate]]
Filter = Callable[[Need, list[Candidate]], list[Candidate]]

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
    text.name_parts,
    text.linked_ids,
    text.regions,
    text.stated_values,
    text.free_texts,
    text.trimmed_names,
    text.phrases,
)
"""Where two find the same value in the same place, the earlier one names it."""
FILTERS: tuple[Filter, ...] = (
    filters.spared_options,
    filters.misleading_examples,
    filters.uncut_paths,
    filters.runs_of_items,
)
"""Each returns the candidates to withdraw, given all that are left."""


def propose(conversation: Conversation, tool: Tool, param: Param, pointers: Pointers | None = None) -> list[Candidate]:
    need = Need(conversation, tool, param, pointers)
    found: dict[object, Candidate] = {}
    for proposer in FOR_OPTIONS if param.options else PROPOSERS:
        for candidate in proposer(need):
            value = candidate.value  # A text may be a whole pasted file, which is slow to spell out.
            found.setdefault((candidate.place, (value,) if isinstance(value, str) else repr(value)), candidate)
    kept = list(found.values())
    for unwanted in FILTERS:
        withdrawn = set(unwanted(need, kept))
        kept = [candidate for candidate in kept if candidate not in withdrawn]
    return kept
