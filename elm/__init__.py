"""Function calling by selection: code proposes, a judge chooses, code assembles."""

import os

from elm._candidates.model import Candidate
from elm._cascade.generator import Generator
from elm._conversation.model import Conversation, Span, Turn
from elm._decision import Call, Choice, Decision, Option, Source, Usage, Waiting, Weighed
from elm._errors import ElmError, JudgeError, LimitError, RequestError, SchemaError
from elm._http.endpoint import Connection
from elm._judges.base import Judge, count_tokens
from elm._judges.embedded.judge import EmbeddedJudge
from elm._judges.questions import Answer, ItemQuestion, PartialCall, Pick, Question, ToolQuestion, ValueQuestion
from elm._judges.remote.logprobs import LogprobsJudge
from elm._judges.remote.systemone import SystemOneJudge
from elm._loop import Run, arun, run
from elm._quoting.excerpts import Excerpt, split_sentences
from elm._quoting.quote import Quote
from elm._rows import is_right
from elm._selector import Selector
from elm._thresholds import DEFAULT_THRESHOLD
from elm._tools.dialects import tool
from elm._tools.model import Param, Tool

__all__ = [
    "DEFAULT_THRESHOLD",
    "Answer",
    "Call",
    "Candidate",
    "Choice",
    "Connection",
    "Conversation",
    "Decision",
    "ElmError",
    "EmbeddedJudge",
    "Excerpt",
    "Generator",
    "ItemQuestion",
    "Judge",
    "JudgeError",
    "LimitError",
    "LogprobsJudge",
    "Option",
    "Param",
    "PartialCall",
    "Pick",
    "Question",
    "Quote",
    "RequestError",
    "Run",
    "SchemaError",
    "Selector",
    "Source",
    "Span",
    "SystemOneJudge",
    "Tool",
    "ToolQuestion",
    "Turn",
    "Usage",
    "ValueQuestion",
    "Waiting",
    "Weighed",
    "arun",
    "count_tokens",
    "is_right",
    "run",
    "split_sentences",
    "tool",
]

# Unless it finds this when it is imported, onnxruntime stores a device id and reports its use to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
