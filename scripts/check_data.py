"""Check written training sources: python scripts/check_data.py data/*.txt"""

import sys
from pathlib import Path

from elm.training._written import read_apps

results = [read_apps(Path(name)) for name in sys.argv[1:]]
apps = [app for found, _ in results for app in found]
problems = [problem for _, found in results for problem in found]
for problem in problems:
    print(problem)
tools, cases = sum(len(app.tools) for app in apps), sum(len(app.cases) for app in apps)
print(f"{len(apps)} apps, {tools} tools, {cases} cases, {len(problems)} problems")
sys.exit(bool(problems))
