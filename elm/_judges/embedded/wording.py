"""The words in which the check is shown a call's values."""

from typing import Any

from elm._conversation.model import Conversation, Span, per_conversation
from elm._english.words import spaced, stems
from elm._judges.embedded.inputs import Shown
from elm._judges.questions import PartialCall
from elm._records.model import Record, is_id_like
from elm._records.naming import known, namings
from elm._tools.model import Param


def shown(conversation: Conversation, call: PartialCall) -> Shown:
    chosen = sorted((pick for pick in call.picks if pick.candidate), key=lambda pick: call.tool.slots.index(pick.param))
    return call.tool, [
        (pick.param, worded(conversation, pick.param, pick.candidate.value, pick.candidate.place))
        for pick in chosen[:40]
        if pick.candidate
    ]


def worded(conversation: Conversation, param: Param, value: Any, span: Span | None) -> str:
    """Return what the user said for a value. A known thing's id is shown as its label and the words that name it."""
    if param.options:
        return spaced(str(value)).lower()
    if span and span.turn == conversation.latest:
        return conversation.text(span)
    said = conversation.text(span) if span else str(value)
    record = _holders(conversation).get(said)
    if record is None:
        return said
    named = namings(conversation)
    words = [conversation.text(word) for word in named[record].words] if record in named else []
    extra = [word for word in words if not stems(word) <= stems(record.label)]
    return " ".join([record.label if is_id_like(said) else said, *extra[:4]])


@per_conversation
def _holders(conversation: Conversation) -> dict[str, Record]:
    """For each value, the record that has it and that the request names best."""
    records = [record for record in known(conversation) if conversation.turns[record.turn].role != "call"]
    named = [record for record in reversed(namings(conversation)) if conversation.turns[record.turn].role != "call"]
    return {record.text(part): record for record in (*reversed(records), *named) for part in record.fields}
