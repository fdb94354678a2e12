"""Labels that run along a file, from each labelled row to the ends of its section.

The constants were chosen on training rows of OpenStax and OATutor.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from semgraph._core.state import immutable
from semgraph.community.labels._row_labels import RowLabels
from semgraph.community.order._sections import Sections

#: The order counts for nothing up to the first agreement, and fully from the second.
_AGREEMENTS = (0.2, 0.8)
#: Adjacent texts that are alike count as this many labels that recur at once. Texts that are not
#: count as this many that recur elsewhere, so that a few labels do not agree by chance.
_PRIOR_FOR, _PRIOR_AGAINST = 2, 12
#: Changes of label for each turn of the text. Labels may be far broader than sections, or finer.
_RATES = np.geomspace(0.005, 2, 28)
#: Rows of one section make the same mistakes, so the evidence of each text is raised to this.
_TEXT_POWER = 0.5
#: A text never rules a label out: this share of its probabilities is that of an unknown text.
_TEXT_DOUBT = 0.1
#: The odds that a label returns after another, and that a row which fits its place has another.
_RETURN, _EXCEPTION = 0.02, 0.01


@immutable
class Runs:
    """The labelled rows that are ``anchors`` of their sections, and their ``labels``.

    The order has a ``weight`` from 0 to 1. ``changes[i]`` is the expected number of changes of
    label from the first row to row i, and ``is_change`` marks those between anchors.
    """

    anchors: np.ndarray
    labels: sparse.csr_array
    is_change: np.ndarray
    weight: float
    changes: np.ndarray


def find_runs(sections: Sections, labels: RowLabels) -> Runs:
    """Count the changes of label along the file, and compare them with the labels' number."""
    anchors = np.flatnonzero(labels.is_labelled & sections.is_in_place)
    given = labels.counts(np.arange(len(labels.is_labelled)))[anchors]
    kinds, _ = pd.factorize(pd.Series(map(tuple, given.tolil().rows), dtype=object))
    is_change, turns = np.diff(kinds) != 0, sections.turns.cumsum()
    weight = np.interp(agreement(kinds, sections.are_alike), _AGREEMENTS, (0, 1))
    expected = _RATES[:, None] * np.diff(turns[anchors])
    likelihoods = np.where(is_change, np.log(-np.expm1(-expected)), -expected).sum(axis=1)
    rate = _RATES[likelihoods.argmax()] if is_change.any() else 1.0
    return Runs(anchors, given, is_change, float(weight), rate * turns)


def agreement(kinds: np.ndarray, are_alike: bool) -> float:
    """1 if equal ``kinds`` are always adjacent, and about 0 if they are in a random order."""
    counts = np.bincount(kinds)
    by_chance = (counts * (counts - 1)).sum() / max(len(kinds), 1)
    found, most = np.count_nonzero(np.diff(kinds) == 0), len(kinds) - len(counts)
    agreeing, disagreeing = (_PRIOR_FOR, 0) if are_alike else (0, _PRIOR_AGAINST)
    return (found - by_chance + agreeing) / (most - by_chance + agreeing + disagreeing)


def follow_order(
    sections: Sections, runs: Runs, by_text: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's probabilities and reach, from those ``by_text`` and the anchors on either side.

    A row has the labels of one of those anchors, or labels that no row has yet, or else its place
    says nothing and its text decides.
    """
    following = np.searchsorted(runs.anchors, np.arange(len(by_text)), "right")
    offered = [runs.labels[i.clip(0, len(runs.anchors) - 1)] for i in (following - 1, following)]
    totals = runs.labels.sum(axis=0)
    support = np.array([_support(labels, by_text, totals + 1) for labels in offered])
    in_place = runs.weight * (1 - _EXCEPTION) * (1 - sections.stray)
    sides = in_place * _sides(runs, np.log(in_place * support + 1 - in_place))
    # A run without an anchor has a new label about as often as the other runs had.
    new_share = min(1, np.count_nonzero(totals) / (runs.is_change.sum() + 2))
    unseen = (in_place - sides.sum(axis=0)) * new_share
    anchored, free = sides * support, 1 - sides.sum(axis=0) - unseen
    total = anchored.sum(axis=0) + free + unseen
    free = (free * reach).clip(min=1e-9)
    reached = anchored.sum(axis=0) + free
    probabilities = by_text * (free / reached)[:, None].astype(np.float32)
    for share, labels in zip(anchored / reached, offered, strict=True):
        probabilities += (sparse.diags_array(share) @ labels).astype(np.float32)
    return probabilities, (reached / total).clip(max=1).astype(np.float32)


def _support(labels: sparse.csr_array, by_text: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The factor by which each row's text makes its offered ``labels`` likelier than usual."""
    rows, columns = labels.tocoo().coords
    ratios = by_text[rows, columns] / (totals / totals.sum())[columns]
    logs = np.bincount(rows, np.log((1 - _TEXT_DOUBT) * ratios + _TEXT_DOUBT), len(by_text))
    return np.exp(_TEXT_POWER * logs / labels.sum(axis=1).clip(min=1))


def _sides(runs: Runs, evidence: np.ndarray) -> np.ndarray:
    """Each row's probabilities of being in the run of the anchor before it, and the one after."""
    # The next topic is often a related one, so a likeness to an anchor is no sign of its run.
    evidence = evidence - evidence.max(axis=0).clip(min=0)
    hazards = np.concatenate([[np.inf], np.diff(runs.changes), [np.inf]])
    sides = np.zeros(evidence.shape)
    sides[0, runs.anchors] = 1
    gaps = pairwise([-1, *runs.anchors, len(runs.changes)])
    for (before, after), is_change in zip(gaps, [True, *runs.is_change, True], strict=True):
        if after > before + 1:
            rows, steps = slice(before + 1, after), slice(before + 1, after + 1)
            sides[:, rows] = share_gap(hazards[steps], evidence[:, rows], not is_change)
    return sides


def share_gap(hazards: np.ndarray, evidence: np.ndarray, is_equal: bool) -> np.ndarray:
    """`_sides` for the rows between two anchors, which may have equal labels.

    The label changes before row i at ``hazards[i]``, and the last of those is before the second
    anchor. The first change ends one run and the last starts the other, with any number between.
    ``evidence`` has each row's log-likelihood in either run, against being in neither.
    """
    change = np.log(-np.expm1(-hazards))
    ends = change + np.append(0, (evidence[0] - hazards[:-1]).cumsum())
    starts = change + np.append((evidence[1] - hazards[1:])[::-1].cumsum()[::-1], 0)
    later = np.append(np.logaddexp.accumulate(starts[:0:-1])[::-1], -np.inf)
    earlier = np.append(-np.inf, np.logaddexp.accumulate(ends[:-1]))
    unbroken = evidence[0].sum() - hazards.sum() - np.log(_RETURN) if is_equal else -np.inf
    first = softmax(np.append(ends + np.logaddexp(starts - change, later), unbroken))
    last = softmax(np.append(starts + np.logaddexp(ends - change, earlier), unbroken))
    return np.array([1 - first.cumsum()[:-2], last.cumsum()[:-2]]).clip(0, 1)
