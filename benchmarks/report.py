"""The teacher's report: its cost beside its model fit, and the quality of its mastery figures."""

import shutil
import time
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import CACHE, report, run, stopwatch
from playwright.sync_api import sync_playwright
from scipy.special import expit

from semgraph import ItemResponseModel, make_histories
from semgraph.report import write_report
from semgraph.report._marks import read_log
from semgraph.report._mastery import estimate_mastery
from semgraph.report._quiz import Quiz
from semgraph.report._students import CERTAINTY, rank_students

N_SKILLS = 8


def simulate(n_students, n_questions, learning=0.0):
    """Attempts, then the true final mastery of students by skills, then the true abilities.

    With ``learning``, students work in their own order, and gain up to that much on each skill.
    """
    rng = np.random.default_rng(0)
    skill = np.arange(n_questions) % N_SKILLS
    slope, difficulty = rng.lognormal(0, 0.25, n_questions), rng.normal(-0.5, 1, n_questions)
    general = rng.normal(0, 1, (n_students, 1))
    start = general + rng.normal(0, 0.7, (n_students, N_SKILLS))
    gain = rng.uniform(0, learning, start.shape)
    step = rng.random((n_students, n_questions)).argsort(axis=1) * bool(learning)
    chance = expit(slope * (start[:, skill] + gain[:, skill] * step / n_questions - difficulty))
    final = expit(slope * ((start + gain)[:, skill] - difficulty))
    attempts = pd.DataFrame(
        {
            "student": np.repeat([f"s{n}@example.com" for n in range(n_students)], n_questions),
            "activity": np.tile([f"Q. {n}" for n in range(n_questions)], n_students),
            "score": (rng.random(chance.shape) < chance).ravel().astype(float),
            "timestamp": pd.Timestamp("2026-03-02 09:00", tz="UTC")
            + pd.to_timedelta(step.ravel(), "m"),
            "max_score": 1.0,
        }
    )
    mastery = np.column_stack([final[:, skill == k].mean(axis=1) for k in range(N_SKILLS)])
    return attempts, mastery, start.mean(axis=1)


def bank_of(attempts):
    ids = attempts.activity.unique()
    texts = [f"<p>What is the value of item {n}?</p>" for n in range(len(ids))]
    labels = [f"Skill {n % N_SKILLS}" for n in range(len(ids))]
    return pd.DataFrame({"text": texts, "label": labels}, ids)


def seconds_to_open(path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.screenshot()  # which waits for layout and paint
        return time.perf_counter() - start


def speed(options):
    path, fit = CACHE / "report.html", ItemResponseModel.fit
    for name, learning in [("quiz", 0), ("practice log", 1)]:
        attempts = simulate(2000, 200, learning)[0]
        bank, totals, fits = bank_of(attempts), [], []

        def timed_fit(*arguments):
            with stopwatch(fits):
                return fit(*arguments)

        with patch.object(ItemResponseModel, "fit", timed_fit):
            for _ in range(5):
                with stopwatch(totals):
                    write_report(attempts, path, questions=bank)
        in_fits = np.median(fits) * len(fits) / len(totals)
        report(f"2,000 × 200 {name}: the report, s", np.median(totals))
        report("  its model fits, s", in_fits)
        report("  the ratio", np.median(totals) / in_fits)
        report("  the ratio in the first run", totals[0] / fits[0])
        report("  the file, MB", path.stat().st_size / 1e6)
        report("  opening it in Chromium, s", seconds_to_open(path))


def mastery(options):
    from semgraph import STGNNRegressor  # here, as the report itself runs without torch

    for name, size in [("quiz", (200, 40, 0)), ("practice log", (200, 120, 2))]:
        attempts, truth, _ = simulate(*size)
        labels, times = bank_of(attempts).label, []
        with stopwatch(times):
            quiz = Quiz.fit(read_log(attempts).marks)
            pairs = pd.DataFrame({"question": range(len(labels)), "skill": labels.array})
            found = estimate_mastery(quiz, pairs)
        with stopwatch(times):
            X, y = make_histories(attempts)
            network = STGNNRegressor(None, skills=labels).fit(X, y).mastery(X)
        plain = attempts.assign(skill=attempts.activity.map(labels))
        estimates = {"report": found.score[:, np.argsort(found.skills["name"].to_numpy())]}
        for peer, table in [("STGNNRegressor", network), ("share right", plain)]:
            wide = table.pivot_table("score", "student", "skill")
            estimates[peer] = wide.loc[attempts.student.unique()].to_numpy()
        for method, estimate in estimates.items():
            report(f"{name}: mean error of {method}", np.abs(estimate - truth).mean())
        report(f"{name}: seconds", times[0], "STGNNRegressor", times[1])


def certainty(options):
    """How often the students who get each word are truly in the lowest sixth."""
    for n_questions in (10, 40):
        attempts, _, ability = simulate(4000, n_questions)
        marks = read_log(attempts).marks
        table = rank_students(Quiz.fit(marks), marks, None).table.sort_index()
        is_behind = ability < ability.mean() - ability.std()
        for word in CERTAINTY:
            report(f"{n_questions} questions: {word}", is_behind[table.certainty == word].mean())


if __name__ == "__main__":
    run(__doc__, speed, mastery, certainty)
