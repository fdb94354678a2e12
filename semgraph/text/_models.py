"""Which weights a model's name stands for, found without loading them where possible."""

from functools import lru_cache
from hashlib import file_digest
from os import PathLike, fspath
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128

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
        return ModelSource(str(folder.resolve()), _digest_folder(folder), None, True)
    name, pooling = ENCODINGS.get(name, (name, None))
    repository, commit = _find_commit(name, revision)
    return ModelSource(repository, commit, pooling, False)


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


def file_version(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does. A copy can keep ``mtime``, and Windows keeps ``ctime``."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest_folder(folder: Path) -> str:
    digest = xxh3_128()
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        is_ours = path.name.endswith((".sqlite", ".sqlite-journal", ".semgraph"))
        if path.is_file() and not is_ours and not inside.parts[0].startswith("."):
            digest.update(inside.as_posix().encode())
            digest.update(_digest_file(path.resolve(), file_version(path)))
    return digest.hexdigest()


@lru_cache(maxsize=1024)
def _digest_file(path: Path, version: tuple[int, ...]) -> bytes:
    """The ``version`` only tells the cache when to read the file again."""
    with path.open("rb") as file:
        return file_digest(file, xxh3_128).digest()
