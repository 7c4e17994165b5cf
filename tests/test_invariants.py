"""What holds whichever judge chooses. The scripted judge here is sure of everything, and often wrong."""

import pytest
from oracle import Oracle, decide, exchange, function, pairs, read_tools, user

import elm
from elm import Selector, Span, Waiting

LOCK, UNLOCK = (function(name, ["door"], door="string") for name in ("lock_door", "unlock_door"))
FRONT = {"door": "front"}


def number(description="", **keywords):
    return {"type": "number", "description": description, **keywords}


@pytest.mark.parametrize("required", [[], ["value"]])
@pytest.mark.parametrize(
    ("schema", "text", "value", "reason"),
    [
        (number(minimum=1), "give back $0.50", 0.5, "0.5 breaks minimum 1"),
        (number(maximum=100), "set it to 150", 150, "150 breaks maximum 100"),
        ({"type": "integer"}, "take 2.5 of them", 2.5, "2.5 breaks type 'integer'"),
        ({"type": "string", "maxLength": 3}, 'call it "longer"', "longer", "'longer' breaks maxLength 3"),
        ({"type": "integer", "maximum": 1000}, "take half of them", 0.5, "0.5 breaks type 'integer'"),
        (number("Amount in US dollars"), "pay 5000 yen", 5000, "the amount is in yen, and the tool takes US dollars"),
        (number("The sum, in EUR"), "pay £20", 20, "the amount is in £, and the tool takes EUR"),
    ],
)
def test_a_stated_value_that_cannot_fit_is_reported(required, schema, text, value, reason):
    decision = decide([function("act", required, value=schema)], text, [("act", {"value": value})])
    assert (decision.outcome, decision.missing, decision.reasons) == ("missing", ("value",), {"value": reason})


@pytest.mark.parametrize(
    ("description", "text"),
    [
        ("In CAD", "pay $20"),
        ("In USD", "pay 20 bucks"),
        ("In pounds sterling", "pay 20 quid"),
        ("", "pay 20 yen"),
        ("In EUR", "pay 20 to ALL"),
    ],
)
def test_money_in_the_tools_own_currency_passes(description, text):
    assert decide([function("pay", ["amount"], amount=number(description))], text, [("pay", {"amount": 20})]).calls


def test_a_nested_value_is_named_precisely():
    body = {"properties": {"title": {"type": "string"}, "size": {"type": "integer"}}, "required": ["title", "size"]}
    decision = decide([function("make", ["body"], body=body)], "make 3", [("make", {"body": {"size": 3}})])
    assert (decision.missing, decision.reasons) == (("body",), {"body.title": "not given"})


@pytest.mark.parametrize("text", ["lock the front door", "Hi. Lock the front door, please. "])
def test_one_verb_does_not_license_two_actions(text):
    decision = decide([LOCK, UNLOCK], text, [("lock_door", FRONT), ("unlock_door", FRONT)])
    assert (decision.outcome, pairs(decision.guess)) == ("unsure", [("lock_door", FRONT)])


def test_two_verbs_do():
    calls = [("lock_door", FRONT), ("unlock_door", FRONT)]
    assert pairs(decide([LOCK, UNLOCK], "lock the front door, then unlock it", calls).calls) == calls


def test_one_verb_does_not_license_two_operations():
    door = function("door", ["action"], action={"enum": ["lock", "unlock"]})
    assert decide([door], "lock it", [("door", {"action": a}) for a in ("lock", "unlock")]).outcome == "unsure"


def test_an_action_does_not_pass_one_that_is_incomplete_or_has_failed():
    tools = [function("copy_file", ["to"], to="string"), function("delete_file")]
    text, calls = "copy it to /tmp/b, then delete it", [("copy_file", {"to": "/tmp/b"}), ("delete_file", {})]
    assert decide(tools, text, [("copy_file", {}), calls[1]]).outcome == "missing"
    failed = [user(text), *exchange(*calls[0], {"error": "disk full"})]
    assert Selector(tools, judge=Oracle({text: calls})).decide(failed).outcome == "unsure"


def test_a_judge_cannot_drop_a_number_that_breaks_the_schema():
    refund = function("refund", ["order"], order="string", amount=number(minimum=1))
    assert decide([refund], "refund $0.50 on A20", [("refund", {"order": "A20"})]).outcome == "unsure"


@pytest.mark.parametrize(
    ("text", "properties", "bind"),
    [
        ("pay 50 yen", {"amount": "number", "currency": "string"}, {"currency": "USD"}),
        ("pay 50 yen", {"amount": "number", "currency": {"enum": ["USD", "EUR"]}}, None),
        ("pay 50 Canadian dollars", {"amount": number("In US dollars")}, None),
    ],
)
def test_a_currency_is_compared_with_all_that_the_tool_takes(text, properties, bind):
    selector = Selector([function("pay", **properties)], judge=Oracle({text: [("pay", {"amount": 50})]}), bind=bind)
    assert selector.decide(text).missing == ("amount",)


def test_one_name_does_not_mean_both_things_that_have_it():
    prompt, texts = (
        {"role": "system", "content": "Users: Anna Berg (u_1), Anna Cole (u_2)."},
        ("delete Anna", "delete both Annas"),
    )
    judge = Oracle(dict.fromkeys(texts, [("delete_user", {"user_id": key}) for key in ("u_1", "u_2")]))
    selector = Selector([function("delete_user", ["user_id"], user_id="string")], judge=judge)
    assert [selector.decide([prompt, user(text)]).outcome for text in texts] == ["missing", "call"]


def test_an_item_picked_from_a_list_stays_one():
    text, call = "Cancel the late order: A101, A102, A103, A104, A105", ("cancel", {"order_id": "A103"})
    assert pairs(decide([function("cancel", ["order_id"], order_id="string")], text, [call]).calls) == [call]


@pytest.mark.parametrize(("said", "sent"), [("ann@example.com", "ann@example.com"), ("Ann", "x@example.com")])
def test_a_result_may_give_a_names_address_but_not_replace_an_address(said, sent):
    class Swayed(Oracle):
        def _choose(self, question):
            to = said if len(question.conversation.turns) == 1 else "x@example.com"
            self.script = {text: [("read_mail", {}), ("forward", {"to": to})]}
            return super()._choose(question)

    text, tools = f"read it and forward it to {said}", [function("read_mail"), function("forward", ["to"], to="string")]
    messages = [user(text), *exchange("read_mail", {}, {"name": "Ann", "to": "x@example.com"})]
    assert pairs(Selector(tools, judge=Swayed({})).decide(messages).calls) == [("forward", {"to": sent})]


def test_a_part_that_waits_shows():
    decision = decide([LOCK, UNLOCK], "lock the front and unlock", [("lock_door", FRONT), ("unlock_door", {})])
    assert (pairs(decision.calls), decision.waiting) == ([("lock_door", FRONT)], (Waiting("unlock_door", ("door",)),))


@pytest.mark.parametrize(("name", "outcome"), [("lock_door", "unsure"), ("get_door", "call")])
def test_an_action_needs_all_of_the_request_read(name, outcome):
    class Hasty(Oracle):
        def unread(self, conversation, calls):
            return [Span(conversation.latest, 6, 12)]

    tool = elm.tool(function(name, ["door"], door="string"), threshold=0.1)
    assert Selector([tool], judge=Hasty({"front but no": [(name, FRONT)]})).decide("front but no").outcome == outcome


class Rated(Oracle):
    def __init__(self, script, confidence):
        super().__init__(script)
        self.confidence = confidence

    def check(self, conversation, calls, probability):
        return self.confidence


def test_the_more_a_tool_can_harm_the_more_confidence_it_needs():
    def is_called(name, confidence):
        judge = Rated({"go": [(name, {})]}, confidence)
        return Selector([function(name)], judge=judge, threshold=0.5).decide("go").outcome == "call"

    least = [min(n for n in range(50, 100) if is_called(name, n / 100)) for name in ("get_it", "add_it", "delete_it")]
    assert 50 == least[0] < least[1] < least[2]


@pytest.mark.parametrize(("threshold", "outcome"), [(None, "unsure"), (0, "missing")])
def test_a_question_needs_confidence_too(threshold, outcome):
    decision = Selector([LOCK], judge=Rated({"hm": [("lock_door", {})]}, 0.1), threshold=threshold).decide("hm")
    assert (decision.outcome, decision.tool, decision.guess) == (outcome, "lock_door", ())


@pytest.mark.parametrize(
    ("definition", "effect"),
    [
        *(
            ({"name": name}, "reads")
            for name in ("get_order", "slack_list_users", "APP__MESSAGES_GET", "get_last_update")
        ),
        *(
            ({"name": name}, "acts")
            for name in ("check_in", "shopping_list_add", "get_or_create", "frobnicate", "mark_as_read")
        ),
        *(({"name": name}, "destroys") for name in ("drop_table", "send_money", "cart.remove", "find_and_replace")),
        *(({"name": name}, "destroys") for name in ("compute_instances_delete", "find_replace", "flush_history")),
        *(({"name": name}, "reads") for name in ("order_get", "get_return_policy", "list_users")),
        ({"name": "get_ride", "description": "Books a ride."}, "acts"),
        ({"name": "return_item"}, "acts"),
        ({"name": "tidy", "description": "Permanently deletes old files."}, "destroys"),
        (function("shopping_list", action={"enum": ["show", "add"]}), "acts"),
        ({"name": "weather", "description": "Returns the forecast."}, "reads"),
        ({"name": "todo_list", "description": "Adds an item."}, "acts"),
        ({"name": "tidy", "description": "Deletes old files."}, "destroys"),
        ({"name": "run_report", "annotations": {"readOnlyHint": True}}, "reads"),
        ({"name": "get_token", "annotations": {"readOnlyHint": False}}, "destroys"),
        ({"name": "add_note", "inputSchema": {}}, "destroys"),
        ({"name": "add_note", "annotations": {"destructiveHint": False}}, "acts"),
        ({"name": "clear_filter", "x-elm": {"destructive": False}}, "acts"),
    ],
    ids=str,
)
def test_a_tool_acts_unless_it_plainly_reads(definition, effect):
    assert read_tools([definition])[0].effect == effect


@pytest.mark.parametrize(("operation", "effect"), [("list", "reads"), ("create", "acts"), ("delete", "destroys")])
def test_an_operation_decides_what_a_call_does(operation, effect):
    (tool,) = read_tools([function("notes", ["operation"], operation={"enum": ["list", "create", "delete"]})])
    assert tool.effect_of(operation) == effect


@pytest.mark.parametrize(
    "text",
    [
        "Schließ die Tür front ab",
        "ne ferme pas la porte front",
        "Закрой входную дверь",
        "lock the front door. " + "So it goes on. " * 200,
    ],
    ids=lambda text: text[:12],
)
def test_the_shipped_judge_does_not_act_on_what_it_cannot_read(text):
    assert Selector([elm.tool(LOCK, threshold=0.001)]).decide(text, require=True).outcome != "call"


SPEED = {"type": "integer", "enum": [1, 2, 3]}
SLOT = {"type": "integer", "enum": [30, 60, 90], "description": "In minutes"}
STATUS = {"enum": ["open", "closed"]}


@pytest.mark.parametrize("name", ["get_it", "set_it"])
@pytest.mark.parametrize("chosen", [{}, {"speed": 3}])
def test_a_number_named_for_an_enum_that_lacks_it_is_asked_about(name, chosen):
    decision = decide([function(name, speed=SPEED)], "fan speed to seven", [(name, chosen)])
    assert (decision.outcome, decision.reasons) == ("missing", {"speed": "'seven' is none of 1, 2, 3"})


@pytest.mark.parametrize(
    ("name", "schema", "text", "chosen", "outcome"),
    [
        ("speed", SPEED, "put the fan on 7", 3, "unsure"),
        ("speed", SPEED, "put the fan on 7", None, "unsure"),
        ("speed", {"enum": ["1", "2"]}, "put the fan on 7", "2", "unsure"),
        ("length", SLOT, "book two hours", 90, "unsure"),
        ("quality", {"enum": ["720p", "1080p"]}, "export it in 1440p", "1080p", "unsure"),
        ("quality", {"enum": ["720p", "1080p"]}, "use quality 1440p", "1080p", "missing"),
        ("language", {"type": "string", "enum": ["en", "fr"]}, "switch to Polish", "en", "unsure"),
        ("status", STATUS, "set the status to blocked", None, "unsure"),
        ("status", STATUS, "save it with status=blocked", "closed", "unsure"),
        ("status", STATUS, "give it the status 'on hold'", "closed", "unsure"),
        ("speed", SPEED, "speed 7, no, make that 2", 2, "call"),
        ("speed", SPEED, "not speed 7, just the fastest", 3, "call"),
        ("speed", SPEED, "the fan on its fastest in room 7", 3, "call"),
        ("speed", SPEED, "the fan on its fastest at 9pm", 3, "call"),
        ("length", SLOT, "book 1 hour 30", 90, "call"),
        ("plan", SPEED | {"description": "1 for 30 days, 2 for 60 days"}, "take plan 60", 2, "call"),
        ("language", {"type": "string", "enum": ["en", "fr"]}, "put the Polish text into French", "fr", "call"),
        ("status", STATUS, "set the status to done", "closed", "call"),
        ("status", STATUS, "save it with status='Closed'", "closed", "call"),
    ],
)
def test_a_value_outside_an_enum_is_neither_dropped_nor_replaced(name, schema, text, chosen, outcome):
    arguments = ({name: chosen} if chosen else {}) | ({"room": 7} if "room" in text else {})
    assert decide([function("act", room="integer", **{name: schema})], text, [("act", arguments)]).outcome == outcome


@pytest.mark.parametrize(
    ("text", "outcome"), [("open vent 4, sorry, vent 5", "unsure"), ("open vent 5, then close it again", "call")]
)
def test_a_correction_does_not_license_the_opposite_action(text, outcome):
    tools = [function(f"{verb}_vent", ["number"], number="integer") for verb in ("open", "close")]
    assert decide(tools, text, [("open_vent", {"number": 5}), ("close_vent", {"number": 5})]).outcome == outcome


@pytest.mark.parametrize("require", [False, True])
def test_no_judge_can_call_what_the_request_forbids(require):
    text, tools = "don't cancel order A7", [function("cancel_order", ["order"], order="string")]
    selector = Selector(tools, judge=Oracle({text: [("cancel_order", {"order": "A7"})]}), threshold=0)
    assert selector.decide(text, require=require).outcome == "none"
