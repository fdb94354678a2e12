"""The text estimators."""

from pathlib import PurePath
from typing import Any

from semgraph._core.state import State


def _sentence_state(old: dict[str, Any]) -> State:
    model, requested_revision = old["_pinned"]
    if isinstance(old["model"], PurePath):  # it was pinned as its own system writes it
        model = model.replace("\\", "/")
    return {"model": model, "requested_revision": requested_revision, "revision": old["revision_"]}


def _keyword_state(old: dict[str, Any]) -> State:
    return {
        "words": {
            "frequencies": old["_frequencies"],
            "n_texts": old["_n_texts"],
            "languages": None,
        },
        "embedder": old.get("embedder_") if old["glove"] is None else None,
        "mean": old["mean_"],
        "fallback_rows": old["fallback_rows_"],
    }


CONVERTERS = {"SentenceEmbedder": _sentence_state, "KeywordEmbedder": _keyword_state}
