"""Libraries that only some users need, and that a light installation lacks."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import requires
from importlib.util import find_spec
from typing import Any


@contextmanager
def needing(extra: str | None = None) -> Iterator[None]:
    """Say how to install a missing library: with an ``extra``, or else with all of semgraph."""
    try:
        yield
    except ModuleNotFoundError as error:
        if not error.name or error.name.partition(".")[0] == "semgraph":
            raise  # it has been explained already, or is no library
        source = f"semgraph's {extra!r} extra" if extra else "a full installation of semgraph"
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        targets = " ".join(f'"{target}"' for target in _targets(extra))
        raise ModuleNotFoundError(
            f"This needs {error.name}, from {source}. In a clone of semgraph, run: "
            f"{python} -m pip install {targets}"
        ) from error


def _targets(extra: str | None) -> list[str]:
    """A light installation gets only the extra's libraries, since semgraph would bring torch."""
    if extra is None:
        return ["."]
    if find_spec("torch"):
        return [f".[{extra}]"]
    lines = (line.partition(";") for line in requires("semgraph") or [])
    return [name.strip() for name, _, marker in lines if extra in marker]


def require(module: str, extra: str | None = None) -> Any:
    """Import such a library."""
    with needing(extra):
        return import_module(module)
