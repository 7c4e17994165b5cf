"""What each folder may import, and what the package exports."""

import ast
import re
import subprocess
import sys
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
    makers = {p.parent.name for p in (ROOT / "elm").rglob("*.py") if re.search(r"\bCandidate\(", p.read_text("utf-8"))}
    assert makers == {"_candidates"}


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
