"""Candidates from known things: the fields of records in the system prompt, in earlier calls and in results."""

from collections.abc import Iterator
from dataclasses import replace

from elm._candidates.model import Candidate, Need
from elm._conversation.model import Conversation, Span, per_conversation
from elm._english.words import stems
from elm._records.model import Field, Record, is_id_key, is_id_like
from elm._records.naming import holder, known, namings, newest, placed
from elm._tools.params import wants_id

MOST_NAMED = 12
MOST_OF_PROMPT = 40
MOST_RECENT = 24
MOST_FIELDS = 10
"""Of one record, for one parameter."""


def record_fields(need: Need) -> Iterator[Candidate]:
    conversation, param = need.conversation, need.param
    if param.kind not in ("string", "integer", "number", "any"):
        return
    named, at_place, name = namings(conversation), placed(conversation), stems(param.name) - {"id"}
    pointed = [span for span in need.pointers.spans[:10] if span.turn != conversation.latest] if need.pointers else []
    held = dict.fromkeys(record for span in pointed if (record := holder(conversation, span)))

    def worth(record: Record, part: Field) -> tuple[int, bool]:
        """How surely a field is of the kind that is wanted, 0 where nothing says so; and whether it has a key."""
        value, is_meant = record.text(part), record in named or record in at_place
        is_pointed = record in held and any(map(Span(record.turn, part.start, part.end).overlaps, pointed))
        is_handle = is_id_key(part.key) or (is_id_like(value) and (bool(record.extent) or not value[0].isdigit()))
        signs = 3 * is_pointed + 2 * bool(name & stems(part.key)) + 2 * (is_handle and wants_id(param))
        return signs + (is_meant and not param.is_numeric), part.opening < part.start

    for record in _in_mind(conversation) | held:
        is_singled_out = record in named or record in at_place or record in held or record in newest(conversation)
        if need.pointers and not is_singled_out and not name & record.keys:
            continue
        words = at_place.get(record) or (named[record].rarest if record in named else None)
        parts = {part: worth(record, part) for part in record.fields[:80]}
        for part in sorted((p for p in parts if parts[p][0]), key=parts.__getitem__, reverse=True)[:MOST_FIELDS]:
            home = Span(record.turn, part.start, part.end)
            for found in need.read(home, "record"):
                value = record.text(part) if found.conversion == "verbatim" and not record.extent else found.value
                found = replace(found, value=value, record=record)
                yield replace(found, conversion="look-up", span=words, home=home) if words else found


def looked_up(need: Need, name: Candidate, home: Span) -> Candidate | None:
    """Return the code that a look-up gave for the name that the judge chose."""
    found = next(need.read(home, "translation"), None)
    return replace(found, conversion="look-up", span=name.span, home=home) if found else None


@per_conversation
def _in_mind(conversation: Conversation) -> dict[Record, None]:
    """Return the records that a request could mean: those that it names, the prompt's, and the newest."""
    everything = known(conversation)
    standing = [record for record in everything if conversation.turns[record.turn].role == "system"]
    recent = [record for record in everything if conversation.turns[record.turn].role != "system"]
    recent.sort(key=lambda record: (record.position > 7, -record.turn))
    standing.sort(key=lambda record: (record.position > 7, not record.has_id))
    named = list(namings(conversation))[:MOST_NAMED]
    return dict.fromkeys([*named, *placed(conversation), *recent[:MOST_RECENT], *standing[:MOST_OF_PROMPT]])
