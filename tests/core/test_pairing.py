import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgraph._core.exceptions import DataWarning
from semgraph._core.pairing import check_pairing

TABLE = pd.DataFrame({"text": list("abcd"), "id": [3, 1, 0, 2]})


def warns(**arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_pairing(**arguments)
    assert all(warning.category is DataWarning for warning in caught)
    return bool(caught)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(4),
        pd.Index([0, 1, 0, 1]),
        pd.Index(["a", None, "b", "b"]),
        pd.Index([1, "a", 2.5, None]),
        pd.CategoricalIndex(list("abab")),
        pd.date_range("2026-01-01", periods=4),
        pd.MultiIndex.from_product([["s", "t"], [1, 2]]),
    ],
)
def test_another_order_of_the_same_index_warns(index):
    table = TABLE.set_axis(index)
    assert warns(X=table, y=table["text"][::-1])
    assert warns(X=table, ids=table.index[::-1])
    assert not warns(X=table[::-1], y=table["text"][::-1], ids=table.index[::-1])


def test_the_pair_at_fault_is_named():
    with pytest.warns(DataWarning, match="^y and ids are paired by position"):
        check_pairing(X=np.eye(4), y=TABLE["text"], ids=TABLE["id"].sort_values(), weights=None)


@pytest.mark.parametrize(
    "other",
    [
        TABLE["id"],
        TABLE.set_index("id").index,
        TABLE.set_axis([0.0, 1.0, 2.0, 3.0]),
        TABLE.set_axis(pd.Index(range(4), "Int64")),
        TABLE.set_axis([4, 2, 1, 0]),
        TABLE.set_axis(list("3210")),
        TABLE.set_index(["id", "text"]),
        TABLE[:2],
        [3, 2, 1, 0],
        pl.Series([3, 2, 1, 0]),
    ],
)
def test_no_false_alarm(other):
    assert not warns(X=TABLE, other=other)


labels = st.lists(st.integers(0, 2), max_size=4)


@given(labels, labels)
def test_against_sorting(ours, theirs):
    expected = ours != theirs and sorted(ours) == sorted(theirs)
    assert warns(X=pd.Series(0, ours), y=pd.Series(0, theirs)) == expected
