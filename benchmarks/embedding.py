"""Embedding beside SentenceTransformer.encode and fastembed, and a new process's first answer."""

import os
import subprocess
import sys
from collections import defaultdict
from importlib.util import find_spec
from statistics import median

import numpy as np
import pandas as pd
from common import CACHE, openstax, report, run, seconds
from sklearn.model_selection import ShuffleSplit, cross_val_score
from texts import BANKS, read_set, whole_questions

from semgraph import LeidenClassifier, QuestionEmbedder, SentenceEmbedder, clear_cache, save
from semgraph.text.backends._models import ENCODINGS

#: Number of texts → number of rounds.
ROUNDS = {1: 31, 50: 5, 1500: 3}
ONNX_MINILM = "Xenova/all-MiniLM-L6-v2"


def uncached(embedder):
    def transform(texts):
        clear_cache()
        return embedder.transform(texts)

    return transform


def fastembed_minilm():
    """In sorted batches of 32, as ``encode`` makes them. Its own unsorted 256 are slower."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub import hf_hub_download

    files = ["onnx/model.onnx", "tokenizer.json", "tokenizer_config.json", "config.json"]
    folder = CACHE / "fastembed"
    for name in [*files, "special_tokens_map.json"]:
        hf_hub_download(ONNX_MINILM, name, local_dir=folder)
    TextEmbedding.add_custom_model(
        ONNX_MINILM, PoolingType.MEAN, True, ModelSource(hf=ONNX_MINILM), 384, files[0]
    )
    model = TextEmbedding(ONNX_MINILM, specific_model_path=str(folder))
    model.model.tokenizer.enable_padding()  # to the batch's longest, where the file says 128

    def transform(texts):
        order = np.argsort([len(text) for text in texts])
        return np.array(list(model.embed([texts[i] for i in order], 32)))[np.argsort(order)]

    return transform


def speed(options):
    """The contenders take turns, so that a slow spell of the machine falls on all of them."""
    from sentence_transformers import SentenceTransformer

    settings = {"model": options.model, "device": "cpu", "progress": False}
    calls = {
        "encode": SentenceTransformer(ENCODINGS[options.model][0], device="cpu").encode,
        "SentenceEmbedder": uncached(SentenceEmbedder(**settings)),
        "QuestionEmbedder": uncached(QuestionEmbedder(**settings)),
    }
    if options.model == "minilm" and find_spec("fastembed"):
        calls["fastembed"] = fastembed_minilm()
    for kind, bank in {"short": "opentrivia", "maths": "oatutor"}.items():
        texts = pd.read_csv(options.data / bank / "questions.csv").text.drop_duplicates()
        texts = texts.sample(max(ROUNDS), random_state=0).tolist()
        for n, n_rounds in ROUNDS.items():
            times = defaultdict(list)
            for _ in range(n_rounds):
                for name, call in calls.items():
                    # Small calls come in runs, since a rival's threads spin on after it returns.
                    times[name].append(seconds(lambda: call(texts[:n]), 5 if n == 1 else 1))
            theirs = median(times.pop("encode"))
            for name, spent in times.items():
                report(f"{name}, {n} {kind} texts, s", median(spent), "encode", theirs)


def int8_quality(options):
    """The mean accuracy over splits of each bank's training rows, of which a quarter are hidden."""
    for name in BANKS:
        table, scores = read_set(options.data, name)[0], []
        splits = ShuffleSplit(options.splits, test_size=0.25, random_state=0)
        for precision in ["int8", "float32"]:
            embedder = QuestionEmbedder(precision=precision, cache_dir=CACHE)
            X = embedder.fit_transform(whole_questions(table))
            scores.append(cross_val_score(LeidenClassifier(), X, table.label, cv=splits).mean())
        report(f"{name}, accuracy in int8", scores[0], "float32", scores[1])


def new_process(code):
    return seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True))


def first_answer(options):
    table, path = openstax(options.data), CACHE / "openstax.semgraph"
    bank = LeidenClassifier(embedder=QuestionEmbedder(options.model, cache_dir=CACHE))
    bank.fit(table.text, table.subject).embedder_.set_params(cache_dir=None)
    save(bank, path)
    ours = new_process(
        f"import sys, semgraph; semgraph.load({str(path)!r}).predict(['What is a new gene?']);"
        "assert 'torch' not in sys.modules"
    )
    theirs = new_process(
        "from sentence_transformers import SentenceTransformer as Model;"
        f"Model({ENCODINGS[options.model][0]!r}, local_files_only=True).encode(['What is a gene?'])"
    )
    report("load a bank and predict one text, s", ours, "import and encode", theirs)


def imports(options):
    for code in ["import semgraph", "from semgraph import LeidenClassifier", "import sklearn.svm"]:
        report(f"{code}, s", new_process(code))


def configure(parser):
    parser.add_argument("--model", default="minilm", choices=["minilm", "mpnet", "multilingual"])
    parser.add_argument("--splits", type=int, default=5)


if __name__ == "__main__":
    run(__doc__, speed, int8_quality, first_answer, imports, configure=configure)
