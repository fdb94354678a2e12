from . import datasets as datasets
from . import evaluation as evaluation
from . import io as io
from . import plot as plot
from . import report as report
from ._core.exceptions import DataWarning as DataWarning
from .community import ClusterClassifier as ClusterClassifier
from .community import LeidenClassifier as LeidenClassifier
from .community import LeidenClustering as LeidenClustering
from .graph import SemanticKNNGraph as SemanticKNNGraph
from .persistence import load as load
from .persistence import save as save
from .quiz import ItemResponseModel as ItemResponseModel
from .quiz import build_forms as build_forms
from .sequence import HistoryFeatures as HistoryFeatures
from .sequence import PerTargetRegressor as PerTargetRegressor
from .sequence import SequenceRegressor as SequenceRegressor
from .sequence import STGNNRegressor as STGNNRegressor
from .sequence import make_histories as make_histories
from .signed import RaschClassifier as RaschClassifier
from .signed import SheafletSignedClassifier as SheafletSignedClassifier
from .signed import SignedGNNClassifier as SignedGNNClassifier
from .text import KeywordEmbedder as KeywordEmbedder
from .text import QuestionEmbedder as QuestionEmbedder
from .text import SentenceEmbedder as SentenceEmbedder
from .text import clear_cache as clear_cache

__all__: list[str]
__version__: str
