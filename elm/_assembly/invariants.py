"""What holds of every answer, whichever judge chose it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

from elm._conversation.model import Conversation, Span
from elm._english.requests import COURTESIES, SEVERAL, clauses
from elm._english.words import WORD, stem, stems
from elm._judges.questions import Answer, PartialCall, Pick, spans_of
from elm._records.model import Record
from elm._records.naming import in_focus, namings, placed
from elm._values.strays import Stray, strays

SHORT_REPLY = 4
"""Words. Such a reply may be a yes to all that the assistant has offered."""


def licensed(answers: Sequence[Answer], conversation: Conversation) -> list[Answer]:
    """One verb does not license two different actions. Where every answer has too many, the later ones are cut."""

    def actions(answer: Answer) -> list[object]:
        return list(dict.fromkeys(call.action for call in answer.calls if call.effect != "reads"))

    if all(len(actions(answer)) < 2 for answer in answers):
        return list(answers)
    said = [conversation.request.text]
    if len(said[0].split(maxsplit=SHORT_REPLY)) <= SHORT_REPLY:
        said += [turn.text for turn in conversation.turns[: conversation.latest][-1:] if turn.role == "assistant"]
    verbs = max(1, *(sum(bool(stems(text[slice(*at)]) - COURTESIES) for at in clauses(text)) for text in said))
    surplus = actions(answers[0])[verbs:]
    cut = replace(answers[0], calls=tuple(call for call in answers[0].calls if call.action not in surplus), is_cut=True)
    return [answer for answer in answers if len(actions(answer)) <= verbs] or [cut]


def has_unsaid_twin(conversation: Conversation, calls: Sequence[PartialCall]) -> bool:
    """Whether two actions differ only in their verbs, such as lock and unlock, and the request says just one."""
    said = conversation.request_stems

    def rest(call: PartialCall) -> tuple[object, ...]:
        return stems(call.tool.name) - stems(call.tool.verb), call.values

    acting = [call for call in calls if call.effect != "reads" and call.tool.verb]
    return any(
        stem(one.tool.verb) in said and stem(other.tool.verb) not in said and rest(one) == rest(other)
        for one, other in permutations(acting, 2)
    )


def has_unread(conversation: Conversation, calls: Sequence[PartialCall], unread: Sequence[Span]) -> bool:
    """Whether any word went unread, other than those of values that are passed on whole."""
    values, text = spans_of(calls), conversation.request.text
    gaps = (gap for gap in unread if not any(value.holds(gap) for value in values))
    words = (Span(gap.turn, *word.span()) for gap in gaps for word in WORD.finditer(text, gap.start, gap.end))
    return any(not any(map(word.overlaps, values)) for word in words)


def drops_a_breach(conversation: Conversation, calls: Sequence[PartialCall]) -> bool:
    """Whether an action drops or replaces a spare value of the request, which only fails to fit a parameter."""
    values, picks = spans_of(calls), [pick for call in calls if call.effect != "reads" for pick in call.picks]
    declined = (pick for pick in picks if pick.param.is_numeric and _is_unsaid(pick))
    broken = (c.span for pick in declined for c, _ in pick.weighed if c and c.problem)
    if any(span and span.turn == conversation.latest and not any(map(span.overlaps, values)) for span in broken):
        return True
    # A word that may be a synonym may be replaced, but not dropped.
    return any(stray.is_certain or _is_unsaid(pick) for pick in picks for stray in _strays(conversation, calls, pick))


def _is_unsaid(pick: Pick) -> bool:
    return pick.candidate is None or pick.candidate.conversion == "default"


def without_strays(calls: Sequence[PartialCall], conversation: Conversation) -> list[PartialCall]:
    """Mark each enum that the request names with a value that cannot be a member, as in "priority 7"."""

    def marked(pick: Pick) -> Pick:
        stray = next((stray for stray in _strays(conversation, calls, pick) if stray.is_named), None)
        members = ", ".join(map(repr, pick.param.enum[:12])) + ", ..." * (len(pick.param.enum) > 12)
        return replace(pick, doubt=f"{conversation.text(stray.span)!r} is none of {members}") if stray else pick

    return [PartialCall(call.tool, tuple(map(marked, call.picks))) for call in calls]


def _strays(conversation: Conversation, calls: Sequence[PartialCall], pick: Pick) -> list[Stray]:
    """Return what the request states for a pick's enum, outside it, and gives to no other parameter."""
    is_end_of_list = isinstance(pick.path[-1], int) and pick.path[-1] and not pick.candidate
    if len(pick.param.enum) < 2 or is_end_of_list or (pick.candidate and pick.candidate.is_whole_list):
        return []
    found = strays(conversation, pick.param, pick.candidate.value if pick.candidate else None)
    # The words that suggest a member are a judge's guess, so they do not use a value up.
    others = [own.candidate for call in calls for own in call.picks if own.param is not pick.param] if found else []
    used = [candidate.span for candidate in others if candidate and candidate.span]
    return [stray for stray in found if not any(map(stray.span.overlaps, used))]


def without_guesses(calls: Sequence[PartialCall], conversation: Conversation) -> list[PartialCall]:
    """Mark each value that was taken from one of two known things which the request fits equally."""
    chosen = {pick.candidate.record for call in calls for pick in call.picks if pick.candidate}

    def marked(pick: Pick) -> Pick:
        record = pick.candidate.record if pick.candidate and pick.candidate.home else None
        if record is None:
            return pick
        rivals = [
            r for r in _equals(record, conversation) if not (r in chosen and _may_be_both(record, r, conversation))
        ]
        labels = (repr(thing.label) for thing in (record, *rivals[:4]))
        return replace(pick, doubt="it could be " + " or ".join(labels)) if rivals else pick

    return [PartialCall(call.tool, tuple(map(marked, call.picks))) for call in calls]


def _may_be_both(record: Record, rival: Record, conversation: Conversation) -> bool:
    """Whether the request speaks of several, or says a shared word twice, or has other words for the rival."""
    named, text = namings(conversation), conversation.request.text[-2000:]
    words = [conversation.text(span) for span in named[record].words]
    is_repeated = any(sum(stem(other) == stem(word) for other in WORD.findall(text)) > 1 for word in words)
    is_plural = bool(SEVERAL.search(text)) or any(word.endswith("s") and word not in record.label for word in words)
    return is_repeated or is_plural or named[rival].words.keys() != named[record].words.keys()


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
