"""Trains the reader for a number of tokens, with checkpoints."""

import gc
import time
import timeit
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from elm._judges.embedded.inputs import Typesetter
from elm._judges.embedded.runtime import usable_cores
from elm.training._batches import Batch, Step, Steps
from elm.training._loss import losses
from elm.training._mistakes import Erring
from elm.training._network import Network
from elm.training._optimizer import Moments
from elm.training._sources import Item

WARM_UP_STEPS = 20
# New weights learn faster than pretrained ones.
BOOSTS = dict.fromkeys(("cues", "keys", "slot_query", "option_query", "count"), 4)
BOOSTS |= {"slot_binding": 10, "option_binding": 10}
TABLES = ("cues", "positions", "sides")

Report = Callable[[str], None]


@dataclass(frozen=True)
class Schedule:
    """How long and how hard to train. It ends at whichever limit comes first."""

    tokens: float = float("inf")
    minutes: float = float("inf")
    passes: float = float("inf")
    """Over the items."""
    rate: float = 2.5e-4
    decay: float = 0.5
    """The last share of the run, over which the rate falls to nothing."""
    rotate: bool = True
    seed: int = 0
    batch_tokens: int = 1_100
    batches: int = 6
    """In one step."""
    loaders: int = 1
    """Processes that prepare batches."""
    half: bool | None = None
    """Whether to multiply in bfloat16; by default, where that proves faster."""
    erring: Erring | None = None
    """The model whose wrong answers teach the check."""
    report_seconds: float = 60
    """Between checkpoints, each with a line of progress."""
    threads: int = field(default_factory=usable_cores)


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    tokens: int = 0
    seen: Counter[str] = field(default_factory=Counter)
    """How often each item has been drawn."""

    def share(self, schedule: Schedule, items: int) -> float:
        passes = self.seen.total() / items
        return max(self.tokens / schedule.tokens, self.seconds / 60 / schedule.minutes, passes / schedule.passes)


def train_reader(
    network: Network,
    items: Sequence[Item],
    typesetter: Typesetter,
    schedule: Schedule,
    checkpoint: Path,
    report: Report,
    done: Progress,
    watch: Callable[[Progress], None] = lambda progress: None,
) -> Progress:
    """Train in place, from the checkpoint if there is one, else from `done`. `watch` is called after each step."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    weights = {name: weight for name, weight in network.to(device).named_parameters() if weight.requires_grad}
    moments = {
        name: Moments.of(weight, rotate=schedule.rotate and weight.dim() == 2 and not name.startswith(TABLES))
        for name, weight in weights.items()
    }
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        network.load_state_dict(state["network"])
        moments = {name: Moments(**saved) for name, saved in state["moments"].items()}
        done = Progress(**state["progress"] | {"seen": Counter(state["progress"]["seen"])})
        report(f"Resuming after {done.tokens:,} tokens")
    # Whole batches on single threads keep small matrices efficient, and tolerate a busy machine.
    torch.set_num_threads(1)
    is_half = half_is_faster(device) if schedule.half is None else schedule.half

    def differentiate(batch: Batch) -> tuple[Sequence[Tensor | None], dict[str, float]]:
        terms = losses(network, {name: torch.as_tensor(a, device=device) for name, a in batch.items()}, is_half=is_half)
        gradients = torch.autograd.grad(torch.stack([*terms.values()]).sum(), [*weights.values()], allow_unused=True)
        return gradients, {name: term.item() for name, term in terms.items()} | {"passes": len(batch["rows"])}

    def update(name: str, gradient: Tensor) -> None:
        boosted = rate * BOOSTS.get(name.split(".")[0], 1)
        moments[name].update(weights[name], gradient.mul_(clip), boosted, done.step, is_half=is_half)

    sizes = schedule.batch_tokens, schedule.batches
    steps = _steps(Steps(items, typesetter, done.seen.copy(), schedule.seed, *sizes, schedule.erring), schedule)
    started, saved_at, totals, typical = time.monotonic() - done.seconds, done.seconds, Counter[str](), 0.0
    gradients = [torch.zeros_like(weight) for weight in weights.values()]
    threads = min(schedule.threads, schedule.batches)
    with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        while (share := done.share(schedule, len(items))) < 1:
            step = next(steps)
            done.step, done.tokens = done.step + 1, done.tokens + step.tokens
            done.seen.update(step.drawn)
            torch._foreach_zero_(gradients)
            for parts, terms in pool.map(differentiate, step.batches):
                for gradient, part in zip(gradients, parts, strict=True):
                    gradient += 0 if part is None else part
                totals.update(terms)
            norm = torch.nn.utils.get_total_norm(gradients).item()
            typical = 0.95 * typical + 0.05 * norm if typical else norm
            clip = min(1.0, 1.3 * typical / (norm + 1e-9))
            rate = schedule.rate * min(max(done.step / WARM_UP_STEPS, 10 * share), 1, (1.01 - share) / schedule.decay)
            list(pool.map(update, weights, gradients))
            done.seconds = time.monotonic() - started
            watch(done)
            if (share := done.share(schedule, len(items))) >= 1 or done.seconds - saved_at > schedule.report_seconds:
                _save(checkpoint, network, moments, done)
                passes = totals.pop("passes")
                means = " ".join(f"{name} {total / passes:.3f}" for name, total in sorted(totals.items()))
                report(f"{min(share, 1):4.0%}  step {done.step}  {done.tokens:,} tokens  {means}")
                saved_at, totals = done.seconds, Counter()
    network.cpu()
    return done


def _steps(steps: Steps, schedule: Schedule) -> Iterator[Step]:
    if not schedule.loaders:
        return iter(steps)
    gc.freeze()  # Else each loader spends a quarter of its time sweeping the items that it was forked with.
    return iter(DataLoader(steps, None, num_workers=schedule.loaders, prefetch_factor=16))


def half_is_faster(device: torch.device) -> bool:
    """Time one product of the reader's size: without the processor's help, bfloat16 is many times slower."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())

    def seconds(dtype: torch.dtype) -> float:
        left, right = torch.ones(256, 384, dtype=dtype), torch.ones(384, 1536, dtype=dtype)
        return min(timeit.repeat(lambda: left @ right, number=2, repeat=4))

    return bool(seconds(torch.bfloat16) < 0.8 * seconds(torch.float32))


def _save(checkpoint: Path, network: Network, moments: dict[str, Moments], done: Progress) -> None:
    state = {"network": network.state_dict(), "moments": {name: vars(own) for name, own in moments.items()}}
    torch.save(state | {"progress": vars(done) | {"seen": dict(done.seen)}}, checkpoint.with_suffix(".part"))
    checkpoint.with_suffix(".part").replace(checkpoint)
