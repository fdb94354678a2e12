"""Which skills each question tests: as the log or the bank says, or as its text suggests."""

import warnings

import pandas as pd

from semgraph import DataWarning
from semgraph.report._marks import MarkedLog

#: Fewer texts than this do not make two topics of a useful size.
MIN_TEXTS = 12
#: A small bank gets one neighbour for this many texts, or its graph would be a single topic.
_TEXTS_PER_NEIGHBOR, _FEWEST_NEIGHBORS, _MOST_NEIGHBORS = 5, 3, 15
_WORDS_PER_TOPIC = 3


def find_skills(
    attempts: pd.DataFrame, log: MarkedLog, bank: pd.DataFrame
) -> tuple[pd.DataFrame, str]:
    """A row of ``question`` and ``skill`` for each skill that a question tests, and their source.

    That is the first source that tells questions apart. One label on them all does not.
    """
    cells = pd.Series(attempts["skill"].array, log.question) if "skill" in attempts else None
    logged, labelled = _pairs(cells), _pairs(bank["label"])
    if logged["skill"].nunique() > 1:
        return logged, "log"
    texts = bank[["text", "options"]].dropna(subset="text").astype({"text": str})
    texts = texts[texts["text"].str.strip() != ""]
    has_texts = len(texts.astype(str).drop_duplicates()) >= MIN_TEXTS
    is_barely_labelled = has_texts and labelled["question"].nunique() < len(texts) / 2
    if labelled["skill"].nunique() > 1 and not is_barely_labelled:
        return labelled, "bank"
    if not has_texts:
        return _pairs(None), "nothing"
    try:
        return _pairs(discover_topics(texts)), "topics"
    except OSError as error:
        warnings.warn(f"The report goes without topics. {error}", DataWarning, stacklevel=3)
        return _pairs(None), "no model"


def discover_topics(texts: pd.DataFrame) -> pd.Series:
    """Each question's topic, named by its number and its distinctive words."""
    from semgraph import LeidenClustering  # slow to import, and most reports do without it

    n_neighbors = max(_FEWEST_NEIGHBORS, min(len(texts) // _TEXTS_PER_NEIGHBOR, _MOST_NEIGHBORS))
    model = LeidenClustering(n_neighbors).fit(texts)
    topics = model.describe(n_words=_WORDS_PER_TOPIC)
    names = {
        topic.community: f"Topic {place}: {', '.join(topic.words)}".rstrip(": ")
        for place, topic in enumerate(topics.itertuples(), 1)
    }
    return pd.Series(model.labels_, texts.index).map(names)


def _pairs(skills: pd.Series | None) -> pd.DataFrame:
    """From one skill, several or none for each entry of an index of questions."""
    each = pd.Series(skills, dtype=object).explode().dropna()
    pairs = pd.DataFrame({"question": each.index.astype(int), "skill": each.array})
    pairs = pairs.drop_duplicates().astype({"skill": str}).drop_duplicates()
    return pairs[pairs["skill"].str.strip() != ""]
