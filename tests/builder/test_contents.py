import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from lib.builder.contents import contents
from lib.builder.notebooks import write_download
from lib.errors import InputError
from lib.paths import SOURCES
from lib.workspace import FEATURES


def test_chapters_are_chosen_by_number_or_by_a_word():
    toc, chapters = contents(SOURCES, set(FEATURES), ["12,brief", "1"])
    names = ["notebooks/00_in_brief", "notebooks/01_data", "notebooks/12_clinical_use"]
    listed = [entry["file"] for part in toc["parts"] for entry in part["chapters"]]
    assert list(chapters) == [name for name in listed if "notebooks/" in name] == names
    with pytest.raises(InputError, match=r"'breif'.*00_in_brief"):
        contents(SOURCES, set(FEATURES), ["breif"])


def test_a_downloaded_notebook_has_no_output_or_path_of_its_authors(tmp_path):
    settings = new_code_cell('study = "/secret/study.yml"', metadata={"tags": ["parameters"]})
    shown = new_code_cell("rows", outputs=[new_output("stream", text="secret")])
    nbformat.write(new_notebook(cells=[settings, shown]), tmp_path / "mine.ipynb")
    write_download(tmp_path / "mine.ipynb", tmp_path / "copy.ipynb")
    assert "secret" not in (tmp_path / "copy.ipynb").read_text("utf-8")
    cells = nbformat.read(tmp_path / "copy.ipynb", as_version=4).cells
    assert [cell.source for cell in cells] == ['study = ""', "rows"]
