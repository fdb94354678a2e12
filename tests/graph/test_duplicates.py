import numpy as np

from semgraph.graph._duplicates import find_duplicates
from semgraph.graph._index import NeighborIndex


def test_chains_of_similar_rows_form_groups_from_the_largest_down():
    angles = np.array([3, 0, 1.5, 0.2, 3, 0.4])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    texts = np.array([None, "Add 1.", "Alone.", "Add 2.", None, "Sum them."], object)
    index = NeighborIndex.build(vectors, 3)
    rows, groups, similarities, kinds = find_duplicates(index, texts, min_similarity=0.95)
    assert (rows.tolist(), groups.tolist()) == ([1, 3, 5, 0, 4], [0, 0, 0, 1, 1])
    np.testing.assert_allclose(similarities, np.cos([0.2, 0.2, 0.2, 0, 0]), atol=1e-6)
    assert kinds.tolist() == ["same but for numbers"] * 2 + ["similar"] + ["same vector"] * 2
