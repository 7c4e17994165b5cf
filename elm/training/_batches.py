"""Packs passes into tensors, in processes of their own so that the training threads never wait for Python."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import IterableDataset, get_worker_info

from elm._judges.embedded.inputs import Row, Typesetter
from elm.training._mistakes import Erring
from elm.training._sampler import Sampler
from elm.training._sources import Item
from elm.training._targets import Target

POOLED_STEPS = 12
"""Passes for this many steps are sorted by length together."""

Batch = dict[str, NDArray[np.generic]]


@dataclass(frozen=True)
class Step:
    batches: list[Batch]
    tokens: int
    drawn: list[str]
    """The keys of the items that were drawn since the step before."""


@dataclass
class Steps(IterableDataset[Step]):
    items: Sequence[Item]
    typesetter: Typesetter
    seen: Counter[str]
    seed: int
    batch_tokens: int
    batches: int
    """In one step."""
    erring: Erring | None = None

    def __iter__(self) -> Iterator[Step]:
        worker = get_worker_info()
        own = self.items[worker.id :: worker.num_workers] if worker else self.items
        draws = iter(Sampler(own, self.typesetter, self.seen, self.seed, self.erring))
        rng = random.Random(self.seen.total())
        packed: list[list[Target]] = []
        while True:
            pool, keys, tokens = list[Target](), [], 0
            while tokens < min(POOLED_STEPS, 1 + len(own) // 100) * self.batches * self.batch_tokens:
                key, targets = next(draws)
                keys.append(key)
                pool += targets
                tokens += sum(len(target.layout.rows) for target in targets)
            packed += _packed(pool, self.batch_tokens)
            rng.shuffle(packed)
            while len(packed) >= self.batches:
                step, packed = packed[: self.batches], packed[self.batches :]
                step.sort(key=lambda batch: -len(batch) * len(batch[-1].layout.rows))
                yield Step([*map(collated, step)], sum(len(t.layout.rows) for batch in step for t in batch), keys)
                keys = []


def _packed(pool: Sequence[Target], tokens: int) -> Iterator[list[Target]]:
    """Yield batches of about one length. Those without parameters skip the pointers."""
    ordered = sorted(pool, key=lambda target: (bool(target.stated), len(target.layout.rows)))
    for _, alike in groupby(ordered, key=lambda target: bool(target.stated)):
        batch: list[Target] = []
        for target in alike:
            if batch and (len(batch) + 0.5) * len(target.layout.rows) > tokens:
                yield batch
                batch = []
            batch.append(target)
        yield batch


def collated(batch: Sequence[Target]) -> Batch:
    """Return the network's inputs, and each kind of label as a table whose first column is the pass."""
    # Few distinct lengths let the matrix library reuse its kernels.
    length = -(-max(len(target.layout.rows) for target in batch) // 8) * 8
    rows = np.zeros((len(batch), length, len(Row._fields)), dtype=np.int64)
    rows[..., Row._fields.index("group")] = -1
    turns = np.full((len(batch), min(length, max(len(target.layout.starts) for target in batch) + 8)), -1)
    for number, target in enumerate(batch):
        rows[number, : len(target.layout.rows)] = target.layout.rows
        turns[number, : len(target.layout.starts)] = [turn if at >= 0 else -1 for turn, at in target.layout.starts]
    arrays: Batch = {"rows": rows, "turns": turns}
    pools = [target.layout.input.pools() for target in batch]
    for name in pools[0]:
        padded = arrays[name] = np.zeros((len(batch), 2, max(own[name].shape[1] for own in pools), length), np.float32)
        for number, own in enumerate(pools):
            padded[number, :, : own[name].shape[1], : own[name].shape[2]] = own[name]
    return arrays | {name: np.array(table, dtype=np.int64) for name, table in _labels(batch).items() if table}


def _labels(batch: Sequence[Target]) -> dict[str, list[tuple[int, ...]]]:
    names = ("counts", "exact", "stated", "pointed", "right", "spared", "chosen", "evidence", "links")
    tables: dict[str, list[tuple[int, ...]]] = {name: [] for name in names}
    bags = 0
    for number, target in enumerate(batch):
        tables["counts"] += [(number, tool, count) for tool, count in target.counts.items()]
        tables["exact"] += [] if target.is_exact is None else [(number, target.is_exact)]
        tables["stated"] += [(number, slot, truth) for slot, truth in target.stated.items()]
        tables["links"] += [(number, *link) for link in target.links]
        for slot, own in target.spans.items():
            tables["spared"] += [(len(tables["pointed"]), *at) for at in target.spared[slot]]
            tables["right"] += [(len(tables["pointed"]), *at, bags + n) for n, bag in enumerate(own) for at in bag]
            tables["pointed"].append((number, slot))
            bags += len(own)
        for option, places in target.options.items():
            tables["chosen"].append((number, option, places is not None))
            tables["evidence"] += [(number, option, *at) for at in places or ()]
    return tables
