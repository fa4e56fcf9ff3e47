"""Small BERT models on ONNX Runtime, to embed lines and to score a line against a query.

They are built from their publishers' safetensors files, so any BERT checkpoint will do, exported or not.
"""

import ctypes
import json
import platform
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

RETRY_SECONDS = 60
QUERY_CHARACTERS = 200  # leaves a cross-encoder room for the passage

# One line is looked up as a draft, when it is sent, and again for each retry.
remembered = lru_cache(maxsize=128)


class EncoderError(Exception):
    """A model could not be loaded. The message is one sentence for the user."""


def fetch(repo: str, name: str, download: bool) -> Path:
    """A model's file. One that is in the Hugging Face cache costs no request."""
    from engines import downloads  # late, since the hub's client is slow to import

    if path := downloads.cached(repo, name):
        return path
    if not download:
        raise FileNotFoundError(name)
    return downloads.download(repo, name)


def map_weights(path: Path) -> dict[str, np.ndarray]:
    """Maps a safetensors file. Of a large vocabulary, only the rows in use are then ever read."""
    file = np.memmap(path, mode="r")  # once: every map holds a descriptor, and macOS allows only 256
    start = 8 + int.from_bytes(file[:8].tobytes(), "little")
    header = json.loads(file[8:start].tobytes())
    return {
        name.removeprefix("bert."): np.ndarray(
            tensor["shape"], "<f4", file, start + tensor["data_offsets"][0]
        )
        for name, tensor in header.items()
        if tensor.get("dtype") == "F32"
    }


def build_graph(weights: Mapping[str, np.ndarray], config: Mapping[str, Any]) -> bytes:
    """BERT's layers as an 8-bit ONNX model, from summed input embeddings to hidden states."""
    from onnx import NodeProto, TensorProto, helper, numpy_helper

    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []

    def constant(value: np.ndarray) -> str:
        constants.append(numpy_helper.from_array(value, f"constant{len(constants)}"))
        return constants[-1].name

    def op(kind: str, *inputs: str, domain: str = "com.microsoft", **attributes: Any) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"node{len(nodes)}"], domain=domain, **attributes))
        return nodes[-1].output[0]

    def dense(x: str, name: str) -> str:
        matrix = weights[f"{name}.weight"].T
        scale = np.abs(matrix).max(axis=0, initial=1e-9) / 64  # 127 overflows on x86 processors without VNNI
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
        heads = [dense(x, f"{layer}.attention.self.{part}") for part in ("key", "value")]
        if "classifier.weight" in weights and number == config["num_hidden_layers"] - 1:
            x = op("Gather", x, constant(np.array([0])), domain="", axis=1)  # a score reads only this token
        heads.insert(0, dense(x, f"{layer}.attention.self.query"))
        attended = op("MultiHeadAttention", *heads, num_heads=config["num_attention_heads"])
        x = residual(x, attended, f"{layer}.attention.output")
        x = residual(x, op("Gelu", dense(x, f"{layer}.intermediate.dense")), f"{layer}.output")

    shape = [1, None, config["hidden_size"]]
    first, last = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in ("input", x))
    graph = helper.make_graph(nodes, "bert", [first], [last], constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


class Bert:
    """Reads one text at a time: in a batch, 8-bit rounding lets each text sway the others' results."""

    def __init__(self, repo: str, max_tokens: int, download: bool) -> None:
        import joblib
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        config = json.loads(fetch(repo, "config.json", download).read_bytes())
        path = fetch(repo, "model.safetensors", download)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1  # indexing leaves the other cores to the language model
        self._session = onnxruntime.InferenceSession(
            build_graph(map_weights(path), config), options, providers=["CPUExecutionProvider"]
        )
        self._weights = map_weights(path)  # mapped anew, which releases the pages read so far
        tokenizer = Tokenizer.from_file(str(fetch(repo, "tokenizer.json", download)))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_tokens)
        self._tokenizer = tokenizer.compile()
        # For when a reply is waiting, and so is the language model. The count heeds a container's share.
        self.all_cores = ThreadPoolExecutor(joblib.cpu_count())
        if platform.libc_ver()[0] == "glibc":  # it would keep the 35 MB that building the graph has freed
            ctypes.CDLL(None).malloc_trim(0)

    def _read(self, *texts: str) -> np.ndarray:
        valid = [text.encode(errors="replace").decode() for text in texts]  # no lone surrogates
        tokens = self._tokenizer.encode(valid if len(valid) > 1 else valid[0])
        rows = {"word": tokens.ids, "token_type": tokens.type_ids, "position": list(range(len(tokens)))}
        summed = sum(self._weights[f"embeddings.{kind}_embeddings.weight"][ids] for kind, ids in rows.items())
        return self._session.run(None, {"input": np.asarray(summed)[None]})[0][0]

    @remembered
    def embed(self, text: str) -> np.ndarray:
        """A vector of length 1."""
        mean = self._read(text).mean(axis=0)
        return mean / np.linalg.norm(mean)

    @remembered
    def score(self, query: str, passage: str) -> float:
        """How well the passage answers the query, as a logit. Only for a cross-encoder."""
        w = self._weights
        pooled = np.tanh(w["pooler.dense.weight"] @ self._read(query, passage)[0] + w["pooler.dense.bias"])
        return (w["classifier.weight"] @ pooled + w["classifier.bias"]).item()

    def scores(self, query: str, passages: Sequence[str]) -> list[float]:
        return list(self.all_cores.map(partial(self.score, query[-QUERY_CHARACTERS:]), passages))


@dataclass(eq=False)
class Encoder:
    """A model on the hub, loaded on first use and then kept."""

    repo: str
    max_tokens: int
    query_form: str = "{text}"
    line_form: str = "{speaker}: {text}"
    _model: Bert | None = field(default=None, init=False)
    _failure: str = field(default="", init=False)
    _retry_at: float = field(default=0.0, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def load(self) -> Bert:
        """Downloads the model if need be. After a failure it raises again, without trying, for a minute."""
        with self._lock:
            if self._model is None:
                if time.monotonic() < self._retry_at:
                    raise EncoderError(self._failure)
                try:
                    self._model = Bert(self.repo, self.max_tokens, download=True)
                except Exception as error:  # the hub, the tokenizer and the runtime share no base class
                    self._retry_at = time.monotonic() + RETRY_SECONDS
                    self._failure = (
                        f"The memory model {self.repo} could not be downloaded or loaded "
                        f"({type(error).__name__}), so old lines are recalled less well until it can be."
                    )
                    raise EncoderError(self._failure) from error
            return self._model

    def at_hand(self) -> Bert | None:
        """The model, if it can be had without a download and without waiting for another thread."""
        if self._model is None and self._lock.acquire(blocking=False):
            try:
                with suppress(Exception):  # load() is the one to report it
                    if self._model is None and time.monotonic() >= self._retry_at:
                        self._model = Bert(self.repo, self.max_tokens, download=False)
            finally:
                self._lock.release()
        return self._model


ENGLISH = Encoder("intfloat/e5-small-v2", 384, "query: {text}", "passage: {speaker}: {text}")
MULTILINGUAL = Encoder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 256)
RERANKER = Encoder("cross-encoder/ms-marco-MiniLM-L6-v2", 128)  # English only
