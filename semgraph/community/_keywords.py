"""The words that set a group of texts apart."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from semgraph.text._vectors import group_sums

# Letters only, so that numbers and the blanks of cloze questions are not words.
_WORD = r"[^\W\d_]{2,}"


def distinctive_words(
    texts: Sequence[str | None], groups: np.ndarray, n_words: int
) -> list[list[str]]:
    """For groups numbered from zero, the words that are common inside and rare outside.

    A word scores ``p·log(p / q)``, where p and q are the shares of the group's texts and of
    all texts that contain it.
    """
    counter = CountVectorizer(token_pattern=_WORD, stop_words=list(ENGLISH_STOP_WORDS), binary=True)
    try:
        contains = counter.fit_transform([text or "" for text in texts])
    except ValueError:  # there is not a single word
        return [[] for _ in range(groups.max() + 1)]
    vocabulary = counter.get_feature_names_out()
    sizes = np.bincount(groups)
    counts = group_sums(contains.astype(np.float64), groups).sorted_indices()
    overall = np.asarray(contains.mean(axis=0)).ravel()
    words = []
    for group, (start, stop) in enumerate(zip(counts.indptr, counts.indptr[1:], strict=False)):
        present = counts.indices[start:stop]
        inside = counts.data[start:stop] / sizes[group]
        # The small extra lets frequency decide when a group is the whole bank.
        scores = inside * (np.log(inside / overall[present]) + 1e-3)
        words.append(vocabulary[present[np.argsort(-scores, kind="stable")[:n_words]]].tolist())
    return words
