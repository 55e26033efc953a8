import os
import threading
from pathlib import Path

import pytest

from lib.builder.folder import OutputFolder
from lib.errors import InputError


def build(path, files, meanwhile=lambda: None):
    folder = OutputFolder(path)
    with folder.claimed():
        for name, text in files.items():
            (folder.stage / name).parent.mkdir(parents=True, exist_ok=True)
            (folder.stage / name).write_text(text)
        meanwhile()
        folder.publish()


def contents(path):
    files = (p for p in path.rglob("*") if p.is_file() and ".riskbook" not in p.parts)
    return {p.relative_to(path).as_posix(): p.read_text() for p in files}


def test_a_build_removes_its_own_stale_files_and_nobody_elses(tmp_path):
    build(tmp_path, {"html/index.html": "old", "tables/stale.csv": "old"})
    (tmp_path / "tables/mine.csv").write_text("mine")
    build(tmp_path, {"html/index.html": "new"})
    assert contents(tmp_path) == {"html/index.html": "new", "tables/mine.csv": "mine"}


@pytest.mark.parametrize("name", ["run.json", "html/index.html", "tables/a.csv"])
def test_a_users_file_is_never_replaced(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="not written by riskbook"):
        build(tmp_path, dict.fromkeys(["run.json", "html/index.html", "tables/a.csv"], "new"))
    assert contents(tmp_path) == {name: "mine"}


def test_a_failed_build_leaves_the_last_good_book(tmp_path):
    build(tmp_path, {"html/index.html": "good"})
    with pytest.raises(ZeroDivisionError):
        build(tmp_path, {"html/index.html": "bad", "html/extra.html": "bad"}, lambda: 1 / 0)
    assert contents(tmp_path) == {"html/index.html": "good"}
    build(tmp_path, {"html/index.html": "next"})
    assert contents(tmp_path) == {"html/index.html": "next"}


@pytest.mark.parametrize("opened", ["before", "during"])
def test_a_table_that_excel_has_open_leaves_the_last_book_whole(tmp_path, monkeypatch, opened):
    def open_table():
        def as_on_windows(path, target):
            if target.name == "a.csv":
                raise PermissionError(13, "Access is denied")
            os.replace(path, target)  # noqa: PTH105

        for method in ("rename", "replace"):
            monkeypatch.setattr(Path, method, as_on_windows)

    names = ["html/index.html", "tables/a.csv"]
    build(tmp_path, dict.fromkeys(names, "old"))
    if opened == "before":
        open_table()
    meanwhile = open_table if opened == "during" else lambda: pytest.fail("work was wasted")
    with pytest.raises(InputError, match=r"a\.csv is open in another program"):
        build(tmp_path, dict.fromkeys(names, "new"), meanwhile)
    assert contents(tmp_path) == dict.fromkeys(names, "old")


def test_a_second_build_waits_for_the_first(tmp_path):
    second = threading.Thread(target=build, args=(tmp_path, {"html/b.html": "second"}))

    def start_second():
        second.start()
        second.join(0.3)
        assert second.is_alive()

    build(tmp_path, {"html/a.html": "first"}, start_second)
    second.join()
    assert contents(tmp_path) == {"html/b.html": "second"}
