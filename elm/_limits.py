"""The largest input that ELM accepts. docs/api.md states the same figures."""

MAX_CHARACTERS = 1_000_000
"""In all messages of a conversation together."""
MAX_MESSAGES = 10_000
MAX_TOOLS = 2_000
MAX_DEPTH = 16
"""Levels of nesting in a tool's schema."""
MAX_NODES = 2_000
"""Subschemas in one tool, once its references are expanded."""
MAX_SLOTS = 100_000
"""Parameters of all tools together, counting each field of an object."""
MAX_CALLS = 32
"""Calls to one tool in one decision, and objects in one list."""
MAX_ITEMS = 256
"""Scalars in one list."""
