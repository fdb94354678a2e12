"""What the benchmarks share: the data folder, embedded data sets, timing and the report."""

import argparse
import re
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from semgraph import SentenceEmbedder, datasets

CACHE = Path(__file__).parent / ".cache"


def run(description, *parts, configure=None):
    """Run the parts named on the command line, or all of them."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data",
        type=Path,
        nargs="?",
        default="data",
        help="the data folder; see docs/benchmarks.rst",
    )
    parser.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    if configure:
        configure(parser)
    options = parser.parse_args()
    CACHE.mkdir(exist_ok=True)
    for name in options.only:
        print(f"\n== {name}", flush=True)
        by_name[name](options)


def embed(texts, model="minilm"):
    return SentenceEmbedder(model, cache_dir=CACHE).fit_transform(texts)


def banking77(folder):
    """Training vectors and labels, then test vectors and labels."""
    train, test = (pd.read_csv(folder / "banking77" / f"{part}.csv") for part in ["train", "test"])
    return embed(train.text), train.label.to_numpy(str), embed(test.text), test.label.to_numpy(str)


def openstax(folder):
    """The OpenStax questions if the folder has them, and otherwise the paper's own EduQG."""
    if (folder / "openstax").is_dir():
        return pd.read_csv(folder / "openstax" / "questions.csv")
    print(f"There is no {folder / 'openstax'}, so this uses EduQG.")
    return datasets.fetch_eduqg().frame


def opentrivia(folder):
    """Shuffled vectors and labels."""
    table = pd.read_csv(folder / "opentrivia" / "questions.csv").sample(frac=1, random_state=0)
    return embed(table.text), table.label.to_numpy(str)


def keep_figure(display, name):
    display.figure_.savefig(CACHE / f"{name}.png", dpi=110)
    print("Wrote", CACHE / f"{name}.png")


def macro_f1(truth, predicted):
    return f1_score(truth, predicted, average="macro")


def calibration_error(is_right, confidence, n_bins=15):
    """Expected calibration error of the top label, in bins of equal width."""
    bins = np.minimum((confidence * n_bins).astype(int), n_bins - 1)
    return np.abs(np.bincount(bins, is_right - confidence)).sum() / len(bins)


@contextmanager
def stopwatch(times):
    """Append the seconds that the block took to ``times``."""
    start = time.perf_counter()
    yield
    times.append(time.perf_counter() - start)


def seconds(call, repeats=3):
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        with stopwatch(times):
            call()
    return median(times)


def in_new_process(function, *arguments):
    """Call a function where its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def resident_bytes(field="VmHWM"):
    """This process's peak memory, or with "VmRSS" its present memory. Linux only."""
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def report(measure, ours, peer_name=None, peer=None):
    line = f"{measure:<58} {ours:>9.4g}"
    print(
        line if peer is None else f"{line}   {peer_name} {peer:.4g} ({peer / ours:.3g}×)",
        flush=True,
    )
