"""The default embedder, which joins a question's meaning to its spelling."""

from collections.abc import Iterator
from os import PathLike
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from semgraph._core.arrays import join_blocks, row_blocks
from semgraph._core.estimator import fitted_attribute
from semgraph.text._input import check_texts
from semgraph.text._languages import choose_model
from semgraph.text._reading import Reading, read_question
from semgraph.text._sentence import SentenceEmbedder
from semgraph.text._spelling import fingerprints, sketch, symbol_shares
from semgraph.text._vectors import BLOCK_ROWS, unit_rows
from semgraph.text.backends._cache import QUESTIONS, cache_key
from semgraph.text.backends._embedding import Runtime, embed
from semgraph.text.backends._models import ModelSource, PinnedModel

#: Spelling's share of a vector's squared length. A language model reads prose well and formulas
#: badly, so the share rises with that of the characters that are not letters. These were the
#: best on development rows of prose and of mathematics, with few labels and with all.
_SYMBOL_SHARES, _SPELLING_SHARES = (0.07, 0.17), (0.25, 0.6)
#: Enough to show in a cosine of two digits, and too little to change a text's neighbours.
_FINGERPRINT_SHARE = 0.01


class QuestionEmbedder(SentenceEmbedder):
    """Turn questions into vectors, whatever their language, markup or mathematics.

    This is the default embedder of every estimator that takes texts. HTML is read as its plain
    text, with equations as TeX. A vector joins a language model's reading of the text to a
    sketch of its spelling, which tells apart what the model cannot: formulas, symbols and rare
    words. Different texts never share a vector. The first and last sentences of a long text
    count extra, so that a question is not lost behind its reading passage. Options are read with
    their stem, and their order makes no difference.

    Parameters
    ----------
    model : str or path, default="auto"
        ``"auto"`` takes ``"multilingual"`` if a fifth or more of the fitted texts are not
        English, and otherwise ``"minilm"``. Or any model that :class:`SentenceEmbedder` takes.
    revision : str, default=None
        A branch, tag or commit on the hub, for a model that is not ``"auto"``.
    precision : {"auto", "float32", "int8"}, default="auto"
        ``"int8"`` is faster and changes the vectors slightly. It is for the named models on a CPU.
        ``"auto"`` takes it there for ``"minilm"`` and ``"multilingual"``, and else ``"float32"``.
    device : str, default="auto"
        A torch device. ``"auto"`` takes CUDA if there is one, and the CPU otherwise.
    cache_dir : str or path, default=None
        A folder that keeps the model's vectors from one run to the next. It holds no text.
    n_jobs : int, default=1
        joblib workers to share the texts between. On one machine leave it.
    progress : bool, default=True
        Show a progress bar once a call has run for two seconds.

    Attributes
    ----------
    model_ : str
        The language model. It stays the same until the next ``fit``.
    revision_ : str
        Its hub commit, or a digest of its folder.

    See Also
    --------
    SentenceEmbedder : The language model's own vectors.

    Examples
    --------
    >>> from semgraph import QuestionEmbedder
    >>> texts = ["Is 3 ≠ 4?", "<p>Is 3 &ne; 4?</p>", "Is 3 = 4?"]
    >>> embedder = QuestionEmbedder().fit(texts)
    >>> embedder.model_
    'minilm'
    >>> plain, html, other = embedder.transform(texts)
    >>> bool((plain == html).all()), bool(plain @ other < 0.95)
    (True, True)
    """

    _prefix = "questionembedder"

    model_ = fitted_attribute("model")

    def __init__(
        self,
        model: str | PathLike[str] = "auto",
        *,
        revision: str | None = None,
        precision: str = "auto",
        device: str = "auto",
        cache_dir: str | PathLike[str] | None = None,
        n_jobs: int | None = 1,
        progress: bool = True,
    ) -> None:
        self.model = model
        self.revision = revision
        self.precision = precision
        self.device = device
        self.cache_dir = cache_dir
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the model and pin its revision. Nothing else is learnt from the texts.

        Parameters
        ----------
        X : texts, or DataFrame with the columns ``text`` and ``options``
            Questions, as plain text or HTML.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted embedder.
        """
        texts = check_texts(X)
        Runtime.of(self)
        if self.model == "auto" and self.revision is not None:
            raise ValueError(
                f"revision={self.revision!r} belongs to one model, but model='auto' may choose "
                "either of two. Name the model, such as model='minilm'."
            )
        model = choose_model(texts) if self.model == "auto" else self.model
        self._fitted = PinnedModel.find(model, self.revision)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Embed questions.

        Parameters
        ----------
        X : texts, or DataFrame with the columns ``text`` and ``options``
            Questions, as plain text or HTML.

        Returns
        -------
        vectors : ndarray of shape (n_texts, n_dimensions), dtype=float32
            Unit vectors. The model's dimensions come first, and 1,152 for spelling follow.
        """
        source = self._source()
        return embed_questions(check_texts(X), source, Runtime.of(self))

    def _width(self) -> int:
        return embed_questions(["any text"], self._source(), Runtime.of(self)).shape[1]

    def _source(self) -> ModelSource:
        return self._fitted.locate() if self.model == "auto" else super()._source()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.model == "auto"
        return tags


def embed_questions(texts: list[str], source: ModelSource, runtime: Runtime) -> np.ndarray:
    """One unit vector per text. Those of recent texts are in memory, ready for a grid search."""
    # The folder is part of the key, so that each folder is given the model's vectors.
    settings = f"{source} {runtime.precision} {runtime.device} {runtime.cache_dir}"
    keys = [cache_key(settings, text) for text in texts]
    known = QUESTIONS.get(keys)
    new = np.flatnonzero([key not in known for key in keys])

    def blocks() -> Iterator[tuple[slice | np.ndarray, np.ndarray]]:
        for row, key in enumerate(keys):
            if key in known:
                yield slice(row, row + 1), np.frombuffer(known[key], np.float32)[None]
        if new.size:
            for rows, block in _compute([read_question(texts[i]) for i in new], source, runtime):
                QUESTIONS.put({keys[i]: v.tobytes() for i, v in zip(new[rows], block, strict=True)})
                yield new[rows], block

    return join_blocks(blocks(), len(texts))


def _compute(
    readings: list[Reading], source: ModelSource, runtime: Runtime
) -> Iterator[tuple[slice, np.ndarray]]:
    """In blocks, the weighted sum of the vectors of each question's parts, and its fingerprint."""
    parts = [part for reading in readings for part in reading.parts]
    weights = np.array([w for reading in readings for w in reading.parts.values()], np.float32)
    starts = np.cumsum([0, *(len(reading.parts) for reading in readings)])
    meanings, _ = embed(parts, source, runtime)
    for rows in row_blocks(len(readings), BLOCK_ROWS):
        ends = starts[rows.start : rows.stop + 1]
        own = slice(ends[0], ends[-1])
        mixture = sparse.csr_array((weights[own], np.arange(ends[-1] - ends[0]), ends - ends[0]))
        shares = np.interp(symbol_shares(parts[own]), _SYMBOL_SHARES, _SPELLING_SHARES)
        content = mixture @ _side_by_side(meanings[own], sketch(parts[own]), shares[:, None])
        marks = fingerprints([reading.identity for reading in readings[rows]])
        yield rows, _side_by_side(content, marks, _FINGERPRINT_SHARE)


def _side_by_side(left: np.ndarray, right: np.ndarray, share: Any) -> np.ndarray:
    """Unit vectors in which ``right`` has ``share`` of the squared length."""
    lengths = np.sqrt([1 - share, share], dtype=np.float32)
    return np.hstack([unit_rows(left) * lengths[0], unit_rows(right) * lengths[1]])
