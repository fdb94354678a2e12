"""A loaded language model. Estimators hold only its name, so clones and pickles stay light."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling
from sentence_transformers.util import batch_to_device
from transformers import PreTrainedTokenizerBase
from transformers.utils import logging

from semgraph._core.arrays import row_blocks
from semgraph._core.device import OwnGenerator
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
        is_static = not isinstance(self.model.tokenizer, PreTrainedTokenizerBase)
        self.limit: int | None = None if is_static else self.model.max_seq_length
        # A CPU is fastest while a batch's activations fit in its cache.
        self.batch_tokens = 1024 if device.type == "cpu" else 32_768
        self._lock = threading.Lock()  # a tokenizer keeps its truncation setting as state

    def encode(self, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        """Yield each batch's positions in ``texts``, vectors, and whether it was truncated."""
        if self.limit is None:
            lengths = np.array([len(text.split()) for text in texts])
        else:
            texts = [self._trim(text, self.limit) for text in texts]
            lengths = self._count_tokens(texts, self.limit + 1)
        for batch in batch_by_length(lengths, self.batch_tokens):
            with self._lock, torch.inference_mode():
                features = self.model.preprocess([texts[i] for i in batch], prompt=self.prompt)
                output = self.model(batch_to_device(features, self.device))
            vectors = output["sentence_embedding"][:, : self.model.truncate_dim]
            yield batch, vectors.cpu().numpy(), lengths[batch[0]] > (self.limit or np.inf)

    def _trim(self, text: str, limit: int) -> str:
        """A start of the text that has twice the tokens that are read, and so the same vector.

        A tokenizer works through a whole text before it truncates.
        """
        size = 12 * limit
        while len(text) > 2 * size and self.model.tokenizer.truncation_side == "right":
            if self._count_tokens([text[:size]], 2 * limit)[0] == 2 * limit:
                return text[:size]
            size *= 2
        return text

    def _count_tokens(self, texts: list[str], most: int) -> np.ndarray:
        lengths: list[int] = []
        for rows in row_blocks(len(texts), 1024):
            prompted = [(self.prompt or "") + text for text in texts[rows]]
            with self._lock:
                tokens = self.model.tokenizer(prompted, truncation=True, max_length=most)
            lengths.extend(map(len, tokens["input_ids"]))
        return np.array(lengths)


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
    """From the files on this machine if they are all there, and otherwise from the hub."""
    revision = None if source.is_folder else source.revision
    for local_files_only in (True, False):
        try:
            # Loading may draw initial weights. Only a download is worth a progress bar.
            with OwnGenerator(), _quiet() if local_files_only else nullcontext():
                model = SentenceTransformer(
                    source.location,
                    revision=revision,
                    device=str(device),
                    local_files_only=local_files_only,
                    # For any other type, transformers changes the default of all threads.
                    model_kwargs={"dtype": torch.float32},
                )
            _check_vocabulary(model.tokenizer)
            return model
        except (OSError, TypeError, ValueError) as error:
            failure = error
    raise unknown_model(source.location, failure) from failure


@contextmanager
def _quiet() -> Iterator[None]:
    was_enabled = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if was_enabled:
            logging.enable_progress_bar()


def _check_vocabulary(tokenizer: object) -> None:
    """After an interrupted download, transformers makes up an empty tokenizer and says nothing."""
    if not isinstance(tokenizer, PreTrainedTokenizerBase):
        return
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ValueError("its tokenizer's files are missing.")
