"""ELM's limits and exceptions. A request that no tool fits is a decision, never one of these.

ElmError
+ SchemaError    a tool definition cannot be used
+ RequestError   the messages, clock, zone or locale cannot be used
+ LimitError     the input is past a stated limit
+ JudgeError     a judge or generator could not be loaded or reached, or answered badly
"""

# docs/api.md states the same figures.
MAX_CHARACTERS = 1_000_000
"""In all messages of a conversation together."""
MAX_SCANNED = 100_000
"""Characters of a conversation that are scanned for values. A longer one is thinned by the words of the request."""
MAX_MESSAGES = 10_000
MAX_TOOLS = 2_000
MAX_DEPTH = 16
"""Levels of nesting in a tool's schema."""
MAX_NODES = 2_000
"""Subschemas in one tool, once its references are expanded."""
MAX_TOGETHER = {"parameters": 25_000, "subschemas": 40_000, "enum members": 50_000, "characters": 4_000_000}
"""In all tools, with references expanded: those let a small text stand for millions."""
MAX_PATTERN_SECONDS = 0.5
"""For one match of a schema's pattern, which can take exponential time."""
MAX_CALLS = 32
"""Calls to one tool in one decision, and objects in one list."""
MAX_ITEMS = 256
"""Scalars in one list."""


class ElmError(Exception):
    """The base of every error that ELM raises."""


class SchemaError(ElmError):
    """A tool definition cannot be used. The message names the tool and the path."""


class RequestError(ElmError):
    """The messages, clock, time zone or locale cannot be used."""


class LimitError(ElmError):
    """The input is past a stated limit."""


class JudgeError(ElmError):
    """A judge or generator could not be loaded or reached, or answered badly."""
