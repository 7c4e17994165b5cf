"""What code adds to, or takes from, the reader's candidates."""

from types import SimpleNamespace

import pytest
from oracle import exchange, function, pairs, user

from elm import Selector
from elm._candidates.pipeline import Candidate
from elm._candidates.wholes import bracketed
from elm._conversation.messages import parse_conversation
from elm._conversation.model import Span
from elm._judges.embedded.decoded import with_every, with_labelled, with_marked, with_regions, with_reversal
from elm._judges.embedded.pruned import pruned
from elm._judges.embedded.recalled import _is_stale, _position, history
from elm._judges.embedded.scored import ScoredCandidate
from elm._tools.dialects import parse_tools
from elm._values import convert


def setting(text, name, schema, tool="act"):
    (parsed,) = parse_tools([function(tool, [name], "", **{name: schema})])
    return parse_conversation(text, now="2026-03-06T09:30"), parsed, parsed.slots[0]


def pointed(conversation, param, scores):
    """Return the leads of a reader that gave these words these logits."""
    text = conversation.turns[-1].text
    spans = {Span(0, text.index(words), text.index(words) + len(words)): score for words, score in scores.items()}
    values = {span: convert(param, conversation, span) for span in spans}
    return [
        ScoredCandidate(Candidate(value.value, value.conversion, span), spans[span]) for span, value in values.items()
    ]


def string(description="", **keywords):
    return {"type": "string", "description": description, **keywords}


@pytest.mark.parametrize(
    ("text", "name", "schema", "scores", "kept"),
    [
        ("a double room", "room_type", string(), {"double room": 2, "double": 1}, {"double": 2, "double room": -1}),
        ("the Savoy hotel", "hotel", string(), {"Savoy hotel": 2}, {"Savoy": 2, "Savoy hotel": -1}),
        ("the living room", "room", string(), {"living room": 2}, {"living room": 2}),
        ("restart auth-service", "service", string(), {"auth-service": 2}, {"auth-service": 2}),
        ("the 'green room'", "room_type", string(), {"green room": 2}, {"green room": 2}),
        ("the games room", "room_type", string("e.g. 'living room'"), {"games room": 2}, {"games room": 2}),
        ("void my order", "order_id", string(), {"void": -1}, {}),
        ("void order A7", "order_id", string(), {"A7": -1}, {"A7": -1}),
        ("go on May 3, 2030", "town", string(), {"May 3, 2030": -1}, {}),
        ("in US dollars", "currency", string(), {"US": 3, "US dollars": 1}, {"USD": 3}),
        ("Friday, 2030-05-03", "day", string(format="date"), {"Friday": 3, "2030-05-03": 1}, {"2030-05-03": 3}),
    ],
)
def test_pruning(text, name, schema, scores, kept):
    conversation, _, param = setting(text, name, schema)
    leads = pruned(conversation, param, pointed(conversation, param, scores))
    assert {lead.candidate.value: lead.score for lead in leads} == kept


@pytest.mark.parametrize(
    ("text", "schema", "values"),
    [
        ("some ironing", {"type": "integer", "description": "1 for cleaning, 2 for ironing"}, [2]),
        ("keep it raised", {"type": "number", "description": "0 (not raised) to 1 (fully raised)"}, [1]),
        ("in yen", string("Currency.", enum=["USD", "JPY"]), ["JPY"]),
        ("some washing", {"type": "integer", "description": "1 for cleaning, 2 for ironing"}, []),
    ],
)
def test_a_label_gives_its_code(text, schema, values):
    conversation, _, param = setting(text, "choice", schema)
    assert [lead.candidate.value for lead in with_labelled(conversation, param, [])] == values


def test_a_stated_sign_finds_and_completes_values():
    conversation, _, param = setting(
        "file under #tax-year and urgent, row #4, not #old", "label", string("Must start with #.")
    )
    leads = with_marked(conversation, param, pointed(conversation, param, {"tax": 0, "urgent": 0}))
    assert sorted(lead.candidate.value for lead in leads if lead.score >= 0) == ["#tax-year", "#urgent"]


def test_a_required_state_comes_from_a_city_without_claiming_it():
    conversation, tool, param = setting("Any vets in Denver?", "state", string())
    assert [(lead.candidate.value, lead.claim) for lead in with_regions(conversation, tool, param, [])] == [
        ("Colorado", None)
    ]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("unmute it", True),
        ("I want it unmuted", True),
        ("it is unmuted, so mute it", False),
        ("never unmute it: mute", False),
    ],
)
def test_a_reversing_flag_needs_its_own_verb(text, value):
    conversation, tool, param = setting(text, "unmute", "boolean", tool="mute_channel")
    leads = with_reversal(
        conversation, tool, param, [ScoredCandidate(Candidate(option, "option"), 0) for option in (True, False)]
    )
    assert max(leads, key=lambda lead: lead.score).candidate.value is value


def test_a_value_is_known_by_its_past_use():
    past = [*exchange("a", {"bin_id": "b1", "key": "k2"}, "ok"), *exchange("a", {"bin_id": "b3"}, {"error": "no"})]
    conversation, _, param = setting([user("go"), *past, user("again")], "bin_id", string())
    found = [[name for name, holds in history(conversation, param, v).items() if holds] for v in ("b1", "k2", "b3")]
    assert found == [["known_here"], ["known_elsewhere"], ["failed_before"]]


def test_the_newest_id_is_recalled_from_a_large_result():
    tools = [
        function("create_note", ["text"], "Create a note.", text="string"),
        function("pin_note", ["note_id"], "Pin a note to the top.", note_id="string"),
    ]
    log = {"log": [f"step {n} of the note's sync finished" for n in range(200)]}
    messages = [user("note: buy milk"), *exchange("create_note", {"text": "buy milk"}, {**log, "id": "n41", "rev": 7})]
    decision = Selector(tools, threshold=0).decide([*messages, user("pin that note")])
    assert pairs(decision.calls) == [("pin_note", {"note_id": "n41"})]


@pytest.mark.parametrize(
    ("text", "closed"),
    [("close all the gates", ["north", "east", "yard"]), ("close all gates, not the yard", ["north", "east"])],
)
def test_all_of_a_list_of_options(text, closed):
    gates = {"type": "array", "items": {"type": "string", "enum": ["north", "east", "yard"]}}
    selector = Selector([function("close_gates", ["gates"], "Close gates.", gates=gates)], threshold=0)
    assert pairs(selector.decide(text).calls) == [("close_gates", {"gates": closed})]


@pytest.mark.parametrize(("which", "wanted"), [("second", "n7"), ("last", "n2")])
def test_a_record_is_picked_by_its_position(which, wanted):
    tools = [
        function("list_notes", [], "List notes."),
        function("pin_note", ["note_id"], "Pin a note.", note_id="string"),
    ]
    notes = [{"id": "n4", "title": "Milk"}, {"id": "n7", "title": "Keys"}, {"id": "n2", "title": "Vet"}]
    messages = [user("list my notes"), *exchange("list_notes", {}, notes), user(f"pin the {which} one")]
    assert pairs(Selector(tools, threshold=0).decide(messages).calls) == [("pin_note", {"note_id": wanted})]


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("the first set is 3, -1.5, 8, and 20. Go", [["3", "-1.5", "8", "20"]]),
        ("use 1, 2, 3, then 4, 5, 6", [["1", "2", "3"], ["4", "5", "6"]]),
        ("use 1, 2, 3 and 4 kg", []),
        ("on May 3, 2030, 12:00", []),
    ],
)
def test_numbers_in_a_row_are_one_list(text, items):
    conversation, _, param = setting(text, "values", {"type": "array", "items": {"type": "number"}})
    assert [list(map(conversation.text, own)) for _, own in bracketed(param, conversation, 0)] == items


def test_a_number_and_its_unit_may_serve_two_parameters():
    amount = ScoredCandidate(Candidate(20, "number", Span(0, 0, 8)), 0, digits=Span(0, 0, 2))
    unit, both = (ScoredCandidate(Candidate("euros", "verbatim", Span(0, start, 8)), 0) for start in (3, 0))
    assert (amount.clashes(unit), amount.clashes(both)) == (False, True)


@pytest.mark.parametrize("description", ["An id, or a name starting with #.", "Never starts with #."])
def test_an_optional_sign_is_not_added(description):
    conversation, _, param = setting("C01", "channel", string(description))
    assert convert(param, conversation, Span(0, 0, 3)).value == "C01"


@pytest.mark.parametrize("text", ["shut the north gate, that's all", "all gates but mine", "one of the gates"])
def test_not_every_all_means_the_whole_list(text):
    conversation, tool, param = setting(text, "gates", {"type": "array", "items": string(enum=["north", "yard"])})
    assert with_every(conversation, tool, SimpleNamespace(param=param), []) == []


@pytest.mark.parametrize(
    ("text", "position"),
    [("the second note", 1), ("the first aid note", None), ("the second to last", None), ("the first and third", None)],
)
def test_only_a_plain_ordinal_is_a_position(text, position):
    _, tool, param = setting(text, "note_id", string())
    assert _position(text, tool, param) == position


@pytest.mark.parametrize(
    ("name", "value", "text", "stale"),
    [
        ("note_id", "n1", "send the note about taxes", True),
        ("note_id", "n1", "send the note about milk", False),
        ("note_id", "n1", "send my Holiday note", True),
        ("amount", 50, "send money to Bob", True),
        ("amount", 50, "send Bob the same", False),
    ],
)
def test_an_earlier_value_does_not_serve_a_new_request(name, value, text, stale):
    messages = [user("milk, 50"), *exchange("send", {name: value}, "ok"), user(text)]
    conversation, tool, param = setting(messages, name, "integer" if name == "amount" else "string", tool="send")
    assert (
        _is_stale(conversation, tool, param, ScoredCandidate(Candidate(value, "verbatim", Span(1, 0, 1)), 3), text)
        == stale
    )
