"""Two students, or two questions, are never read as one with further tries."""

import warnings
from io import BytesIO

import pytest

from semgraph import DataWarning
from semgraph.io import read_attempts

pytestmark = pytest.mark.filterwarnings("error::semgraph.DataWarning")

ROUNDED = "1.23457E+11"


def read(text, **keywords):
    return read_attempts(BytesIO(text.encode()), **keywords)


def sheet(header, first, second, third):
    return f"{header},Q1,Q2\n{first},1,0\n{second},0,0\n{third},1,1"


@pytest.mark.parametrize("header", ["Name", "student name", "Full Name", "Nombre"])
def test_a_repeated_name_is_asked_about_and_each_answer_settles_it(header):
    text = sheet(header, "Ann", "Bo", "Ann")
    with pytest.raises(ValueError, match=r"Row 4 repeats the student 'Ann'.* who is") as caught:
        read(text)
    assert read(text, student=False)["student"].nunique() == 3
    assert read(sheet(f"{header},Attempt", "Ann,1", "Bo,1", "Ann,2"))["student"].nunique() == 2
    assert read(sheet(f"{header},ID", "Ann,s1", "Bo,s2", "Ann,s3"))["student"].nunique() == 3
    assert f"pass student={header!r}" in str(caught.value)
    with pytest.warns(DataWarning, match="their further attempt"):
        assert read(text, student=header)["student"].nunique() == 2


def test_half_a_name_is_not_offered_as_the_id():
    with pytest.raises(ValueError, match=r"'An Li'.* If they are one, number the tries"):
        read(sheet("First name,Last name", "An,Li", "Bo,Li", "An,Li"))


@pytest.mark.parametrize(
    "text",
    [
        sheet("Student", "s1", "s2", "s1"),
        sheet("Name,ID", "Ann,s1", "Bo,s2", "Ann,s1"),
        sheet("Name,Email", "Ann,a@example.org", "Bo,b@example.org", "Ann,a@example.org"),
    ],
)
def test_a_repeated_id_is_one_student(text):
    with pytest.warns(DataWarning, match="Row 4 repeats .* their further attempt"):
        assert read(text)["student"].nunique() == 2


@pytest.mark.parametrize(
    "text",
    ["student,activity,score\n{},q,1", "student,activity,score\ns,{},1", "student,Q1,Q2\n{},0,1"],
)
def test_a_rounded_id_without_further_tries_is_read(text):
    with pytest.warns(DataWarning, match="different ids may have become one"):
        assert ROUNDED in read(text.format(ROUNDED)).iloc[0].tolist()


@pytest.mark.parametrize(
    ("role", "text"),
    [
        ("student", sheet("student", ROUNDED, "s2", ROUNDED)),
        ("student", sheet("student,date", *[f"{ROUNDED},2026-03-1{day}" for day in range(3)])),
        ("student", f"student,activity,score\n{ROUNDED},q,1\n{ROUNDED},q,0"),
        ("student", "student;activity;score\n2,02E+09;q;1\n2,02E+09;q;0"),
        ("activity", f"student,activity,score\ns,{ROUNDED},1\ns,{ROUNDED},0"),
    ],
)
def test_a_rounded_id_with_further_tries_is_asked_about(role, text):
    warnings.filterwarnings("ignore", "Row 4 repeats")
    with pytest.raises(ValueError, match=f"spreadsheet has rounded.* pass {role}="):
        read(text)
    with pytest.warns(DataWarning, match="spreadsheet has rounded"):
        assert read(text, **{role: role}).duplicated(["student", "activity"]).any()
