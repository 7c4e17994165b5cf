"""Real tool definitions, which written cases name but do not hold."""

import gzip
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Catalog:
    """A folder with `apps.jsonl.gz` and `families.json`."""

    apps: Mapping[str, list[dict[str, Any]]]
    families: Mapping[str, str]
    """For an app that has near duplicates: the one whose name stands for them all."""

    @classmethod
    def read(cls, folder: Path) -> "Catalog":
        with gzip.open(folder / "apps.jsonl.gz", "rt", encoding="utf-8") as lines:
            apps = {app["app"]: app["tools"] for app in map(json.loads, lines)}
        groups = json.loads((folder / "families.json").read_bytes())
        return cls(apps, {name: group[0] for group in groups for name in group})
