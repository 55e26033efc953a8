"""What Windows and macOS do differently, simulated so that it is tested on any system."""

import ast
import mimetypes
import os
import subprocess
import sys
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from lib.builder.folder import OutputFolder
from lib.errors import InputError
from lib.experiments.cache import Entry
from lib.paths import SOURCES
from lib.saved import folder, load_model
from lib.web.app import make_app

MODEL = SOURCES / "tests/saved/format-1/spline-lr"


@pytest.fixture
def moved_from_private(monkeypatch):
    """The files that would keep a private access list on Windows."""
    private, moved, mkdir = [], [], os.mkdir

    def watched_mkdir(path, mode=0o777):
        mkdir(path, mode)
        if mode == 0o700:
            private.append(Path(path))

    def watched(move):
        def watched_move(source, target):
            move(source, target)
            inside = [any(map(Path(each).is_relative_to, private)) for each in (source, target)]
            if inside == [True, False]:
                moved.append(target)

        return watched_move

    monkeypatch.setattr(os, "mkdir", watched_mkdir)
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    return moved


def test_colleagues_can_open_a_book_and_a_model(tmp_path, moved_from_private):
    book, model = OutputFolder(tmp_path / "book"), load_model(MODEL)
    for _ in ("new", "replaced"):
        with book.claimed():
            (book.stage / "run.json").write_bytes(b"{}")
            book.publish()
        folder.write(tmp_path / "model", model.estimator, model.card)
    assert (book.path / "run.json").read_bytes() == b"{}"
    assert moved_from_private == []


def test_the_calculators_script_is_a_script_whatever_the_registry_says(monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("calculator.js")[0] == "text/plain"
    client = TestClient(make_app({"model": load_model(MODEL)}), base_url="http://127.0.0.1")
    assert client.get("/static/calculator.js").headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize(("system", "threads"), [("darwin", b"1"), ("linux", b"None")])
def test_openmp_has_one_thread_on_a_mac(system, threads):
    code = f"import os, sys; sys.platform = {system!r}; os.environ.pop('OMP_NUM_THREADS')"
    code += "; import lib; print(os.environ.get('OMP_NUM_THREADS'))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == threads


def uses_the_local_code_page(call):
    method, keywords = getattr(call.func, "attr", ""), {each.arg for each in call.keywords}
    given = {each.value for each in call.args if isinstance(each, ast.Constant)}
    if "utf-8" in given or "encoding" in keywords:
        return False
    if method == "open":
        return bool({"r", "w", "a", "x"} & given) or not call.args
    if method in ("run", "Popen", "check_output"):
        return "text" in keywords
    return (method, len(call.args)) in [("read_text", 0), ("write_text", 1)]


def test_no_text_is_read_or_written_in_the_local_code_page():
    """Ruff's rule for this sees only the paths that are made on the same line."""
    places = [
        f"{path}:{node.lineno}"
        for path in [*SOURCES.glob("lib/**/*.py"), SOURCES / "make.py"]
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and uses_the_local_code_page(node)
    ]
    assert places == []


def test_a_fit_that_another_build_is_reading_is_left_as_it_is(empty_cache, monkeypatch):
    def in_use(*_):
        raise PermissionError(13, "Access is denied")

    Entry.of("shared").write({"risks": b"same"})
    monkeypatch.setattr(Path, "replace", in_use)
    Entry.of("shared").write({"risks": b"same"})
    with pytest.raises(InputError, match="cannot be written"):
        Entry.of("new").write({"risks": b"other"})
    assert [path.name for path in empty_cache.iterdir()] == ["shared.zip"]
