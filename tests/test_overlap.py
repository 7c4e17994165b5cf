"""The overlap check, against a made-up benchmark."""

import runpy
from pathlib import Path

import pytest

from elm.training._written import App, Case

Benchmark = runpy.run_path(str(Path(__file__).parent.parent / "scripts" / "check_overlap.py"))["Benchmark"]


def tool(name, parameters):
    return {"name": name, "parameters": {"properties": dict.fromkeys(parameters.split(), {"type": "string"})}}


def entry(definition, message):
    return {"question": [[{"role": "user", "content": message}]], "function": [definition]}


BENCHMARK = Benchmark(
    [
        entry(tool("fire_kiln", "city cone soak_minutes ramp glaze"), "Who glazed the tall urn?"),
        entry(tool("tides", "city date"), "Fire the big kiln slowly to cone six and then let it cool until morning"),
        *(entry(tool(f"other{n}", f"city date extra{n}"), f"Show me the list for day {n}") for n in range(40)),
    ]
)


@pytest.mark.parametrize(
    ("name", "parameters", "kind"),
    [
        ("Tides", "date city", "tool"),
        ("bake_pots", "city cone soakMinutes ramp glaze", "parameters"),
        ("bake_pots", "town cone soak_minutes ramp glaze", "parameters"),
        ("Kilns_3_Fire", "heat", "naming"),
        ("market_days", "city date", None),
        ("paint_pots", "city glaze brush coats", None),
        ("base_64_encode", "text", None),
    ],
)
def test_tools(name, parameters, kind):
    assert BENCHMARK.tool_overlap(tool(name, parameters)) == kind


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("who glazed the tall urn", "message"),
        ("Before lunch, fire the big kiln slowly to cone six and then let it rest.", "message"),
        ("The tall urn: who was glazing it, please?", "wording"),
        ("Show me the list", None),
        ("Is the urn dishwasher safe?", None),
    ],
)
def test_messages(text, kind):
    assert BENCHMARK.message_overlap(text) == kind


def test_only_the_messages_of_a_real_app_are_checked():
    app = App("pottery", definitions={"tides": tool("tides", "city date")})
    app.cases.append(Case([("user", "WHO glazed the tall urn")]))
    assert list(BENCHMARK.overlaps(app)) == [("tool", "tides"), ("message", "WHO glazed the tall urn")]
    app.is_real = True
    assert list(BENCHMARK.overlaps(app)) == [("message", "WHO glazed the tall urn")]
