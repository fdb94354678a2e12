"""The two-parameter logistic model, fitted by marginal likelihood.

A student of ability θ ~ N(0, 1) expects the share ``expit(slope·θ + intercept)`` of a question's
marks. Abilities are integrated out on a grid. Arrays of ``parameters`` have one row per question,
with its slope and then its intercept.

A partly right answer counts as that share of successes in the question's number of ``trials``.
That number is estimated, and it is 1 for a question that is only ever right or wrong.
"""

import warnings
from concurrent.futures import Executor
from typing import Self

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.optimize import minimize
from scipy.special import expit, gammaln, log_softmax
from sklearn.exceptions import ConvergenceWarning

from semgraph._core.state import immutable
from semgraph.logs._rasch import Rasch
from semgraph.quiz._score_table import ScoreTable, StudentBlock

#: The grid's end. Fewer than one student in ten million lies beyond it.
_GRID_END = 5.5
#: In deviations of a posterior. At this spacing, a sum over the grid is right to 3 in 10,000.
_SPACING = 1.5
_MIN_NODES, _MAX_NODES = 29, 401
#: A grid is kept until this many times its nodes are called for. A sum is still right to 0.3%.
_GRID_SLACK = 1.2
#: The questions are fitted on a grid that suits this share of the students.
_SUITED_SHARE = 0.95
#: Below its peak by this much, a log-posterior is cut off, since subnormal numbers are slow.
_NEGLIGIBLE = -60
#: Rounds of the Rasch model that gives the start and the priors. Neither needs to be precise.
_RASCH_ROUNDS = 3
#: Most of a quiz's slopes lie within about this distance of their mean.
_SLOPE_SPREAD = 0.5
#: The typical slope is estimated as if this many more students had shown it to be 1.
_PSEUDO_STUDENTS = 5
#: The spread of a prior that only stops the search where the likelihood has no maximum.
_FLAT_SPREAD = 100.0
#: A question's trials are estimated as if two more answers were wholly right or wrong.
_TRIALS_PRIOR = 0.5
#: However finely it is marked, one answer does not tell more than this many would.
_MAX_TRIALS = 25
#: The fit ends when no gradient exceeds the first, in units of about one standard error, no
#: question's trials change by the second share, and the prior moves by less than the third
#: share of its spread.
_GRADIENT_TOLERANCE, _TRIALS_TOLERANCE, _PRIOR_TOLERANCE = 1e-3, 0.02, 0.05
_MAX_ROUNDS, _STEPS_PER_ROUND = 30, 40
#: Nodes for an expectation over one student's posterior, which is close to normal.
_HERMITE_NODES, _HERMITE_WEIGHTS = hermegauss(15)


@immutable
class ItemPrior:
    """A hyperbolic prior on each parameter: normal near its ``centre``, with exponential tails.

    It steadies a question with few answers, and yet lets a wrong key have a negative slope.
    """

    centre: np.ndarray
    spread: np.ndarray

    def penalty(self, parameters: np.ndarray) -> float:
        return self._root(parameters).sum()

    def gradient(self, parameters: np.ndarray) -> np.ndarray:
        return (parameters - self.centre) / (self.spread**2 * self._root(parameters))

    def curvature(self, parameters: np.ndarray) -> np.ndarray:
        """One diagonal 2 × 2 matrix per question."""
        return (self.spread**-2 * self._root(parameters) ** -3)[:, :, None] * np.eye(2)

    def _root(self, parameters: np.ndarray) -> np.ndarray:
        return np.hypot(1, (parameters - self.centre) / self.spread)


def _start(table: ScoreTable, has_prior: bool) -> tuple[np.ndarray, ItemPrior]:
    """The Rasch model has one slope for all questions, and says how far their intercepts vary."""
    rasch = Rasch.fit(table.edges, table.shape, None, n_rounds=_RASCH_ROUNDS)
    slope = rasch.ability_variance**0.5
    parameters = np.column_stack([np.full(table.shape.n_questions, slope), -rasch.difficulty])
    spread = [_SLOPE_SPREAD, rasch.difficulty_variance**0.5] if has_prior else [_FLAT_SPREAD] * 2
    return parameters, ItemPrior(centre=parameters[-1], spread=np.array(spread))


@immutable
class Curves:
    """The questions' expected scores along a ``grid`` of abilities."""

    parameters: np.ndarray
    trials: np.ndarray
    grid: np.ndarray
    chances: np.ndarray
    #: ``trials · log(1 − chances)``, the log-likelihood of a score of zero.
    log_misses: np.ndarray

    @classmethod
    def of(cls, parameters: np.ndarray, trials: np.ndarray, grid: np.ndarray) -> Self:
        logits = parameters @ powers(grid)
        softplus = logits.clip(min=0) + np.log1p(np.exp(-np.abs(logits)))
        return cls(parameters, trials, grid, np.exp(logits - softplus), -trials[:, None] * softplus)

    def posterior(self, block: StudentBlock) -> tuple[np.ndarray, float]:
        """Each student's weights on the grid, and the log-likelihood of their scores."""
        # A score enters only through score · logit, which is linear in the ability.
        lines = block.scores @ (self.trials[:, None] * self.parameters)
        logs = block.answered @ self.log_misses
        terms = np.vstack([powers(self.grid), log_softmax(-0.5 * self.grid**2)])
        logs += np.column_stack([lines, np.ones(len(lines))]) @ terms
        peaks = np.take_along_axis(logs, logs.argmax(axis=1, keepdims=True), axis=1)
        logs -= peaks
        weights = np.exp(np.maximum(logs, _NEGLIGIBLE, out=logs), out=logs)
        totals = weights @ np.ones((len(self.grid), 1))
        weights *= 1 / totals
        return weights, (peaks + np.log(totals)).sum()


def powers(abilities: np.ndarray) -> np.ndarray:
    """What a slope and an intercept multiply, as two rows."""
    return np.stack([abilities, np.ones_like(abilities)])


@immutable
class Expectation:
    """What the scores say of the students, given the ``curves``.

    ``counts`` is the expected number of each question's students at each node, and ``observed``
    holds each question's sums of score times ability, and of score.
    """

    curves: Curves
    ability: np.ndarray
    ability_se: np.ndarray
    counts: np.ndarray
    observed: np.ndarray
    log_likelihood: float

    @classmethod
    def of(cls, table: ScoreTable, curves: Curves, pool: Executor) -> Self:
        parts = list(pool.map(lambda block: cls._of_block(block, curves), table.blocks))
        return cls(
            curves,
            np.concatenate([part.ability for part in parts]),
            np.concatenate([part.ability_se for part in parts]),
            np.sum([part.counts for part in parts], axis=0),
            np.sum([part.observed for part in parts], axis=0),
            sum(part.log_likelihood for part in parts),
        )

    @classmethod
    def _of_block(cls, block: StudentBlock, curves: Curves) -> Self:
        weights, log_likelihood = curves.posterior(block)
        ability = weights @ curves.grid
        ability_se = np.sqrt((weights @ curves.grid**2 - ability**2).clip(min=0))
        counts, observed = block.answered.T @ weights, block.scores.T @ powers(ability).T
        return cls(curves, ability, ability_se, counts, observed, log_likelihood)

    def gradient(self) -> np.ndarray:
        """Of the log-likelihood."""
        expected = (self.counts * self.curves.chances) @ powers(self.curves.grid).T
        return self.curves.trials[:, None] * (self.observed - expected)

    def information(self) -> np.ndarray:
        """Each question's 2 × 2 information, as if the abilities were known."""
        terms = powers(self.curves.grid)
        products = (terms[:, None] * terms).reshape(4, -1)
        return (self.curves.trials[:, None] * (self.variances() @ products.T)).reshape(-1, 2, 2)

    def variances(self) -> np.ndarray:
        """The summed variance of one trial, for each question's students at each node."""
        return self.counts * self.curves.chances * (1 - self.curves.chances)


def maximise_likelihood(
    table: ScoreTable, has_prior: bool, pool: Executor
) -> tuple[Expectation, ItemPrior, int]:
    """Climb in rounds, and count the steps. Between rounds, the trials, prior and grid catch up."""
    parameters, prior = _start(table, has_prior)
    trials, n_steps = np.ones(table.shape.n_questions), 0
    partial_credit = table.by_question(table.edges.right * (1 - table.edges.right))
    grid = _grid(table, parameters, trials, _SUITED_SHARE)
    is_answered, has_answered = table.by_question() > 0, table.by_student() > 0
    for _ in range(_MAX_ROUNDS):
        found, n_taken = _climb(table, Curves.of(parameters, trials, grid), prior, pool)
        parameters, n_steps = found.curves.parameters, n_steps + n_taken
        new_trials = _estimate_trials(partial_credit, found)
        new_grid = _grid(table, parameters, new_trials, _SUITED_SHARE)
        centre = _typical_parameters(found, is_answered, has_answered)
        if (
            n_taken < _STEPS_PER_ROUND
            and np.allclose(new_trials, trials, rtol=_TRIALS_TOLERANCE)
            and (np.abs(centre - prior.centre) < _PRIOR_TOLERANCE * prior.spread).all()
            and len(new_grid) <= _GRID_SLACK * len(grid)
        ):
            break
        trials, prior = new_trials, ItemPrior(centre, prior.spread)
        grid = max(grid, new_grid, key=len)
    else:
        warnings.warn(
            f"The fit had not settled after {n_steps} steps. With prior=False, a small class may "
            "have no finite estimates.",
            ConvergenceWarning,
            stacklevel=3,
        )
    finest = max(grid, _grid(table, parameters, trials, suited_share=1), key=len)
    return Expectation.of(table, Curves.of(parameters, trials, finest), pool), prior, n_steps


def _climb(
    table: ScoreTable, curves: Curves, prior: ItemPrior, pool: Executor
) -> tuple[Expectation, int]:
    """Improve the parameters by one round of L-BFGS, and count its steps.

    It runs in units of the standard errors that known abilities would give, where a plain
    gradient step is a step of EM. It then learns the few directions in which EM is slow.
    """
    latest = Expectation.of(table, curves, pool)
    curvature = latest.information() + prior.curvature(curves.parameters)
    units = np.linalg.inv(np.linalg.cholesky(curvature + np.eye(2) / _FLAT_SPREAD**2))

    def expect(step: np.ndarray) -> Expectation:
        nonlocal latest  # the first and the last are each asked for twice
        parameters = curves.parameters + np.einsum("ji,jik->jk", step.reshape(-1, 2), units)
        if not np.array_equal(parameters, latest.curves.parameters):
            latest = Expectation.of(table, Curves.of(parameters, curves.trials, curves.grid), pool)
        return latest

    def loss_and_gradient(step: np.ndarray) -> tuple[float, np.ndarray]:
        found = expect(step)
        parameters = found.curves.parameters
        gradient = np.einsum("jik,jk->ji", units, prior.gradient(parameters) - found.gradient())
        return prior.penalty(parameters) - found.log_likelihood, gradient.ravel()

    options = {"maxiter": _STEPS_PER_ROUND, "gtol": _GRADIENT_TOLERANCE, "ftol": 0}
    origin = np.zeros(curves.parameters.size)
    result = minimize(loss_and_gradient, origin, jac=True, method="L-BFGS-B", options=options)
    return expect(result.x), result.nit


def _grid(
    table: ScoreTable, parameters: np.ndarray, trials: np.ndarray, suited_share: float
) -> np.ndarray:
    """Evenly spaced abilities, close enough for that share of the students' posteriors."""
    most_information = trials * parameters[:, 0] ** 2 / 4
    by_student = np.concatenate([block.answered @ most_information for block in table.blocks])
    spacing = _SPACING / np.sqrt(1 + np.quantile(by_student, suited_share))
    n_nodes = np.clip(2 * np.ceil(_GRID_END / spacing) + 1, _MIN_NODES, _MAX_NODES)
    return np.linspace(-_GRID_END, _GRID_END, int(n_nodes))


def _typical_parameters(
    current: Expectation, is_answered: np.ndarray, has_answered: np.ndarray
) -> np.ndarray:
    """The median slope and mean intercept, on the scale where these students are standardised.

    With many questions the priors outweigh the students, and a wrong centre would set the scale.
    """
    ability, n = current.ability[has_answered], has_answered.sum()
    deviation = np.sqrt(ability.var() + np.mean(current.ability_se[has_answered] ** 2))
    slopes, intercepts = current.curves.parameters[is_answered].T
    slope = (n * np.median(slopes) * deviation + _PSEUDO_STUDENTS) / (n + _PSEUDO_STUDENTS)
    # One pseudo-question at even odds keeps the mean finite when every answer is right.
    return np.array([slope, (intercepts + slopes * ability.mean()).sum() / (len(slopes) + 1)])


def _estimate_trials(partial_credit: np.ndarray, current: Expectation) -> np.ndarray:
    """For a share y of successes in m trials, E[y(1 − y)] = (1 − 1/m) · p(1 − p)."""
    dispersion = 1 - partial_credit / (current.variances().sum(axis=1) + _TRIALS_PRIOR)
    return 1 / dispersion.clip(min=1 / _MAX_TRIALS)


def log_binomial_coefficients(table: ScoreTable, trials: np.ndarray) -> float:
    """The part of the log-likelihood that no parameter changes. It is 0 without partial credit."""
    partial = table.edges[(table.edges.right > 0) & (table.edges.right < 1)]
    n = trials[partial.question]
    successes = n * partial.right
    return (gammaln(n + 1) - gammaln(successes + 1) - gammaln(n - successes + 1)).sum()


def expected_scores(
    parameters: np.ndarray, ability: np.ndarray, ability_se: np.ndarray
) -> np.ndarray:
    """Each row's expected score, averaged over the abilities that its student may have."""
    slope, intercept = parameters.T
    centre, spread = slope * ability + intercept, slope * ability_se
    nodes = zip(_HERMITE_NODES, _HERMITE_WEIGHTS / _HERMITE_WEIGHTS.sum(), strict=True)
    return np.clip(sum(weight * expit(centre + node * spread) for node, weight in nodes), 0, 1)
