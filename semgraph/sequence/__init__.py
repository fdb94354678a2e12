"""A student's next score and time, from their history and the activities' texts."""

from typing import TYPE_CHECKING

from semgraph._lazy import lazy_names
from semgraph.sequence._features import HistoryFeatures
from semgraph.sequence._histories import History, make_histories
from semgraph.sequence._per_target import PerTargetRegressor

if TYPE_CHECKING:
    from semgraph.sequence._baselines import SequenceRegressor
    from semgraph.sequence._stgnn import STGNNRegressor

__all__ = [
    "History",
    "HistoryFeatures",
    "PerTargetRegressor",
    "STGNNRegressor",
    "SequenceRegressor",
    "make_histories",
]

__getattr__ = lazy_names(
    __name__, {"_baselines": ["SequenceRegressor"], "_stgnn": ["STGNNRegressor"]}
)
