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

from semgraph._core.estimator import Estimator, fitted_attribute
from semgraph._core.parameters import check_count, check_number
from semgraph._core.state import Record, immutable
from semgraph.text._input import check_texts, join_columns, tag_as_embedder
from semgraph.text._languages import choose_model
from semgraph.text._sentence import SentenceEmbedder
from semgraph.text._vectors import to_dense
from semgraph.text.backends._cache import DiskCache
from semgraph.text.keywords._glove import glove_vectors
from semgraph.text.keywords._language_model import KeywordModel
from semgraph.text.keywords._phrases import WordCounts, key_phrases


@immutable
class FittedKeywords(Record):
    """How common each word is, what embeds keywords unless GloVe does, and the fallback."""

    VERSION: ClassVar[int] = 1

    words: WordCounts
    embedder: Any
    mean: np.ndarray
    fallback_rows: np.ndarray


class KeywordEmbedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator[FittedKeywords]):
    """Embed a question as the weighted mean of its keywords' vectors.

    By default keywords are found on this machine, as the phrases with the highest TF-IDF. Given
    ``model`` and ``base_url``, **the texts are sent to that server**, as in the EduSheaf paper.
    Its key is read from the environment variable ``SEMGRAPH_API_KEY``, and is never stored.

    Parameters
    ----------
    n_keywords : int, default=5
        The most keywords per question.
    embedder : transformer, default=None
        Turns keywords into vectors. ``None`` means a :class:`SentenceEmbedder` on the model
        that ``QuestionEmbedder(model="auto")`` would choose.
    glove : str or path, default=None
        A GloVe text file to take the vectors from instead.
    model : str, default=None
        The language model's name on the server.
    base_url : str, default=None
        An OpenAI-compatible endpoint, such as ``"http://localhost:8080/v1"``.
    max_concurrency : int, default=4
        The most requests at once.
    timeout : float, default=120
        Seconds to wait for a reply, and for a server that limits its rate to let a request in.
    cache_dir : str or path, default=None
        A folder that keeps the model's valid replies from one run to the next.
    progress : bool, default=True
        Show a progress bar once requests have run for two seconds.

    Attributes
    ----------
    embedder_ : transformer
        The fitted embedder of keywords, unless ``glove`` is given.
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

    _fitted_type = FittedKeywords
    _defaults: ClassVar[dict[str, Callable[[], BaseEstimator]]] = {"embedder": SentenceEmbedder}

    embedder_ = fitted_attribute("embedder", optional=True)
    mean_ = fitted_attribute("mean")
    fallback_rows_ = fitted_attribute("fallback_rows")
    _n_features_out = fitted_attribute("mean.size")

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
            One per question.
        """
        self._check_parameters()
        texts = self._read(X)
        words = WordCounts.fit(texts)
        table = self._find_keywords(texts, words).dropna()
        if table.empty:
            raise ValueError(
                f"model={self.model!r} gave no valid keywords for any question. The server may "
                "ignore JSON schemas. To see its replies, call logging.basicConfig(level='INFO')."
            )
        embedder = self._fit_embedder(table["keyword"].tolist(), texts)
        vectors, is_usable = _weighted_means(table, len(texts), embedder, self.glove)
        if not is_usable.any():
            raise ValueError("No keyword of any question has a vector. Check glove or embedder.")
        mean = vectors[is_usable].mean(axis=0)
        vectors = _fall_back(vectors, is_usable, mean)
        self._fitted = FittedKeywords(words, embedder, mean, np.flatnonzero(~is_usable))
        return vectors

    def transform(self, X: Any) -> np.ndarray:
        """Embed questions. A warning names any that fall back to the training mean.

        Parameters
        ----------
        X : texts, or DataFrame
            Questions.

        Returns
        -------
        vectors : ndarray of shape (n_samples, n_dimensions), dtype=float32
            One per question.
        """
        fitted = self._fitted
        texts = self._read(X)
        table = self._find_keywords(texts, fitted.words).dropna()
        if table.empty:
            vectors = np.empty((len(texts), len(fitted.mean)), np.float32)
            return _fall_back(vectors, np.zeros(len(texts), bool), fitted.mean)
        vectors, is_usable = _weighted_means(table, len(texts), fitted.embedder, self.glove)
        return _fall_back(vectors, is_usable, fitted.mean)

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
        words = self._fitted.words
        return self._find_keywords(self._read(X), words)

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

    def _fit_embedder(self, keywords: list[str], texts: list[str]) -> Any:
        if self.glove is not None:
            return None
        if self.embedder is None:
            return SentenceEmbedder(choose_model(texts)).fit(keywords)
        return self._make("embedder").fit(keywords)

    def _read(self, X: Any) -> list[str]:
        columns = set(getattr(X, "columns", []))
        if len(columns) < 2 or columns == {"text", "options"}:
            return check_texts(X)
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X.to_dict(as_series=False))
        # A language model is helped by the fields' names, which would be noise as keywords.
        return check_texts(join_columns(frame, with_names=self.model is not None))

    def _find_keywords(self, texts: list[str], words: WordCounts) -> pd.DataFrame:
        distinct = list(dict.fromkeys(texts))
        if self.model is None or self.base_url is None:
            found = [(key_phrases(text, words, self.n_keywords), "local") for text in distinct]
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

    def __sklearn_tags__(self) -> Tags:
        return tag_as_embedder(super().__sklearn_tags__())


def _weighted_means(
    table: pd.DataFrame, n_rows: int, embedder: Any, glove: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's mean over those of its keywords that have vectors, and whether it has any."""
    codes, phrases = pd.factorize(table["keyword"])
    if embedder is None:
        vectors = glove_vectors(glove, list(phrases))
    else:
        vectors = np.asarray(to_dense(embedder.transform(list(phrases))), np.float32)
    shares = (table["weight"] * vectors[codes].any(axis=1)).to_numpy(np.float32)
    weights = sparse.csr_array((shares, (table["row"], codes)), (n_rows, len(phrases)))
    totals = weights.sum(axis=1)
    return weights @ vectors / totals.clip(min=1e-12)[:, None], totals > 0


def _fall_back(vectors: np.ndarray, is_usable: np.ndarray, mean: np.ndarray) -> np.ndarray:
    if (rows := np.flatnonzero(~is_usable)).size:
        warnings.warn(
            f"{rows.size} of {len(vectors)} questions have no usable keywords and got the "
            f"training mean: rows {rows[:20].tolist()}. See the keywords method.",
            stacklevel=4,
        )
        vectors[rows] = mean
    return vectors
