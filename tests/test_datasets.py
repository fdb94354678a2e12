import json
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler
from pickle import UnpicklingError

import pandas as pd
import pytest
import torch
from outages import OUTAGES, failing_server
from toys import serving

from semgraph import datasets
from semgraph.datasets import _fetch


def chapter(book, text):
    question = {"question_text": text, "question_choices": ["yes", "no"]}
    return {
        "bname": book,
        "chapter": 1,
        "questions": [{"question": question, "answer": {"ans_choice": 0}}],
    }


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A folder of imitations of the real files, with their checksums in force."""
    folder = tmp_path / "mirror"
    (folder / "law").mkdir(parents=True)
    torch.save(torch.tensor([[0, 2, 1], [1, 4, -1]]), folder / "law" / "edge_index.pt")
    torch.save(torch.eye(3), folder / "law" / "glove_300d.pt")
    for split, chapters in {
        "train": [chapter("microbiology", "Is a virus alive?"), chapter("u.s._history", "When?")],
        "valid": [chapter("business_ethics", "Is it fair?")],
    }.items():
        (folder / f"qg_{split}_v0.json").write_text(json.dumps(chapters))
    sums = {
        p.relative_to(folder).as_posix(): sha256(p.read_bytes()).hexdigest()
        for p in folder.rglob("*.*")
    }
    assert set(sums) <= set(_fetch._checksums())
    monkeypatch.setattr(_fetch, "_checksums", lambda: sums)
    return folder


def test_downloads_are_read_and_kept(mirror, tmp_path):
    with serving(partial(SimpleHTTPRequestHandler, directory=mirror)) as url:
        course = datasets.fetch_peerwise("law", source=url, data_home=tmp_path)
        questions = datasets.fetch_eduqg(source=url, data_home=tmp_path)
    assert course.data.to_numpy().tolist() == [[0, 0], [1, 2]]
    assert (course.target.tolist(), course.activities.shape) == ([1, 0], (3, 3))
    assert questions.frame["split"].tolist() == ["train", "train", "valid"]
    assert questions.target.str[:4].tolist() == ["Biol", "Hist", "Busi"]
    for source in (url, mirror):  # the server is gone by now
        again = datasets.fetch_eduqg(source=source, data_home=tmp_path)
        pd.testing.assert_frame_equal(again.frame, questions.frame)


def test_a_changed_download_is_refused_and_not_kept(mirror, tmp_path):
    (mirror / "qg_train_v0.json").write_text("[]")
    with (
        serving(partial(SimpleHTTPRequestHandler, directory=mirror)) as url,
        pytest.raises(OSError, match="checksum"),
    ):
        datasets.fetch_eduqg(source=url, data_home=tmp_path)
    assert not list((tmp_path / "semgraph" / "eduqg").iterdir())


@pytest.mark.filterwarnings("ignore:Retry downloading")
@pytest.mark.parametrize("outage", OUTAGES)
@pytest.mark.parametrize("fetch", [datasets.fetch_eduqg, datasets.fetch_peerwise])
def test_a_failed_download_is_one_plain_error(outage, fetch, tmp_path):
    with failing_server(outage) as url, pytest.raises(OSError, match=r"not be fetched: [^<]*$"):
        fetch(source=url, data_home=tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_only_tensors_are_loaded(mirror):
    torch.save(pd.Timestamp(0), mirror / "law" / "edge_index.pt")
    with pytest.raises(UnpicklingError):
        datasets.fetch_peerwise("law", source=mirror)


def test_simulations_are_seeded():
    first, second, other = (datasets.make_student_log(random_state=seed).log for seed in (1, 1, 2))
    assert first.equals(second)
    assert not first.equals(other)
    assert datasets.load_questions().data.is_unique
