"""A bank of 500,000 vectors beside one of 50,000.

No real bank of that size is at hand, so it is ten copies of the OpenTrivia vectors, each with its
dimensions shuffled: ten unrelated fields, each as hard as the real one.
"""

import numpy as np
from common import in_new_process, opentrivia, report, resident_bytes, run, seconds

from semgraph import LeidenClassifier


def synthetic_bank(folder, n_rows):
    """Vectors, labels, and the memory that was in use before the vectors were made."""
    real, labels = opentrivia(folder)
    before = resident_bytes("VmRSS")
    X, rng = np.empty((n_rows, real.shape[1]), np.float32), np.random.default_rng(0)
    for start in range(0, n_rows, len(real)):
        X[start : start + len(real)] = real[: n_rows - start, rng.permutation(real.shape[1])]
    return X, np.resize(np.unique(labels, return_inverse=True)[1], n_rows), before


def fit_bank(folder, n_rows):
    (X, y, before), clf = synthetic_bank(folder, n_rows), LeidenClassifier()
    fit, peak = seconds(lambda: clf.fit(X, y), 1), (resident_bytes() - before) / X.nbytes
    return fit, seconds(lambda: clf.predict(X), 1), peak


def scale(options):
    """Medians of some runs, each in a new process."""
    sizes = [50_000, 500_000]
    runs = [
        [in_new_process(fit_bank, options.data, n) for n in sizes] for _ in range(options.repeats)
    ]
    print("ratios of the fits:", [round(large[0] / small[0], 1) for small, large in runs])
    (small_fit, small_predict, _), (fit, predict, peak) = np.median(runs, axis=0)
    report("fit 50,000, s", small_fit, "500,000", fit)
    report("predict 50,000, s", small_predict, "500,000", predict)
    report("peak memory at 500,000, X included, in copies of X", peak)


if __name__ == "__main__":
    run(
        __doc__,
        scale,
        configure=lambda parser: parser.add_argument("--repeats", type=int, default=3),
    )
