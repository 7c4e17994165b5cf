"""The reader as a torch module: a BERT encoder with extra input cues and pointer heads."""

import json
import re
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from elm._judges.embedded.inputs import CUES, PARTS
from elm.training._binding import Binding

COUNTS = 6
"""The count head's outputs: whether the tool applies, then one to four calls, and more."""
POINTER = 64
LINK = 32
BERT_NAMES = {
    r"^bert\.": "",
    r"embeddings\.word_embeddings": "words",
    r"embeddings\.position_embeddings": "positions",
    r"embeddings\.token_type_embeddings": "sides",
    r"embeddings\.LayerNorm": "norm",
    r"encoder\.layer": "layers",
    r"attention\.self\.": "",
    r"attention\.output\.dense": "merge",
    r"attention\.output\.LayerNorm": "first_norm",
    r"intermediate\.dense": "widen",
    r"output\.dense": "narrow",
    r"output\.LayerNorm": "second_norm",
}


class Layer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int) -> None:
        super().__init__()
        self.heads, self.size = heads, width // heads
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)
        self.first_norm, self.second_norm = nn.LayerNorm(width, eps=1e-12), nn.LayerNorm(width, eps=1e-12)

    def forward(self, states: Tensor, padding: Tensor | None) -> Tensor:
        parts = self.project(states).reshape(states.shape[0], -1, 3, self.heads, self.size)
        query, key, value = parts.permute(2, 0, 3, 1, 4).unbind(0)
        mixed = functional.scaled_dot_product_attention(query, key, value, attn_mask=padding)
        states = self.first_norm(states + self.merge(mixed.transpose(1, 2).flatten(2)))
        return self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))  # type: ignore[no-any-return]


class Network(nn.Module):
    """Reads a batch of layouts. `slots` and `options` are the weights that `Input.pools` gives."""

    def __init__(self, shape: dict[str, int]) -> None:
        super().__init__()
        self.shape = shape
        width = shape["width"]
        self.words = nn.Embedding(shape["words"], width).requires_grad_(False)
        self.positions, self.sides = nn.Embedding(512, width), nn.Embedding(2, width)
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.layers = nn.ModuleList(Layer(width, shape["inner"], shape["heads"]) for _ in range(shape["layers"]))
        self.cues = nn.ModuleList(nn.Embedding(size, width) for size in CUES)
        # Four pointers: a span's first, last and inner tokens, and an option's evidence.
        self.keys = nn.Linear(width, 4 * POINTER + 2 * LINK)
        self.slot_query, self.option_query = nn.Linear(width, 3 * POINTER + 1), nn.Linear(width, POINTER + 1)
        self.count = nn.Sequential(nn.Linear(2 * width, 128), nn.GELU(), nn.Linear(128, COUNTS))
        self.slot_binding, self.option_binding = Binding(width, 3), Binding(width, 1)
        with torch.no_grad():
            for weight in self.cues.parameters():
                weight.zero_()
            # Equal projections start each pointer as a similarity.
            self.slot_query.weight[:-1] = self.keys.weight[: 3 * POINTER]
            self.option_query.weight[:-1] = self.keys.weight[3 * POINTER : 4 * POINTER]

    def forward(self, rows: Tensor, slots: Tensor, options: Tensor, real: Tensor | None = None) -> tuple[Tensor, ...]:
        return self.read(self.words(rows[..., 0]), rows, slots, options, real)

    def read(
        self, words: Tensor, rows: Tensor, slots: Tensor, options: Tensor, real: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        side = (rows[..., 1] >= PARTS.index("name")).long()
        states = words + self.positions.weight[: rows.shape[1]] + self.sides(side)
        for column, cue in enumerate(self.cues, 1):
            states = states + cue(rows[..., column])
        states = self.norm(states)
        for layer in self.layers:
            states = layer(states, None if real is None else real[:, None, None, :])
        name = (rows[..., 1] == PARTS.index("name")).float()[:, None]
        name = (name @ states)[:, 0] / name.sum(-1).clamp(min=1)
        keys = self.keys(states).transpose(1, 2)
        slot, option = self.slot_query(slots[:, 0] @ states), self.option_query(options[:, 0] @ states)
        queries = [*slot[..., :-1].split(POINTER, -1), option[..., :-1]]
        *pointers, evidence = (
            query @ keys[:, i * POINTER : (i + 1) * POINTER] / POINTER**0.5 for i, query in enumerate(queries)
        )
        unit = functional.normalize(words, dim=-1)
        scene = states, unit @ unit.transpose(1, 2), ((rows[..., 1] > 0) & (side == 0)).float()
        first, last, inner = self.slot_binding(torch.stack(pointers, 2), *scene, *slots.unbind(1)).unbind(2)
        evidence = self.option_binding((evidence + option[..., -1:])[:, :, None], *scene, *options.unbind(1))[:, :, 0]
        count = self.count(torch.cat([states[:, 0], name], -1))
        links = keys[:, 4 * POINTER :].transpose(1, 2)
        # The offsets start the many wrong spans and tokens at a low total probability.
        return count, first - 6, last, inner / 4, slot[..., -1], evidence - 5, links


def from_bert(folder: Path) -> Network:
    """Return an untrained reader over a pretrained BERT encoder."""
    config: dict[str, Any] = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    keys = {"words": "vocab_size", "width": "hidden_size", "inner": "intermediate_size"}
    keys |= {"heads": "num_attention_heads", "layers": "num_hidden_layers"}
    network = Network({ours: config[theirs] for ours, theirs in keys.items()})
    weights = {}
    for name, weight in load_file(folder / "model.safetensors").items():
        for pattern, replacement in BERT_NAMES.items():
            name = re.sub(pattern, replacement, name)
        weights[name] = weight
    for name in [name for name in weights if ".query." in name]:
        parts = [weights[name.replace("query", part)] for part in ("query", "key", "value")]
        weights[name.replace("query", "project")] = torch.cat(parts)
    network.load_state_dict(weights, strict=False)
    return network
