"""Options that every deciding command shares."""

import inspect
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from elm import Connection, ElmError, EmbeddedJudge, Generator, Judge, LogprobsJudge, SystemOneJudge
from elm._policy import read_policy

JudgeName = Annotated[str, typer.Option("--judge", metavar="embedded|systemone|logprobs", help="Who chooses.")]
ModelFolder = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="A model folder from `elm train`, for the embedded judge.")
]
PolicyFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Thresholds and settings for each tool.")]
REMOTE, CASCADE, NETWORK = "A remote judge", "A generator behind the selector", "Reaching either"
JUDGE_OPTIONS = {
    "embedded": (),
    "systemone": ("judge_url", "judge_model", "max_options", "max_questions", "prune", "ask_below"),
    "logprobs": ("judge_url", "judge_model", "max_options", "judge_extra", "prune", "ask_below"),
}


def _option(panel: str, help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **settings)


@dataclass(frozen=True)
class Engine:
    """Who decides. Keys are not options, since other users of a machine can read command lines."""

    judge: JudgeName = "embedded"
    model: ModelFolder = None
    judge_url: Annotated[str | None, _option(REMOTE, "The judge's server.", metavar="URL")] = None
    judge_model: Annotated[str | None, _option(REMOTE, "The model's name there.", metavar="NAME")] = None
    judge_extra: Annotated[str | None, _option(REMOTE, "More fields for logprobs requests.", metavar="JSON")] = None
    max_options: Annotated[int | None, _option(REMOTE, "Options in one question.", min=3)] = None
    max_questions: Annotated[int | None, _option(REMOTE, "Questions in one System One request.", min=1)] = None
    prune: Annotated[bool, _option(REMOTE, "Offer only what the embedded judge finds likely.", "--prune")] = False
    ask_below: Annotated[
        float | None, _option(REMOTE, "Prune, and send only what the embedded judge is less sure of.", min=0, max=1)
    ] = None
    generator_url: Annotated[str | None, _option(CASCADE, "Hand `unsure` to this server.", metavar="URL")] = None
    generator_model: Annotated[str | None, _option(CASCADE, "The model's name there.", metavar="NAME")] = None
    generator_extra: Annotated[str | None, _option(CASCADE, "More fields for its requests.", metavar="JSON")] = None
    timeout: Annotated[float, _option(NETWORK, "Seconds for one attempt.")] = Connection.timeout
    retries: Annotated[int, _option(NETWORK, "Further attempts.", min=0)] = Connection.retries
    concurrency: Annotated[int, _option(NETWORK, "Requests at once, per process.", min=1)] = Connection.concurrency
    cache: Annotated[Path | None, _option(NETWORK, "Keep replies here, and reuse them.", metavar="DIR")] = None

    @property
    def connection(self) -> Connection:
        return Connection(timeout=self.timeout, retries=self.retries, concurrency=self.concurrency, cache=self.cache)


def with_engine(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `engine` parameter to typer as one option for each field."""

    @wraps(command)
    def expanded(**given: Any) -> None:
        engine = Engine(**{field.name: given.pop(field.name) for field in fields(Engine)})
        command(**given, engine=engine)

    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "engine"]
    parameters = [*own, *inspect.signature(Engine).parameters.values()]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def selector_options(engine: Engine, threshold: float | None, policy: Path | None) -> dict[str, Any]:
    """Return the keyword arguments of `Selector`, checked once, so that a bad one is not blamed on each request."""
    if policy and threshold == 0:
        raise ElmError("At threshold 0 nothing is unsure, so the policy's thresholds would do nothing")
    judge, rules = make_judge(engine), read_policy(policy)
    rules.check(judge)
    generator = make_generator(engine, threshold)
    return {"judge": judge, "threshold": threshold, "generator": generator, "policy": asdict(rules)}


def make_judge(engine: Engine) -> Judge:
    if engine.judge not in JUDGE_OPTIONS:
        raise ElmError(f"Unknown judge {engine.judge!r}; choose from {', '.join(JUDGE_OPTIONS)}")
    for kind, names in JUDGE_OPTIONS.items():
        for name in names:
            if name not in JUDGE_OPTIONS[engine.judge] and getattr(engine, name) is not getattr(Engine, name):
                raise ElmError(f"--{name.replace('_', '-')} goes with a judge such as --judge {kind}")
    if engine.judge == "embedded":
        return EmbeddedJudge(engine.model)
    is_pruned = engine.prune or engine.ask_below is not None
    if engine.model and not is_pruned:
        raise ElmError("--model is the embedded judge's folder; a remote model's name goes in --judge-model")
    limits = {"max_options": engine.max_options, "max_questions": engine.max_questions}
    settings: dict[str, Any] = {name: limit for name, limit in limits.items() if limit}
    settings |= {"local": EmbeddedJudge(engine.model) if is_pruned else None, "ask_below": engine.ask_below}
    if engine.judge == "systemone":
        return SystemOneJudge(engine.judge_url, engine.judge_model, connection=engine.connection, **settings)
    if not (engine.judge_url and engine.judge_model):
        raise ElmError("--judge logprobs needs --judge-url, such as http://127.0.0.1:8080/v1, and --judge-model")
    extra = _object(engine.judge_extra, "--judge-extra")
    return LogprobsJudge(engine.judge_url, engine.judge_model, extra=extra, connection=engine.connection, **settings)


def make_generator(engine: Engine, threshold: float | None) -> Generator | None:
    if not (engine.generator_url or engine.generator_model or engine.generator_extra):
        return None
    if not (engine.generator_url and engine.generator_model):
        raise ElmError("A generator needs --generator-url, such as http://127.0.0.1:8080/v1, and --generator-model")
    if threshold == 0:
        raise ElmError("At threshold 0 nothing is unsure, so no generator would be asked; give a --threshold above 0")
    extra = _object(engine.generator_extra, "--generator-extra")
    return Generator(engine.generator_url, engine.generator_model, extra=extra, connection=engine.connection)


def _object(text: str | None, option: str) -> dict[str, Any]:
    try:
        parsed = json.loads(text or "{}")
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise ElmError(f'{option}: expected a JSON object, such as {{"seed": 1}}')
    return parsed
