"""The example chat, against its real MCP server on stdio."""

import asyncio
import runpy
from pathlib import Path

import pytest
from serving import ScriptedJudge

EXAMPLE = Path(__file__).parent.parent / "examples" / "chat.py"


def test_parallel_calls_a_question_and_confirmation(capfd: pytest.CaptureFixture[str]) -> None:
    example = runpy.run_path(str(EXAMPLE))
    lights, timer, length, add, clear, thanks = example["DEMO"]
    judge = ScriptedJudge(
        {
            lights: [("switch_light", {"room": room, "state": "on"}) for room in ("kitchen", "hallway")],
            timer: [("start_timer", {})],
            length: [("start_timer", {"minutes": 30})],
            add: [("add_to_shopping_list", {"items": ["eggs", "oat milk"]})],
            clear: [("clear_shopping_list", {})],
        }
    )
    lines, approvals = iter([lights, timer, length, add, clear, clear, thanks, ""]), [False, True]
    asyncio.run(example["chat"](lambda: next(lines), lambda question: approvals.pop(0), judge))
    assert [line.strip() for line in capfd.readouterr().out.splitlines()] == [
        "switch_light(room='kitchen', state='on') -> The kitchen light is on.",
        "switch_light(room='hallway', state='on') -> The hallway light is on.",
        "elm> Done.",
        "elm> What should I use for minutes?",
        "start_timer(minutes=30) -> Timer set for 30 minutes.",
        "elm> Done.",
        "add_to_shopping_list(items=['eggs', 'oat milk']) -> The list has: eggs, oat milk.",
        "elm> Done.",
        "elm> I stopped there.",
        "clear_shopping_list() -> Removed 2 from the list.",
        "elm> Done.",
        "elm> Nothing to do. I can switch lights, start timers and keep a shopping list.",
    ]
