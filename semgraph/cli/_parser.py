"""The commands' arguments. An option has the name of the reader's keyword that it sets."""

from argparse import (
    SUPPRESS,
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    RawDescriptionHelpFormatter,
)
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from semgraph import __version__

DEFAULT_ASK = 50
#: From this confidence, a workbook's suggestion serves as a label.
CONFIDENT = 0.8

_TAG = """\
Suggest a label for every question in a bank, and mark the questions whose
labels would teach most. All, some or none of the bank may be labelled."""
_TAG_EXAMPLE = """\
example:
  semgraph tag bank.csv --out tags.xlsx
  (open tags.xlsx, fill in the yellow cells of the column "label", and save it)
  semgraph tag tags.xlsx --out tags-2.xlsx"""
_REPORT = """\
Turn students' answers into one web page that works offline: the questions to
check, the students who may need help, reliability, and mastery by skill."""
_REPORT_EXAMPLE = """\
examples:
  semgraph report grades.csv --out report.html
  semgraph report answers.csv --key key.csv --out report.html
  semgraph report log.csv --questions bank.xml --no-names --out report.html"""
_APPLY = """\
Write your bank's own file again, with the labels of a workbook as its categories
or tags. Everything else in it stays as it was, and so does the old file."""
_APPLY_EXAMPLE = """\
example:
  semgraph apply tags-2.xlsx --to bank.xml --out tagged.xml"""
_BUILD = """\
Choose parallel forms of an exam from a labelled bank. With earlier results, the
forms are equally hard. Each is written in the bank's own format."""
_BUILD_EXAMPLE = """\
example:
  semgraph build tagged.xml --blueprint plan.csv --results grades.csv --out exam
  (plan.csv has the columns "label" and "n", for the questions in each form)"""


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False, **settings
        )

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See '{self.prog} --help'.\n")


def make_parser() -> ArgumentParser:
    parser = _Parser(
        prog="semgraph",
        description="Tag a bank, report on a quiz, or build an exam. Your files stay with you.",
        epilog="A command's own help, such as 'semgraph tag --help', says more.",
    )
    parser.add_argument("--version", action="version", version=f"semgraph {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", required=True)
    for name, summary, description, example, add in [
        ("tag", "suggest labels for a question bank, as a workbook", _TAG, _TAG_EXAMPLE, _add_tag),
        ("apply", "put a workbook's labels into the bank", _APPLY, _APPLY_EXAMPLE, _add_apply),
        (
            "report",
            "report on students' answers, as a web page",
            _REPORT,
            _REPORT_EXAMPLE,
            _add_report,
        ),
        ("build", "choose parallel forms of an exam", _BUILD, _BUILD_EXAMPLE, _add_build),
    ]:
        add(commands.add_parser(name, help=summary, description=description, epilog=example))
    return parser


def _add_tag(parser: ArgumentParser) -> None:
    about = "a table, a platform's export of questions, or what this command wrote"
    _add_files(parser, about, "the .xlsx or .csv file to write")
    parser.add_argument(
        "--ask",
        type=_count,
        default=DEFAULT_ASK,
        metavar="N",
        help="how many questions to mark for labelling (default: 50)",
    )
    parser.add_argument(
        "--in-order",
        action=BooleanOptionalAction,
        help="neighbouring questions tend to share their labels, as in a bank that was written "
        "lecture by lecture; a workbook remembers this",
    )
    labels = parser.add_argument_group("labels")
    labels.add_argument(
        "--label-names",
        type=_path,
        metavar="FILE",
        help="labels to suggest before any question has them: one per line, or a table with the "
        "columns 'label' and 'description'",
    )
    _add_tag_separator(labels)
    columns = parser.add_argument_group("columns of a table (found by their usual names)")
    _add_choice(columns, "text", "the questions")
    _add_choice(columns, "label", "their labels", without="start with no labels")
    _add_choice(columns, "id", "their ids", without="number the questions from 0")
    _add_sep(_add_reading(parser, "FILE"))
    _add_cache(parser)


def _add_apply(parser: ArgumentParser) -> None:
    _add_files(parser, "the workbook of 'semgraph tag'", "the bank to write", beside="BANK")
    about = "the file of questions that the first round read"
    parser.add_argument("--to", type=_path, required=True, metavar="BANK", help=about)
    parser.add_argument(
        "--min-confidence",
        type=_share,
        default=CONFIDENT,
        metavar="SHARE",
        help="apply the suggestions that are at least so sure, and put the other questions under "
        f"'To check' (default: {CONFIDENT})",
    )
    about = "add the labels as tags, and leave the categories alone"
    parser.add_argument("--as-tags", action="store_true", help=about)
    about = "keep only one of the questions that differ in nothing but their names"
    parser.add_argument("--drop-duplicates", action="store_true", help=about)
    _add_tag_separator(parser)
    columns = parser.add_argument_group("columns of BANK, if the first round named them")
    _add_choice(columns, "text", "the questions")
    _add_choice(columns, "label", "their labels", without="put the labels into a new column")
    _add_choice(columns, "id", "their ids", without="number the questions from 0")
    _add_sep(_add_reading(parser, "BANK"))


def _add_report(parser: ArgumentParser) -> None:
    about = "a CSV, TSV or Excel table of results, as you keep it or as your platform exports it"
    _add_files(parser, about, "the .html file to write", nargs="+")
    parser.add_argument(
        "--questions",
        dest="bank",
        type=_path,
        metavar="FILE",
        help="the questions' texts and labels, in any file that 'semgraph tag' reads or writes",
    )
    parser.add_argument("--title", metavar="TEXT", help="the report's heading")
    parser.add_argument(
        "--no-names", dest="names", action="store_false", help="leave out students' names and ids"
    )
    about = "also write every student's total and marks to this .csv file"
    parser.add_argument("--grades", type=_path, metavar="FILE", help=about)
    about = "also write a printable page for each student into this folder"
    parser.add_argument("--feedback", type=_path, metavar="FOLDER", help=about)
    _add_bank_columns(parser, "the --questions table")
    _add_results(parser, "FILE", main_file="FILE")


def _add_build(parser: ArgumentParser) -> None:
    about = "the labelled questions, in any file that 'semgraph apply' writes"
    _add_files(parser, about, "the folder to write", beside="BANK", name="bank")
    about = "a table with the columns 'label' and 'n'"
    parser.add_argument("--blueprint", type=_path, required=True, metavar="FILE", help=about)
    about = "earlier results, as for 'semgraph report'; without them only the labels are balanced"
    parser.add_argument("--results", type=_path, nargs="+", metavar="FILE", help=about)
    about = "how many forms to build (default: 2)"
    parser.add_argument("--forms", dest="n_forms", type=_count, default=2, metavar="N", help=about)
    ids: dict[str, Any] = {"action": "extend", "nargs": "+", "default": [], "metavar": "ID"}
    parser.add_argument("--require", help="questions that must each be in a form", **ids)
    parser.add_argument("--exclude", help="questions that must be in none", **ids)
    about = "another number gives other forms (default: 0)"
    parser.add_argument("--seed", type=_count, default=0, metavar="N", help=about)
    parser.add_argument(
        "--title", metavar="TEXT", help="the heading of the page that compares them"
    )
    _add_bank_columns(parser, "BANK")
    _add_results(parser, "the results", main_file="BANK")
    _add_cache(parser)


def _add_bank_columns(parser: ArgumentParser, table: str) -> None:
    bank = parser.add_argument_group(f"columns of {table}")
    _add_choice(bank, "text", "the questions")
    _add_choice(bank, "label", "their labels", without="")
    _add_choice(bank, "id", "their ids, as the answers name them")
    _add_tag_separator(bank)


def _add_results(parser: ArgumentParser, file: str, main_file: str) -> None:
    marking = parser.add_argument_group("answers and keys")
    about = "a table with the columns 'question' and 'key', to mark the answers with"
    _add_choice(
        marking, "key", about, without="the answers come without a key", type=_path, metavar="FILE"
    )
    marking.add_argument(
        "--responses",
        action="append",
        type=_path,
        metavar="FILE",
        help="Moodle's responses report, once for each grades report",
    )
    marking.add_argument(
        "--blanks",
        choices=["zero", "unanswered"],
        help="what a skipped question counts as (default: as the platform counted it)",
    )
    columns = parser.add_argument_group(f"columns of {file} (found by their usual names)")
    _add_choice(columns, "student", "who answered", without="number the students")
    _add_choice(columns, "activity", "which question was answered")
    _add_choice(columns, "score", "the marks earned")
    about = "the marks available, or one number for every question"
    _add_choice(columns, "max-score", about, without="", type=_number_or_name)
    columns.add_argument(
        "--missing",
        action="extend",
        nargs="+",
        default=[],
        metavar="VALUE",
        help="scores that mean 'no score'",
    )
    _add_choice(columns, "time", "when it was answered", without="")
    _add_choice(columns, "seconds", "how long it took", without="")
    _add_choice(columns, "skill", "the question's skills", without="")
    _add_choice(columns, "group", "the student's class or cohort", without="")
    about = "the printed version, whose questions are kept apart"
    _add_choice(columns, "version", about, without="all versions have the same questions")
    _add_choice(columns, "total", "what the marks must add up to", without="skip that check")
    about = "the numbers of the rows that hold averages and the like"
    rows = {"nargs": "+", "type": _count, "metavar": "ROW"}
    _add_choice(columns, "summary-rows", about, without="doubtful rows are students'", **rows)
    columns.add_argument(
        "--question-columns",
        nargs="+",
        metavar="COLUMN",
        help='the columns of scores, in a table with one row per student. In "Q#", # is any number',
    )
    reading = _add_reading(parser, main_file)
    reading.add_argument(
        "--time-format", metavar="FORMAT", help='how times are written, such as "%%d/%%m/%%Y"'
    )
    reading.add_argument("--seconds-unit", metavar="UNIT", help="the durations' unit, such as ms")
    reading.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="either . or ,")


def _add_cache(parser: ArgumentParser) -> None:
    cache = parser.add_argument_group("cache (numbers that speed up later rounds, but no text)")
    cache.add_argument(
        "--cache-dir", type=_path, metavar="FOLDER", help="default: your user's cache folder"
    )
    cache.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def _add_sep(group: Any) -> None:
    about = r"the mark between columns, such as ; or \t"
    group.add_argument("--sep", type=_mark, metavar="MARK", help=about)


def _add_files(
    parser: ArgumentParser,
    about_file: str,
    about_out: str,
    beside: str = "FILE",
    name: str = "file",
    **more: Any,
) -> None:
    parser.add_argument(name, type=_path, metavar=name.upper(), help=about_file, **more)
    parser.add_argument(
        "-o", "--out", type=_path, help=f"{about_out} (default: a new one beside {beside})"
    )
    parser.add_argument("--traceback", action="store_true", help="show where an error arose")


def _add_reading(parser: ArgumentParser, file: str) -> Any:
    group = parser.add_argument_group("reading files (seldom needed)")
    group.add_argument("--sheet", metavar="NAME", help=f"the sheet, if {file} is a workbook")
    group.add_argument("--encoding", metavar="NAME", help=f"{file}'s encoding, such as cp1252")
    group.add_argument(
        "--no-merge-labels",
        dest="merge_labels",
        action="store_false",
        help="keep apart labels that differ only in case or spaces",
    )
    return group


def _add_tag_separator(group: Any) -> None:
    _add_choice(
        group,
        "tag-separator",
        'what stands between several tags in one cell (default: " | ")',
        without="read each cell as one label",
        metavar="MARK",
    )


def _add_choice(
    group: Any, name: str, about: str, without: str | None = None, **settings: Any
) -> None:
    """``--name VALUE``, and ``--no-name`` if it can be done ``without``."""
    hint = f" (--no-{name}: ignore them)" * (without == "")
    option = group.add_argument(f"--{name}", help=about + hint, **{"metavar": "COLUMN"} | settings)
    if without is not None:
        group.add_argument(
            f"--no-{name}",
            dest=option.dest,
            action="store_const",
            const=False,
            help=without or SUPPRESS,
        )


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _mark(text: str) -> str:
    return text.replace(r"\t", "\t")


def _number_or_name(text: str) -> float | str:
    return float(text) if text.replace(".", "", 1).isdecimal() else text


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (share := float(text.removesuffix("%")) / (100 if "%" in text else 1)) <= 1:
            return share
    raise ArgumentTypeError(f"{text!r} is not a share from 0 to 1, such as 0.8 or 80%")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)
