"""Whether a bank's labels reach a row, when they were given in only a part of the bank.

Held-out labels tell how the model does near labels. If the unlabelled rows are much further from
a label than the labelled ones are, they have other topics, of which nothing has been learnt. The
constants were chosen on training rows of six banks, labelled at random, as asked, or from the top.
"""

from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from scipy.stats import mannwhitneyu
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import KernelCenterer

from semgraph._core.arrays import row_blocks
from semgraph._core.labels import count_pairs
from semgraph._core.state import Record, immutable
from semgraph.community.labels._examples import Examples
from semgraph.graph._index import NeighborIndex, spread
from semgraph.graph._neighbors import cosines, top_k
from semgraph.graph._subset import NodeSubset, in_shares
from semgraph.text._vectors import Vectors, stack

#: So many labelled nodes are measured, and as many unlabelled.
_SAMPLE = 600
#: The unlabelled must be further than chance puts them this rarely. Random labels never were.
_RARE = 0.001
#: Fewer labelled nodes than this are too few to show that they miss the rest.
_FEW = 20
#: Labels that seem to reach this share of the unlabelled nodes are taken to reach them all.
#: Labels at the top of a sorted bank seemed to reach at most 0.55.
_NEARLY_ALL = 0.8
#: Strangers are a guide only if their share of short distances is lower by this much.
_LEAST_CONTRAST = 0.1
#: A broad label reaches far beyond its rows' nearest neighbours. So distance is to the labelled
#: node whose rank is this share of a label's rows, within a bound on the cost.
_RANK_SHARE, _HIGHEST_RANK = 0.3, 200
#: Two lessons can be close and yet apart. The labelled nodes keep apart if the labels among so many
#: neighbours tell them from the rest with this AUC. Labels that were asked for gave at most 0.84.
_COMPANY, _APART = 10, 0.86
#: Up to so many labels are also compared with as many random rows, this many times, in how well
#: they cover the bank. They fall short from so many deviations, and this multiple of √labels. On
#: seven banks' training rows, random labels and equally many for each topic seldom did.
_MOST_COMPARED, _DRAWS, _SHORT, _SHORT_BY_ROOT = 128, 100, 3.0, 0.5
_NO_LENGTH = 1e-6
#: Labels that keep apart from rows that are near them are as likely to reach those as not.
_SHARE_IF_APART = 0.5


@immutable
class Reach(Record):
    """The labels reach only this ``share`` of the unlabelled nodes.

    A distance d to the labelled node of this ``rank`` in nearness is ``exp(a + b·d)`` times as
    common among the labelled nodes as among the unlabelled, for the two ``coefficients``.
    """

    rank: int
    coefficients: np.ndarray
    share: float
    labelled_share: float

    @classmethod
    def fit(
        cls, known: NodeSubset, groups: np.ndarray, examples: Examples, sample: Vectors | None
    ) -> Self | None:
        """From ``known`` nodes in ``groups`` of near-copies. ``None`` if they reach the rest.

        ``sample`` has some of the other nodes, as the read-out sees them and its ``examples``.
        """
        index, nodes = known.index, known.nodes
        others = spread(np.setdiff1d(np.arange(index.n_nodes), nodes), _SAMPLE)
        if sample is None or len(np.unique(groups)) < 2:
            return None
        own, counts = spread(np.arange(len(nodes)), _SAMPLE), examples.counts[: len(nodes)]
        rank = int(np.clip(_RANK_SHARE * len(nodes) / max(1, counts.shape[1]), 1, _HIGHEST_RANK))
        copies = count_pairs(np.arange(len(nodes)), groups, (len(nodes), index.n_nodes))
        labelled_share = len(nodes) / index.n_nodes
        has_texts = len(examples.sizes) > len(nodes)  # which say what topics there are
        is_further, keep_apart = True, _keep_apart(index, nodes, others)
        keep_apart = keep_apart or (not has_texts and _leave_gaps(examples.vectors, sample))
        # Labels that were asked for gather at borders, but every row has a nearest one close by.
        for tried in sorted({1, rank}):
            labelled = _distances_within(index, nodes, own, tried, copies)
            unlabelled = distances_to(known, index.vectors[others], tried)
            is_further = is_further and _are_further(unlabelled, labelled)
            if not (is_further or keep_apart):
                is_few = not has_texts and len(nodes) < _FEW <= len(others)
                share = (len(nodes) + 1) / (len(nodes) + 2)  # Laplace's rule of succession
                return cls(rank, np.zeros(2), share, labelled_share) if is_few else None
        if not is_further:  # so the distance tells nothing
            return cls(rank, np.zeros(2), _SHARE_IF_APART, labelled_share)
        strangers = _distances_within(index, nodes, own, rank, counts)
        if (share := _reached_share(unlabelled, labelled, strangers)) >= _NEARLY_ALL:
            return None
        return cls(rank, _log_ratio(labelled, unlabelled), share, labelled_share)

    def chances(self, distances: np.ndarray, is_unlabelled: np.ndarray) -> np.ndarray:
        """The probability that labels reach each row, which may be an unlabelled one of the bank.

        Such a row is in doubt even beside a label: whoever gave that label left this row out.
        Any other row is as likely to be of the labelled part as the bank's rows around it are.
        """
        log_ratios = (self.coefficients[0] + self.coefficients[1] * distances).clip(max=30)
        left_out = self.share**0.5 * (self.share * np.exp(log_ratios)).clip(max=1)
        inside = expit(log_ratios + np.log(self.labelled_share / (1 - self.labelled_share)))
        return np.where(is_unlabelled, left_out, inside + (1 - inside) * left_out)


def distances_to(known: NodeSubset, queries: Vectors, rank: int) -> np.ndarray:
    """One minus each query's cosine to the ``known`` node that has this ``rank`` in nearness."""

    def distances(rows: slice) -> np.ndarray:
        return 1 - known.nearest(queries[rows], rank).similarities[:, -1]

    return in_shares(distances, queries.shape[0])


def _distances_within(
    index: NeighborIndex, nodes: np.ndarray, own: np.ndarray, rank: int, kinds: sparse.csr_array
) -> np.ndarray:
    """`distances_to` from ``nodes[own]`` to the nodes that share none of their ``kinds``.

    A node with too few of those is left out.
    """
    queries, best = index.vectors[nodes[own]], np.full((len(own), rank), -np.inf, np.float32)
    for some in row_blocks(len(nodes), 4096):
        block = cosines(queries, index.vectors[nodes[some]])
        block[(kinds[own] @ kinds[some].T).nonzero()] = -np.inf
        best = top_k(np.hstack([best, block]), rank).similarities
    return 1 - best[np.isfinite(best[:, -1]), -1]


def _are_further(distances: np.ndarray, usual: np.ndarray) -> bool:
    """Mann and Whitney's test."""
    return len(usual) > 0 and mannwhitneyu(distances, usual, alternative="greater").pvalue < _RARE


def _keep_apart(index: NeighborIndex, nodes: np.ndarray, others: np.ndarray) -> bool:
    """Whether labelled ``nodes`` have far more labelled neighbours than the ``others`` have."""
    own, theirs = (
        np.isin(index.indices[some, :_COMPANY], nodes).sum(axis=1)
        for some in (spread(nodes, _SAMPLE), others)
    )
    test = mannwhitneyu(own, theirs, alternative="greater")
    return bool(test.pvalue < _RARE and test.statistic >= _APART * len(own) * len(theirs))


def _leave_gaps(labelled: Vectors, others: Vectors) -> bool:
    """Whether the ``others`` are much further from the nearest label than from random rows.

    A few labels' distances from each other are too noisy to show that. This is a permutation test.
    """
    n, n_others = labelled.shape[0], others.shape[0]
    if n > min(_MOST_COMPARED, n_others // 2):
        return False
    both, rng = stack([labelled, others]), np.random.default_rng(0)
    centred = KernelCenterer().fit_transform(cosines(both, both))  # topics then differ more
    lengths = np.sqrt(centred.diagonal().clip(min=_NO_LENGTH))
    among = centred / np.outer(lengths, lengths)

    def cover(rows: np.ndarray) -> float:
        return among[rows[:n]].max(axis=0)[rows[n:]].mean()

    usual = np.array([cover(n + rng.permutation(n_others)) for _ in range(_DRAWS)])
    shortfall = usual.mean() - cover(np.arange(n + n_others))
    return bool(shortfall > max(_SHORT, _SHORT_BY_ROOT * n**0.5) * usual.std())


def _reached_share(unlabelled: np.ndarray, labelled: np.ndarray, strangers: np.ndarray) -> float:
    """The share of the ``unlabelled`` distances that are like the ``labelled``, by two estimates.

    The first takes every row that is nearer than usual to be reached, and to be half of those.
    That is too harsh on new chapters of a broad label, which are far and yet nearer than
    ``strangers`` of other labels. So the second takes the rows for a mixture of both kinds.
    """
    shares = [2 * (1 + np.sum(unlabelled < np.median(labelled))) / (2 + len(unlabelled))]
    if len(strangers):
        between = (np.median(labelled) + np.median(strangers)) / 2
        found, most, least = (np.mean(d < between) for d in (unlabelled, labelled, strangers))
        if most - least > _LEAST_CONTRAST:
            shares.append(max(0, (found - least) / (most - least)))
    return float(np.mean(shares))


def _log_ratio(labelled: np.ndarray, unlabelled: np.ndarray) -> np.ndarray:
    """The intercept and slope of the logarithm of the one's density over the other's."""
    distances = np.concatenate([labelled, unlabelled]).astype(np.float64)
    scale, is_labelled = distances.std(), np.arange(len(distances)) < len(labelled)
    model = LogisticRegression(class_weight="balanced", solver="newton-cholesky")
    model.fit(distances[:, None] / scale, is_labelled)
    return np.array([model.intercept_[0], model.coef_[0, 0] / scale])
