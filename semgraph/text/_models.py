"""Which weights a model's name stands for, found without loading them where possible."""

from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path, PurePath
from typing import ClassVar, NamedTuple, Self

from semgraph._core.state import State, immutable
from semgraph.text._folders import digest_folder, had_digest

#: The paper's four encodings: name → (hub model, pooling that replaces the model's own).
ENCODINGS = {
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", None),
    "mpnet": ("sentence-transformers/all-mpnet-base-v2", None),
    "bert-cls": ("google-bert/bert-base-uncased", "cls"),
    "bert-mean": ("google-bert/bert-base-uncased", "mean"),
}


class ModelSource(NamedTuple):
    """A hub model at one commit, or a folder with a digest of its files as the revision."""

    location: str
    revision: str
    pooling: str | None
    is_folder: bool


def locate_model(model: str | PathLike[str], revision: str | None) -> ModelSource:
    """Pin ``model`` to exact weights. The hub is asked only about a model never downloaded."""
    if not isinstance(model, str | PathLike) or not fspath(model):
        raise TypeError(f"model must be a model's name or folder; got {model!r:.60}.")
    name = fspath(model)
    if model not in ENCODINGS and (folder := Path(name).expanduser()).is_dir():
        return ModelSource(str(folder.resolve()), digest_folder(folder), None, True)
    name, pooling = ENCODINGS.get(name, (name, None))
    repository, commit = _find_commit(name, revision)
    return ModelSource(repository, commit, pooling, False)


@immutable
class PinnedModel:
    """The weights that ``model`` and ``requested_revision`` stood for at fit."""

    VERSION: ClassVar[int] = 1

    model: str
    requested_revision: str | None
    revision: str

    @classmethod
    def find(cls, model: str | PathLike[str], revision: str | None) -> Self:
        found = locate_model(model, revision)
        return cls(model_name(model), revision, found.revision)

    def answers(self, model: str | PathLike[str], revision: str | None) -> bool:
        """Whether these are still the parameters that were pinned."""
        return (self.model, self.requested_revision) == (model_name(model), revision)

    def locate(self, model: str | PathLike[str]) -> ModelSource:
        """The pinned weights. A path is given again, since a name may also be a folder's."""
        source = locate_model(model, self.revision)
        if source.revision != self.revision and not (
            source.is_folder and had_digest(Path(source.location), self.revision)
        ):
            raise ValueError(
                f"The files in model={model!r} have changed since fit, so new vectors "
                "would not match the fitted ones. Restore the folder, or fit again."
            )
        return source

    def to_state(self) -> State:
        return {
            "model": self.model,
            "requested_revision": self.requested_revision,
            "revision": self.revision,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["model"], state["requested_revision"], state["revision"])


def model_name(model: str | PathLike[str]) -> str:
    """A model's name, or its path as every system writes it."""
    return PurePath(model).as_posix() if isinstance(model, PathLike) else model


def unknown_model(model: str, error: Exception) -> ValueError:
    """The error for a model that cannot be had."""
    return ValueError(
        f"model={model!r} could not be loaded. Give one of {list(ENCODINGS)}, a "
        "sentence-transformers model on the Hugging Face hub (its first use needs a "
        f"connection), or a folder that holds one. The cause: {error}"
    )


@lru_cache(maxsize=64)
def _find_commit(name: str, revision: str | None) -> tuple[str, str]:
    from huggingface_hub import hf_hub_download

    # sentence-transformers lets users leave out its own organisation.
    repositories = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    for local_files_only in (True, False):
        for repository in repositories:
            for filename in ("modules.json", "config.json"):
                try:
                    path = hf_hub_download(
                        repository, filename, revision=revision, local_files_only=local_files_only
                    )
                except (OSError, ValueError) as error:
                    failure = error
                else:
                    return repository, Path(path).parent.name  # …/snapshots/<commit>/<file>
    raise unknown_model(name, failure) from failure
