"""The parts of servers' replies that ELM reads. Everything else is dropped, so it never reaches the cache."""

from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from elm._decision import Usage


class Tokens(BaseModel):
    input_tokens: int | None = Field(None, ge=0, validation_alias=AliasChoices("input_tokens", "prompt_tokens"))
    output_tokens: int | None = Field(None, ge=0, validation_alias=AliasChoices("output_tokens", "completion_tokens"))


class Reply(BaseModel):
    usage: Tokens | None = None

    @property
    def tokens(self) -> Usage:
        return Usage(self.usage.input_tokens or 0, self.usage.output_tokens or 0) if self.usage else Usage()


class Answer(BaseModel):
    probabilities: dict[str, Annotated[float, Field(ge=0, le=1.001, strict=True)]]


class SystemOneReply(Reply):
    answers: dict[str, Answer]


class Alternative(BaseModel):
    token: str
    logprob: float | None = Field(le=0.001)
    """JSON has no minus infinity, so some servers send null."""


class Position(BaseModel):
    top_logprobs: list[Alternative] | None = None


class Logprobs(BaseModel):
    content: list[Position] | None = None


class Scored(BaseModel):
    logprobs: Logprobs | None = None


class LogprobsReply(Reply):
    choices: list[Scored] = Field(min_length=1)


class Function(BaseModel):
    name: str
    arguments: Any = None


class ToolCall(BaseModel):
    function: Function


class Message(BaseModel):
    content: Annotated[bool, BeforeValidator(bool)] = False
    """Whether there was any text."""
    refusal: Annotated[bool, BeforeValidator(bool)] = False
    tool_calls: list[ToolCall] | None = None


class Written(BaseModel):
    message: Message
    finish_reason: str | None = None

    @property
    def is_cut_short(self) -> bool:
        return self.finish_reason in ("length", "content_filter")


class ChatReply(Reply):
    choices: list[Written] = Field(min_length=1)
