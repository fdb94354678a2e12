"""Sentence embeddings as a scikit-learn transformer."""

import warnings
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from semgraph._core.estimator import Estimator, fitted_attribute
from semgraph.text._input import check_texts, tag_as_embedder
from semgraph.text.backends._embedding import Runtime, embed
from semgraph.text.backends._models import ModelSource, PinnedModel, find_source


class SentenceEmbedder(TransformerMixin, Estimator[PinnedModel]):
    """Turn texts into vectors with a pretrained language model.

    The model runs on this machine. It is downloaded and loaded on first use, and is not part
    of the estimator. Each distinct text is embedded once per process: all embedders share a
    cache of 512 MiB, so a grid search pays for its texts once.

    Parameters
    ----------
    model : str or path, default="minilm"
        One of the paper's encodings (``"minilm"``, ``"mpnet"``, ``"bert-cls"``,
        ``"bert-mean"``), ``"multilingual"``, the hub name of a sentence-transformers model, or
        a folder. On a CPU the five named models run on ONNX Runtime, without torch.
    revision : str, default=None
        A branch, tag or commit on the hub. By default, the copy already on this machine, or
        else the latest.
    precision : {"auto", "float32", "int8"}, default="float32"
        ``"int8"`` is faster and changes the vectors slightly. It is for the named models on a
        CPU; otherwise it warns and uses float32. ``"auto"`` is as in :class:`QuestionEmbedder`.
    device : str, default="auto"
        A torch device. ``"auto"`` takes CUDA if there is one, and the CPU otherwise.
    cache_dir : str or path, default=None
        A folder that keeps vectors from one run to the next. It holds no text, and several
        processes may use it at once.
    n_jobs : int, default=1
        joblib workers to share the texts between, such as those of a Dask cluster. On one
        machine leave it, since one process already uses all cores.
    progress : bool, default=True
        Show a progress bar once a call has run for two seconds.

    Attributes
    ----------
    revision_ : str
        The hub commit, or a digest of the folder. A fitted embedder keeps to these weights.

    See Also
    --------
    QuestionEmbedder : The default, which also reads markup, formulas and other languages.

    Examples
    --------
    >>> from semgraph import SentenceEmbedder
    >>> texts = ["What do mitochondria do?", "How do cells get energy?", "Who was Napoleon?"]
    >>> cell, energy, emperor = SentenceEmbedder().fit_transform(texts)
    >>> cell.shape
    (384,)
    >>> bool(cell @ energy > cell @ emperor)
    True
    """

    _fitted_type = PinnedModel
    _prefix = "sentenceembedder"

    revision_ = fitted_attribute("revision")

    def __init__(
        self,
        model: str | PathLike[str] = "minilm",
        *,
        revision: str | None = None,
        precision: str = "float32",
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
        """Check the texts and pin the model's revision. Nothing is learnt from the texts.

        Parameters
        ----------
        X : texts, or DataFrame with the columns ``text`` and ``options``
            Texts.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The embedder.
        """
        check_texts(X)
        Runtime.of(self)
        self._fitted = PinnedModel.find(self.model, self.revision)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Embed texts. Those longer than the model's limit are truncated, with a warning.

        Parameters
        ----------
        X : texts, or DataFrame with the columns ``text`` and ``options``
            Texts.

        Returns
        -------
        vectors : ndarray of shape (n_texts, n_dimensions), dtype=float32
            The model's vectors, as ``SentenceTransformer.encode`` gives them.
        """
        texts = check_texts(X)
        vectors, is_truncated = embed(texts, self._source(), Runtime.of(self))
        truncated = np.flatnonzero(is_truncated)
        if truncated.size:
            warnings.warn(
                f"{truncated.size} of {len(texts)} texts are longer than model={self.model!r} "
                f"can read and were truncated; the first is row {truncated[0]}.",
                stacklevel=3,
            )
        return vectors

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the dimensions from ``sentenceembedder0``, or from ``questionembedder0``.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str
            One name per dimension.
        """
        return np.array([f"{self._prefix}{i}" for i in range(self._width())], dtype=object)

    def _width(self) -> int:
        return embed(["any text"], self._source(), Runtime.of(self))[0].shape[1]

    def _source(self) -> ModelSource:
        return find_source(self.model, self.revision, vars(self).get("_fitted"))

    def __sklearn_tags__(self) -> Tags:
        tags = tag_as_embedder(super().__sklearn_tags__())
        tags.requires_fit = False
        return tags
