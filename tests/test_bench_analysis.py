"""The rules behind a report: categories, samples, faults, severity, stages, ceilings and statistics."""

import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
from bench_support import entries, failed, invent, write_rows, write_run
from command import elm, elm_json, use_judge
from oracle import Oracle, function

from elm import Call, Candidate, Choice, Decision, ElmError, Option, Source, Span, Weighed
from elm.bench._dataset import parse_categories, select  # The command shows their work only after a whole run.

pytest.importorskip("bfcl_eval")

ROOM = {"type": "dict", "properties": {"beds": {"type": "integer"}, "view": {"type": "string"}}}
BOOK = function(
    "book",
    city="string",
    rate="float",
    nights={"type": "integer", "default": 1},
    sizes={"type": "array", "items": {"type": "float"}},
    rooms={"type": "array", "items": ROOM},
)


@pytest.fixture
def benchmark(monkeypatch, tmp_path):
    """Makes `simple_python` a request to book, with the accepted values of each right call."""

    def define(request, *calls, **options):
        gold = [{"book": accepted} for accepted in calls]
        invent(monkeypatch, tmp_path / "bfcl", "simple_python", request, [BOOK], gold, **options)

    return define


def report(root, *options):
    return elm_json("bench", "report", "--root", root, *options)


def failure_of(root, score):
    (failure,) = report(write_run(root, "simple_python", [{"id": "e0"}], [score]))["failures"]
    return failure


@pytest.mark.parametrize(("category", "size"), [("simple_python", 134), ("multi_turn_base", 65)])
def test_the_dev_third_has_its_documented_size(tmp_path, category, size):
    write_run(tmp_path, category, [{"id": name} for name in entries(category)])
    assert report(tmp_path, "--split", "dev")["total"]["total"] == size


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
        report(tmp_path)


def test_a_sample_depends_on_its_seed_alone():
    first, again, other = (select("multiple", split="dev", sample=5, seed=seed, excluded=()) for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) == 5


@pytest.mark.parametrize(
    ("accepted", "got", "cause", "severity"),
    [
        ({"city": ["Malmö"]}, {"city": "the 'Malmo'"}, "wrong value", "minor"),
        ({"city": ["Malmö"]}, {"city": "Lund"}, "wrong value", "major"),
        ({"city": ["x > 2"]}, {"city": "x < 2"}, "wrong value", "major"),
        ({}, {"nights": 1}, "extra argument", "minor"),
        ({}, {"nights": 2}, "extra argument", "major"),
        ({"nights": [1]}, {}, "missing argument", "minor"),
        ({"nights": [2]}, {}, "missing argument", "major"),
        ({"nights": [2]}, {"nights": "2"}, "wrong type", "major"),
        ({"nights": [1]}, {"nights": True}, "wrong type", "major"),
    ],
)
def test_cause_and_severity(benchmark, tmp_path, accepted, got, cause, severity):
    benchmark("Book it", accepted)
    failure = failure_of(tmp_path, failed("e0", ("book", got)))
    assert ([fault["cause"] for fault in failure["faults"]], failure["severity"]) == ([cause], severity)


def test_calls_are_paired_by_likeness_not_by_order(benchmark, tmp_path):
    benchmark("Book both", {"city": ["Bern"], "nights": [2]}, {"city": ["Oslo"], "nights": [3]})
    got = ("book", {"city": "Oslo", "nights": 9}), ("book", {"city": "Bern", "nights": 2})
    (fault,) = failure_of(tmp_path, failed("e0", *got))["faults"]
    assert (fault["parameter"], fault["got"], fault["expected"]) == ("nights", 9, [3])


def test_the_checkers_word_stands_where_the_values_are_equal(benchmark, tmp_path):
    benchmark("size 1", {"sizes": [[1.0]]})
    message = "Nested type checking failed for parameter 'sizes'."
    failure = failure_of(tmp_path, failed("e0", ("book", {"sizes": [1]}), error="type_error:nested", message=message))
    assert (failure["cause"], failure["severity"]) == ("wrong type", "minor")
    assert failure["faults"][0]["parameter"] == "sizes"


@pytest.mark.parametrize(("output", "cause"), [("I cannot.", "false refusal"), ("[book(city='Be", "crash")])
def test_output_that_does_not_decode_is_a_refusal_only_if_it_is_prose(benchmark, tmp_path, output, cause):
    benchmark("Bern", {"city": ["Bern"]})
    score = {"id": "e0", "error_type": "ast_decoder:decoder_failed", "error": ["Invalid syntax."]}
    assert failure_of(tmp_path, score | {"model_result_raw": output})["cause"] == cause


@pytest.fixture
def stages(monkeypatch, tmp_path):
    """Gives the stages at fault when a judge answers a request with some calls, and others were expected."""

    def find(request, expected, got, judge=Oracle):
        use_judge(monkeypatch, judge({request: [("book", arguments) for arguments in got]}, sure=0.99))
        calls = [{"name": "book", "arguments": arguments} for arguments in expected]
        write_rows(tmp_path / "rows.jsonl", [{"messages": request, "tools": [BOOK], "calls": calls}])
        (failure,) = elm_json("eval", tmp_path / "rows.jsonl")["failures"]
        assert [call["arguments"] for call in failure["got"]] == got
        return {fault["stage"] for fault in failure["faults"]}

    return find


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
def test_the_stage_at_fault(stages, expected, got, stage):
    assert stages("Book Bern or Oslo at 5", [expected], [got]) == {stage}


def test_a_value_that_the_judge_drops_is_told_from_one_that_code_lacks(stages):
    class Narrow(Oracle):
        def candidates(self, conversation, tool, param):
            return [found for found in super().candidates(conversation, tool, param) if found.value == "Oslo"]

    assert stages("Book Bern or Oslo", [{"city": "Bern"}], [{"city": "Oslo"}], Narrow) == {"narrowed out"}


def test_another_reading_of_the_chosen_span_is_a_fault_of_format(stages):
    class TwoReadings(Oracle):
        def candidates(self, conversation, tool, param):
            return [Candidate(n, "number", Span(0, 5, 12)) for n in (2, 14) if param.name == "nights"]

    assert stages("Book 2 weeks", [{"nights": 14}], [{"nights": 2}], TwoReadings) == {"wrong format"}


def test_swapped_values_were_put_in_the_wrong_call(stages):
    expected, got = ([{"city": "Bern", "nights": a}, {"city": "Oslo", "nights": b}] for a, b in ((2, 3), (3, 2)))
    assert stages("Book Bern for 2 nights and Oslo for 3", expected, got) == {"wrong call"}


ceiling = partial(elm_json, "bench", "ceiling", "--categories")


@pytest.mark.parametrize(("beds", "reached"), [(1, 1), (3, 0)])
def test_lists_and_objects_are_reached_through_their_parts(benchmark, beds, reached):
    benchmark("Rooms with 2 beds and 1 bed", {"rooms": [[{"beds": [2], "view": ["sea", ""]}, {"beds": [beds]}]]})
    assert ceiling("simple_python")["total"]["reached"] == reached


def test_the_ceiling_names_only_the_values_that_cannot_be_reached(benchmark):
    benchmark("Book 4 nights", {"nights": [4], "rate": ["", 0.37], "city": ["Ulaanbaatar"]})
    result = ceiling("simple_python")
    assert [(miss["parameter"], miss["type"], miss["kind"]) for miss in result["misses"]] == [
        ("city", "string", "written nowhere")
    ]
    assert 0 < result["total"]["candidates"]["mean"] < result["total"]["candidates"]["p95"]


def test_the_ceiling_command_adds_up():
    result = ceiling("live_parallel,irrelevance", "--split", "dev")
    figures = result["categories"]["live_parallel"]
    assert (list(result["categories"]), figures["total"]) == (["live_parallel"], 6)
    assert (
        0 < figures["kept"] <= figures["reached"] == figures["total"] - len({miss["id"] for miss in result["misses"]})
    )


def test_overlapping_spans_are_marked_without_losing_text(benchmark, tmp_path):
    benchmark("to New York", {})
    spans = {"city": (3, 11), "name": (7, 11)}
    choices = tuple(Choice((name,), Option("", 1, Source("message", 0, span))) for name, span in spans.items())
    trace = Decision("call", 1, (Call("book", {}, choices),)).to_dict()
    report(write_run(tmp_path, "simple_python", [{"id": "e0", "reasoning_content": trace}]))
    marks = 'to <mark title="city">New </mark><mark title="city, name">York</mark>'
    assert marks in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("ids", "score"),
    [
        ({"simple_java": "simple_java_0"}, 0.1 / 12),
        ({"live_simple": "live_simple_0-0-0"}, 0.1 * 1 / (1 + 1053 + 16 + 24)),
        ({name: f"{name}_0-customer-0" for name in ("memory_kv", "memory_vector")}, 0.2 * 2 / 3),
    ],
)
def test_the_overall_score_counts_what_was_not_run_as_zero(tmp_path, ids, score):
    for category, name in ids.items():
        write_run(tmp_path, category, [{"id": name}])
    assert report(tmp_path)["overall"]["score"] == pytest.approx(score)


@pytest.mark.parametrize(("order", "rank", "right"), [(1, 1, 1), (-1, 2, 0)])
def test_a_held_back_guess_in_a_stored_run_is_held_against_the_gold(benchmark, tmp_path, order, rank, right):
    benchmark("Book Bern", {"city": ["Bern"]})
    weighed = tuple(Weighed((Call("book", arguments),), 0.5) for arguments in [{"city": "Bern"}, {}][::order])
    trace = Decision("unsure", 0.9, guess=weighed[0].calls, weighed=weighed, max_threshold=0.87).to_dict()
    write_run(tmp_path, "simple_python", [{"id": "e0", "reasoning_content": trace}], [failed("e0")])
    write_rows(tmp_path / "stages" / "simple_python.json", [{"e0": {"false refusal": "refusal"}}])
    result = report(tmp_path)
    assert {"stage": "threshold", "wins": right, "entries": 1} in result["stages"]
    assert (result["failures"][0]["cause"], result["at_threshold"]["all"]["right"]) == ("unsure", right)
    assert f"stood at place {rank} of 2" in (tmp_path / "report.html").read_text()


def test_a_cascade_is_reported_by_path(benchmark, tmp_path):
    benchmark("Book Oslo", {"city": ["Oslo"]}, count=4)
    generated = Call("book", {"city": "Oslo"}, (Choice(("city",), Option("Oslo", 1, Source("generator"))),))
    own, handed = ({"reasoning_content": Decision("call", 1, (c,)).to_dict()} for c in (Call("book", {}), generated))
    handed |= {"input_token_count": 70, "output_token_count": 9}
    rows = [row | {"id": f"e{n}"} for n, row in enumerate((own, own, handed, handed))]
    assert report(write_run(tmp_path, "simple_python", rows[:1]))["cascade"] is None
    paths = report(write_run(tmp_path, "simple_python", rows, [failed("e3", ("book", {}))]))["cascade"]["paths"]
    assert (paths["selector"]["accuracy"], paths["generator"]["accuracy"]) == (1, 0.5)
    assert paths["generator"]["tokens"] == {"input": 140, "output": 18}
    assert "Cascade: 50.0% handed over" in elm("bench", "report", "--root", tmp_path)


@pytest.fixture
def run_of(monkeypatch, tmp_path):
    """Makes a run from its verdicts: `+` for each entry that is right and `-` for each that is wrong."""

    def make(name, verdicts):
        invent(monkeypatch, tmp_path / "bfcl", "irrelevance", "Hello", count=len(verdicts))
        failures = [failed(f"e{n}") for n, verdict in enumerate(verdicts) if verdict == "-"]
        return write_run(tmp_path / name, "irrelevance", [{"id": f"e{n}"} for n in range(len(verdicts))], failures)

    return make


def test_intervals_agree_with_worked_examples(run_of):
    some, none, every = (report(run_of("a", v))["total"]["interval"] for v in ("++++++++--", "-----", "+++++"))
    assert some == pytest.approx([0.4902, 0.9433], abs=5e-5)
    assert (none[0], every[1]) == (0, 1)


@pytest.mark.parametrize(
    ("both", "lost", "won", "neither", "figure", "value"),
    [
        (0, 1, 9, 0, "p", 22 / 1024),
        (1, 0, 0, 1, "p", 1),
        (0, 600, 600, 0, "p", 1),  # 2 ** 1200 is too large for a float.
        (20, 5, 10, 15, "kappa", pytest.approx(0.4)),
        (1, 0, 0, 0, "kappa", None),
    ],
)
def test_comparisons_agree_with_worked_examples(run_of, both, lost, won, neither, figure, value):
    a = run_of("a", "+" * (both + lost) + "-" * (won + neither))
    b = run_of("b", "+" * both + "-" * lost + "+" * won + "-" * neither)
    assert elm_json("bench", "compare", a, b)["total"][figure] == value


def test_a_run_folder_of_format_1_opens_whole(tmp_path):
    """One category of the run that ELM 0.2.0 published."""
    result = report(shutil.copytree(Path(__file__).parent / "run_format_1", tmp_path / "run"))
    assert (result["total"]["correct"], result["total"]["total"], result["warnings"]) == (29, 50, [])
    assert len(result["failures"]) == 21
    assert all(fault["stage"] for failure in result["failures"] for fault in failure["faults"])


def test_a_python_that_the_runner_cannot_serve_is_named_as_the_cause(monkeypatch):
    monkeypatch.setitem(sys.modules, "bfcl_eval", None)
    monkeypatch.setattr(sys, "version_info", (3, 13, 0))
    with pytest.raises(ElmError, match=r"needs Python 3\.11 or 3\.12"):
        select("simple_python", split="all", sample=None, seed=0, excluded=())
