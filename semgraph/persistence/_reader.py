"""From what `Writer` wrote back to a model."""

import zipfile
from collections.abc import Sequence
from functools import cached_property
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.metadata_routing import MetadataRequest

import semgraph
from semgraph._core.estimator import Estimator
from semgraph._core.extras import require
from semgraph._core.state import State
from semgraph.evaluation._label_scorer import LabelScorer
from semgraph.evaluation._metrics import TargetScorer
from semgraph.persistence._foreign import put_back
from semgraph.persistence._writer import PLAIN_TYPES, SETTINGS


class Reader:
    """Rebuilds values whose files are in ``archive``. Check `foreign_types` before reading."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.builders: dict[str, Any] = {
            "tuple": lambda items: tuple(items),
            "set": lambda items: set(items),
            "range": lambda start, stop, step: range(start, stop, step),
            "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
            "array": self._array,
            "objects": lambda items, shape: np.fromiter(items, object, len(items)).reshape(shape),
            "scalar": lambda value, dtype: np.array(value, dtype)[()],
            "csr_array": lambda parts, shape: sparse.csr_array(tuple(parts), tuple(shape)),
            "csr_matrix": lambda parts, shape: sparse.csr_matrix(tuple(parts), tuple(shape)),
            "table": build_table,
            "index": lambda items, name: pd.Index(items, name=name),
            "missing": lambda: pd.NA,
            "path": lambda path: Path(path),
            "requests": _build_requests,
            "scorer": TargetScorer,
            "label scorer": LabelScorer,
            "estimator": build_estimator,
            "skops": self._foreign,
        }

    @cached_property
    def foreign_types(self) -> list[str]:
        """The types in the archive that skops does not trust by itself."""
        if not (files := [name for name in self.archive.namelist() if name.endswith(".skops")]):
            return []
        skops = require("skops.io")
        found = (skops.get_untrusted_types(data=self.archive.read(file)) for file in files)
        return sorted(set().union(*found))

    def read(self, written: Any) -> Any:
        """The value that was ``written``."""
        if isinstance(written, list):
            is_plain = set(map(type, written)) <= PLAIN_TYPES
            return written if is_plain else list(map(self.read, written))
        if not isinstance(written, dict):
            return written
        fields = {name: self.read(field) for name, field in written.items() if name != "kind"}
        return self.builders[written["kind"]](**fields)

    def _array(self, file: str) -> np.ndarray:
        with self.archive.open(file) as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)

    def _foreign(self, file: str, parts: list[Any]) -> Any:
        skops = require("skops.io")
        return put_back(skops.loads(self.archive.read(file), trusted=self.foreign_types), parts)


def estimator_class(name: str) -> type[Estimator[Any]]:
    """The public estimator of that name."""
    found = getattr(semgraph, name) if name in semgraph.__all__ else None
    if not (isinstance(found, type) and issubclass(found, Estimator)):
        raise ValueError(f"This release has no estimator called {name!r}. Upgrade semgraph.")
    return found


def build_estimator(
    name: str, parameters: dict[str, Any], state: State | None, settings: dict[str, Any]
) -> Estimator[Any]:
    """A public estimator. A parameter that is newer than the file gets its default."""
    kind = estimator_class(name)
    if unknown := sorted(set(parameters) - set(signature(kind).parameters)):
        raise ValueError(
            f"This release's {name} has no parameter {unknown[0]!r}. Upgrade semgraph."
        )
    estimator = kind(**parameters)
    attributes = {SETTINGS[ours]: setting for ours, setting in settings.items()}
    estimator.__setstate__(attributes if state is None else attributes | {"_fitted": state})
    return estimator


def build_table(
    index: Sequence[Any], index_name: Any, names: list[Any], columns: list[Any], is_series: bool
) -> pd.Series | pd.DataFrame:
    """A Series or DataFrame from lists and arrays."""
    frame = pd.DataFrame(dict(enumerate(columns)), pd.Index(index, name=index_name))
    frame = frame.set_axis(names, axis=1)
    return frame.iloc[:, 0] if is_series else frame


def _build_requests(owner: str, methods: dict[str, dict[str, Any]]) -> MetadataRequest:
    request = MetadataRequest(owner=owner)
    for method, aliases in methods.items():
        for parameter, alias in aliases.items():
            getattr(request, method).add_request(param=parameter, alias=alias)
    return request
