"""What the reader is trained to minimise."""

from collections.abc import Iterator, Mapping

import torch
from torch import Tensor
from torch.nn import functional

from elm._judges.embedded.reader import APPLIES, COUNTS, EXACT
from elm.training._network import LINK, Network

NEVER = -1e4
APART = 60.0
"""The logit that a span loses for crossing from one turn to the next."""
WEIGHTS = {"applies": 0.8, "choice": 0.8, "count": 0.7, "exact": 1.5}
WEIGHTS |= {"span": 0.7, "stated": 0.3, "option": 0.7, "evidence": 0.15, "link": 1.0}

Labels = Mapping[str, Tensor]
Terms = Iterator[tuple[str, Tensor]]


def losses(network: Network, batch: Labels, *, is_half: bool = False) -> dict[str, Tensor]:
    """Return each kind of loss, weighted and summed over the batch. `is_half` runs the encoder in bfloat16."""
    rows = batch["rows"]
    words = network.words(rows[..., 0])
    with torch.autocast(rows.device.type, torch.bfloat16, enabled=is_half):
        states = network.encode(words, rows).float()
    terms = list(_verdicts(network.verdicts(states, batch["tools"]), batch))
    if "stated" in batch:
        size = batch["turns"].shape[1]
        first, last, inner, stated, evidence, links = network.point(
            words, rows, states, batch["slots"], batch["options"], size
        )
        number, slot, truth = batch["stated"].T
        terms += [("stated", _binary(stated[number, slot], truth)), *_spans(first, last, inner, batch)]
        terms += [*_options(evidence, batch), *_links(links, batch)]
    return {name: WEIGHTS[name] * term.sum() for name, term in terms}


def _binary(logits: Tensor, truths: Tensor) -> Tensor:
    return functional.softplus(torch.where(truths > 0, -logits, logits))


def _verdicts(verdicts: Tensor, batch: Labels) -> Terms:
    if "exact" in batch:
        number, truth = batch["exact"].T
        yield "exact", _binary(verdicts[number, 0, EXACT], truth)
    if "counts" in batch:
        number, tool, count = batch["counts"].T
        own = verdicts[number, tool]
        yield "applies", _binary(own[:, APPLIES], count)
        counts = own[:, COUNTS].log_softmax(1)
        yield "count", -counts.gather(1, (count - 1).clamp(0, counts.shape[1] - 1)[:, None])[:, 0] * (count > 0)
        # One question over all the tools, in which "no function fits" has the logit 0.
        wrong = (
            own.new_ones(len(verdicts)).index_add(0, number, own[:, APPLIES].clamp(max=30).exp() * (count == 0)).log()
        )
        is_called = own.new_zeros(len(verdicts)).index_add(0, number, (count > 0).float()) > 0
        choices = functional.softplus(wrong[number] - own[:, APPLIES])[count > 0]
        yield "choice", torch.cat([choices, wrong[~is_called]])


def _spans(first: Tensor, last: Tensor, inner: Tensor, batch: Labels) -> Terms:
    """Each value's places should together be likely, and all other spans together unlikely."""
    if "pointed" not in batch:
        return
    number, slot = batch["pointed"].T
    turns, inside = batch["turns"][number], inner[number, slot].double()
    opening = first[number, slot] - inside.cumsum(1) + inside
    closing = last[number, slot] + inside.cumsum(1)
    # The sum over all spans takes one sweep. Doubles keep what is left once the right ones are taken away.
    shift = (APART * turns.cummax(1).values).double()
    starts = (opening + shift).masked_fill(turns < 0, NEVER).logcumsumexp(1)
    odds = (starts + closing - shift).masked_fill(turns < 0, NEVER).logsumexp(1).exp()
    right = odds.new_zeros(0)
    if "spared" in batch:
        row, start, end = batch["spared"].T
        odds = odds.index_add(0, row, -(opening[row, start] + closing[row, end]).exp())
    if "right" in batch:
        row, start, end, bag = batch["right"].T
        right = odds.new_zeros(int(bag[-1]) + 1).index_add(0, bag, (opening[row, start] + closing[row, end]).exp())
    yield "span", torch.cat([odds.clamp(min=0).log1p(), (1 / (right + 1e-200)).log1p()]).float()


def _options(evidence: Tensor, batch: Labels) -> Terms:
    places = torch.arange(evidence.shape[2], device=evidence.device)
    is_spoken = (batch["turns"] >= 0).flip(1).cummax(1).values.flip(1)
    evidence = evidence.masked_fill(~(is_spoken | is_spoken.roll(1, 1))[:, None], NEVER)
    logits = evidence.logsumexp(2)
    if "chosen" in batch:
        number, option, truth = batch["chosen"].T
        yield "option", _binary(logits[number, option], truth)
    if "evidence" in batch:
        number, option, start, end = batch["evidence"].T
        outside = (places < start[:, None]) | (places > end[:, None])
        yield "evidence", logits[number, option] - evidence[number, option].masked_fill(outside, NEVER).logsumexp(1)


def _links(links: Tensor, batch: Labels) -> Terms:
    if "links" in batch:
        number, a, b, together = batch["links"].T
        logits = (links[number, a, :LINK] * links[number, b, LINK:]).sum(-1) / LINK**0.5
        yield "link", _binary(logits, together) / number.bincount()[number]
