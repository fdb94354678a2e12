"""build_forms against random forms on real students, and against one plain integer program."""

import numpy as np
import pandas as pd
from common import CACHE, report, run, stopwatch
from items import as_log, simulate
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.special import expit

from semgraph import ItemResponseModel, QuestionEmbedder, build_forms

ABILITIES = np.array([[-1], [0], [1]])


def configure(parser):
    parser.add_argument("--splits", type=int, default=20)


def other_students(options):
    """Forms come from half of the students. Their gap is in the other half's mean score."""
    folder = options.data / "dbe_kt22"
    log = pd.read_csv(folder / "interactions.csv").sort_values("timestamp")
    log = log.drop_duplicates(["student", "activity"])
    bank = pd.read_csv(folder / "activities.csv", index_col="activity")
    # Its own topics have a few questions each. The course runs in the order of the ids.
    bank = bank.assign(label=pd.qcut(bank.index, 4, labels=False), options=bank.choices)
    embedder = QuestionEmbedder(cache_dir=CACHE)
    designs = {
        "2 forms of 20 from 4 areas": (bank, dict.fromkeys(range(4), 5), 2),
        "2 forms of 10": (bank.assign(label="all"), {"all": 10}, 2),
        "3 forms of 30": (bank.assign(label="all"), {"all": 30}, 3),
    }
    for name, (labelled, blueprint, n_forms) in designs.items():
        gaps = []
        for seed in range(options.splits):
            rng = np.random.default_rng(seed)
            students = rng.permutation(log.student.unique())
            is_seen = log.student.isin(students[::2])
            irt = ItemResponseModel().fit(log[is_seen])
            means = 100 * log[~is_seen].groupby("activity").score.mean()
            forms = build_forms(labelled, irt, blueprint, n_forms, embedder=embedder)
            drawn = [
                np.hstack(
                    [
                        rng.choice(means[labelled.label == label], (n_forms, n), replace=False)
                        for label, n in blueprint.items()
                    ]
                )
                for _ in range(100)
            ]
            ours = np.ptp(forms.id.map(means).groupby(forms.form).mean())
            gaps.append((ours, np.ptp(np.mean(drawn, axis=2), axis=1).mean()))
        ours, random = np.mean(gaps, axis=0)
        report(f"{name}: gap in points of 100", ours, "random forms", random)


def one_program(chances, information, labels, blueprint, n_forms):
    """A variable for each question and form, with the tolerances of build_forms."""
    forms, length = sparse.eye_array(n_forms), sum(blueprint.values())
    members = np.array([labels == label for label in blueprint], float)
    counts = np.tile(list(blueprint.values()), n_forms)
    from_mean = sparse.kron(np.eye(n_forms) - 1 / n_forms, chances / length)
    limits = [
        LinearConstraint(sparse.kron(forms, members), counts, counts),
        LinearConstraint(sparse.hstack([sparse.eye_array(len(labels))] * n_forms), ub=1),
        LinearConstraint(from_mean, -0.0025, 0.0025),
    ]
    gain, settings = np.tile(information, n_forms), {"mip_rel_gap": 0.002}
    found = milp(-gain, constraints=limits, integrality=1, bounds=Bounds(0, 1), options=settings)
    return -found.fun


def speed(options):
    """Four forms of 40 from 5,000 real texts, whose answers are simulated."""
    texts = pd.read_csv(options.data / "opentrivia" / "questions.csv").text
    for seed in range(3):
        irt = ItemResponseModel().fit(as_log(simulate(4000, 5000, answered=0.1, seed=seed)[0]))
        bank = texts.sample(5000, random_state=seed, ignore_index=True).to_frame()
        bank["label"] = [f"topic {n % 10}" for n in range(len(bank))]
        items, blueprint = irt.items_, dict.fromkeys(bank.label, 4)
        slope = items.discrimination.to_numpy()
        chances = expit(slope * (ABILITIES - items.difficulty.to_numpy()))
        information = slope**2 * (chances * (1 - chances)).mean(axis=0)
        sound = (items.flag == "").to_numpy()
        with stopwatch(times := []):
            most = one_program(
                chances[:, sound], information[sound], bank.label[sound], blueprint, 4
            )
        for name, given in {"labels alone": bank[["label"]], "with near-duplicates": bank}.items():
            with stopwatch(times):
                forms = build_forms(given, irt, blueprint, n_forms=4)
            report(f"{name}, s", times[-1], "one program", times[0])
            report(f"{name}, share of its information", information[forms.id].sum() / most)
            scores = pd.DataFrame(chances.T[forms.id]).groupby(forms.form).mean()
            report(f"{name}, largest gap in points of 100", 100 * np.ptp(scores, axis=0).max())


if __name__ == "__main__":
    run(__doc__, other_students, speed, configure=configure)
