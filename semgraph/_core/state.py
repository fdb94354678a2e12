"""Fitted values: immutable dataclasses that write and read their own plain state."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import (
    Any,
    ClassVar,
    Self,
    TypeAlias,
    TypeVar,
    cast,
    dataclass_transform,
    get_args,
    get_type_hints,
)

#: Plain data by name: numbers, strings, lists, dicts, arrays, CSR matrices and estimators.
#: The names are part of the file format. A `Record` takes them from its fields.
State: TypeAlias = dict[str, Any]

_Value = TypeVar("_Value")


@dataclass_transform(frozen_default=True, eq_default=False)
def immutable(cls: type[_Value]) -> type[_Value]:
    """A frozen dataclass that is compared by identity, as one that holds arrays must be.

    It may still keep what it derives, with ``functools.cached_property``.
    """
    return dataclass(frozen=True, eq=False, repr=False)(cls)


class Record:
    """Base class for an `immutable` value that saves each field under its name.

    Those names are part of the file format, so ``KEYS`` gives a renamed field its released key, or
    a field that is never saved ``None``. A field whose type has a ``from_state`` is saved as a
    state of its own, unless it is ``None``. ``PARTS`` names the reader where no type does.

    An estimator's whole fitted value also has a ``VERSION``. To change what a released one saves,
    raise that, and let ``from_state`` bring a state with a lower ``state["version"]`` up to date.
    """

    VERSION: ClassVar[int]
    KEYS: ClassVar[dict[str, str | None]] = {}
    PARTS: ClassVar[dict[str, Callable[[State], Any]]] = {}

    def to_state(self) -> State:
        state = {key: getattr(self, name) for name, key in self._saved().items()}
        return state | {k: state[k].to_state() for k in self._readers() if state[k] is not None}

    @classmethod
    def from_state(cls, state: State) -> Self:
        parts = {k: read(state[k]) for k, read in cls._readers().items() if state[k] is not None}
        return cls(**{name: parts.get(key, state[key]) for name, key in cls._saved().items()})

    @classmethod
    def _saved(cls) -> dict[str, str]:
        names = (field.name for field in fields(cast(Any, cls)))
        return {name: key for name in names if (key := cls.KEYS.get(name, name))}

    @classmethod
    @cache
    def _readers(cls) -> dict[str, Callable[[State], Any]]:
        hints, readers = get_type_hints(cls), {}
        for name, key in cls._saved().items():
            for kind in (hints[name], *get_args(hints[name])):  # the members of ``Part | None``
                if hasattr(kind, "from_state"):
                    readers[key] = kind.from_state
        return readers | cls.PARTS
