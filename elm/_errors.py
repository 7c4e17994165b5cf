"""ELM's exceptions. A request that no tool fits is a decision, never one of these.

ElmError
+ SchemaError    a tool definition cannot be used
+ RequestError   the messages, clock, zone or locale cannot be used
+ LimitError     the input is past a stated limit
+ JudgeError     a judge or generator could not be loaded or reached, or answered badly
"""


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
