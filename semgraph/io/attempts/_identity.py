"""Which question a column holds for each student.

A column is a place in a quiz. It may hold another question on another printed version, in another
quiz, or for each student if the questions are drawn at random. Such questions must not be pooled.
"""

import re

import numpy as np
import pandas as pd

from semgraph._core.cells import refuse
from semgraph.io._labels import number_repeats
from semgraph.io.attempts._names import PART_NAMES
from semgraph.io.tables._table import map_distinct, plain_name

#: An id that is only a question's place in a quiz.
PLACE = re.compile(r"(?:q|question|item)?[\W_]*\d{1,3}[a-z]?", re.IGNORECASE)
#: Moodle lists the options after a question's text, in the order in which the student saw them.
BEFORE_OPTIONS = "\n: "
_BETWEEN_PARTS = re.compile(r"[:;{}]|->")
LONGEST_CODE = 2


def with_version(question: str, version: str) -> str:
    word = "version " * (len(version) <= LONGEST_CODE)
    return f"{question} ({word}{version})" if version else question


def read_versions(column: pd.Series) -> pd.Series:
    """Each row's printed version, in one spelling."""
    spelling: dict[str, str] = {}
    for cell in sorted(column.dropna().unique()):
        spelling.setdefault(cell.casefold(), cell.removesuffix(".0"))
    return map_distinct(column, lambda cell: spelling[cell.casefold()])


def split_versions(activities: pd.Series, versions: pd.Series) -> pd.Series:
    """Names such as "Q1 (version B)", if there are several versions."""
    if versions.nunique() < 2:
        return activities
    if plain_name(versions.name) in PART_NAMES:
        return (activities + " " + versions.fillna("")).str.rstrip()
    if versions.hasnans:
        remedy = "Fill it in, or pass version=False if all versions have the same questions."
        refuse(versions, versions.isna(), "no version", remedy)
    codes, pairs = pd.MultiIndex.from_arrays([activities, versions]).factorize()
    names = pd.Series([with_version(*pair) for pair in pairs])
    return pd.Series(names.array.take(codes), activities.index)


def check_one_key(log: pd.DataFrame) -> None:
    """Ask about a question that has different keys, and nothing else to tell its forms apart."""
    keys = log[["activity", "key"]].dropna().drop_duplicates()
    keys = keys.assign(key=keys["key"].map(_fingerprint)).drop_duplicates()
    if (is_second := keys["activity"].duplicated()).any():
        raise ValueError(
            f"{keys['activity'][is_second].iloc[0]!r} has different keys for different students, "
            "so it may be several questions. Name the column of printed versions with version=, "
            "or export the questions' texts too. If only the options were shuffled, pass "
            "version=False."
        )


def name_by_texts(log: pd.DataFrame) -> pd.DataFrame:
    """Where places and questions do not pair off one to one, a question goes by its text."""
    has_text = log["text"].notna().to_numpy()
    rows = log[has_text]
    told = [name for name in ("text", "key") if name in rows]
    parts = [map_distinct(rows[name], _fingerprint).fillna("") for name in told]
    content = pd.Series(pd.MultiIndex.from_arrays(parts).factorize(sort=True)[0], rows.index)
    place = pd.factorize(rows["activity"], sort=True)[0]
    # Questions that one student met in two places are two, although their words are the same.
    met = pd.DataFrame({"sitting": rows["sitting"], "content": content, "place": place})
    met = met.drop_duplicates()
    is_twin = content.isin(met["content"][met.duplicated(["sitting", "content"])])
    question = content * (place.max() + 2) + np.where(is_twin, place + 1, 0)

    stems = map_distinct(rows["text"], lambda text: " ".join(text.split(BEFORE_OPTIONS)[0].split()))
    found = pd.DataFrame({"question": question, "activity": rows["activity"], "stem": stems})
    found = found.drop_duplicates().sort_values(["question", "stem"])
    texts = found.drop_duplicates("question").set_index("question")["stem"]
    found = found.drop_duplicates(["question", "activity"])
    is_fixed = ~found["question"].duplicated(keep=False) & ~found["activity"].duplicated(keep=False)
    fixed = found[is_fixed].set_index("question")["activity"]
    names = pd.concat([fixed, texts.drop(fixed.index)])
    names = pd.Series(number_repeats(names.tolist()), names.index)
    activities = question.map(names).reindex(log.index).fillna(log["activity"])
    log = log.assign(activity=activities.infer_objects(), text=question.map(texts))
    # An attempt that never began shows no text, so nobody knows what a random place held in it.
    is_random = log["activity"].isin(found["activity"][~is_fixed])
    return log[has_text | ~is_random | log["score"].notna()]


def _fingerprint(text: str) -> str:
    """The same for any order of a question's options, or of a key's parts."""
    return ";".join(sorted(" ".join(part.split()) for part in _BETWEEN_PARTS.split(text)))
