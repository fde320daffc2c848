"""Write the listener as an 8-bit ONNX graph, for baking or for live use."""

import copy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from lipwright.media.files import write_files
from lipwright.model.phones import PHONES
from lipwright.speech.features import BANDS
from lipwright.speech.listener import LIVE_FRAMES, STRIDE
from training.network import STEM_TAPS, TRAITS_AFTER, VOICE_REACH, WIDTH, Block, Listener

# Seven bits: x86 processors without VNNI sum pairs of products in 16 bits, which eight would overflow.
WEIGHT_STEPS = 63
TO_THE_END = 2**62


def input_ranges(model: Listener, examples: torch.Tensor) -> dict[nn.Module, float]:
    """Fixed scales, so that the output does not depend on where the audio is cut."""
    ranges: dict[nn.Module, float] = {}

    def record(layer: nn.Module, inputs: tuple[torch.Tensor]) -> None:
        ranges[layer] = float(np.quantile(inputs[0].abs().numpy(), 0.99999))

    hooks = [layer.register_forward_pre_hook(record) for layer in model.modules() if isinstance(layer, nn.Linear)]
    with torch.no_grad():
        model(examples)
        for head in model.traits.values():
            head(model.trait_layers(examples))
    for hook in hooks:
        hook.remove()
    return ranges


class Graph:
    def __init__(self, ranges: dict[nn.Module, float], *, streaming: bool) -> None:
        self.ranges, self.streaming = ranges, streaming
        self.nodes, self.constants = [], []
        self.inputs = [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, STRIDE * BANDS])]
        self.memories = []

    def op(self, kind: str, *inputs: object, **attributes: object) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        self.nodes.append(helper.make_node(kind, names, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def signed(self, layer: nn.Linear) -> tuple[np.float32, np.uint8]:
        return np.float32(self.ranges[layer] / 127), np.uint8(128)

    def positive(self, layer: nn.Linear) -> tuple[np.float32, np.uint8]:
        return np.float32(self.ranges[layer] / 255), np.uint8(0)  # saturating at zero is the ReLU

    def gather(self, x: str, width: int, taps: tuple[int, ...], scale: tuple[np.float32, np.uint8]) -> str:
        x, before, after = self.op("QuantizeLinear", x, *scale), -taps[0], taps[-1]
        if len(taps) == 1:
            return x
        if self.streaming:
            # A call is one step, of any number of streams.
            # It gives out this row, and takes it back as "ROW-N", N steps later.
            pasts = [helper.make_tensor_value_info(f"{x}{tap}", TensorProto.UINT8, [None, width]) for tap in taps[:-1]]
            self.inputs += pasts
            self.memories.append(helper.make_tensor_value_info(x, TensorProto.UINT8, [None, width]))
            return self.op("Concat", *(past.name for past in pasts), x, axis=1)
        x = self.op("Pad", x, [before, 0, after, 0], scale[1])
        return self.op("Concat", *(self.op("Slice", x, [before + t], [t - after or TO_THE_END]) for t in taps), axis=1)

    def linear(self, x: str, layer: nn.Linear, scale: tuple, out_scale: tuple = ()) -> str:
        weights = layer.weight.detach().numpy().T
        steps = (np.abs(weights).max(0) / WEIGHT_STEPS + 1e-12).astype(np.float32)
        bias = "" if layer.bias is None else np.round(layer.bias.detach().numpy() / (steps * scale[0])).astype(np.int32)
        quantised = np.round(weights / steps).astype(np.int8), steps, np.zeros(len(steps), np.int8)
        return self.op("QGemm", x, *scale, *quantised, bias, *out_scale, domain="com.microsoft")

    def norm(self, x: str) -> str:
        """Layer norm for rows whose mean is zero. ONNX Runtime's own would take a third of the network's time."""
        if self.streaming:  # where a call is one row, and the number of operations is what counts
            return self.op("LayerNormalization", x, np.ones(WIDTH, np.float32))
        size = self.op("Sqrt", self.op("ReduceMean", self.op("Mul", x, x), axes=[1]))
        return self.op("Mul", x, self.op("Reciprocal", size))

    def block(self, x: str, block: Block) -> str:
        scale, positive = self.signed(block.widen), self.positive(block.narrow)
        x = self.gather(self.norm(x), WIDTH, block.taps, scale)
        return self.linear(self.linear(x, block.widen, scale, positive), block.narrow, positive)

    def summed_nearby(self, x: str) -> str:
        span = 2 * VOICE_REACH + 1
        running = self.op("CumSum", self.op("Pad", self.norm(x), [VOICE_REACH + 1, 0, VOICE_REACH, 0]), 0)
        return self.op("Sub", self.op("Slice", running, [span], [TO_THE_END]), self.op("Slice", running, [0], [-span]))

    def traits(self, rows: list[str], heads: nn.ModuleDict) -> None:
        """Each head's output is named for its trait. All have one input, and so one scale for it."""
        scale = self.signed(heads["effort"][0])
        parts = (self.op("QuantizeLinear", self.norm(rows[at]), *scale) for at in (TRAITS_AFTER, -1))
        layers = self.op("Concat", *parts, axis=1)
        for trait, (widen, _, narrow) in heads.items():
            positive = self.positive(narrow)
            self.op("Sigmoid", self.linear(self.linear(layers, widen, scale, positive), narrow, positive))
            self.nodes[-1].output[0] = trait

    def build(self, model: Listener) -> onnx.ModelProto:
        scale = self.signed(model.stem)
        rows = [self.linear(self.gather("features", STRIDE * BANDS, STEM_TAPS, scale), model.stem, scale)]
        for block in model.blocks():
            x = rows[-1]
            rows.append(self.op("Add", x, self.block(self.summed_nearby(x) if block is model.voice else x, block)))
        shape = [-1, LIVE_FRAMES, len(PHONES)] if self.streaming else [-1, len(PHONES)]
        chances = self.op("Softmax", self.op("Reshape", self.block(rows[-1], model.head), shape))
        self.traits(rows, model.traits)
        outputs = [
            helper.make_tensor_value_info(chances, TensorProto.FLOAT, [None, *shape[1:]]),
            *self.memories,
            *(helper.make_tensor_value_info(trait, TensorProto.FLOAT, [None, 1]) for trait in model.traits),
        ]
        graph = helper.make_graph(self.nodes, "listener", self.inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def centred(model: Listener) -> Listener:
    """The same function, but what each layer adds to the trunk has a mean of zero, as every norm would make it."""
    model = copy.deepcopy(model).requires_grad_(False)
    for layer in (model.stem, *(block.narrow for block in model.blocks())):
        for values in layer.parameters():
            values -= values.mean(0)
    return model


def export(model: Listener, examples: torch.Tensor, folder: Path, *, streaming: bool) -> None:
    """A streaming graph takes one step at each call, and any other a whole recording."""
    model = centred(model)
    graph = Graph(input_ranges(model, examples), streaming=streaming).build(model)
    write_files({folder / f"{model.name}.onnx": graph.SerializeToString()})
