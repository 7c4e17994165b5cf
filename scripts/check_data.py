"""Check written training sources: python scripts/check_data.py [--catalog DIR] data/*.txt"""

import argparse
import sys
from pathlib import Path

from elm.training._catalog import Catalog
from elm.training._questions import QUOTES, read_results, unquotable
from elm.training._written import read_apps

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", type=Path)
parser.add_argument("--catalog", type=Path, help="Without it, real apps are skipped.")
options = parser.parse_args()
catalog = Catalog.read(options.catalog) if options.catalog else None
results = [read_apps(path, catalog) for path in options.files if not path.name.startswith(QUOTES)]
apps = [app for found, _ in results for app in found]
problems = [problem for _, found in results for problem in found]
questions = 0
for path in (path for path in options.files if path.name.startswith(QUOTES)):
    read, faults = read_results(path)
    problems += [*faults, *(f"{path}: no excerpt ends {answer!r}" for own in read for answer in unquotable(own))]
    questions += sum(len(own.questions) for own in read)
for problem in problems:
    print(problem)
tools, cases = sum(len(app.tools) for app in apps), sum(len(app.cases) for app in apps)
print(f"{len(apps)} apps, {tools} tools, {cases} cases, {questions} questions, {len(problems)} problems")
sys.exit(bool(problems))
