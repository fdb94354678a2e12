"""Converting files of formats 1 and 2. No other module knows their class or attribute names.

Such a file is a skops archive of the estimators' attributes, private ones included. Each of our
objects in it is handed to `upgrade` in place of its class, which may be gone. An estimator's
attributes become version 1 of its state, and from there it loads as any other.
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from inspect import signature
from os import PathLike
from pathlib import Path, PureWindowsPath
from pkgutil import resolve_name
from typing import Any

import numpy as np
import skops.io
from scipy import sparse

from semgraph._core.estimator import Estimator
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
    trusted = list(trusted)
    schema = json.loads(archive.read(_SCHEMA), object_hook=partial(_redirect, trusted))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, json.dumps(schema) if name == _SCHEMA else archive.read(name))
    found = skops.io.get_untrusted_types(data=buffer.getvalue())
    check_trusted(found, [*trusted, f"{__name__}.upgrade", f"{__name__}.upgrade_subclass"], path)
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


def upgrade_subclass(name: str, content: dict[str, Any]) -> dict[str, Any]:
    """Today's attributes for a user's subclass of the estimator ``name``, with its own kept."""
    base = upgrade(name, content)
    own = {
        key: value
        for key, value in content.items()
        if not key.startswith("_") and not hasattr(type(base), key)
    }
    return own | base.__getstate__()


def _redirect(trusted: list[str], node: dict[str, Any]) -> dict[str, Any]:
    """Turn skops's record of one of our objects, or of a path, into a call that upgrades it."""
    loader = node.get("__loader__")
    if loader == "PathNode":
        return node | _call_node(upgrade, node["__class__"], _string_node(node["content"]))
    if loader != "ObjectNode":
        return node
    if node["__module__"].startswith("semgraph."):
        return node | _call_node(upgrade, node["__class__"], node["content"])
    if (name := f"{node['__module__']}.{node['__class__']}") in trusted:
        ours = (base.__name__ for base in resolve_name(name).__mro__ if issubclass(base, Estimator))
        if base := next(filter(_CONVERTERS.__contains__, ours), None):
            return node | {"content": _call_node(upgrade_subclass, base, node["content"])}
    return node


def _call_node(function: Callable[..., Any], name: str, content: Any) -> dict[str, Any]:
    return {
        "__loader__": "ConstructorFromReduceNode",
        "__module__": __name__,
        "__class__": function.__name__,
        "content": _builtin_node("tuple", "TupleNode", [_string_node(name), content]),
    }


def _string_node(text: str) -> dict[str, Any]:
    return _builtin_node("str", "JsonNode", json.dumps(text)) | {"is_json": True}


def _builtin_node(kind: str, loader: str, content: Any) -> dict[str, Any]:
    return {"__class__": kind, "__module__": "builtins", "__loader__": loader, "content": content}


def _unpack_column(written: str, is_array: bool) -> Any:
    values = json.loads(written)
    return np.array(values, object) if is_array else values
