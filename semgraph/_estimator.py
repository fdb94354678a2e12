"""What every semgraph estimator promises beyond scikit-learn's contract."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state

Method = TypeVar("Method", bound=Callable[..., Any])


def atomic(method: Method) -> Method:
    """Leave the estimator as it was if ``method`` raises or is interrupted.

    The snapshot is shallow, so a method must rebind attributes and never edit them in place.
    """

    @wraps(method)
    def guarded(self: BaseEstimator, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)


def make_generator(random_state: Any) -> np.random.Generator:
    """A generator of the estimator's own, seeded from its ``random_state``."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


class Estimator(BaseEstimator):
    """Base class for estimators whose sub-estimators default to ``None``."""

    #: Parameter name → the sub-estimator that ``None`` stands for.
    _defaults: ClassVar[dict[str, Callable[[], BaseEstimator]]] = {}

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
        return self._defaults[name]() if given is None else clone(given)

    def _forget(self) -> None:
        """Drop the public attributes of an earlier fit, some of which depend on the input."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
