"""Writing a file without losing the one that was there.

A workbook or a page carries a seal, which is a comment with the digest of all its other bytes. So
the file itself proves that nobody has changed it since it was written.
"""

import os
from hashlib import sha256
from pathlib import Path

from semgraph._core.exceptions import warn
from semgraph._core.files import atomic_write, free_name

_SEAL_START = b"<!-- semgraph sha256 "
_ZIP_END, _ZIP_END_BYTES = b"PK\x05\x06", 22  # a record whose last field is the comment's length


def write_file(
    path: str | os.PathLike[str], content: bytes, *, keep: bool = False, seal: bool = True
) -> None:
    """Write a file whole or not at all, and keep any work in the file that it replaces.

    The old file gets a free name such as ``report-backup.html``, with a
    :class:`~semgraph.DataWarning`. That is left out only if it equals the new one, or is a page or
    a workbook that is byte for byte as this function wrote it.

    Parameters
    ----------
    path : str or path
        The file to write. A symbolic link is followed.
    content : bytes
        What to write. An HTML page or a zip archive gains a comment with its digest.
    keep : bool, default=False
        Whether to keep the old file even if nobody has changed it.
    seal : bool, default=True
        Whether to add that comment.
    """
    path, content = Path(path).expanduser(), _sealed(content) if seal else content
    target, backup = path.resolve() if path.is_symlink() else path, None
    with atomic_write(target) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # a full disk must show before the old file moves
        if target.is_file() and (keep or not _is_spare(target, content)):
            backup = _set_aside(target)
    if backup:
        warn(f"{str(path)!r} may have held work of yours, so it was kept as {str(backup)!r}.")


def _seal(content: bytes) -> bytes:
    return _SEAL_START + sha256(content).hexdigest().encode() + b" -->"


def _sealed(content: bytes) -> bytes:
    """A format without comments, such as CSV, stays as it is."""
    if content[-_ZIP_END_BYTES:].startswith(_ZIP_END):
        content = content[:-2] + len(_seal(b"")).to_bytes(2, "little")
        return content + _seal(content)
    page, end, rest = content.rpartition(b"</html>")
    return page + _seal(content) + end + rest if end and not rest.strip() else content


def _is_spare(path: Path, content: bytes) -> bool:
    if not os.access(path, os.R_OK):
        return False
    old = path.read_bytes()
    start = old.rfind(_SEAL_START)
    stop = start + len(_seal(b""))
    return old == content or old[start:stop] == _seal(old[:start] + old[stop:])


def _set_aside(path: Path) -> Path:
    """A rename is atomic and needs no room, unlike a copy."""
    backup = free_name(path.with_stem(f"{path.stem}-backup"))
    backup.touch(exist_ok=False)  # claims the name, since a rename would overwrite
    try:
        return path.replace(backup)
    except OSError:
        backup.unlink()
        raise
