"""Models that are downloaded in part, elsewhere or by commit. The hub is a server of our own."""

import shutil
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from outages import OUTAGES, failing_hub, hub_at, restart
from toys import serving
from xxhash import xxh3_128

from semgraph import SentenceEmbedder, load, save
from semgraph.cli import main
from semgraph.text.backends import _hub, _models
from semgraph.text.backends._folders import digest_folder, had_digest

MINILM, OTHER = "sentence-transformers/all-MiniLM-L6-v2", "someone/other"
TEXTS = ["What is a gene?"]
#: What ``AutoTokenizer`` and ``AutoModel`` download.
TRANSFORMERS_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


@pytest.fixture(scope="module")
def real():
    embedder = SentenceEmbedder().fit(TEXTS)
    restart()
    vectors = embedder.transform(TEXTS)
    folder = _hub.fetch(MINILM, embedder.revision_, "modules.json").parent
    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    return SimpleNamespace(vectors=vectors, commit=embedder.revision_, folder=folder, files=files)


@pytest.fixture
def hub(real, tmp_path):
    """An empty cache, and a hub that has MiniLM's ``files`` under any name while it ``is_up``."""
    state = SimpleNamespace(is_up=True, files=real.files, asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            state.asked.append(self.path)
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            if not state.is_up or name not in state.files:
                return self.send_error(404 if state.is_up else 403)
            self.send_response(200)
            self.send_header("X-Repo-Commit", real.commit)
            self.send_header("ETag", xxh3_128(name.encode()).hexdigest())
            self.send_header("Content-Length", str((real.folder / name).stat().st_size))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write((real.folder / name).read_bytes())
            return None

        do_GET = do_HEAD

        def log_message(self, *arguments):
            pass

    def download(repository, files, cache=tmp_path / "hub", by_commit=False):
        folder = cache / f"models--{repository.replace('/', '--')}"
        for name in files:
            (copy := folder / "snapshots" / real.commit / name).parent.mkdir(
                parents=True, exist_ok=True
            )
            shutil.copyfile(real.folder / name, copy)
        if not by_commit:
            (folder / "refs").mkdir()
            (folder / "refs" / "main").write_text(real.commit)

    state.download = download
    with serving(Handler) as url, hub_at(url, tmp_path / "hub"):
        yield state


@pytest.mark.parametrize("model", [MINILM, OTHER])
def test_a_partly_cached_model_is_refused_offline_and_completed_online(model, hub, real):
    hub.download(model, TRANSFORMERS_FILES)
    hub.is_up = False
    with pytest.raises(ValueError, match=r"incomplete, since modules\.json"):
        SentenceEmbedder(model).fit_transform(TEXTS)
    hub.is_up = True
    np.testing.assert_allclose(SentenceEmbedder(model).transform(TEXTS), real.vectors, atol=1e-5)


@pytest.mark.parametrize("missing", ["sentence_bert_config.json", "1_Pooling/config.json"])
def test_no_setting_is_guessed(missing, hub, real):
    hub.download(OTHER, set(real.files) - {missing})
    hub.is_up = False
    with pytest.raises(ValueError, match=f"incomplete, since {missing}"):
        SentenceEmbedder(OTHER).fit_transform(TEXTS)


def test_a_model_that_has_no_modules_works_offline_after_one_use(hub, real):
    hub.files = TRANSFORMERS_FILES
    hub.download(OTHER, TRANSFORMERS_FILES)
    SentenceEmbedder(OTHER).fit(TEXTS)
    restart()
    hub.is_up = False
    assert np.linalg.norm(SentenceEmbedder(OTHER).fit_transform(TEXTS)) > 2


@pytest.mark.parametrize("model", [MINILM, OTHER])
@pytest.mark.parametrize("by_commit", [False, True])
def test_a_copy_in_sentence_transformers_home_needs_no_request(
    model, by_commit, hub, real, tmp_path, monkeypatch
):
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path / "models"))
    hub.download(model, real.files, tmp_path / "models", by_commit)
    hub.is_up = False
    embedder = SentenceEmbedder(model).fit(TEXTS)
    np.testing.assert_allclose(embedder.transform(TEXTS), real.vectors, atol=1e-5)
    assert embedder.revision_ == real.commit
    assert not [path for path in hub.asked if "/resolve/" in path]


def test_a_model_that_was_never_downloaded_is_named(hub):
    hub.is_up = False
    with pytest.raises(ValueError, match="model='never/downloaded' could not be loaded"):
        SentenceEmbedder("never/downloaded").fit(TEXTS)


@pytest.mark.parametrize("outage", ["offline", *OUTAGES])
def test_tag_says_in_one_line_that_the_model_cannot_be_had(outage, tmp_path, capsys, caplog):
    (tmp_path / "bank.csv").write_text("text\nWhat is a gene?\nWho won?\nWhy is the sea salty?\n")
    with failing_hub(outage, tmp_path / "hub"):
        assert main(["tag", str(tmp_path / "bank.csv"), "--no-cache"]) == 1
    (line,) = [line for line in capsys.readouterr().err.splitlines() if not line.endswith("...")]
    assert line.startswith(f"error: model='{MINILM}' could not be loaded")
    assert outage in line or not outage.isdigit()
    assert not caplog.records


@pytest.mark.parametrize("outage", ["offline", *OUTAGES])
@pytest.mark.parametrize("model", [MINILM, OTHER])
def test_a_download_that_stopped_at_the_weights_is_an_error(outage, model, hub, real, tmp_path):
    hub.download(model, set(real.files) - {"model.safetensors"})
    with failing_hub(outage, tmp_path / "hub"), pytest.raises(ValueError, match="not be loaded"):
        SentenceEmbedder(model).fit_transform(TEXTS)


def test_a_hub_that_has_lost_a_model_does_not_make_it_another(hub, real):
    hub.download(MINILM, TRANSFORMERS_FILES)
    hub.files = []
    with pytest.raises(ValueError, match="error 404"):
        SentenceEmbedder().fit_transform(TEXTS)
    hub.files = real.files
    np.testing.assert_allclose(SentenceEmbedder().transform(TEXTS), real.vectors, atol=1e-5)


def test_damaged_weights_are_the_same_error(hub, real, tmp_path):
    hub.download(MINILM, real.files)
    next((tmp_path / "hub").rglob("model.safetensors")).write_bytes(b"cut")
    with pytest.raises(ValueError, match="could not be loaded"):
        SentenceEmbedder().fit_transform(TEXTS)


def test_a_first_use_draws_no_bar_on_a_file(hub, real, capsys):
    np.testing.assert_allclose(SentenceEmbedder(OTHER).transform(TEXTS), real.vectors, atol=1e-5)
    assert "%|" not in capsys.readouterr().err


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def test_a_folders_digest_is_the_same_on_every_system(tmp_path):
    files = {"README.md": b"a\n", "config.json": b"{\n}", "1_P/é.bin": b"\r\n"}
    windows = files | {"README.md": b"a\r\n", "config.json": b"{\r\n}", "1_P/Thumbs.db": b"x"}
    mac = {name.replace("é", "e\u0301"): content for name, content in files.items()}
    copies = [files, windows, mac | {"1_P/.DS_Store": b"x"}, files | {"1_P/é.bin": b"\n"}]
    *same, other = (digest_folder(write_folder(tmp_path / str(i), c)) for i, c in enumerate(copies))
    assert len(set(same)) == 1
    assert other not in same


@pytest.mark.parametrize("order", [str, str.lower], ids=["posix", "windows"])
def test_a_digest_of_an_earlier_release_still_matches(order, tmp_path):
    files = {"README.md": b"a\r\n", "config.json": b"{}"}
    parts = (name.encode() + xxh3_128(files[name]).digest() for name in sorted(files, key=order))
    digest = xxh3_128(b"".join(parts)).hexdigest()
    pinned = _models.PinnedModel(str(write_folder(tmp_path, files)), None, digest)
    assert pinned.locate().is_folder
    assert not had_digest(write_folder(tmp_path, {"config.json": b"[]"}), digest)


def test_a_saved_embedder_keeps_to_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = write_folder(Path("minilm"), {"config.json": b"{}"})
    save(SentenceEmbedder(folder).fit(TEXTS), "saved")
    (folder / "config.json").write_bytes(b"{ }")
    with pytest.raises(ValueError, match="changed since fit"):
        load("saved").transform(TEXTS)
