"""Writing a file whole or not at all, and finding a name for it."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from os import PathLike
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4


@contextmanager
def atomic_write(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A new file that takes the place of ``path`` only if the block ends without an error."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder {target.parent} does not exist.")
    draft = target.with_name(f".{target.name}.{uuid4().hex}.tmp")
    try:
        with draft.open("x+b") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def free_name(path: Path) -> Path:
    """``tags.xlsx`` if there is no such file, or else the first free one of ``tags-2.xlsx``, …"""
    numbered = re.fullmatch(r"(.+)-([1-9]\d?)", path.stem)  # a year is not a round's number
    stem, last = (numbered[1], int(numbered[2])) if numbered else (path.stem, 1)
    names = (path.with_stem(f"{stem}-{n}") if n > last else path for n in count(last))
    return next(name for name in names if not os.path.lexists(name))
