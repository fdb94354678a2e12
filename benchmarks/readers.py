"""The readers' speed against pandas, and their growth from a usual file to ten times its size."""

import json
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
from common import report, run, stopwatch

from semgraph.io import read_attempts, read_questions

STEM = "<p>What is the slope of the line through the origin and the point (1, {})?</p>"
OPTIONS = ["Zero", "One", "Its height", "It has none"]


def make_log(n):
    rng = np.random.default_rng(0)
    moments = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 10**7, n), "s")
    return pd.DataFrame(
        {
            "student": rng.integers(0, n // 100, n),
            "activity": rng.integers(0, 2000, n),
            "score": rng.integers(0, 2, n),
            "timestamp": moments,
            "seconds": rng.lognormal(3, 1, n).round(1),
        }
    )


def best_times(*calls, repeats=3):
    """Each call's shortest time, taking the calls in turns so that they meet the same machine."""
    times = [[] for _ in calls]
    for _ in range(repeats):
        for call, own in zip(calls, times, strict=True):
            with stopwatch(own):
                call()
    return [min(own) for own in times]


def million(options):
    log = make_log(1_000_000)
    named = log.assign(
        student="s" + log.student.astype(str), activity="q" + log.activity.astype(str)
    )
    kinds = {
        "text ids": (named, {}, {}),
        "numeric ids": (log, {}, {}),
        "day-first dates": (named, {"date_format": "%d/%m/%Y %H:%M:%S"}, {}),
        "semicolons, decimal commas": (named, {}, {"sep": ";", "decimal": ","}),
        "every cell in quotes": (named, {}, {"quoting": 1}),
        "with skills": (named.assign(skill="k" + (log.activity % 50).astype(str)), {}, {}),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for kind, (table, dates, dialect) in kinds.items():
            table.to_csv(path, index=False, **dates, **dialect)
            ours, peer = best_times(
                lambda: read_attempts(path),
                lambda: pd.to_datetime(
                    pd.read_csv(path, **dialect)["timestamp"], format=dates.get("date_format")
                ),
            )
            report(f"A million attempts, {kind}: seconds", ours, "pandas", peer)


def bank_csv(path, n):
    bank = pd.DataFrame({"text": map(STEM.format, range(n)), "label": np.arange(n) % 50})
    bank.to_csv(path, index=False)


def bank_workbook(path, n):
    bank_csv(path, n)
    pd.read_csv(path).to_excel(path, index=False)


def gift(path, n):
    answers = "=" + " ~".join(OPTIONS)
    path.write_text("\n\n".join(f"::q{i}::[html]{STEM.format(i)}{{{answers}}}" for i in range(n)))


def moodle_xml(path, n):
    answers = "".join(f'<answer fraction="100"><text>{text}</text></answer>' for text in OPTIONS)
    questions = (
        f'<question type="multichoice"><questiontext><text><![CDATA[{STEM.format(i)}]]></text>'
        f"</questiontext>{answers}</question>"
        for i in range(n)
    )
    path.write_text(f"<quiz>{''.join(questions)}</quiz>")


def qti1(path, n):
    material = '<material><mattext texttype="text/html"><![CDATA[{}]]></mattext></material>'.format
    choices = "".join(
        f'<response_label ident="{o}">{material(o)}</response_label>' for o in OPTIONS
    )
    items = (
        f'<item ident="q{i}"><presentation>{material(STEM.format(i))}<response_lid>{choices}'
        "</response_lid></presentation></item>"
        for i in range(n)
    )
    path.write_text(f"<questestinterop>{''.join(items)}</questestinterop>")


def qti2(path, n):
    choices = "".join(f'<simpleChoice identifier="{o}">{o}</simpleChoice>' for o in OPTIONS)
    with ZipFile(path, "w", ZIP_DEFLATED) as package:
        for i in range(n):
            body = f"{STEM.format(i)}<choiceInteraction>{choices}</choiceInteraction>"
            item = f"<assessmentItem><itemBody>{body}</itemBody></assessmentItem>"
            package.writestr(f"{i}.xml", item)


def qti3(path, n):
    choices = "".join(
        f'<qti-simple-choice identifier="{o}">{o}</qti-simple-choice>' for o in OPTIONS
    )
    with ZipFile(path, "w", ZIP_DEFLATED) as package:
        for i in range(n):
            body = f"{STEM.format(i)}<qti-choice-interaction>{choices}</qti-choice-interaction>"
            item = f"<qti-item-body>{body}</qti-item-body>"
            package.writestr(f"{i}.xml", f"<qti-assessment-item>{item}</qti-assessment-item>")


def aiken(path, n):
    options = "".join(map("{}. {}\n".format, "ABCD", OPTIONS))
    path.write_text("".join(f"{STEM.format(i)}\n{options}ANSWER: C\n\n" for i in range(n)))


def anki(path, n):
    notes = (f"{STEM.format(i)}\t{i}\tlines unit::{i % 50}\n" for i in range(n))
    path.write_text(f"#separator:tab\n#html:true\n#tags column:3\n{''.join(notes)}")


def blackboard_upload(path, n):
    options = "\t".join(f"{option}\tcorrect" for option in OPTIONS)
    path.write_text("".join(f"MA\t{STEM.format(i)}\t{options}\n" for i in range(n)))


def json_lines(path, n):
    records = ({"text": STEM.format(i), "label": i % 50, "options": OPTIONS} for i in range(n))
    path.write_text("\n".join(map(json.dumps, records)))


def marks(n, name):
    scores = np.random.default_rng(0).integers(0, 2, (n, 40))
    return pd.DataFrame(scores, columns=map(name.format, range(40)))


def wide(path, n):
    marks(n, "Q{}").rename_axis("student").to_csv(path)


def moodle_grades(path, n):
    start = make_log(n)["timestamp"].dt.strftime("%d %B %Y %I:%M %p")
    columns = {"Last": range(n), "First": "A", "State": "Finished", "Start": start, "End": start}
    table = marks(n, "Q. {} /1.00")
    people = pd.DataFrame({**columns, "Duration": "1 min", "Grade/40.00": table.sum(axis=1)})
    people.join(table).to_csv(path, index=False)


def canvas(path, n):
    submitted = make_log(n)["timestamp"].astype(str) + " UTC"
    columns = {"name": "A", "id": range(n), "section": "A", "section_id": 1, "submitted": submitted}
    pairs = [
        pd.DataFrame({name: "An answer", "1.0": points})
        for name, points in marks(n, "{}: Why?").items()
    ]
    pd.concat([pd.DataFrame(columns), *pairs], axis=1).to_csv(path, index=False)


def blackboard(path, n):
    answers = marks(n, "Question ID {}").rename_axis("Username").stack()
    rows = answers.rename_axis(["Username", "Question ID"]).reset_index(name="Auto Score")
    told = {"Question": "Why " + rows["Question ID"], "Answer": "An answer", "Possible Points": 1}
    rows.assign(**told).to_csv(path, index=False)


def answer_sheet(path, n):
    letters = marks(n + 1, "Q{}").replace({0: "A", 1: "B"})
    letters.rename({0: "KEY"}).rename_axis("student").to_csv(path)


def datashop(path, n):
    names = ["Anon Student Id", "Step Name", "First Attempt", "First Transaction Time"]
    steps = make_log(n).set_axis([*names, "Step Duration (sec)"], axis=1)
    steps["First Attempt"] = np.where(steps["First Attempt"], "correct", "incorrect")
    steps = steps.assign(**{"Problem Name": "P", "KC (Default)": "add~~carry"})
    steps.to_csv(path, sep="\t", index=False)


def growth(options):
    banks = [(write, read_questions, 2000) for write in (bank_csv, bank_workbook, gift, moodle_xml)]
    banks += [(write, read_questions, 2000) for write in (qti1, qti2, qti3, aiken, anki)]
    banks += [(write, read_questions, 2000) for write in (blackboard_upload, json_lines)]
    layouts = (wide, moodle_grades, canvas, blackboard, answer_sheet)
    logs = [(write, read_attempts, 2500) for write in layouts]  # then a million attempts
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder) / "small.xlsx", Path(folder) / "large.xlsx"
        for write, read, n in [*banks, *logs, (datashop, read_attempts, 20_000)]:
            write(small, n)
            write(large, 10 * n)
            usual, tenfold = best_times(lambda: read(small), lambda: read(large), repeats=2)
            report(f"{write.__name__}, {n:,} rows: seconds", usual)
            report(f"{write.__name__}, {10 * n:,} rows: times as long", tenfold / usual)


if __name__ == "__main__":
    run(__doc__, million, growth)
