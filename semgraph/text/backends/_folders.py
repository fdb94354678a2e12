"""A digest of a model's folder that is the same on every system."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path, PurePosixPath, PureWindowsPath
from unicodedata import normalize

from xxhash import xxh3_128

#: What semgraph, Python and file managers leave in a folder.
_OUR_SUFFIXES = (".sqlite", ".sqlite-journal", ".semgraph")
_LITTER = {"__macosx", "__pycache__", "desktop.ini", "thumbs.db"}
#: Git changes the line ends of these on Windows.
_TEXT_SUFFIXES = {".json", ".md", ".py", ".txt"}


def digest_folder(folder: Path) -> str:
    """A digest of the names and contents of the model's files."""
    files = {
        normalize("NFC", name): folder / name  # macOS may take accented letters apart
        for name in _file_names(folder)
        if not any(part.startswith(".") or part.lower() in _LITTER for part in name.split("/"))
    }
    names = sorted(files, key=PurePosixPath)
    return _combine((name, _digest_file(files[name], as_text=True)) for name in names)


def had_digest(folder: Path, digest: str) -> bool:
    """Whether releases up to 0.2.0, whose order of files was the system's, gave this digest."""
    files = {name: _digest_file(folder / name, as_text=False) for name in _file_names(folder)}
    orders = (sorted(files, key=system) for system in (PurePosixPath, PureWindowsPath))
    return any(digest == _combine((name, files[name]) for name in names) for names in orders)


def file_version(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does. A copy can keep ``mtime``, and Windows keeps ``ctime``."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _file_names(folder: Path) -> list[str]:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return [name for name in names if not name.startswith(".") and not name.endswith(_OUR_SUFFIXES)]


def _combine(files: Iterable[tuple[str, bytes]]) -> str:
    return xxh3_128(b"".join(name.encode() + digest for name, digest in files)).hexdigest()


def _digest_file(path: Path, as_text: bool) -> bytes:
    is_text = as_text and path.suffix in _TEXT_SUFFIXES
    return _read_digest(path.resolve(), is_text, file_version(path))


@lru_cache(maxsize=1024)
def _read_digest(path: Path, is_text: bool, version: tuple[int, ...]) -> bytes:
    """The ``version`` only tells the cache when to read the file again."""
    if is_text:
        return xxh3_128(path.read_bytes().replace(b"\r\n", b"\n")).digest()
    with path.open("rb") as file:
        return file_digest(file, xxh3_128).digest()
