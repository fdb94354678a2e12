"""The page that compares an exam's forms, and the model of a bank from which they are built."""

import re
import warnings
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semgraph import DataWarning
from semgraph.graph import SemanticKNNGraph
from semgraph.io import write_file
from semgraph.logs import match_spellings
from semgraph.quiz import ItemResponseModel, measure_questions
from semgraph.report._cohorts import find_groups
from semgraph.report._marks import MarkedLog, read_log, rows_by
from semgraph.report._questions import match_texts
from semgraph.report._rendering import render
from semgraph.report._students import RANGE

#: What Moodle calls the place of a question in a quiz.
_SLOT = re.compile(r"(?:.+: )?\w\. ?\d+")
_STUDENTS = ["weak", "middling", "strong"]
#: Forms whose expected scores lie further apart than this share of the marks are not parallel.
_PARALLEL = 0.02
_WITHOUT_RESULTS = (
    "Without results, only the topics are balanced. The forms may differ in difficulty."
)


def fit_bank(attempts: pd.DataFrame, bank: pd.DataFrame, embedder: Any = None) -> ItemResponseModel:
    """Fit a bank's questions on first attempts, which are found in it by text or by id.

    Parameters
    ----------
    attempts : DataFrame
        As for :func:`write_report`.
    bank : DataFrame
        The questions by id, as :func:`~semgraph.io.read_questions` gives them.
    embedder : transformer, default=None
        Turns the texts into vectors, if some questions have no answers.

    Returns
    -------
    irt : ItemResponseModel
        The fitted model, which knows the questions by the bank's ids.
    """
    log = read_log(attempts)
    ids = _bank_ids(attempts, log, bank)
    if len(strays := log.question_ids[ids.isna()]):
        message = (
            f"Left out, since they are not in the bank ({len(strays):,}): {strays[:10].tolist()}."
        )
        warnings.warn(f"The results have further questions. {message}", DataWarning, stacklevel=2)
    rows = log.marks.first.assign(activity=ids.to_numpy()[log.marks.first["question"]])
    rows, groups = rows.dropna(subset="activity"), find_groups(attempts, log)
    can_predict = rows["activity"].nunique() < len(bank) and bank["text"].notna().all()
    irt = ItemResponseModel(
        activities=bank.filter(["text", "options"]) if can_predict else None,
        graph=SemanticKNNGraph(embedder=embedder),
    )
    answers = rows.filter(["student", "activity", "response", "key"])
    marks = answers.assign(score=rows["right"] * rows["maximum"], max_score=rows["maximum"])
    return irt.fit(marks, groups=None if groups is None else groups[rows["student"].to_numpy()])


def _bank_ids(attempts: pd.DataFrame, log: MarkedLog, bank: pd.DataFrame) -> pd.Series:
    """The bank's id for each question. A mere place, in either file, must not pass for an id."""
    asked, known = log.question_ids, bank.set_axis(bank.index.astype(str))
    has_ids = not (bank.index.name == "id" and bank.index.dtype.kind == "i")
    found = match_spellings(asked, known.index) if has_ids else {}
    found = {key: own for key, own in found.items() if key == own or not _SLOT.fullmatch(key)}
    if "text" in attempts:
        texts = attempts["text"].groupby(log.question).first().set_axis(asked)
        found |= match_texts(texts, known["text"])
    if not found:
        cause = f"their ids look like {asked[0]!r} and {known.index[0]!r}"
        advice = " Or pass responses= with Moodle's responses report, which has their texts."
        raise ValueError(
            f"No question of the results is in the bank: {cause if has_ids else 'it has no ids'}. "
            f"Give the bank the ids that the results use.{advice * bool(_SLOT.fullmatch(asked[0]))}"
        )
    return pd.Series(bank.index, known.index, object).reindex(list(map(found.get, asked)))


def write_comparison(
    forms: pd.DataFrame,
    path: str | PathLike[str],
    bank: pd.DataFrame,
    irt: ItemResponseModel | None = None,
    *,
    title: str | None = None,
    notes: Iterable[str] = (),
) -> Path:
    """Write a page that compares forms, and lists their questions.

    Parameters
    ----------
    forms : DataFrame
        As :func:`~semgraph.build_forms` returns.
    path : str or path
        The file to write, as for :func:`write_report`.
    bank : DataFrame
        The bank that the forms were built from.
    irt : ItemResponseModel, default=None
        The model that they were built with, if any.
    title : str, default=None
        The page's heading. By default, it is "Exam forms".
    notes : list of str, default=()
        Sentences for the page's last section.

    Returns
    -------
    path : Path
        The file that was written.

    Examples
    --------
    >>> import pandas as pd
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from semgraph import build_forms
    >>> from semgraph.report import write_comparison
    >>> bank = pd.DataFrame({"label": ["Sets"] * 4})
    >>> forms = build_forms(bank, blueprint={"Sets": 2})
    >>> with TemporaryDirectory() as folder:
    ...     page = write_comparison(forms, Path(folder, "forms.html"), bank).read_text("utf-8")
    >>> "only the topics are balanced" in page
    True
    """
    texts = bank.reindex(index=forms["id"], columns=["text"])["text"].to_numpy()
    questions = _measured(forms, irt).assign(text=texts, id=forms["id"].map(str))
    table = None if irt is None else _compare(questions)
    page = render(
        "forms.html",
        title=title or "Exam forms",
        verdict=_verdict(table),
        is_parallel=table is not None and _largest_gap(table) <= _PARALLEL,
        forms=[] if table is None else list(table.itertuples()),
        questions=rows_by(questions, "form"),
        counts=forms[forms["form"] == forms["form"].iloc[0]].groupby("label", sort=False).size(),
        notes=list(notes),
    )
    write_file(path, page)
    return Path(path).expanduser()


def describe_forms(forms: pd.DataFrame, irt: ItemResponseModel | None) -> Iterator[str]:
    """The page's main findings, as lines to print."""
    lengths = forms["form"].value_counts()
    yield f"Forms: {len(lengths)}. Questions in each: {lengths.max()}."
    table = None if irt is None else _compare(_measured(forms, irt))
    if table is not None:
        yield "Expected scores of a weak, a middling and a strong student:"
        for form in table.itertuples():
            new = f" (questions with few results or none: {form.n_new})" * bool(form.n_new)
            scores = ", ".join(f"{getattr(form, student):.0%}" for student in _STUDENTS)
            yield f"  Form {form.Index}: {scores}{new}"
    yield _verdict(table)


def _measured(forms: pd.DataFrame, irt: ItemResponseModel | None) -> pd.DataFrame:
    if irt is None:
        return forms
    measures = measure_questions(irt, forms["id"]).drop(columns="difficulty")
    return forms.join(measures.set_axis(forms.index))


def _compare(questions: pd.DataFrame) -> pd.DataFrame:
    """A row for each form."""
    form, points = questions["form"], questions["points"]
    share = points / points.groupby(form).transform("sum")
    sums = questions[["points", "information", "is_new"]].groupby(form).sum()
    return (
        questions[_STUDENTS]
        .mul(share, axis=0)
        .groupby(form)
        .sum()
        .assign(
            points=sums["points"],
            n_new=sums["is_new"],
            reliability=sums["information"] / (sums["information"] + 1),
            margin=RANGE * ((share * questions["error"]) ** 2).groupby(form).sum() ** 0.5,
        )
    )


def _largest_gap(table: pd.DataFrame) -> float:
    return float(np.ptp(table[_STUDENTS].to_numpy(), axis=0).max())


def _verdict(table: pd.DataFrame | None) -> str:
    if table is None:
        return _WITHOUT_RESULTS
    gap, margin = _largest_gap(table), table["margin"].max()
    doubt = f"Each estimate may be off by about {100 * margin:.0f} in 100."
    if len(table) == 1:
        return doubt
    advice = " For closer forms, take more questions or fewer forms." * (gap > _PARALLEL)
    return f"Expected scores differ by at most {100 * gap:.1f} points in 100. {doubt}{advice}"
