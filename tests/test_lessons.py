"""What the sampler teaches of next steps and of a model's own mistakes."""

import random

import pytest

from elm import EmbeddedJudge

pytest.importorskip("torch")
from elm.training._examples import from_case
from elm.training._mistakes import mistakes
from elm.training._steps import moments
from elm.training._written import read_apps

APP = """app kiln
tool fire_kiln: Fire the kiln at a temperature.
  degrees* int
tool shut_lid: Shut the lid.
"""


def example(case, tmp_path):
    (tmp_path / "app.txt").write_text(APP + case, encoding="utf-8")
    (app,), problems = read_apps(tmp_path / "app.txt")
    assert problems == []
    return from_case(app, app.cases[0])


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("", {1: "fire_kiln"}),
        ("  a: It will not fire.\n", {3: None}),
        ('  c: shut_lid {} -> ok\n  c: fire_kiln {"degrees": 900} -> ok\n', {3: "shut_lid", 5: "fire_kiln"}),
    ],
)
def test_each_moment_after_an_error_names_the_next_call(ending, expected, tmp_path):
    case = '> fire_kiln: fire at <degrees|900>\n  c: fire_kiln {"degrees": 900} -> Error: lid open\n' + ending
    found = moments(example(case, tmp_path), random.Random(0))
    assert {len(seen.turns): due for seen, due in found} == expected


def test_a_wrong_answer_is_taught_beside_the_right_one(tmp_path):
    lessons = list(mistakes(EmbeddedJudge().folder, example("> shut_lid: fire the kiln at 900 degrees\n", tmp_path)))
    shown = [([tool.name for tool, _ in calls], is_exact) for calls, is_exact in lessons]
    assert (shown[0], shown[-1]) == ((["fire_kiln"], False), (["shut_lid"], True))


def test_a_right_answer_teaches_nothing(tmp_path):
    assert (
        list(
            mistakes(EmbeddedJudge().folder, example("> fire_kiln: fire the kiln at <degrees|900> degrees\n", tmp_path))
        )
        == []
    )


@pytest.mark.parametrize(("retry", "is_taught"), [(900, True), (800, False)])
def test_a_value_that_a_retry_replaced_teaches_nothing(retry, is_taught, tmp_path):
    calls = f'  c: fire_kiln {{"degrees": 900}} -> Error: no\n  c: fire_kiln {{"degrees": {retry}}} -> ok\n'
    ((_, (label,)),) = example("> fire_kiln: fire at <degrees|900>\n" + calls, tmp_path).calls
    assert label.traced == is_taught
