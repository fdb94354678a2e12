"""``semgraph apply``."""

from argparse import Namespace
from collections.abc import Iterator
from warnings import catch_warnings

from semgraph._core.files import free_name
from semgraph.cli._messages import step
from semgraph.cli._paths import check_inputs, check_output
from semgraph.io import find_copies, read_questions, write_questions
from semgraph.tagging import (
    choose_copies,
    choose_labels,
    confident_suggestions,
    describe_copies,
    describe_labels,
    read_bank,
    read_own_work,
)

_BANK_KEYWORDS = ("text", "label", "id", "sheet", "encoding", "sep")


def run(options: Namespace) -> Iterator[str]:
    """Write the bank with its new labels, and yield the lines to print."""
    inputs, source = check_inputs(options.file, options.to), options.to
    out = options.out or free_name(source.with_stem(f"{source.stem}-tagged"))
    is_qti = source.suffix.lower() in (".xml", ".qti") and b"questestinterop" in source.read_bytes()
    check_output(out, inputs, [source.suffix.lower(), *[".zip"] * is_qti])
    keywords = {name: getattr(options, name) for name in _BANK_KEYWORDS}
    separator, least = options.tag_separator, options.min_confidence
    with step("Reading the workbook and the bank"):
        book = read_bank(options.file, tag_separator=separator, merge_labels=options.merge_labels)
        read_own_work(options.file, book)  # which asks about a label in the wrong column
        suggestions = confident_suggestions(options.file, least, tag_separator=separator)
        with catch_warnings(action="ignore"):  # the first round gave them
            bank = read_questions(source, merge_labels=False, **keywords)
    labels, lines = choose_labels(book, suggestions, bank, source), []
    if options.drop_duplicates:
        dropped = choose_copies(copies := find_copies(source, **keywords), labels)
        bank, lines = bank.drop(dropped.index), list(describe_copies(copies, dropped, labels, bank))
    with step(f"Writing {out}"):
        write_questions(source, out, labels["label"], bank.index, options.as_tags, **keywords)
    yield from describe_labels(labels, bank["label"], least, options.as_tags)
    yield from lines
    yield f"Wrote {out}."
