"""Fine-tuning's parts. Made-up lessons and a toy encoder prove the wiring, never accuracy."""

import json
import random

import numpy as np
import pytest
from oracle import function, user

from elm import EmbeddedJudge
from elm._calibration import request_digest
from elm._judges.embedded.chooser import Chooser
from elm._judges.embedded.model import Model
from elm._judges.embedded.scored import logit, sigmoid

pytest.importorskip("torch")

from test_training import toy  # noqa: E402, F401

from elm.training import _sampler, _tuning  # noqa: E402
from elm.training._chooser import Lesson  # noqa: E402
from elm.training._mistakes import mistakes  # noqa: E402
from elm.training._refitting import moved, recalibrated, refit_choosers  # noqa: E402
from elm.training._revaluing import revalued  # noqa: E402
from elm.training._user_rows import example_of, items, split  # noqa: E402

TIMER = function("set_timer", ["minutes"], minutes="integer")
CHOOSER = Chooser(("score",), *(np.array(part, np.float32) for part in ([[1]], [0], [1], [1])))
OPTIONS = [{"score": 1}, {"score": 0.5, "new": 1}]


def row(text, tool=TIMER, **arguments):
    calls = [{"name": tool["name"], "arguments": arguments}] if arguments else []
    return {"messages": [user(text)], "tools": [tool], "calls": calls}


def test_a_request_takes_other_rows_values_and_keeps_its_labels_on_them():
    bake = function("bake", ["dish", "minutes"], dish="string", minutes="integer")
    dishes = {"rye bread": 45, "scones": 12, "a very large pie": 100}
    family = items(
        [row(f"bake {dish} for {n} minutes, thanks", bake, dish=dish, minutes=n) for dish, n in dishes.items()], "t"
    )
    made = [revalued(family[seed % 3].load(), family, random.Random(seed)) for seed in range(30)]
    for example in made:
        ((_, (dish, minutes)),) = example.calls
        assert example.conversation.request.text == f"bake {dish.value} for {minutes.value} minutes, thanks"
        assert example.conversation.text(dish.spans[0]) == dish.value
        assert example.conversation.text(minutes.spans[0]).startswith(str(minutes.value))
    assert len({example.conversation.request.text for example in made}) > 5


def test_a_chooser_learns_a_feature_that_it_never_had():
    usual = [{"score": 1}, {"score": 0.5}]
    refitted = moved(CHOOSER, [[Lesson.of("value", OPTIONS, [1]), Lesson.of("value", usual, [0])] * 20] * 3)[-1]
    assert CHOOSER.probabilities(OPTIONS)[1] < 0.3 < 0.8 < refitted.probabilities(OPTIONS)[1]
    assert refitted.probabilities(usual)[0] > 0.7


def test_a_fold_is_answered_by_a_chooser_that_never_saw_it():
    folds = [[Lesson.of("value", [{"score": 1}, {"new": 1, f"only_{n}": 1}], [1])] * 20 for n in range(3)]
    *without, whole = (own.linear[own.columns["only_0"]] for own in moved(CHOOSER, folds))
    assert without[0] == 0 < min(*without[1:], whole)


def test_a_chooser_that_fits_already_stays_as_it_is():
    rng = random.Random(0)

    def lesson():
        options = [{"score": rng.random(), f"noise_{rng.randrange(20)}": 1} for _ in range(3)]
        return Lesson.of("value", options, rng.choices(range(3), CHOOSER.probabilities(options)))

    assert moved(CHOOSER, [[lesson() for _ in range(20)] for _ in range(3)]) == [CHOOSER] * 4


def test_calibration_follows_many_rows_and_not_few():
    def confidence(outcomes):
        scale, shift = recalibrated((1, 0), outcomes)
        return sigmoid(scale * logit(0.9) + shift)

    assert confidence([(0.9, n % 5 < 3) for n in range(500)]) == pytest.approx(0.6, abs=0.02)
    assert confidence([(0.9, False)]) > 0.7
    assert recalibrated((1, 0), [(0.99, False), (0.01, True)] * 100)[0] > 0


def test_the_choosers_learn_an_apps_habit():
    """This app makes no call where the shipped judge would."""
    model = Model.load(EmbeddedJudge().folder, 1)
    rows = [row(f"set a timer for {n} minutes") for n in range(2, 14)]
    assert "tool" in refit_choosers(model, items(rows, "late"), 600)
    assert refit_choosers(model, items(rows, "late"), 0) == []


def test_a_row_with_no_call_teaches_the_check():
    (calls, is_exact), *_ = mistakes(EmbeddedJudge().folder, example_of(row("set a timer for 5 minutes")))
    assert (calls[0][0].name, is_exact) == ("set_timer", False)


def test_a_value_that_code_cannot_find_still_shows_an_answer_to_be_wrong():
    assert not next(mistakes(EmbeddedJudge().folder, example_of(row("set a timer for 5 minutes", minutes=77))))[1]


def test_a_default_that_the_label_spells_out_is_not_stated():
    tool = function("set_timer", ["minutes"], minutes="integer", volume={"type": "integer", "default": 3})
    ((_, labels),) = example_of(row("5 minutes", tool, minutes=5, volume=3)).calls
    assert [label.path for label in labels] == [("minutes",)]


def test_no_request_is_on_two_sides_and_none_is_held_that_was_learned():
    rows = [row(f"{n} minutes", minutes=n) for n in range(40)]
    steps = [own | {"messages": [*own["messages"], {"role": "assistant", "content": "Done."}]} for own in rows]
    seen = set(map(request_digest, rows[:20]))
    held, late, early = (set(map(request_digest, side)) for side in split(rows + steps, seen))
    assert (len(held), len(late), len(early), len(held | late | early)) == (8, 10, 22, 40)
    assert seen <= early


def test_each_part_learns_from_its_own_rows(toy, tmp_path, monkeypatch):  # noqa: F811
    asked, fitted = {}, set()

    def erring(folder, example):
        asked.setdefault(folder.name, set()).add(example.conversation.turns[0].text.split(".")[0])
        return ()

    def refit(model, late, seconds):
        fitted.update(item.load().conversation.request.text for item in late)
        model.choosers = {**model.choosers, "tool": model.choosers["tool"].plus({"refitted": 1})}
        return ["tool"]

    monkeypatch.setattr(_sampler, "mistakes", erring)
    monkeypatch.setattr(_tuning, "refit_choosers", refit)
    rows = [row(f"{n} minutes", minutes=n) for n in range(1, 21)]
    (tmp_path / "rows").write_text("\n".join(map(json.dumps, rows)))
    _tuning.fine_tune(tmp_path / "rows", tmp_path / "mine", toy, 0.01, print)
    held, late, early = ({own["messages"][0]["content"] for own in side} for side in split(rows, ()))
    assert fitted == late and asked["model"] <= early and not asked["halfway"] & held
    assert "refitted" in Model.load(EmbeddedJudge(tmp_path / "mine").folder).choosers["tool"].names
    assert sorted(path.name for path in (tmp_path / "mine").iterdir()) == sorted(path.name for path in toy.iterdir())
