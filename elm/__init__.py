"""Function calling by selection: code proposes, a judge chooses, code assembles."""

from elm._candidates import Candidate
from elm._decision import Call, Choice, Decision, Option, Source, Usage
from elm._dialects import tool
from elm._endpoint import Connection
from elm._errors import ElmError, JudgeError, LimitError, RequestError, SchemaError
from elm._generator import Generator
from elm._judges._base import Judge, count_tokens
from elm._judges._embedded import EmbeddedJudge
from elm._judges._logprobs import LogprobsJudge
from elm._judges._systemone import SystemOneJudge
from elm._loop import Run, arun, run
from elm._questions import Answer, ItemQuestion, Question, ToolQuestion, ValueQuestion
from elm._selector import DEFAULT_THRESHOLD, Selector

__all__ = [
    "Answer",
    "DEFAULT_THRESHOLD",
    "Call",
    "Candidate",
    "Choice",
    "Connection",
    "Decision",
    "ElmError",
    "EmbeddedJudge",
    "Generator",
    "ItemQuestion",
    "Judge",
    "JudgeError",
    "LimitError",
    "LogprobsJudge",
    "Option",
    "Question",
    "RequestError",
    "Run",
    "SchemaError",
    "Selector",
    "Source",
    "SystemOneJudge",
    "ToolQuestion",
    "Usage",
    "ValueQuestion",
    "arun",
    "count_tokens",
    "run",
    "tool",
]
