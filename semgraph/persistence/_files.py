"""A model's file: a zip archive of one JSON document and the arrays that it names."""

import io
import json
import zipfile
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator

import semgraph
from semgraph._core.extras import needing
from semgraph._core.files import atomic_write
from semgraph.persistence._reader import Reader
from semgraph.persistence._trust import check_trusted
from semgraph.persistence._writer import Writer

#: The layout of the archive. What an estimator keeps has a version of its own, in its state.
FORMAT_VERSION = 3
_HEADER = "semgraph.json"
_MODEL = "model.json"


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
    header = {"format": FORMAT_VERSION, "semgraph": semgraph.__version__}
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_HEADER, json.dumps(header))
        archive.writestr(_MODEL, json.dumps(Writer(archive).write(model)))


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
    archive, version = _open(path)
    if version < FORMAT_VERSION:
        with needing():
            from semgraph.persistence._legacy import load_legacy

        return load_legacy(archive, trusted, path)
    reader = Reader(archive)
    check_trusted(reader.foreign_types, trusted, path)
    try:
        return reader.read(json.loads(archive.read(_MODEL)))
    except KeyError as error:
        raise ValueError(f"{path} is damaged: its model lacks the part {error}.") from error


def _open(path: str | PathLike[str]) -> tuple[zipfile.ZipFile, int]:
    """The archive and its format, once it is known to be whole and not from a later release."""
    data = Path(path).expanduser().read_bytes()
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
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
    return archive, version
