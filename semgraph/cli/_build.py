"""``semgraph build``."""

from argparse import Namespace
from collections.abc import Iterator

from semgraph import QuestionEmbedder, build_forms
from semgraph._core.files import free_name
from semgraph.cli._inputs import read_labelled_bank, read_results, usable_cache
from semgraph.cli._messages import step
from semgraph.cli._paths import check_folder, check_inputs, check_output
from semgraph.io import read_blueprint, write_questions
from semgraph.report import describe_forms, fit_bank, write_comparison

_PAGE = "forms.html"


def run(options: Namespace) -> Iterator[str]:
    """Write the forms and the page that compares them, and yield the lines to print."""
    source, results = options.bank, options.results or []
    inputs = check_inputs(
        source, options.blueprint, *results, options.key or None, *options.responses or ()
    )
    folder = options.out or free_name(source.with_name(f"{source.stem}-forms"))
    check_folder(folder, "--out")
    paths = {n: folder / f"form-{n}{source.suffix}" for n in range(1, options.n_forms + 1)}
    for path in [*paths.values(), folder / _PAGE] if folder.exists() else ():
        check_output(path, inputs, [path.suffix.lower()])
    if stale := sorted(folder.glob(f"form-{len(paths) + 1}.*")):
        raise ValueError(
            f"{str(stale[0])!r} is from an earlier build, and may share questions with the new "
            "forms. Delete the earlier forms, or give --out another folder."
        )
    about_file = {"encoding": options.encoding, "sheet": options.sheet}
    blueprint = read_blueprint(options.blueprint)
    with step("Reading the bank"):
        bank, notes = read_labelled_bank(options, **about_file)
    embedder, irt = QuestionEmbedder(cache_dir=usable_cache(options)), None
    if results:
        with step("Reading the results and fitting the model"):
            attempts, readings = read_results(
                results, Namespace(**vars(options) | dict.fromkeys(about_file))
            )
            irt = fit_bank(attempts, bank, embedder)
        notes += dict.fromkeys(note for reading in readings for note in reading.notes)
    with step("Choosing the questions"):
        choices = {"require": options.require, "exclude": options.exclude, "embedder": embedder}
        forms = build_forms(
            bank, irt, blueprint, options.n_forms, random_state=options.seed, **choices
        )
    folder.mkdir(exist_ok=True)
    keywords = {"text": options.text, "id": options.id, **about_file}
    with step(f"Writing {folder}"):
        for number, ids in forms.groupby("form")["id"]:
            write_questions(source, paths[number], keep=ids, **keywords)
        write_comparison(forms, folder / _PAGE, bank, irt, title=options.title, notes=notes)
    yield from notes
    yield from describe_forms(forms, irt)
    yield f"Wrote {', '.join(path.name for path in paths.values())} and {_PAGE} in {folder}."
