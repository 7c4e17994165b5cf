"""A model folder: its manifest, its checksums, and the step up from format 1."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from elm._errors import JudgeError
from elm._judges.embedded.settings import Settings

FORMAT = 2
FILES = ("chooser.npz", "reader.onnx", "tokenizer.json", "words.npz")
# Format 1 kept its settings in code, and so the weights of rules that its choosers were never shown.
FORMAT_1: dict[str, Any] = {
    "settings": {
        **{"context": 130, "side_by_side": 1, "compared": 10, "about": 44, "brief_about": 44, "brief_slots": 28},
        **{"brief_options": 0, "detail": 26, "folds_codes": False, "unseen_marks": '"{[]\\', "checks": False},
        **{"steps": False, "mends_typos": False},
    },
    "priors": {
        "tool": {"idle": -8},
        "value": {
            **{"candidate": 1.2, "rule_list": 2, "rule_every": 4, "rule_formula": 4, "rule_signed": 4, "rule_label": 2},
            **{"rule_owner_path": 8, "rule_region": 4, "rule_trimmed": 2, "rule_rest": 1, "named_pointed": 3},
            **{
                "names_record": -1,
                "at_place": 4,
                "key_exact": 1,
                "key_other": -1,
                "value_is_label": -1,
                "breaks": -1,
                "kind_match": 4,
            },
        },
        "answer": {"lacking": -1.5},
    },
}


@dataclass(frozen=True)
class Manifest:
    settings: Settings
    priors: Mapping[str, Mapping[str, float]]
    """For each chooser: logits that are added for each unit of a feature."""


def read_manifest(folder: Path) -> Manifest:
    """Return what `model.json` says, once every file matches its checksum."""
    try:
        stored = json.loads((folder / "model.json").read_bytes())
        if stored["format"] not in (1, FORMAT):
            raise JudgeError(f"{folder}: model format {stored['format']!r} needs another version of ELM")
        for name, checksum in _checksums(folder).items():
            if checksum != stored["sha256"][name]:
                raise JudgeError(f"{folder / name} does not match its checksum in model.json")
        stated = FORMAT_1 if stored["format"] == 1 else stored
        return Manifest(Settings(**stated["settings"]), stated["priors"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise JudgeError(f"{folder} is not a whole model folder (model.json: {error})") from error


def write_manifest(folder: Path, manifest: Manifest, facts: Mapping[str, Any]) -> None:
    stored = {"format": FORMAT, **facts, **asdict(manifest), "sha256": _checksums(folder)}
    (folder / "model.json").write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")


def _checksums(folder: Path) -> dict[str, str]:
    return {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in FILES}
