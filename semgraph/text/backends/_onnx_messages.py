"""ONNX's messages. Importing its package would take a fifth of a new process's first answer."""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

import numpy as np


def _load_messages() -> Any:
    """Only the module that protobuf generated, which imports nothing else of the package."""
    package: Any = find_spec("onnx")
    spec: Any = PathFinder.find_spec("onnx.onnx_ml_pb2", package.submodule_search_locations)
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


onnx = _load_messages()
_ELEMENTS = {"float32": "FLOAT", "int64": "INT64", "int8": "INT8", "uint8": "UINT8"}
_ATTRIBUTES = {int: ("INT", "i"), float: ("FLOAT", "f"), list: ("INTS", "ints")}


def attribute(name: str, value: int | float | list[int]) -> Any:
    kind, field = _ATTRIBUTES[type(value)]
    return onnx.AttributeProto(name=name, type=kind, **{field: value})


def tensor(name: str, array: np.ndarray, is_external: bool) -> Any:
    """The values of an external one are given to the runtime under its name."""
    about = {"name": name, "data_type": getattr(onnx.TensorProto, _ELEMENTS[array.dtype.name])}
    if not is_external:
        return onnx.TensorProto(**about, dims=array.shape, raw_data=array.tobytes())
    place = [{"key": "location", "value": name}]
    return onnx.TensorProto(
        **about, dims=array.shape, data_location="EXTERNAL", external_data=place
    )


def floats(name: str) -> Any:
    """An input or an output of any shape."""
    return onnx.ValueInfoProto(
        name=name, type={"tensor_type": {"elem_type": onnx.TensorProto.FLOAT}}
    )
