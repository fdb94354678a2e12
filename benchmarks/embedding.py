"""SentenceEmbedder beside SentenceTransformer.encode, and the cost of importing."""

import subprocess
import sys

from common import macro_f1, openstax, report, run, seconds
from sentence_transformers import SentenceTransformer
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.preprocessing import normalize

from semgraph import LeidenClassifier, SentenceEmbedder, clear_cache
from semgraph.text._models import ENCODINGS


def uncached(embedder, texts):
    clear_cache()
    return embedder.transform(texts)


def speed(options):
    table = openstax(options.data)
    texts, chapters = table.text.tolist(), table.groupby(["book", "chapter"]).ngroup()
    peer = SentenceTransformer(ENCODINGS[options.model][0], device="cpu")
    reference = normalize(peer.encode(texts))
    sizes = {1: 51, 50: 9, len(texts): 1}
    theirs = {n: seconds(lambda: peer.encode(texts[:n]), repeats) for n, repeats in sizes.items()}
    for precision in ["float32", "int8"]:
        embedder = SentenceEmbedder(
            options.model, precision=precision, device="cpu", progress=False
        )
        embedder.fit_transform(["This loads the model."])
        for n, repeats in sizes.items():
            ours = seconds(lambda: uncached(embedder, texts[:n]), repeats)
            report(f"{precision}, {n} texts, s", ours, "encode", theirs[n])
        vectors = embedder.transform(texts)
        cosines = (normalize(vectors) * reference).sum(axis=1)
        print(f"cosine to encode: mean {cosines.mean():.6f}, least {cosines.min():.6f}")
        pooled = cross_val_predict(
            LeidenClassifier(), vectors, table.subject, groups=chapters, cv=GroupKFold(5)
        )
        report(f"{precision}, macro-F1 in five folds", macro_f1(table.subject, pooled))


def imports(options):
    for code in ["import semgraph", "from semgraph import LeidenClassifier", "import sklearn.svm"]:
        report(
            f"{code}, s", seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True))
        )


if __name__ == "__main__":
    run(
        __doc__,
        speed,
        imports,
        configure=lambda parser: parser.add_argument(
            "--model", default="minilm", choices=["minilm", "mpnet"]
        ),
    )
