"""Function calling by selection: code proposes, a judge chooses, code assembles."""

from elm._candidates import Candidate
from elm._decision import Call, Choice, Decision, Option, Source, Usage
from elm._dialects import tool
from elm._errors import ElmError, JudgeError, LimitError, RequestError, SchemaError
from elm._judges._base import Judge
from elm._judges._embedded import EmbeddedJudge
from elm._loop import Run, arun, run
from elm._questions import ItemQuestion, Question, ToolQuestion, ValueQuestion
from elm._selector import DEFAULT_THRESHOLD, Selector

__all__ = [
    "DEFAULT_THRESHOLD",
    "Call",
    "Candidate",
    "Choice",
    "Decision",
    "ElmError",
    "EmbeddedJudge",
    "ItemQuestion",
    "Judge",
    "JudgeError",
    "LimitError",
    "Option",
    "Question",
    "RequestError",
    "Run",
    "SchemaError",
    "Selector",
    "Source",
    "ToolQuestion",
    "Usage",
    "ValueQuestion",
    "arun",
    "run",
    "tool",
]
