from uuid import UUID

import numpy as np
import pandas as pd
import pytest

from semgraph._core.exceptions import DataWarning
from semgraph._core.ids import Roster, check_ids, check_spellings, distinct_ids

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "pair", [("u:iNp9", "u:inp9"), ("3Y = 2", "3y = 2"), ("CO", "Co"), ("a", "a "), ("7", "7.")]
)
def test_lookalikes_are_distinct_and_get_a_warning(pair):
    with pytest.warns(DataWarning, match="kept apart") as caught:
        check_spellings(pair, "the ids")
    assert "lower" not in str(caught[0].message)
    assert set(distinct_ids(check_ids(pair))[1]) == {0, 1}


@pytest.mark.parametrize("pair", [("x²", "x2"), ("2²", 22), ("7", "007"), ("1.1", "1.10")])
def test_other_strings_are_simply_distinct(pair):
    check_spellings(pair, "the ids")
    assert set(distinct_ids(check_ids(pair))[1]) == {0, 1}


@pytest.mark.parametrize("pair", [(7, "007"), (7, "7.0"), ("7", "7.0"), ("+7", 7)])
def test_a_number_beside_another_spelling_has_two_meanings(pair):
    with pytest.raises(ValueError, match="look like one value"):
        check_spellings(pair, "the ids")
    with pytest.raises(ValueError, match="look like one value"):
        check_spellings(pair[1:], "the ids", check_spellings(pair[:1], "the ids"))


def test_a_roster_admits_a_lookalike_as_new():
    known = check_ids(["CO"])
    with pytest.warns(DataWarning, match="'CO' and 'Co'"):
        new, places = Roster(known, "activity").admit(check_ids(["Co", "CO"]))
    assert (new.tolist(), places.tolist()) == (["Co"], [1, 0])


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_ids_read_the_same_in_any_type(dtype):
    assert check_ids(pd.Series(["b", "a", "b"], dtype=dtype)).tolist() == ["b", "a", "b"]
    with pytest.raises(ValueError, match="row 1 is missing"):
        check_ids(pd.Series(["b", None], dtype=dtype))


def test_numbers_follow_what_an_id_reads_as_and_not_its_place():
    ids = check_ids([7, "a", "7", 7.0, "b"])
    numbers = distinct_ids(ids)[1]
    assert pd.factorize(numbers)[0].tolist() == [0, 1, 0, 0, 2]
    np.testing.assert_array_equal(distinct_ids(ids[::-1])[1], numbers[::-1])


def test_a_uuid_from_a_database_is_its_string():
    key = UUID(int=7)
    assert check_ids([key, str(key)]).tolist() == [str(key)] * 2
