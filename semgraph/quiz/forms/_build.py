"""From a bank and a blueprint to parallel forms."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from semgraph._core.exceptions import warn
from semgraph._core.ids import Roster, check_ids
from semgraph._core.parameters import check_count
from semgraph.graph._duplicates import first_alike
from semgraph.quiz._item_response import ItemResponseModel
from semgraph.quiz.forms._assembly import assemble
from semgraph.quiz.forms._blueprint import find_candidates, read_blueprint
from semgraph.quiz.forms._measures import find_traits, measure_questions, without_results
from semgraph.quiz.forms._shortlist import shortlist

#: Each program grows with the questions in all the forms, and there is one for each form.
MAX_QUESTIONS, MAX_FORMS = 2000, 20
#: The seed moves each question's information by about this share, so it decides among near-equals.
_JITTER = 0.05
#: The types of entry that ask nothing, in Moodle and in Canvas.
_NOT_QUESTIONS = ["description", "text_only_question"]
_ORDER = ["form", "cell", "question"]


def build_forms(
    bank: pd.DataFrame,
    irt: ItemResponseModel | None = None,
    blueprint: Any = None,
    n_forms: int = 2,
    *,
    require: Iterable[Any] = (),
    exclude: Iterable[Any] = (),
    embedder: Any = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Choose parallel forms of an exam from a bank.

    Each form has the blueprint's count of each label. No question or near-duplicate occurs twice,
    in one form or in two. With ``irt``, no flagged question is taken, weak, middling and strong
    students each expect the same score on every form, and the forms tell as much about them as
    that allows. :doc:`/forms` has the method.

    Parameters
    ----------
    bank : DataFrame
        The questions by id, as :func:`~semgraph.io.read_questions` gives them, with the column
        ``label``. Near-duplicates are sought in ``text`` and ``options``, if it has them. A
        question with several tags may fill the place of any one.
    irt : ItemResponseModel, default=None
        Fitted on earlier results. Questions with too few answers take part with their predicted
        difficulties, and are spread evenly. Without it, only the labels are balanced.
    blueprint : dict, Series or DataFrame
        The number of questions that one form takes from each label, or the columns ``label`` and
        ``n``. ``"Algebra"`` also takes from ``"Algebra > Lines"``. If both are given, the first
        count includes the second.
    n_forms : int, default=2
        The number of forms, up to 20, which may hold 2,000 questions in all.
    require : list, default=()
        The ids of questions that must each be in a form, even if flagged or near-duplicates.
    exclude : list, default=()
        The ids of questions that must be in none.
    embedder : transformer, default=None
        Turns texts into vectors. ``None`` means ``QuestionEmbedder()``.
    random_state : int, RandomState or None, default=0
        Another seed gives other forms of about the same quality.

    Returns
    -------
    forms : DataFrame
        A row for each question that was taken: its ``form``, from 1, its ``id``, the blueprint's
        ``label`` that it fills, and its ``difficulty``, which is NaN without ``irt``.

    Examples
    --------
    >>> import pandas as pd
    >>> from semgraph import ItemResponseModel, build_forms, datasets
    >>> X, y, _ = datasets.make_answers(n_students=300, n_activities=40)
    >>> bank = pd.DataFrame({"label": ["Algebra > Lines", "Geometry"] * 20})
    >>> forms = build_forms(bank, ItemResponseModel().fit(X, y), {"Algebra": 4, "Geometry": 2})
    >>> pd.crosstab(forms["form"], forms["label"])
    label  Algebra  Geometry
    form
    1            4         2
    2            4         2
    """
    check_count("n_forms", n_forms)
    by_place = isinstance(getattr(bank, "index", None), pd.RangeIndex) and "id" not in bank
    counts, (bank, ids) = read_blueprint(blueprint), _in_order_of_ids(bank)
    if n_forms > MAX_FORMS or n_forms * counts.sum() > MAX_QUESTIONS:
        raise ValueError(
            f"{n_forms} forms of {counts.sum()} are too many: the limits are {MAX_FORMS} forms and "
            f"{MAX_QUESTIONS:,} questions in all. Build some, and exclude theirs from the rest."
        )
    measures = without_results(len(ids)) if irt is None else _measured(irt, bank.index, by_place)
    candidates, is_flagged = (
        find_candidates(bank["label"], counts),
        measures["is_flagged"].to_numpy(),
    )
    is_required, is_excluded = _among(ids, require, "require"), _among(ids, exclude, "exclude")
    _check_required(ids, is_required, is_excluded, candidates["question"], is_flagged)

    asks_nothing = bank.reindex(columns=["type"])["type"].isin(_NOT_QUESTIONS).to_numpy()
    jitter = check_random_state(random_state).lognormal(0, _JITTER, len(ids))
    questions = measures.assign(
        merit=measures["information"] * jitter,
        id=ids,
        is_required=is_required,
        is_barred=(is_excluded | is_flagged | asks_nothing) & ~is_required,
    )
    candidates = candidates.join(questions, on="question")
    pool = shortlist(candidates, n_forms * counts, len(ids), partial(_group, bank, embedder))
    traits = find_traits(pool, counts.sum(), n_forms)
    taken = pool.assign(form=assemble(pool, traits, counts.to_numpy(), n_forms)).query("form > 0")

    form, cell, question = taken.sort_values(_ORDER)[_ORDER].to_numpy().T
    columns = {"form": form, "id": bank.index[question], "label": counts.index[cell]}
    return pd.DataFrame(columns).assign(difficulty=measures["difficulty"].to_numpy()[question])


def _in_order_of_ids(bank: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """So that the order of the rows changes nothing."""
    if not isinstance(bank, pd.DataFrame) or "label" not in bank:
        raise TypeError(
            "bank must be a DataFrame that is indexed by id and has a column 'label', as "
            f"semgraph.io.read_questions returns; got {bank!r:.60}."
        )
    bank = bank.set_index("id") if "id" in bank else bank
    ids = check_ids(bank.index, "The index of bank")
    texts = pd.Index(ids.astype(str))
    if texts.has_duplicates:
        raise ValueError(f"bank has the id {texts[texts.duplicated()][0]!r} twice. Keep one row.")
    return bank.iloc[texts.argsort()], ids[texts.argsort()]


def _measured(irt: ItemResponseModel, ids: pd.Index, by_place: bool) -> pd.DataFrame:
    if not isinstance(irt, ItemResponseModel):
        raise TypeError(f"irt must be a fitted ItemResponseModel or None; got {irt!r:.60}.")
    measures = measure_questions(irt, ids)
    n_fitted = measures["is_fitted"].sum()
    if not measures["n"].any() or (by_place and n_fitted < min(len(ids), len(irt.items_))):
        raise ValueError(
            f"The bank's index does not seem to hold the ids of irt, which has {n_fitted:,} of "
            f"them. They look like {ids[:1].tolist()[0]!r} and {irt.items_.index[:1].tolist()[0]!r}"
            ". Index the bank by the ids of the results, as with bank.set_index('activity')."
        )
    if n_unknown := len(ids) - n_fitted:
        warn(
            f"{n_unknown:,} of the bank's questions were not in the fit, and count as typical "
            "ones. To predict their difficulties, fit with activities=bank['text']."
        )
    return measures


def _among(ids: np.ndarray, wanted: Iterable[Any], name: str) -> np.ndarray:
    keys = check_ids(wanted if isinstance(wanted, str) else list(wanted), name)
    if len(unknown := keys[(places := Roster(ids).find(keys)) < 0]):
        raise ValueError(
            f"{name} has the id {unknown.tolist()[0]!r}, which is not in the bank. Its ids look "
            f"like {ids[:1].tolist()[0]!r}."
        )
    return np.isin(np.arange(len(ids)), places)


def _check_required(
    ids: np.ndarray,
    is_required: np.ndarray,
    is_excluded: np.ndarray,
    candidates: pd.Series,
    is_flagged: np.ndarray,
) -> None:
    is_outside = ~np.isin(np.arange(len(ids)), candidates)
    for is_bad, why in [
        (is_excluded, "also excluded"),
        (is_outside, "under no label of the blueprint"),
    ]:
        if bad := ids[is_required & is_bad].tolist():
            raise ValueError(f"The questions {bad[:10]} are required, but {why}.")
    if flagged := ids[is_required & is_flagged].tolist():
        warn(f"The questions {flagged[:10]} are flagged, but were taken as required.")


def _group(bank: pd.DataFrame, embedder: Any, rows: np.ndarray) -> np.ndarray:
    """A number for each of these rows, which near-duplicates share. One without a text has none."""
    texts, groups = bank.filter(["text", "options"]).iloc[rows], rows.copy()
    if "text" in texts:
        has_text = (
            texts["text"].astype(object).fillna("").astype(str).str.strip() != ""
        ).to_numpy()
        if has_text.sum() > 1:
            groups[has_text] = rows[has_text][first_alike(texts[has_text], embedder)]
    return groups
