"""A small MCP server on stdio, for examples/chat.py. Its home exists only in memory."""

from typing import Annotated, Literal

from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from pydantic import Field

server = MCPServer("home", log_level="WARNING")
shopping: list[str] = []
# MCP takes a tool that changes anything to be destructive, unless it says otherwise.
HARMLESS = ToolAnnotations(destructive_hint=False)


@server.tool(annotations=HARMLESS)
def switch_light(
    room: Annotated[Literal["kitchen", "bedroom", "hallway", "office"], Field(description="The room")],
    state: Annotated[Literal["on", "off"], Field(description="Whether the light goes on or off")],
) -> str:
    """Turn the light in a room on or off."""
    return f"The {room} light is {state}."


@server.tool(annotations=HARMLESS)
def start_timer(minutes: Annotated[int, Field(description="How long the timer runs, in minutes", ge=1)]) -> str:
    """Start a countdown timer."""
    return f"Timer set for {minutes} minutes."


@server.tool(annotations=HARMLESS)
def add_to_shopping_list(items: Annotated[list[str], Field(description="The things to buy")]) -> str:
    """Add things to the shopping list."""
    shopping.extend(items)
    return f"The list has: {', '.join(shopping)}."


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def clear_shopping_list() -> str:
    """Remove everything from the shopping list."""
    removed = len(shopping)
    shopping.clear()
    return f"Removed {removed} from the list."


if __name__ == "__main__":
    server.run()
