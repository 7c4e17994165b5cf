"""Things that a prompt, a result or the app lists, and arguments that the app fixes."""

import json
import random

import pytest
from oracle import Oracle, exchange, function, heard, pairs, read_tools, user

import elm
from elm import RequestError, SchemaError, Selector, Source
from elm._records.naming import known

BOOK = function("book_room", ["room_id"], "Book a room.", room_id="string")
ROOMS = [{"name": "Hall", "id": "rm_1"}, {"name": "Dock", "id": "rm_2"}, {"name": "Loft", "id": "rm_3"}]
LAYOUTS = {
    "bullets": lambda things: "Rooms:\n" + "\n".join(f"- {name}: {key}" for name, key in things),
    "brackets": lambda things: "Be brief. Rooms: " + ", ".join(f"{name} ({key})" for name, key in things) + ".",
    "ids first": lambda things: "; ".join(f"{key} = {name}" for name, key in things),
    "bare lines": lambda things: "\n".join(f"{name} {key}" for name, key in things),
    "numbered": lambda things: "\n".join(f"{n}. {name} (id {key}), free" for n, (name, key) in enumerate(things, 1)),
    "table": lambda things: "| Room | id |\n|---|---|\n" + "\n".join(f"| {name} | {key} |" for name, key in things),
    "csv": lambda things: "room,id,floor\n" + "\n".join(f"{name},{key},2" for name, key in things),
    "yaml": lambda things: "rooms:\n" + "\n".join(f"  - name: {name}\n    id: {key}" for name, key in things),
    "blocks": lambda things: "\n\n".join(f"{name}\nFloor: 2\nID: {key}" for name, key in things),
    "json": lambda things: json.dumps({"data": {"rooms": [{"id": key, "title": name} for name, key in things]}}),
    "json in prose": lambda things: f"Found: {json.dumps([{'id': key, 'name': name} for name, key in things])} (all)",
    "python": lambda things: repr([{"id": key, "name": name} for name, key in things]),
    "cut off": lambda things: json.dumps([{"id": key, "name": name} for name, key in [*things, ("x", "y")]])[:-12],
}


def system(text):
    return {"role": "system", "content": text}


def decide(messages, call, tools=(BOOK,), **settings):
    return Selector(tools, judge=Oracle({messages[-1]["content"]: [call]}), **settings).decide(messages)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("role", ["system", "tool"])
def test_a_named_thing_keeps_its_own_id_in_any_layout(layout, role):
    rng, (book,) = random.Random(layout), read_tools([BOOK])
    for _ in range(10):
        names = rng.sample(["Hall", "Dock", "Old Loft", "Garden Studio", "Annex", "Café"], rng.randint(2, 5))
        make = rng.choice([lambda: f"rm_{rng.randrange(10**4, 10**5)}", lambda: f"{rng.getrandbits(60):015x}7"])
        things = [(name, make()) for name in names]
        text, (name, key) = LAYOUTS[layout](things), rng.choice(things)
        source = [system(text)] if role == "system" else exchange("rooms", {}, text)
        offered = Oracle({}).candidates(heard([*source, user(f"take the {name.lower()}")]), book, book.slots[0])
        best = next(candidate.record for candidate in offered if candidate.conversion == "look-up")
        assert {best.text(part) for part in best.fields} & {other for _, other in things} == {key}, text


def test_any_text_can_be_read():
    rng = random.Random(0)
    pieces = [*"{}[]\"':,|\n\t-#*()=; ", "id", "a_1", "Name", ": ", ", ", '{"', "\n- ", "12"]
    for _ in range(400):
        text = "".join(rng.choices(pieces, k=rng.randrange(40)))
        for record in known(heard([system(text), *exchange("f", {}, text), user("x")])):
            assert all(0 <= part.start < part.end <= len(record.source) for part in record.fields)


def test_an_id_traces_to_where_it_stands():
    decision = decide(
        [system("Rooms: Hall (rm_1), Dock (rm_2)."), user("the dock")], ("book_room", {"room_id": "rm_2"})
    )
    chosen = decision.calls[0].choices[0].chosen
    assert (chosen.conversion, chosen.source) == ("look-up", Source("message", 0, (26, 30), "rm_2"))


@pytest.mark.parametrize(
    ("names", "text", "is_asked"),
    [
        (["Anna Berg", "Anna Cole"], "book Anna", True),
        (["Anna Berg", "Anna Cole"], "book Anna Berg", False),
        (["Anna Berg", "Anna Cole"], "book the first Anna", False),
        (["Design", "Design Archive"], "book design", False),
        (["Design", "Design"], "book design", True),
    ],
)
def test_two_things_that_fit_equally_give_a_question(names, text, is_asked):
    listed = exchange("rooms", {}, [{"id": f"rm_{n}", "name": name} for n, name in enumerate(names)])
    decision = decide([user("list"), *listed, user(text)], ("book_room", {"room_id": "rm_0"}))
    assert decision.outcome == ("missing" if is_asked else "call")
    assert decision.reasons == ({"room_id": f"it could be {names[0]!r} or {names[1]!r}"} if is_asked else {})


def test_entities_are_known_things():
    decision = decide([user("the dock")], ("book_room", {"room_id": "rm_2"}), entities={"rooms": ROOMS})
    assert decision.calls[0].choices[0].chosen.source == Source("app", text="rm_2")


def test_a_field_loses_its_json_escapes():
    call = ("book_room", {"room_id": 'C:\\a "b"'})
    assert pairs(decide([user("the dock")], call, entities={"rooms": [{"name": "Dock", "id": 'C:\\a "b"'}]}).calls) == [
        call
    ]


def test_a_requests_entities_replace_the_selectors_of_that_kind():
    selector = Selector([BOOK], threshold=0, entities={"rooms": ROOMS})
    own = {"rooms": [{"name": "Hall", "id": "rm_8"}, {"name": "Dock", "id": "rm_9"}]}
    assert pairs(selector.decide("book the dock", entities=own).calls) == [("book_room", {"room_id": "rm_9"})]
    assert pairs(selector.decide("book the dock").calls) == [("book_room", {"room_id": "rm_2"})]


@pytest.mark.parametrize("entities", [ROOMS, {"rooms": "Hall"}, {"rooms": [object()]}])
def test_bad_entities_are_named(entities):
    with pytest.raises(RequestError, match="entities"):
        Selector([BOOK]).decide("book the dock", entities=entities)


NESTED = function(
    "log", ["path", "text"], path={"properties": {"repo": {"type": "string"}}, "required": ["repo"]}, text="string"
)


@pytest.mark.parametrize("key", ["repo", "path.repo"])
def test_no_message_can_change_a_bound_argument(key):
    call = ("log", {"path": {"repo": "theirs"}, "text": "hi"})
    (made,) = decide([user("log hi in theirs")], call, [NESTED], bind={key: "ours"}).calls
    assert made.arguments == {"path": {"repo": "ours"}, "text": "hi"}
    assert (made.choices[-1].path, made.choices[-1].chosen.source) == (("path", "repo"), Source("app"))


def test_the_nearest_binding_wins():
    selector = Selector([elm.tool(BOOK, bind={"room_id": "a"})], judge=Oracle({"go": [("book_room", {})]}))
    made = [selector.decide("go", bind=bind).calls[0].arguments for bind in (None, {"room_id": "b"}, None)]
    assert made == [{"room_id": "a"}, {"room_id": "b"}, {"room_id": "a"}]


@pytest.mark.parametrize(
    ("bind", "said"), [({"room": "a"}, "no tool has a parameter 'room'"), ({"room_id": 5}, "type")]
)
def test_a_bad_binding_is_an_error(bind, said):
    with pytest.raises(SchemaError, match=said):
        Selector([BOOK], bind=bind)


def test_each_request_gets_its_own_binding_from_the_shipped_judge():
    tool = function("book_room", ["room_id", "guest"], "Book a room.", room_id="string", guest="string")
    selector = Selector([tool, NESTED], threshold=0, entities={"rooms": ROOMS})
    for guest in ("ada", "bo"):
        calls = selector.decide("book the dock", bind={"guest": guest}).calls
        assert pairs(calls) == [("book_room", {"room_id": "rm_2", "guest": guest})]


def test_an_address_is_one_thing():
    address = "310 Orchard Lane, Melbury VIC 3000"
    messages = [{"role": "system", "content": f"Depot: {address}"}, user("drive to the depot")]
    assert address in Selector([function("drive", ["to"], to="string")]).candidates(messages, "drive")["to",]
