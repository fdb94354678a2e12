"""What the estimators on histories have in common."""

from dataclasses import replace
from typing import Any, ClassVar, Self

from sklearn.utils import Tags

from semgraph._core.estimator import Estimator, Value
from semgraph.graph._knn_graph import SemanticKNNGraph


class HistoryEstimator(Estimator[Value]):
    """Base class for estimators whose ``X`` comes from `make_histories`.

    The fitted value has a field ``stats``.
    """

    _defaults: ClassVar = {"graph": SemanticKNNGraph}

    def add_activities(self, activities: Any, skills: Any = None) -> Self:
        """Make more activities known to the fitted model, without training.

        The ``activities`` parameter stays as it is, so a later ``fit`` or ``clone`` lacks them.

        Parameters
        ----------
        activities : dict, Series or DataFrame
            Content by id, of the same kind as the parameter's.
        skills : dict, Series or DataFrame, default=None
            Their skills, if the model was fitted with skills.

        Returns
        -------
        self : object
            The model. Its predictions for earlier activities are unchanged.
        """
        fitted: Any = self._fitted
        self._fitted = replace(fitted, stats=fitted.stats.extended(activities, skills))
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags
