"""BFCL's files as the runner lays them out: its data, an invented stand-in for that, and runs."""

import json
import sys
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path

from oracle import user

LIVE_CALLS = ("live_simple", "live_multiple", "live_parallel", "live_parallel_multiple")


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def data_folder():
    return Path(find_spec("bfcl_eval").origin).parent / "data"


def entries(category):
    """Return a category's entries by id, each with its `ground_truth` if it has one."""
    name = f"BFCL_v4_{category}.json"
    answers = data_folder() / "possible_answer" / name
    gold = {row["id"]: row for row in read_rows(answers)} if answers.exists() else {}
    return {row["id"]: row | gold.get(row["id"], {}) for row in read_rows(data_folder() / name)}


def invent(monkeypatch, folder, category, request, functions=(), gold=(), count=1):
    """Stand in for the runner's package, with a category of like entries whose ids are `e0`, `e1` and so on."""
    spec = spec_from_file_location("bfcl_eval", folder / "__init__.py")
    monkeypatch.setitem(sys.modules, "bfcl_eval", module_from_spec(spec))
    entry = {"question": [[user(request)]], "function": functions, "ground_truth": gold}
    for name, size in (dict.fromkeys(LIVE_CALLS, 1) | {category: count}).items():  # The overall score counts these.
        for place in (data_folder(), data_folder() / "possible_answer"):
            write_rows(place / f"BFCL_v4_{name}.json", [entry | {"id": f"e{n}"} for n in range(size)])


def run_file(root, kind, category, model="control"):
    """Return the path of a category's `result` or `score` file."""
    groups = {"live": "live", "multi": "multi_turn", "memory": f"agentic/memory/{category.removeprefix('memory_')}"}
    return root / kind / model / groups.get(category.split("_")[0], "non_live") / f"BFCL_v4_{category}_{kind}.json"


def write_run(root, category, results, failures=()):
    """Leave a scored category, as another tool would. `failures` are the score file's rows."""
    right, total = len(results) - len(failures), len(results)
    totals = {"accuracy": right / total, "correct_count": right, "total_count": total}
    write_rows(run_file(root, "result", category), results)
    write_rows(run_file(root, "score", category), [totals, *failures])
    return root


def failed(name, *calls, error="value_error", message=""):
    """Return the score row of an entry that got these calls, each a name and its arguments."""
    return {"id": name, "error_type": error, "error": [message], "model_result_decoded": [dict([c]) for c in calls]}
