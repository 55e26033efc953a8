"""Building from an edited copy of the sources."""

import nbformat
import pytest
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell

from lib.builder.book import copy_sources
from lib.builder.notebooks import select_parts
from lib.errors import InputError
from lib.paths import MOCK_STUDY, SOURCES

pytestmark = pytest.mark.xdist_group("editing")


def write_chapter(path, *code):
    notebook = nbformat.read(SOURCES / "notebooks/08_uan.ipynb", as_version=4)
    parameters = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    start = "from lib.report.chapter import Chapter\nchapter = Chapter(study, profile, out=out)"
    notebook.cells = [new_markdown_cell("# Mine"), *parameters, *map(new_code_cell, [start, *code])]
    nbformat.write(notebook, path)
    return path


def test_a_failing_cell_is_named_and_nothing_is_published(run, tmp_path):
    copy_sources(tmp_path)
    write_chapter(tmp_path / "notebooks/13_mine.ipynb", "chapter.say('fine')", "1 / 0")
    toc = {"root": "book/intro", "parts": [{"chapters": [{"file": "notebooks/13_mine"}]}]}
    (tmp_path / "_toc.yml").write_text(yaml.safe_dump(toc))
    out = tmp_path / "out {new}"
    done = run("riskbook", "build", "--source", tmp_path, "--out", out, status=1)
    assert "Chapter 13_mine, cell 5: ZeroDivisionError" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (out / "html").exists()
    with pytest.raises(InputError, match="exists already"):
        copy_sources(tmp_path)


def test_parts_that_a_study_lacks_are_dropped_by_a_build_and_skipped_by_papermill(run, tmp_path):
    cells = ['chapter.needs("notes")', "1 / 0", 'chapter.needs("registry")', "print(6 * 7)"]
    path = write_chapter(tmp_path / "mine.ipynb", *cells)
    assert [cell.source for cell in select_parts(path, {"registry"}).cells[3:]] == cells[3:]
    assert select_parts(path, set()) is None
    study = yaml.safe_load(MOCK_STUDY.read_bytes())
    del study["notes"]
    (tmp_path / "study.yml").write_text(yaml.safe_dump(study))
    run("papermill", path, tmp_path / "out.ipynb", "-p", "study", tmp_path / "study.yml")
    assert nbformat.read(tmp_path / "out.ipynb", as_version=4).cells[-1].outputs[0].text == "42\n"
