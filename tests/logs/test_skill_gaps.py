"""The skill gaps that the student models and the report share, against a general optimiser."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_expit

from semgraph.logs._skill_gaps import GAP_SPREAD, count_later, fit_gaps


@pytest.mark.parametrize(("level_spread", "n_steps"), [(0, 5), (1.2, 15)])
def test_gaps_are_the_most_probable(level_spread, n_steps):
    rng = np.random.default_rng(0)
    cell = np.repeat(np.arange(4), [1, 5, 30, 60])
    usual, share, weight = rng.normal(1, 1, 96), rng.random(96) * (cell != 3), rng.random(96)
    practised, student = sparse.csr_array(np.eye(6)[cell]), cell // 3

    def loss(x):
        odds = usual + x[cell] * GAP_SPREAD + x[6 + student] * level_spread
        return x @ x / 2 - weight @ (share * log_expit(odds) + (1 - share) * log_expit(-odds))

    gap, error = fit_gaps(
        practised, student, usual, share, weight, (2, 3), level_spread=level_spread, n_steps=n_steps
    )
    expected = minimize(loss, np.zeros(8)).x[:6] * GAP_SPREAD
    np.testing.assert_allclose(gap.ravel(), expected, atol=0.01)
    assert error[1, 2] == pytest.approx(GAP_SPREAD)


def test_later_entries_are_counted_within_cells_and_ties_are_not_later():
    cell, moment = np.random.default_rng(0).integers(4, size=(2, 50))
    expected = ((cell == cell[:, None]) & (moment > moment[:, None])).sum(axis=1)
    np.testing.assert_array_equal(count_later(cell, moment), expected)
