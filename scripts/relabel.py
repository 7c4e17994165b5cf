"""Have a sample of written cases labelled a second time, by a labeller who has not seen the first labels.

python scripts/relabel.py --catalog DIR data/FILE.txt ...                 prints the sample without its labels
python scripts/relabel.py --catalog DIR --answers FILE data/FILE.txt ...  lists where the second labels differ

An answer is one line: `KEY none`, or `KEY tool(parameter=value; ...) + tool(...)`.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from rapidfuzz import fuzz

from elm._english.words import squashed
from elm._tools.prose import default
from elm.training._catalog import Catalog
from elm.training._examples import Example, fraction, from_case
from elm.training._written import App, read_apps

Call = tuple[str, list[tuple[str, str]]]


def sample(path: Path, catalog: Catalog | None, size: int) -> Iterator[tuple[str, App, Example]]:
    cases = [(app, case) for app in read_apps(path, catalog)[0] for case in app.cases]
    for number in sorted(sorted(range(len(cases)), key=lambda n: fraction(f"{n * 7919}{path.stem}"))[:size]):
        yield f"{path.stem}#{number}", cases[number][0], from_case(*cases[number])


def show(app: App) -> None:
    print(f"\n=== {app.name}")
    for tool in app.tools.values():
        slots = (f"{s.name}{'*' * tool.is_required(s)}{list(s.enum[:8]) if s.enum else ''}" for s in tool.slots[:14])
        print(f"{tool.name}({', '.join(slots)}): {' '.join(tool.gist[:100].split())}")


def first_label(example: Example) -> list[Call]:
    """Return the calls, less values that only repeat a default."""
    calls = []
    for tool, labels in example.calls if example.verdict == "right" else ():
        usual = {slot.path: default(slot) for slot in tool.slots}
        said = [(lb, example.conversation.text(lb.spans[0]) if lb.value is None else lb.value) for lb in labels]
        calls.append((tool.name, [(lb.leaf[-1], str(value)) for lb, value in said if value != usual.get(lb.leaf)]))
    return calls


def second_label(answer: str) -> list[Call]:
    calls = (re.fullmatch(r"(.+?)\((.*)\)", part.strip()) for part in re.split(r"(?<=\)) \+ ", answer))
    return [(call[1], re.findall(r"([\w$-]+)=([^;]*)", call[2])) for call in calls if call]


def agree(first: list[Call], second: list[Call]) -> bool:
    """Values agree if one holds nearly all of the other: labellers differ over a span's edges."""

    def has(call: Call, name: str, value: str) -> bool:
        return any(name == key and fuzz.partial_ratio(squashed(value), squashed(other)) > 90 for key, other in call[1])

    def matches(one: Call, other: Call) -> bool:
        return one[0] == other[0] and all(has(b, *pair) for a, b in ((one, other), (other, one)) for pair in a[1])

    return len(first) == len(second) and all(any(matches(one, other) for other in second) for one in first)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--catalog", type=Path)
    parser.add_argument("--answers", type=Path)
    parser.add_argument("--size", type=int, default=4, help="Cases from each file.")
    options = parser.parse_args()
    catalog = Catalog.read(options.catalog) if options.catalog else None
    lines = options.answers.read_text(encoding="utf-8").splitlines() if options.answers else []
    answers, shown, verdicts = dict(line.partition(" ")[::2] for line in lines), set[object](), []
    for key, app, example in (found for path in options.files for found in sample(path, catalog, options.size)):
        if options.answers:
            verdicts.append(agree(first_label(example), second_label(answers.get(key, ""))))
            if not verdicts[-1]:
                print(
                    f"{key} {example.conversation.request.text!r}\n  first:  {first_label(example)} ({example.verdict})"
                )
                print(f"  second: {answers.get(key)}")
            continue
        if id(app) not in shown:
            shown = {id(app)}
            show(app)
        print(f"--- {key}")
        for turn in example.conversation.turns:
            is_repeat = turn.role == "system" and turn.text in shown
            print(f"{turn.role}: {turn.text[:30] + '... (as above)' if is_repeat else turn.text}")
            shown.add(turn.text)
    if verdicts:
        print(f"{sum(verdicts)} of {len(verdicts)} agree")


main()
