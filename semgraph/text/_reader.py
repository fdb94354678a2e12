"""The one step from texts or vectors to unit vectors."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from semgraph._core.arrays import join_blocks
from semgraph._core.state import Record, immutable
from semgraph.text._input import Questions, check_questions, holds_texts
from semgraph.text._question import QuestionEmbedder
from semgraph.text._sentence import SentenceEmbedder
from semgraph.text._vectors import Vectors, to_dense, unit_blocks, unit_rows

#: What ``embedder=None`` stands for.
DEFAULT_EMBEDDER = QuestionEmbedder

_ARRAY_CHECKS = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "order": "C",
    "ensure_all_finite": False,  # `unit_rows` finds these for free, and names the row
}


class Input(NamedTuple):
    """The rows of ``X`` as vectors, and their questions if they came as texts."""

    vectors: Vectors
    questions: Questions | None


@immutable
class VectorReader(Record):
    """Reads later rows as the fitted ones were read.

    ``embedder`` is fitted if those were texts. If they were vectors it is ``None``, and
    ``n_features`` and ``feature_names`` describe them.
    """

    embedder: Any
    width: int
    is_sparse: bool
    n_features: int | None = None
    feature_names: np.ndarray | None = None

    @classmethod
    def fit(cls, X: Any, y: Any, embedder: Any) -> tuple[Self, Input]:
        """A reader for rows like ``X``, and their unit vectors. Texts fit ``embedder``."""
        if holds_texts(X):
            return cls.fit_questions(check_questions(X), y, embedder, X)
        seen = BaseEstimator()  # scikit-learn notes the features on an estimator
        vectors = validate_data(seen, _without_na(X), **_ARRAY_CHECKS)
        width, names = vectors.shape[1], getattr(seen, "feature_names_in_", None)
        reader = cls(None, width, sparse.issparse(vectors), width, names)
        return reader, Input(unit_rows(vectors, X), None)

    @classmethod
    def fit_questions(
        cls, questions: Questions, y: Any, embedder: Any, source: Any = None
    ) -> tuple[Self, Input]:
        """`fit` on checked questions. An error names its row as ``source`` does."""
        vectors = check_array(_fit_transform(embedder, questions.whole(), y), **_ARRAY_CHECKS)
        reader = cls(embedder, vectors.shape[1], sparse.issparse(vectors))
        # Our embedders return a new array. Any other, a subclass too, may keep what it returns.
        is_ours = type(embedder) in (SentenceEmbedder, QuestionEmbedder)
        return reader, Input(unit_rows(vectors, source, overwrite=is_ours), questions)

    @property
    def learns_from_texts(self) -> bool:
        """Whether the embedder holds something of its texts, as TF-IDF holds their words."""
        is_fixed = isinstance(self.embedder, SentenceEmbedder | FrozenEstimator)
        return self.embedder is not None and not is_fixed

    def read(self, X: Any, estimator: Any) -> Input:
        """The unit vectors of ``X``, which was given to ``estimator``."""
        vectors, questions = self._read_unscaled(X, estimator)
        return Input(unit_rows(vectors, X), questions)

    def map(self, function: Callable[[Vectors], np.ndarray], X: Any, estimator: Any) -> np.ndarray:
        """``function`` of the unit vectors of ``X``, which it is given in blocks."""
        vectors, _ = self._read_unscaled(X, estimator)
        results = ((rows, function(block)) for rows, block in unit_blocks(vectors, X))
        return join_blocks(results, vectors.shape[0])

    def _read_unscaled(self, X: Any, estimator: Any) -> Input:
        name = type(estimator).__name__
        if holds_texts(X):
            questions = check_questions(X)
            embedder = estimator.embedder if self.embedder is None else self.embedder
            if embedder is None:
                raise ValueError(
                    f"X holds texts, but {name} was fitted on vectors and cannot know which "
                    "model made them. Pass vectors, or set embedder= to that model."
                )
            vectors = check_array(embedder.transform(questions.whole()), **_ARRAY_CHECKS)
        else:
            questions = None
            vectors = validate_data(estimator, _without_na(X), reset=False, **_ARRAY_CHECKS)
        if vectors.shape[1] != self.width:
            raise ValueError(
                f"X gives vectors of width {vectors.shape[1]}, but {name} was fitted on vectors "
                f"of width {self.width}.{self._width_advice}"
            )
        return Input(sparse.csr_array(vectors) if self.is_sparse else to_dense(vectors), questions)

    @property
    def _width_advice(self) -> str:
        if self.embedder is None:
            return ""
        return (
            f" Those came from a {type(self.embedder).__name__}. Pass texts, or fit with "
            "embedder= set to what made these vectors, such as SentenceEmbedder()."
        )


def _fit_transform(embedder: Any, texts: list[str], y: Any) -> Vectors:
    if hasattr(embedder, "fit_transform"):
        return embedder.fit_transform(texts, y)
    if not hasattr(embedder, "transform"):
        raise TypeError(
            "embedder must be a transformer, such as SentenceEmbedder('mpnet'); "
            f"got {embedder!r:.60}."
        )
    return embedder.fit(texts, y).transform(texts)


def _without_na(X: Any) -> Any:
    """``pd.NA`` would fail to convert, in no named row."""
    is_loose = isinstance(X, pd.DataFrame) and np.dtype(object) in set(X.dtypes)
    return X.mask(X.isna(), np.nan) if is_loose else X
