"""Public names that load on first use, so that a program imports only the libraries it needs."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(package: str, modules: dict[str, list[str]]) -> Callable[[str], Any]:
    """A module ``__getattr__`` for the submodules of ``package`` and the names that they hold."""

    def load(name: str) -> Any:
        for module, names in modules.items():
            if name == module:
                return import_module(f"{package}.{module}")
            if name in names:
                return getattr(import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load
