"""Candidates from known things: the fields of records in the system prompt, in earlier calls and in results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from elm._candidates.model import Candidate, Need
from elm._conversation.model import Conversation, Span, per_conversation
from elm._english.words import stems
from elm._records.model import Field, Record, is_id_key, is_id_like
from elm._records.naming import known, namings, placed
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
    named, pointed = namings(conversation), need.pointers.spans[:8] if need.pointers else ()
    name, is_id = stems(param.name) - {"id"}, wants_id(param)

    def rank(record: Record, part: Field) -> int:
        """How surely a field is of the kind that is wanted; 0 where nothing says so."""
        value = record.text(part)
        is_pointed = any(span.overlaps(Span(record.turn, part.start, part.end)) for span in pointed)
        is_handle = is_id_key(part.key) or (is_id_like(value) and (bool(record.extent) or not value[0].isdigit()))
        is_meant = (record in named or record in placed(conversation)) and not param.is_numeric
        return 3 * is_pointed + 2 * bool(name & stems(part.key)) + 2 * (is_id and is_handle) + is_meant

    records = _in_mind(conversation)
    for record in [*records, *(r for r in known(conversation) if pointed and r not in records and _holds(r, pointed))]:
        ranked = sorted(((rank(record, part), part) for part in record.fields[:80]), key=lambda pair: -pair[0])
        words = placed(conversation).get(record) or (named[record].rarest if record in named else None)
        for part in (part for worth, part in ranked[:MOST_FIELDS] if worth):
            home = Span(record.turn, part.start, part.end)
            for found in need.read(home, "record"):
                value = record.text(part) if found.conversion == "verbatim" and not record.extent else found.value
                found = replace(found, value=value, record=record)
                yield replace(found, conversion="look-up", span=words, home=home) if words else found


def _holds(record: Record, spans: Sequence[Span]) -> bool:
    start, end = record.extent or (record.fields[0].start, record.fields[-1].end)
    return any(span.turn == record.turn and start <= span.start < end for span in spans)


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
