"""Answer keys, and marking responses with them."""

import re
from collections.abc import Mapping
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from semgraph._core.cells import BLANKS
from semgraph._core.exceptions import warn
from semgraph.io._files import Source, load
from semgraph.io.attempts._identity import PLACE, with_version
from semgraph.io.attempts._reading import listing
from semgraph.io.tables._open import open_table
from semgraph.io.tables._table import Usual, known_names
from semgraph.logs._columns import match_spellings

NO_RESPONSE = (*BLANKS, "NA", "'-")
_USUAL: Usual = {
    "question": ("question", "activity questionid item id"),
    "key": ("key", "answerkey correctanswer rightanswer answer solution"),
    "version": ("version",),
}
_EITHER = re.compile(r"\s\|\s|(?<=^\w)\|(?=\w(?:\||$))|(?<=\|\w)\|(?=\w(?:\||$))")
#: Several options at once, in any order: "BD", "B, D" or "2 4". Between digits a comma is decimal.
_OPTIONS = re.compile(r"\(?[a-h](?:[\s,;+&]*[a-h])*[).]?|\d(?:[\s;]+\d)+")
#: How else people write that several options count.
_OTHER_WAYS = re.compile(r"^\w\s?(?:/| or )\s?\w\b|^[*?]$", re.IGNORECASE)
_SEVERAL = re.compile(r"[a-h](?:\s?[,;]\s?[a-h])+", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d{1,15}(?:[.,]\d+)?(?:e[-+]?\d\d?)?")


def read_key(key: Mapping[Any, Any] | pd.Series | Source) -> dict[str, str]:
    """Each question's key as text, from a mapping or from a table."""
    if isinstance(key, Mapping | pd.Series):
        pairs = [(str(question).strip(), _as_text(answer)) for question, answer in key.items()]
    else:
        table = open_table(load(key, None), known_names(_USUAL, {}), None)
        if not {"question", "key"} <= (at := table.find_all(_USUAL, {})).keys():
            raise ValueError(
                f"A file of keys needs the columns 'question' and 'key'; it has {table.listing}."
            )
        if unread := table.matching({"points", "marks", "weight", "maxscore"}):
            warn(
                f"The key's column {table.header[unread[0]]!r} is not read. Give the full marks "
                "in the results, in headers such as 'Q1 /5' or in a row named 'Full marks'."
            )
        cells = table.cells().astype(object).fillna("")
        versions = cells[at["version"]] if "version" in at else [""] * len(cells)
        questions = map(with_version, cells[at["question"]], versions)
        pairs = list(zip(questions, cells[at["key"]], strict=True))
    keys = {question: answer for question, answer in pairs if answer}
    if clash := next((q for q, answer in pairs if answer and keys[q] != answer), None):
        raise ValueError(
            f"The key has two rows for {clash!r}. To accept either answer, write 'B | D' in one."
        )
    if not keys:
        raise ValueError("The key is empty. Give each question's right answer.")
    return keys


def _as_text(answer: Any) -> str:
    if isinstance(answer, list | tuple | set):
        raise TypeError(f"A key must be one text, such as 'B | D' or 'BD'; got {answer!r}.")
    return "" if pd.isna(answer) else str(answer).strip()


def are_right(responses: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """1 where a response is one that its key accepts, 0 where not, and NaN without either."""
    response, answers = pd.factorize(responses.ravel())
    key, accepted = pd.factorize(keys.ravel())
    forms, distinct = pd.factorize(np.array([canonical(answer) for answer in answers], object))
    number = dict(zip(distinct, range(len(distinct)), strict=True))
    good = [
        k * len(distinct) + number[form]
        for k, text in enumerate(accepted)
        for form in map(canonical, [text, *_EITHER.split(text)])
        if form in number
    ]
    is_right = np.isin(key * len(distinct) + np.append(forms, 0)[response], good)
    is_marked = (response >= 0) & (key >= 0)
    if is_marked.any() and not good:
        raise ValueError(
            f"No response equals a key. The responses are such as {listing([*answers[:3]])}, and "
            f"the keys such as {listing([*accepted[:3]])}. Write both in the same way, and "
            "either of two answers as 'B | D'."
        )
    for k in set(range(len(accepted))) - {pair // len(distinct) for pair in good}:
        is_single = all(
            len(distinct[form]) == 1 for form in set(forms[response[is_marked & (key == k)]])
        )
        if _OTHER_WAYS.search(accepted[k]) or (is_single and _SEVERAL.fullmatch(accepted[k])):
            raise ValueError(
                f"No response equals the key {accepted[k]!r}. To accept either of two answers, "
                "write 'B | D'. To leave a question out, pass questions= with the others."
            )
    return np.where(is_marked, is_right, np.nan).reshape(responses.shape)


def canonical(answer: str) -> str:
    """One spelling for each answer, whatever its case, its spaces and the order of its parts."""
    text = " ".join(normalize("NFC", answer).casefold().split())
    if _OPTIONS.fullmatch(text) and len(chosen := re.findall(r"\w", text)) == len(set(chosen)):
        return "".join(sorted(chosen))
    if _NUMBER.fullmatch(text):
        return f"{float(text.replace(',', '.')):.15g}"
    return ";".join(sorted(filter(None, map(str.strip, text.split(";")))))


def match_key(key: Mapping[str, str], names: list[str]) -> dict[str, str]:
    """The key by the questions' own names, which it may spell as "q1", "Q. 1" or "1"."""
    found = match_spellings(list(key), names)
    numbers = {re.sub(r"^\D+", "", name): name for name in names if PLACE.fullmatch(name)}
    if len(numbers) == sum(bool(PLACE.fullmatch(name)) for name in names):
        found = {q: numbers[q] for q in key if q in numbers} | found
    return {name: key[question] for question, name in found.items()}


def keyed_questions(key: Mapping[str, str], names: Mapping[int, str]) -> list[int]:
    """The columns that the key names, for all students or for one version."""
    bare = {question.rpartition(" (")[0]: answer for question, answer in key.items()}
    found = match_key({**bare, **key}, list(filter(None, names.values())))
    return [i for i, name in names.items() if name in found]


def unmatched_key(key: Mapping[str, str], names: list[str]) -> ValueError:
    spelt = match_spellings(list(key), names)
    unknown = [question for question in key if question not in spelt] or list(key)
    return ValueError(
        f"The key names the questions {listing(unknown, 5)}, but the file has {listing(names, 5)}. "
        "Name each question once, as the file does."
    )


def mark_again(log: pd.DataFrame, key: Mapping[str, str]) -> pd.DataFrame:
    """With the user's key in place of the file's. Other questions keep their marks."""
    names = log["activity"].unique().tolist()
    if len(keys := match_key(key, names)) < len(key):
        raise unmatched_key(key, names)
    new = log["activity"].map(keys).astype(object)
    responses = log["response"].to_numpy(object) if "response" in log else np.full(len(log), None)
    if not (new.notna() & pd.notna(responses)).any():
        raise ValueError(
            "The file holds marks but no responses, so the key has nothing to mark. For Moodle, "
            "add the quiz's Responses report with responses=."
        )
    right = are_right(responses, new.to_numpy(object))
    # Where the file does not say, a question is worth what its best answer earned.
    best = log["score"].groupby(log["activity"]).transform("max")
    worth = log.get("max_score", best).fillna(best).where(lambda points: points > 0, 1)
    # What has no mark stays so, as does the penalty for an answer that is still wrong.
    is_kept = np.isnan(right) | log["score"].isna() | ((right == 0) & (log["score"] < 0))
    old = log["key"].astype(object) if "key" in log else None
    if old is not None:
        was, now = (
            k.map({text: canonical(text) for text in k.dropna().unique()}) for k in (old, new)
        )
        is_kept |= (was == now) & now.notna()  # with any partial credit
        n_keys = was.where(new.notna().to_numpy()).groupby(log["activity"].to_numpy()).nunique()
        if len(mixed := n_keys[n_keys > 1]):
            warn(
                f"{listing([*mixed.index], 5)} had different keys for different students, and now "
                "has one for all. If its options were shuffled, leave it out of the key."
            )
    scores = np.where(is_kept, log["score"], right * worth)
    return log.assign(score=scores, key=new.where(new.notna(), old).infer_objects())
