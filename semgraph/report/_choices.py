"""What the page says of options and keys."""

import re
from string import ascii_uppercase

import numpy as np
import pandas as pd

from semgraph.report._marks import Gradebook, MarkedLog, rows_by
from semgraph.report._quiz import Quiz
from semgraph.report._wording import plain_wording

#: The share of wrong keys that a class of each size reveals, as ``benchmarks/quizzes.py`` measures
#: it, rounded down: from the options that students chose, and from their marks alone.
_SIZES, _FOUND_BY_CHOICES, _FOUND_BY_MARKS = (
    [10, 30, 60, 200],
    [0.4, 0.7, 0.8, 0.9],
    [0.5, 0.7, 0.8, 0.9],
)
_MOST_SHOWN = 8
#: It takes so many students to miss an option, and this share of the questions to make it usual.
_ENOUGH, _USUAL_SHARE = 50, 0.75
#: A shorter number is a row's or an answer, and tells of nobody.
_SHORTEST_NUMBER = 4
#: Marks that differ by less than this many points differ by rounding.
_SAME_MARK = 1e-6


def unchosen_options(options: pd.DataFrame, bank: pd.DataFrame) -> pd.DataFrame:
    """Rows like the model's for the options that nobody chose, where enough students answered.

    The bank says which there are. Failing that, a question may lack one of the quiz's usual
    responses, such as its letters, and the page then says that this is in doubt.
    """
    chosen = options.groupby("activity")["response"].agg(set)
    shares = options["response"].value_counts() / len(chosen)
    usual, rows = set(shares.index[shares >= _USUAL_SHARE]), []
    n, listed = options.groupby("activity")[["n", "share"]].sum().to_numpy().T
    for question, responses in chosen[(n >= _ENOUGH) & np.isclose(listed, 1)].items():
        if (spare := _spare(bank["options"][question], responses)) is not None:
            rows += [(question, name, "never chosen") for name in spare]
        elif len(responses) > 2 and responses < usual:
            rows += [(question, name, "perhaps offered") for name in sorted(usual - responses)]
    table = pd.DataFrame(rows, columns=["activity", "response", "flag"])
    return table.assign(is_key=False, n=0.0, share=0.0, correlation=0.0)


def _spare(options: object, responses: set[str]) -> list[str] | None:
    """The options that are not among the responses, or ``None`` if some response is no option."""
    if isinstance(options, tuple | list):
        given = {plain_wording(response).casefold() for response in responses}
        for names in map(list, (map(plain_wording, options), ascii_uppercase[: len(options)])):
            if given <= {name.casefold() for name in names}:
                return [name for name in names if name.casefold() not in given]
    return None


def options_by_question(
    options: pd.DataFrame, wanted: pd.Index, secrets: set[str]
) -> dict[int, list[tuple]]:
    """The key and the most chosen responses of each wanted question, in order of name.

    A response that has one of the ``secrets`` among its words is withheld.
    """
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
