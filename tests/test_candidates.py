"""What code proposes, as a judge sees it; and a few choices among those that the shipped judge must get right."""

import re

import pytest
from oracle import exchange, function, pairs, user

from elm import EmbeddedJudge, Judge, Selector, ToolQuestion


class Spy(Judge):
    """Calls the first tool, declines every value, and keeps what it was offered."""

    def __init__(self):
        self.offered = []

    def answer(self, questions):
        self.offered += [c for question in questions for c in getattr(question, "candidates", ())]
        picks = [0 if isinstance(q, ToolQuestion) and not q.calls else q.size - 1 for q in questions]
        return [[float(option == pick) for option in range(q.size)] for q, pick in zip(questions, picks, strict=True)]


def offered(rule, messages, **properties):
    spy = Spy()
    Selector([function("act", list(properties), "Solve it.", **properties)], judge=spy).decide(messages)
    return [candidate.value for candidate in spy.offered if candidate.rule == rule]


def string(description="", **keywords):
    return {"type": "string", "description": description, **keywords}


@pytest.mark.parametrize(
    ("name", "given", "family"),
    [
        ("Ines Varga", "Ines", "Varga"),
        ("Mr Bo Lind Jr.", "Bo", "Lind"),
        ("Mary Ann Okafor's", "Mary Ann", "Okafor"),
    ],
)
def test_a_full_name_is_offered_in_parts(name, given, family):
    assert offered("name_part", f"look up {name} for me", firstName="string") == [given]
    assert offered("name_part", f"look up {name} for me", surname="string") == [family]
    assert offered("name_part", f"look up {name} for me", name="string") == []


def test_an_id_is_offered_from_a_link():
    text = "open https://boards.example.com/v2/cards/48213?view=full&ref=ab-77"
    assert offered("linked_id", text, card_id="string") == ["48213", "ab-77"]
    assert offered("linked_id", text, url="string") == []


@pytest.mark.parametrize(("name", "members"), [("act", {}), ("get_rota", {"enum": ["other", "self"]})])
def test_a_required_parameter_that_is_not_stated_takes_its_default(name, members):
    decision = Selector([function(name, ["owner"], owner=string(default="self", **members))], judge=Spy()).decide("go")
    assert pairs(decision.calls) == [(name, {"owner": "self"})]


@pytest.mark.parametrize(
    ("name", "schema", "text"),
    [
        ("heat", {"type": "integer", "maximum": 30, "default": 20}, "set the level to 95"),
        ("deploy", string(enum=["production", "staging"], default="production"), "deploy with level sandbox"),
        ("delete_logs", {"type": "integer", "default": 0}, "delete the old logs"),
    ],
)
def test_a_default_neither_replaces_what_was_said_nor_serves_to_destroy(name, schema, text):
    assert Selector([function(name, ["level"], level=schema)], judge=Spy()).decide(text).outcome == "missing"


def test_the_shipped_judge_is_offered_what_the_selector_reports():
    class Watched(EmbeddedJudge):
        def candidates(self, conversation, tool, param):
            offered[param.path] = super().candidates(conversation, tool, param)
            return offered[param.path]

    offered, text = {}, "file a note called the long and very winding road back to the old mill, under Walks, thanks"
    tool = function("add_note", ["title", "folder"], "Add a note.", title="string", folder="string")
    (call,) = Selector([tool], judge=Watched(), threshold=0).decide(text).calls
    selector = Selector([tool])
    every, kept = selector.candidates(text, "add_note"), selector.candidates(text, "add_note", narrowed=True)
    assert {path: {c.value for c in own} for path, own in offered.items()} == {path: set(kept[path]) for path in kept}
    assert all(value in kept[name,] and set(kept[name,]) < set(every[name,]) for name, value in call.arguments.items())


def test_a_judge_is_offered_what_the_selector_reports():
    spy, messages = Spy(), [{"role": "system", "content": "Rooms: Hall (rm_1), Dock (rm_2)."}, user("book the dock")]
    selector = Selector([function("book", ["room_id"], "", room_id="string")], judge=spy)
    selector.decide(messages)
    assert {c.value for c in spy.offered} == set(selector.candidates(messages, "book")["room_id",])
    assert all(candidate.rule for candidate in spy.offered)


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
    assert offered("label", text, choice=schema) == values


def test_a_required_state_comes_from_a_city():
    assert offered("region", "Any vets in Denver?", state=string()) == ["Colorado"]


@pytest.mark.parametrize(
    ("description", "value"), [("The city and state", "Boston, MA"), ("Where (city, state, etc.)", "Boston")]
)
def test_kinds_of_place_are_no_form(description, value):
    assert offered("mention", "in Boston", location=string(description)) == [value]


def test_a_formula_is_one_value():
    found = offered("formula", "derive 3x^2 - sin(x) + 1 at 4, and 2*y.", equation=string("e.g. 2x^2"))
    assert found == ["3x^2 - sin(x) + 1", "2*y"]


def test_a_path_is_cut_for_a_tool_that_takes_its_halves():
    tool = function("act", ["owner", "repo"], "", owner="string", repo="string")
    found = Selector([tool]).candidates("look at oak/acorn", "act")
    assert ("oak" in found["owner",], "acorn" in found["repo",], "oak/acorn" in found["repo",]) == (True, True, False)


@pytest.mark.parametrize(
    ("text", "examples"), [("wait for 15 minutes", []), ("wait forty minutes", ["40 minutes"]), ("wait a bit", [])]
)
def test_an_example_does_not_stand_in_for_another_number(text, examples):
    assert offered("example", text, length=string("How long, e.g. '40 minutes'")) == examples


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("the first set is 3, -1.5, 8, and 20. Go", [[3, -1.5, 8, 20]]),
        ("use 1, 2, 3, then 4, 5, 6", [[1, 2, 3], [4, 5, 6]]),
        ("on May 3, 2030, 12:00", []),
    ],
)
def test_numbers_in_a_row_are_one_list(text, items):
    assert offered("list", text, values={"type": "array", "items": {"type": "number"}}) == items


@pytest.mark.parametrize(
    ("description", "value"),
    [("An id, or a name starting with #.", "C01"), ("Never starts with #.", "C01"), ("Must start with #.", "#C01")],
)
def test_only_a_required_sign_is_added(description, value):
    assert offered("mention", "C01", channel=string(description)) == [value]


@pytest.mark.parametrize(
    ("text", "lists"),
    [
        ("shut all the gates", [["north", "yard"]]),
        ("all gates but the yard", [["north"]]),
        ("shut the north gate, that's all", []),
        ("all gates but mine", []),
        ("one of the gates", []),
    ],
)
def test_not_every_all_means_the_whole_list(text, lists):
    assert offered("every", text, gates={"type": "array", "items": string(enum=["north", "yard"])}) == lists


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
    assert pairs(selector.decide(text, require=True).calls) == [("close_gates", {"gates": closed})]


@pytest.mark.parametrize(("which", "wanted"), [("second", "n7"), ("last", "n2")])
def test_a_record_is_picked_by_its_position(which, wanted):
    tools = [
        function("list_notes", [], "List notes."),
        function("pin_note", ["note_id"], "Pin a note.", note_id="string"),
    ]
    notes = [{"id": "n4", "title": "Milk"}, {"id": "n7", "title": "Keys"}, {"id": "n2", "title": "Vet"}]
    messages = [user("list my notes"), *exchange("list_notes", {}, notes), user(f"pin the {which} one")]
    assert pairs(Selector(tools, threshold=0).decide(messages).calls) == [("pin_note", {"note_id": wanted})]


@pytest.mark.parametrize("opening", ["```python\n", "``` python \r\n", "````py title=a.py\n", "\n~~~python\n"])
@pytest.mark.parametrize("ending", ["\n{fence}", "\n{fence}\nthanks", ""])
def test_no_value_keeps_a_fence_or_its_language_tag(opening, ending):
    code, fence = "x = 1\nprint(x)", re.search("[`~]+", opening)[0]
    tool = function("run", ["command"], command="string")
    found = Selector([tool]).candidates(f"Run this: {opening}{code}{ending.format(fence=fence)}", "run")["command",]
    assert code in found
    assert [value for value in found if "x = 1" in value and "py" in value and "this" not in value] == []


def test_the_language_tag_is_a_value_of_its_own():
    tool = function("run", ["runtime"], runtime="string")
    assert "ruby" in Selector([tool]).candidates("run ```ruby\nputs 1\n```", "run")["runtime",]


def test_a_digit_in_a_word_does_not_make_an_example_a_number():
    assert offered("example", "the carbon dioxide", gas=string("e.g. 'co2' or 'order 4512'")) == ["co2"]


@pytest.mark.parametrize(
    ("name", "about", "text", "value"),
    [("limit", "", "show me forty", "40"), ("symbol", "The stock's ticker.", "how is $rdw doing", "RDW")],
)
def test_a_text_parameter_gets_the_form_that_it_is_for(name, about, text, value):
    tool = function("act", [name], **{name: {"type": "string", "description": about}})
    assert value in Selector([tool], judge=Spy()).candidates(text, "act")[name,]


@pytest.mark.parametrize(
    ("about", "members"),
    [
        ('How far back. Valid spans: "2h", "6h", "3wk"', ("2h", "6h", "3wk")),
        ("Valid characters: letters, digits", ()),
        ("Valid formats: 'YYYY-MM-DD', 'YYYY-MM'", ()),
        ("Valid examples: 'a@b.org', 'c@d.org'", ()),
    ],
)
def test_a_quoted_list_of_valid_things_is_closed(about, members):
    (tool,) = Selector([function("act", span={"type": "string", "description": about})], judge=Spy()).tools
    assert tool.slots[0].enum == members
