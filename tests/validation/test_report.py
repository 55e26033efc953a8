import re

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from lib.builder.validate import validate_model
from lib.errors import InputError


@pytest.fixture(scope="module")
def report(model_dir, cohort, tmp_path_factory):
    """Of a model whose own study was public, on a table that must be taken as private."""
    folder, table = tmp_path_factory.mktemp("report"), cohort(907, 1, intercept=-0.8, older=8)
    table["leak"] = (table.index < 9).astype(int)
    table.loc[:2, "operation"] = "Zyxoplasty"
    table.to_csv(folder / "secret-name.csv", index=False)
    (folder / "out").mkdir()
    (folder / "out" / "mine.txt").write_text("kept")
    options = {"out": folder / "out", "recalibrate": folder / "new", "tell": print}
    validate_model(model_dir, folder / "secret-name.csv", **options)
    return folder


@pytest.fixture(scope="module")
def page(report):
    return BeautifulSoup((report / "out/html/index.html").read_bytes(), "html.parser")


def test_the_report_has_each_part_and_its_answer(report, page):
    for name in ("curves-1", "score-gaps", "score-curves-1", "subgroups", "drift", "recalibration"):
        assert page.find(id=name), name
    assert "Age (years)" in page.find(id="shifted").text
    assert "Level of the risks: too high" in page.select_one(".finding").text
    assert (report / "out" / "mine.txt").read_text() == "kept"


def test_the_page_needs_no_other_file_and_its_links_work(report, page):
    assert {each["src"][:5] for each in page.select("[src]")} == {"data:"}
    assert not page.select("script, link")
    for link in (each["href"] for each in page.select("[href]")):
        assert page.find(id=link[1:]) if link[0] == "#" else (report / "out/html" / link).is_file()


def test_users_text_stays_text(page):
    assert "Death <b>$x$</b>" in page.text and "Invented <i>unit</i>" in page.text
    assert not page.select("b, i")


def test_no_id_path_rare_value_or_small_count_is_written(report, page):
    files = [p for name in ("out", "new") for p in (report / name).rglob("*") if p.is_file()]
    for path in [path for path in files if path.suffix != ".png"]:
        text = re.sub(r'base64,[^"]+', "", path.read_text("latin-1"))
        assert not re.search(rf"OP1x|MRN1x|Zyxo|secret-name|{re.escape(str(report.parent))}", text)
    assert not list((report / "out").rglob("*.pickle"))
    shown = " ".join(each.text for each in page.select(".riskbook"))
    assert "rows with no risk: <11" in shown and "Valve leak: too few patients" in shown
    assert not re.search(r"\b90[47]\b(?<!\.90[47])", shown)
    rare = [p for p in (report / "out/tables").iterdir() if "leak" in p.read_text("utf-8")]
    assert [pd.read_csv(p, index_col=0).loc["Valve leak", "Events"] for p in rare] == ["<11"]


@pytest.mark.parametrize("name", ["html/index.html", "run.json"])
def test_other_files_are_never_replaced(validated, cohort, tmp_path, name):
    (tmp_path / "html").mkdir()
    (tmp_path / name).write_text("kept")
    with pytest.raises(InputError, match="another --out"):
        validated(cohort(100, 1), out=tmp_path)
    assert (tmp_path / name).read_text() == "kept"


def test_a_table_too_small_to_show_still_gets_a_report(validated, cohort, tmp_path):
    validated(cohort(12, 1), out=tmp_path)
    page = BeautifulSoup((tmp_path / "html/index.html").read_bytes(), "html.parser")
    assert "too few patients" in page.select_one(".finding").text and not page.select("figure")
