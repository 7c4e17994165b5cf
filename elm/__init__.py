"""Function calling by selection: code proposes, a judge chooses, code assembles."""

from elm._candidates.pipeline import Candidate
from elm._cascade.generator import Generator
from elm._decision import Call, Choice, Decision, Option, Source, Usage
from elm._errors import ElmError, JudgeError, LimitError, RequestError, SchemaError
from elm._http.endpoint import Connection
from elm._judges.base import Judge, count_tokens
from elm._judges.embedded.judge import EmbeddedJudge
from elm._judges.questions import Answer, ItemQuestion, Question, ToolQuestion, ValueQuestion
from elm._judges.remote.logprobs import LogprobsJudge
from elm._judges.remote.systemone import SystemOneJudge
from elm._loop import Run, arun, run
from elm._selector import DEFAULT_THRESHOLD, Selector
from elm._tools.dialects import tool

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
