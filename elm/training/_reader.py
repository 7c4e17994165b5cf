"""Trains the reader against a time budget, with checkpoints."""

import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor

from elm._judges.embedded.tokens import Vocabulary
from elm.training._batches import Sampler, Target
from elm.training._loss import losses
from elm.training._network import Network
from elm.training._optimizer import Moments
from elm.training._sources import Item

BATCHES_PER_STEP = 6
SAVE_SECONDS = 60
# New weights learn faster than pretrained ones.
BOOSTS = {
    "cues": 4,
    "keys": 4,
    "slot_query": 4,
    "option_query": 4,
    "count": 4,
    "slot_binding": 10,
    "option_binding": 10,
}
TABLES = ("cues", "positions", "sides")


@dataclass(frozen=True)
class Schedule:
    """How long and how hard to train. It ends at whichever limit comes first."""

    minutes: float
    passes: float = float("inf")
    """Over the items."""
    rate: float = 2.5e-4
    rotate: bool = True
    threads: int = os.cpu_count() or 1


def train_reader(
    network: Network,
    items: Sequence[Item],
    vocabulary: Vocabulary,
    plan: Schedule,
    checkpoint: Path,
    report: Callable[[str], None],
) -> None:
    """Train in place, going on from the checkpoint if there is one."""
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    moments = {
        name: Moments.of(weight, rotate=plan.rotate and weight.dim() == 2 and not name.startswith(TABLES))
        for name, weight in weights.items()
    }
    step, spent, tokens, seen = 0, 0.0, 0, Counter[str]()
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=network.words.weight.device, weights_only=True)
        network.load_state_dict(state["network"])
        moments = {name: Moments(**saved) for name, saved in state["moments"].items()}
        step, spent, tokens, seen = state["step"], state["spent"], state["tokens"], Counter(state["seen"])
        report(f"Resuming after {spent / 60:.1f} minutes")
    batches = iter(Sampler(items, vocabulary, seen))

    def differentiate(batch: list[Target]) -> tuple[Sequence[Tensor], dict[str, float]]:
        terms = losses(network, batch)
        total = torch.stack(list(terms.values())).sum()
        gradients = torch.autograd.grad(total, list(weights.values()), materialize_grads=True)
        return gradients, {name: term.item() for name, term in terms.items()} | {"passes": len(batch)}

    def update(name: str, gradient: Tensor) -> None:
        moments[name].update(weights[name], gradient * clip, rate * BOOSTS.get(name.split(".")[0], 1), step)

    # Whole batches on single threads keep small matrices efficient, and tolerate a busy machine.
    torch.set_num_threads(1)
    started, saved_at, totals, typical = time.monotonic() - spent, spent, Counter[str](), 0.0
    with ThreadPoolExecutor(
        min(plan.threads, BATCHES_PER_STEP), initializer=torch.set_num_threads, initargs=(1,)
    ) as pool:
        progress, drawn = spent / 60 / plan.minutes, list(islice(batches, BATCHES_PER_STEP))
        while progress < 1:
            step += 1
            tokens += sum(len(target.layout.rows) for batch in drawn for target in batch)
            running = pool.map(differentiate, drawn)
            drawn = list(islice(batches, BATCHES_PER_STEP))
            gradients = [torch.zeros_like(weight) for weight in weights.values()]
            for parts, terms in running:
                torch._foreach_add_(gradients, list(parts))
                totals.update(terms)
            norm = torch.nn.utils.get_total_norm(gradients).item()
            typical = 0.95 * typical + 0.05 * norm if typical else norm
            clip = min(1.0, 1.3 * typical / (norm + 1e-9))
            rate = plan.rate * min(max(step / 20, 10 * progress), 1, (1.01 - progress) / 0.6)
            list(pool.map(update, weights, gradients))
            spent = time.monotonic() - started
            progress = max(spent / 60 / plan.minutes, seen.total() / len(items) / plan.passes)
            if spent - saved_at > SAVE_SECONDS or progress >= 1:
                state = {"network": network.state_dict(), "moments": {name: vars(m) for name, m in moments.items()}}
                state |= {"step": step, "spent": spent, "tokens": tokens, "seen": dict(seen), "shape": network.shape}
                torch.save(state, checkpoint.with_suffix(".part"))
                checkpoint.with_suffix(".part").replace(checkpoint)
                passes = totals.pop("passes")
                means = " ".join(f"{name} {total / passes:.3f}" for name, total in sorted(totals.items()))
                report(f"{min(progress, 1):4.0%}  step {step}  {tokens:,} tokens  {means}")
                saved_at, totals = spent, Counter()
    network.cpu()
