"""Libraries that only some users need."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import an optional library, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"This needs {error.name}, from semgraph's {extra!r} extra. "
            f'In a clone of semgraph, run: pip install ".[{extra}]"'
        ) from error
