import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import FunctionTransformer

from semgraph import LeidenClassifier, QuestionEmbedder, SentenceEmbedder
from semgraph.text._vectors import unit_rows

TEXTS = ["What is a gene?", "What is a cell?", "What is a prime?", "What is a ratio?"]
LABELS = ["biology", "biology", "maths", "maths"]


def some_vectors(dtype=np.float32):
    return np.random.default_rng(0).normal(size=(len(TEXTS), 8)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("is_writeable", [True, False])
def test_overwriting_gives_the_same_unit_vectors(dtype, is_writeable):
    vectors = some_vectors(dtype)
    expected = unit_rows(vectors)
    vectors.flags.writeable = is_writeable
    found = unit_rows(vectors, overwrite=True)
    assert_array_equal(found, expected, strict=True)
    assert (found is vectors) == (is_writeable and dtype is np.float32)


@pytest.mark.parametrize("is_subclass", [True, False])
def test_fit_leaves_the_array_of_a_users_embedder_alone(is_subclass):
    kept = some_vectors()

    class Stored(SentenceEmbedder):
        def transform(self, X):
            return kept

    embedder = Stored() if is_subclass else FunctionTransformer(lambda texts: kept)
    LeidenClassifier(embedder=embedder).fit(TEXTS, LABELS)
    assert_array_equal(kept, some_vectors())


@pytest.mark.parametrize("kind", [SentenceEmbedder, QuestionEmbedder])
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_fit_leaves_the_cached_vectors_alone(kind, output):
    embedder = kind("minilm").set_output(transform=output)
    before = np.array(embedder.transform(TEXTS))
    clf = LeidenClassifier(embedder=embedder).fit(TEXTS, LABELS)
    assert_allclose(embedder.transform(TEXTS), before, atol=1e-6)
    assert clf.predict(TEXTS).tolist() == LABELS
