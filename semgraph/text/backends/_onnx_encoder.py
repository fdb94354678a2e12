"""The named models on a CPU, through ONNX Runtime and without torch."""

import ctypes
import json
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np
from joblib import cpu_count
from safetensors import safe_open
from tokenizers import Tokenizer

from semgraph._core.arrays import row_blocks
from semgraph._core.threads import ProcessLock, at_fork, blas_threads
from semgraph.text.backends._batches import TokenBatch, batch_by_length, trim
from semgraph.text.backends._models import ModelSource
from semgraph.text.backends._onnx_graph import build_graph

#: A CPU is fastest while a batch's activations fit in its cache.
_BATCH_TOKENS = 256
#: One batch is too little work for more threads than this.
_MOST_THREADS_IN_A_BATCH = 4
#: MPNet tells distances apart up to this many tokens, and counts positions from two.
_MPNET_REACH, _MPNET_FIRST_POSITION = 128, 2
_ENCODERS: WeakSet["OnnxEncoder"] = WeakSet()


class OnnxEncoder:
    """Gives the vectors that sentence-transformers does, running one batch on each core."""

    #: What the encoder reads from a model's folder.
    FILES = ("config.json", "tokenizer.json", "model.safetensors")

    def __init__(self, source: ModelSource, folder: Path, precision: str) -> None:
        self.source, self.folder, self.precision = source, folder, precision
        self.config = json.loads((folder / "config.json").read_bytes())
        self.limit = self.config["max_position_embeddings"]
        if source.modules:
            settings = json.loads((folder / "sentence_bert_config.json").read_bytes())
            self.limit = settings["max_seq_length"]
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        tables = _read_weights(folder, ("embeddings.", "encoder.relative_attention_bias."))
        self.words = tables["embeddings.word_embeddings.weight"]
        self.positions = tables["embeddings.position_embeddings.weight"]
        self.distances = tables.get("encoder.relative_attention_bias.weight")
        if self.distances is None:
            self.positions = self.positions + tables["embeddings.token_type_embeddings.weight"][0]
        self._sessions: dict[int, Any] = {}
        self._lock = ProcessLock()
        _ENCODERS.add(self)

    def encode(self, texts: list[str]) -> Iterator[TokenBatch]:
        """The texts' vectors, a batch at a time. The session starts at once, ahead of any bar."""
        tokens, lengths = self._tokenize(texts)
        batches = list(batch_by_length(lengths, _BATCH_TOKENS))
        n_threads = _allowed_threads()
        is_alone = len(batches) == 1
        session = self._session(min(n_threads, _MOST_THREADS_IN_A_BATCH) if is_alone else 1)

        def run(rows: np.ndarray) -> TokenBatch:
            vectors = self._run(session, np.stack([tokens[row] for row in rows]))
            return TokenBatch(rows, vectors, lengths[rows[0]] > self.limit)

        return map(run, batches) if is_alone else _on_threads(run, batches, n_threads)

    def _tokenize(self, texts: list[str]) -> tuple[list[np.ndarray], np.ndarray]:
        """The tokens that are read, and their number, which is one more if some were cut."""
        tokens, lengths = [], []
        for rows in row_blocks(len(texts), 1024):
            block = [trim(text, self.limit, self._count_tokens) for text in texts[rows]]
            for encoding in self.tokenizer.encode_batch_fast(block):
                *ids, closing = encoding.ids
                tokens.append(np.array([*ids[: self.limit - 1], closing], np.int32))
                lengths.append(min(len(encoding), self.limit + 1))
        return tokens, np.array(lengths)

    def _count_tokens(self, text: str) -> int:
        return len(self.tokenizer.encode(text))

    def _run(self, session: Any, tokens: np.ndarray) -> np.ndarray:
        n_texts, length = tokens.shape
        if self.distances is None:
            inputs = {"tokens": self.words[tokens] + self.positions[:length]}
        else:
            positions = self.positions[_MPNET_FIRST_POSITION:][:length]
            bias = self.distances.T[:, _distance_buckets(length, len(self.distances))]
            inputs = {"tokens": self.words[tokens] + positions, "distances": bias}
        states = session.run(None, inputs)[0].reshape(n_texts, length, -1)
        vectors = states[:, 0] if self.source.pooling == "cls" else states.mean(axis=1)
        if self.source.gives_unit_vectors:
            return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _session(self, n_threads: int) -> Any:
        """The runtime fixes a session's threads, so each count has its own."""
        with self._lock:
            if n_threads not in self._sessions:
                weights = _read_weights(self.folder, ("embeddings.LayerNorm.", "encoder.layer."))
                graph = build_graph(self.config, weights, self.precision)
                self._sessions[n_threads] = _start_session(*graph, n_threads)
            return self._sessions[n_threads]


def _abandon_sessions() -> None:
    """A forked child lacks its sessions' threads, and freeing a session waits for those to end."""
    for encoder in _ENCODERS:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(encoder._sessions))  # not even freed at exit
        encoder._sessions = {}


at_fork(after_in_child=_abandon_sessions)


def _on_threads(
    run: Callable[[np.ndarray], TokenBatch], batches: list[np.ndarray], n_threads: int
) -> Iterator[TokenBatch]:
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield from pool.map(run, batches)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_session(model: bytes, matrices: dict[str, np.ndarray], n_threads: int) -> Any:
    # The runtime reports its use to Microsoft unless it finds this when it is first imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = n_threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Its rewrites of this graph are slower than the graph.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it would keep a plan for each shape of batch
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(matrix) for matrix in matrices.values()]
    options.add_external_initializers(list(matrices), values)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _read_weights(folder: Path, prefixes: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Under today's names: BERT's own file has a prefix, and calls a norm's parts γ and β."""

    def rename(name: str) -> str:
        return name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")

    with safe_open(folder / "model.safetensors", "numpy") as file:
        names = [name for name in list(file.keys()) if rename(name).startswith(prefixes)]
        return {rename(name): file.get_tensor(name) for name in names}


def _distance_buckets(length: int, n_buckets: int) -> np.ndarray:
    """For each pair of positions: half the buckets look back, and far ones widen geometrically."""
    offsets = np.arange(length) - np.arange(length)[:, None]
    distances, half, exact = np.abs(offsets), n_buckets // 2, n_buckets // 4
    growth = np.log2(distances.clip(min=exact) / exact) / np.log2(_MPNET_REACH / exact)
    far = (exact + growth * (half - exact)).astype(int).clip(max=half - 1)
    return half * (offsets > 0) + np.where(distances < exact, distances, far)


def _allowed_threads() -> int:
    """As many as BLAS may use, which threadpoolctl, joblib and Dask all limit."""
    cores = cpu_count(only_physical_cores=True)
    return min(cores, blas_threads(default=cores))
