"""The time of each call on an input and on ten times that, beside any peer that does its job.

Each part prints a table, and names the calls that grow more than 15 times.
"""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import width_calls as calls
from common import opentrivia, run, seconds

import semgraph as sg

MOST_GROWTH = 15


def measure(call):
    """A call of under a second is timed again, warm."""
    spent = seconds(call, 1)
    return spent if spent > 1 else seconds(call, int(np.clip(0.3 / spent, 1, 21)))


def written(time):
    return f"{time:.1f} s" if time >= 1 else f"{float(f'{1000 * time:.2g}'):g} ms"


def tabulate(list_calls, inputs):
    """``inputs`` has the arguments of ``list_calls`` by their size, the smaller first."""
    rows, times = {}, {}
    for size, arguments in inputs.items():
        for title, ours, peer, theirs in list_calls(*arguments):
            if title not in rows:  # so that no time includes an import
                ours(), theirs and theirs()
            times.setdefault(title, []).append(spent := measure(ours))
            ratio = f" ({measure(theirs) / spent:.2g}×)" if theirs else ""
            rows.setdefault(title, {"Peer": peer})[f"{size:,}"] = written(spent) + ratio
    growth = pd.Series({title: large / small for title, (small, large) in times.items()})
    table = pd.DataFrame.from_dict(rows, "index").assign(Growth=growth.map("{:.0f}".format))
    print(table[[*table.columns[1:], "Peer"]].to_csv(index_label="Call"))
    print("Grow too fast:", growth.index[growth > MOST_GROWTH].tolist(), flush=True)


def trivia(options):
    table = pd.read_csv(options.data / "opentrivia" / "questions.csv")
    return table.sample(frac=1, random_state=0, ignore_index=True)


def banks(options):
    """The queries and the added rows are a tenth as many as the bank's."""
    X, y = opentrivia(options.data)
    inputs = {n: (X[:n], y[:n], X[-n // 10 :], y[-n // 10 :]) for n in [4000, 40_000]}
    tabulate(calls.on_a_bank, inputs)


def texts(options):
    tabulate(calls.on_texts, {n: [trivia(options)[:n]] for n in [300, 3000]})


def logs(options):
    inputs = {n: sg.datasets.make_student_log(n // 100, 360, 100) for n in [20_000, 200_000]}
    tabulate(calls.on_a_log, inputs)


def answers(options):
    inputs = {n: sg.datasets.make_answers(n // 50, 360, n) for n in [50_000, 500_000]}
    tabulate(calls.on_answers, inputs)


def maps(options):
    tabulate(calls.on_a_map, {n: [trivia(options)[:n]] for n in [4000, 40_000]})


def files(options):
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        folders = {4000: small, 40_000: large}
        tabulate(calls.on_files, {n: [trivia(options)[:n], Path(f)] for n, f in folders.items()})


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*truncated|The number of unique classes|.*converge")
    run(__doc__, banks, texts, logs, answers, maps, files)
