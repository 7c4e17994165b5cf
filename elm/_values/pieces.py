"""Decides by a tool's parameters whether "250 500" or "1 hour 20 minutes" is one value or several."""

import re
from bisect import bisect_right

from elm._conversation.model import Conversation, Span
from elm._english import measures as cues
from elm._tools.model import Param, Tool
from elm._tools.params import fits, name_words, wants_id
from elm._values.scan import quantities, touched
from elm._values.strings import spelling
from elm._values.units import measure
from elm.normalizers import Quantity, dimension

MOST_SLOTS = 40
IN_STOPWATCH = re.compile(r"(?<=\d:)\d\d\b|\d+:[0-5]\d\b")


def is_miscut(conversation: Conversation, tool: Tool, param: Param, span: Span) -> bool:
    """Whether a span is a piece of what the user meant as one number, or the whole of what was meant as several."""
    parts = touched(conversation, span) if conversation.turns[span.turn].role == "user" else []
    if not parts or not all(later.continues for later in parts[1:]):
        return False
    known, part = quantities(conversation, span.turn), parts[0]
    if not param.is_numeric:
        is_cut = span.start > part.number.start or span.end < part.number.end
        return is_cut and len(part.number.figures) > 2 and spelling(param).is_code and not tool.is_item(param)
    others = [slot for slot in tool.slots[:MOST_SLOTS] if slot.is_numeric and not slot.options and slot is not param]
    following = bisect_right(known, parts[-1].start, key=lambda quantity: quantity.start)
    if part.continues or any(later.continues for later in known[following : following + 1]):
        return _is_summed(tool, param, others, part)
    text = conversation.turns[span.turn].text
    if IN_STOPWATCH.match(text, part.number.core[0]) and dimension(measure(param).unit) == "time":
        return not any(
            cues.FIELD_OF_TIME.search(name_words(slot)) for slot in tool.slots[:MOST_SLOTS] if slot is not param
        )
    if len(parts) > 1 or not part.number.pieces:
        return False
    is_piece = (span.start, span.end) in part.number.pieces
    if cues.OPERATOR.search(text, *part.number.core):
        return is_piece and not (others or tool.is_repeated(param))
    wanted = sum(map(tool.is_required, (param, *others)))
    is_short = wanted > sum(not quantity.number.weak for quantity in known[:MOST_SLOTS])
    return is_piece != (_is_list(tool, param, part) or bool(others and (is_short or not fits(param, int(part.value)))))


def _is_summed(tool: Tool, param: Param, others: list[Param], part: Quantity) -> bool:
    """Whether no other parameter could take the rest of "5 ft 10 in", so that only the sum is a value."""
    measures, own = dimension(part.units[0]), measure(param).unit
    if tool.is_item(param):
        return False
    if not others or measures == "money":
        return True
    return dimension(own) == measures and not any(
        dimension(unit := measure(other).unit) == measures and unit != own for other in others
    )


def _is_list(tool: Tool, param: Param, part: Quantity) -> bool:
    is_even = len({end - start for start, end in part.number.pieces}) == 1
    return tool.is_item(param) or (wants_id(param) and is_even and part.number.form != "spoken")
