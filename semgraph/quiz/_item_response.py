"""Item analysis: the two-parameter item response model as a scikit-learn estimator."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from semgraph._core.estimator import Estimator, fitted_attribute
from semgraph._core.labels import check_length
from semgraph._core.pairing import check_pairing
from semgraph._core.parameters import check_option
from semgraph._core.state import Record, State, immutable
from semgraph._core.threads import workers
from semgraph.logs._pairs import Nodes, Pairs, Shape, by_id, read_pairs
from semgraph.logs._scale import ScoreScale
from semgraph.logs._scores import Marks
from semgraph.quiz._item_statistics import cronbach_alpha, flag, item_rest_correlation, share_right
from semgraph.quiz._score_table import ScoreTable, read_marks
from semgraph.quiz._standard_errors import covariances, difficulty_se
from semgraph.quiz._two_parameter import (
    expected_scores,
    log_binomial_coefficients,
    maximise_likelihood,
)


@immutable
class Statistics(Record):
    """The number of scores of each of the ``nodes``, and more. Each array ends with the blank's."""

    KEYS: ClassVar = {"nodes": "ids"}

    nodes: Nodes
    n: np.ndarray

    def tabulate(self, **columns: np.ndarray) -> pd.DataFrame:
        rows = by_id(np.arange(len(self.nodes)), self.nodes.ids, self.nodes.kind)
        return pd.DataFrame({"n": self.n, **columns}).iloc[rows].set_axis(rows.index)

    def to_state(self) -> State:
        return super().to_state() | {"ids": self.nodes.ids}

    @classmethod
    def read(cls, kind: str, state: State) -> Self:
        return cls.from_state(state | {"ids": Nodes(state["ids"], kind)})


@immutable
class Items(Statistics):
    """The questions' statistics."""

    share_right: np.ndarray
    item_rest_correlation: np.ndarray
    parameters: np.ndarray
    covariances: np.ndarray

    @property
    def table(self) -> pd.DataFrame:
        slope, intercept = self.parameters.T
        return self.tabulate(
            share_right=self.share_right,
            item_rest_correlation=self.item_rest_correlation,
            difficulty=-intercept / slope,
            difficulty_se=difficulty_se(self.parameters, self.covariances),
            discrimination=slope,
            discrimination_se=np.sqrt(self.covariances[:, 0, 0]),
        ).assign(flag=flag)


@immutable
class Students(Statistics):
    """The students' posterior means and standard deviations."""

    ability: np.ndarray
    se: np.ndarray

    @property
    def table(self) -> pd.DataFrame:
        return self.tabulate(ability=self.ability, ability_se=self.se)

    @property
    def reliability(self) -> float:
        """The share of the abilities' variance that their estimates capture."""
        captured = self.ability[self.n > 0].var()
        return float(captured / (captured + np.mean(self.se[self.n > 0] ** 2)))


@immutable
class FittedItemResponses(Record):
    """The estimates. They hold none of the scores."""

    VERSION: ClassVar[int] = 2
    PARTS: ClassVar = {
        "items": partial(Items.read, "activity"),
        "students": partial(Students.read, "student"),
    }

    scale: ScoreScale
    items: Items
    students: Students
    cronbach_alpha: float
    log_likelihood: float
    n_steps: int

    def predict(self, X: Any) -> np.ndarray:
        student_ids, activity_ids = read_pairs(X)
        self.items.nodes.warn_of_unknown(activity_ids)
        student = self.students.nodes.locate(student_ids)
        return expected_scores(
            self.items.parameters[self.items.nodes.locate(activity_ids)],
            self.students.ability[student],
            self.students.se[student],
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        if state["version"] == 1:  # which took only shares, or points with max_score
            ones = np.ones(len(ids := state["items"]["ids"]))
            state = state | {"scale": ScoreScale.fit(Marks(ones, ids, ones)).to_state()}
        return super().from_state(state)


class ItemResponseModel(RegressorMixin, Estimator[FittedItemResponses]):
    """Analyse a quiz: how hard each question is, how well it works, and how able each student is.

    This is the two-parameter logistic model, fitted by marginal likelihood. A student's expected
    score on a question is ``expit(discrimination * (ability - difficulty))``, and abilities have a
    mean of 0 and a standard deviation of 1 in the population. Students need not answer the same
    questions, and answers may earn partial credit.

    Parameters
    ----------
    prior : bool, default=True
        Draw each question gently towards the typical question of this quiz. That keeps the
        estimates finite for a small class, or for a question that everyone got right, and it
        matters little with hundreds of students. ``False`` is the textbook fit, in which such
        questions get extreme estimates with huge standard errors.

    Attributes
    ----------
    items_ : DataFrame
        One row per activity, indexed by its id:

        - ``n``: the number of students who have a score.
        - ``share_right``: their mean score, or NaN if there are none.
        - ``item_rest_correlation``: the correlation of their scores with their results on the
          other questions, or 0 if either never varies.
        - ``difficulty``, ``difficulty_se``: the ability that expects half marks, and its standard
          error. It means little where the discrimination is near zero.
        - ``discrimination``, ``discrimination_se``: how fast the log-odds rise with ability.
        - ``flag``: empty, or the first that applies of ``"probably a wrong key"``,
          ``"too few answers"``, ``"too easy"``, ``"too hard"`` and ``"no discrimination"``.
    students_ : DataFrame
        One row per student, indexed by their id: ``n`` questions with a score, and the posterior
        mean ``ability`` with its standard deviation, ``ability_se``.
    ability_, difficulty_ : Series
        Those two columns, as :class:`RaschClassifier` has them.
    max_scores_ : Series
        Each activity's full marks: its ``max_score``, or else the best score on it, and at least 1.
    reliability_ : float
        The share of the variance in ability that the estimates capture, from 0 to 1.
    cronbach_alpha_ : float
        Cronbach's alpha, with every question worth the same. A table with gaps gets Hoyt's form
        of it. It is NaN with only one question or student, or if all the totals are equal.
    log_likelihood_ : float
        The marginal log-likelihood of the scores, without the prior.
    n_iter_ : int
        The optimiser's steps.

    See Also
    --------
    RaschClassifier : Predicts right or wrong, and can use the questions' texts.

    Examples
    --------
    >>> from semgraph import ItemResponseModel, datasets
    >>> X, y, _ = datasets.make_answers(n_students=300, n_activities=12)
    >>> y = y.mask(X.activity == 3, 1 - y)  # marked with the wrong key
    >>> irt = ItemResponseModel().fit(X, y)
    >>> irt.items_.query("discrimination < 0")["flag"].to_dict()
    {3: 'probably a wrong key'}
    """

    _fitted_type = FittedItemResponses

    items_ = fitted_attribute("items.table")
    students_ = fitted_attribute("students.table")
    ability_ = fitted_attribute("students.table.ability")
    difficulty_ = fitted_attribute("items.table.difficulty")
    max_scores_ = fitted_attribute("scale.by_activity")
    reliability_ = fitted_attribute("students.reliability")
    cronbach_alpha_ = fitted_attribute("cronbach_alpha")
    log_likelihood_ = fitted_attribute("log_likelihood")
    n_iter_ = fitted_attribute("n_steps")

    def __init__(self, prior: bool = True) -> None:
        self.prior = prior

    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate the questions' parameters, and then the students' abilities.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``. A student's attempts at one activity are
            averaged, and count as one answer.
        y : array-like of shape (n_samples,), default=None
            Shares of full marks. ``None`` means the points in the column ``score`` of ``X``, out of
            ``max_score`` if there is one, as :func:`~semgraph.io.read_attempts` gives them. A blank
            is no answer, a penalty is a wrong one, and a bonus is a right one.

        Returns
        -------
        self : object
            The fitted model.
        """
        check_option("prior", self.prior, [True, False])
        check_pairing(X=X, y=y)
        student_ids, activity_ids = read_pairs(X)
        marks = read_marks(X, y, student_ids, activity_ids, is_fit=True)
        scale = ScoreScale.fit(marks)
        students, student = Nodes.empty("student").including(student_ids)
        questions, question = Nodes.empty("activity").including(activity_ids)
        shape = Shape(len(students) + 1, len(questions) + 1)
        table = ScoreTable.of(Pairs(student, question), scale.shares(marks), shape)

        with workers() as pool:
            fit, prior, n_steps = maximise_likelihood(table, self.prior, pool)
            uncertainty = covariances(table, fit, prior, pool)
        items = Items(
            questions,
            table.by_question(),
            share_right(table),
            item_rest_correlation(table),
            fit.curves.parameters,
            uncertainty,
        )
        self._fitted = FittedItemResponses(
            scale,
            items,
            Students(students, table.by_student(), fit.ability, fit.ability_se),
            cronbach_alpha(table.edges.student, table.edges.question, table.edges.right),
            float(fit.log_likelihood + log_binomial_coefficients(table, fit.curves.trials)),
            n_steps,
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict scores, allowing for the uncertainty in each student's ability.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``. A new student counts as one drawn at random,
            and a new activity as a typical one, with a :class:`DataWarning`.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            The expected share of full marks, which is the probability of a right answer where
            there is no partial credit.
        """
        return self._fitted.predict(X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the share of the scores' variance that the predictions explain.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``.
        y : array-like of shape (n_samples,), default=None
            The scores, as for :meth:`fit`. Blanks are left out.
        sample_weight : array-like of shape (n_samples,), default=None
            The rows' weights.

        Returns
        -------
        r2 : float
            The coefficient of determination, R². A constant gets 0 at best.
        """
        check_pairing(X=X, y=y, sample_weight=sample_weight)
        fitted, marks = self._fitted, read_marks(X, y, *read_pairs(X), is_fit=False)
        fitted.scale.check(marks)
        predicted, shares = fitted.predict(X), fitted.scale.shares(marks).clip(0, 1)
        weights = np.ones(len(shares)) if sample_weight is None else np.asarray(sample_weight)
        check_length(weights, len(shares), "sample_weight")
        rows = ~np.isnan(shares)
        return r2_score(shares[rows], predicted[rows], sample_weight=weights[rows])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags
