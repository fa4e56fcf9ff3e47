"""Small BERT models on ONNX Runtime: one that embeds lines, and one that scores a line against a query.

They are built from their publishers' safetensors files, so any BERT checkpoint will do, exported or not.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MAX_TOKENS = 192
RETRY_SECONDS = 60


class EncoderError(Exception):
    """A model could not be loaded. The message is one sentence for the user."""


def fetch(repo: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import tqdm

    class Silent(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs | {"disable": True})

    cached = try_to_load_from_cache(repo, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repo, name, tqdm_class=Silent))


def map_weights(path: Path) -> dict[str, np.ndarray]:
    """Maps a safetensors file. Of a large vocabulary, only the rows in use are then ever read."""
    with path.open("rb") as file:
        size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(size))
    return {
        name.removeprefix("bert."): np.memmap(
            path, "<f4", "r", 8 + size + tensor["data_offsets"][0], tuple(tensor["shape"])
        )
        for name, tensor in header.items()
        if tensor.get("dtype") == "F32"
    }


def build_graph(weights: Mapping[str, np.ndarray], config: Mapping[str, Any]) -> bytes:
    """BERT's layers as an 8-bit ONNX model, from summed input embeddings to hidden states."""
    from onnx import TensorProto, helper, numpy_helper

    nodes, constants = [], []

    def constant(value: np.ndarray) -> str:
        constants.append(numpy_helper.from_array(value, f"constant{len(constants)}"))
        return constants[-1].name

    def op(kind: str, *inputs: str, domain: str = "com.microsoft", **attributes: Any) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"node{len(nodes)}"], domain=domain, **attributes))
        return nodes[-1].output[0]

    def dense(x: str, name: str) -> str:
        matrix = weights[f"{name}.weight"].T
        scale = np.abs(matrix).max(axis=0) / 64  # 127 overflows on x86 processors without VNNI
        steps = np.rint(matrix / scale).astype(np.int8)
        bias = weights[f"{name}.bias"]
        return op("DynamicQuantizeMatMul", x, constant(steps), constant(scale), "", constant(bias))

    def norm(x: str, name: str) -> str:
        gain, bias = (constant(weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        return op("LayerNormalization", x, gain, bias, domain="", epsilon=config["layer_norm_eps"])

    def residual(x: str, change: str, name: str) -> str:
        return norm(op("Add", x, dense(change, f"{name}.dense"), domain=""), name)

    x = norm("input", "embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        heads = [dense(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = op("MultiHeadAttention", *heads, num_heads=config["num_attention_heads"])
        x = residual(x, attended, f"{layer}.attention.output")
        x = residual(x, op("Gelu", dense(x, f"{layer}.intermediate.dense")), f"{layer}.output")

    shape = [1, "tokens", config["hidden_size"]]
    first, last = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in ("input", x))
    graph = helper.make_graph(nodes, "bert", [first], [last], constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


class Bert:
    """Reads one text at a time: in a batch, 8-bit rounding lets each text sway the others' results."""

    def __init__(self, repo: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        config = json.loads(fetch(repo, "config.json").read_bytes())
        path = fetch(repo, "model.safetensors")
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1  # the language model needs the cores more
        self._session = onnxruntime.InferenceSession(
            build_graph(map_weights(path), config), options, providers=["CPUExecutionProvider"]
        )
        self._weights = map_weights(path)  # mapped anew, which releases the pages read so far
        self._tokenizer = Tokenizer.from_file(str(fetch(repo, "tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def _read(self, *texts: str) -> np.ndarray:
        tokens = self._tokenizer.encode(*texts)
        rows = {"word": tokens.ids, "token_type": tokens.type_ids, "position": list(range(len(tokens)))}
        summed = sum(self._weights[f"embeddings.{kind}_embeddings.weight"][ids] for kind, ids in rows.items())
        return self._session.run(None, {"input": np.asarray(summed)[None]})[0][0]

    def embed(self, text: str) -> np.ndarray:
        """A vector of length 1."""
        mean = self._read(text).mean(axis=0)
        return mean / np.linalg.norm(mean)

    def score(self, query: str, passage: str) -> float:
        """How well the passage answers the query, as a logit. Only for a cross-encoder."""
        w = self._weights
        pooled = np.tanh(w["pooler.dense.weight"] @ self._read(query, passage)[0] + w["pooler.dense.bias"])
        return (w["classifier.weight"] @ pooled + w["classifier.bias"]).item()
