"""Lets a pointer see where its parameter's own words stand in the conversation.

An encoder this small is slow to learn that "height of 6" binds 6 to `height` and not to `width`. Given the word
matches as input, a narrow convolution learns it in a few hundred steps.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

TOKEN_CHANNELS = 8
ATTENTION = 32
WIDTH = 32


class Binding(nn.Module):
    """Corrects pointer scores, one row for each parameter or option."""

    def __init__(self, width: int, pointers: int) -> None:
        super().__init__()
        self.tokens = nn.Linear(width, 1 + TOKEN_CHANNELS + 2 * ATTENTION)
        self.near = nn.Conv1d(12 + 2 * pointers + TOKEN_CHANNELS, WIDTH, 7, padding=3)
        self.far = nn.Conv1d(WIDTH, WIDTH, 5, padding=6, dilation=3)
        self.out = nn.Conv1d(WIDTH, pointers, 1)
        nn.init.zeros_(self.out.weight)

    def forward(self, scores: Tensor, states: Tensor, similar: Tensor, spoken: Tensor, *pools: Tensor) -> Tensor:
        """`scores` is batch, row, pointer, token. `pools` weigh each row's own name, and the words that describe it."""
        size = scores.shape[-1]
        weight, rest = self.tokens(states).split([1, TOKEN_CHANNELS + 2 * ATTENTION], -1)
        own, query, key = rest[:, :size].split([TOKEN_CHANNELS, ATTENTION, ATTENTION], -1)
        kernels = (((similar - 0.25) / 0.75).clamp(min=0), ((similar - 0.5) * 4).clamp(0, 1))
        name, detail = pools[0], pools[1].sqrt()
        matches = torch.stack([pool @ (weight.sigmoid() * kernel) for pool in (name, detail) for kernel in kernels], 2)
        matches = (4 * matches).tanh() * spoken[:, None, None]
        # Each token looks for the word that labels it, by default a near one.
        place = torch.arange(size, device=states.device)
        logits = query @ key.transpose(1, 2) / ATTENTION - 0.3 * (place[:, None] - place).abs()
        labelled = matches @ (logits + 30 * (spoken[:, None] - 1)).softmax(-1).transpose(1, 2)[:, None]
        real = name.sum(-1)[..., None, None]
        compared = torch.cat([matches, 3 * labelled, (scores / 6).tanh()], 2)
        lead = 2 * (compared - (compared * real).sum(1, keepdim=True) / real.sum(1, keepdim=True).clamp(min=1))
        own = own.transpose(1, 2)[:, None].expand(-1, scores.shape[1], -1, -1)
        inputs = torch.cat([matches, lead, (scores / 6).tanh(), own / 2], 2) * spoken[:, None, None]
        hidden = functional.gelu(self.near(inputs.flatten(0, 1)))
        return scores + 4 * self.out(hidden + functional.gelu(self.far(hidden))).reshape(scores.shape)  # type: ignore[no-any-return]
