"""No file is lost unless it is exactly as it was written."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest

from semgraph import DataWarning
from semgraph.io import write_file


def page(words):
    return f"<html><p>{words}</p></html>\n".encode()


def archive(words):
    with ZipFile(buffer := BytesIO(), "w") as file:
        file.writestr("part", words)
    return buffer.getvalue()


def listing():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("make", [page, archive])
def test_an_untouched_file_is_replaced(make):
    write_file("out", make("old"))
    write_file("out", make("new"))
    assert list(listing()) == ["out"]
    assert b"new" in listing()["out"]


def test_a_sealed_file_keeps_its_format():
    write_file("zip", archive("words"))
    with ZipFile("zip") as file:
        assert file.read("part") == b"words"
        assert file.comment.startswith(b"<!-- semgraph")
    write_file("page", page("words"))
    assert listing()["page"].endswith(b" --></html>\n")


@pytest.mark.parametrize("make", [page, archive])
@pytest.mark.parametrize(
    "change",
    [
        lambda old: old.replace(b"old", b"odd"),
        lambda old: old + b"\n",
        lambda old: b" " + old,
        lambda old: old + old,
        lambda old: old[:-1],
        lambda old: b"",
    ],
)
def test_any_change_is_kept(make, change):
    write_file("out.x", make("old"))
    Path("out.x").write_bytes(changed := change(listing()["out.x"]))
    with pytest.warns(DataWarning, match="kept as 'out-backup.x'"):
        write_file("out.x", make("new"))
    assert listing()["out-backup.x"] == changed
    assert b"new" in listing()["out.x"]


def test_a_file_without_a_seal_is_kept_unless_it_is_the_same():
    for content in [b"1", b"1"]:
        write_file("out.csv", content)
    for content in [b"2", b"3"]:
        with pytest.warns(DataWarning, match="kept as"):
            write_file("out.csv", content)
    assert listing() == {"out.csv": b"3", "out-backup.csv": b"1", "out-backup-2.csv": b"2"}


def test_links_are_followed_and_never_overwritten():
    Path("far").mkdir()
    Path("far/own.html").write_bytes(b"mine")
    Path("far/own-backup.html").symlink_to("nowhere")
    Path("link.html").symlink_to("far/own.html")
    with pytest.warns(DataWarning, match="own-backup-2.html"):
        write_file("link.html", b"new")
    assert Path("link.html").is_symlink()
    expected = {"link.html": b"new", "far/own.html": b"new", "far/own-backup-2.html": b"mine"}
    assert listing() == expected


def test_a_full_disk_leaves_no_half_file():
    resource = pytest.importorskip("resource")
    Path("out.html").write_bytes(own := b"mine" * 1000)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_file("out.html", page("new" * 1000))
        after_failure = listing()
        with pytest.warns(DataWarning, match="kept as"):  # there is no room for a copy
            write_file("out.html", page("new"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert after_failure == {"out.html": own}
    assert listing()["out-backup.html"] == own
