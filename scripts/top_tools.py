"""Measures `--top-tools`: how often the K likeliest tools hold all that a row calls, and the tokens that this saves.

python scripts/top_tools.py ROWS... [--model DIR]

Every row is offered the tools of all rows together. Tokens are those of the judge's tokenizer.
"""

import argparse
import json
import statistics
from pathlib import Path

from tokenizers import Tokenizer

from elm import EmbeddedJudge, Selector

SIZES = (1, 3, 5, 10, 20, 32, 50)

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("rows", type=Path, nargs="+")
parser.add_argument("--model", type=Path)
options = parser.parse_args()
rows = [json.loads(line) for path in options.rows for line in path.read_text(encoding="utf-8").splitlines()]
tools = {tool.get("function", tool)["name"]: tool for row in rows for tool in row["tools"]}
judge = EmbeddedJudge(options.model)
selector, tokenizer = Selector(tools.values(), judge=judge), Tokenizer.from_file(str(judge.folder / "tokenizer.json"))
tokenizer.no_truncation()
tokens = {name: len(tokenizer.encode(json.dumps(tool)).ids) for name, tool in tools.items()}
cases = [({call["name"] for call in row["calls"]}, selector.rank(row["messages"])) for row in rows if row["calls"]]
print(f"{len(cases)} rows with calls; {len(tools)} tools of {sum(tokens.values()):,} tokens")
for size in SIZES:
    recall = statistics.mean(wanted <= set(ranked[:size]) for wanted, ranked in cases)
    kept = statistics.mean(sum(tokens[name] for name in ranked[:size]) for _, ranked in cases)
    print(f"K = {size:2}: recall {recall:.1%}, {1 - kept / sum(tokens.values()):.1%} of the tools' tokens saved")
