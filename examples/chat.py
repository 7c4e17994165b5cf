"""A terminal chat in which ELM chooses the tools of an MCP server.

pip install mcp
python examples/chat.py          # type your own requests
python examples/chat.py --demo   # play a few
"""

import asyncio
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

import elm

SERVER = StdioServerParameters(command=sys.executable, args=[str(Path(__file__).with_name("home_server.py"))])
DEMO = (
    "turn on the lights in the kitchen and the hallway",
    "start a timer",
    "half an hour",
    "add eggs and oat milk to the shopping list",
    "clear the shopping list",
    "thanks, that's all",
)


async def chat(listen: Callable[[], str], approve: Callable[[str], bool], judge: elm.Judge | None = None) -> None:
    """Answer each line that `listen` gives, until an empty one."""
    async with Client(SERVER) as client:
        tools = (await client.list_tools()).tools
        selector = elm.Selector(tools, judge=judge)
        destructive = {tool.name for tool in tools if tool.annotations and tool.annotations.destructive_hint}

        def confirm(call: elm.Call) -> bool:
            return call.name not in destructive or approve(f"elm> Really {spell(call)}? [y/N] ")

        async def execute(call: elm.Call) -> Any:
            result = await client.call_tool(call.name, call.arguments)
            text = " ".join(part.text for part in result.content if isinstance(part, TextContent))
            print(f"     {spell(call)} -> {text}")
            return {"error": text} if result.is_error else text

        messages: list[Any] = []
        while line := listen():
            run = await elm.arun(selector, [*messages, {"role": "user", "content": line}], execute, confirm=confirm)
            answer = reply(run)
            print(f"elm> {answer}")
            messages = [*run.messages, {"role": "assistant", "content": answer}]


def reply(run: elm.Run) -> str:
    """ELM writes no text, so the app words each outcome."""
    decision = run.decision
    return {
        "missing": f"What should I use for {' and '.join(decision.missing)}?",
        "unsure": f"I'm not sure. If you meant {' and '.join(map(spell, decision.guess))}, please say it more plainly.",
        "call": "I stopped there.",
        "none": "Done." if run.calls else "Nothing to do. I can switch lights, start timers and keep a shopping list.",
    }[decision.outcome]


def spell(call: elm.Call) -> str:
    return f"{call.name}({', '.join(f'{name}={value!r}' for name, value in call.arguments.items())})"


def ask(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        return ""


def demo(judge: elm.Judge | None = None) -> None:
    lines = iter(DEMO)

    def play(prompt: str, line: str) -> str:
        print(prompt + line)
        return line

    asyncio.run(chat(lambda: play("you> ", next(lines, "")), lambda prompt: play(prompt, "y") == "y", judge))


if __name__ == "__main__":
    if "--demo" in sys.argv:
        demo()
    else:
        asyncio.run(chat(lambda: ask("you> "), lambda prompt: ask(prompt).lower() in ("y", "yes")))
