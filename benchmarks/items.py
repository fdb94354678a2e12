"""ItemResponseModel against published estimates, simulated truth and PyPI's mirt."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
from common import CACHE, report, run, seconds, stopwatch
from scipy.special import expit, log_expit, log_softmax, logsumexp
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split

from semgraph import ItemResponseModel, RaschClassifier

#: What R's ltm gives for LSAT6.
LTM = {
    "discrimination": [0.825, 0.723, 0.891, 0.689, 0.658],
    "discrimination_se": [0.258, 0.187, 0.233, 0.185, 0.210],
    "difficulty": [-3.360, -1.370, -0.280, -1.866, -3.124],
}
LTM_LOG_LIKELIHOOD = -2466.653
WRONG_KEY = "probably a wrong key"
#: Students, questions, the share of the table that is answered, trials per answer, and tables.
DESIGNS = [
    (30, 20, 1, 1, 100),
    (200, 20, 1, 1, 100),
    (1000, 20, 1, 1, 100),
    (1000, 40, 0.3, 1, 50),
    (500, 10, 1, 4, 100),
    (5000, 1200, 0.04, 1, 1),
]
MIRT_SETTINGS = [{}, {"n_quadpts": 61}, {"n_quadpts": 61, "accelerate": "squarem"}]
MIRT = """
import json, statistics, sys, timeit, mirt, numpy
table, settings, fits = numpy.load(sys.argv[1]), json.loads(sys.argv[2]), []
times = timeit.repeat(lambda: fits.append(mirt.fit_mirt(table, **settings)), number=1, repeat=3)
found = {name: values.tolist() for name, values in fits[0].model.parameters.items()}
print(json.dumps([statistics.median(times), found]))
"""


def configure(parser):
    parser.add_argument("--mirt", default=sys.executable, help="a Python that has mirt installed")


def as_log(table):
    cells = pd.DataFrame(table).stack().dropna()
    return cells.rename_axis(["student", "activity"]).reset_index(name="score")


def simulate(n_students, n_questions, answered=1, trials=1, seed=0):
    """A table of scores, and its questions' true parameters."""
    rng = np.random.default_rng(seed)
    slope, difficulty = rng.lognormal(0, 0.3, n_questions), rng.normal(size=n_questions)
    chances = expit(slope * (rng.normal(size=(n_students, 1)) - difficulty))
    table = rng.binomial(trials, chances) / trials
    table[rng.random(table.shape) >= answered] = np.nan
    return table, pd.DataFrame({"discrimination": slope, "difficulty": difficulty})


def lsat6(options):
    log = as_log(pd.read_csv(options.data / "lsat6" / "answers.csv"))
    irt = ItemResponseModel(prior=False).fit(log)
    for column, published in LTM.items():
        report(f"largest difference from ltm, {column}", abs(irt.items_[column] - published).max())
    report("difference from ltm, log-likelihood", abs(irt.log_likelihood_ - LTM_LOG_LIKELIHOOD))
    report("Cronbach's alpha", irt.cronbach_alpha_)


def coverage(options):
    records = []
    for *design, n_tables in DESIGNS:
        for seed in range(n_tables):
            table, truth = simulate(*design, seed=seed)
            for prior in (True, False):
                items = ItemResponseModel(prior).fit(as_log(table)).items_
                errors = items[[f"{name}_se" for name in truth]].to_numpy()
                covered = (abs(items[list(truth)] - truth) < 1.96 * errors).mean()
                records.append({"design": str(design), "prior": prior, **covered})
    means = pd.DataFrame(records).groupby(["design", "prior"], sort=False).mean()
    print(means.unstack().round(3).to_string())


def held_out(options):
    for name in ["dbe_kt22", "statics", "assist2009"]:
        log = pd.read_csv(options.data / name / "interactions.csv")
        log = log.drop_duplicates(["student", "activity"])
        train, test = train_test_split(log, test_size=0.1, random_state=0)
        with stopwatch(times := []):
            irt = ItemResponseModel().fit(train)
        rasch = RaschClassifier().fit(train, train.score)
        ours, theirs = irt.predict(test), rasch.predict_proba(test)[:, 1]
        for metric in (roc_auc_score, log_loss):
            found, peer = metric(test.score, ours), metric(test.score, theirs)
            report(f"{name}, {metric.__name__}", found, "Rasch", peer)
        report(f"{name}, fit, s", times[0])


def exact_log_likelihood(table, items):
    """On one fine grid, since each program's own figure includes the error of its grid."""
    grid = np.linspace(-8, 8, 801)
    logits = np.array(items["discrimination"]) * (grid[:, None] - np.array(items["difficulty"]))
    logs = table @ log_expit(logits).T + (1 - table) @ log_expit(-logits).T
    return logsumexp(logs + log_softmax(-(grid**2) / 2), axis=1).sum()


def speed(options):
    table, _ = simulate(5000, 100)
    np.save(CACHE / "items.npy", table.astype(int))
    log, irt = as_log(table), ItemResponseModel(prior=False)
    ours = seconds(lambda: irt.fit(log).items_)
    report("fit with the default prior, s", seconds(lambda: ItemResponseModel().fit(log).items_))
    for settings in MIRT_SETTINGS:
        command = [options.mirt, "-c", MIRT, CACHE / "items.npy", json.dumps(settings)]
        theirs, items = json.loads(subprocess.check_output(command))
        report("fit with standard errors, s", ours, f"mirt {settings}", theirs)
        gain = exact_log_likelihood(table, irt.items_) - exact_log_likelihood(table, items)
        report("our log-likelihood less mirt's", gain)
    error = irt.log_likelihood_ - exact_log_likelihood(table, irt.items_)
    report("error of log_likelihood_", error)


if __name__ == "__main__":
    run(__doc__, lsat6, coverage, held_out, speed, configure=configure)
