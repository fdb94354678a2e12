"""Converting files of formats 1 and 2. No other module knows their class or attribute names.

Such a file is a skops archive of the estimators' attributes, private ones included. Each of our
objects in it is handed to `upgrade` in place of its class, which may be gone. An estimator's
attributes become version 1 of its state, and from there it loads as any other.
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterable
from inspect import signature
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import skops.io
from scipy import sparse

from semgraph._core.state import State
from semgraph.evaluation._metrics import TargetScorer
from semgraph.persistence._legacy import _community, _graph, _sequence, _signed, _text
from semgraph.persistence._reader import build_estimator, build_table, estimator_class
from semgraph.persistence._trust import check_trusted
from semgraph.persistence._writer import SETTINGS

#: Estimator's name → from its attributes to its state.
_CONVERTERS: dict[str, Callable[[dict[str, Any]], State]] = {
    name: convert
    for task in (_text, _graph, _community, _sequence, _signed)
    for name, convert in task.CONVERTERS.items()
}
#: Class's name → from its attributes to the value that it stood for. Any other is left a dict.
_VALUES: dict[str, Callable[..., Any]] = {
    "PackedRows": lambda parts, shape: sparse.csr_array(parts, shape),
    "PackedColumn": lambda **packed: _unpack_column(packed["json"], packed["is_array"]),
    "PlainTable": build_table,
    "TargetScorer": TargetScorer,
}
_SCHEMA = "schema.json"


def load_legacy(archive: zipfile.ZipFile, trusted: Iterable[str], path: str | PathLike[str]) -> Any:
    """The model in an archive of format 1 or 2."""
    schema = json.loads(archive.read(_SCHEMA), object_hook=_redirect)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, json.dumps(schema) if name == _SCHEMA else archive.read(name))
    found = skops.io.get_untrusted_types(data=buffer.getvalue())
    check_trusted(found, [*trusted, f"{__name__}.{upgrade.__name__}"], path)
    return skops.io.loads(buffer.getvalue(), trusted=found)


def upgrade(name: str, content: Any) -> Any:
    """What an object of the class ``name`` is today. Those inside it are upgraded already."""
    if name.endswith("Path"):
        return Path(PureWindowsPath(content).as_posix() if name == "WindowsPath" else content)
    if name not in _CONVERTERS:
        return _VALUES.get(name, dict)(**content)
    known = signature(estimator_class(name)).parameters
    parameters = {key: value for key, value in content.items() if key in known}
    settings = {ours: content[theirs] for ours, theirs in SETTINGS.items() if theirs in content}
    is_fitted = any(key.endswith("_") or key == "_catalogue" for key in content)
    state = {"version": 1, **_CONVERTERS[name](content)} if is_fitted else None
    return build_estimator(name, parameters, state, settings)


def _redirect(node: dict[str, Any]) -> dict[str, Any]:
    """Turn skops's record of one of our objects, or of a path, into a call of `upgrade`."""
    loader = node.get("__loader__")
    if loader == "PathNode":
        content = _string_node(node["content"])
    elif loader == "ObjectNode" and node["__module__"].startswith("semgraph."):
        content = node["content"]
    else:
        return node
    arguments = [_string_node(node["__class__"]), content]
    return node | {
        "__loader__": "ConstructorFromReduceNode",
        "__module__": __name__,
        "__class__": upgrade.__name__,
        "content": _builtin_node("tuple", "TupleNode", arguments),
    }


def _string_node(text: str) -> dict[str, Any]:
    return _builtin_node("str", "JsonNode", json.dumps(text)) | {"is_json": True}


def _builtin_node(kind: str, loader: str, content: Any) -> dict[str, Any]:
    return {"__class__": kind, "__module__": "builtins", "__loader__": loader, "content": content}


def _unpack_column(written: str, is_array: bool) -> Any:
    values = json.loads(written)
    return np.array(values, object) if is_array else values
