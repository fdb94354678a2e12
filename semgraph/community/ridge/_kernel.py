"""The kernel that both forms of the ridge read-out use, and their tuned constants."""

import numpy as np

from semgraph.graph._neighbors import cosines
from semgraph.text._vectors import Vectors

#: Two typical rows have a kernel of ``exp(−this)``. It was chosen, like the constants below, on
#: held-out training rows of five banks.
_TYPICAL_EXPONENT = 2.5
#: The kernel's sharpness is measured on about this many nodes.
_SHARPNESS_SAMPLE = 2000
#: The automatic penalty, for the kernel at its sharpest.
PENALTY = 0.15
#: A few broad labels have winding borders, which need a sharp kernel. Many labels have few rows
#: each, which must reach further. So up to the first number of labels the kernel is at its
#: sharpest, and from the second on it is half as sharp.
_FEW_LABELS, _MANY_LABELS = 4, 16
#: The penalty shrinks a small label's scores most, so they are raised by a power of its rarity.
BOOST_POWER = 0.2
#: Keeps the rarity of the smallest labels to about ten.
_RARITY_FLOOR = 0.1
#: Below ``exp(−this)`` come subnormal numbers, which are slow.
_LOWEST_EXPONENT = -60


def kernel(vectors: Vectors, others: Vectors, gamma: float) -> np.ndarray:
    """``exp(γ·(cos − 1))`` between two sets of unit vectors."""
    return kernel_of(cosines(vectors, others), gamma)


def kernel_of(block: np.ndarray, gamma: float) -> np.ndarray:
    """The kernel of these cosines, in their place."""
    block -= 1
    block *= gamma
    if 2 * gamma > -_LOWEST_EXPONENT:
        block.clip(min=_LOWEST_EXPONENT, out=block)
    return np.exp(block, out=block)


def sharpness_sample(n_nodes: int) -> np.ndarray:
    """The nodes to measure `kernel_sharpness` on."""
    return np.arange(0, n_nodes, max(1, n_nodes // _SHARPNESS_SAMPLE))


def kernel_sharpness(vectors: Vectors) -> float:
    """A γ that suits these vectors, however narrow the embedder's cone."""
    n = vectors.shape[0]
    mean = np.asarray(vectors.sum(axis=0), np.float64) / n
    typical_distance = (1 - mean @ mean) * n / (n - 1) if n > 1 else 1
    return _TYPICAL_EXPONENT / max(float(typical_distance), 0.01)


def softness(totals: np.ndarray) -> float:
    """The factor on γ and on the automatic penalty, for labels with these numbers of rows."""
    n_labels = np.clip(np.count_nonzero(totals), _FEW_LABELS, _MANY_LABELS)
    return float(_FEW_LABELS / n_labels) ** 0.5


def boost(totals: np.ndarray, power: float = BOOST_POWER) -> np.ndarray:
    """The factor on each label's score, which is one for the largest label."""
    shares = totals / max(totals.max(), 1)
    return ((1 + _RARITY_FLOOR) / (shares + _RARITY_FLOOR)) ** power
