"""The papers' data sets, downloaded once and checked."""

import json
from http.client import HTTPException
from os import PathLike
from pathlib import Path

import pandas as pd
from sklearn.datasets import fetch_file, get_data_home
from sklearn.utils import Bunch

from semgraph._core.downloads import UnavailableError, plain_cause
from semgraph._core.extras import require
from semgraph._core.parameters import check_option

_GITHUB = "https://raw.githubusercontent.com"
_PEERWISE = f"{_GITHUB}/swan387/Student-Performance-Prediction/5526a512cdeb1a88ce3c100cff97d85ae5032978/datasets"  # noqa: E501
_EDUQG = f"{_GITHUB}/hadifar/question-generation/d253fe84a7fe6401768504ef6ab9eea36359107b/raw_data"
COURSES = ["biology", "law", "cardiff20102", "sydney19351", "sydney23146"]
_SUBJECTS = {
    "Biological And Health Sciences": ["biology", "microbiology", "anatomy_and_physiology"],
    "History And Government": ["u.s._history", "american_government"],
    "Social And Behavioral Sciences": ["psychology", "introduction_to_sociology"],
    "Business And Accounting": [
        "business_ethics",
        "principles_of_accounting,_volume_1:_financial_accounting",
        "principles_of_accounting,_volume_2:_managerial_accounting",
        "business_law_i_essentials",
        "introduction_to_intellectual_property",
    ],
}


def _checksums() -> dict[str, str]:
    return json.loads(Path(__file__).with_name("checksums.json").read_text())


def _obtain(
    name: str, dataset: str, source: str | PathLike[str], data_home: str | PathLike[str] | None
) -> Path:
    """A local folder's file as it is, or a download that has passed its checksum."""
    if not str(source).startswith(("http://", "https://")):
        return Path(source).expanduser() / name
    cached = Path(get_data_home(data_home)) / "semgraph" / dataset / name
    cached.parent.mkdir(parents=True, exist_ok=True)
    url = f"{str(source).rstrip('/')}/{name}"
    checksum = _checksums()[name]
    try:
        return fetch_file(url, cached.parent, cached.name, checksum, n_retries=1)
    except (HTTPException, OSError) as error:
        raise UnavailableError(
            f"{url} could not be fetched: {plain_cause(error)}. If you have a copy, pass its "
            "folder as source."
        ) from error


def fetch_peerwise(
    course: str = "biology",
    *,
    source: str | PathLike[str] = _PEERWISE,
    data_home: str | PathLike[str] | None = None,
) -> Bunch:
    """Load one of the five PeerWise courses of the EduSheaf paper.

    The data is from Ni et al. (2024), who state no licence. It has no question text. The files
    are read as plain tensors, so no code in them is run.

    Parameters
    ----------
    course : {"biology", "law", "cardiff20102", "sydney19351", "sydney23146"}, default="biology"
        Which course.
    source : str or path
        A URL to download from, by default the authors' repository at a fixed commit, or a local
        folder with a subfolder a course. Downloads are checked against their SHA-256 and kept.
    data_home : str or path, default=None
        Where downloads are kept. By default, scikit-learn's data folder.

    Returns
    -------
    course : Bunch
        ``data`` (``student`` and ``activity``), ``target`` (1 for right, 0 for wrong), and
        ``activities`` (a 64-wide keyword vector a question, by id).

    Examples
    --------
    >>> from semgraph.datasets import fetch_peerwise
    >>> fetch_peerwise("sydney19351").data.shape  # doctest: +SKIP
    (24032, 2)
    """
    torch = require("torch")
    check_option("course", course, COURSES)
    edges, vectors = (
        torch.load(
            _obtain(f"{course}/{name}", "peerwise", source, data_home), weights_only=True
        ).numpy()
        for name in ["edge_index.pt", "glove_300d.pt"]
    )
    student, node, sign = edges.T
    return Bunch(
        data=pd.DataFrame({"student": student, "activity": node - student.max() - 1}),
        target=pd.Series((sign > 0).astype(int), name="right"),
        activities=pd.DataFrame(vectors).rename_axis("activity"),
    )


def fetch_eduqg(
    *, source: str | PathLike[str] = _EDUQG, data_home: str | PathLike[str] | None = None
) -> Bunch:
    """Load the EduQG questions, with the four subjects of the semantic-graphs paper.

    EduQG is by Hadifar et al., from OpenStax textbooks. This loader follows a description of
    its files, and has been tested on imitations of them, never against the real host.

    Parameters
    ----------
    source : str or path
        A URL to download from, by default the authors' repository at a fixed commit, or a local
        folder with ``qg_train_v0.json`` and ``qg_valid_v0.json``. Downloads are checked against
        their SHA-256 and kept.
    data_home : str or path, default=None
        Where downloads are kept. By default, scikit-learn's data folder.

    Returns
    -------
    questions : Bunch
        ``data`` (texts), ``target`` (subjects), and ``frame``, with the columns ``split``
        (``"train"`` or ``"valid"``), ``book``, ``chapter``, ``subject``, ``text``, ``options``
        and ``answer``.

    Examples
    --------
    >>> from semgraph.datasets import fetch_eduqg
    >>> fetch_eduqg().target.nunique()  # doctest: +SKIP
    4
    """
    subjects = {book: subject for subject, books in _SUBJECTS.items() for book in books}
    frame = pd.DataFrame(
        {
            "split": split,
            "book": chapter["bname"],
            "chapter": chapter["chapter"],
            "subject": subjects.get(chapter["bname"]),
            "text": item["question"]["question_text"],
            "options": item["question"]["question_choices"],
            "answer": item["answer"]["ans_choice"],
        }
        for split in ["train", "valid"]
        for chapter in json.loads(
            _obtain(f"qg_{split}_v0.json", "eduqg", source, data_home).read_bytes()
        )
        for item in chapter["questions"]
    )
    if strangers := set(frame["book"]) - set(subjects):
        raise ValueError(f"These books belong to none of the paper's subjects: {strangers}.")
    return Bunch(data=frame["text"], target=frame["subject"], frame=frame)
