from typing import ClassVar

import numpy as np

from semgraph._core.state import Record, immutable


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


@immutable
class Empty(Record):
    pass


@immutable
class Holder(Record):
    first: Chain
    second: Empty | None


def test_a_field_is_a_part_if_its_type_reads_states_even_an_empty_one():
    state = Holder(Chain(1, None), Empty()).to_state()
    assert state == {"first": {"value": 1, "rest": None}, "second": {}}
    read = Holder.from_state(state)
    assert (type(read.first), type(read.second)) == (Chain, Empty)
    assert Holder.from_state(state | {"second": None}).second is None
