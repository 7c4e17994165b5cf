"""What the reader is trained to minimise."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from elm._judges.embedded.reader import Floats
from elm.training._batches import Target
from elm.training._network import COUNTS, LINK, Network

NEVER = -1e4
WEIGHTS = {"applies": 1.5, "count": 0.7, "span": 0.7, "stated": 0.3, "option": 0.7, "evidence": 0.15, "link": 1.0}


def losses(network: Network, batch: Sequence[Target]) -> dict[str, Tensor]:
    """Return each kind of loss, weighted and summed over the batch."""
    device = network.words.weight.device
    length = max(len(target.layout.rows) for target in batch)
    rows = torch.tensor([t.layout.rows + [(0,) * 5] * (length - len(t.layout.rows)) for t in batch])
    real = torch.arange(length) < torch.tensor([len(target.layout.rows) for target in batch])[:, None]
    slots, options = map(_padded, zip(*(target.layout.input.pools() for target in batch), strict=True))
    outputs = network(rows.to(device), slots.to(device), options.to(device), real.to(device))
    terms: dict[str, list[Tensor]] = defaultdict(list)
    for target, *output in zip(batch, *(output.cpu() for output in outputs), strict=True):
        _add(terms, target, *output)
    return {name: WEIGHTS[name] * torch.stack(values).sum() for name, values in terms.items()}


def _padded(arrays: Sequence[Floats]) -> Tensor:
    padded = torch.zeros(len(arrays), *map(max, zip(*(array.shape for array in arrays), strict=True)))
    for row, array in zip(padded, arrays, strict=True):
        row[:, : array.shape[1], : array.shape[2]] = torch.from_numpy(array)
    return padded


def _binary(logit: Tensor, truth: bool) -> Tensor:
    return functional.softplus(-logit if truth else logit)


def _add(terms: dict[str, list[Tensor]], target: Target, *output: Tensor) -> None:
    count, first, last, inner, stated, evidence, links = output
    terms["applies"].append(_binary(count[0], target.count > 0))
    if target.count:
        terms["count"].append(-count[1:].log_softmax(0)[min(target.count, COUNTS - 1) - 1])
    size = len(target.layout.starts)
    turn = torch.tensor([turn if start >= 0 and turn >= 0 else -1 for turn, start in target.layout.starts])
    allowed = ((turn[:, None] == turn) & (turn >= 0)).triu()
    for slot, bags in target.spans.items():
        total = inner[slot, :size].cumsum(0)
        scores = (first[slot, :size] - total + inner[slot, :size])[:, None] + last[slot, :size] + total
        wrong = allowed.clone()
        for bag in bags:
            starts, ends = zip(*bag, strict=True)
            wrong[starts, ends] = False
            terms["span"].append(_binary(scores[starts, ends].logsumexp(0), True))
        terms["span"].append(_binary(scores.masked_fill(~wrong, NEVER).logsumexp((0, 1)), False))
    terms["stated"] += [_binary(stated[slot], truth) for slot, truth in target.stated.items()]
    for option, places in target.options.items():
        logit = evidence[option, :size].logsumexp(0)
        terms["option"].append(_binary(logit, places is not None))
        for start, end in places or ():
            terms["evidence"].append(logit - evidence[option, start : end + 1].logsumexp(0))
    if target.links:
        a, b, together = map(list, zip(*target.links, strict=True))
        logits = (links[a, :LINK] * links[b, LINK:]).sum(-1) / LINK**0.5
        terms["link"].append(functional.binary_cross_entropy_with_logits(logits, torch.tensor(together).float()))
    for name in [name for name, values in terms.items() if not values]:
        del terms[name]
