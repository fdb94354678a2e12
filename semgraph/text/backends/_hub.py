"""A model's files on the Hugging Face hub, which is asked only for what this machine lacks."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from http import HTTPStatus
from itertools import product
from pathlib import Path

from semgraph._core.downloads import UnavailableError, plain_cause

#: Every model has one of these files.
_FIRST_FILES = ("modules.json", "config.json")


def fetch(repository: str, commit: str, filename: str) -> Path | None:
    """A file of the model, or ``None`` if it has no such file. Not knowing is an ``OSError``.

    The hub's own clients take a file that they have not downloaded for one that does not exist.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cache = cache_folder()
    if (known := try_to_load_from_cache(repository, filename, cache, commit)) is not None:
        return Path(known) if isinstance(known, str) else None
    try:
        return Path(hf_hub_download(repository, filename, revision=commit, cache_dir=cache))
    except Exception as error:  # a proxy's refusal and a cut download are not OSErrors
        # A server that has lost the whole model answers 404 too.
        if _status(error) != HTTPStatus.NOT_FOUND or not _has_model(repository, commit):
            raise UnavailableError(
                f"its download may be incomplete, since {filename} is not on this machine and "
                f"the hub did not give it ({plain_cause(error)})"
            ) from error
    # The client makes this note itself only if the reply names the commit, as a mirror's may not.
    # A mirror may yet get the weights.
    if filename.endswith(".json"):
        note = _repository_folder(cache, repository) / ".no_exist" / commit / filename
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()
    return None


def read_modules(repository: str, commit: str) -> dict[str, str]:
    """A sentence model's steps, such as ``"Pooling"``, and their folders. Others have none."""
    path = fetch(repository, commit, "modules.json")
    modules = json.loads(path.read_bytes()) if path else []
    return {module["type"].rpartition(".")[2]: module["path"] for module in modules}


def fetch_settings(repository: str, commit: str) -> None:
    """Get the small files without which a sentence model would load as another one."""
    modules = read_modules(repository, commit)
    if modules.get("Transformer") == "":
        fetch(repository, commit, "sentence_bert_config.json")
    if "Pooling" in modules:
        fetch(repository, commit, f"{modules['Pooling']}/config.json")
    # Many models lack one of these, and a whole download of theirs leaves no note of that.
    with suppress(OSError):
        fetch(repository, commit, "tokenizer_config.json")
        fetch(repository, commit, "config_sentence_transformers.json")


@contextmanager
def quiet_retries() -> Iterator[None]:
    """The client logs two lines for each try of a failing request. They show at ``INFO`` level."""
    logs = [logging.getLogger(f"huggingface_hub.{n}") for n in ("file_download", "utils._http")]

    def is_wanted(record: logging.LogRecord) -> bool:
        return logs[0].isEnabledFor(logging.INFO)

    for log in logs:
        log.addFilter(is_wanted)
    try:
        yield
    finally:
        for log in logs:
            log.removeFilter(is_wanted)


def _status(error: BaseException) -> int | None:
    """The HTTP status behind one of the client's errors, if a server answered."""
    responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
    return next((response.status_code for response in responses if response is not None), None)


def _has_model(repository: str, commit: str) -> bool:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    for filename in _FIRST_FILES:
        with suppress(OSError):
            get_hf_file_metadata(hf_hub_url(repository, filename, revision=commit))
            return True
    return False


def cache_folder() -> Path:
    """Where sentence-transformers keeps models."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(os.environ.get("SENTENCE_TRANSFORMERS_HOME") or HF_HUB_CACHE).expanduser()


def _repository_folder(cache: Path, repository: str) -> Path:
    return cache / f"models--{repository.replace('/', '--')}"


@lru_cache(maxsize=64)
def find_commit(name: str, revision: str | None, cache: Path) -> tuple[str, str]:
    """A model's repository and commit. Without ``revision``, a copy on this machine comes first."""
    from huggingface_hub import hf_hub_download

    # sentence-transformers lets users leave out its own organisation.
    repositories = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    for is_local, repository, filename in product((True, False), repositories, _FIRST_FILES):
        at = revision or _lone_download(_repository_folder(cache, repository))
        try:
            path = hf_hub_download(
                repository, filename, revision=at, cache_dir=cache, local_files_only=is_local
            )
        except (OSError, ValueError) as error:
            failure = error
            status = _status(error)
            if not is_local and (status is None or status >= HTTPStatus.INTERNAL_SERVER_ERROR):
                break  # another name would fare no better, and the client has tried several times
        else:
            return repository, Path(path).parent.name  # …/snapshots/<commit>/<file>
    raise failure


def _lone_download(folder: Path) -> str | None:
    """The latest commit on this machine of a model that was only ever fetched by commit."""
    if (folder / "refs" / "main").exists():
        return None
    latest = max(folder.glob("snapshots/*/"), key=lambda path: path.stat().st_mtime, default=None)
    return latest.name if latest else None
