"""Where a command may write. All of this is checked before the long work starts."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from semgraph._core.files import free_name


def check_inputs(*paths: Path | None) -> list[Path]:
    """The paths that were given, each of which must be a file."""
    inputs = [path for path in paths if path is not None]
    for path in inputs:
        if not path.exists():
            raise ValueError(f"There is no file {str(path)!r}. Check its name and its folder.")
        if path.is_dir():
            raise ValueError(f"{str(path)!r} is a folder. Name a file in it, or zip a QTI package.")
    return inputs


def check_output(
    out: Path, inputs: Iterable[Path], suffixes: Sequence[str], option: str = "--out"
) -> None:
    # samefile sees through links, other spellings, and file systems that ignore case.
    target = out.resolve()
    if target.exists() and any(map(target.samefile, inputs)):
        new = free_name(out if out.suffix.lower() in suffixes else out.with_suffix(suffixes[0]))
        raise ValueError(
            f"{str(out)!r} is also an input, and semgraph never overwrites its input. "
            f"Write a new file instead, with {option} {quoted(new)}"
        )
    if target.is_dir():
        raise ValueError(f"{str(out)!r} is a folder. Give {option} the name of a file.")
    if out.suffix.lower() not in suffixes:
        raise ValueError(f"{option} must end in {' or '.join(suffixes)}; got {str(out)!r}.")
    if not target.parent.is_dir():
        raise ValueError(f"There is no folder {str(target.parent)!r}. Make it, or change {option}.")
    if not all(os.access(path, os.W_OK) for path in (target.parent, target) if path.exists()):
        raise ValueError(f"You may not write {str(out)!r}. Choose another place with {option}.")


def check_folder(folder: Path, option: str) -> None:
    """A folder that exists, or that can be made in one that does."""
    existing = folder if folder.exists() else folder.resolve().parent
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise ValueError(f"{str(existing)!r} is no folder that you may write in. Change {option}.")


def quoted(argument: object) -> str:
    """An argument as someone would type it. Double quotes are the ones that every shell reads."""
    return str(argument) if re.fullmatch(r"[\w./:-]+", str(argument)) else f'"{argument}"'
