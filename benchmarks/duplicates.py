"""Copies that are planted in real banks, and what else `near_duplicates` groups there."""

import re
import string
from pathlib import Path

import numpy as np
import pandas as pd
from common import CACHE, report, run, seconds
from texts import read_set, whole_questions

from semgraph import LeidenClustering, QuestionEmbedder, datasets

N_COPIES = 100


def mistype(text, rng):
    """Drop, double, change or swap a letter."""
    places = [found.start() for found in re.finditer(r"(?<![\\\w])[^\W\d_]{3,}", text)]
    if not places:
        return text
    i = rng.choice(places) + 1
    slips = ["", 2 * text[i], rng.choice(list(string.ascii_lowercase.replace(text[i], "")))]
    slips = [slip + text[i + 1] for slip in slips] + [text[i + 1] + text[i]]
    return text[:i] + rng.choice(slips) + text[i + 2 :]


def mark_up(text):
    escaped = text.replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"^(\w+)", r"<b>\1</b>", escaped).join(['<p dir="ltr">', "<br></p>"])


def groups_of(bank):
    model = LeidenClustering(embedder=QuestionEmbedder(cache_dir=CACHE)).fit(bank)
    return model.near_duplicates().set_index("id")["group"].reindex(range(len(bank)))


def share_found(bank, copies):
    """``copies`` has the index of their originals."""
    groups = groups_of(pd.concat([bank, copies])).to_numpy()
    return np.mean(groups[bank.index.get_indexer(copies.index)] == groups[len(bank) :])


def planted(options):
    for name in ["openstax", "arc", "oatutor", "exams"]:
        bank, rng = whole_questions(read_set(options.data, name)[1]), np.random.default_rng(0)
        rows = bank.sample(N_COPIES, random_state=0)
        changes = {
            "a typo": {"text": [mistype(text, rng) for text in rows.text]},
            "other markup": {"text": rows.text.map(mark_up)},
        }
        if rows.options.any():
            changes["reordered options"] = {"options": rows.options.map(rng.permutation)}
            typed = [[mistype(first, rng), *rest] for first, *rest in rows.options]
            changes["a typo in an option"] = {"options": typed}
        for change, columns in changes.items():
            report(f"{name}: found with {change}", share_found(bank, rows.assign(**columns)))


def reworded(options):
    """The rewordings of the sample bank are model-written. No setting was chosen on them."""
    bank = datasets.load_questions().frame[["text"]]
    copies = pd.read_csv(Path(__file__).with_name("rewordings.csv"), index_col="row")
    report(f"found of {len(copies)} rewordings", share_found(bank, copies))
    report("rows of the sample bank in a group, without them", groups_of(bank).count())


def as_they_are(options):
    for name in ["openstax", "arc", "oatutor", "banking77"]:
        bank = whole_questions(pd.concat(read_set(options.data, name), ignore_index=True))
        model = LeidenClustering(embedder=QuestionEmbedder(cache_dir=CACHE)).fit(bank)
        found, plain = model.near_duplicates(), model.near_duplicates(0.95)
        report(f"{name}: share of rows in a group", len(found) / len(bank))
        report(f"{name}: the same with min_similarity=0.95", len(plain) / len(bank))
        report(f"{name}: seconds", seconds(model.near_duplicates, 1))
        if name == "openstax":
            is_generic = found.text.str.fullmatch(r"Which of .* is (not )?(true|false)\?")
            report(f"{name}: rows with a generic stem in a group", is_generic.sum())


if __name__ == "__main__":
    run(__doc__, planted, reworded, as_they_are)
