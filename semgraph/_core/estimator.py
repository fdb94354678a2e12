"""An estimator is its parameters and, once it is fitted, one immutable value."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from semgraph._core.state import Record

Value = TypeVar("Value", bound=Record)


class Estimator(BaseEstimator, Generic[Value]):
    """Base class for every estimator.

    A method that learns builds a new value and ends by assigning it to ``_fitted``. A method
    that reads takes ``_fitted`` once. So a call that fails changes nothing, and a reader in
    another thread sees the old model or the new one.
    """

    #: The class of ``_fitted``.
    _fitted_type: ClassVar[type[Any]]
    #: Parameter name → the sub-estimator that ``None`` stands for.
    _defaults: ClassVar[dict[str, Callable[[], BaseEstimator]]] = {}

    @property
    def _fitted(self) -> Value:
        try:
            return vars(self)["_fitted"]
        except KeyError:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            ) from None

    @_fitted.setter
    def _fitted(self, value: Value) -> None:
        self.__dict__["_fitted"] = value

    def set_params(self, **params: Any) -> Self:
        """Set parameters, including those of a sub-estimator that is still ``None``.

        Parameters
        ----------
        **params : dict
            Parameters by name, such as ``n_neighbors`` or ``embedder__model``.

        Returns
        -------
        self : object
            The estimator.
        """
        for name, default in self._defaults.items():
            is_searched = any(key.startswith(f"{name}__") for key in params)
            if is_searched and params.get(name, getattr(self, name)) is None:
                params[name] = default()
        return super().set_params(**params)

    def _make(self, name: str) -> Any:
        """An unfitted copy of the sub-estimator ``name``, or its default."""
        given = getattr(self, name)
        if given is None:
            return self._defaults[name]()
        if not hasattr(given, "get_params"):
            raise TypeError(
                f"{name} must be an estimator, such as {self._defaults[name]()!r}, or None; "
                f"got {given!r:.60}."
            )
        return clone(given)

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __copy__(self) -> Self:
        """Share the fitted value, with all that it has cached. Neither copy can change it."""
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if (fitted := state.get("_fitted")) is not None:
            state["_fitted"] = {"version": fitted.VERSION, **fitted.to_state()}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_fitted" in state:
            if (version := state["_fitted"]["version"]) > self._fitted_type.VERSION:
                raise ValueError(
                    f"This model's state has version {version}, from a newer semgraph; this "
                    f"release reads up to version {self._fitted_type.VERSION}. Upgrade semgraph."
                )
            state = state | {"_fitted": self._fitted_type.from_state(state["_fitted"])}
        super().__setstate__(state)


def fitted_attribute(path: str, *, optional: bool = False) -> Any:
    """A public attribute that shows the part of the fitted value at a dotted ``path``.

    An ``optional`` one is absent where that part is ``None``, as ``feature_names_in_`` must be.
    """
    find = attrgetter(path)

    def read(self: Estimator[Any]) -> Any:
        found = find(self._fitted)
        if optional and found is None:
            raise AttributeError(f"This {type(self).__name__}'s input gave it no such attribute.")
        return found

    return property(read)


def make_generator(random_state: Any) -> np.random.Generator:
    """A generator of the estimator's own, seeded from its ``random_state``."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31))
