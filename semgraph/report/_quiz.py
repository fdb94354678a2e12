"""The item response model of a quiz, and what the data is enough for."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from semgraph.quiz import ItemResponseModel, cronbach_alpha
from semgraph.report._marks import Gradebook

WRONG_KEY, TOO_FEW = "probably a wrong key", "too few answers"
#: To compare a student with the class takes this many students, with this many answers each.
MIN_CLASSMATES, MIN_ANSWERS = 5, 5
#: With fewer students, reliability is uncertain by more than the width of a verdict.
MIN_STUDENTS = 10


@dataclass(frozen=True, eq=False)
class Quiz:
    """Marks and the model's estimates from their first attempts, with a row for every number."""

    marks: Gradebook
    items: pd.DataFrame
    students: pd.DataFrame
    reliability: float
    cronbach_alpha: float

    @classmethod
    def fit(cls, marks: Gradebook) -> Self:
        pairs = marks.first[["student", "question"]].rename(columns={"question": "activity"})
        model = ItemResponseModel().fit(pairs, marks.first["right"])
        items = model.items_.reindex(range(marks.n_questions)).fillna({"n": 0, "flag": TOO_FEW})
        students = model.students_.reindex(range(marks.n_students)).fillna({"n": 0})
        items, students = items.astype({"n": int}), students.astype({"n": int})
        points = (marks.first["share"] * marks.first["maximum"]).to_numpy()
        student, question = pairs.to_numpy().T
        alpha = cronbach_alpha(student, question, points)  # on the marks, as a platform has it
        return cls(marks, items, students, model.reliability_, alpha)

    def without_wrong_keys(self) -> Self:
        """The quiz on which to judge students, since a wrong key marks able students down."""
        is_wrong = (self.items["flag"] == WRONG_KEY).to_numpy()
        if not is_wrong.any() or not self.items["n"][~is_wrong].any():
            return self
        return self.fit(self.marks.without(np.flatnonzero(is_wrong)))

    @property
    def can_compare_students(self) -> bool:
        return bool((self.students["n"] >= MIN_ANSWERS).sum() >= MIN_CLASSMATES)

    @property
    def can_judge_reliability(self) -> bool:
        return bool((self.students["n"] > 1).sum() >= MIN_STUDENTS)

    def log_odds(self, ability: np.ndarray, question: np.ndarray) -> np.ndarray:
        slope, difficulty = (self.items[c].to_numpy() for c in ("discrimination", "difficulty"))
        return slope[question] * (ability - difficulty[question])

    def expected_marks(
        self, ability: np.ndarray, questions: np.ndarray, gap: Any = 0
    ) -> np.ndarray:
        """The share of these questions' points that a student of each ability expects."""
        chance = expit(self.log_odds(ability[:, None], questions) + gap)
        # Each question's part in a total is its full marks, times how often it is answered.
        points = self.marks.maxima[questions] * self.items["n"].to_numpy()[questions]
        return self.marks.as_marks(chance, questions) @ (points / points.sum())
