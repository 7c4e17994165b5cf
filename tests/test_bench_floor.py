"""The shipped judge through the official runner, on a fixed sample of the dev third."""

import json
from pathlib import Path

import pytest
from bench_support import LIVE_CALLS, data_folder
from command import elm, elm_json

pytest.importorskip("bfcl_eval")

FLOOR = json.loads((Path(__file__).parent.parent / "results" / "floor.json").read_text())


def installed_files():
    package = data_folder().parent
    return {path for path in (*package.parent.iterdir(), *package.rglob("*")) if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder, before = tmp_path_factory.mktemp("floor"), installed_files()
    elm("bench", "run", "--root", folder, *FLOOR["options"].split())
    assert installed_files() == before
    return folder


@pytest.fixture(scope="module")
def report(root):
    return elm_json("bench", "report", "--root", root)


def test_accuracy_is_not_below_the_recorded_floor(report):
    assert report["total"]["total"] == FLOOR["total"]
    assert report["total"]["correct"] >= FLOOR["correct"]


def test_every_single_turn_category_is_scored_without_a_crash(report):
    core = "simple_python", "multiple", "parallel", "parallel_multiple", "irrelevance"
    others = "simple_java", "simple_javascript", *LIVE_CALLS, "live_irrelevance", "live_relevance"
    assert tuple(report["categories"]) == core + others
    assert (report["total"]["causes"]["crash"], report["total"]["sealed"]["total"], report["warnings"]) == (0, 0, [])


def test_the_judge_ran_and_left_its_trace(root, report):
    assert json.loads((root / "manifest.json").read_text())["origin"]["settings"]["judge"].startswith("embedded:")
    assert report["total"]["tokens"]["input"] > 0
    assert sum(point["entries"] for point in report["reliability"]) == (
        report["total"]["total"] - report["categories"]["live_relevance"]["total"]
    )
    assert all(fault["stage"] for failure in report["failures"] for fault in failure["faults"])


def test_an_export_gives_the_same_report(root, report, tmp_path):
    elm("bench", "export", tmp_path, "--root", root)
    compact = elm_json("bench", "report", "--root", tmp_path)
    for key in ("failures", "stages_by_type", "at_threshold", "reliability"):
        assert compact[key] == report[key]
