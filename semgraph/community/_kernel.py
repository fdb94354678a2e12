"""The kernel that both forms of the ridge read-out use, and their tuned constants."""

import numpy as np

from semgraph.graph._neighbors import cosines
from semgraph.text._vectors import Vectors

#: Two typical rows have a kernel of ``exp(−this)``. Accuracy is flat from about 2 to 4.
_TYPICAL_EXPONENT = 2.5
#: Many labels have few rows each, which a strong penalty would shrink too far. So the automatic
#: penalty is this over the number of labels, within the bounds.
_PENALTY_SCALE, _PENALTY_BOUNDS = 2.0, (0.1, 0.4)
#: The penalty shrinks a small label's scores most, so they are raised by a power of its rarity.
#: This one gave the best held-out accuracy and macro-F1, with 4 labels and with 191.
BOOST_POWER = 0.15
#: Keeps the rarity of the smallest labels to about ten.
_RARITY_FLOOR = 0.1
#: Below ``exp(−this)`` come subnormal numbers, which are slow.
_LOWEST_EXPONENT = -60


def kernel(vectors: Vectors, others: Vectors, gamma: float) -> np.ndarray:
    """``exp(γ·(cos − 1))`` between two sets of unit vectors."""
    block = cosines(vectors, others)
    block -= 1
    block *= gamma
    if 2 * gamma > -_LOWEST_EXPONENT:
        block.clip(min=_LOWEST_EXPONENT, out=block)
    return np.exp(block, out=block)


def kernel_sharpness(vectors: Vectors) -> float:
    """A γ that suits these vectors, however narrow the embedder's cone."""
    n = vectors.shape[0]
    mean = np.asarray(vectors.sum(axis=0), np.float64) / n
    typical_distance = (1 - mean @ mean) * n / (n - 1) if n > 1 else 1
    return _TYPICAL_EXPONENT / max(float(typical_distance), 0.01)


def automatic_penalty(totals: np.ndarray) -> float:
    """The ridge penalty for labels with these numbers of rows."""
    return float(np.clip(_PENALTY_SCALE / max(np.count_nonzero(totals), 1), *_PENALTY_BOUNDS))


def boost(totals: np.ndarray, power: float = BOOST_POWER) -> np.ndarray:
    """The factor on each label's score, which is one for the largest label."""
    shares = totals / max(totals.max(), 1)
    return ((1 + _RARITY_FLOOR) / (shares + _RARITY_FLOOR)) ** power
