"""Fitted values whose state is simply their fields."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, ClassVar, Self, cast

from semgraph._core.state import State


class Record:
    """Base class for an `immutable` value that saves each field under its name.

    Those names are part of the file format, so ``KEYS`` gives a renamed field its released key, or
    a field that is never saved ``None``. ``PARTS`` has the keys whose values, unless ``None``, have
    states of their own, each with the function that reads one.
    """

    KEYS: ClassVar[dict[str, str | None]] = {}
    PARTS: ClassVar[dict[str, Callable[[State], Any]]] = {}

    def to_state(self) -> State:
        state = {key: getattr(self, name) for name, key in self._saved().items()}
        return state | {key: state[key].to_state() for key in self.PARTS if state[key] is not None}

    @classmethod
    def from_state(cls, state: State) -> Self:
        state = state | {key: state[key] and read(state[key]) for key, read in cls.PARTS.items()}
        return cls(**{name: state[key] for name, key in cls._saved().items()})

    @classmethod
    def _saved(cls) -> dict[str, str]:
        names = (field.name for field in fields(cast(Any, cls)))
        return {name: key for name in names if (key := cls.KEYS.get(name, name))}
