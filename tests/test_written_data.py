"""The format of written training data."""

from pathlib import Path

from elm.training._examples import from_case
from elm.training._questions import read_results, unquotable
from elm.training._written import read_apps

DATA = Path(__file__).parent.parent / "data"


def test_every_source_parses():
    results = [(read_results if path.name.startswith("quotes") else read_apps)(path) for path in DATA.glob("*.txt")]
    assert results
    assert [problem for _, problems in results for problem in problems] == []


def test_marks_become_spans(tmp_path):
    path = tmp_path / "example.txt"
    path.write_text((DATA / "README.md").read_text(encoding="utf-8").split("```")[1].removeprefix("text"))
    (app,), problems = read_apps(path)
    doses, order = from_case(app, app.cases[2]), from_case(app, app.cases[-1])
    marked = [{label.path: doses.conversation.text(label.spans[0]) for label in labels} for _, labels in doses.calls]
    assert problems == []
    assert marked == [{("drugs",): "Ketamine", ("weight_kg",): weight} for weight in ("3.2", "5 kg")]
    (pet,) = next(label.spans for label in order.calls[1][1] if label.path == ("pet_id",))
    assert (order.conversation.turns[pet.turn].role, order.conversation.text(pet)) == ("tool", "p_907")


def test_a_bad_case_is_named_by_line(tmp_path):
    path = tmp_path / "bad.txt"
    path.write_text("app a\ntool f: Does.\n  x* int\n> f: no value here\n")
    assert read_apps(path)[1] == [f"{path}:4: f lacks ['x']; mark them, or write 'f?'"]


def test_an_answer_marks_the_excerpt_in_which_it_ends(tmp_path):
    path = tmp_path / "quotes.txt"
    path.write_text((DATA / "README.md").read_text(encoding="utf-8").split("```")[-2].removeprefix("text") + "? x => e")
    (stays, notes), problems = read_results(path)
    (answer,) = stays.example(*stays.questions[1]).quoted
    assert answer.end == stays.text.rindex("Friday") + len("Friday")
    assert stays.example(*stays.questions[2]).quoted == ()
    assert unquotable(stays) == unquotable(notes) == []
    assert len(problems) == 1 and "must stand once" in problems[0]
