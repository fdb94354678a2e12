"""The students' table: their marks, how sure those are, and who may need help."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr

from semgraph.report._marks import Gradebook, MarkedLog
from semgraph.report._quiz import MIN_ANSWERS, Quiz

#: A range of this many standard errors either way holds the truth nine times in ten.
RANGE = 1.645
#: A student is behind if their ability is in the lowest sixth of a normal class, and if that costs
#: them this share of the marks. Without the second, a uniformly good class would lose its sixth.
_BEHIND, _LEAST_SHORTFALL = -1.0, 0.10
#: The chances of being behind from which each word is used.
CERTAINTY = {"Possible": 0.5, "Likely": 0.8, "Almost certain": 0.95}
_ABILITIES = np.linspace(-6, 6, 121)


@dataclass(frozen=True, eq=False)
class ClassRanking:
    """Every student, weakest first, and the shares of the marks with which they are compared.

    ``table`` is indexed by the students' numbers. It has ``label``, ``n``, the shares ``first``
    and ``latest``, the estimate ``level`` from ``low`` to ``high``, and the ``chance`` of being
    behind with its word, ``certainty``. Those who did well enough on later tries ``caught_up``.
    """

    table: pd.DataFrame
    typical: float
    help_line: float

    @property
    def margin(self) -> float:
        """Half of a typical student's range."""
        return float((self.table["high"] - self.table["low"]).median() / 2)

    @cached_property
    def floor(self) -> float:
        """Where the charts of levels start, which is below zero only with penalties."""
        return float(np.floor(10 * min(0, self.table["low"].min())) / 10)

    def place(self, level: float) -> str:
        return f"{min(1, (level - self.floor) / (1 - self.floor)):.0%}"

    @property
    def histogram(self) -> list[int]:
        """The number of students in each tenth of the marks."""
        percent = (100 * self.table["first"].dropna().clip(0, 1)).round()
        return np.histogram(percent, bins=10, range=(0, 100))[0].tolist()


def rank_students(quiz: Quiz, marks: Gradebook, labels: pd.Series | None) -> ClassRanking:
    """Without ``labels``, students are numbered by their results, which says nothing of who.

    The totals are those of all the ``marks``, even if the ``quiz`` leaves some questions out.
    """
    n, ability, error = quiz.students[["n", "ability", "ability_se"]].to_numpy().T
    answered = np.flatnonzero(quiz.items["n"])
    # A few falling questions could make the curve dip, and a range run backwards.
    curve = np.maximum.accumulate(quiz.expected_marks(_ABILITIES, answered))

    def level(ability: np.ndarray) -> np.ndarray:
        return np.interp(ability, _ABILITIES, curve)

    mean, deviation = quiz.spread
    behind, typical = level(mean + deviation * np.array([_BEHIND, 0]))
    help_line = min(behind, typical - _LEAST_SHORTFALL)
    chance = ndtr((np.interp(help_line, curve, _ABILITIES) - ability) / error)
    if not quiz.tells_students_apart:
        chance = chance.clip(max=np.nextafter(CERTAINTY["Likely"], 0))
    is_judged = (n >= MIN_ANSWERS) & quiz.can_compare_students
    words = np.array(["", *CERTAINTY])
    columns = {
        "n": np.bincount(marks.first["student"], minlength=marks.n_students),
        "first": marks.totals(marks.tries[0]),
        "latest": marks.totals(marks.tries[1]),
        "level": level(ability),
        "low": level(ability - RANGE * error),
        "high": level(ability + RANGE * error),
        "chance": np.where(is_judged, chance, 0),
    }
    table = pd.DataFrame(columns)
    table["certainty"] = words[np.digitize(table["chance"], list(CERTAINTY.values()))]
    table["caught_up"] = (table["latest"] > table["first"]) & (table["latest"] >= help_line)
    order = ["level", "first"] if quiz.can_compare_students else ["first", "n"]
    table = table.sort_values([*order, "latest"])
    numbered = [f"Anonymous {place}" for place in range(1, len(table) + 1)]
    table["label"] = numbered if labels is None else labels
    return ClassRanking(table, float(typical), float(help_line))


def given_names(attempts: pd.DataFrame, log: MarkedLog) -> pd.Series:
    """Each student's first cell in the column ``name``, or an empty string."""
    return attempts["name"].groupby(log.student).first().astype(object).fillna("").map(str)


def name_students(attempts: pd.DataFrame, log: MarkedLog) -> pd.Series:
    """Each student's name, or their id if they have none, or both where two share a name."""
    ids = pd.Series(log.student_ids, dtype=object)
    readable = ids.map(lambda key: f"Student {key}" if key.isdigit() else key)
    if "name" not in attempts:
        return readable
    names = given_names(attempts, log)
    names = names.where(names.str.strip() != "", readable)
    return names.mask(names.duplicated(keep=False), names + " (" + ids + ")")
