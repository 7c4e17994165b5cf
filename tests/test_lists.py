"""No item of a list is lost, and none is added, however the list is laid out. Scripted judges prove the wiring."""

import json
import random

import pytest
from oracle import Oracle, decide, function, pairs

from elm import LimitError, Selector

CANCEL = function("cancel", ["order_id"], order_id="string", reason="string")
CANCEL_ALL = function("cancel", ["order_ids"], order_ids={"type": "array", "items": {"type": "string"}})
ADD_ONE = function("add", ["item"], item="string", note="string")
LINE = {"type": "object", "properties": {"name": {"type": "string"}, "quantity": {"type": "integer"}}}
ADD = function("add", ["lines"], lines={"type": "array", "items": LINE})
FOODS = ["apples", "green beans", "figs", "oat milk", "limes", "rolls", "sweet red peppers", "eggs"]
LAYOUTS = {
    "commas": lambda items: ": " + ", ".join(items[:-1]) + " and " + items[-1],
    "semicolons": lambda items: ": " + "; ".join(items) + ".",
    "lines": lambda items: ":\r\n" + "\r\n".join(items) + "\r\n\r\nThanks!",
    "dashes": lambda items: "".join(f"\n- {item}" for item in items),
    "bullets": lambda items: "".join(f" • {item}" for item in items),
    "numbered": lambda items: "".join(f"\n{i + 1}. {item}" for i, item in enumerate(items)),
}
FOR_IDS = LAYOUTS | {"spaces": lambda items: " " + " ".join(items), "bare": lambda items: " " + ",".join(items)}


def ids(count, seed=0):
    rng = random.Random(seed)
    form = rng.choice(["B{}", "ORD-{}", "inv_{}", "#{}", "user{}@example.com"])
    return [form.format(number) for number in rng.sample(range(10, 9000), count)]


def offered(tool, text):
    return next(iter(Selector([tool], judge=Oracle({})).candidates(text, tool["name"]).values()))


@pytest.mark.parametrize("layout", FOR_IDS)
@pytest.mark.parametrize("count", [5, 16, 32])
def test_a_judge_that_takes_one_id_gets_a_call_for_each(layout, count):
    wanted = ids(count, f"{layout}{count}")
    text = "as duplicates, cancel" + FOR_IDS[layout](wanted)
    decision = decide([CANCEL], text, [("cancel", {"order_id": wanted[0], "reason": "duplicates"})])
    assert pairs(decision.calls) == [("cancel", {"order_id": own, "reason": "duplicates"}) for own in wanted]


@pytest.mark.parametrize("layout", FOR_IDS)
def test_a_list_of_ids_is_offered_whole(layout):
    wanted = ids(16, layout)
    assert wanted in offered(CANCEL_ALL, "cancel" + FOR_IDS[layout](wanted))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_judge_that_takes_two_names_gets_a_call_for_each(layout):
    decision = decide([ADD_ONE], "add" + LAYOUTS[layout](FOODS), [("add", {"item": food}) for food in FOODS[:2]])
    assert pairs(decision.calls) == [("add", {"item": food}) for food in FOODS]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_thirty_objects_follow_from_the_first(layout):
    rng = random.Random(layout)
    lines = [{"name": FOODS[i % 8], "quantity": rng.choice([2, 3, 12, 40])} for i in range(30)]
    said = [f"{ {2: 'two', 12: 'a dozen'}.get(line['quantity'], line['quantity']) } {line['name']}" for line in lines]
    decision = decide([ADD], "add" + LAYOUTS[layout](said), [("add", {"lines": lines[:1]})])
    assert pairs(decision.calls) == [("add", {"lines": lines})]


def test_objects_in_json_follow_from_the_first():
    lines = [{"name": FOODS[i % 8], "quantity": i + 1} for i in range(30)]
    decision = decide([ADD], f"add {json.dumps(lines)}", [("add", {"lines": lines[:1]})])
    assert pairs(decision.calls) == [("add", {"lines": lines})]


def test_a_list_past_the_limit_is_refused_and_not_cut():
    wanted = ids(33)
    with pytest.raises(LimitError):
        decide([CANCEL], "cancel " + " ".join(wanted), [("cancel", {"order_id": wanted[0]})])


@pytest.mark.parametrize(
    "text",
    [
        "cancel B12 B13 B19 except the last two",
        "cancel the oldest of B12 B13 B19",
        "cancel B12 B13 B19 if still unpaid",
        "My orders:\n- B12\n- B13\n- B19\nCancel B12",
        "My orders:\n- B12\n- B13\n- B19\nCancel what came on Monday",
        "- B12 cancel\n- B13 refund\n- B19 resend",
    ],
)
def test_a_request_that_means_some_items_is_left_to_the_judge(text):
    assert pairs(decide([CANCEL], text, [("cancel", {"order_id": "B12"})]).calls) == [("cancel", {"order_id": "B12"})]


def test_one_name_among_other_details_is_not_repeated():
    calls = [("add", {"item": "milk"})]
    assert pairs(decide([ADD_ONE], "add:\n- milk\n- organic\n- for tonight", calls).calls) == calls


def test_several_ids_are_never_one_but_a_card_number_is():
    assert not [value for value in offered(CANCEL, "cancel B12 B13 B19") if value.count("B") > 1]
    card = function("pay", ["card_number"], card_number="string")
    assert "4111 1111 1111 1111" in offered(card, "pay with 4111 1111 1111 1111")


def test_the_number_of_an_item_is_no_value():
    assert offered(function("weigh", ["grams"], grams="integer"), "weigh:\n1. 40\n2. 75\n3. 90") == [40, 75, 90]


def test_a_tuple_keeps_the_order_of_a_bare_row():
    pin = function("pin", ["point"], point={"type": "array", "prefixItems": [{"type": "number"}] * 2, "minItems": 2})
    calls = [("pin", {"point": [47.25, -122.44]})]
    script = [("pin", {"point": {"1": 47.25, "2": -122.44}})]
    assert pairs(decide([pin], "pin -122.44 east, 47.25 north", script).calls) == calls
    assert decide([pin], "pin -122.44, 47.25", script).outcome == "missing"
