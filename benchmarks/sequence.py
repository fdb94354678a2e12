"""Next score and time: STGNNRegressor beside activity means, boosting and the paper's recipes."""

import numpy as np
import pandas as pd
from common import in_new_process, report, resident_bytes, run, seconds, stopwatch
from logs import load_log
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import mean_absolute_error, roc_auc_score, root_mean_squared_error
from sklearn.pipeline import make_pipeline

from semgraph import (
    HistoryFeatures,
    PerTargetRegressor,
    SequenceRegressor,
    STGNNRegressor,
    datasets,
    make_histories,
)
from semgraph.evaluation import smape

PAPER = {
    "optimizer": "radam",
    "learning_rate": 0.001,
    "weight_decay": 0,
    "batch_size": 32,
    "patience": 100,
    "loss": "absolute",
    "progress": False,
}
PAPER_STGNN = {**PAPER, "use_target": False, "use_summaries": False, "dropout": 0.1}


def configure(parser):
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=5, help="for the paper's recipes")
    parser.add_argument("--logs", nargs="+", default=["lkt_cloze", "dbe_kt22", "assist2009"])


def by_activity(split, seed):
    usual = {"score": "mean", "seconds": "median"}
    usual = {name: usual[name] for name in split.y}
    table = split.y.groupby(split.X.activity).agg(usual)
    return table.reindex(split.X_test.activity).fillna(split.y.agg(usual)).to_numpy()


def boosting(split, seed):
    features = HistoryFeatures(split.activities, random_state=seed)
    train, test = features.fit_transform(split.X), features.transform(split.X_test)
    settings = {
        "max_iter": 400,
        "learning_rate": 0.05,
        "early_stopping": True,
        "random_state": seed,
    }
    scores = HistGradientBoostingClassifier(**settings).fit(train, split.y.score)
    predicted = [scores.predict_proba(test)[:, 1]]
    if "seconds" in split.y:
        known = split.y.seconds.notna()
        times = HistGradientBoostingRegressor(loss="absolute_error", **settings)
        predicted.append(times.fit(train[known], split.y.seconds[known]).predict(test))
    return np.column_stack(predicted)


def stgnn(split, seed):
    model = STGNNRegressor(split.activities, progress=False, random_state=seed)
    return model.fit(split.X, split.y).predict(split.X_test)


def no_text(split, seed):
    return stgnn(split._replace(activities=None), seed)


def compare(title, split_of_seed, methods, n_seeds, has_times=True):
    records = []
    for seed in range(n_seeds):
        split = split_of_seed(seed)
        for method in methods:
            with stopwatch(times := []):
                predicted = method(split, seed)
            record = {"AUC": roc_auc_score(split.y_test.score, predicted[:, 0]), "s": times[0]}
            if has_times:
                record["seconds MAE"] = mean_absolute_error(split.y_test.seconds, predicted[:, 1])
            records.append({"method": method.__name__, **record})
    table = pd.DataFrame(records).groupby("method", sort=False).agg(["mean", "std"])
    print(f"{title}\n{table.round(4).to_string()}", flush=True)


def quality(options):
    for name in options.logs:
        split, methods = load_log(options.data, name), [by_activity, boosting, stgnn]
        compare(name, lambda seed: split, methods, options.seeds, has_times=name == "lkt_cloze")


def ablations(options):
    split = load_log(options.data, "lkt_cloze")

    def few_students(seed):
        chosen = np.random.default_rng(seed).choice(split.X.student.unique(), 50, replace=False)
        kept = split.X.student.isin(chosen)
        return split._replace(X=split.X[kept], y=split.y[kept])

    def unseen_activities(seed):
        ids = split.activities.index
        new = np.random.default_rng(seed).choice(ids, len(ids) // 5, replace=False)
        kept, scored = ~split.X.activity.isin(new), split.X_test.activity.isin(new)
        return split._replace(
            X=split.X[kept],
            y=split.y[kept],
            X_test=split.X_test[scored],
            y_test=split.y_test[scored],
        )

    compare("all students", lambda seed: split, [no_text], options.seeds)
    compare("50 students", few_students, [by_activity, boosting, stgnn, no_text], options.seeds)
    compare("unseen activities", unseen_activities, [boosting, stgnn, no_text], options.seeds)


def intervals(options):
    split = load_log(options.data, "lkt_cloze")
    for seed in range(options.seeds):
        model = STGNNRegressor(split.activities, progress=False, random_state=seed)
        lower, upper = model.fit(split.X, split.y).predict_interval(split.X_test).T
        report(
            f"seed {seed}: within the 90% interval",
            split.y_test.seconds.between(lower, upper).mean(),
        )


def tables(options):
    """Tables 4 to 6. Scores are out of 100, as in the paper."""
    records = []
    for encoding in [None, "bert-cls", "bert-mean", "minilm", "mpnet"]:
        split = load_log(options.data, "lkt_cloze", encoding or "minilm", window=10)
        shared = {
            "activities": split.activities if encoding else None,
            "max_epochs": options.epochs,
        }
        models = {
            "BiLSTM": SequenceRegressor("bilstm", dropout=0.25, **shared, **PAPER),
            "Transformer": SequenceRegressor("transformer", **shared, **PAPER),
            **({"STGNN": STGNNRegressor(**shared, **PAPER_STGNN)} if encoding else {}),
        }
        for name, model in models.items():
            for seed in range(options.seeds):
                model.set_params(random_state=seed).fit(split.X, split.y)
                records.append(
                    {"model": name, "encoding": encoding or "none", **errors(model, split)}
                )
    split = load_log(options.data, "lkt_cloze")
    for seed in range(options.seeds):
        model = STGNNRegressor(split.activities, progress=False, random_state=seed)
        records.append(
            {"model": "default", "encoding": "minilm", **errors(model.fit(split.X, split.y), split)}
        )
    print(pd.DataFrame(records).groupby(["model", "encoding"]).mean().round(3).to_csv())


def errors(model, split):
    truth, predicted = split.y_test.to_numpy() * [100, 1], model.predict(split.X_test) * [100, 1]
    metrics = {"MAE": mean_absolute_error, "RMSE": root_mean_squared_error, "SMAPE": smape}
    return {
        f"{target} {name}": metric(truth[:, columns], predicted[:, columns])
        for target, columns in [("both", [0, 1]), ("score", 0), ("seconds", 1)]
        for name, metric in metrics.items()
    } | {"AUC": roc_auc_score(truth[:, 0], predicted[:, 0])}


def epoch_seconds(model, X, y, n_epochs):
    """The time of an epoch, apart from the set-up that a fit does once."""
    one, many = (
        seconds(lambda: model.set_params(max_epochs=n, patience=n).fit(X, y), 1)
        for n in (1, 1 + n_epochs)
    )
    return (many - one) / n_epochs


def speed(options):
    split, windows = (load_log(options.data, "lkt_cloze", window=w) for w in (None, 10))
    model = STGNNRegressor(split.activities, progress=False)
    ours = seconds(lambda: model.fit(split.X, split.y))
    epoch = epoch_seconds(STGNNRegressor(split.activities, **PAPER_STGNN), windows.X, windows.y, 2)
    report("default fit, s", ours, "the paper's 100 epochs", 100 * epoch)

    log, activities = datasets.make_student_log(100, 1000, 100)
    X, y = make_histories(log)
    model = STGNNRegressor(activities, max_epochs=1).fit(X, y)
    student = X[X.student == 0]
    singles = seconds(
        lambda: [model.predict(student[-1:].assign(activity=i)) for i in range(1000)], 1
    )
    report(
        "recommend over 1,000, s", seconds(lambda: model.recommend(student), 9), "singly", singles
    )


def fit_time(options):
    """Both learn scores and seconds with their defaults, and boosting makes its features too."""
    logs = {}
    for n_students in (200, 2000):
        log, activities = datasets.make_student_log(n_students, 360, 100)
        logs["simulated", len(log)] = (activities, *make_histories(log))
    for name in options.logs:
        split = load_log(options.data, name)
        logs[name, len(split.X)] = (split.activities, split.X, split.y)
    for (name, n_rows), (activities, X, y) in logs.items():
        ours, theirs = [], []
        for seed in range(options.seeds):
            model = STGNNRegressor(activities, progress=False, random_state=seed)
            trees = PerTargetRegressor(HistGradientBoostingRegressor(random_state=seed))
            peer = make_pipeline(HistoryFeatures(activities, random_state=seed), trees)
            for estimator, times in [(model, ours), (peer, theirs)]:
                if not times:  # pays for the imports and the texts' vectors
                    estimator.fit(X[:2000], y[:2000])
                with stopwatch(times):
                    estimator.fit(X, y)
        report(f"{name}, {n_rows:,} attempts: fit, s", np.mean(ours), "boosting", np.mean(theirs))


def scaled_epoch(folder, copies, longest):
    table = pd.read_csv(folder / "lkt_cloze" / "interactions.csv")
    parts = [table.assign(student=table.student + 1000 * i) for i in range(copies)]
    log = pd.concat(parts, ignore_index=True)
    log.loc[: longest - 1, "student"] = -1
    model = STGNNRegressor(load_log(folder, "lkt_cloze").activities, progress=False)
    X, y = make_histories(log)
    model.set_params(max_epochs=1).fit(X[:2000], y[:2000])  # pays for the imports
    epoch = epoch_seconds(model, X, y, max(3, 20 // copies))
    return epoch, resident_bytes() / 2**30


def scale(options):
    base = None
    for copies, longest in [(1, 0), (10, 0), (10, 20_000)]:
        epoch, peak = in_new_process(scaled_epoch, options.data, copies, longest)
        base = base or epoch
        report(f"{copies} logs, one student with {longest}: peak GiB", peak)
        report("an epoch of one log, s", base, "this", epoch)


if __name__ == "__main__":
    run(__doc__, quality, ablations, intervals, tables, speed, fit_time, scale, configure=configure)
