from ._baselines import SequenceRegressor as SequenceRegressor
from ._features import HistoryFeatures as HistoryFeatures
from ._histories import History as History
from ._histories import make_histories as make_histories
from ._per_target import PerTargetRegressor as PerTargetRegressor
from ._stgnn import STGNNRegressor as STGNNRegressor
