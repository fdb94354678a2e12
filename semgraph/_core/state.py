"""Fitted values: immutable dataclasses that write and read their own plain state."""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self, TypeAlias, TypeVar, dataclass_transform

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


class FittedValue(Protocol):
    """All that an estimator has learnt.

    To change what a released ``to_state`` writes, raise ``VERSION``, and let ``from_state`` bring
    a state with a lower ``state["version"]`` up to date.
    """

    VERSION: ClassVar[int]

    def to_state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State) -> Self: ...
