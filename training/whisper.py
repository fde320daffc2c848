"""What Whisper's encoder makes of speech, as input for the teacher. Nothing of Whisper is shipped."""

import io
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from lipwright.media.files import replacing, sha256_of
from lipwright.model.arrays import Floats
from lipwright.speech import features
from lipwright.speech.features import HOP, RATE
from training.recipe import Whisper

HEAD_WIDTH = 64
BANDS, WINDOW, TAIL = 80, 400, 20  # the last in frames of silence, without which the end of a line is misheard


def mel_filters() -> Floats:
    """Slaney's: even in hertz up to 1,000 and even in octaves above, each with the same area."""
    mels, slope = np.linspace(0, 15 + np.log(8) * 27 / np.log(6.4), BANDS + 2), np.log(6.4) / 27
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * slope))
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    triangles = [np.interp(hertz, edges[band : band + 3], (0, 1, 0)) for band in range(BANDS)]
    return (np.stack(triangles, axis=1) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


FILTERS, HANN = mel_filters(), (np.hanning(WINDOW + 1)[:-1] * WINDOW**0.5).astype(np.float32)


class Layers(nn.Module):
    """The encoder on sound of any length, where its makers pad all to 30 s."""

    def __init__(self, whisper: Whisper) -> None:
        super().__init__()
        path = Path(hf_hub_download(whisper.model, "model.safetensors"))
        if sha256_of(path) != whisper.sha256:
            raise SystemExit(f"{path} is not the pinned file. If that is meant, put its hash in recipe.py.")
        own = {name.removeprefix("model.encoder."): w for name, w in load_file(path).items() if "encoder." in name}
        self.tapped, self.positions = whisper.tapped, own.pop("embed_positions.weight")
        # Each matrix as inputs by outputs, with a convolution's taps side by side.
        self.weights = {n: w.transpose(1, -1).flatten(1).T.contiguous() if w.ndim > 1 else w for n, w in own.items()}
        for name, values in self.weights.items():  # only what is registered gets quantised
            self.register_buffer(name.replace(".", "_"), values)

    def linear(self, x: Tensor, name: str) -> Tensor:
        x = (x[None] @ self.weights[f"{name}.weight"])[0]  # with two axes it would export as Gemm, and stay in floats
        return x + self.weights[f"{name}.bias"] if f"{name}.bias" in self.weights else x

    def norm(self, x: Tensor, name: str) -> Tensor:
        x = x - x.mean(1, keepdim=True)
        scaled = x * ((x * x).mean(1, keepdim=True) + 1e-5).rsqrt()
        return scaled * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def convolved(self, x: Tensor, name: str, stride: int) -> Tensor:
        x = F.pad(x, (0, 0, 1, 1))
        taps = torch.cat([x[:-2:stride], x[1:-1:stride], x[2::stride]], 1)
        return F.gelu(self.linear(taps, name), approximate="tanh")

    def forward(self, mel: Tensor) -> Tensor:
        x, width = self.convolved(self.convolved(mel, "conv1", 1), "conv2", 2), len(self.positions[0])
        rows = [x := x + self.positions[: x.shape[0]]]
        for layer in (f"layers.{number}" for number in range(max(self.tapped))):
            normed = self.norm(x, f"{layer}.self_attn_layer_norm")
            parts = (self.linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv")
            q, k, v = (part.view(-1, width // HEAD_WIDTH, HEAD_WIDTH).transpose(0, 1) for part in parts)
            heeded = (q * HEAD_WIDTH**-0.5 @ k.transpose(1, 2)).softmax(2) @ v
            x = x + self.linear(heeded.transpose(0, 1).reshape(-1, width), f"{layer}.self_attn.out_proj")
            hidden = F.gelu(self.linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"), approximate="tanh")
            rows.append(x := x + self.linear(hidden, f"{layer}.fc2"))
        return torch.cat([rows[number] for number in self.tapped], 1)


def encoder(whisper: Whisper, path: Path) -> onnxruntime.InferenceSession:
    """In 8 bits, which on a CPU is what makes it affordable for a whole corpus."""
    if not path.exists():
        graph, example = io.BytesIO(), (torch.zeros(100, BANDS),)
        with warnings.catch_warnings(action="ignore"):  # about slices that it cannot fold
            axes = {"mel": {0: "frames"}}
            torch.onnx.export(Layers(whisper), example, graph, input_names=["mel"], dynamic_axes=axes, dynamo=False)
        logging.getLogger().addHandler(logging.NullHandler())  # or the quantiser turns every library's log on
        with replacing(path) as draft:
            quantize_dynamic(onnx.load_from_string(graph.getvalue()), draft, ["MatMul"], per_channel=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_mem_pattern = 1, False
    return onnxruntime.InferenceSession(path, options, disabled_optimizers=["LayerNormFusionL1"])


def encode(session: onnxruntime.InferenceSession, sound: Floats) -> Floats:
    """A row for every two frames."""
    steps = -(-len(sound) // (2 * HOP))
    padded = np.pad(sound * (0.5 / (np.abs(sound).max() + 1e-6)), (WINDOW // 2, WINDOW + (TAIL + 2) * HOP))
    frames = features.windows(padded, WINDOW, HOP)[: 2 * steps + TAIL]
    mel = np.log10(features.power_spectrum(frames * HANN, WINDOW) @ FILTERS + 1e-10)
    return session.run(None, {"mel": np.maximum(mel, mel.max() - 8) / 4 + 1})[0][:steps]
