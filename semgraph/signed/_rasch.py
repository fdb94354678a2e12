"""The Rasch model as a scikit-learn classifier."""

from typing import Any

from semgraph.signed._base import AnswerClassifier


class RaschClassifier(AnswerClassifier):
    """Predict right or wrong from one ability per student and one difficulty per question.

    The log-odds of a right answer are ability minus difficulty. Both are shrunk towards their
    means by an amount that is estimated from the answers, so there is nothing to tune.

    Parameters
    ----------
    activities : dict, Series or DataFrame, default=None
        The catalogue: texts or vectors by activity id. With it, a difficulty is shrunk towards
        those of similar questions. ``None`` means ids only.
    graph : SemanticKNNGraph, default=None
        Relates the activities. ``None`` means ``SemanticKNNGraph()``.
    pos_label : label, default=None
        The label of a right answer. It is inferred for booleans, 0 and 1, ±1, and words such as
        "correct" and "incorrect".

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    pos_label_ : label
        The one that means right.
    ability_, difficulty_ : Series
        In log-odds, by student and by activity id. The mean ability is zero.

    Examples
    --------
    >>> from semgraph import RaschClassifier
    >>> X = [["s1", "q1"], ["s1", "q2"], ["s2", "q1"], ["s2", "q2"]]
    >>> rasch = RaschClassifier().fit(X, [1, 1, 1, 0])
    >>> rasch.ability_.idxmax(), rasch.difficulty_.idxmax()
    ('s1', 'q2')
    """

    def __init__(self, activities: Any = None, *, graph: Any = None, pos_label: Any = None) -> None:
        self.activities = activities
        self.graph = graph
        self.pos_label = pos_label
