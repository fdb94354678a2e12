"""Right and wrong answers, on the signed graph of students and questions."""

from typing import TYPE_CHECKING

from semgraph._lazy import lazy_names
from semgraph.signed._rasch import RaschClassifier

if TYPE_CHECKING:
    from semgraph.signed._baselines import SignedGNNClassifier
    from semgraph.signed._framelets import Framelets, haar_responses
    from semgraph.signed._layers import CombineLayer, S2GNNLayer, SheafletFilter
    from semgraph.signed._sheaf import Laplacian, Sheaf, signed_maps
    from semgraph.signed._sheaflet import SheafletSignedClassifier

__all__ = [
    "CombineLayer",
    "Framelets",
    "Laplacian",
    "RaschClassifier",
    "S2GNNLayer",
    "Sheaf",
    "SheafletFilter",
    "SheafletSignedClassifier",
    "SignedGNNClassifier",
    "haar_responses",
    "signed_maps",
]

__getattr__ = lazy_names(
    __name__,
    {
        "_baselines": ["SignedGNNClassifier"],
        "_framelets": ["Framelets", "haar_responses"],
        "_layers": ["CombineLayer", "S2GNNLayer", "SheafletFilter"],
        "_sheaf": ["Laplacian", "Sheaf", "signed_maps"],
        "_sheaflet": ["SheafletSignedClassifier"],
    },
)
