"""What holds of every answer, whichever judge chose it."""

from collections.abc import Sequence
from dataclasses import replace

from elm._conversation.model import Conversation, Span
from elm._english.requests import clause_starts
from elm._english.words import stems
from elm._judges.questions import Answer, PartialCall, Pick
from elm._records.model import Record
from elm._records.naming import in_focus, namings, placed


def licensed(answers: Sequence[Answer], conversation: Conversation) -> list[Answer]:
    """One verb does not license two tools that act. Where every answer has too many, the later ones go."""
    # A short reply may be a yes to several things.
    before = conversation.turns[: conversation.latest][-1:]
    said = [conversation.request.text, *(turn.text for turn in before if turn.role == "assistant" and "?" in turn.text)]
    verbs = max(len(clause_starts(text)) for text in said)

    def acting(answer: Answer) -> list[object]:
        return list(dict.fromkeys(call.tool for call in answer.calls if call.effect != "reads"))

    surplus = acting(answers[0])[verbs:]
    cut = replace(answers[0], calls=tuple(call for call in answers[0].calls if call.tool not in surplus))
    return [answer for answer in answers if len(acting(answer)) <= verbs] or [cut]


def has_unread(calls: Sequence[PartialCall], unread: Sequence[Span]) -> bool:
    """Whether anything went unread, other than the inside of a value that is passed on whole."""
    values = [pick.candidate.span for call in calls for pick in call.picks if pick.candidate and pick.candidate.span]
    return any(not any(value.holds(gap) for value in values) for gap in unread)


def without_guesses(calls: Sequence[PartialCall], conversation: Conversation) -> list[PartialCall]:
    """Mark each value that was taken from one of two known things which the request fits equally."""
    chosen = {pick.candidate.record for call in calls for pick in call.picks if pick.candidate}

    def marked(pick: Pick) -> Pick:
        record = pick.candidate.record if pick.candidate and pick.candidate.home else None
        rivals = [rival for rival in _equals(record, conversation) if rival not in chosen] if record else []
        if not (record and rivals):
            return pick
        return replace(pick, doubt="it could be " + " or ".join(repr(r.label) for r in (record, *rivals[:4])))

    return [PartialCall(call.tool, tuple(map(marked, call.picks))) for call in calls]


def _equals(record: Record, conversation: Conversation) -> list[Record]:
    """Return the things of the same list that the same words name, where nothing else tells them apart."""
    named, asked = namings(conversation), conversation.request_stems
    if record not in named or record in placed(conversation) or not record.has_id:
        return []
    label = stems(record.label)
    if not label & asked:  # Words that it shares only in passing are not what picked it.
        return []
    return [
        other
        for other, naming in named.items()
        if other is not record and other.has_id and (other.turn, other.heading) == (record.turn, record.heading)
        if naming.words.keys() >= named[record].words.keys() and stems(other.label) & asked >= label & asked
        if not (label <= asked and not stems(other.label) <= asked)
        if in_focus(conversation, other) or not in_focus(conversation, record)
    ]
