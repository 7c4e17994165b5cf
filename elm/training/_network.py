"""The reader as a torch module: a BERT encoder with extra input cues and pointer heads."""

import json
import re
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from elm._errors import ElmError
from elm._judges.embedded.inputs import CUES, PARTS, Row
from elm.training._binding import Binding

GROUP, POSITION = map(Row._fields.index, ("group", "position"))
NEW = {"cues": len(CUES), "verdicts": 7}
"""The part of a new reader's shape that its encoder does not give."""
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

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        parts = self.project(states).reshape(states.shape[0], -1, 3, self.heads, self.size)
        query, key, value = parts.permute(2, 0, 3, 1, 4).unbind(0)
        # Spelled out, since torch's fused attention is several times slower in bfloat16 on a processor.
        mixed = (query * self.size**-0.5 @ key.transpose(2, 3) + mask).softmax(-1) @ value
        states = self.first_norm(states + self.merge(mixed.transpose(1, 2).flatten(2)))
        return self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))  # type: ignore[no-any-return]


class Network(nn.Module):
    """Reads a batch of layouts. `tools`, `slots` and `options` are the weights that `Input.pools` gives."""

    def __init__(self, shape: dict[str, int]) -> None:
        super().__init__()
        self.shape = shape
        width = shape["width"]
        self.words = nn.Embedding(shape["words"], width).requires_grad_(False)
        self.positions, self.sides = nn.Embedding(512, width), nn.Embedding(2, width)
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.layers = nn.ModuleList(Layer(width, shape["inner"], shape["heads"]) for _ in range(shape["layers"]))
        self.cues = nn.ModuleList(nn.Embedding(size, width) for size in CUES[: shape["cues"]])
        # Four pointers: a span's first, last and inner tokens, and an option's evidence.
        self.keys = nn.Linear(width, 4 * POINTER + 2 * LINK)
        self.slot_query, self.option_query = nn.Linear(width, 3 * POINTER + 1), nn.Linear(width, POINTER + 1)
        self.count = nn.Sequential(nn.Linear(2 * width, 128), nn.GELU(), nn.Linear(128, shape["verdicts"]))
        self.slot_binding, self.option_binding = Binding(width, 3), Binding(width, 1)
        with torch.no_grad():
            for weight in self.cues.parameters():
                weight.zero_()
            # Equal projections start each pointer as a similarity.
            self.slot_query.weight[:-1] = self.keys.weight[: 3 * POINTER]
            self.option_query.weight[:-1] = self.keys.weight[3 * POINTER : 4 * POINTER]

    def forward(self, words: Tensor, rows: Tensor, tools: Tensor, slots: Tensor, options: Tensor) -> tuple[Tensor, ...]:
        """`words` are the tokens' embeddings, which are stored apart since the shortlist needs them too."""
        states = self.encode(words, rows)
        return self.verdicts(states, tools), *self.point(words, rows, states, slots, options, rows.shape[1])

    def encode(self, words: Tensor, rows: Tensor) -> Tensor:
        states = words + self.positions(rows[..., POSITION]) + self.sides(_is_schema(rows).long())
        for column, cue in enumerate(self.cues, 1):
            states = states + cue(rows[..., column])
        states = self.norm(states)
        group, is_head = rows[..., GROUP], rows[..., POSITION] == 0
        asking, asked = group[:, :, None], group[:, None, :]
        is_seen = (asking == 0) | (asked == 0) | (asking == asked) | (is_head[:, :, None] & is_head[:, None, :])
        mask = ((is_seen & (asked >= 0)).float()[:, None] - 1) * 1e4
        if torch.is_autocast_enabled(rows.device.type):
            states, mask = states.bfloat16(), mask.bfloat16()
        for layer in self.layers:
            states = layer(states, mask)
        return states  # type: ignore[no-any-return]

    def verdicts(self, states: Tensor, tools: Tensor) -> Tensor:
        return self.count(torch.cat([tools[:, 0] @ states, tools[:, 1] @ states], -1))  # type: ignore[no-any-return]

    def point(
        self, words: Tensor, rows: Tensor, states: Tensor, slots: Tensor, options: Tensor, size: int
    ) -> tuple[Tensor, ...]:
        """Score the first `size` tokens, among which the conversation lies, for each slot and option."""
        keys = self.keys(states[:, :size]).transpose(1, 2)
        slot, option = self.slot_query(slots[:, 0] @ states), self.option_query(options[:, 0] @ states)
        queries = [*slot[..., :-1].split(POINTER, -1), option[..., :-1]]
        *pointers, evidence = (
            query @ keys[:, i * POINTER : (i + 1) * POINTER] / POINTER**0.5 for i, query in enumerate(queries)
        )
        unit = functional.normalize(words, dim=-1)
        spoken = ((rows[..., 1] > 0) & ~_is_schema(rows)).float()[:, :size]
        scene = states, unit @ unit[:, :size].transpose(1, 2), spoken
        first, last, inner = self.slot_binding(torch.stack(pointers, 2), *scene, *slots.unbind(1)).unbind(2)
        evidence = self.option_binding((evidence + option[..., -1:])[:, :, None], *scene, *options.unbind(1))[:, :, 0]
        links = keys[:, 4 * POINTER :].transpose(1, 2)
        # The offsets start the many wrong spans and tokens at a low total probability.
        return first - 6, last, inner / 4, slot[..., -1], evidence - 5, links


def _is_schema(rows: Tensor) -> Tensor:
    return rows[..., 1] >= PARTS.index("name")


def from_bert(folder: Path) -> Network:
    """Return an untrained reader over a pretrained BERT encoder."""
    config: dict[str, Any] = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    keys = {"words": "vocab_size", "width": "hidden_size", "inner": "intermediate_size"}
    keys |= {"heads": "num_attention_heads", "layers": "num_hidden_layers"}
    network = Network({ours: config[theirs] for ours, theirs in keys.items()} | NEW)
    weights = {}
    for name, weight in load_file(folder / "model.safetensors").items():
        for pattern, replacement in BERT_NAMES.items():
            name = re.sub(pattern, replacement, name)
        weights[name] = weight
    for name in [name for name in weights if ".query." in name]:
        parts = [weights[name.replace("query", part)] for part in ("query", "key", "value")]
        weights[name.replace("query", "project")] = torch.cat(parts)
    absent = network.load_state_dict(weights, strict=False).missing_keys
    if lacking := [name for name in absent if name.startswith(("words", "positions", "sides", "norm", "layers"))]:
        raise ElmError(f"{folder} is not a BERT encoder: it has no weights for {lacking[0]}")
    return network
