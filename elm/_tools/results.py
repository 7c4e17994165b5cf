"""What a tool's result can supply."""

from elm._english.words import squashed, stems
from elm._tools.model import Param, Tool


def gives(tool: Tool, param: Param) -> bool:
    """Whether a tool's result is declared, or described, to hold a parameter's value."""
    name = stems(param.name)
    if not name or any(squashed(own.name) == squashed(param.name) for own in tool.root.fields):
        return False
    if tool.returns:
        context = stems(tool.name)
        return any(
            key & name and name <= key | context or len(key) > 1 and key <= name for key in map(stems, tool.returns)
        )
    return tool.effect == "reads" and name <= stems(f"{tool.name} {tool.gist}")
