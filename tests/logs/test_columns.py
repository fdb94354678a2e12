import pandas as pd
import pytest

from semgraph.logs import number_by_id


@pytest.mark.parametrize("ids", [["a", "a", "a", " "], ["a", "a", "a", None], [1, 1, 1, 1.5]])
def test_a_bad_id_is_refused_by_its_own_row(ids):
    with pytest.raises(ValueError, match="row 3 is missing or is neither"):
        number_by_id(pd.Series(ids), "student")
