"""How the dataclasses that hold a fitted model are saved."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import sparse


@dataclass(eq=False, repr=False)
class State:
    """Saves its fields alone, so that a subclass may cache whatever it derives from them."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: _pack(getattr(self, field.name)) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: _unpack(value) for name, value in state.items()})


@dataclass(eq=False, repr=False)
class PackedColumn:
    """Ids or texts as one JSON string. skops would write a record for each."""

    json: str
    is_array: bool


@dataclass(eq=False, repr=False)
class PackedRows:
    """A CSR array as its parts. skops would spend most of a save on compressing it."""

    parts: tuple[np.ndarray, np.ndarray, np.ndarray]
    shape: tuple[int, int]


def _pack(value: Any) -> Any:
    if isinstance(value, sparse.csr_array):
        return PackedRows((value.data, value.indices, value.indptr), value.shape)
    is_array = isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1
    if (is_array or type(value) is list) and set(map(type, value)) <= {str, int, type(None)}:
        return PackedColumn(json.dumps(list(value)), is_array)
    return list(map(_pack, value)) if type(value) is list else value


def _unpack(value: Any) -> Any:
    """Files of format 1 hold nothing packed, and so pass through."""
    if isinstance(value, PackedRows):
        return sparse.csr_array(value.parts, value.shape)
    if isinstance(value, PackedColumn):
        values = json.loads(value.json)
        return np.array(values, object) if value.is_array else values
    return list(map(_unpack, value)) if type(value) is list else value
