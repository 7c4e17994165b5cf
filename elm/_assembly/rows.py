"""Repeats what the judge chose for one item of a list for every other item, so that none is lost to miscounting."""

from collections.abc import Sequence
from dataclasses import replace

from elm._assembly.partial import PartialAnswer, Proposer
from elm._candidates.lists import entire_lists, extent, item_at
from elm._candidates.model import Candidate, Need
from elm._conversation.model import Conversation, Span
from elm._english.words import stems
from elm._errors import MAX_CALLS
from elm._judges.questions import PartialCall, Pick
from elm._tools.model import Tool
from elm._tools.prose import default
from elm.normalizers import Listing, cells


def with_other_rows(draft: PartialAnswer, conversation: Conversation, proposer: Proposer, most: int) -> PartialAnswer:
    """Where a draft has just finished a call or a first object from one item of a list, add those of the rest."""
    if draft.done or not draft.calls or not entire_lists(conversation):
        return draft
    if not draft.todo:
        return _with_calls(draft, conversation, proposer, most)
    is_second_asked = draft.todo[0].param.is_list and draft.todo[0].path[-1] == 1
    return _with_objects(draft, conversation, proposer) if is_second_asked else draft


def _with_calls(draft: PartialAnswer, conversation: Conversation, proposer: Proposer, most: int) -> PartialAnswer:
    *earlier, last = draft.calls
    listing = _source(conversation, last.picks)
    if not listing:
        return draft
    twins = [call for call in earlier if call.tool is last.tool]
    first = min(row for call in (*twins, last) for row in _drawn_on(conversation, listing, call.picks))
    # Words after one another may each be for something else. They are of a kind once the judge has taken two, or
    # where they stand on lines and the tool takes nothing else.
    is_words = not listing.shape and len(_inside(conversation, listing, last.picks)) < 2
    if is_words:
        is_sure = len(last.tool.slots) == 1 and "\n" in conversation.text(extent(conversation, listing))
        skipped = max(first, listing.is_open) if is_sure and not twins else first + 1
        listing = listing._replace(items=listing.items[skipped:])
    if first > listing.is_open:  # A judge that starts further down is choosing among them.
        return draft
    rows = [PartialCall(last.tool, picks) for picks in _rows(conversation, last.tool, listing, last.picks, proposer)]
    if rows and listing.is_open and not _is_offered(rows[-1], proposer):  # It may be a further request.
        rows.pop()
    made = [*twins, *rows]
    rows = [call for i, call in enumerate(rows) if all(call.values != c.values for c in made[: len(twins) + i])]
    calls = (*earlier, *rows)[:most]
    return replace(draft, calls=calls, copied=draft.copied + len(calls) - len(draft.calls)) if rows else draft


def _with_objects(draft: PartialAnswer, conversation: Conversation, proposer: Proposer) -> PartialAnswer:
    (*earlier, last), (step, *later) = draft.calls, draft.todo
    home, depth = step.path[:-1], len(step.path)
    own = [pick for pick in last.picks if pick.path[:depth] == (*home, 0)]
    listing = _source(conversation, own)
    rows = _rows(conversation, last.tool, listing, own, proposer) if listing and not listing.is_open else []
    if not (listing and rows):
        return draft
    picks = [pick for pick in last.picks if pick not in own]
    picks += [replace(pick, path=(*home, i, *pick.path[depth:])) for i, row in enumerate(rows) for pick in row]
    more = [replace(step, path=(*home, len(rows)))] if len(rows) <= MAX_CALLS else []
    calls = (*earlier, PartialCall(last.tool, tuple(picks)))
    return replace(draft, calls=calls, todo=(*more, *later), listed=extent(conversation, listing))


def _spans(picks: Sequence[Pick]) -> list[Span]:
    return [pick.candidate.span for pick in picks if pick.candidate and pick.candidate.span]


def _drawn_on(conversation: Conversation, listing: Listing, picks: Sequence[Pick]) -> list[int]:
    """Return the positions of the items that give any of these picks."""
    spans, items = _spans(picks), (Span(conversation.latest, *item) for item in listing.items)
    return [row for row, item in enumerate(items) if any(map(item.overlaps, spans))]


def _source(conversation: Conversation, picks: Sequence[Pick]) -> Listing | None:
    used = [listing for listing in entire_lists(conversation) if _drawn_on(conversation, listing, picks)]
    return used[0] if len(used) == 1 else None


def _inside(conversation: Conversation, listing: Listing, picks: Sequence[Pick]) -> list[Pick]:
    return [pick for pick in picks if _drawn_on(conversation, listing, [pick])]


def _is_offered(call: PartialCall, proposer: Proposer) -> bool:
    return all(pick.candidate in (None, *proposer(call.tool, pick.param)) for pick in call.picks)


def _rows(
    conversation: Conversation, tool: Tool, listing: Listing, picks: Sequence[Pick], proposer: Proposer
) -> list[tuple[Pick, ...]]:
    """Return the picks for every item of a list, given those for one item."""
    varying = _inside(conversation, listing, picks)
    places = _places(conversation, listing, varying)
    if not places or not all(_is_shared(conversation, listing, pick) for pick in picks if pick not in varying):
        return []
    columns = {id(pick): _column(conversation, tool, pick, places[i], proposer) for i, pick in enumerate(varying)}
    rows = range(len(places[0])) if all(columns.values()) else ()
    return [tuple(columns[id(pick)][row] if id(pick) in columns else pick for pick in picks) for row in rows]


def _is_shared(conversation: Conversation, listing: Listing, pick: Pick) -> bool:
    """Whether a value holds for every item. An option that no words give may have been inferred from one."""
    candidate, text, whole = pick.candidate, conversation.request.text, extent(conversation, listing)
    if not candidate or candidate.span or len(pick.param.enum) == 1 or candidate.value == default(pick.param):
        return True
    return bool(stems(str(candidate.value)) & stems(f"{text[: whole.start]} {text[whole.end :]}"))


def _places(conversation: Conversation, listing: Listing, picks: Sequence[Pick]) -> list[list[Span]]:
    """Return each pick's place in every item, provided that the picks account for all that varies between items."""
    turn, items, spans = conversation.latest, listing.items[: MAX_CALLS + 1], _spans(picks)
    own = _drawn_on(conversation, listing, picks)
    if len(own) != 1 or own[0] >= len(items) or any(isinstance(pick.path[-1], int) for pick in picks):
        return []
    if spans == [Span(turn, *items[own[0]])] and not picks[0].param.is_numeric:
        return [[Span(turn, *item) for item in items]]
    table = cells(conversation.request.text, items)
    row = [Span(turn, *cell) for cell in table[own[0]]] if table else []
    taken = [[i for i, cell in enumerate(row) if cell.overlaps(span)] for span in spans]
    if not all(taken) or len({i for at in taken for i in at}) < len(row):
        return []
    return [[Span(turn, line[at[0]][0], line[at[-1]][1]) for line in table] for at in taken]


def _column(conversation: Conversation, tool: Tool, pick: Pick, places: list[Span], proposer: Proposer) -> list[Pick]:
    """Return a pick for each place, or nothing unless one of them reads just as the judge's own choice."""
    need, offered, chosen = Need(conversation, tool, pick.param), proposer(tool, pick.param), pick.candidate
    probability = next((p for candidate, p in pick.weighed if candidate is chosen), 1.0)
    column: list[Pick] = []
    for place in places:
        read = item_at(need, place)
        if read is None:
            return []
        # The judge knows its own candidates, and no others, when it weighs whole answers.
        found = next((known for known in (chosen, *offered) if known and _is_same(known, read)), read)
        column.append(pick if found is chosen else replace(pick, candidate=found, weighed=((found, probability),)))
    return column if any(own is pick for own in column) else []


def _is_same(one: Candidate, other: Candidate) -> bool:
    return bool(one.value == other.value and one.span and other.span and one.span.overlaps(other.span))
