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
from semgraph._core.parameters import check_count, check_option
from semgraph._core.threads import workers
from semgraph.graph._catalogue import Catalogue
from semgraph.graph._knn_graph import SemanticKNNGraph
from semgraph.logs._pairs import Nodes, Pairs, Shape, read_pairs
from semgraph.logs._scale import ScoreScale
from semgraph.quiz._estimates import FittedItemResponses, Items, Students
from semgraph.quiz._groups import link_groups, read_groups
from semgraph.quiz._item_statistics import cronbach_alpha, item_rest_correlation, share_right
from semgraph.quiz._likelihood import maximise_likelihood
from semgraph.quiz._options import judge_options
from semgraph.quiz._placement import Placement
from semgraph.quiz._score_table import ScoreTable, read_marks
from semgraph.quiz._standard_errors import covariances
from semgraph.quiz._text_prior import TextPrior
from semgraph.quiz._two_parameter import log_binomial_coefficients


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
    activities : dict, Series or DataFrame, default=None
        The catalogue: each activity's text or vector, by id. A question's prior then comes from
        similar questions, as far as that works in this bank, and one without answers has a row.
    graph : SemanticKNNGraph, default=None
        Relates the activities. ``None`` means ``SemanticKNNGraph()``.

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
        - ``wrong_key``: the probability that it is marked with the wrong key. It is NaN with
          partial credit or without answers.
        - ``suggested_key``: the likeliest right response where the key is probably wrong.
        - ``flag``: empty, or the first that applies of ``"probably a wrong key"``,
          ``"too few answers"``, ``"a second right answer"``, ``"a misconception"``,
          ``"too easy"``, ``"too hard"`` and ``"no discrimination"``.
    options_ : DataFrame
        One row per ``activity`` and ``response``, if ``X`` has responses: whether it ``is_key``,
        the ``n`` and ``share`` of the students who chose it, their ``mean_ability`` on the other
        questions, the ``correlation`` of choosing it with that ability, and a ``flag``.
    groups_ : DataFrame
        One row per group: ``n`` students, their ``mean`` ability with ``mean_se``, and its ``sd``.
        The first has a mean of 0 and an ``sd`` of 1. A group that no shared question links with
        the first has NaN, and its abilities are on a scale of its own.
    drift_ : DataFrame
        For each shared ``activity`` and ``group``, the ``shift`` in log-odds by which it is harder
        there than for equally able students elsewhere, with ``shift_se`` and a boolean ``flag``.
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
    _defaults: ClassVar = {"graph": SemanticKNNGraph}

    items_ = fitted_attribute("items.table")
    options_ = fitted_attribute("items.option_table")
    groups_ = fitted_attribute("groups.table")
    drift_ = fitted_attribute("drift_table")
    students_ = fitted_attribute("students.table")
    ability_ = fitted_attribute("students.table.ability")
    difficulty_ = fitted_attribute("items.table.difficulty")
    max_scores_ = fitted_attribute("scale.by_activity")
    reliability_ = fitted_attribute("students.reliability")
    cronbach_alpha_ = fitted_attribute("cronbach_alpha")
    log_likelihood_ = fitted_attribute("log_likelihood")
    n_iter_ = fitted_attribute("n_steps")

    def __init__(self, prior: bool = True, *, activities: Any = None, graph: Any = None) -> None:
        self.prior = prior
        self.activities = activities
        self.graph = graph

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Estimate the questions' parameters, and then the students' abilities.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``. A student's attempts at one activity are
            averaged, and count as one answer. The columns ``response`` and ``key`` serve only to
            judge the options: no estimate of a student or a score depends on them.
        y : array-like of shape (n_samples,), default=None
            Shares of full marks. ``None`` means the points in the column ``score`` of ``X``, out of
            ``max_score`` if there is one, as :func:`~semgraph.io.read_attempts` gives them. A blank
            is no answer, a penalty is a wrong one, and a bonus is a right one.
        groups : str or array-like of shape (n_samples,), default=None
            A column of ``X``, or each row's group, such as its term. Each of up to 100 groups has
            its own abilities. They are sorted by name, unless they are categorical.

        Returns
        -------
        self : object
            The fitted model.
        """
        check_option("prior", self.prior, [True, False])
        check_pairing(X=X, y=y, groups=groups)
        student_ids, activity_ids = read_pairs(X)
        marks = read_marks(X, y, student_ids, activity_ids, is_fit=True)
        scale = ScoreScale.fit(marks)
        students, student = Nodes.empty("student").including(student_ids)
        catalogue, question = Catalogue.build(self.activities, self._make("graph")).locate(
            activity_ids
        )
        names, group = read_groups(X, groups, student, students.ids)
        pairs, shares = Pairs(student, question), scale.shares(marks)
        table = ScoreTable.of(pairs, shares, Shape(len(students) + 1, len(catalogue) + 1), group)

        n_answers = table.by_question()
        content = None if self.activities is None else TextPrior.of(catalogue, n_answers[:-1])
        with workers() as pool:
            # These run beside the fit, which has steps that use only one thread.
            correlation = pool.submit(item_rest_correlation, table)
            alpha = pool.submit(
                cronbach_alpha, table.edges.student, table.edges.question, table.edges.right
            )
            maximise = partial(
                maximise_likelihood, has_prior=self.prior, content=content, pool=pool
            )
            solution, linked, drift = link_groups(table, names, maximise)
            keys = pool.submit(judge_options, X, pairs, shares, table, solution)
            uncertainty = covariances(table, fit := solution.fit, solution.prior, pool)
        items = Items(
            Nodes(catalogue.ids, "activity"),
            n_answers,
            share_right(table),
            correlation.result(),
            fit.curves.parameters,
            uncertainty,
            fit.curves.trials,
            *keys.result(),
        )
        self._fitted = FittedItemResponses(
            scale,
            items,
            Students(students, table.by_student(), fit.ability, fit.ability_se),
            alpha.result(),
            float(fit.log_likelihood + log_binomial_coefficients(table, fit.curves.trials)),
            solution.n_steps,
            linked,
            drift,
        )
        return self

    def score_students(self, answers: Any) -> pd.DataFrame:
        """Estimate students' abilities, with the questions held as they were fitted.

        Parameters
        ----------
        answers : DataFrame
            The columns ``student``, ``activity`` and ``score``, and perhaps ``max_score``. Only
            these answers count, even for a student who was in the fit.

        Returns
        -------
        students : DataFrame
            As ``students_``. Each student is taken to come from the first group.
        """
        return Placement(self._fitted, answers).abilities()

    def next_question(self, answers: Any, n: int = 1) -> pd.DataFrame:
        """Choose the questions that would tell most about each student.

        Parameters
        ----------
        answers : DataFrame
            As for :meth:`score_students`. A blank score is no answer, so a row with one stands for
            a student who has not begun.
        n : int, default=1
            The most questions for each student.

        Returns
        -------
        questions : DataFrame
            ``student``, ``rank``, ``activity`` and its expected Fisher ``information``. It leaves
            out what the student has answered, and questions whose key is in doubt.
        """
        check_count("n", n)
        return Placement(self._fitted, answers).next_questions(n)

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
