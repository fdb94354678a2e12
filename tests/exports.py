"""One simulated class, written as each platform exports it."""

import csv
from dataclasses import dataclass
from io import BytesIO, StringIO

import numpy as np
import pandas as pd
from scipy.special import expit

LETTERS = "ABCD"


@dataclass(frozen=True)
class Answer:
    n: int
    text: str
    key: str
    chosen: str  # empty if the question was skipped
    out_of: int

    @property
    def mark(self):
        return self.out_of * (self.chosen == self.key)


@dataclass(frozen=True)
class Student:
    id: str
    stamp: pd.Timestamp
    answers: list[Answer]

    @property
    def email(self):
        return f"{self.id}@example.org"

    @property
    def total(self):
        return sum(answer.mark for answer in self.answers)

    @property
    def out_of(self):
        return sum(answer.out_of for answer in self.answers)


def make_class(seed, n_students=None, n_questions=None, is_weighted=None):
    rng = np.random.default_rng(seed)
    n, m = n_students or rng.integers(10, 40), n_questions or rng.integers(4, 12)
    is_weighted = rng.random() < 0.5 if is_weighted is None else is_weighted
    points, keys = rng.integers(1, 4 if is_weighted else 2, m), rng.integers(4, size=m)
    is_right = rng.random((n, m)) < expit(1.5 * rng.normal(size=(n, 1)) + rng.normal(size=m))
    chosen = (keys + ~is_right * rng.integers(1, 4, (n, m))) % 4
    is_skipped = (rng.random((n, m)) < 0.05) & (np.arange(m) > 0)
    start = pd.Timestamp("2026-03-20 10:00:30", tz="UTC")
    return [
        Student(
            str(5_170_000 + 37 * s),
            start + pd.Timedelta(minutes=s),
            [
                Answer(
                    q + 1,
                    f"How many sides has shape {chr(0x61 + q)}?",
                    LETTERS[keys[q]],
                    "" if is_skipped[s, q] else LETTERS[chosen[s, q]],
                    int(points[q]),
                )
                for q in range(m)
            ],
        )
        for s in range(n)
    ]


def as_csv(rows, separator=","):
    text = StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return BytesIO(text.getvalue().encode())


def wide(students, own, family):
    """``own`` and ``family`` give the pairs of header and cell of a student and of an answer."""
    rows = [[*own(s).items(), *(pair for a in s.answers for pair in family(a))] for s in students]
    return [[header for header, _ in rows[0]], *([cell for _, cell in row] for row in rows)]


def long(students, rows_of):
    rows = [row for s in students for a in s.answers for row in rows_of(s, a)]
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def _moodle(s, date, words="Last name,First name,Email address,Status,Started,Completed,Grade"):
    *headers, grade = words.split(",")
    end = s.stamp + pd.Timedelta(minutes=9)
    cells = [s.id, "Student", s.email, "Finished", date(s.stamp), date(end)]
    return dict(zip(headers, cells, strict=True)) | {
        f"{grade}/10.00": f"{10 * s.total / s.out_of:.2f}"
    }


def moodle_grades(students, date, *words):
    """The quiz is graded out of 10, so every mark is rescaled and rounded."""
    scale = 10 / students[0].out_of

    def family(a):
        return [(f"Q. {a.n} /{scale * a.out_of:.2f}", f"{scale * a.mark:.2f}" if a.chosen else "-")]

    rows = wide(students, lambda s: _moodle(s, date, *words), family)
    means = scale * np.mean([[s.total, *(a.mark for a in s.answers)] for s in students], axis=0)
    return [*rows, ["Overall average", *[""] * 5, *(f"{mean:.2f}" for mean in means)]]


def moodle_in_finnish(students, date):
    return moodle_grades(students, date, "Sukunimi,Etunimi,Osoite,Tila,Aloitettu,Valmis,Arvosana")


def moodle_responses(students, date):
    def family(a):
        options = "\n; ".join(np.roll(list(LETTERS), ord(a.chosen or "A")))
        cells = [f"{a.text}\n: {options}", a.chosen or "-", a.key]
        return zip(
            [f"Question {a.n}", f"Response {a.n}", f"Right answer {a.n}"], cells, strict=True
        )

    return wide(students, lambda s: _moodle(s, date), family)


def canvas_classic(students, date):
    def own(s):
        who = {"name": "Student", "id": s.id, "section": "One", "section_id": 12}
        return who | {"submitted": date(s.stamp), "n correct": 3, "score": s.total}

    return wide(students, own, lambda a: [(f"80{a.n}: {a.text}", a.chosen), (a.out_of, a.mark)])


def canvas_new_quizzes(students, date):
    def own(s):
        who = {"Name": "Student", "ID": s.id, "SectionIDs": 12, "Submitted": date(s.stamp)}
        return who | {"Attempt": 1, "PointsPossible": s.out_of, "OverallScore": s.total}

    def family(a):
        cells = [f"80{a.n}", "choice", a.chosen, a.mark, "Graded"]
        return zip(["ItemID", "ItemType", a.text, "EarnedPoints", "Status"], cells, strict=True)

    return wide(students, own, family)


def canvas_gradebook(students, date):
    def own(s):
        who = {"Student": "Student", "ID": s.id, "SIS Login ID": 900, "Section": "One"}
        return who | {"Final Score (2026)": 71.5}

    header, *rows = wide(students, own, lambda a: [(f"Quiz {a.n} (440{a.n})", a.mark)])
    maxima = ["    Points Possible", "", "", "", "(read only)"]
    posting = [""] * (len(header) - 1) + ["Manual Posting"]
    return [header, posting, maxima + [a.out_of for a in students[0].answers], *rows]


def _gradescope(s):
    who = {"First Name": "Student", "Last Name": s.id, "SID": s.id, "Email": s.email}
    return who | {"Total Score": s.total, "Max Points": s.out_of, "Submission ID": s.id[::-1]}


def gradescope(students, date):
    rows = wide(
        students,
        lambda s: _gradescope(s) | {"Submission Time": date(s.stamp), "View Count": s.total % 3},
        lambda a: [(f"{a.n}: Part ({a.out_of}.0 pts)", a.mark)],
    )
    return [*rows, ["Student", "Away", "1", "away@example.org", "", 8, *[""] * (len(rows[0]) - 6)]]


def gradescope_bubble_sheets(students, date):
    def family(a):
        words = ["Score", "Weight", "Student Response(s)", "Correct Response"]
        cells = [a.mark, a.out_of, a.chosen, a.key]
        return [(f"Question {a.n} {word}", cell) for word, cell in zip(words, cells, strict=True)]

    return wide(students, _gradescope, family)


def _blackboard(a):
    told = {"Question ID": f"Question ID {a.n}", "Question": a.text}
    marks = (a.mark, "") if a.n % 3 else (0, a.mark)
    told |= {"Answer": a.chosen or "<Unanswered>", "Possible Points": a.out_of}
    return told | dict(zip(["Auto Score", "Manual Score"], marks, strict=True))


def blackboard_wide(students, date):
    def family(a):
        return [(f"{header} {a.n}", cell) for header, cell in _blackboard(a).items()]

    return wide(students, lambda s: {"Username": s.id, "Last Name": "Student"}, family)


def blackboard_long(students, date):
    return long(students, lambda s, a: [{"Username": s.id} | _blackboard(a)])


def brightspace(students, date):
    def rows_of(s, a):
        row = {"Org Defined ID": 700, "Username": s.id, "Attempt Start": date(s.stamp), "Q #": a.n}
        row |= {"Q Text": a.text, "Bonus?": "False", "Score": a.mark, "Out Of": a.out_of}
        for option in np.roll(list(LETTERS), int(s.id)):
            yield row | {"Answer": option, "Answer Match": "Un" * (option != a.chosen) + "Checked"}

    return long(students, rows_of)


def _zipgrade(s):
    who = {"QuizName": "Shapes", "QuizClass": 7, "StudentID": s.id, "Key Version": 1}
    return who | {"Earned Points": s.total, "Possible Points": s.out_of, "PercentCorrect": 50}


def zipgrade(students, date):
    def family(a):
        told = {"Stu": a.chosen, "PriKey": a.key, "Points": a.mark, "Mark": "XC"[a.mark > 0]}
        return [(f"{word}{a.n}", cell) for word, cell in told.items()]

    return wide(students, _zipgrade, family)


def zipgrade_with_unused_questions(students, date):
    def family(a):
        told = {"Stu": a.chosen, "Key": a.key, "EarnedPt": a.mark, "PossPt": a.out_of}
        return [(f"{word}{a.n}", cell) for word, cell in told.items()]

    unused = {"Stu50": "", "Key50": "", "EarnedPt50": 0, "PossPt50": 0}
    return wide(students, lambda s: _zipgrade(s) | unused, family)


def microsoft_forms(students, date):
    def own(s):
        who = {"ID": s.stamp.minute, "Start time": date(s.stamp), "Email": s.email}
        return who | {"Total points": s.total, "Your age": 14, "Points - Your age": ""}

    def family(a):
        digit = a.chosen and LETTERS.index(a.chosen) + 1
        return [(a.text, digit), (f"Points - {a.text}", a.mark), (f"Feedback - {a.text}", "")]

    return wide(students, own, family)


def google_forms_in_thai(students, date):
    def own(s):
        who = {
            "ประทับเวลา": date(s.stamp),
            "ชื่อผู้ใช้": s.email,
            "คะแนนรวม": f"{s.total}.00 / {s.out_of}",
        }
        return who | {"Age": 14, "Age [คะแนน]": "-- / 0"}

    def family(a):
        digit = a.chosen and LETTERS.index(a.chosen) + 1
        mark = f"{a.mark}.00 / {a.out_of}"
        return [(a.text, digit), (f"{a.text} [คะแนน]", mark), (f"{a.text} [ความเห็น]", "")]

    return wide(students, own, family)


def r_exams(students, date):
    def bits(letter):
        return "".join(str(int(other == letter)) for other in LETTERS)

    def family(a):
        told = {"answer": bits(a.chosen), "solution": bits(a.key), "check": a.mark / a.out_of}
        return [(f"{word}.{a.n}", cell) for word, cell in (told | {"points": a.mark}).items()]

    def own(s):
        return {"registration": s.id, "exam": 26032000001, "points": s.total, "mark": s.total % 5}

    return wide(students, own, family)


def answer_sheet(students, date):
    def own(s):
        return {"Student": s.id, "Total": s.total}

    def family(a):
        return [(f"Q{a.n} /{a.out_of}", a.chosen)]

    header, *rows = wide(students, own, family)
    return [header, ["KEY", students[0].out_of, *(a.key for a in students[0].answers)], *rows]


#: Each writer, with the name that it gives question ``n``, whose text is ``text``.
WRITERS = {
    moodle_grades: "Q. {n}",
    moodle_in_finnish: "Q. {n}",
    moodle_responses: "Q. {n}",
    canvas_classic: "80{n}",
    canvas_new_quizzes: "80{n}",
    canvas_gradebook: "Quiz {n} (440{n})",
    gradescope: "{n}: Part",
    gradescope_bubble_sheets: "Q{n}",
    blackboard_wide: "Question ID {n}",
    blackboard_long: "Question ID {n}",
    brightspace: "{n}",
    zipgrade: "Q{n}",
    zipgrade_with_unused_questions: "Q{n}",
    microsoft_forms: "{text}",
    google_forms_in_thai: "{text}",
    r_exams: "Q{n}",
    answer_sheet: "Q{n}",
}


def in_words(stamp):
    return f"{stamp:%d %B %Y  %I:%M:%S %p}"


def as_serial(stamp):
    return (stamp - pd.Timestamp("1899-12-30", tz="UTC")) / pd.Timedelta(days=1)
