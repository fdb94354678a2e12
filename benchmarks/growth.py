"""The paper's growth simulation (section 3.7), on OpenStax grown by Flan-T5 paraphrases."""

import numpy as np
from common import CACHE, embed, openstax, run
from paraphrases import paraphrase
from residual_mlp import ResidualMLP
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from semgraph import LeidenClassifier
from semgraph.evaluation import simulate_growth


def configure(parser):
    parser.add_argument("--factor", type=int, default=5, help="final size; the paper's is 20")
    parser.add_argument("--model", default="mpnet", help="the encoding")


def growth(options):
    table = openstax(options.data)
    train, test = table[table.split == "train"], table[table.split != "train"]
    # Shuffled, or each block would hold a single book.
    order, texts = np.random.default_rng(0).permutation(len(train)), train.text.tolist()
    variants = [texts, *(paraphrase(texts, i, CACHE) for i in range(options.factor - 1))]
    rounds = simulate_growth(
        {
            "Leiden": LeidenClassifier(),
            "Leiden, paper": LeidenClassifier(readout="majority", refresh=False),
            "SVM": SVC(),
            "Random forest": RandomForestClassifier(n_jobs=-1, random_state=0),
            "Residual MLP": ResidualMLP(),
            "KNN": KNeighborsClassifier(15),
        },
        embed([variant[i] for variant in variants for i in order], options.model),
        np.tile(train.subject.to_numpy(str)[order], options.factor),
        eval_set=(embed(test.text, options.model), test.subject),
        n_initial=len(train),
    )
    rounds.to_csv(CACHE / "growth.csv", index=False)
    summary = rounds.groupby("estimator", sort=False).agg(
        first_f1=("macro_f1", "first"),
        mean_f1=("macro_f1", "mean"),
        last_f1=("macro_f1", "last"),
        last_accuracy=("accuracy", "last"),
        fit_seconds=("fit_seconds", "sum"),
        predict_seconds=("predict_seconds", "sum"),
    )
    print(summary.round(3).to_string())
    return rounds


if __name__ == "__main__":
    run(__doc__, growth, configure=configure)
