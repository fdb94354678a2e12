"""Choosing the forms by integer programs, one form at a time.

One program for all forms is slow, since its solver tries every order of the same forms. Here each
program takes one form, and leaves the later ones a share of the questions that may be fractional.
That share keeps them possible, and as good. The last two forms are taken together.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

#: A program ends within this share of the most information, or after this many branches. A limit
#: on time would give other forms on another machine.
_GAP, _MAX_NODES = 0.002, 50


class Traits(NamedTuple):
    """The ``values`` have a row for each sum in which the forms should agree.

    A form may be off their mean by the ``tolerance``. Each unit beyond that has a ``cost``, as a
    share of the information.
    """

    values: np.ndarray
    tolerance: np.ndarray
    cost: np.ndarray


def shortfall(pool: pd.DataFrame, needed: pd.Series) -> np.ndarray:
    """How many questions each cell lacks, when as many as possible are filled."""
    if pool.empty:
        return needed.to_numpy()
    cells, families = _members(pool["cell"], len(needed)), _families(pool)
    limits = [LinearConstraint(cells, ub=needed), LinearConstraint(families, ub=1)]
    # A required question counts for more, so that it is taken wherever there is room for it.
    is_required = pool["is_required"].to_numpy()
    taken = milp(-1.0 - is_required, constraints=limits, bounds=Bounds(0, 1)).x
    if len(left := pool["cell"][is_required & (families.T @ (families @ taken) < 0.5)]):
        raise ValueError(
            f"More questions are required under {needed.index[left.iloc[0]]!r} than the "
            f"{needed.iloc[left.iloc[0]]} that the forms take from it. Require fewer."
        )
    return needed.to_numpy() - (cells @ taken).round().astype(int)


def assemble(pool: pd.DataFrame, traits: Traits, counts: np.ndarray, n_forms: int) -> np.ndarray:
    """Each candidate's form, from 1, or 0 if it is not taken.

    The ``pool`` has the ``cell`` that each may fill, its ``merit``, whether it
    ``is_required``, and its ``family``, of which no two are taken.
    """
    form = np.zeros(len(pool), int)
    for number in range(1, max(n_forms, 2)):
        free = np.flatnonzero(~pool["family"].isin(pool["family"][form > 0]))
        earlier = traits.values @ (form[:, None] == np.arange(1, number))
        of_free, n_later = traits._replace(values=traits.values[:, free]), n_forms - number
        is_own, is_later = _take_one(pool.iloc[free], of_free, counts, earlier, n_later)
        form[free[is_own]] = number
        if n_later == 1:
            form[free[is_later]] = n_forms
    return form


def _take_one(
    pool: pd.DataFrame, traits: Traits, counts: np.ndarray, earlier: np.ndarray, n_later: int
) -> np.ndarray:
    """Which candidates are in one form, and in the later ones. ``earlier`` has the others' traits.

    The variables are those two sets, the mean of each trait, and its excess over the tolerance.
    """
    cells, families = _members(pool["cell"], len(counts)), _families(pool)
    values, (n_traits, n_earlier) = sparse.csr_array(traits.values), earlier.shape
    one, done = sparse.eye_array(n_traits), earlier.sum(axis=1)
    rows = [
        ([cells, None, None, None], counts, counts),
        ([None, cells, None, None], n_later * counts, n_later * counts),
        (
            [families, families, None, None],
            families @ pool["is_required"] > 0,
            np.ones(families.shape[0]),
        ),
        ([values, values, -(n_earlier + 1 + n_later) * one, None], -done, -done),
    ]
    # Each form's trait, and the later forms' mean, lies near the mean of all.
    sums = [([values, None], 0), *(([None, None], known) for known in earlier.T)]
    sums += [([None, values / n_later], 0)] if n_later else []
    endless = np.full(n_traits, np.inf)
    for blocks, known in sums:
        rows.append(([*blocks, -one, -one], -endless, traits.tolerance - known))
        rows.append(([*blocks, -one, one], -traits.tolerance - known, endless))
    matrix, low, high = zip(*rows, strict=True)
    gain, sizes = pool["merit"].to_numpy(), [len(pool), len(pool), n_traits, n_traits]
    most = np.sort(gain)[-counts.sum() * (1 + n_later) :].sum()
    solve = partial(
        milp,
        np.concatenate([-gain, -gain, np.zeros(n_traits), most * traits.cost]),
        constraints=LinearConstraint(sparse.block_array(matrix), np.hstack(low), np.hstack(high)),
        integrality=np.repeat([True, n_later == 1, False, False], sizes),
        bounds=Bounds(0, np.repeat([1, 1, np.inf, np.inf], sizes)),
    )
    found = solve(options={"mip_rel_gap": _GAP, "node_limit": _MAX_NODES}).x
    if found is None:  # there are forms, since the traits only cost, so take the first ones
        found = solve(options={"mip_rel_gap": 1e9}).x
    return found[: 2 * len(pool)].reshape(2, -1) > 0.5


def _families(pool: pd.DataFrame) -> sparse.csr_array:
    codes, distinct = pd.factorize(pool["family"])
    return _members(codes, len(distinct))


def _members(group: Any, n_groups: int) -> sparse.csr_array:
    """A row for each group, with ones at its members."""
    places = np.arange(len(group))
    return sparse.csr_array((np.ones(len(group)), (group, places)), (n_groups, len(group)))
