from ._baselines import SequenceRegressor as SequenceRegressor
from ._history_features import HistoryFeatures as HistoryFeatures
from ._per_target import PerTargetRegressor as PerTargetRegressor
from ._stgnn import STGNNRegressor as STGNNRegressor
from .histories._history import History as History
from .histories._history import make_histories as make_histories
