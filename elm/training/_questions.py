"""The reader of the written questions about results, which teach quoting. data/README.md describes them."""

from dataclasses import dataclass, field
from pathlib import Path

from elm._conversation.model import Conversation, Span, Turn
from elm._quoting.excerpts import propose_excerpts
from elm.training._examples import NOW, Example
from elm.training._written import blocks, joined_lines, split_call

QUOTES = "quotes"
"""How the names of such files start."""


@dataclass
class Result:
    """A call and what it returned, or a user's own notes; and questions, each with the words that answer it."""

    call: str
    text: str
    questions: list[tuple[str, tuple[str, ...]]] = field(default_factory=list)

    def example(self, question: str, answers: tuple[str, ...]) -> Example:
        name, arguments, _ = split_call(f"{self.call} -> ") if self.call else ("", {}, 0)
        call = [Turn("call", self.call, 1, name, arguments)] if self.call else []
        turns = (Turn("user", question, 0), *call, Turn("tool", self.text, 1 + len(call), name))
        # An answer may start with its key, to tell it from the same value elsewhere.
        ends = (self.text.index(answer) + len(answer.rstrip("\"'.,!?|}]) ")) for answer in answers)
        return Example(Conversation(turns, NOW), (), (), quoted=tuple(Span(len(turns) - 1, e - 1, e) for e in ends))


def read_results(path: Path) -> tuple[list[Result], list[str]]:
    """Return a file's results, and a message for each block that had to be left out."""
    results, problems = list[Result](), []
    for number, head, body in blocks(path.read_text(encoding="utf-8-sig")):
        keyword, _, rest = joined_lines([head, *body])[0].partition(" ")
        try:
            if any(not line.lstrip().startswith("|") for line in body):
                raise ValueError("a further line starts with '| '")
            if keyword == "result":
                start = split_call(rest)[2]
                results.append(Result(rest[: start - len(" -> ")], rest[start:]))
            elif keyword == "notes":
                results.append(Result("", rest))
            elif keyword == "?" and results:
                results[-1].questions.append(_question(results[-1], rest))
            else:
                raise ValueError("expected 'result' or 'notes', and then '?'")
        except ValueError as error:
            problems.append(f"{path}:{number}: {error}")
    return results, problems


def unquotable(result: Result) -> list[str]:
    """Return the answers that end in none of the excerpts that code proposes."""
    excerpts = propose_excerpts(result.example("?", ()).conversation)
    answers = (answer for _, own in result.questions for answer in own)
    return [answer for answer in answers if not any(map(result.example("?", (answer,)).is_answered_by, excerpts))]


def _question(result: Result, line: str) -> tuple[str, tuple[str, ...]]:
    question, arrow, rest = line.partition(" =>")
    if not arrow:
        raise ValueError("expected '? question => answer'")
    answers = tuple(filter(None, map(str.strip, rest.split(" || "))))
    for answer in answers:
        if (count := result.text.count(answer)) != 1:
            raise ValueError(f"{answer!r} stands {count} times in the result, and must stand once")
    return question, answers
