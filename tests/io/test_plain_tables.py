"""A table that no known platform wrote is read exactly, or refused with the way to settle it."""

import re
import warnings
from ast import literal_eval

import numpy as np
import pandas as pd
import pytest
from exports import as_csv, make_class

from semgraph import DataWarning
from semgraph.io import read_attempts
from semgraph.io.attempts.layout._totals import compare

pytestmark = pytest.mark.filterwarnings("ignore::semgraph.DataWarning")

TOPICS = ["Fractions", "Mean", "Ratios", "Median", "Angles", "Sum", "Area", "Time", "Money", "Data"]
STRAYS = {
    "Term": lambda rng, n: rng.integers(1, 4, n),
    "Minutes": lambda rng, n: rng.integers(10, 60, n),
    "Year": lambda rng, n: np.full(n, 2026),
    "Matrikel": lambda rng, n: rng.permutation(n) + 5_170_000,
    "Locker": lambda rng, n: rng.permutation(n) + 11,
    "Height": lambda rng, n: rng.normal(1.6, 0.1, n).round(2) + 10,
    "Gender": lambda rng, n: np.arange(n) % 2,
}
#: Among questions that have only their names, nothing tells these from one.
LIKE_MARKS = {
    "Retake": lambda rng, n: np.arange(n) % 2,
    "Campus": lambda rng, n: rng.integers(1, 4, n),
}
TOTALS = {
    "Total": lambda marks, out_of: marks.sum(axis=1),
    "Percent": lambda marks, out_of: (100 * marks.sum(axis=1) / out_of).round(),
    "Yhteensä": lambda marks, out_of: marks.sum(axis=1),
    "Grade": lambda marks, out_of: (20 * marks.sum(axis=1) / out_of).round(1),
}
SUMMARIES = {
    "Average": lambda table: table.mean().round(2),
    "% correct": lambda table: (100 * table.mean() / table.max().clip(lower=1)).round(),
    "Std dev": lambda table: table.std().round(2),
    "Keskiarvo": lambda table: table.mean().round(3),
    "Suma": lambda table: table.sum(),
    "Point-biserial": lambda table: table.corrwith(table.iloc[:, 0] + table.iloc[:, 1]).round(3),
}


def made_up(seed):
    """A table with stray columns and summary rows, and its true marks by student."""
    rng, students = np.random.default_rng(seed), make_class(seed)
    n, m = len(students), min(len(students[0].answers), len(TOPICS))
    marks = np.array([[a.mark for a in s.answers[:m]] for s in students])
    maxima = [a.out_of for a in students[0].answers[:m]]

    def some(options, share):
        return {name: make for name, make in options.items() if rng.random() < share}

    style = rng.choice(["Q{n}", "Item {n} /{top}", "{topic}", "Pts{n}", "{topic} (score)"])
    names = [style.format(n=q + 1, top=maxima[q], topic=TOPICS[q]) for q in range(m)]
    table = pd.DataFrame(marks, columns=names)
    if style in ("Pts{n}", "{topic} (score)"):
        for name in names:
            table[name.replace("Pts", "Sel").replace("score", "picked")] = rng.integers(1, 5, n)
    strays = some(STRAYS | ({} if style == "{topic}" else LIKE_MARKS), 0.15)
    table = table.assign(**{name: make(rng, n) for name, make in strays.items()})
    table = table.assign(**{name: f(marks, sum(maxima)) for name, f in some(TOTALS, 0.25).items()})
    who = [s.id for s in students] if rng.random() < 0.3 else [f"s{i}" for i in range(n)]
    who[rng.integers(n)] = rng.choice(["Suma", "Max", "Min", "s99"])
    with np.errstate(all="ignore"):
        summaries = {name: make(table) for name, make in some(SUMMARIES, 0.15).items()}
    rows = [[name, *row] for name, row in zip(who, table.to_numpy(object), strict=True)]
    rows += [[name, *row.astype(object).fillna("")] for name, row in summaries.items()]
    if rng.random() < 0.2:
        rows.insert(0, ["Full marks", *maxima, *[""] * (table.shape[1] - m)])
    order = rng.permutation(table.shape[1] + 1) if rng.random() < 0.3 else range(len(rows[0]))
    rows = [[row[i] for i in order] for row in [["Student", *table], *rows]]
    in_order = [i - 1 for i in order if 0 < i <= m]
    return rows, dict(zip(who, marks[:, in_order].tolist(), strict=True))


def test_a_made_up_layout_is_read_exactly_or_refused():
    n_read = 0
    for seed in range(150):
        rows, truth = made_up(seed)
        try:
            log = read_attempts(as_csv(rows))
        except ValueError as error:
            problem = str(error)
        else:
            assert log.groupby("student")["score"].agg(list).to_dict() == truth, seed
            n_read += 1
            continue
        assert re.search(r"(questions|summary_rows|key|total)=", problem), seed
    assert n_read > 100


@pytest.fixture
def table():
    students = make_class(0, 30, 6, is_weighted=False)
    marks = [[a.mark for a in s.answers] for s in students]
    names = pd.Index([f"s{i}" for i in range(30)], name="Student")
    return pd.DataFrame(marks, names, [f"Q{n}" for n in range(1, 7)])


def read(table, **options):
    return read_attempts(as_csv([[table.index.name, *table], *table.itertuples()]), **options)


def questions(table, **options):
    return read(table, **options)["activity"].unique().tolist()


def advice(table, keyword):
    """The values that the error offers for the keyword."""
    with pytest.raises(ValueError, match=f"{keyword}=") as error:
        read(table)
    return [literal_eval(v) for v in re.findall(rf"{keyword}=(\[.*?\]|False)", str(error.value))]


# Columns


@pytest.mark.parametrize(
    "names",
    [
        ["Mean", "Median", "Mode", "Range", "Sum", "Time"],
        ["Q1", "Q2", "Q3", "Q4", "Mean", "Time"],
        ["Simplify 4 / 8", "Simplify 6 / 9", "Add 1/2 + 1/4", "Solve x / 3", "Halve 10", "Primes"],
        ["Q1", "Q2", "Q3", "Q4", "Q5", "Simplify 4 / 8"],
        ["Adding tens", "Adding ones", "Taking tens", "Taking ones", "Average speed", "Percent"],
        ["Q1a", "Q1b", "Q2a", "Q2b", "Q3", "Q4"],
    ],
)
def test_no_question_is_lost_or_cut_for_its_name(table, names):
    table = table.set_axis(names, axis=1)
    for form in (table, table.assign(Total=table.sum(axis=1))):
        assert questions(form) == names
        assert "max_score" not in read(form)


def test_facts_about_students_are_left_and_named(table):
    told = table.assign(Term=np.arange(30) % 3 + 1, Minutes=np.arange(30) + 20, Class=7)
    with pytest.warns(DataWarning, match=r"\['Term', 'Minutes'\]"):
        log, reading = read(told, return_reading=True)
    assert log["activity"].unique().tolist() == list(table)
    assert set(log["group"]) == {"7"}
    assert "marks: 'Q1' to 'Q6' (6 columns)\nColumns left out: 'Term', 'Minutes'" in str(reading)


@pytest.mark.parametrize("name", ["Essay", "Retake", "Gender", "Class", "Date"])
def test_a_column_that_may_be_a_question_is_asked_about_unless_the_total_shows(table, name):
    more = table.assign(**{name: np.arange(30) % 2})
    without, with_it = advice(more, "questions")
    assert questions(more, questions=without) == list(table)
    assert questions(more, questions=with_it) == list(more)
    assert questions(more.assign(Total=table.sum(axis=1))) == list(table)
    assert questions(more.assign(Total=more.sum(axis=1))) == list(more)


def test_several_families_need_a_total(table):
    picked = (table * 2 + np.arange(6) % 3 + 1).rename(columns=lambda name: f"{name} answer")
    both = table.add_suffix(" got").join(
        picked.sample(frac=1, random_state=0).set_axis(table.index)
    )
    assert advice(both, "questions") == [["Q# got"], ["Q# answer"]]
    assert read(both, questions=["Q# got"])["score"].sum() == table.to_numpy().sum()
    log = read(both.assign(Kaikki=table.sum(axis=1)))
    assert log["activity"].unique().tolist() == list(table)
    assert log["response"][0] == str(both["Q1 answer"].iloc[0])


def test_sections_with_the_same_numbers_and_their_subtotals(table):
    table = table.set_axis(["A1", "A2", "A3", "B1", "B2", "B3"], axis=1)
    sums = {f"Part {part} total": table.filter(like=part).sum(axis=1) for part in "AB"}
    assert questions(table.assign(**sums)) == list(table)
    assert questions(table.assign(**sums, Total=table.sum(axis=1))) == list(table)


def test_a_total_that_does_not_add_up_names_its_row(table):
    table["Total"] = table.sum(axis=1) + (table.index == "s7")
    with pytest.raises(ValueError, match=r"'Total' in 1 of 30 rows\. In row 9 "):
        read(table)
    assert len(questions(table, total=False)) == 6


def test_a_total_that_the_user_names(table):
    told = table.assign(Retake=np.arange(30) % 2, Z=table.sum(axis=1))[:7]
    assert questions(told, total="Z") == list(table)


@pytest.mark.parametrize("seed", range(20))
def test_a_total_may_be_rounded_and_rescaled_but_not_miss_a_question(seed):
    rng = np.random.default_rng(seed)
    exact = rng.choice([0, 1 / 3, 1], (40, rng.integers(4, 40))) * rng.choice([1, 1.25, 3])
    share = exact.sum(axis=1) / (exact.max() * exact.shape[1])
    totals = [exact.sum(axis=1).round(2), (100 * share).round(), np.floor(100 * share)]
    for total in [*totals, share.round(4), (400 * share).round() / 2]:
        assert not compare(exact.round(2), total, "%").is_off.any()
        assert compare(exact.round(2)[:, 1:], total, "%").is_off.any()


def test_ids_and_names(table):
    named = table.assign(**{"Last name": "Li", "First name": "An"}).rename_axis("Student ID")
    assert read(named, with_names=True)[["student", "name"]].iloc[0].tolist() == ["s0", "An Li"]
    text = [["user_id", "Full name", "item", "score"], [7, "An Li", "a", 1]]
    assert read_attempts(as_csv(text), with_names=True)["name"].tolist() == ["An Li"]


def test_versions_and_quizzes_have_their_own_questions(table):
    for name, values in {"Version": [1, 2], "Quiz": ["Week 1", "Week 2"]}.items():
        both = table.assign(**{name: values * 15})
        assert len(questions(both)) == 12
        assert questions(both, version=False) == list(table)
    rows = [["student", "quiz", "question", "score"], ["a", "x", "Q. 1", 1], ["a", "y", "Q. 1", 0]]
    with pytest.raises(ValueError, match="version='quiz'"):
        read_attempts(as_csv(rows))
    assert read_attempts(as_csv(rows), version="quiz")["activity"].nunique() == 2


def test_an_empty_cell_is_zero_only_if_the_user_says_so(table):
    table = table.astype(object)
    table.iloc[0, 0], table.iloc[1, :], table.iloc[2, 0] = "", "", 99
    log, reading = read(table, missing=[99], return_reading=True)
    assert len(log) == 172
    assert reading.notes == [
        "Empty marks (1 in all) are not counted as wrong. blanks='zero' does so."
    ]
    assert len(read(table, missing=[99], blanks="zero")) == 173


# Rows


@pytest.mark.parametrize("name", ["% correct", "Std dev", "Average", "Keskiarvo", "Suma"])
@pytest.mark.parametrize("place", [0, 12, 30])
def test_a_summary_is_no_student(table, name, place):
    summary = SUMMARIES[name](table).to_frame(name).T
    mixed = pd.concat([table[:place], summary, table[place:]]).rename_axis("Student")
    log, reading = read(mixed, return_reading=True)
    assert (log["student"].nunique(), reading.left_rows) == (30, [place + 2])


@pytest.mark.parametrize("name", ["Suma", "Max", "Min", "Mean", "Soma", "SD", "Marks"])
@pytest.mark.parametrize("marks", [0, 1])
def test_a_student_is_no_summary(table, name, marks):
    table.loc[name] = marks
    assert name in set(read(table)["student"])


def test_a_row_that_is_neither_is_asked_about(table):
    table = table.astype(float)
    table.loc["Loading"] = [0.31, 0.42, 0.77, 0.58, 0.12, 0.66]
    as_summary, as_student = advice(table, "summary_rows")
    assert read(table, summary_rows=as_summary)["student"].nunique() == 30
    assert read(table, summary_rows=as_student)["student"].nunique() == 31


@pytest.mark.parametrize("name", ["Full marks", "Out of", "Max points", "Maximum"])
def test_a_row_of_maxima(table, name):
    log = read(pd.concat([table[:1].rename({"s0": name}) * 0 + 2, table]))
    assert (log["student"].nunique(), set(log["max_score"])) == (30, {2})


# Long tables


def long(header, *cells):
    rows = [[f"s{i // 3}", f"q{i % 3}", *(column[i] for column in cells)] for i in range(9)]
    return as_csv([["student", "question", *header.split(",")], *rows])


RIGHT, YEAR = [1, 0, 1, 1, 1, 0, 0, 1, 1], [7, 7, 7, 8, 8, 8, 7, 7, 7]
POINTS = [5 * right for right in RIGHT]


def test_the_school_grade_is_no_score():
    assert read_attempts(long("grade,result", YEAR, RIGHT))["score"].tolist() == RIGHT
    assert read_attempts(long("grade", POINTS))["score"].tolist() == POINTS
    for header, other in [("grade,ok", "ok"), ("score,correct", "correct")]:
        with pytest.raises(ValueError, match=f"one value for each student.*score='{other}'"):
            read_attempts(long(header, YEAR, RIGHT))
    with pytest.raises(ValueError, match="score='grade', or score='result'"):
        read_attempts(long("grade,result", POINTS, RIGHT))


@pytest.mark.parametrize(
    "header", ["correct,points,max_points", "score,points,max_points", "correct,x,max_score"]
)
def test_another_columns_maximum_is_not_taken(header):
    assert "max_score" not in read_attempts(long(header, RIGHT, POINTS, [5] * 9))


def test_shares_beside_a_maximum_are_asked_about():
    with pytest.raises(ValueError, match=r"max_score=False.*max_score='out_of'"):
        read_attempts(long("score,out_of", RIGHT, [5] * 9))
    assert set(read_attempts(long("score,out_of", POINTS, [5] * 9))["max_score"]) == {5}


def test_no_warning_comes_from_a_library(table):
    with warnings.catch_warnings(action="error"):
        read(table.assign(Total=table.sum(axis=1)))


# Teachers' own habits


@pytest.fixture
def points(table):
    return table * [2, 3, 5, 4, 6, 10]


@pytest.mark.parametrize("has_total", [False, True])
@pytest.mark.parametrize(
    "names", [None, ["Fractions", "Ratio", "Angles", "Area", "Graphs", "Proof"]]
)
def test_subtotals_under_any_name_are_not_counted_again(points, has_total, names):
    points = points.set_axis(names or points.columns, axis=1)
    sums = {"Paper 1": [0, 1, 2], "Paper 2": [3, 4, 5], "Algebra /13": [0, 2, 4]}
    if names is None:
        sums = dict(zip(["Section A /10", "Section B /20", "Algebra"], sums.values(), strict=True))
    more = points.assign(**{name: points.iloc[:, at].sum(axis=1) for name, at in sums.items()})
    more = more.assign(Total=points.sum(axis=1)) if has_total else more
    assert questions(more) == list(points)


@pytest.mark.parametrize(
    "form", ["Q{} ({})", "Q{} [{}]", "Q{}/{}", "Q{} out of {}", "Q{} - {} pts"]
)
def test_maxima_as_people_write_them(points, form):
    headers = [form.format(n, top) for n, top in enumerate([2, 3, 5, 4, 6, 20], 1)]
    assert read(points.set_axis(headers, axis=1))["max_score"][:6].tolist() == [2, 3, 5, 4, 6, 20]


def test_rows_above_the_students(points):
    def under(name, row):
        return pd.concat([pd.DataFrame([row], [name], points.columns), points]).rename_axis("Name")

    maxima = [2, 3, 5, 4, 6, 12]
    for name, row in [("Perfect score", maxima), ("", [f"/{top}" for top in maxima])]:
        assert read(under(name, row))["max_score"][:6].tolist() == maxima
    for name, row in [("", maxima), ("Max", maxima), ("Strand", ["Number", "Shape"] * 3)]:
        assert advice(under(name, row), "summary_rows") == [[2], False]
    with pytest.raises(ValueError, match="marks under their maxima"):
        read(under("KEY", maxima))


def test_a_last_row_without_a_total(points):
    points = points.assign(Total=points.sum(axis=1)).astype(object)
    points.loc["Scored zero"] = [2, 3, 5, 0, 0, 0, ""]
    assert advice(points, "summary_rows") == [[32], False]


def test_a_row_of_weights_needs_a_total(table, points):
    weights = pd.DataFrame([points.max()], ["Points"])
    with pytest.raises(ValueError, match="1 may mean a right answer"):
        read(pd.concat([weights, table]).rename_axis("Name"))
    totalled = pd.concat([weights, table.assign(Total=points.sum(axis=1))]).rename_axis("Name")
    assert read(totalled)["score"].tolist() == points.to_numpy().ravel().tolist()


def test_zeros_that_were_left_empty(points):
    sparse = points.astype(object).mask(points == 0, "")[points.any(axis=1)]
    with pytest.raises(ValueError, match="blanks='zero'"):
        read(sparse)
    log = read(sparse.assign(Percent=(100 * points.sum(axis=1) / 30).round()))
    assert len(log) == sparse.size


def test_two_people_are_never_one():
    for header in (["Name", "Surname", "Q1", "Q2"], ["Name", "Surname", "question", "score"]):
        log = read_attempts(as_csv([header, ["An", "Li", 1, 0], ["An", "Wu", 1, 1]]))
        assert log["student"].unique().tolist() == ["An Li", "An Wu"]
    for header in (["ID", "Name", "Q1", "Q2"], ["Name", "Class", "question", "score"]):
        rows = [header, ["7", "x", 1, 0], ["7", "y", 1, 1]]
        with pytest.raises(ValueError, match="'7' comes with both 'x' and 'y'"):
            read_attempts(as_csv(rows))
        assert read_attempts(as_csv(rows), student=header[0])["student"].nunique() == 1


def test_the_same_numbers_in_several_files(table):
    def files(*parts):
        return [as_csv([["Student", *part], *part.itertuples()]) for part in parts]

    with pytest.warns(DataWarning, match="taken to be the same ones"):
        assert read_attempts(files(table[:9], table[9:]))["activity"].nunique() == 6
    with pytest.raises(ValueError, match=r"by the same students\. Pass version='file'"):
        read_attempts(files(table, table))
    for version, n_questions in [("file", 12), (False, 6)]:
        assert (
            read_attempts(files(table, table), version=version)["activity"].nunique() == n_questions
        )


def test_parts_tries_and_totals_in_a_long_table():
    rows = [["student", "question", "part", "score"], ["a", 1, "a", 1], ["a", 1, "b", 0]]
    with pytest.raises(ValueError, match="version='part'"):
        read_attempts(as_csv(rows))
    assert read_attempts(as_csv(rows), version="part")["activity"].tolist() == ["1 a", "1 b"]
    rows = [["student", "question", "attempt", "score"], ["a", "q", 2, 1], ["a", "q", 1, 0]]
    assert read_attempts(as_csv(rows))["score"].tolist() == [0, 1]
    rows = [["student", "question", "score"], ["a", "x", 1], ["a", "y", 2], ["a", "Total", 3]]
    assert read_attempts(as_csv(rows))["activity"].tolist() == ["x", "y"]
    totals = [2, 2, 2, 2, 2, 2, 3, 3, 3]
    with pytest.raises(ValueError, match="not add up to 'Total score' for 1 of 3 students"):
        read_attempts(long("score,Total score", RIGHT, totals))


@pytest.mark.parametrize("seed", range(10))
def test_ordinary_tables_are_not_asked_about(seed):
    rng = np.random.default_rng(seed)
    ability, names = (
        rng.normal(size=(25, 1)),
        pd.Index([f"s{i}" for i in range(25)], name="Student"),
    )

    def marks(maxima, ease):
        chance = 1 / (1 + np.exp(-2 * ability - ease))
        return pd.DataFrame(rng.binomial(maxima, chance), names, TOPICS[0:8:2] + TOPICS[8:])

    hard = marks([1] * 6, -3)
    sparse = marks([5] * 6, 0).mask(rng.random((25, 6)) < 0.7).dropna(how="all")
    for table in (
        marks([1, 2, 2, 3, 5, 10], 0),
        marks([4] * 6, 1) + 1,
        hard.assign(Percent=(100 * hard.mean(axis=1)).round()),
        sparse.assign(Total=sparse.sum(axis=1)).astype(object).fillna(""),
    ):
        assert set(questions(table)) == set(table.columns[:6])


def test_a_programs_version_splits_no_question():
    rows = [
        ["student", "question", "score", "version"],
        ["a", "Q1", 1, "2.0.1"],
        ["b", "Q1", 0, "2.1"],
    ]
    assert read_attempts(as_csv(rows))["activity"].tolist() == ["Q1", "Q1"]
