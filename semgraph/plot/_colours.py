"""A colour and a marker for each group of points, such that neighbours look different."""

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array
from scipy import sparse
from scipy.spatial import KDTree

from semgraph.plot._style import COLOURS, MARKERS, look

#: Small markers are told apart by colour alone, so a map adds wine, violet, lime and brown.
_PALETTE = [*COLOURS, "#882255", "#8A4FFF", "#7FD13B", "#8C510A"]
#: Up to this many groups all look different. It leaves the last ones a choice of colours.
MOST_LOOKS = 80
_N_NEIGHBORS = 6
_SAMPLED_POINTS = 5000
#: Colours this far apart in RGB, such as the orange and the yellow, are a third as bad as one.
_CONFUSABLE = 0.2
#: The cost of using a colour once more. It only decides between colours that no neighbour has.
_REUSE = 1e-3


def choose_looks(points: np.ndarray, groups: np.ndarray) -> list[dict[str, str]]:
    """The ``color`` and ``marker`` of each group, given each point's group, numbered from zero.

    The most crowded group chooses first, and takes the colour least like those of its neighbours.
    """
    n_groups = groups.max(initial=-1) + 1
    if n_groups <= len(COLOURS):
        return [look(group) for group in range(n_groups)]
    contacts = _contacts(points, groups)
    rgb = to_rgba_array(_PALETTE)
    likeness = np.exp(-((rgb[:, None] - rgb) ** 2).sum(axis=2) / _CONFUSABLE**2)
    most_uses = 1 if n_groups <= len(_PALETTE) else len(MARKERS) * -(-n_groups // MOST_LOOKS)
    clashes, uses, looks = np.zeros((n_groups, len(_PALETTE))), np.zeros(len(_PALETTE), int), {}
    for group in np.argsort(-np.diff(contacts.indptr), kind="stable"):
        colour = np.where(uses < most_uses, clashes[group] + _REUSE * uses, np.inf).argmin()
        looks[group] = {"color": _PALETTE[colour], "marker": MARKERS[uses[colour] % len(MARKERS)]}
        uses[colour] += 1
        near = slice(*contacts.indptr[group : group + 2])
        clashes[contacts.indices[near]] += np.outer(contacts.data[near], likeness[colour])
    return [looks[group] for group in range(n_groups)]


def _contacts(points: np.ndarray, groups: np.ndarray) -> sparse.csr_array:
    """How much two groups meet: their points mix, their middles are near, or one follows."""
    sample = np.random.default_rng(0).permutation(len(points))[:_SAMPLED_POINTS]
    middles = pd.DataFrame(points).groupby(groups).median().to_numpy()
    n_groups = len(middles)
    contacts = (
        _neighbor_shares(points[sample], groups[sample], n_groups)
        + _neighbor_shares(middles, np.arange(n_groups), n_groups)
        + sparse.eye_array(n_groups, k=1) / _N_NEIGHBORS
    )
    return sparse.csr_array(contacts + contacts.T)


def _neighbor_shares(points: np.ndarray, groups: np.ndarray, n_groups: int) -> sparse.csr_array:
    """The share of the neighbours of each group's points that are in each group."""
    nearest = KDTree(points).query(points, _N_NEIGHBORS + 1)[1][:, 1:]
    own = np.repeat(groups, _N_NEIGHBORS)
    entries = (1 / np.bincount(own)[own], (own, groups[nearest].ravel()))
    return sparse.csr_array(entries, (n_groups, n_groups))
