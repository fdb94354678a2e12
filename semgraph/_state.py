"""How the dataclasses that hold a fitted model are saved."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np


@dataclass(eq=False, repr=False)
class Packed:
    """A column of ids or texts as one JSON string. skops would write a record a value."""

    json: str
    is_array: bool


def pack(value: Any) -> Any:
    """`Packed` for a list or object array of strings, integers and ``None``; else the value."""
    is_array = isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1
    if (is_array or type(value) is list) and set(map(type, value)) <= {str, int, type(None)}:
        return Packed(json.dumps(list(value)), is_array)
    return [pack(column) for column in value] if type(value) is list else value


def unpack(value: Any) -> Any:
    """Undo `pack`. Files of format 1 hold nothing packed, and so pass through."""
    if isinstance(value, Packed):
        values = json.loads(value.json)
        return np.array(values, object) if value.is_array else values
    return [unpack(column) for column in value] if type(value) is list else value


@dataclass(eq=False, repr=False)
class State:
    """Saves its fields alone, so that a subclass may cache whatever it derives from them."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: pack(getattr(self, field.name)) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: unpack(value) for name, value in state.items()})
