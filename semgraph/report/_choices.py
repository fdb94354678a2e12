"""What the page says of options and keys."""

import re

import numpy as np
import pandas as pd

from semgraph.report._marks import Gradebook, MarkedLog, rows_by
from semgraph.report._quiz import Quiz

#: The share of wrong keys that a class of each size reveals, as ``benchmarks/quizzes.py`` measures
#: it, rounded down: from the options that students chose, and from their marks alone. The
#: first is extrapolated from classes of 15.
_SIZES, _FOUND_BY_CHOICES, _FOUND_BY_MARKS = (
    [10, 30, 60, 200],
    [0.4, 0.7, 0.8, 0.9],
    [0.4, 0.6, 0.7, 0.8],
)
_MOST_SHOWN = 8
#: A shorter number is a row's or an answer, and tells of nobody.
_SHORTEST_NUMBER = 4
#: Marks that differ by less than this many points differ by rounding.
_SAME_MARK = 1e-6


def options_by_question(quiz: Quiz, wanted: pd.Index, secrets: set[str]) -> dict[int, list[tuple]]:
    """The key and the most chosen responses of each wanted question, in order of name.

    A response that has one of the ``secrets`` among its words is withheld.
    """
    options = quiz.model.options_
    options = options[options["activity"].isin(wanted)]
    place = options.assign(n=options["n"].mask(options["is_key"], np.inf)).groupby("activity")["n"]
    shown = options[place.rank(method="first", ascending=False) <= _MOST_SHOWN]
    is_secret = np.array([not secrets.isdisjoint(_words(text)) for text in shown["response"]], bool)
    return rows_by(
        shown.assign(response=shown["response"].mask(is_secret, "(withheld)")), "activity"
    )


def identifying_words(attempts: pd.DataFrame) -> set[str]:
    """The words of the students' names and ids, but for those as short as an option's letter."""
    people = attempts.filter(["student", "name"]).drop_duplicates().to_numpy(object).ravel()
    words = _words(" ".join(map(str, people[pd.notna(people)])))
    return {word for word in words if len(word) >= (_SHORTEST_NUMBER if word.isdigit() else 2)}


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def keys_missed(quiz: Quiz) -> int:
    """Of ten wrong keys, how many would go unnoticed with so many answers."""
    found = _FOUND_BY_CHOICES if len(quiz.model.options_) else _FOUND_BY_MARKS
    n = quiz.items["n"][quiz.items["n"] > 0].median()
    return round(10 * (1 - np.interp(np.log(n), np.log(_SIZES), found)))


def compare_marks(log: MarkedLog, before: MarkedLog) -> pd.DataFrame:
    """By student's number, the totals that ``change``: ``before``, ``after`` and ``out_of``."""
    if set(before.student_ids) != set(log.student_ids):
        raise ValueError("before must hold the same students as attempts, under their old marks.")

    def latest(marks: Gradebook) -> tuple[np.ndarray, np.ndarray]:
        return marks.points(marks.tries[1])

    after, out_of = latest(log.marks)
    earlier = pd.Series(latest(before.marks)[0], before.student_ids)[log.student_ids].to_numpy()
    table = pd.DataFrame({"before": earlier, "after": after, "out_of": out_of})
    return table.assign(change=after - earlier)[np.abs(after - earlier) > _SAME_MARK]
