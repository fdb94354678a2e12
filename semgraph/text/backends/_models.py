"""Which weights a model's name stands for, found without loading them where possible."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path, PurePath
from typing import ClassVar, NamedTuple, Self

from semgraph._core.downloads import UnavailableError, plain_cause
from semgraph._core.state import Record, immutable
from semgraph.text.backends._folders import digest_folder, had_digest
from semgraph.text.backends._hub import cache_folder, find_commit, quiet_retries, read_modules

_BERT = "google-bert/bert-base-uncased"
#: Name → (hub model, pooling that replaces the model's own). The first four are the paper's.
ENCODINGS = {
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", None),
    "mpnet": ("sentence-transformers/all-mpnet-base-v2", None),
    "bert-cls": (_BERT, "cls"),
    "bert-mean": (_BERT, "mean"),
    "multilingual": ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", None),
}
_NAMED = {repository for repository, _ in ENCODINGS.values()}


class ModelSource(NamedTuple):
    """A hub model at one commit, or a folder with a digest of its files as the revision.

    ``modules`` are the steps of a sentence model on the hub, such as ``"Pooling"``.
    """

    location: str
    revision: str
    pooling: str | None = None
    modules: tuple[str, ...] = ()
    is_folder: bool = False

    @property
    def is_named(self) -> bool:
        return self.location in _NAMED

    @property
    def gives_unit_vectors(self) -> bool:
        return self.modules[-1:] == ("Normalize",)


def locate_model(model: str | PathLike[str], revision: str | None) -> ModelSource:
    """Pin ``model`` to exact weights. The hub is asked only about a model never downloaded."""
    if not isinstance(model, str | PathLike) or not fspath(model):
        raise TypeError(f"model must be a model's name or folder; got {model!r:.60}.")
    name = fspath(model)
    if model not in ENCODINGS and (folder := Path(name).expanduser()).is_dir():
        return ModelSource(str(folder.resolve()), digest_folder(folder), is_folder=True)
    name, pooling = ENCODINGS.get(name, (name, None))
    with loading(name):
        repository, commit = find_commit(name, revision, cache_folder())
        return ModelSource(repository, commit, pooling, _find_modules(repository, commit))


@lru_cache(maxsize=64)
def _find_modules(repository: str, commit: str) -> tuple[str, ...]:
    return () if repository == _BERT else tuple(read_modules(repository, commit))


@immutable
class PinnedModel(Record):
    """The weights that ``model`` and ``requested_revision`` stood for at fit."""

    VERSION: ClassVar[int] = 1

    model: str
    requested_revision: str | None
    revision: str

    @classmethod
    def find(cls, model: str | PathLike[str], revision: str | None) -> Self:
        return cls(_model_name(model), revision, locate_model(model, revision).revision)

    def locate(self) -> ModelSource:
        """The pinned weights."""
        source = locate_model(self.model, self.revision)
        if source.revision != self.revision and not (
            source.is_folder and had_digest(Path(source.location), self.revision)
        ):
            raise ValueError(
                f"The files in model={self.model!r} have changed since fit, so new vectors "
                "would not match the fitted ones. Restore the folder, or fit again."
            )
        return source


def find_source(
    model: str | PathLike[str], revision: str | None, pinned: PinnedModel | None
) -> ModelSource:
    """The pinned weights, unless there are none or the parameters now ask for others."""
    if pinned and (pinned.model, pinned.requested_revision) == (_model_name(model), revision):
        return pinned.locate()
    return locate_model(model, revision)


def _model_name(model: str | PathLike[str]) -> str:
    """A model's name, or its path as every system writes it and as no name reads."""
    if not isinstance(model, PathLike):
        return model
    path = PurePath(model).as_posix()
    return f"./{path}" if path in ENCODINGS else path


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Turn a failure to get or read a model into one error that says what can be done."""
    try:
        with quiet_retries():
            yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # the hub's clients and the files' readers share no narrower type
        if "trust_remote_code" in str(error):
            raise ValueError(
                f"model={model!r} needs to run Python code of its own, which semgraph never "
                "does. If you trust that code, embed the texts with sentence-transformers and "
                "give semgraph the vectors."
            ) from None
        advice = "Its first use needs a connection to the Hugging Face hub."
        if model not in _NAMED:
            advice = (
                f"Give one of {list(ENCODINGS)}, a sentence-transformers model on the Hugging "
                "Face hub (its first use needs a connection), or a folder that holds one."
            )
        raise UnavailableError(
            f"model={model!r} could not be loaded: {plain_cause(error)}. {advice}"
        ) from error
