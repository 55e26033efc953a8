"""A rebuild runs only the chapters whose outputs could differ."""

import json
import os
import re

import nbformat
import pytest
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import lib
from lib.builder.book import copy_sources
from lib.builder.reuse import Shelf, code_of, reaches_outside
from lib.data.study import load_study
from lib.paths import SOURCES

pytestmark = pytest.mark.xdist_group("reuse")
START = """from lib.report.chapter import Chapter
chapter = Chapter(study, profile, data_dir, out, jobs, device, scheduler)"""


def chapter_of(*code, prose="# Mine"):
    shipped = nbformat.read(SOURCES / "notebooks/08_uan.ipynb", as_version=4)
    parameters = [cell for cell in shipped.cells if "parameters" in cell.metadata.get("tags", [])]
    cells = [new_markdown_cell(prose), *parameters, *map(new_code_cell, [START, *code])]
    return new_notebook(cells=cells, metadata=shipped.metadata)


@pytest.mark.parametrize("path", sorted(SOURCES.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_the_books_own_chapters_can_be_reused(path):
    assert reaches_outside(nbformat.read(path, as_version=4)) is None


@pytest.mark.parametrize(
    "code",
    [
        "import helpers",
        "import reports_of_ours",
        "from pathlib import Path",
        "from . import helpers",
        "import sqlite3",
        "pd.read_parquet(extra)",
        "from pandas import read_excel as sheet",
        "np.load(weights)",
        "with open(name) as file: pass",
        "from lib.saved import load_model",
        "anything('scores.xlsx')",
        r"anything(r'C:\Users\me\scores')",
        "anything('https://example.org/scores')",
        "study = other",
        "Chapter(other, profile)",
        "pd.Timestamp.now()",
        "%run helpers",
        "!ls",
    ],
)
def test_code_that_may_read_anything_else_is_noticed(code):
    assert reaches_outside(chapter_of(code))


@pytest.fixture
def study(tmp_path):
    rows = [f"{i},{40 + i % 47},{int(i % 3 == 0)}" for i in range(90)]
    (tmp_path / "rows.csv").write_text("\n".join(["id,age,died", *rows]), encoding="utf-8")
    registry = {"path": "rows.csv", "id": "id", "outcomes": ["died"]}
    keys = {"title": "Ours", "registry": registry}
    (tmp_path / "study.yml").write_text(yaml.safe_dump(keys), encoding="utf-8")
    return tmp_path / "study.yml"


def append(path, text):
    path.write_text(path.read_text(encoding="utf-8") + text, encoding="utf-8")


def shelf_for(study, **changes):
    choices = {"study": str(study), "data_dir": "", "profile": "smoke", "device": "cpu"}
    return Shelf(load_study(study), choices | changes)


@pytest.mark.parametrize("change", ["data", "study", "lib", "library", "profile", "code"])
def test_any_change_but_one_of_prose_runs_a_chapter_again(
    study, tmp_path, monkeypatch, empty_cache, change
):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/model.py").touch()
    monkeypatch.setattr(lib, "__file__", str(tmp_path / "lib/__init__.py"))
    monkeypatch.syspath_prepend(tmp_path)
    shelf_for(study).keep("mine", "outputs", code_of(chapter_of("1")))
    assert shelf_for(study).find("mine", code_of(chapter_of("1", prose="# New"))) == "outputs"
    files = {"data": "rows.csv", "study": "study.yml", "lib": "lib/model.py"}
    if change in files:
        append(tmp_path / files[change], "\n")
    if change == "library":
        (tmp_path / "seaborn-99.dist-info").mkdir()
    shelf = shelf_for(study, profile="paper" if change == "profile" else "smoke")
    assert shelf.find("mine", code_of(chapter_of("2" if change == "code" else "1"))) is None


def test_a_chapter_is_not_kept_if_its_data_were_touched_while_it_ran(study, empty_cache):
    shelf = shelf_for(study)
    os.utime(study.with_name("rows.csv"), (0, 0))
    shelf.keep("mine", "outputs")
    assert shelf_for(study).find("mine") is None


def test_a_rebuild_shows_each_edit_and_keeps_the_other_chapters(run, study, tmp_path, empty_cache):
    copy_sources(source := tmp_path / "source")
    names, out = ["notebooks/kept", "notebooks/edited", "notebooks/outside"], tmp_path / "out"
    toc = {"root": "book/references", "parts": [{"chapters": [{"file": n} for n in names]}]}
    (source / "_toc.yml").write_text(yaml.safe_dump(toc | {"format": "jb-book"}), encoding="utf-8")
    table = "chapter.table(chapter.registry.development.data.describe(), '{}', 'Ages.')"

    def build(prose, export):
        nbformat.write(chapter_of(table.format("kept"), prose=prose), source / f"{names[0]}.ipynb")
        nbformat.write(chapter_of(table.format(export)), source / f"{names[1]}.ipynb")
        nbformat.write(chapter_of("import os"), source / f"{names[2]}.ipynb")
        run("riskbook", "build", study, "--source", source, "--out", out)
        return json.loads((out / "run.json").read_bytes())["reused"]

    assert build("# Before", "first") == []
    assert build("# Afterwards", "second") == names[:1]
    page = (out / "html/notebooks/kept.html").read_text(encoding="utf-8")
    assert "Afterwards" in page and "Before" not in page and "Ages." in page
    assert {path.stem for path in out.glob("html/tables/*")} == {"kept", "second"}


def test_a_rebuild_renders_what_a_first_build_would(run, study, tmp_path, empty_cache):
    copy_sources(source := tmp_path / "source")
    pages = ["notebooks/kept", "notebooks/edited", "book/references"]
    toc = {"root": "book/first", "parts": [{"chapters": [{"file": page} for page in pages]}]}
    (source / "_toc.yml").write_text(yaml.safe_dump(toc | {"format": "jb-book"}), encoding="utf-8")
    first = "# First\n\n```{raw} html\n:file: findings.txt\n```\n"
    (source / "book/first.md").write_text(first, encoding="utf-8")
    table = "chapter.table(chapter.registry.development.flow, 'mine', 'Table 6. Ours.')"
    nbformat.write(chapter_of(table), source / "notebooks/kept.ipynb")

    def build(title, answer, status=0):
        edited = chapter_of(f"chapter.answer('{answer}.')", prose=f"# {title}")
        nbformat.write(edited, source / "notebooks/edited.ipynb")
        done = run("riskbook", "build", study, "--source", source, "--out", out, status=status)
        # Sphinx gives a checksum to a link to any static file that is already there.
        html = {p: re.sub(rb"\?v=\w+", b"", p.read_bytes()) for p in out.rglob("*.html")}
        return done.stderr if status else html

    out = tmp_path / "out"
    build("Old title", "Old answer")
    in_two_passes = build("New title", "New answer")
    assert b"New answer" in in_two_passes[out / "html/book/first.html"]
    assert '"table 6"' in (out / "html/searchindex.js").read_text(encoding="utf-8")
    assert in_two_passes == build("New title", "New answer")  # nothing runs, so there is no draft

    append(source / "book/references.md", "\n```{nonsense}\n```\n")
    assert "nonsense" in build("New title", "Third answer", status=1)
