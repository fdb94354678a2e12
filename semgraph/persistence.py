"""Saving fitted models to files that hold no code."""

import io
import json
import os
import shutil
import zipfile
from collections.abc import Iterable
from dataclasses import is_dataclass
from importlib import metadata
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

import skops.io
from sklearn.base import BaseEstimator

#: Raise this, and migrate in `load`, whenever a saved class or attribute changes.
FORMAT_VERSION = 2
_HEADER = "semgraph.json"

# What common pipelines hold and skops does not trust by itself. None of it runs code, but
# compiled code follows the indices in trees and sparse matrices unchecked.
_DATA_TYPES = {
    "hdbscan.hdbscan_.HDBSCAN",
    "joblib.memory.Memory",
    "numpy.dtype",
    "pathlib.PosixPath",
    "pathlib.WindowsPath",
    "pathlib._local.PosixPath",
    "pathlib._local.WindowsPath",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._scorer._CurveScorer",
    "sklearn.metrics._scorer._MultimetricScorer",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
}
# A fitted search refers to its splitter and its metric, which only compute on arrays.
_SEARCH_MODULES = {
    "sklearn.metrics._classification",
    "sklearn.metrics._ranking",
    "sklearn.metrics._regression",
    "sklearn.model_selection._split",
}


def save(model: BaseEstimator, path: str | PathLike[str]) -> None:
    """Write an estimator, or a pipeline of them, to one file.

    The file appears whole or not at all, so a crash leaves the previous one. It holds the
    bank's texts and vectors, and the language model's name and revision but not its weights.

    Parameters
    ----------
    model : estimator
        What to save.
    path : str or path
        Where to write. Its folder must exist.

    Examples
    --------
    >>> import tempfile
    >>> from semgraph import LeidenClassifier, load, save
    >>> clf = LeidenClassifier().fit([[1, 0], [0, 1]], ["algebra", "poetry"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(clf, f"{folder}/bank.semgraph")
    ...     load(f"{folder}/bank.semgraph").predict([[0.9, 0.2]])
    array(['algebra'], dtype=object)
    """
    if not isinstance(model, BaseEstimator):
        raise TypeError(f"Call save(model, path) with an estimator first; got {model!r:.60}.")
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder {target.parent} does not exist.")
    header = {"format": FORMAT_VERSION, "semgraph": metadata.version("semgraph")}
    draft = target.with_name(f".{target.name}.{uuid4().hex}.tmp")
    try:
        with draft.open("x+b") as file:
            if target.exists():
                shutil.copymode(target, draft)
            skops.io.dump(model, file)
            with zipfile.ZipFile(file, "a") as archive:
                archive.writestr(_HEADER, json.dumps(header))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | PathLike[str], *, trusted: Iterable[str] = ()) -> Any:
    """Read what :func:`save` wrote, without running any code from the file.

    Parameters
    ----------
    path : str or path
        The file.
    trusted : list of str, default=()
        Full names of further types that the file may hold, such as a pipeline step of your
        own. The error for a file with such types lists them.

    Returns
    -------
    model : estimator
        The model as it was saved, ready to predict or to go on learning.

    Examples
    --------
    >>> import tempfile
    >>> from semgraph import LeidenClustering, load, save
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(LeidenClustering(resolution=2), f"{folder}/model.semgraph")
    ...     load(f"{folder}/model.semgraph")
    LeidenClustering(resolution=2)
    """
    data = Path(path).expanduser().read_bytes()
    _check_archive(data, path)
    found = skops.io.get_untrusted_types(data=data)
    if unknown := sorted({name for name in found if not _is_known(name)} - set(trusted)):
        raise ValueError(
            f"{path} holds types that could run code: {unknown}. If you trust where it came "
            f"from, call load(path, trusted={unknown})."
        )
    return skops.io.loads(data, trusted=found)


def _check_archive(data: bytes, path: str | PathLike[str]) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            header = json.loads(archive.read(_HEADER))
            version, damaged = int(header["format"]), archive.testzip()
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} was not written by semgraph.save, or is truncated or damaged."
        ) from error
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, from the newer semgraph "
            f"{header.get('semgraph')}; this release reads up to version {FORMAT_VERSION}. "
            "Upgrade semgraph."
        )
    if damaged:
        raise ValueError(f"{path} is damaged: its part {damaged} fails its checksum.")


def _is_known(name: str) -> bool:
    """Whether ``name`` is plain data, part of a search, or a semgraph estimator or its state."""
    module = name.rpartition(".")[0]
    if not module.startswith("semgraph.") and module not in _SEARCH_MODULES:
        return name in _DATA_TYPES
    try:
        found = resolve_name(name)
    except (AttributeError, ImportError, ValueError):
        return False
    if getattr(found, "__module__", None) != module:  # the module has merely imported it
        return False
    is_state = isinstance(found, type) and (issubclass(found, BaseEstimator) or is_dataclass(found))
    return is_state or module in _SEARCH_MODULES
