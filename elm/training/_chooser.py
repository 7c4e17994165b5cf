"""Fits one chooser."""

from collections.abc import Sequence
from dataclasses import dataclass
from sys import intern

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from elm._judges.embedded.chooser import Chooser
from elm._judges.embedded.reader import Floats
from elm._judges.embedded.scored import Features

MEMBERS = 8
HIDDEN = 48
EPOCHS = 10
FEWEST_STEPS = 800
BATCH = 128
DECAY = 0.4
DROPOUT = 0.1
RATE = 8e-3
SHAKY = ("more", "one_call", "further_calls", "counts_beyond", "brief_more")
"""The reader counts calls far better in requests like its training data than in others, so lean on it less."""
SHAKY_DROPOUT = 0.6


@dataclass(frozen=True)
class Lesson:
    """One question's options, and which of them are right."""

    about: str
    """The chooser that it is for."""
    names: tuple[str, ...]
    rows: Floats
    right: Sequence[int]

    @classmethod
    def of(cls, about: str, rows: Sequence[Features], right: Sequence[int]) -> "Lesson":
        names = tuple(map(intern, dict.fromkeys(name for row in rows for name, value in row.items() if value)))
        table = np.array([[row.get(name, 0) for name in names] for row in rows], dtype=np.float32)
        return cls(about, names, table, right)

    def table(self, chooser: Chooser) -> Floats:
        """Return the rows in a chooser's columns."""
        table = np.zeros((len(self.rows), len(chooser.names) + 1), dtype=np.float32)
        table[:, [chooser.columns.get(name, -1) for name in self.names]] = self.rows
        return table[:, :-1]


def fit_chooser(lessons: Sequence[Lesson]) -> Chooser:
    """Train a few small networks side by side, and average them."""
    torch.set_num_threads(1)
    names = tuple(sorted({name for lesson in lessons for name in lesson.names}))
    empty = np.zeros(0, dtype=np.float32)
    blank = Chooser(names, empty, empty, empty, empty)
    ordered = sorted(lessons, key=lambda lesson: len(lesson.rows))
    tables = [torch.from_numpy(lesson.table(blank)) for lesson in ordered]
    generator = torch.Generator().manual_seed(0)
    hidden = torch.randn(len(names), MEMBERS * HIDDEN, generator=generator) * 0.08
    output = torch.randn(MEMBERS, HIDDEN, generator=generator) * 0.08
    bias, linear = torch.zeros(MEMBERS * HIDDEN), torch.zeros(len(names), MEMBERS)
    weights = [weight.requires_grad_() for weight in (hidden, output, bias, linear)]
    optimizer = torch.optim.AdamW(weights, weight_decay=DECAY)
    dropout = torch.tensor([SHAKY_DROPOUT if name in SHAKY else DROPOUT for name in names])
    steps = max(EPOCHS * (len(lessons) // BATCH + 1), min(len(lessons), FEWEST_STEPS))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, total_steps=steps + 3, pct_start=0.15)
    for _ in range(steps):
        drawn = torch.randint(len(ordered), (BATCH,), generator=generator).tolist()
        table = torch.cat([tables[i] for i in drawn])
        # A feature is dropped for the whole step, so that the options of one question stay comparable.
        table = table * (torch.rand(len(names), generator=generator) >= dropout) / (1 - dropout)
        units = functional.relu(table @ hidden + bias).view(-1, MEMBERS, HIDDEN)
        logits = (units * output).sum(-1) + table @ linear
        optimizer.zero_grad()
        _loss(logits, [ordered[i] for i in drawn]).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
    merged = (hidden, bias, output.flatten() / MEMBERS, linear.mean(1))
    return Chooser(names, *(weight.detach().numpy() for weight in merged))


def _loss(logits: Tensor, lessons: Sequence[Lesson]) -> Tensor:
    sizes = [len(lesson.rows) for lesson in lessons]
    padded = torch.full((len(lessons), max(sizes), MEMBERS), -1e4)
    padded[torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]] = logits
    wrong = torch.ones(len(lessons), max(sizes), 1, dtype=torch.bool)
    rows, columns = zip(*((row, i) for row, lesson in enumerate(lessons) for i in lesson.right), strict=True)
    wrong[rows, columns] = False
    return (padded.logsumexp(1) - padded.masked_fill(wrong, -1e4).logsumexp(1)).mean()
