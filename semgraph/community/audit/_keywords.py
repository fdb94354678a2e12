"""The words that set a group of texts apart."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from semgraph.text._languages import sample_languages
from semgraph.text._markup import prose
from semgraph.text._vectors import group_sums
from semgraph.text.keywords._words import QUESTION_WORDS, is_word, split_words, stop_words

#: A language that none of this many texts is in has too few for its stop words to stand out.
_SAMPLE_TEXTS = 16
_PARTINGS = str.maketrans("-'\N{RIGHT SINGLE QUOTATION MARK}", "   ")


def distinctive_words(
    texts: Sequence[str | None], groups: np.ndarray, n_words: int
) -> list[list[str]]:
    """For groups numbered from zero, the words that are common inside and rare outside.

    A word scores ``p·log(p / q)``, where p and q are the shares of the group's texts and of
    all texts that contain it.
    """
    written = np.array([text or "" for text in texts], object)
    counter = CountVectorizer(analyzer=_pieces, binary=True)
    try:
        contains = counter.fit_transform(written)
    except ValueError:  # there is not a single word
        return [[] for _ in range(groups.max() + 1)]
    vocabulary = counter.get_feature_names_out()
    sizes = np.bincount(groups)
    counts = group_sums(contains.astype(np.float64), groups).sorted_indices()
    overall = np.asarray(contains.mean(axis=0)).ravel()
    is_usable = np.array([is_word(word) and not word[0].isdigit() for word in vocabulary])
    members = pd.Series(groups).groupby(groups).indices
    words = []
    for group, (start, stop) in enumerate(zip(counts.indptr, counts.indptr[1:], strict=False)):
        present = counts.indices[start:stop]
        inside = counts.data[start:stop] / sizes[group]
        # The small extra lets frequency decide when a group is the whole bank.
        scores = inside * (np.log(inside / overall[present]) + 1e-3)
        ranked = present[np.argsort(-scores, kind="stable")]
        languages = sample_languages(written[members.get(group, [])], _SAMPLE_TEXTS)
        stops = stop_words(frozenset(languages))
        topical = (
            word
            for word in vocabulary[ranked[is_usable[ranked]]]
            if word not in stops and word not in QUESTION_WORDS
        )
        words.append(list(islice(topical, n_words)))
    return words


def _pieces(text: str) -> list[str]:
    """Hyphens and apostrophes part words, so that "cell's" and "cell-like" count as "cell"."""
    return split_words(prose(text).translate(_PARTINGS))
