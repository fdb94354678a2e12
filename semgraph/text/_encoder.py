"""A loaded language model. Estimators hold only its name, so clones and pickles stay light."""

import threading
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling
from sentence_transformers.util import batch_to_device
from transformers import PreTrainedTokenizerBase

from semgraph.text._linear import accelerate
from semgraph.text._models import ModelSource, unknown_model

_LOADING = threading.Lock()


class Encoder:
    """Runs a sentence-transformers model on batches that need no padding."""

    def __init__(self, source: ModelSource, device: torch.device, precision: str) -> None:
        self.model = _read_model(source, device).float().eval()
        if source.pooling:
            self.model[1] = Pooling(self.model.get_embedding_dimension(), source.pooling)
        if device.type == "cpu":
            accelerate(self.model, precision)
        self.device = device
        self.prompt = self.model.prompts.get(self.model.default_prompt_name or "")
        # A CPU is fastest while a batch's activations fit in its cache.
        self.batch_tokens = 1024 if device.type == "cpu" else 32_768
        self._lock = threading.Lock()  # a tokenizer keeps its truncation setting as state

    def encode(self, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        """Yield each batch's positions in ``texts``, vectors, and whether it was truncated."""
        lengths, limit = self._count_tokens(texts)
        for batch in batch_by_length(lengths, self.batch_tokens):
            with self._lock, torch.inference_mode():
                features = self.model.preprocess([texts[i] for i in batch], prompt=self.prompt)
                output = self.model(batch_to_device(features, self.device))
            vectors = output["sentence_embedding"][:, : self.model.truncate_dim]
            yield batch, vectors.cpu().numpy(), lengths[batch[0]] > limit

    def _count_tokens(self, texts: list[str]) -> tuple[np.ndarray, float]:
        """Lengths, counted to one past the model's limit, and that limit."""
        tokenizer, limit = self.model.tokenizer, self.model.max_seq_length
        if limit is None or not isinstance(tokenizer, PreTrainedTokenizerBase):  # static vectors
            return np.array([len(text.split()) for text in texts]), np.inf
        lengths: list[int] = []
        for start in range(0, len(texts), 4096):
            prompted = [(self.prompt or "") + text for text in texts[start : start + 4096]]
            with self._lock:
                tokens = tokenizer(prompted, truncation=True, max_length=limit + 1)
            lengths.extend(map(len, tokens["input_ids"]))
        return np.array(lengths), limit


def batch_by_length(lengths: np.ndarray, max_tokens: int) -> Iterator[np.ndarray]:
    """Positions of equally long texts, in batches of at most ``max_tokens`` or of one text.

    Besides wasting work, padding would change a vector's last bits with its batch.
    """
    order = np.argsort(lengths, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        size = max(1, max_tokens // max(1, lengths[group[0]]))
        yield from np.array_split(group, -(-len(group) // size))


def load_encoder(source: ModelSource, device: torch.device, precision: str) -> Encoder:
    """The process's one copy of a model. The four most recently used stay loaded."""
    with _LOADING:
        return _cached_encoder(source, device, precision)


_cached_encoder = lru_cache(maxsize=4)(Encoder)


def _read_model(source: ModelSource, device: torch.device) -> SentenceTransformer:
    """From the files on this machine if they are all there, so that no request is made."""
    revision = None if source.is_folder else source.revision
    for local_files_only in (True, False):
        try:
            with torch.random.fork_rng(devices=[]):  # loading may draw initial weights
                model = SentenceTransformer(
                    source.location,
                    revision=revision,
                    device=str(device),
                    local_files_only=local_files_only,
                )
            _check_vocabulary(model.tokenizer)
            return model
        except (OSError, TypeError, ValueError) as error:
            failure = error
    raise unknown_model(source.location, failure) from failure


def _check_vocabulary(tokenizer: object) -> None:
    """After an interrupted download, transformers makes up an empty tokenizer and says nothing."""
    if isinstance(tokenizer, PreTrainedTokenizerBase) and len(tokenizer) <= len(
        tokenizer.all_special_tokens
    ):
        raise ValueError("its tokenizer's files are missing.")
