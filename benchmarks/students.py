"""Following students: skills, mastery, nightly updates, and small and large logs."""

import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import cache
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
from common import in_new_process, report, resident_bytes, run, stopwatch
from logs import load_log
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score

from semgraph import ItemResponseModel, RaschClassifier, STGNNRegressor, datasets, make_histories

cached_log = cache(load_log)
#: pyBKT 1.4.3 fails on current NumPy and scikit-learn, so it runs in an environment of its own.
#: Its wheel is plain Python and far slower, so build it from its source, which has C++.
PYBKT = """
import json, sys, time, pandas as pd
from pyBKT.models import Model
train, test = (pd.read_csv(f"{part}.csv", dtype={"skill_name": str}) for part in ("train", "test"))
model, start = Model(seed=0), time.perf_counter()
model.fit(data=train, **json.loads(sys.argv[1]))
print(time.perf_counter() - start)
model.predict(data=test).sort_values("order_id").to_csv("traced.csv")
"""
PYBKT_SETTINGS = [{}, {"forgets": True}]


def configure(parser):
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--pybkt", default=sys.executable, help="a Python that has pyBKT")
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--models", nargs="+", choices=LARGE_FITS, default=list(LARGE_FITS))
    parser.add_argument("--epochs", type=int, default=50, help="the most, on a large log")


@cache
def fitted(folder, name, seed=0):
    """The default model with the log's skills, and the seconds that it took."""
    split = cached_log(folder, name)
    model = STGNNRegressor(split.activities, skills=split.skills, progress=False, random_state=seed)
    with stopwatch(times := []):
        model.fit(split.X, split.y)
    return model, times[0]


def scores(model, X):
    return np.column_stack([model.predict(X)])[:, 0]


def held_out_log(folder, name):
    """All the test students' attempts, in order, and numbered from 0."""
    log = pd.read_csv(folder / name / "interactions.csv").dropna(axis=1, how="all")
    log = log[log.student.isin(cached_log(folder, name).X_test.student)]
    log = log.sort_values(["student", "timestamp"])
    return log.assign(number=log.groupby("student").cumcount())


def skills(options):
    for name in ["statics", "dbe_kt22"]:
        split = cached_log(options.data, name)
        for seed in range(options.seeds):
            model, _ = fitted(options.data, name, seed)
            auc = roc_auc_score(split.y_test.score, scores(model, split.X_test))
            report(f"{name}, seed {seed}: AUC with skills", auc)


def gaps(options):
    """600 students with a general and 8 special abilities, and 80 answers each."""
    for spread, seed in product([0.9, 1.0], range(options.seeds)):
        rng = np.random.default_rng(seed)
        general, special = rng.normal(0, 0.8, (600, 1)), rng.normal(0, spread, (600, 8))
        skill = np.arange(160) % 8
        difficulty = np.linspace(-1.3, 0.7, 8)[skill] + rng.normal(0, 0.6, 160)
        student, activity = np.repeat(np.arange(600), 80), rng.integers(160, size=600 * 80)
        chance = expit((general + special)[student, skill[activity]] - difficulty[activity])
        log = pd.DataFrame({"student": student, "activity": activity, "skill": skill[activity]})
        log["score"] = 1.0 * (rng.random(len(log)) < chance)
        X, y = make_histories(log, time=None, repeats="retries")
        # The gap does not use the network, so one epoch will do.
        mastery = STGNNRegressor(max_epochs=1, progress=False).fit(X, y).mastery(X)
        log["residual"] = log.score - log.groupby("activity").score.transform("mean")
        cells = log.groupby(["student", "skill"])
        estimates = {
            "gap": mastery.set_index(["student", "skill"]).gap,
            "shrunk residuals": cells.residual.sum() / (cells.size() + 6),
            "share right": cells.score.mean(),
        }
        for name, estimate in estimates.items():
            pair = (estimate.unstack().fillna(estimate.mean()).to_numpy(), special)
            within = [(table - table.mean(axis=1, keepdims=True)).ravel() for table in pair]
            report(f"special deviation {spread}, seed {seed}: {name}", np.corrcoef(within)[0, 1])


def tracing(options):
    """Every tenth answer of the test students, from the `score` on its skill just before."""
    split, log = cached_log(options.data, "statics"), held_out_log(options.data, "statics")
    model, ours = fitted(options.data, "statics")
    skill = split.skills.set_index("activity")["skill"]
    X, _ = make_histories(log)
    is_asked = (log.number % 10 == 9).to_numpy()
    asked, right = log.activity[is_asked].map(skill).to_numpy(), log.score[is_asked]
    # Each moment stands as a student of its own, whose latest row is the one before.
    moments = X[np.roll(is_asked, -1)].assign(student=np.arange(len(asked)))
    tables = [model.mastery(rows, skill[skill == name]) for name, rows in moments.groupby(asked)]
    expected = pd.concat(tables).sort_values("student")["score"]

    def judge(name, guesses):
        auc, loss = roc_auc_score(right, guesses), log_loss(right, guesses)
        print(f"{name}: AUC {auc:.4f}, log-loss {loss:.4f}, on {len(right):,} answers")

    def for_pybkt(rows, score):
        columns = {"user_id": rows.student, "skill_name": rows.activity.map(skill).astype(str)}
        return pd.DataFrame(columns).assign(correct=score.astype(int), order_id=range(len(rows)))

    usual = split.y.score.groupby(split.X.activity.map(skill)).mean()
    judge("skill means", usual[asked])
    judge("mastery", expected)
    with tempfile.TemporaryDirectory() as folder:
        for_pybkt(split.X, split.y.score).to_csv(Path(folder, "train.csv"), index=False)
        for_pybkt(log, log.score).to_csv(Path(folder, "test.csv"), index=False)
        for settings in PYBKT_SETTINGS:
            command = [options.pybkt, "-c", PYBKT, json.dumps(settings)]
            theirs = float(subprocess.check_output(command, cwd=folder).split()[-1])
            traced = pd.read_csv(Path(folder, "traced.csv"))["correct_predictions"][is_asked]
            # Its fit of a skill can end in NaN.
            judge(f"pyBKT {settings}, {traced.isna().sum()} blank", traced.fillna(usual.mean()))
            report("fit, s", ours, "pyBKT", theirs)


def updates(options):
    """Twenty nights that each add 2%. Students start on different days, and work at one pace."""
    split = cached_log(options.data, "dbe_kt22")
    X, y = split.X, split.y
    joined = pd.Series(np.random.default_rng(0).uniform(0, 600, X.student.max() + 1))
    age = (X.student.map(joined) + X.time).rank(method="first", pct=True)
    ends = 1.02 ** np.arange(-20.0, 1)
    refit, refit_seconds = fitted(options.data, "dbe_kt22")
    model = clone(refit).fit(X[age <= ends[0]], y[age <= ends[0]])
    report("AUC before the updates", roc_auc_score(split.y_test.score, scores(model, split.X_test)))
    times = []
    for begin, end in pairwise(ends):
        is_new = age.between(begin, end, inclusive="right")
        with stopwatch(times):
            model.partial_fit(X[is_new], y[is_new])
    for name, judged in [("twenty updates", model), ("a refit", refit)]:
        report(f"AUC after {name}", roc_auc_score(split.y_test.score, scores(judged, split.X_test)))
    report("an update, s", np.median(times), "a refit", refit_seconds)


def small(options):
    """Classes of 40 answers each, judged on their next 20 and on 100 other students."""
    logs = {"simulated": datasets.make_student_log(300, 48, 60).log}
    for name in ["lkt_cloze", "dbe_kt22", "statics"]:
        log = pd.read_csv(options.data / name / "interactions.csv").sort_values("timestamp")
        logs[name] = (
            log[log.groupby("student").score.transform("size") >= 60].groupby("student").head(60)
        )
    records = []
    for name, log in logs.items():
        X, y = make_histories(log, seconds=None, repeats="retries")
        is_early, pairs = log.groupby("student").cumcount() < 40, X[["student", "activity"]]
        for size, seed in product([7, 20, 50], range(options.seeds)):
            students = np.random.default_rng(seed).permutation(log.student.unique())
            in_class = log.student.isin(students[:size])
            train = in_class & is_early
            model = STGNNRegressor(progress=False, random_state=seed).fit(X[train], y.score[train])
            rasch = RaschClassifier().fit(pairs[train], y.score[train])
            others = log.student.isin(students[size : size + 100]) & is_early
            for judged_on, test in [("later", in_class & ~is_early), ("others", others)]:
                guesses = [
                    model.predict(X[test]),
                    rasch.predict_proba(pairs[test])[:, 1],
                    np.full(test.sum(), y.score[train].mean()),
                ]
                ours, *peers = (log_loss(y.score[test], guess) for guess in guesses)
                records.append([name, judged_on, size, ours - peers[0], ours - peers[1]])
    table = pd.DataFrame(records, columns=["log", "judged on", "students", "Rasch", "constant"])
    print("Log-loss above each peer's, on average and in the worst trial")
    summary = table.groupby(["log", "judged on", "students"]).agg(["mean", "max"])
    print(summary.round(3).to_string())


def fit_stgnn(log, activities, epochs):
    model = STGNNRegressor(activities, max_epochs=epochs, progress=False)
    return f"histories and {model.fit(*make_histories(log)).n_iter_} epochs"


def fit_items(log, activities, epochs):
    ItemResponseModel().fit(log)
    return "fit"


def fit_rasch(log, activities, epochs):
    RaschClassifier().fit(log[["student", "activity"]], log.score)
    return "fit"


LARGE_FITS = {"stgnn": fit_stgnn, "items": fit_items, "rasch": fit_rasch}


def measure_a_fit(name, n_rows, epochs):
    log, activities = datasets.make_student_log(n_rows // 100, 360, 100)
    with stopwatch(times := []):
        work = LARGE_FITS[name](log, activities, epochs)
    return f"{work} in {times[0]:.1f} s; the process peaks at {resident_bytes() / 1e9:.2f} GB"


def large(options):
    """Simulated students with 100 attempts each, at 360 activities. The peak counts the log."""
    for name, n_rows in product(options.models, options.rows):
        result = in_new_process(measure_a_fit, name, n_rows, options.epochs)
        print(f"{name}, {n_rows:,} attempts: {result}", flush=True)


def serving(options):
    """The request of the guide "Serve a model", on a log in SQLite."""
    model, _ = fitted(options.data, "dbe_kt22")
    log = pd.read_csv(options.data / "dbe_kt22" / "interactions.csv")
    students, times = iter(log.student.unique().tolist()), []
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(sqlite3.connect(Path(folder, "log.db"))) as db,
    ):
        log.to_sql("attempts", db, index=False)
        db.execute("CREATE INDEX by_student ON attempts (student)")
        for _ in range(100):
            with stopwatch(times):
                query = "SELECT * FROM attempts WHERE student = ?"
                rows = pd.read_sql(query, db, params=[next(students)])
                model.recommend(make_histories(rows)[0], n=3)
    report("a request, from the query to the advice: median ms", 1000 * np.median(times))


if __name__ == "__main__":
    run(__doc__, skills, gaps, tracing, updates, small, large, serving, configure=configure)
