"""Where a bank's rows lie on a map."""

import warnings
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.utils.extmath import randomized_svd

from semgraph._core.extras import require
from semgraph._core.parameters import check_option
from semgraph.community import LeidenClassifier, LeidenClustering

# A model replaces its neighbors_ whenever they change, so layouts hold for as long as those live.
_LAYOUTS: WeakKeyDictionary[Any, dict[int, np.ndarray]] = WeakKeyDictionary()


def layout(model: Any, n_components: int = 2) -> np.ndarray:
    """Place a bank's rows with UMAP, on the neighbours that the model has already found.

    The layout is seeded, and kept until the bank changes. The first one in a process waits some
    seconds for UMAP to compile. Under 20 distinct rows, it is a linear projection.

    Parameters
    ----------
    model : LeidenClassifier or LeidenClustering
        A fitted bank.
    n_components : {2, 3}, default=2
        Dimensions of the map.

    Returns
    -------
    coordinates : ndarray of shape (n_samples, n_components)
        One point per row.

    Examples
    --------
    >>> from semgraph import LeidenClustering, datasets, plot
    >>> plot.layout(LeidenClustering().fit(datasets.load_questions().data)).shape
    (360, 2)
    """
    check_option("n_components", n_components, [2, 3])
    neighbors = _neighbors_of(model)
    known = _LAYOUTS.setdefault(neighbors, {})
    if n_components not in known:
        known[n_components] = _project(neighbors, n_components)
    return known[n_components][neighbors.of_row]


def _neighbors_of(model: Any) -> Any:
    is_bank = isinstance(model, LeidenClassifier | LeidenClustering)
    if not is_bank or model.affinity == "precomputed":
        raise TypeError(
            "model must be a LeidenClassifier or LeidenClustering fitted on texts or vectors "
            f"(from a pipeline, pipeline[-1]); got {model!r:.60}."
        )
    return model.neighbors_


def _project(neighbors: Any, n_components: int) -> np.ndarray:
    left, scales, _ = randomized_svd(neighbors.vectors, n_components + 1, random_state=0)
    # The first direction is mostly the mean, unless there are too few to spare it.
    linear = np.pad(left * scales, ((0, 0), (n_components, 0)))[:, -n_components:]
    if len(neighbors.indices) < 20:
        return linear
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn|Tensorflow not installed")
        umap = require("umap", "plot").UMAP(
            n_neighbors=neighbors.indices.shape[1],
            n_components=n_components,
            precomputed_knn=(neighbors.indices, 1 - neighbors.similarities),
            force_approximation_algorithm=True,
            init=linear,
            min_dist=0.3,
            compatibility_layout=True,
            random_state=0,
            n_jobs=1,
        )
        return umap.fit_transform(linear)


def check_coordinates(model: Any, n_components: int, coordinates: Any) -> np.ndarray:
    """The user's point for each row, or else the layout's."""
    shape = (len(_neighbors_of(model).of_row), n_components)
    points = np.asarray(layout(model, n_components) if coordinates is None else coordinates, float)
    if points.shape != shape:
        raise ValueError(f"coordinates must have shape {shape}; got {points.shape}.")
    if not np.isfinite(points).all():
        raise ValueError("coordinates must be finite; got NaN or infinity.")
    return points
