"""The questions' table: their words, their figures, and the evidence for each flag."""

import warnings
from collections import Counter

import numpy as np
import pandas as pd

from semgraph import DataWarning
from semgraph.logs import match_spellings, number_by_id
from semgraph.report._marks import MarkedLog, mean_by
from semgraph.report._quiz import TOO_FEW, Quiz
from semgraph.report._wording import excerpt, plain_wording

THIRDS = ["weakest", "middle", "strongest"]


def match_bank(
    questions: pd.DataFrame | None, attempts: pd.DataFrame, log: MarkedLog
) -> pd.DataFrame:
    """The bank's ``text``, ``options``, ``label`` and ``answer`` for each question.

    A question is found by its id, or else by the text that the attempts give it.
    """
    ids = log.question_ids
    columns = ["text", "options", "label", "answer"]
    if questions is None:
        return pd.DataFrame(None, range(len(ids)), columns)
    if not isinstance(questions, pd.DataFrame) or not {"text", "label"} & set(questions):
        raise TypeError(
            "questions must be a DataFrame that is indexed by id and has a column 'text' or "
            f"'label', as semgraph.io.read_questions returns; got {questions!r:.60}."
        )
    numbers, texts = number_by_id(questions.index, "The index of questions")
    known = pd.Index(texts[numbers])
    if known.has_duplicates:
        raise ValueError(
            f"questions has the id {known[known.duplicated()][0]!r} twice. Give each question one "
            "row, and several skills as a tuple in 'label'."
        )
    found = match_spellings(ids, known)
    claims = Counter(found.values())  # two questions of the results are never one of the bank
    found = {asked: own for asked, own in found.items() if asked == own or claims[own] == 1}
    _check_numbering(known, set(ids))
    if "text" in attempts and "text" in questions:
        asked = attempts["text"].groupby(log.question).first().set_axis(ids)
        found = match_texts(asked.drop(list(found)), questions["text"].set_axis(known)) | found
    if doubt := _doubt_about(known, ids, found):
        warnings.warn(doubt, DataWarning, stacklevel=3)
    rows = [found.get(asked, asked) for asked in ids]
    return questions.set_axis(known).reindex(index=rows, columns=columns).reset_index(drop=True)


def match_texts(asked: pd.Series, bank: pd.Series) -> dict[str, str]:
    """Ids to the bank's ids, where the bank has just one question with that stem.

    Moodle's reports give a stem in plain text, and then any options after a colon.
    """

    def plain(text: object) -> str:
        return "".join(plain_wording(text).split()).casefold()

    stems = bank.dropna().map(plain).drop_duplicates(keep=False) if len(asked) else bank[:0]
    by_stem, found = dict(zip(stems, stems.index, strict=True)), {}
    for name, text in asked.dropna().map(plain).items():
        ends = [len(text), *(place for place in range(len(text) - 1, 0, -1) if text[place] == ":")]
        if stem := next((text[:end] for end in ends if text[:end] in by_stem), None):
            found[name] = by_stem[stem]
    return found


def _check_numbering(known: pd.Index, asked: set[str]) -> None:
    """A bank without ids is numbered from 0, and most quizzes from 1."""
    if "1" in asked and "0" not in asked and set(known) == set(map(str, range(len(known)))):
        raise ValueError(
            "The bank's questions are numbered from 0, as those of a table without ids are, but "
            "the results count from 1. So each might get its neighbour's text. Give the bank a "
            "column 'id' with the ids that the results use. If it has them, drop question 0."
        )


def _doubt_about(known: pd.Index, ids: np.ndarray, found: dict[str, str]) -> str:
    """Why some questions may be without their texts, or have another's."""
    if len(known) and not found:
        return (
            f"No question in the bank has an id from the attempts: theirs look like {known[0]!r} "
            f"and {ids[0]!r}. The report goes without the bank. To use it, give its questions the "
            "ids that the attempts have."
        )
    if twice := [
        own for own in found.values() if f"{own} (2)" in known and f"{own} (2)" not in found
    ]:
        return f"The bank has several questions named {twice[0]!r}, and the first was taken."
    if len(known) != len(ids) and known.equals(pd.RangeIndex(1, len(known) + 1).astype(str)):
        return (
            f"The bank's {len(known)} questions were joined to the {len(ids)} of the results by "
            "their numbers. If those are only their places in the file, check the report's texts."
        )
    return ""


def with_own_texts(
    bank: pd.DataFrame, attempts: pd.DataFrame, question: np.ndarray
) -> pd.DataFrame:
    """With the texts that the attempts give, and the keys by which they were marked."""
    own = attempts.filter(["text", "key"]).groupby(question).first().astype(object)
    text = bank["text"].astype(object).fillna(own["text"]) if "text" in own else bank["text"]
    answer = own["key"].fillna(bank["answer"]) if "key" in own else bank["answer"]
    return bank.assign(text=text, answer=answer)


def tabulate_questions(quiz: Quiz, ids: np.ndarray, bank: pd.DataFrame) -> pd.DataFrame:
    """The model's table with ``id``, ``text``, ``answer``, ``maximum``, ``mean`` and the thirds."""
    judged = quiz.items[quiz.items["flag"] != TOO_FEW]
    is_weakest = quiz.items.index.isin(judged["item_rest_correlation"].nsmallest(1).index)
    is_flagged = ~quiz.items["flag"].isin(["", TOO_FEW]).to_numpy() | is_weakest
    return quiz.items.assign(
        is_weakest=is_weakest,
        is_shown=is_flagged,
        id=ids,
        text=[excerpt(text) for text in bank["text"]],
        answer=[excerpt(text) for text in bank["answer"]],
        maximum=quiz.marks.maxima,
        mean=mean_by(quiz.marks.first["question"], quiz.marks.first["share"], len(ids)),
        **dict(zip(THIRDS, share_by_third(quiz, is_flagged).T, strict=True)),
    )


def share_by_third(quiz: Quiz, is_wanted: np.ndarray) -> np.ndarray:
    """For the wanted questions, the mean score of each third of the students who answered.

    Students are ranked on their other questions. Their ability would not do, as it rests on this
    question too, and so makes any question look as if it told strong from weak.
    """
    first, n_questions = quiz.marks.first, quiz.marks.n_questions
    student, question = first["student"].to_numpy(), first["question"].to_numpy()
    excess = first["right"].to_numpy() - quiz.items["share_right"].to_numpy()[question]
    totals, counts = np.bincount(student, excess), np.bincount(student)
    kept = is_wanted[question]
    rows, student = first[kept], student[kept]
    rest = (totals[student] - excess[kept]) / (counts[student] - 1).clip(min=1)
    # Rounding keeps equal results equal, and students who tie share one third.
    by_question = pd.Series(rest.round(9), rows.index).groupby(rows["question"])
    place = (by_question.rank() - 0.5) / by_question.transform("size")
    cell = len(THIRDS) * rows["question"] + (len(THIRDS) * place).astype(int)
    return mean_by(cell, rows["share"], len(THIRDS) * n_questions).reshape(n_questions, -1)
