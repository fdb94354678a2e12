"""New students on fitted questions: their abilities, and what to ask them next."""

from typing import Any

import numpy as np
import pandas as pd

from semgraph.logs._pairs import Nodes, Pairs, Shape, by_id, read_pairs
from semgraph.quiz._estimates import FittedItemResponses, Students
from semgraph.quiz._item_statistics import SECOND_ANSWER, WRONG_KEY
from semgraph.quiz._score_table import ScoreTable, read_marks
from semgraph.quiz._two_parameter import Curves, make_grid, moments


class Placement:
    """Some students' answers, beside the curves of the fitted questions."""

    def __init__(self, fitted: FittedItemResponses, answers: Any) -> None:
        student_ids, activity_ids = read_pairs(answers)
        marks = read_marks(
            answers, None, student_ids, activity_ids, is_fit=False, may_be_blank=True
        )
        fitted.scale.check(marks)
        self.items = items = fitted.items
        if (is_unknown := (question := items.nodes.find(activity_ids)) < 0).any():
            raise ValueError(
                f"The activity {activity_ids[is_unknown].tolist()[0]!r} was not in the fit, so "
                "it cannot measure anyone. Correct its id, or fit with it among the activities."
            )
        self.students, student = Nodes.empty("student").including(student_ids)
        shape = Shape(len(self.students) + 1, len(items.n))
        self.table = ScoreTable.of(Pairs(student, question), fitted.scale.shares(marks), shape)
        grid = make_grid(self.table, items.parameters, items.trials, suited_share=1)
        self.curves = Curves.of(items.parameters, items.trials, grid, np.zeros((1, 2)))

    def abilities(self) -> pd.DataFrame:
        weights = np.vstack([self.curves.posterior(block)[0] for block in self.table.blocks])
        ability, error = moments(weights, self.curves.grid)
        return Students(self.students, self.table.by_student(), ability, error).table

    def next_questions(self, n: int) -> pd.DataFrame:
        """By their Fisher information, averaged over the abilities that the student may have."""
        curves, items = self.curves, self.items
        steepness = items.trials * items.parameters[:, 0] ** 2
        at_nodes = (steepness[:, None] * curves.chances * (1 - curves.chances)).T
        is_barred = np.isin(items.flags, [WRONG_KEY, SECOND_ANSWER]) | (items.parameters[:, 0] < 0)
        is_barred[-1] = True  # the blank
        best, values = [], []
        for block in self.table.blocks:
            information = curves.posterior(block)[0] @ at_nodes
            information[:, is_barred] = information[block.answered.nonzero()] = -np.inf
            best.append(np.argsort(-information, axis=1, kind="stable")[:, :n])
            values.append(np.take_along_axis(information, best[-1], axis=1))
        order = by_id(np.arange(len(self.students)), self.students.ids, "student").to_numpy()
        questions, information = np.vstack(best)[order], np.vstack(values)[order]
        row, rank = np.nonzero(np.isfinite(information))
        return pd.DataFrame(
            {
                "student": self.students.ids[order[row]],
                "rank": rank + 1,
                "activity": items.nodes.ids[questions[row, rank]],
                "information": information[row, rank],
            }
        )
