"""Writes the reader as int8 ONNX, and reads it back for further training."""

import json
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from elm._judges.embedded.inputs import Row
from elm.training._network import Network

INPUTS = {
    "words": {1: "tokens"},
    "rows": {1: "tokens"},
    "tools": {2: "tools", 3: "tokens"},
    "slots": {2: "slots", 3: "tokens"},
    "options": {2: "options", 3: "tokens"},
}
FIRST_SHAPE = {"cues": 4, "verdicts": 6}
"""What a reader of format 1 does not state."""
OUTPUTS = ("verdicts", "first", "last", "inner", "stated", "evidence", "links")


def export(network: Network, folder: Path) -> None:
    """Write reader.onnx and words.npz."""
    words = network.words.weight.numpy()
    scales = np.abs(words).max(1).clip(1e-9) / 127
    np.savez(folder / "words.npz", words=(words / scales[:, None]).round().astype(np.int8), scales=scales)
    sample = (
        torch.zeros(1, 8, words.shape[1]),
        torch.zeros(1, 8, len(Row._fields)).long(),
        torch.ones(1, 2, 2, 8),
        torch.ones(1, 2, 4, 8),
        torch.ones(1, 2, 3, 8),
    )
    path = folder / "reader.onnx"
    with warnings.catch_warnings(action="ignore"):
        settings = {
            "input_names": list(INPUTS),
            "output_names": [*OUTPUTS],
            "dynamic_axes": INPUTS,
            "opset_version": 17,
        }
        torch.onnx.export(network, sample, path, dynamo=False, **settings)  # type: ignore[arg-type]
    model = onnx.load(path)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    # The exporter loses the names of the weights that it transposes; each product's own name says whose they are.
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in stored:
            name = ".".join(node.name.split("/")[1:-1]).replace("count.count", "count") + ".weight.T"
            stored[node.input[1]].name = node.input[1] = name
    onnx.helper.set_model_props(model, {"shape": json.dumps(network.shape)})
    layers = [node.name for node in model.graph.node if node.name.startswith("/layers")]
    logging.disable(logging.WARNING)
    # Seven-bit weights cannot overflow the int8 products of processors without VNNI.
    quantize_dynamic(model, path, ["MatMul"], True, True, QuantType.QInt8, nodes_to_quantize=layers)
    logging.disable(logging.NOTSET)


def restore(folder: Path) -> Network:
    """Return the network whose weights a model folder holds."""
    model = onnx.load(folder / "reader.onnx")
    network = Network(
        FIRST_SHAPE | json.loads(next(prop.value for prop in model.metadata_props if prop.key == "shape"))
    )
    stored = {
        tensor.name.removeprefix("network.").replace("_Transposed", ".T"): onnx.numpy_helper.to_array(tensor)
        for tensor in model.graph.initializer
    }
    for node in model.graph.node:  # Equal weights are stored once.
        if node.op_type == "Identity" and (source := node.input[0].removeprefix("network.")) in stored:
            stored[node.output[0].removeprefix("network.")] = stored[source]
    with np.load(folder / "words.npz") as table:
        stored["words.weight"] = table["words"] * table["scales"][:, None]
    weights = {}
    for name in network.state_dict():
        if f"{name}.T_quantized" in stored:
            stored[f"{name}.T"] = stored[f"{name}.T_quantized"] * stored[f"{name}.T_scale"]
        weights[name] = torch.tensor(stored[name] if name in stored else stored[f"{name}.T"].T)
    network.load_state_dict(weights)
    return network
