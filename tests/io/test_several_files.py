"""The answer sheets of two classes that sat one quiz."""

import warnings
from io import BytesIO

import pytest

from semgraph import DataWarning
from semgraph.io import read_attempts


def sheet(students, header="Item 1,Item 2", key="A,B"):
    rows = [f"student,{header}", f"KEY,{key}", *(f"{name},A,C" for name in students)]
    return BytesIO("\n".join(rows).encode())


def test_two_rolls_are_not_taken_for_one_class():
    def read(**keywords):
        return read_attempts([sheet("1234"), sheet("12")], version=False, **keywords)

    with pytest.raises(ValueError, match=r"count students from 1.*student=False"):
        read()
    with warnings.catch_warnings(action="ignore"):
        assert read(student=False)["student"].nunique() == 6
    with warnings.catch_warnings(action="error"):
        assert read(student="student")["student"].nunique() == 4


def test_one_student_in_both_files_is_named():
    with pytest.warns(DataWarning, match="The students 'z' are in several files"):
        read_attempts([sheet("uvwz"), sheet("xyz")], version=False)


@pytest.mark.parametrize("version", [None, False])
def test_the_case_and_spaces_of_headers_do_not_part_the_classes(version):
    with warnings.catch_warnings(action="ignore"):
        log = read_attempts([sheet("uv"), sheet("xy", "item 1,ITEM2")], version=version)
    assert log["activity"].value_counts().to_dict() == {"Item 1": 4, "Item 2": 4}


def test_another_key_in_one_file_is_named():
    with pytest.warns(DataWarning, match="different keys for 'Item 2', and"):
        log = read_attempts([sheet("uv"), sheet("xy", key="a,C")], version=False)
    assert log.groupby("student")["score"].sum().tolist() == [1, 1, 2, 2]


def test_an_absentee_is_named_by_row():
    file = BytesIO(b"student,Q1,Q2\nKEY,A,B\nu,A,B\nv,,\nw,B,B")
    log, reading = read_attempts(file, return_reading=True)
    assert set(log["student"]) == {"u", "w"}
    assert "as no student's attempt: row 4" in str(reading)
