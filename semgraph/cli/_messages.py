"""What a command says besides its result: errors, warnings and progress, each as a plain line."""

import re
import sys
import warnings
from ast import literal_eval
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from threading import Timer
from typing import Any, TextIO

#: Work that ends within this many seconds is not announced.
_PATIENCE = 2.0
_QUOTED = r"""'[^']*'|"[^"]*\""""
_NUMBER = r"-?\d+(?:\.\d+)?"
_ITEM = rf"""{_NUMBER}|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_LIST = rf"\[(?:{_ITEM})(?:, (?:{_ITEM}))*\]"
#: A quoted value, which is the user's own, or else a keyword with the value that it may have.
_KEYWORD = re.compile(
    rf"(?<!\w)(?:{_QUOTED})"
    rf"|\b(?P<name>[a-z]+(?:_[a-z]+)+|[a-z]+(?==))"
    rf"(?:=(?:(?P<number>{_NUMBER})|(?P<value>False|True|{_QUOTED}|{_LIST}))?)?"
)


def tell(line: str, stream: TextIO) -> None:
    """Print one line, even on a console that lacks some of its letters."""
    encoding = stream.encoding or "utf-8"
    visible = re.sub(r"\s*[\x00-\x1f\x7f-\x9f]\s*", " ", line)
    print(visible.encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def as_options(message: str, keywords: Collection[str]) -> str:
    """Advice for Python as advice for a command: ``id=False`` is ``--no-id``."""

    def reword(found: re.Match[str]) -> str:
        # To the command, "questions" is the file of questions.
        name = "question_columns" if found["name"] == "questions" else found["name"]
        if name not in keywords:
            return found[0]
        option = name.replace("_", "-")
        if found["number"]:
            return f"--{option} {found['number']}"
        if found["value"] in ("True", "False"):
            return f"--{'no-' * (found['value'] == 'False')}{option}"
        value = found["value"] or "[]"
        values = literal_eval(value) if value.startswith("[") else [value[1:-1]]
        # Double quotes are the ones that every shell reads, that of Windows included.
        return " ".join([f"--{option}", *(f'"{value}"' for value in values)])

    return _KEYWORD.sub(reword, message)


def describe_error(error: Exception, keywords: Collection[str]) -> str:
    if isinstance(error, OSError) and error.filename:
        hint = " If another program has it open, close it." * isinstance(error, PermissionError)
        return f"{error.filename2 or error.filename}: {error.strerror}.{hint}"
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or split the file."
    if isinstance(error, OSError | ValueError | ImportError):
        return as_options(str(error), keywords)
    return f"semgraph failed with {error!r}. Add --traceback to see where."


@contextmanager
def plain_warnings(keywords: Collection[str]) -> Iterator[None]:
    """Show each distinct warning once, without the line of code that gave it."""
    shown = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            tell(f"warning: {as_options(str(message), keywords)}", sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # those are for programmers
        warnings.showwarning = show
        yield


@contextmanager
def step(doing: str) -> Iterator[None]:
    """Say what is being done, if it takes long enough for someone to wonder."""
    timer = Timer(_PATIENCE, tell, [f"{doing} ...", sys.stderr])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
