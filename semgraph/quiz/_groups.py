"""Groups of students, such as two terms, on the one scale that their shared questions give."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from semgraph._core.ids import check_ids, match_columns
from semgraph._core.labels import as_column, check_length
from semgraph._core.state import Record, immutable
from semgraph.quiz._item_statistics import ratio
from semgraph.quiz._likelihood import Solution
from semgraph.quiz._score_table import ScoreTable
from semgraph.quiz._two_parameter import Expectation, expected_scores

#: Each group adds a column to every step of the fit.
MAX_GROUPS = 100
#: A shift is flagged from this many standard errors, which chance gives 1.8 times in 100, ...
_CLEAR_SHIFT = 2.37
#: ... if it is this large in log-odds, which is ten points in 100 on a middling question, ...
_LEAST_SHIFT = 0.4
#: ... and the group has so many answers to the question, and so many shared questions. Of two
#: questions that disagree, either could be the one that has changed.
_MIN_ANSWERS, _MIN_SHARED = 10, 3
#: A cell that keeps less than this share of its information is the only link between its groups.
_NO_FREEDOM = 1e-6
_NEWTON_STEPS = 6


def read_groups(
    X: Any, groups: Any, student: np.ndarray, student_ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The groups' names in order, and the number of each student's group, with the blank's."""
    if groups is None:
        return np.array(["all"], object), np.zeros(len(student_ids) + 1, np.intp)
    if isinstance(groups, str):
        if not (names := match_columns(X, groups)):
            raise ValueError(f"groups={groups!r} is no column of X. Name one, or give its values.")
        groups = X[names[0]]
    check_length(cells := as_column(groups), len(student), "groups")
    codes, found = pd.factorize(check_ids(cells, "groups"), sort=True)
    if isinstance(getattr(groups, "dtype", None), pd.CategoricalDtype):
        ordered = pd.Categorical(groups).remove_unused_categories()
        codes, found = ordered.codes, ordered.categories.to_numpy()
    if len(found) > MAX_GROUPS:
        raise ValueError(
            f"groups has {len(found)} groups, and the most is {MAX_GROUPS}. Merge some."
        )
    group = np.zeros(len(student_ids) + 1, np.intp)
    group[student] = codes
    if (is_split := group[student] != codes).any():
        who = student[is_split].min()
        raise ValueError(
            f"The student {student_ids.tolist()[who]!r} is in the groups "
            f"{found[np.unique(codes[student == who])].tolist()}. Keep one group's rows, or give "
            "the student another id in each."
        )
    return found, group


@immutable
class Groups(Record):
    """Each group's students and abilities. Those not linked with the first have NaN."""

    names: np.ndarray
    n: np.ndarray
    mean: np.ndarray
    mean_se: np.ndarray
    sd: np.ndarray

    @property
    def table(self) -> pd.DataFrame:
        columns = {"n": self.n, "mean": self.mean, "mean_se": self.mean_se, "sd": self.sd}
        return pd.DataFrame(columns, pd.Index(self.names, name="group"))


@immutable
class Drift(Record):
    """How much harder a ``question`` is in a ``group`` than in the others, in log-odds."""

    question: np.ndarray
    group: np.ndarray
    shift: np.ndarray
    shift_se: np.ndarray
    flag: np.ndarray

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, int), np.empty(0, int), np.empty(0), np.empty(0), np.empty(0, bool))


def link_groups(
    table: ScoreTable, names: np.ndarray, maximise: Callable[..., Solution]
) -> tuple[Solution, Groups, Drift]:
    """Fit all groups at once. A question that drifts has no say in the gap between them."""
    is_seen = sparse.csr_array(table.by_cell() > 0)
    family = connected_components(is_seen @ is_seen.T, directed=False)[1]
    is_free = pd.Series(family).duplicated().to_numpy()
    solution = maximise(table, populations=np.zeros((len(names), 2)), is_free=is_free)
    n = np.bincount(table.group, table.by_student() > 0, len(names)).astype(int)
    drift, variance = Drift.none(), np.zeros(len(names))
    if is_free.any():
        cells = _Cells.of(table, solution.fit)
        drift, information = _find_drift(cells, table.by_cell(), is_free)
        variance = _link_covariance(information, cells.slope, is_free).diagonal()
    if drift.flag.any():
        is_out = np.zeros(is_seen.shape, bool)
        is_out[drift.group[drift.flag], drift.question[drift.flag]] = True
        steady = replace(table, edges=table.edges[~is_out.ravel()[table.cell]])
        fit = maximise(steady, populations=solution.fit.curves.populations, is_free=is_free).fit
        drift = replace(drift, shift=_measured_again(drift, table, is_out, fit))
        solution = maximise(table, populations=fit.curves.populations, is_free=is_free & False)
    mean, log_sd = np.where(
        (family == family[0])[:, None], solution.fit.curves.populations, np.nan
    ).T
    # Each group is a sample, and the first one also gives the unit, to about 1 / √n.
    sampling = np.exp(2 * log_sd) / n.clip(min=1) + (1 + mean**2) / max(n[0], 1)
    error = np.sqrt(variance + sampling) * (np.arange(len(names)) > 0)
    return solution, Groups(names, n, mean, error, np.exp(log_sd)), drift


def _measured_again(
    drift: Drift, table: ScoreTable, is_out: np.ndarray, fit: Expectation
) -> np.ndarray:
    """The shifts, with the flagged ones from a ``fit`` without them. A first step falls short."""
    rows = is_out.ravel()[table.cell]
    edges, cell, shift = table.edges[rows], table.cell[rows], np.zeros(is_out.size)
    abilities = fit.ability[edges.student], fit.ability_se[edges.student]
    for _ in range(_NEWTON_STEPS):
        p = expected_scores(
            fit.curves.parameters[edges.question] - np.outer(shift[cell], [0, 1]), *abilities
        )
        lost, information = (
            np.bincount(cell, v, len(shift)) for v in (p - edges.right, p * (1 - p))
        )
        shift += (lost / (information + 1)).clip(-1, 1)
    return np.where(
        drift.flag, shift.reshape(is_out.shape)[drift.group, drift.question], drift.shift
    )


class _Cells(NamedTuple):
    """Tables of groups by questions: the marks lost beyond the fit, and the information.

    The fit has used the share ``by_slope`` of a cell's information for the question's ``slope``.
    """

    lost: np.ndarray
    information: np.ndarray
    by_slope: np.ndarray
    slope: np.ndarray

    @classmethod
    def of(cls, table: ScoreTable, fit: Expectation) -> Self:
        edges, parameters = table.edges, fit.curves.parameters
        ability, trials = fit.ability[edges.student], fit.curves.trials[edges.question]
        p = expected_scores(parameters[edges.question], ability, fit.ability_se[edges.student])
        weight = trials * p * (1 - p)
        information = table.by_cell(weight)
        centre = ratio(table.by_question(weight * ability), information.sum(axis=0))
        excess = ability - centre[edges.question]
        between = ratio(table.by_cell(weight * excess) ** 2, information)
        by_slope = ratio(between, table.by_question(weight * excess**2) + 1)
        lost = table.by_cell(trials * (p - edges.right))
        return cls(lost, information, by_slope, parameters[:, 0])


def _find_drift(cells: _Cells, n: np.ndarray, is_free: np.ndarray) -> tuple[Drift, np.ndarray]:
    """Flag the clearest shift, judge the rest without it, and so on.

    Also gives the information in the cells that remain.
    """
    n_seen = (n > 0).sum(axis=0)
    # Of two groups, each one's shift is the mirror of the other's. So only the later is listed.
    is_listed = (n > 0) & ((n_seen > 2) | ((n > 0).cumsum(axis=0) == 2))
    information, is_flagged = cells.information * (n_seen > 1), np.zeros(n.shape, bool)
    shift, error = np.full((2, *n.shape), np.nan)
    while True:
        now = _shifts(cells, information, is_free)
        shift, error = np.where(is_flagged, (shift, error), now)
        is_link = (information > 0) & ((information > 0).sum(axis=0) > 1)
        may_flag = is_listed & is_link & (n >= _MIN_ANSWERS) & (np.abs(shift) >= _LEAST_SHIFT)
        may_flag &= is_link.sum(axis=1, keepdims=True) >= _MIN_SHARED
        clarity = np.where(may_flag, np.abs(shift) / error, 0)
        if clarity.max() < _CLEAR_SHIFT:
            break
        worst = np.unravel_index(clarity.argmax(), n.shape)
        is_flagged[worst], information[worst] = True, 0
    listed = np.nonzero(is_listed & ~np.isnan(shift))
    return Drift(
        listed[1], listed[0], shift[listed], error[listed], is_flagged[listed]
    ), information


def _shifts(
    cells: _Cells, information: np.ndarray, is_free: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's shift from what the other cells predict, and its standard error.

    This is weighted least squares, with a term for each question and each group, and one cell left
    out. Whatever moves all of a group's questions alike goes into the group's term.
    """
    share, slope = ratio(information, information.sum(axis=0)), cells.slope
    lost = cells.lost * (information > 0)
    lost = lost - share * lost.sum(axis=0)
    covariance = _link_covariance(information, slope, is_free)
    moves = covariance @ (lost @ slope)
    lost -= information * slope * (moves[:, None] - moves @ share)
    mixed = covariance @ share
    of_link = covariance.diagonal()[:, None] - 2 * mixed + (share * mixed).sum(axis=0)
    freedom = 1 - share - information * slope**2 * of_link
    freedom *= (1 - ratio(cells.by_slope, 1 - share)).clip(min=0)
    precision = np.where((freedom > _NO_FREEDOM) & (information > 0), information * freedom, np.nan)
    return lost / precision, precision**-0.5


def _link_covariance(information: np.ndarray, slope: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """Of the groups' means, as far as the shared questions leave them in doubt."""
    of_ability = information * slope**2
    shared = ratio(of_ability, of_ability.sum(axis=0)) @ of_ability.T
    precision, free = np.diag(of_ability.sum(axis=1)) - shared, np.ix_(is_free, is_free)
    covariance = np.zeros_like(precision)
    covariance[free] = np.linalg.inv(precision[free] + _NO_FREEDOM * np.eye(is_free.sum()))
    return covariance
