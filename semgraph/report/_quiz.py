"""The item response model of a quiz, and what the data is enough for."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import chdtri, expit

from semgraph.quiz import ItemResponseModel, cronbach_alpha
from semgraph.report._marks import Gradebook

WRONG_KEY, TOO_FEW = "probably a wrong key", "too few answers"
#: To compare a student with the class takes this many students, with this many answers each.
MIN_CLASSMATES, MIN_ANSWERS = 5, 5
#: With fewer students, reliability is uncertain by more than the width of a verdict.
MIN_STUDENTS = 10
_BY_CHANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Quiz:
    """Marks and the model's estimates from their first attempts, with a row for every number."""

    marks: Gradebook
    items: pd.DataFrame
    students: pd.DataFrame
    reliability: float
    cronbach_alpha: float
    model: ItemResponseModel
    #: Each student's group, if there are some to compare.
    groups: pd.Categorical | None

    @classmethod
    def fit(cls, marks: Gradebook, groups: pd.Categorical | None = None) -> Self:
        answers = marks.first.filter(["student", "question", "response", "key"])
        model = ItemResponseModel().fit(
            answers.rename(columns={"question": "activity"}),
            marks.first["right"],
            None if groups is None else groups[answers["student"].to_numpy()],
        )
        items = model.items_.reindex(range(marks.n_questions)).fillna({"n": 0, "flag": TOO_FEW})
        students = model.students_.reindex(range(marks.n_students)).fillna({"n": 0})
        items, students = items.astype({"n": int}), students.astype({"n": int})
        points = (marks.first["share"] * marks.first["maximum"]).to_numpy()
        student, question = answers[["student", "question"]].to_numpy().T
        alpha = cronbach_alpha(student, question, points)  # on the marks, as a platform has it
        return cls(marks, items, students, model.reliability_, alpha, model, groups)

    def without_wrong_keys(self) -> Self:
        """The quiz on which to judge students, since a wrong key marks able students down."""
        is_wrong = (self.items["flag"] == WRONG_KEY).to_numpy()
        if not is_wrong.any() or not self.items["n"][~is_wrong].any():
            return self
        return self.fit(self.marks.without(np.flatnonzero(is_wrong)), self.groups)

    @property
    def can_compare_students(self) -> bool:
        return bool((self.students["n"] >= MIN_ANSWERS).sum() >= MIN_CLASSMATES)

    @property
    def can_judge_reliability(self) -> bool:
        return bool((self.students["n"] > 1).sum() >= MIN_STUDENTS)

    @property
    def tells_students_apart(self) -> bool:
        """Whether the reliability is beyond what chance gives a class of this size."""
        n_free = int((self.students["n"] > 0).sum()) - 1
        return n_free > 0 and n_free > (1 - self.reliability) * chdtri(n_free, _BY_CHANCE)

    @property
    def spread(self) -> tuple[float, float]:
        """The mean and the standard deviation of ability in the whole class."""
        if self.groups is None:
            return 0, 1
        ability, error = self.students.query("n > 0")[["ability", "ability_se"]].to_numpy().T
        return ability.mean(), np.sqrt(ability.var() + np.mean(error**2))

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
