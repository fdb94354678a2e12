"""Right and wrong answers on PeerWise, beside Rasch, the paper's recipe and its baselines."""

import numpy as np
import pandas as pd
from common import CACHE, in_new_process, report, resident_bytes, run, seconds, stopwatch
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import f1_score, log_loss, roc_auc_score
from sklearn.model_selection import TunedThresholdClassifierCV

from semgraph import RaschClassifier, SheafletSignedClassifier, SignedGNNClassifier, datasets
from semgraph.datasets._fetch import COURSES

#: Table 3: learning rate, weight decay and dropout.
TABLE_3 = {
    "biology": (5e-3, 1e-4, 0.5),
    "law": (5e-3, 1e-4, 0.2),
    "cardiff20102": (5e-2, 1e-2, 0.5),
    "sydney19351": (5e-3, 1e-4, 0.2),
    "sydney23146": (5e-2, 1e-4, 0.2),
}
ABLATIONS = {
    "no high-pass": "high_pass",
    "no low-pass": "low_pass",
    "no semantics": "use_semantics",
}


def configure(parser):
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--courses", nargs="+", default=COURSES)
    parser.add_argument("--jobs", type=int, default=1, help="processes for the tables")


def load_course(folder, name):
    local = folder / "peerwise"
    return datasets.fetch_peerwise(name, **({"source": local} if local.is_dir() else {}))


def split(course, seed):
    """Train, validation and test rows."""
    n = len(course.target)
    return np.split(np.random.RandomState(seed).permutation(n), [int(0.85 * n), int(0.9 * n)])


def default(course, **parameters):
    return SheafletSignedClassifier(course.activities, progress=False, **parameters)


def paper(course, name):
    learning_rate, weight_decay, dropout = TABLE_3[name]
    return default(
        course,
        use_rasch=False,
        use_pair_features=False,
        coefficients="node",
        n_layers=16,
        hidden_size=64,
        optimizer="adam",
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        dropout=dropout,
        max_epochs=300,
        patience=300,
        monitor="f1",
    )


def judge(model, course, seed, with_f1, with_refit):
    """F1 from a fit on 85% and a threshold from the 5%; the rest after any refit on both."""
    X, y, (train, valid, test) = course.data, course.target, split(course, seed)
    model = clone(model)
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    result = {}
    if with_f1:
        frozen = FrozenEstimator(model.fit(X.iloc[train], y[train]))
        if not isinstance(model, DummyClassifier):
            tuner = TunedThresholdClassifierCV(frozen, scoring="f1", cv="prefit", refit=False)
            frozen = tuner.fit(X.iloc[valid], y[valid])
        result["F1"] = f1_score(y[test], frozen.predict(X.iloc[test]))
    if with_refit:
        rows = np.concatenate([train, valid])
        model.fit(X.iloc[rows], y[rows])
    p = model.predict_proba(X.iloc[test])[:, 1]
    return result | {"AUC": roc_auc_score(y[test], p), "log-loss": log_loss(y[test], p)}


def tabulate(options, title, models_of, with_f1, with_refit=True):
    courses = {name: load_course(options.data, name) for name in options.courses}
    jobs = [
        ({"model": label, "course": name, "seed": seed}, model)
        for seed in range(options.seeds)
        for name, course in courses.items()
        for label, model in models_of(course, name).items()
    ]
    results = Parallel(options.jobs)(
        delayed(judge)(model, courses[job["course"]], job["seed"], with_f1, with_refit)
        for job, model in jobs
    )
    table = pd.DataFrame(job | result for (job, _), result in zip(jobs, results, strict=True))
    table.to_csv(CACHE / f"signed-{title}.csv", index=False)
    for metric in results[0]:
        means = table.pivot_table(metric, "model", "course", sort=False)
        print(f"{metric}\n{means.round(4).to_string()}", flush=True)
    return table


def default_and_peers(course, name):
    return {
        "always right": DummyClassifier(),
        "Rasch": RaschClassifier(),
        "default": default(course),
    }


def quality(options):
    return tabulate(options, "quality", default_and_peers, with_f1=True)


def ablations(options):
    def models(course, name):
        return {
            **{label: default(course, **{switch: False}) for label, switch in ABLATIONS.items()},
            "no sheaflet layers": default(course, n_layers=0),
            "no pair features": default(course, use_pair_features=False),
            "learned maps": default(course, restriction_maps="learned"),
        }

    return tabulate(options, "ablations", models, with_f1=False)


def levels(options):
    def models(course, name):
        return {level: default(course, level=level) for level in range(1, 7)}

    return tabulate(options, "levels", models, with_f1=False)


def table_4(options):
    def models(course, name):
        encoders = ["random", "gcn", "gat", "sgcn", "sbgnn", "sbcl"]
        baselines = {encoder: SignedGNNClassifier(encoder, progress=False) for encoder in encoders}
        baselines["llm-sbcl"] = SignedGNNClassifier(activities=course.activities, progress=False)
        return baselines | {"EduSheaf": paper(course, name)} | default_and_peers(course, name)

    return tabulate(options, "table-4", models, with_f1=True, with_refit=False)


def table_5(options):
    def models(course, name):
        return {
            label: paper(course, name).set_params(**{switch: False})
            for label, switch in ABLATIONS.items()
        }

    return tabulate(options, "table-5", models, with_f1=True, with_refit=False)


def paper_levels(options):
    def models(course, name):
        return {level: paper(course, name).set_params(level=level) for level in range(1, 7)}

    return tabulate(options, "paper-levels", models, with_f1=True, with_refit=False)


def newcomers(options):
    records = []
    for name in options.courses:
        course = load_course(options.data, name)
        for seed in range(options.seeds):
            records.append(
                {"course": name, **new_students(course, seed), **new_questions(course, seed)}
            )
    print(pd.DataFrame(records).groupby("course", sort=False).mean().round(4).to_string())


def a_tenth(ids, seed):
    distinct = ids.unique()
    return ids.isin(
        np.random.default_rng(seed).choice(distinct, len(distinct) // 10, replace=False)
    )


def new_students(course, seed):
    X = course.data.sample(frac=1, random_state=seed)
    y, is_new = course.target[X.index], a_tenth(X.student, seed)
    is_given = is_new & (X.groupby("student").cumcount() < 20)
    rest, model = is_new & ~is_given, default(course).fit(X[~is_new], y[~is_new])
    with stopwatch(times := []):
        model.partial_fit(X[is_given], y[is_given])
    with stopwatch(times):
        refitted = default(course).fit(X[~rest], y[~rest])
    folded, full = (roc_auc_score(y[rest], m.decision_function(X[rest])) for m in (model, refitted))
    return {"folded in": folded, "refit": full, "times as fast": times[1] / times[0]}


def new_questions(course, seed):
    X, y = course.data, course.target
    is_new = a_tenth(X.activity, seed)
    models = {"with vectors": default(course), "without": default(course, use_semantics=False)}
    return {
        label: roc_auc_score(
            y[is_new], model.fit(X[~is_new], y[~is_new]).decision_function(X[is_new])
        )
        for label, model in models.items()
    }


def speed(options):
    course = load_course(options.data, "sydney19351")
    rows = np.concatenate(split(course, 0)[:2])
    X, y = course.data.iloc[rows], course.target[rows]
    sbcl = SignedGNNClassifier("sbcl", patience=300, progress=False)
    ours = seconds(lambda: default(course).fit(X, y))
    report("default fit, s", ours, "Rasch", seconds(lambda: RaschClassifier().fit(X, y)))
    report("SBCL's 300 epochs, s", seconds(lambda: sbcl.fit(X, y), 1))


def simulated_fit(tenths):
    X, y, _ = datasets.make_answers(5000 * tenths, 2000 * tenths, 200_000 * tenths)
    # The same number of steps at both sizes, which early stopping would not give.
    model = SheafletSignedClassifier(max_epochs=100, patience=100, progress=False)
    spent = seconds(lambda: model.fit(X, y), 1)
    return spent, model.n_iter_, resident_bytes() / 2**30


def scale(options):
    for tenths in [1, 10]:
        spent, steps, peak = in_new_process(simulated_fit, tenths)
        print(
            f"{200_000 * tenths:,} answers: {spent:.1f} s, {steps} steps, {peak:.2f} GiB",
            flush=True,
        )


if __name__ == "__main__":
    parts = [quality, ablations, levels, table_4, table_5, paper_levels, newcomers, speed, scale]
    run(__doc__, *parts, configure=configure)
