"""``semgraph tag``."""

import gc
import os
import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from semgraph._core.files import free_name
from semgraph.cli._inputs import usable_cache
from semgraph.cli._messages import step
from semgraph.cli._parser import DEFAULT_ASK
from semgraph.cli._paths import check_inputs, check_output, quoted
from semgraph.tagging import (
    SUFFIXES,
    BankToTag,
    read_bank,
    read_own_work,
    summarise,
    tag,
    write_tags,
)

_FILE = ("text", "label", "encoding", "sep")
_KEYWORDS = ("label_names", "tag_separator", "merge_labels", "id", "sheet", *_FILE)


def run(options: Namespace) -> Iterator[str]:
    """Write the workbook, and yield the lines to print."""
    inputs = check_inputs(options.file, options.label_names)
    out = options.out or _default_out(options.file)
    check_output(out, inputs, SUFFIXES)
    with step("Reading the questions"), _without_collection():
        bank = read_bank(options.file, **{name: getattr(options, name) for name in _KEYWORDS})
        work = read_own_work(options.file, bank, **{name: getattr(options, name) for name in _FILE})
    cache_dir = usable_cache(options)
    tagged = tag(
        bank, n_to_label=options.ask, in_order=options.in_order, cache_dir=cache_dir, step=step
    )
    with step(f"Writing {out}"), _without_collection():
        write_tags(tagged, out, work)
    yield from summarise(tagged)
    yield f"Wrote {out}."
    if n_marked := tagged.questions["label_next"].count():
        yield f"Fill in 'label' where 'label_next' is TRUE ({n_marked} in all), save, and run:"
        arguments = _next_arguments(options, bank, out, tagged.order.is_stated)
        program = os.environ.get("SEMGRAPH_COMMAND", "semgraph")  # as the script "run" was called
        yield f"  {quoted(program)} tag {' '.join(map(quoted, arguments))}"


@contextmanager
def _without_collection() -> Iterator[None]:
    """Python's collector would pass over a large workbook's cells again and again, in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _default_out(file: Path) -> Path:
    """``bank.csv`` gives ``bank-tags.xlsx``, and that gives ``bank-tags-2.xlsx``."""
    is_round = re.search(r"\btags(-\d+)?$", file.stem) and file.suffix.lower() in SUFFIXES
    return free_name(file if is_round else file.with_name(f"{file.stem}-tags.xlsx"))


def _next_arguments(options: Namespace, bank: BankToTag, out: Path, in_order: bool) -> list[object]:
    """The next round's files, and the options that the written file does not remember."""
    is_csv = out.suffix.lower() == ".csv"
    separator = bank.separator_for_csv if is_csv else options.tag_separator
    values = {
        "--out": free_name(out),
        "--ask": options.ask != DEFAULT_ASK and options.ask,
        "--label-names": is_csv and options.label_names,
        "--tag-separator": separator,
        "--cache-dir": options.cache_dir,
    }
    switches = {
        "--in-order": in_order if is_csv else options.in_order,
        "--no-tag-separator": separator is False,
        "--no-merge-labels": not options.merge_labels,
        "--no-cache": options.no_cache,
    }
    pairs = (part for pair in values.items() if pair[1] for part in pair)
    return [out, *pairs, *filter(switches.get, switches)]
