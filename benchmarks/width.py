"""Time and peak memory of every public call on many kinds of input, each beside a peer.

Each part writes a table to the cache. A cell is the time, the peak of extra memory if it passes
50 MB, and in brackets how many times as long the peer takes. Memory is read as Linux shows it.
"""

import ctypes
import inspect
import warnings
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import width_calls as calls
from common import CACHE, opentrivia, resident_bytes, run, seconds
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import semgraph as sg
import semgraph.sequence
import semgraph.signed

#: The first two do no work, and the last has no files here to read.
NOT_TIMED = ["LeidenClassifier.set_params", "SemanticKNNGraph.set_output", "datasets.fetch_eduqg"]
timed, finished = set(NOT_TIMED), []


def measure(call):
    """Seconds and peak extra megabytes. A call of under a second is timed again, warm."""
    ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed earlier would hide the peak
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_bytes("VmRSS")
    spent = seconds(call, 1)
    peak = (resident_bytes() - before) / 2**20
    return spent if spent > 1 else seconds(call, int(np.clip(0.3 / spent, 1, 21))), peak


def cell(spent, peak, peer_spent):
    time = f"{spent:.1f} s" if spent >= 1 else f"{float(f'{1000 * spent:.2g}'):g} ms"
    memory = f", {peak:.0f} MB" if peak > 50 else ""
    return f"{time}{memory} ({float(f'{peer_spent / spent:.2g}'):g}×)"


def tabulate(name, inputs, list_calls):
    """``list_calls`` yields a public name with any remark, a call of it, and a `Peer`."""
    table = {}
    for column, data in inputs.items():
        peer_times = {}
        for title, call, peer in list_calls(*data):
            if column == next(iter(inputs)):  # so that no cell pays for an import
                call(), peer.call()
            spent, peak = measure(call)
            if peer.name not in peer_times:
                peer_times[peer.name] = measure(peer.call)[0]
            row = table.setdefault((title, peer.name), {})
            row[column] = cell(spent, peak, peer_times[peer.name])
            timed.add(title.partition(",")[0])
    frame = pd.DataFrame.from_dict(table, "index").loc[list(table), list(inputs)]
    frame.rename_axis(["Call", "Peer"]).to_csv(CACHE / f"width-{name}.csv")
    print(frame.to_string(na_rep=""), flush=True)
    finished.append(name)


def trivia(options):
    table = pd.read_csv(options.data / "opentrivia" / "questions.csv")
    return table.sample(frac=1, random_state=0, ignore_index=True)


def banks(options):
    X, y = opentrivia(options.data)
    rng, n = np.random.default_rng(0), 6000
    copies = rng.integers(200, size=n)
    fine_labels = (X[:n] @ X[:1000].T).argmax(axis=1)
    wide = X[:n] @ rng.normal(size=(384, 1536)).astype(np.float32)
    words = sparse.csr_array(TfidfVectorizer().fit_transform(trivia(options).text[:n]))

    def cut(X, y, n_rows=5000):
        return X[:n_rows], y[:n_rows], X[-1000:], y[-1000:]

    inputs = {
        "500": cut(X, y, 500),
        "5,000": cut(X, y),
        "48,000": cut(X, y, 48_000),
        "200 × 25 copies": cut(X[copies], y[copies]),
        "1,000 labels": cut(X[:n], fine_labels),
        "1,536 wide": cut(wide, y[:n]),
        "TF-IDF": cut(words, y[:n]),
    }
    tabulate("banks", inputs, calls.on_a_bank)


def texts(options):
    table = trivia(options)
    passages = table.groupby(table.index // 30).agg({"text": " ".join, "label": "first"})
    documents = table.groupby(table.index // 2000).agg({"text": " ".join, "label": "first"})
    inputs = {
        "1": [table[:1]],
        "100": [table[:100]],
        "2,000": [table[:2000]],
        "10,000": [table[:10_000]],
        "100 passages": [passages[:100]],
        "20 documents": [documents[:20]],
        "20 × 50 copies": [pd.concat([table[:20]] * 50)],
    }
    tabulate("texts", inputs, calls.on_texts)


def random_catalogue(n):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n, 16)))


def logs(options):
    simulate = sg.datasets.make_student_log
    inputs = {
        "2,000": simulate(50, 48, 40),
        "20,000": simulate(200, 360, 100),
        "200,000": simulate(2000, 360, 100),
        "3 × 20,000": simulate(3, 360, 20_000),
        "20,000 activities": (simulate(200, 20_000, 100).log, random_catalogue(20_000)),
    }
    tabulate("logs", inputs, calls.on_a_log)


def answers(options):
    simulate = sg.datasets.make_answers
    X, y, _ = simulate(50_000, 50_000, 500_000)
    inputs = {
        "5,000": simulate(150, 120, 5000),
        "50,000": simulate(1000, 360, 50_000),
        "500,000": simulate(10_000, 3000, 500_000),
        "500,000, thin": (
            X.assign(student="s" + X.student.astype(str)),
            y,
            random_catalogue(50_000),
        ),
    }
    tabulate("answers", inputs, calls.on_answers)


def tools(options):
    table = trivia(options)
    sg.plot.layout(sg.LeidenClustering().fit(table.text[:100]))  # compiles UMAP
    inputs = {f"{n:,}": (table[:n], options.data) for n in [400, 4000, 40_000]}
    tabulate("tools", inputs, calls.on_tools)


def untimed():
    """The public functions and methods that no table has, but for those inherited from others."""
    names = []
    for prefix in [
        "",
        "datasets.",
        "evaluation.",
        "io.",
        "plot.",
        "report.",
        "sequence.",
        "signed.",
    ]:
        for name in (getattr(sg, prefix[:-1]) if prefix else sg).__all__:
            found = attrgetter(prefix + name)(sg)
            methods = [method for method in dir(found) if not method.startswith("_")]
            is_class = inspect.isclass(found)
            names += [f"{prefix}{name}.{m}" for m in methods] if is_class else [prefix + name]

    def function(name):
        return inspect.unwrap(attrgetter(name)(sg))

    covered = [function(name) for name in timed]
    return [
        name
        for name in names
        if inspect.isfunction(found := function(name))
        and found.__module__.startswith("semgraph")
        and found not in covered
    ]


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*truncated|The number of unique classes|.*converge")
    parts = [banks, texts, logs, answers, tools]
    run(__doc__, *parts)
    if len(finished) == len(parts) and (missing := untimed()):
        raise SystemExit(f"These public calls are in no table: {missing}")
