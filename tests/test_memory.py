"""The memory policy, alone and on the runner's own stores. The conversations are this file's."""

import json
import sys

import pytest
from bench_support import read_rows, write_rows, write_run
from command import elm, elm_json
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Oracle, exchange, user

from elm import ElmError, split_sentences
from elm.bench._memory import fill_stores
from elm.handlers._bfcl_memory import memory_step, store_among
from elm.handlers.memory import asks, recall, remember

JUDGE = Oracle({})


def kept(messages, **limits):
    entries = []
    for message in messages:
        for position, text in remember(entries, message, **limits).items():
            entries[position : position + 1] = [text]
    return entries


def test_statements_are_kept_once_and_questions_are_not():
    said = ["I keep bees. Is that odd? My hives are in Tromsø.", "I keep bees.", "buy jars\nsell honey"]
    assert kept(said, size=200) == ["buy jars\nsell honey\nI keep bees. My hives are in Tromsø."]
    assert [asks(message) for message in said] == [True, False, False]


def test_a_quote_points_into_the_store():
    entries = kept(["My sister is called Wren.", "The boiler was serviced in May."], size=40, count=3)
    quote = recall(entries, "When was the boiler serviced?", judge=JUDGE)
    assert entries[quote.source.message][slice(*quote.source.span)] == quote.text == "The boiler was serviced in May."
    assert quote.runners_up[0].source.message == 0
    assert recall(entries, "Which car do I drive?", judge=JUDGE) is None


@pytest.mark.parametrize("limits", [{"size": 200}, {"size": 25, "count": 2}])
def test_the_newer_of_two_like_statements_is_quoted(limits):
    entries = kept(["My locker is number 12.", "My locker is number 40."], **limits)
    assert recall(entries, "Which locker is mine?", judge=JUDGE).text == "My locker is number 40."


def test_a_full_store_gives_up_small_talk_before_facts():
    said = ["Well, that is how it is.", "My passport runs out in March 2031.", "That is how it is, I think so."]
    (entry,) = kept([*said, "Our vet is Ola Brandt."], size=70)
    assert split_sentences(entry) == ["Our vet is Ola Brandt.", "My passport runs out in March 2031."]


SENTENCES = st.lists(st.sampled_from(["Ada", "owns", "7", "red", "boats"]), min_size=1, max_size=6).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(SENTENCES, min_size=1, max_size=3), max_size=8), st.integers(40, 90), st.integers(1, 4))
def test_the_limits_hold_and_nothing_is_lost_while_there_is_room(notes, size, count):
    entries = kept([" ".join(f"{sentence}." for sentence in note) for note in notes], size=size, count=count)
    assert len(entries) <= count and all(0 < len(entry) <= size for entry in entries)
    said = {f"{sentence}." for note in notes for sentence in note}
    held = {sentence for entry in entries for sentence in split_sentences(entry)}
    assert held == said if len(entries) < count else held <= said


SUMMARY = store_among([{"name": f"memory_{verb}"} for verb in ("append", "update", "retrieve")])


def test_a_summary_that_cannot_be_read_is_never_overwritten():
    messages = [user("I keep bees."), *exchange("memory_retrieve", {}, {"error": "Busy"})]
    assert memory_step(SUMMARY, messages, JUDGE) == [{"memory_append": {"text": "I keep bees."}}]
    with pytest.raises(ValueError, match="refused a write: Full"):
        memory_step(SUMMARY, [*messages, *exchange("memory_append", {}, {"error": "Full"})], JUDGE)


def test_one_tool_with_a_stores_name_is_not_a_store():
    assert store_among([{"name": "archival_memory_add"}, {"name": "memory_append"}]) is None


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BFCL_PROJECT_ROOT", str(tmp_path_factory.mktemp("bfcl")))
        return pytest.importorskip("bfcl_eval.utils")


@pytest.mark.parametrize("backend", ["kv", "rec_sum"])
def test_only_the_runners_store_carries_a_fact_to_the_next_conversation(runner, tmp_path, backend):
    from elm.handlers._bfcl_handler import ElmHandler

    def decide(tools, messages):
        return memory_step(store_among(tools), messages, JUDGE), 0.01

    def converse(name, *said):
        entry = {"id": f"memory_{backend}_{name}", "question": [[user(text)] for text in said], "scenario": "student"}
        entries = runner.populate_test_cases_with_predefined_functions(
            [entry | {"involved_classes": [f"MemoryAPI_{backend}"]}]
        )
        (entry,) = runner.populate_initial_settings_for_memory_test_cases(entries, tmp_path)
        handler = ElmHandler(model_name="test", temperature=0, registry_name="test", is_fc_model=True, decide=decide)
        return handler.inference(entry, False, True)[0]

    filler = " ".join(f"Crate {number} holds apples." for number in range(600))
    turns = converse("prereq_0-test-0", "My kayak is named O'Malley.", filler, "Clear skies today. Forget the rain.")
    assert [steps[-1] for steps in turns] == [[], [], []]
    assert not any(name.endswith(("clear", "remove")) for steps in turns for s in steps for call in s for name in call)
    assert converse("1-test-1", "What is my kayak named?")[0][-1] == "My kayak is named O'Malley."
    assert converse("2-test-2", "Who cuts my hair?")[0][-1] == []


def test_the_vector_stores_tools_are_read_and_written(runner):
    entry = {"id": "memory_vector_0", "involved_classes": ["MemoryAPI_vector"]}
    store = store_among(runner.populate_test_cases_with_predefined_functions([entry])[0]["function"])
    read = exchange("archival_memory_retrieve_all", {}, {"result": [{"id": 4, "text": "I keep bees."}]})
    assert memory_step(store, [user("What do I keep?"), *read], JUDGE) == "I keep bees."
    assert memory_step(store, [user("I row."), *read], JUDGE) == [
        {"archival_memory_update": {"vec_id": 4, "new_text": "I row.\nI keep bees."}}
    ]


def test_the_three_categories_share_their_questions_and_split(runner, tmp_path):
    for name in ("memory_kv", "memory_vector", "memory_rec_sum"):
        write_run(tmp_path, name, [{"id": e["id"]} for e in runner.load_dataset_entry(name, include_prereq=False)])
    report = elm_json("bench", "report", "--root", tmp_path)
    assert [(own["total"], own["dev"]["total"]) for own in report["categories"].values()] == [(155, 55)] * 3
    assert not report["partial"]


def test_without_the_extra_the_vector_category_is_left_out_with_a_message(runner, monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ElmError, match="single entry"):  # That of `memory_kv`, which spares a start of the runner.
        elm("bench", "run", "--categories", "memory_kv,memory_vector", "--sample", 1, "--root", tmp_path)
    assert "elm-toolcall[memory]" in capsys.readouterr().err
    with pytest.raises(ElmError, match=r"elm-toolcall\[memory\]"):
        elm("bench", "run", "--categories", "memory_vector", "--root", tmp_path)


def test_a_scenario_that_was_cut_short_starts_again_and_a_crash_in_it_stops_the_run(tmp_path):
    results, earlier = tmp_path / "x_result.json", tmp_path / "x_prereq_result.json"
    entries = [{"id": name, "scenario": name[0], "depends_on": []} for name in ("a1", "a2", "b1", "b2", "c1")]
    entries += [{"id": f"{name}?", "scenario": name, "depends_on": [f"{name}1", f"{name}2"]} for name in "abc"]
    write_rows(earlier, [{"id": "a1"}, {"id": "a2"}, {"id": "b1"}])
    for name in "ab":
        write_rows(tmp_path / "memory_snapshot" / f"{name}_final.json", [{}])

    def generate(chosen):
        assert [entry["id"] for entry in chosen] == ["a1", "a2", "b1", "b2", "a?", "b?"]
        assert [row["id"] for row in read_rows(earlier)] == ["a1", "a2"]
        write_rows(earlier, [{"id": "b1", "result": "Boom", "traceback": "..."}])

    with pytest.raises(SystemExit, match="b1 crashed: Boom"):
        fill_stores(results, entries, {"a?", "b?"}, generate)


def test_a_sample_is_scored_explained_and_exported(runner, tmp_path):
    root, copy = tmp_path / "run", tmp_path / "copy"
    options = ["--categories", "memory_rec_sum", "--split", "dev", "--sample", 8, "--workers", 1]
    elm("bench", "run", "--root", root, *options)
    report = elm_json("bench", "report", "--root", root)
    assert (report["total"]["total"], report["total"]["causes"]["crash"], report["warnings"]) == (8, 0, [])
    assert 0 < report["total"]["correct"] < 8
    stages = {fault["stage"] for failure in report["failures"] for fault in failure["faults"]}
    assert stages <= {"never said", "not kept", "not chosen"}
    elm("bench", "export", copy, "--root", root)
    assert elm_json("bench", "report", "--root", copy)["failures"] == report["failures"]
    assert "memory_retrieve" not in json.dumps([path.read_text() for path in copy.rglob("*.json")])
