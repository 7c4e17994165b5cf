"""The memory categories: the conversations that fill a store first, and why an answer was wrong."""

import json
from collections.abc import Callable, Collection, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from elm import Call
from elm.bench._dataset import Item, data_folder
from elm.bench._entries import Expected, Failure, Fault, OneOf
from elm.bench._files import (
    BenchError,
    Row,
    leaves,
    numbered_rows,
    official_file,
    one_line,
    reading,
    whole_rows,
    write_rows,
)
from elm.bench._verdicts import crash

VECTOR = "memory_vector"
NEEDS_EXTRA = (
    f"{VECTOR} needs sentence-transformers and torch: pip install 'elm-toolcall[memory]' "
    "(on Linux, install a CPU build of torch first, or it brings several GB of CUDA)"
)


def runnable(categories: Sequence[str], notify: Callable[[str], None]) -> Sequence[str]:
    """Return the categories that what is installed can run. The runner itself would score the rest 0, in silence."""
    if VECTOR not in categories or find_spec("sentence_transformers"):
        return categories
    if len(categories) == 1:
        raise BenchError(NEEDS_EXTRA)
    notify(f"Left out: {NEEDS_EXTRA}")
    return [name for name in categories if name != VECTOR]


def load_encoder() -> None:
    """Fail once and early, and not in every entry, if the vector store's encoder cannot be had."""
    try:
        import bfcl_eval.eval_checker.multi_turn_eval.func_source_code.memory_vector  # noqa: F401
    except (ImportError, OSError) as error:
        reason = one_line(error)
        raise SystemExit(f"{VECTOR} could not load all-MiniLM-L6-v2, which it downloads once: {reason}") from error


def fill_stores(
    results: Path, entries: Sequence[Row], wanted: Collection[str], generate: Callable[[list[Row]], None]
) -> None:
    """Have every conversation that the wanted questions depend on. A scenario that was cut short starts again."""
    questions = [entry for entry in entries if entry["id"] in wanted]
    path = results.with_name(results.name.replace("_result", "_prereq_result"))
    done = {name: row for name, row in whole_rows(path).items() if "traceback" not in row}
    for scenario, chain in {question["scenario"]: question["depends_on"] for question in questions}.items():
        if not (done.keys() >= set(chain) and _snapshot(results, scenario).exists()):
            done = {name: row for name, row in done.items() if name not in chain}
    write_rows(path, done.values())
    needed = {name for question in questions for name in question["depends_on"]}
    generate([entry for entry in entries if entry["id"] in needed or entry["id"] in wanted])
    # The runner would go on, and ask about a store that lacks a conversation.
    for name, row in whole_rows(path).items():
        if "traceback" in row:
            raise SystemExit(f"{name} crashed: {one_line(row['result'])}")


def _snapshot(results: Path, scenario: str) -> Path:
    return results.parent / "memory_snapshot" / f"{scenario}_final.json"


def memory_failure(item: Item, score: Row) -> Failure:
    """Explain one row of a score file. The text is shown as the one argument of a call to `answer`."""
    error = str(score["error"]["error_type"])
    if error.endswith("inference_error"):
        return crash(score["model_result"])
    accepted, said = OneOf(tuple(item.gold)), score.get("last_non_fc_message")
    expected = (Expected("answer", {"text": accepted}),)
    if not said:
        return Failure("false refusal", (Fault("false refusal"),), error, expected)
    fault = Fault("wrong value", "answer", "text", "string", accepted, said)
    return Failure("wrong value", (fault,), error, expected, (Call("answer", {"text": said}),))


def memory_stages(root: Path, model: str, item: Item, failure: Failure) -> dict[str, str]:
    """Return how far an accepted answer came: whether the user said it, and whether the store kept it."""
    from bfcl_eval.eval_checker.agentic_eval.agentic_checker import agentic_checker  # Imports nothing else.

    def holds(data: Any) -> bool:
        text = "\n".join(leaf for leaf in leaves(data) if isinstance(leaf, str))
        return bool(agentic_checker(text, item.gold)["valid"])

    scenario = item.entry["scenario"]
    conversations = numbered_rows(data_folder() / "memory_prereq_conversation" / f"memory_{scenario}.json")
    said = [message["content"] for _, row in conversations for turn in row["question"] for message in turn]
    snapshot = _snapshot(official_file(root, "result", model, item.category), scenario)
    with reading(snapshot):
        kept = json.loads(snapshot.read_bytes())
    stage = "not chosen" if holds(kept) else "not kept" if holds(said) else "never said"
    return {fault.key: stage for fault in failure.faults}


def answer_only(row: Row) -> Row:
    """Return a result or score row without its calls, which hold whole stores."""
    kept = {key: value for key, value in row.items() if not key.startswith("model_result")}
    return kept | {"result": [steps[-1:] for steps in row["result"]]} if "result" in row else kept
