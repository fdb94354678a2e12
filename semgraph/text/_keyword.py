"""Weighted keyword embeddings as a scikit-learn transformer."""

import warnings
from collections.abc import Callable
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from semgraph._core.estimator import Estimator
from semgraph._core.parameters import check_count, check_number
from semgraph.text._cache import DiskCache
from semgraph.text._glove import glove_vectors
from semgraph.text._input import check_texts, join_columns
from semgraph.text._language_model import KeywordModel
from semgraph.text._phrases import count_documents, key_phrases
from semgraph.text._sentence import SentenceEmbedder
from semgraph.text._vectors import to_dense


class KeywordEmbedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Embed a question as the weighted mean of its keywords' vectors.

    By default keywords are found on this machine, as the phrases with the highest TF-IDF. Given
    ``model`` and ``base_url``, **the texts are sent to that server**, as in the EduSheaf paper.
    Its key is read from the environment variable ``SEMGRAPH_API_KEY``, and is never stored.

    Parameters
    ----------
    n_keywords : int, default=5
        The most keywords a question.
    embedder : transformer, default=None
        Turns keywords into vectors. ``None`` means ``SentenceEmbedder()``.
    glove : str or path, default=None
        A GloVe text file to take the vectors from instead.
    model : str, default=None
        The language model's name on the server.
    base_url : str, default=None
        An OpenAI-compatible endpoint, such as ``"http://localhost:8080/v1"``.
    max_concurrency : int, default=4
        The most requests at once.
    timeout : float, default=120
        Seconds to wait for a reply.
    cache_dir : str or path, default=None
        A folder that keeps the model's valid replies from one run to the next.
    progress : bool, default=True
        Show a progress bar once requests have run for two seconds.

    Attributes
    ----------
    mean_ : ndarray of shape (n_dimensions,)
        The mean training vector, which stands in for a question without usable keywords.
    fallback_rows_ : ndarray of int
        The training rows that it stood in for.

    Examples
    --------
    >>> from semgraph import KeywordEmbedder
    >>> texts = ["What is an anticipatory breach?", "What is a valid contract?"]
    >>> embedder = KeywordEmbedder().fit(texts)
    >>> embedder.keywords(texts)["keyword"].tolist()
    ['anticipatory breach', 'valid contract']
    >>> embedder.transform(texts).shape
    (2, 384)
    """

    _defaults: ClassVar[dict[str, Callable[[], BaseEstimator]]] = {"embedder": SentenceEmbedder}

    def __init__(
        self,
        n_keywords: int = 5,
        *,
        embedder: Any = None,
        glove: str | PathLike[str] | None = None,
        model: str | None = None,
        base_url: str | None = None,
        max_concurrency: int = 4,
        timeout: float = 120,
        cache_dir: str | PathLike[str] | None = None,
        progress: bool = True,
    ) -> None:
        self.n_keywords = n_keywords
        self.embedder = embedder
        self.glove = glove
        self.model = model
        self.base_url = base_url
        self.max_concurrency = max_concurrency
        self.timeout = timeout
        self.cache_dir = cache_dir
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn how common each word is, and the mean vector.

        Parameters
        ----------
        X : texts, or DataFrame
            Questions. A frame's columns, such as stem, options, answer and explanation, are
            joined.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted embedder.
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit and embed, asking for each question's keywords once.

        Parameters
        ----------
        X : texts, or DataFrame
            Questions.
        y : None
            Ignored.

        Returns
        -------
        vectors : ndarray of shape (n_samples, n_dimensions), dtype=float32
            One a question.
        """
        self._check_parameters()
        texts = self._read(X)
        distinct = set(texts)
        self._frequencies = count_documents(distinct)
        self._n_texts = len(distinct)
        table = self._keywords(texts)
        if table["keyword"].isna().all():
            raise ValueError(
                f"model={self.model!r} gave no valid keywords for any question. The server may "
                "ignore JSON schemas. To see its replies, call logging.basicConfig(level='INFO')."
            )
        if self.glove is None:
            self.embedder_ = self._make("embedder").fit(table["keyword"].dropna().tolist())
        vectors, is_usable = self._embed(table, len(texts))
        if not is_usable.any():
            raise ValueError("No keyword of any question has a vector. Check glove or embedder.")
        self.mean_ = vectors[is_usable].mean(axis=0)
        self.fallback_rows_ = np.flatnonzero(~is_usable)
        self._n_features_out = len(self.mean_)
        return self._fill(vectors, is_usable)

    def transform(self, X: Any) -> np.ndarray:
        """Embed questions. A warning names any that fall back to the training mean.

        Parameters
        ----------
        X : texts, or DataFrame
            Questions.

        Returns
        -------
        vectors : ndarray of shape (n_samples, n_dimensions), dtype=float32
            One a question.
        """
        check_is_fitted(self)
        texts = self._read(X)
        return self._fill(*self._embed(self._keywords(texts), len(texts)))

    def keywords(self, X: Any) -> pd.DataFrame:
        """Show each question's keywords.

        Parameters
        ----------
        X : texts, or DataFrame
            Questions.

        Returns
        -------
        keywords : DataFrame
            ``row`` (a position in ``X``), ``keyword``, ``weight`` and ``source``: ``"local"``,
            ``"model"``, ``"retry"`` for the stricter prompt, or ``"mean"``, with no keyword,
            where both prompts failed.
        """
        check_is_fitted(self)
        return self._keywords(self._read(X))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "mean_")

    def _check_parameters(self) -> None:
        check_count("n_keywords", self.n_keywords)
        check_count("max_concurrency", self.max_concurrency)
        check_number("timeout", self.timeout)
        if (self.model is None) != (self.base_url is None):
            raise ValueError(
                "Give both model and base_url to send texts to a language model, or neither. "
                "To choose the keywords' vectors, use embedder=SentenceEmbedder(...)."
            )
        if self.glove is not None and self.embedder is not None:
            raise ValueError("Give either glove or embedder, not both.")

    def _read(self, X: Any) -> list[str]:
        if len(getattr(X, "columns", [])) < 2:
            return check_texts(X)
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X.to_dict(as_series=False))
        # A language model is helped by the fields' names, which would be noise as keywords.
        return check_texts(join_columns(frame, with_names=self.model is not None))

    def _keywords(self, texts: list[str]) -> pd.DataFrame:
        distinct = list(dict.fromkeys(texts))
        if self.model is None or self.base_url is None:
            phrases = (
                key_phrases(t, self._frequencies, self._n_texts, self.n_keywords) for t in distinct
            )
            found = [(keywords, "local") for keywords in phrases]
        else:
            disk = None if self.cache_dir is None else DiskCache(self.cache_dir, "keywords")
            model = KeywordModel(self.model, self.base_url, self.n_keywords, self.timeout, disk)
            found = model.extract(distinct, self.max_concurrency, self.progress)
        by_text: dict[str, Any] = dict(zip(distinct, found, strict=True))
        records = [
            (row, *pair, by_text[text][1])
            for row, text in enumerate(texts)
            for pair in by_text[text][0] or [(None, np.nan)]
        ]
        return pd.DataFrame(records, columns=["row", "keyword", "weight", "source"])

    def _embed(self, table: pd.DataFrame, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        """The weighted means over the keywords that have vectors, and which rows have any."""
        if (table := table.dropna()).empty:
            return np.zeros((n_rows, len(self.mean_)), np.float32), np.zeros(n_rows, bool)
        codes, phrases = pd.factorize(table["keyword"])
        if self.glove is None:
            vectors = to_dense(self.embedder_.transform(list(phrases)))
        else:
            vectors = glove_vectors(self.glove, list(phrases))
        vectors = np.asarray(vectors, np.float32)
        shares = (table["weight"] * vectors[codes].any(axis=1)).to_numpy(np.float32)
        weights = sparse.csr_array((shares, (table["row"], codes)), (n_rows, len(phrases)))
        totals = weights.sum(axis=1)
        return weights @ vectors / totals.clip(min=1e-12)[:, None], totals > 0

    def _fill(self, vectors: np.ndarray, is_usable: np.ndarray) -> np.ndarray:
        if (rows := np.flatnonzero(~is_usable)).size:
            warnings.warn(
                f"{rows.size} of {len(vectors)} questions have no usable keywords and got the "
                f"training mean: rows {rows[:20].tolist()}. See the keywords method.",
                stacklevel=4,
            )
            vectors[rows] = self.mean_
        return vectors

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = SentenceEmbedder().__sklearn_tags__().input_tags
        tags.transformer_tags.preserves_dtype = []
        return tags
