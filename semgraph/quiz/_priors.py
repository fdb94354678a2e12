"""What a quiz's questions say of each other, which steadies those that have few answers."""

import numpy as np

from semgraph._core.state import immutable
from semgraph.logs._rasch import Content, Rasch, expected_difficulty
from semgraph.quiz._score_table import ScoreTable
from semgraph.quiz._two_parameter import Expectation

#: Rounds of the Rasch model that gives the start and the priors. Neither needs to be precise.
_RASCH_ROUNDS = 3
#: Most of a quiz's slopes lie within this share of the typical one, between these two distances.
#: With more freedom around a low slope, they would find an ability in any noise.
_SLOPE_SHARE, _SLOPE_SPREADS = 0.5, (0.08, 0.5)
#: The typical slope where the answers show none. At zero, no question would have a difficulty.
_LEAST_SLOPE = 0.05
#: The typical slope's square gains this share of its standard error. A small class otherwise gets
#: too low a reliability on average, since chance lowers that more than it raises it.
_BENEFIT = 0.1
#: A slope this many standard errors below zero is a reversed question, not a poor one.
_REVERSED = 2.0
#: The spread of a prior that only stops the search where the likelihood has no maximum.
FLAT_SPREAD = 100.0


@immutable
class ItemPrior:
    """A hyperbolic prior on each parameter: normal near its ``centre``, with exponential tails.

    It steadies a question with few answers, and yet lets a wrong key have a negative slope. The
    slopes' centre is itself uncertain by ``slope_error``.
    """

    centre: np.ndarray
    spread: np.ndarray
    slope_error: float = 0.0

    def is_close_to(self, other: "ItemPrior", tolerance: float) -> bool:
        moves = np.vstack([self.centre - other.centre, self.spread - other.spread])
        return bool((np.abs(moves) < tolerance * self.spread).all())

    def penalty(self, parameters: np.ndarray) -> float:
        return self._root(parameters).sum()

    def gradient(self, parameters: np.ndarray) -> np.ndarray:
        return (parameters - self.centre) / (self.spread**2 * self._root(parameters))

    def curvature(self, parameters: np.ndarray) -> np.ndarray:
        """One diagonal 2 × 2 matrix per question."""
        return (self.spread**-2 * self._root(parameters) ** -3)[:, :, None] * np.eye(2)

    def _root(self, parameters: np.ndarray) -> np.ndarray:
        return np.hypot(1, (parameters - self.centre) / self.spread)


def first_prior(
    table: ScoreTable, has_prior: bool, content: Content | None
) -> tuple[np.ndarray, ItemPrior]:
    """Parameters to start from, and their prior.

    The Rasch model has one slope for all questions, and says how far their intercepts vary.
    """
    rasch = Rasch.fit(table.edges, table.shape, content, n_rounds=_RASCH_ROUNDS)
    slope = rasch.ability_variance**0.5
    parameters = np.column_stack([np.full(table.shape.n_questions, slope), -rasch.difficulty])
    spread = [_SLOPE_SPREADS[1], rasch.difficulty_variance**0.5] if has_prior else [FLAT_SPREAD] * 2
    return parameters, ItemPrior(parameters[-1], np.array(spread))


def next_prior(
    table: ScoreTable,
    fit: Expectation,
    prior: ItemPrior,
    is_free: np.ndarray,
    content: Content | None,
) -> ItemPrior:
    """Around the typical slope and the expected intercepts, on the scale of the fixed groups."""
    slope, error = _typical_slope(table, fit, prior, is_free)
    intercepts = _expected_intercepts(table, fit, is_free, content)
    spread = prior.spread.copy()
    if spread[0] < FLAT_SPREAD:
        spread[0] = np.clip(_SLOPE_SHARE * slope, *_SLOPE_SPREADS)
    return ItemPrior(np.column_stack([np.full(len(intercepts), slope), intercepts]), spread, error)


def _typical_slope(
    table: ScoreTable, fit: Expectation, prior: ItemPrior, is_free: np.ndarray
) -> tuple[float, float]:
    """The slope that explains how far each student's answers agree, and its standard error.

    Two answers have a covariance of about ``slope² · gain · gain``, where a gain is the mean of
    p(1 − p). The fitted slopes would not do, since they can be chosen to make noise agree.
    """
    curves, edges = fit.curves, table.edges
    weights, deviations = np.exp(curves.log_priors), np.exp(curves.populations[:, 1:])
    means = weights @ curves.chances.T
    gain = (deviations * (means - weights @ curves.chances.T**2)).ravel()[table.cell]
    is_reversed = curves.parameters[:, 0] * np.sqrt(fit.information()[:, 0, 0]) < -_REVERSED
    excess = (edges.right - means.ravel()[table.cell]) * (1 - 2 * is_reversed)[edges.question]
    # An answer has drawn its own question's mean towards it, by its leverage.
    excess /= 1 - gain / (table.by_question(gain) + prior.spread[1] ** -2)[edges.question]
    observed, expected = (table.by_student(v) ** 2 - table.by_student(v**2) for v in (excess, gain))
    total = table.by_student(gain)
    # Only the fixed groups give the unit, and a few students with many answers must not decide.
    precision = ~is_free[table.group] / (1 + total) ** 2
    if (evidence := precision @ expected) < np.finfo(np.float32).eps:
        return 1.0, _SLOPE_SPREADS[1]
    square = max(precision @ observed / evidence, _LEAST_SLOPE**2)
    error = np.sqrt(2 * np.sum((precision * (1 + square * total)) ** 2 * expected)) / evidence
    # The evidence of a few answers is too thin to show a slope steeper than usual.
    slope = np.sqrt(min(square + _BENEFIT * error, 1 + evidence))
    return slope, np.sqrt(square + error) - np.sqrt(square)


def _expected_intercepts(
    table: ScoreTable, fit: Expectation, is_free: np.ndarray, content: Content | None
) -> np.ndarray:
    """On the scale where the students of the fixed groups have their groups' means.

    With many questions the priors outweigh the students, and a wrong centre would set the origin.
    """
    is_anchor = ~is_free[table.group] & (table.by_student() > 0)
    offset = (fit.ability - fit.curves.populations[table.group, 0])[is_anchor].mean()
    intercepts = fit.curves.parameters @ [offset, 1]
    expected = -expected_difficulty(-intercepts, fit.information()[:, 1, 1], content)
    if table.n_groups == 1:
        return expected
    # One group's own questions may all be harder than another's, which must not pass for a gap.
    is_seen = table.by_cell() > 0
    is_answered = is_seen.any(axis=0)
    owner = np.where(is_seen.sum(axis=0) == 1, is_seen.argmax(axis=0), table.n_groups)
    excess = np.bincount(owner, (intercepts - expected) * is_answered)
    return expected + is_answered * (excess / (np.bincount(owner, is_answered) + 1))[owner]
