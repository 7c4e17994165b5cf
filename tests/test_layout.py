"""What each folder may import, and what the package exports."""

import ast
import inspect
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import elm

ROOT = Path(__file__).parent.parent


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("normalizers", lambda part: part == "normalizers"),
        ("elm", lambda part: part not in ("handlers", "bench")),
        ("handlers", lambda part: part == "handlers" or part in elm.__all__),
        ("bench", lambda part: part != "_cli"),
    ],
)
def test_folders_import_only_what_lies_below_them(folder, allowed):
    own = [(path, name) for path, name in imports(folder) if name.startswith("elm.") and "_cli" not in path.parts]
    assert own
    assert [(path.name, name) for path, name in own if not allowed(name.split(".")[1])] == []


# Each may import only those before it.
ORDER = "normalizers _errors _stopping _decision _english _tools _conversation _records _values _candidates _http"
ORDER += " _quoting _judges _assembly _planning _rows _policy _thresholds _cascade _selector"
ORDER += " _loop _calibration training _cli"


def test_the_engine_imports_one_way():
    order = ORDER.split()
    inside = [
        (path.relative_to(ROOT / "elm").parts[0].removesuffix(".py"), name.split(".")) for path, name in imports("elm")
    ]
    steps = {(own, name[1]) for own, name in inside if name[0] == "elm" and own not in ("__init__", "_cli")}
    assert [(own, other) for own, other in steps if order.index(other) > order.index(own)] == []


def test_only_one_package_makes_candidates():
    making = re.compile(r"\bCandidate\(|(?:\bneed|\bNeed\(.*\))\.read\(")
    makers = {path.parent.name for path in (ROOT / "elm").rglob("*.py") if making.search(path.read_text("utf-8"))}
    assert makers - {"training"} == {"_candidates"}  # Training converts its labels by the same code.


# These match the keys of other programs' JSON, or write training text, or show an option's choices,
# or match notation such as `hh:mm` and `sqrt`.
NOT_CUES = ("_english", "dialects.py", "schemas.py", "training", "_cli", "shape.py", "wholes.py")


def test_english_has_one_home():
    """Finds the two forms that word lists take: a pattern of alternative words, and the stems of a literal."""
    paths = [path.relative_to(ROOT) for path in (ROOT / "elm").rglob("*.py")]
    sources = {path: (ROOT / path).read_text("utf-8") for path in paths if not {*path.parts} & {*NOT_CUES}}
    assert sources
    assert [path for path, text in sources.items() if re.search(r'[a-z]{2}\|[a-z]{2}|\bstems\(\s*"[a-z]', text)] == []


def test_the_types_that_a_judge_takes_are_exported():
    def named(hint):
        return {hint}.union(*map(named, typing.get_args(hint)))

    methods = [method for method in vars(elm.Judge).values() if inspect.isfunction(method)]
    hints = {part for method in methods for hint in typing.get_type_hints(method).values() for part in named(hint)}
    own = {hint.__name__ for hint in hints if getattr(hint, "__module__", "").startswith("elm.")}
    assert {"Question", "Excerpt"} <= own <= set(elm.__all__)


def test_all_lists_the_public_names():
    public = {
        name for name, value in vars(elm).items() if not name.startswith("_") and not isinstance(value, type(elm))
    }
    assert public == set(elm.__all__)


def test_deciding_needs_no_torch_runner_or_network_client():
    code = "import sys, elm; elm.Selector([{'name': 'ping'}]).decide('ping'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "onnxruntime" in loaded
    assert not {"torch", "bfcl_eval", "httpx", "fastapi"} & set(loaded)
