"""The commands ``tag``, ``apply``, ``report`` and ``build``: arguments in, files out."""

import sys
from collections.abc import Sequence
from importlib import import_module

from semgraph.cli._messages import describe_error, plain_warnings, tell
from semgraph.cli._parser import make_parser

__all__ = ["main"]

_FAILED, _INTERRUPTED = 1, 130  # a shell gives 128 plus the signal's number


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command.

    Parameters
    ----------
    arguments : list of str, default=None
        What follows ``semgraph`` on the command line. By default, this process's own arguments.

    Returns
    -------
    status : int
        0 if the file was written, 1 after an error, and 130 after Ctrl-C. Wrong arguments and
        ``--help`` end in ``SystemExit``.

    Examples
    --------
    >>> from semgraph.cli import main
    >>> main(["tag", "no such file.csv"])
    1
    """
    options = make_parser().parse_args(arguments)
    try:
        # A command's libraries take a second or two to load, so --help does without them.
        command = import_module(f"semgraph.cli._{options.command}")
        with plain_warnings(vars(options)):
            for line in command.run(options):
                tell(line, sys.stdout)
    except KeyboardInterrupt:
        tell("Stopped. No file was left half written.", sys.stderr)
        return _INTERRUPTED
    except Exception as error:
        if options.traceback:
            raise
        tell(f"error: {describe_error(error, vars(options))}", sys.stderr)
        return _FAILED
    return 0
