"""From a model to JSON, with its arrays and other people's objects in files beside that.

Numbers, strings and lists are written as they are. Anything else is a JSON object whose ``kind``
says how to read it.
"""

import io
import zipfile
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.metadata_routing import MetadataRequest

import semgraph
from semgraph._core.estimator import Estimator
from semgraph._core.extras import require
from semgraph.evaluation._label_scorer import LabelScorer
from semgraph.evaluation._metrics import TargetScorer
from semgraph.persistence._foreign import take_out

PLAIN_TYPES = {type(None), bool, int, float, str}
#: Where scikit-learn keeps what ``set_output`` and ``set_fit_request`` were told, by our names.
SETTINGS = {"output": "_sklearn_output_config", "requests": "_metadata_request"}


class Writer:
    """Adds to ``archive`` the files that the values it writes refer to."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def write(self, value: Any) -> Any:
        """``value`` as something that `json` can write."""
        kind = type(value)
        if kind in PLAIN_TYPES:
            return value
        if kind is list:
            return value if set(map(type, value)) <= PLAIN_TYPES else list(map(self.write, value))
        if kind in (tuple, set):
            return {"kind": kind.__name__, "items": self.write(list(value))}
        if kind is range:
            return self._record("range", start=value.start, stop=value.stop, step=value.step)
        if kind is dict:
            return self._record("dict", keys=list(value), values=list(value.values()))
        if kind is np.ndarray:
            return self._array(value)
        if isinstance(value, np.generic):
            return self._record("scalar", value=value.item(), dtype=value.dtype.str)
        if kind in (sparse.csr_array, sparse.csr_matrix):
            parts = [value.data, value.indices, value.indptr]
            return self._record(kind.__name__, parts=parts, shape=list(value.shape))
        if isinstance(value, pd.Series | pd.DataFrame):
            return self._table(value)
        if isinstance(value, pd.Index):
            return self._record("index", items=_index_values(value), name=value.name)
        if _is_column(value):
            return self._array(np.asarray(value, object))
        if value is pd.NA:
            return self._record("missing")
        if isinstance(value, PurePath):
            return self._record("path", path=value.as_posix())
        if isinstance(value, MetadataRequest):
            return self._requests(value)
        if isinstance(value, LabelScorer):
            return self._record("label scorer", scoring=value.scoring)
        if isinstance(value, TargetScorer):
            return self._record("scorer", target=value.target, metric=value.metric, sign=value.sign)
        return self._estimator(value) if _is_public_estimator(value) else self._foreign(value)

    def _record(self, kind: str, /, **fields: Any) -> dict[str, Any]:
        return {"kind": kind} | {name: self.write(field) for name, field in fields.items()}

    def _new_name(self, suffix: str) -> str:
        return f"{len(self.archive.filelist)}{suffix}"

    def _array(self, array: np.ndarray) -> dict[str, Any]:
        if array.dtype.hasobject:
            return self._record("objects", items=array.ravel().tolist(), shape=list(array.shape))
        name = self._new_name(".npy")
        with self.archive.open(name, "w", force_zip64=True) as file:
            np.save(file, array, allow_pickle=False)
        return self._record("array", file=name)

    def _table(self, table: pd.Series | pd.DataFrame) -> dict[str, Any]:
        """As lists and arrays, which any version of pandas reads."""
        frame = table.to_frame(table.name) if isinstance(table, pd.Series) else table
        columns = [
            column.to_numpy()
            if column.to_numpy().dtype.kind in "biuf"
            else column.astype(object).where(column.notna(), None).tolist()
            for _, column in frame.items()
        ]
        return self._record(
            "table",
            index=_index_values(table.index),
            index_name=table.index.name,
            names=list(frame),
            columns=columns,
            is_series=table.ndim == 1,
        )

    def _requests(self, request: MetadataRequest) -> dict[str, Any]:
        """The owner is only shown in messages, and as an estimator it would hold this again."""
        owner = request.owner if isinstance(request.owner, str) else type(request.owner).__name__
        methods = {name: part.requests for name, part in vars(request).items() if name != "owner"}
        return self._record("requests", owner=owner, methods=methods)

    def _estimator(self, estimator: Estimator[Any]) -> dict[str, Any]:
        attributes = estimator.__getstate__()
        return self._record(
            "estimator",
            name=type(estimator).__name__,
            parameters=estimator.get_params(deep=False),
            state=attributes.get("_fitted"),
            settings={ours: attributes[s] for ours, s in SETTINGS.items() if s in attributes},
        )

    def _foreign(self, value: Any) -> dict[str, Any]:
        skops = require("skops.io")  # slow to import, and most models are ours throughout
        shell, parts = take_out(value, _is_written_here)
        name, buffer = self._new_name(".skops"), io.BytesIO()
        skops.dump(shell, buffer)
        self.archive.writestr(name, buffer.getvalue())
        return self._record("skops", file=name, parts=parts)


def _index_values(index: pd.Index) -> range | list[Any]:
    """A default index must stay one, since it says that a Series is a list and not a mapping."""
    if isinstance(index, pd.RangeIndex):
        return range(index.start, index.stop, index.step)
    return index.tolist()


def _is_column(value: Any) -> bool:
    """Whether ``value`` is an array of pandas or a Series of polars, which skops cannot store."""
    is_polars = type(value).__module__.startswith("polars.series")
    return is_polars or isinstance(value, pd.api.extensions.ExtensionArray)


def _is_public_estimator(value: Any) -> bool:
    kind = type(value)
    return issubclass(kind, Estimator) and getattr(semgraph, kind.__name__, None) is kind


def _is_written_here(value: Any) -> bool:
    """Whether skops would fail on ``value``, or tie the file to a system or a private name."""
    kinds = (
        PurePath,
        MetadataRequest,
        LabelScorer,
        TargetScorer,
        pd.Series,
        pd.DataFrame,
        pd.Index,
    )
    is_data = isinstance(value, kinds) or value is pd.NA or _is_column(value)
    return is_data or _is_public_estimator(value)
