from typing import ClassVar

import numpy as np

from semgraph._core.record import Record
from semgraph._core.state import immutable


@immutable
class Chain(Record):
    KEYS: ClassVar = {"renamed": "value", "scratch": None}

    renamed: int
    rest: object
    scratch: object = None


Chain.PARTS = {"rest": Chain.from_state}


def test_a_record_saves_its_fields_under_its_keys_and_its_parts_as_states():
    state = Chain(1, Chain(2, None), scratch=np.ones(3)).to_state()
    assert state == {"value": 1, "rest": {"value": 2, "rest": None}}
    read = Chain.from_state(state)
    assert (read.renamed, read.rest.renamed, read.rest.rest, read.scratch) == (1, 2, None, None)
