"""The rules behind a report: categories, samples, faults, severity, stages, ceilings and statistics."""

import shutil
from pathlib import Path

import pytest
from bench_support import elm, elm_json
from oracle import read_tools

from elm import Call, Choice, Decision, ElmError, Option, Source, Weighed
from elm.bench._ceiling import _examine
from elm.bench._dataset import Item, load, parse_categories, select
from elm.bench._entries import Entry, Expected, Failure, OneOf
from elm.bench._faults import find_faults
from elm.bench._files import official_file, stages_file, write_rows
from elm.bench._overall import overall
from elm.bench._page import marked
from elm.bench._stages import find_stages, reachable
from elm.bench._statistics import kappa, mcnemar, wilson
from elm.bench._verdicts import expected_calls, same, single_turn_failure

pytest.importorskip("bfcl_eval")

PROPERTIES = {
    "city": {"type": "string"},
    "rate": {"type": "float"},
    "nights": {"type": "integer", "default": 1},
    "sizes": {"type": "array", "items": {"type": "float"}},
}
BOOK = {"name": "book", "description": "Books a stay.", "parameters": {"type": "dict", "properties": PROPERTIES}}
TOOLS = {"book": read_tools([BOOK])[0]}


def wanted(**arguments):
    return Expected("book", {name: OneOf((value,)) for name, value in arguments.items()})


def item(request, **gold):
    entry = {"id": "x", "question": [[{"role": "user", "content": request}]], "function": [BOOK]}
    return Item("simple_python", entry, [{"book": gold}])


def test_the_dev_third_has_its_documented_size():
    assert [len(load(name, "dev")) for name in ("simple_python", "multi_turn_base")] == [134, 65]


def test_groups_and_categories_can_be_mixed():
    assert parse_categories("irrelevance, multi_turn,irrelevance")[:2] == ("irrelevance", "multi_turn_base")
    assert [len(parse_categories(group)) for group in ("core", "single_turn", "all")] == [5, 13, 20]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--categories", "simple"], "Unknown category 'simple'; choose from simple_python"),
        (["--categories", ""], "Unknown category"),
        (["--categories", "agentic"], "not supported: it includes web search"),
        (["--categories", "web_search_base"], "not supported: it needs a search service"),
        (["--split", "test"], "Unknown split"),
        (["--control-url", "http://me:secret@127.0.0.1/v1", "--control-model", "m"], "a key goes in"),
    ],
)
def test_a_run_that_cannot_be_made_says_why(tmp_path, options, message):
    with pytest.raises(ElmError, match=message):
        elm("bench", "run", "--root", tmp_path, *options)


def test_a_folder_without_a_run_is_an_error(tmp_path):
    with pytest.raises(ElmError, match="holds no BFCL scores"):
        elm("bench", "report", "--root", tmp_path)


def test_a_sample_depends_on_its_seed_alone():
    first, again, other = (select("multiple", split="dev", sample=5, seed=seed, excluded=()) for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) == 5


@pytest.mark.parametrize(
    ("expected", "got", "cause", "minor"),
    [
        ({"city": "Malmö"}, {"city": "the 'Malmo'"}, "wrong value", True),
        ({"city": "Malmö"}, {"city": "Lund"}, "wrong value", False),
        ({"city": "x > 2"}, {"city": "x < 2"}, "wrong value", False),
        ({}, {"nights": 1}, "extra argument", True),
        ({}, {"nights": 2}, "extra argument", False),
        ({"nights": 1}, {}, "missing argument", True),
        ({"nights": 2}, {}, "missing argument", False),
        ({"nights": 2}, {"nights": "2"}, "wrong type", False),
        ({"nights": 1}, {"nights": True}, "wrong type", False),
    ],
)
def test_cause_and_severity(expected, got, cause, minor):
    (fault,) = find_faults([wanted(**expected)], [Call("book", got)], TOOLS, same)
    assert (fault.cause, fault.minor) == (cause, minor)


def test_calls_are_paired_by_likeness_not_by_order():
    got = [Call("book", {"city": "Oslo", "nights": 9}), Call("book", {"city": "Bern", "nights": 2})]
    (fault,) = find_faults([wanted(city="Bern", nights=2), wanted(city="Oslo", nights=3)], got, TOOLS, same)
    assert (fault.parameter, fault.got, fault.pair) == ("nights", 9, (1, 0))


def test_the_checkers_word_stands_where_the_values_are_equal():
    score = {"error_type": "type_error:nested", "error": ["Nested type checking failed for parameter 'sizes'."]}
    score["model_result_decoded"] = [{"book": {"sizes": [1]}}]
    failure = single_turn_failure(item("size 1", sizes=[[1.0]]), score, None)
    assert (failure.cause, failure.minor, failure.faults[0].parameter) == ("wrong type", True, "sizes")


@pytest.mark.parametrize(("output", "cause"), [("I cannot.", "false refusal"), ("[book(city='Be", "crash")])
def test_output_that_does_not_decode_is_a_refusal_only_if_it_is_prose(output, cause):
    score = {"error_type": "ast_decoder:decoder_failed", "error": ["Invalid syntax."], "model_result_raw": output}
    assert single_turn_failure(item("Bern", city=["Bern"]), score, None).cause == cause


def stages(expected, got):
    failure = Failure("wrong value", find_faults(expected, got, TOOLS, same), expected=expected, got=got)
    return set(find_stages(failure, lambda _: {("city",): ["Bern", "Oslo"]}, same).values())


@pytest.mark.parametrize(
    ("expected", "got", "stage"),
    [
        ({"city": "Rome"}, {"city": "Oslo"}, "never proposed"),
        ({"city": "Bern"}, {"city": "Oslo"}, "not chosen"),
        ({"city": "Bern"}, {}, "not chosen"),
        ({}, {"city": "Oslo"}, "not chosen"),
        ({"city": "Oslo, Norway"}, {"city": "Oslo"}, "wrong format"),
        ({"rate": 0.05}, {"rate": 5}, "wrong format"),
    ],
)
def test_the_stage_at_fault(expected, got, stage):
    assert stages([wanted(**expected)], [Call("book", got)]) == {stage}


def test_another_reading_of_the_chosen_span_is_a_fault_of_format():
    source = Source("message", 0, (0, 7), "2 weeks")
    choice = Choice(("nights",), Option(2, 0.6, source), (Option(14, 0.3, source),))
    assert stages([wanted(nights=14)], [Call("book", {"nights": 2}, (choice,))]) == {"wrong format"}


def test_swapped_values_were_put_in_the_wrong_call():
    got = [Call("book", {"city": "Bern", "nights": 3}), Call("book", {"city": "Oslo", "nights": 2})]
    assert stages([wanted(city="Bern", nights=2), wanted(city="Oslo", nights=3)], got) == {"wrong call"}


def test_lists_and_objects_are_reached_through_their_parts():
    candidates = {("rooms", "beds"): [1, 2]}
    room = {"beds": OneOf((2,)), "view": OneOf(("sea",), optional=True)}
    assert reachable([room, {"beds": 1}], ("rooms",), candidates, same)
    assert not reachable([room, {"beds": 3}], ("rooms",), candidates, same)


def test_the_ceiling_names_only_the_values_that_cannot_be_reached():
    misses, sizes = _examine(item("Book 4 nights", nights=[4], rate=["", 0.37], city=["Ulaanbaatar"]))
    assert [(miss["parameter"], miss["type"], miss["kind"]) for miss in misses] == [
        ("city", "string", "written nowhere")
    ]
    assert len(sizes) == len(PROPERTIES)


def test_the_ceiling_command_adds_up():
    result = elm_json("bench", "ceiling", "--categories", "live_parallel,irrelevance", "--split", "dev")
    figures = result["categories"]["live_parallel"]
    assert (list(result["categories"]), figures["total"]) == (["live_parallel"], len(load("live_parallel", "dev")))
    assert figures["reached"] == figures["total"] - len({miss["id"] for miss in result["misses"]})


def test_overlapping_spans_are_marked_without_losing_text():
    pieces = list(marked("to New York", [(3, 11, "city"), (7, 11, "name")], shorten=False))
    assert pieces == [("to ", ""), ("New ", "city"), ("York", "city, name")]


@pytest.mark.parametrize(
    ("categories", "score"),
    [
        (["simple_java"], 0.1 / 12),
        (["live_simple"], 0.1 * 1 / (1 + 1053 + 16 + 24)),
        (["memory_kv", "memory_vector"], 0.2 * 2 / 3),
    ],
)
def test_the_overall_score_counts_what_was_not_run_as_zero(categories, score):
    assert overall([Entry("x", name, "dev", "calls", None) for name in categories])["score"] == pytest.approx(score)


@pytest.mark.parametrize(("order", "rank", "right"), [(1, 1, 1), (-1, 2, 0)])
def test_a_held_back_guess_in_a_stored_run_is_held_against_the_gold(tmp_path, order, rank, right):
    first = load("simple_python", "dev")[0]
    (gold,) = expected_calls(first)
    calls = [Call(gold.name, {k: v.plain()[0] for k, v in gold.arguments.items() if v.options}), Call(gold.name, {})]
    weighed = tuple(Weighed((call,), 0.5) for call in calls[::order])
    trace = Decision("unsure", 0.9, guess=weighed[0].calls, weighed=weighed, max_threshold=0.87).to_dict()
    score = [{"accuracy": 0, "correct_count": 0, "total_count": 1}, {"id": first.id, "error_type": "wrong_count"}]
    write_rows(official_file(tmp_path, "score", "m", "simple_python"), score)
    write_rows(official_file(tmp_path, "result", "m", "simple_python"), [{"id": first.id, "reasoning_content": trace}])
    write_rows(stages_file(tmp_path, "simple_python"), [{first.id: {"false refusal": "refusal"}}])
    report = elm_json("bench", "report", "--root", tmp_path)
    assert {"stage": "threshold", "wins": right, "entries": 1} in report["stages"]
    assert (report["failures"][0]["cause"], report["at_threshold"]["all"]["right"]) == ("unsure", right)
    assert f"stood at place {rank} of 2" in (tmp_path / "report.html").read_text()


def test_statistics_agree_with_worked_examples():
    assert wilson(8, 10) == pytest.approx((0.4902, 0.9433), abs=5e-5)
    assert (wilson(0, 5)[0], wilson(5, 5)[1]) == (0, 1)
    assert (mcnemar(9, 1), mcnemar(0, 0), mcnemar(2000, 2000)) == (22 / 1024, 1, 1)
    assert kappa(
        [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    ) == pytest.approx(0.4)
    assert kappa([(True, True)]) is None


def test_a_run_folder_of_format_1_opens_whole(tmp_path):
    """One category of the run that ELM 0.2.0 published."""
    report = elm_json(
        "bench", "report", "--root", shutil.copytree(Path(__file__).parent / "run_format_1", tmp_path / "run")
    )
    assert (report["total"]["correct"], report["total"]["total"], report["warnings"]) == (29, 50, [])
    assert len(report["failures"]) == 21
    assert all(fault["stage"] for failure in report["failures"] for fault in failure["faults"])
