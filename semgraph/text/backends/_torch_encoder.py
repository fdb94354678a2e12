"""Any model that sentence-transformers loads, on any device."""

from collections.abc import Iterator

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling
from sentence_transformers.util import batch_to_device
from transformers import PreTrainedTokenizerBase
from transformers.utils.logging import set_tqdm_hook

from semgraph._core.arrays import row_blocks
from semgraph._core.device import OwnGenerator, choose_device
from semgraph._core.threads import ProcessLock, at_fork
from semgraph.text.backends._batches import TokenBatch, batch_by_length, trim
from semgraph.text.backends._models import ModelSource, loading

#: A CPU is fastest while a batch's activations fit in its cache.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1024, 32_768
#: For models without a limit, such as T5 and XLNet. Attention's memory grows with its square.
_DEFAULT_LIMIT = 4096
#: A tokenizer says that it has no limit with a number that is larger than this.
_LONGEST_REAL_LIMIT = 10**9

# A forked child would wait for ever on its parent's OpenMP threads.
at_fork(after_in_child=lambda: torch.set_num_threads(1))


class TorchEncoder:
    """Runs a sentence-transformers model on batches that need no padding."""

    def __init__(self, source: ModelSource, device: str) -> None:
        self.device = choose_device(device)
        with loading(source.location):
            self.model = _read_model(source, self.device).float().eval()
        if source.pooling:
            self.model[1] = Pooling(self.model.get_embedding_dimension(), source.pooling)
        self.prompt = self.model.prompts.get(self.model.default_prompt_name or "")
        self.limit: int | None = None  # a static model reads any length
        if isinstance(self.model.tokenizer, PreTrainedTokenizerBase):
            if not 0 < (self.model.max_seq_length or 0) <= _LONGEST_REAL_LIMIT:
                self.model.max_seq_length = _DEFAULT_LIMIT
            self.limit = self.model.max_seq_length
        self._lock = ProcessLock()  # a tokenizer keeps its truncation setting as state

    def encode(self, texts: list[str]) -> Iterator[TokenBatch]:
        """The texts' vectors, a batch at a time."""
        if self.limit is None:
            lengths = np.array([len(text.split()) for text in texts])
        else:
            texts = [self._trim(text, self.limit) for text in texts]
            lengths = self._count_tokens(texts, self.limit + 1)
        kind = self.device.type
        for rows in batch_by_length(
            lengths, _CPU_BATCH_TOKENS if kind == "cpu" else _GPU_BATCH_TOKENS
        ):
            # A caller's autocast would put rounded vectors in the caches.
            with self._lock, torch.inference_mode(), torch.autocast(kind, enabled=False):
                features = self.model.preprocess([texts[i] for i in rows], prompt=self.prompt)
                output = self.model(batch_to_device(features, self.device))
            vectors = output["sentence_embedding"][:, : self.model.truncate_dim]
            yield TokenBatch(rows, vectors.cpu().numpy(), lengths[rows[0]] > (self.limit or np.inf))

    def _trim(self, text: str, limit: int) -> str:
        if self.model.tokenizer.truncation_side != "right":
            return text
        return trim(text, limit, lambda start: self._count_tokens([start], 2 * limit)[0])

    def _count_tokens(self, texts: list[str], most: int) -> np.ndarray:
        lengths: list[int] = []
        for rows in row_blocks(len(texts), 1024):
            prompted = [(self.prompt or "") + text for text in texts[rows]]
            with self._lock:
                tokens = self.model.tokenizer(prompted, truncation=True, max_length=most)
            lengths.extend(map(len, tokens["input_ids"]))
        return np.array(lengths)


def _read_model(source: ModelSource, device: torch.device) -> SentenceTransformer:
    """From the files on this machine if they are all there, and otherwise from the hub."""

    def read(local_files_only: bool) -> SentenceTransformer:
        with OwnGenerator():  # loading may draw initial weights
            model = SentenceTransformer(
                source.location,
                revision=None if source.is_folder else source.revision,
                device=str(device),
                local_files_only=local_files_only,
                # For any other type, transformers changes the default of all threads.
                model_kwargs={"dtype": torch.float32},
            )
        _check_vocabulary(model.tokenizer)
        return model

    # The hub shows a download's progress, on a terminal. transformers would draw on a file too.
    hook = set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        return read(local_files_only=True)
    except (OSError, TypeError, ValueError):
        return read(local_files_only=False)
    finally:
        set_tqdm_hook(hook)


def _check_vocabulary(tokenizer: object) -> None:
    """After an interrupted download, transformers makes up an empty tokenizer and says nothing."""
    if not isinstance(tokenizer, PreTrainedTokenizerBase):
        return
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ValueError("its tokenizer's files are missing.")
