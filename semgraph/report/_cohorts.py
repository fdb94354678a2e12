"""Which group each student is in, and how the groups compare."""

import numpy as np
import pandas as pd

from semgraph.report._marks import MarkedLog, mean_by
from semgraph.report._quiz import MIN_STUDENTS, Quiz
from semgraph.report._students import RANGE

#: The model takes 100 groups, of which one is for the students who are in none of the largest.
_MOST_GROUPS, _OTHERS = 99, "All others"


def find_groups(attempts: pd.DataFrame, log: MarkedLog) -> pd.Categorical | None:
    """Each student's group at their first mark, or ``None`` if there are not two to compare.

    If most students are in several, those are quizzes or activities, and not groups of students.
    """
    if "group" not in attempts:
        return None
    rows, given = log.marks.first, pd.Categorical(attempts["group"])
    marked = pd.DataFrame({"time": rows["time"], "group": given[rows.index.to_numpy()]})
    by_student = marked.sort_values(["time", "group"])["group"].groupby(rows["student"])
    if (by_student.nunique() > 1).mean() > 0.5:
        return None
    group = by_student.first().reindex(range(log.marks.n_students))
    sizes = group.value_counts().head(_MOST_GROUPS)
    kept = [name for name in given.categories if sizes.get(name, 0) >= MIN_STUDENTS]
    if len(kept) < 2:
        return None
    names = group.astype(object).where(group.isin(kept), _OTHERS).map(str)
    return pd.Categorical(names, list(dict.fromkeys([*map(str, kept), _OTHERS])))


def compare_groups(quiz: Quiz) -> pd.DataFrame:
    """The model's table, with each group's ``mark``, and its ``gap`` from ``low`` to ``high``.

    A gap is in shares of the marks on all the questions, between a typical student of the group
    and one of the first.
    """
    table, answered = quiz.model.groups_, np.flatnonzero(quiz.items["n"])
    first = quiz.expected_marks(np.zeros(1), answered)
    for name, errors in {"gap": 0, "low": -RANGE, "high": RANGE}.items():
        ability = (table["mean"] + errors * table["mean_se"]).to_numpy()
        table[name] = quiz.expected_marks(ability, answered) - first
    rows = quiz.marks.first
    group = table.index.get_indexer(np.asarray(quiz.groups))[rows["student"]]
    return table.assign(mark=mean_by(group, rows["share"], len(table), rows["maximum"]))
