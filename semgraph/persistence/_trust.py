"""Which of other people's types a file may hold without the user's say-so."""

from collections.abc import Iterable
from os import PathLike
from pkgutil import resolve_name

# What common pipelines hold and skops does not trust by itself. None of it runs code, but
# compiled code follows the indices in trees and sparse matrices unchecked.
_DATA_TYPES = {
    "hdbscan.hdbscan_.HDBSCAN",
    "joblib.memory.Memory",
    "numpy.dtype",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._scorer._CurveScorer",
    "sklearn.metrics._scorer._MultimetricScorer",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
}
# A fitted search refers to its splitter and its metric, which only compute on arrays.
_SEARCH_MODULES = {
    "sklearn.metrics._classification",
    "sklearn.metrics._ranking",
    "sklearn.metrics._regression",
    "sklearn.model_selection._split",
}


def check_trusted(found: Iterable[str], trusted: Iterable[str], path: str | PathLike[str]) -> None:
    """Refuse a file unless each type ``found`` in it is harmless or ``trusted``."""
    if unknown := sorted({name for name in found if not is_harmless(name)} - set(trusted)):
        raise ValueError(
            f"{path} holds types that could run code: {unknown}. If you trust where it came "
            f"from, call load(path, trusted={unknown})."
        )


def is_harmless(name: str) -> bool:
    """Whether ``name`` is plain data, or a splitter or a metric of scikit-learn's."""
    module = name.rpartition(".")[0]
    if module not in _SEARCH_MODULES:
        return name in _DATA_TYPES
    try:
        # A module also has the names that it has merely imported.
        return getattr(resolve_name(name), "__module__", None) == module
    except (AttributeError, ValueError):
        return False
