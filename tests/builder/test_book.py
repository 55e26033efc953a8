"""A smoke build of the whole mock book."""

import codecs
import io
import json
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

from lib.paths import SOURCES

pytestmark = pytest.mark.xdist_group("mock-book")


@pytest.fixture(scope="module")
def out(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    done = run("riskbook", "build", "--profile", "smoke", "--jobs", "2", cwd=folder)
    index = Path(done.stdout.splitlines()[-1])
    assert index == folder / "build/mock-smoke/html/index.html"
    return index.parents[1]


@pytest.fixture(scope="module")
def pages(out):
    paths = [*out.glob("html/book/*.html"), *out.glob("html/notebooks/*.html")]
    return {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in paths}


def test_every_chapter_is_there_and_answers_on_the_first_page(out, pages):
    chapters = sorted(path.stem for path in SOURCES.glob("notebooks/*.ipynb"))
    links = pages[out / "html/book/intro.html"].select(".findings dt a")
    assert [Path(link["href"]).stem for link in links] == chapters
    record = json.loads((out / "run.json").read_bytes())
    assert [Path(name).name for name in record["seconds"]] == [*chapters, "total"]


def test_every_page_says_what_made_it(pages):
    for page in pages.values():
        banner = page.select_one(".bd-header-announcement").text
        assert all(words in banner for words in ("invented", "smoke", "mean nothing"))


def test_links_and_images_exist_and_nothing_is_loaded_from_outside(pages):
    for path, page in pages.items():
        assert not page.select("span.xref.myst"), f"{path.name} has an unresolved link"
        for tag in page.select("[href], [src]"):
            address = urlsplit(tag.get("href") or tag.get("src") or "")
            if address.netloc:
                assert tag.name == "a", f"{path.name} loads {address.netloc}"
            elif address.scheme != "data":
                target = (path.parent / unquote(address.path)).resolve() if address.path else path
                assert target.exists(), f"{path.name} links to {address.path}"
                if address.fragment and target in pages and tag.find_parent("article"):
                    assert pages[target].find(id=address.fragment), f"{path.name}: {address}"


def test_pages_show_no_raw_output_or_local_path(out, pages):
    for path, page in pages.items():
        assert not page.select(".output.stream, .output.stderr, .output.text_plain"), path.name
        assert not re.search(r"\bnan\b", " ".join(each.text for each in page.select(".riskbook")))
        assert not any(str(place) in str(page) for place in (SOURCES, out)), path.name


def test_the_paper_map_names_exports_that_exist(out):
    named = re.findall(
        r"`([\w-]+\.(?:csv|png))`", (SOURCES / "book/paper-map.md").read_text("utf-8")
    )
    written = {path.name for folder in ("tables", "figures") for path in (out / folder).iterdir()}
    assert len(named) > 20
    assert set(named) <= written


def test_each_claim_and_item_of_the_papers_links_to_a_table_or_figure(out, pages):
    claims = pages[out / "html/book/intro.html"].select(".claims td a")
    items = pages[out / "html/book/paper-map.html"].select("td a[href*=notebooks]")
    assert len(claims) >= 8
    for link in [*claims, *items]:
        address = urlsplit(link["href"])
        page = pages[(out / "html/book" / address.path).resolve()]
        (target,) = page.find_all(id=address.fragment)
        assert target.select_one("table, img"), link


def test_every_table_figure_and_chapter_has_its_downloads(out, pages):
    for path, page in pages.items():
        if path.parent.name == "notebooks":
            kinds = Counter(Path(link["href"]).suffix for link in page.select(".files a"))
            tables, figures = (len(page.select(f".riskbook {tag}")) for tag in ("table", "figure"))
            assert kinds == Counter({".ipynb": 1, ".csv": tables, ".svg": figures, ".png": figures})
    for path in out.glob("html/figures/*.png"):
        with Image.open(path) as picture:
            assert round(picture.info["dpi"][0]) == 300
        assert "invented" in path.with_suffix(".svg").read_text("utf-8")


def test_csv_files_hold_numbers_and_not_formatted_text(out):
    for path in out.glob("html/tables/*.csv"):
        assert path.read_bytes().startswith(codecs.BOM_UTF8)
        cells = pd.read_csv(path, dtype=str).stack().dropna()
        assert not cells.str.fullmatch(r"'?[-+\d.,]+ \([-+]?\d.*\)").any(), path.name


def test_the_brief_and_the_chapters_give_the_same_figures_and_verdicts(out):
    def table(name, *index):
        return pd.read_csv(out / f"tables/{name}.csv", index_col=list(index))

    brief = table("brief-answer", "Cohort", "Outcome")
    brief = brief.rename(columns={"Level of risks": "Level", "Spread of risks": "Spread"})
    for name, columns in {"auc": ["AUC"], "calibration": ["Level", "Spread"]}.items():
        clinical = table(f"clinical-{name}", "Model", "Cohort", "Outcome").loc["Registry blend"]
        pd.testing.assert_frame_equal(clinical[columns], brief[columns])
    better = table("better-registry-performance", "Model", "Cohort").loc["Registry blend", "AUC"]
    assert better.to_dict() == brief["AUC"].groupby("Cohort").first().to_dict()


def test_a_pair_of_models_is_judged_by_auc_in_one_chapter_only(out, pages):
    chapters = defaultdict(set)
    for path, page in pages.items():
        for link in page.select(".files a[href$='.csv']"):
            table = pd.read_csv(path.parent / link["href"])
            if {"First", "Second", "Verdict"} <= {*table} and "auc" in link["href"]:
                for pair in table[["First", "Second"]].to_numpy():
                    chapters[frozenset(pair)].add(path.stem)
    assert len(chapters) > 20
    assert {len(each) for each in chapters.values()} == {1}


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


def test_a_link_opens_a_collapsed_table(out, tab):
    page = out / "html/notebooks/11_better_models.html"
    tab.goto(f"{page.as_uri()}#better-registry-outcomes")
    expect(tab.locator("#better-registry-outcomes table")).to_be_in_viewport()


def test_every_printed_sheet_says_whose_data_these_are_and_collapsed_tables_print(out, tab):
    tab.goto((out / "html/notebooks/11_better_models.html").as_uri())
    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(tab.pdf())).pages]
    assert len(sheets) > 2
    assert all("Every patient is invented" in " ".join(sheet.split()) for sheet in sheets)
    assert "Reintubation" in "".join(sheets).split("The other outcomes")[1].split("The weight")[0]


@pytest.mark.parametrize(("words", "chapter"), [("Table 6", "06_shap_n"), ("t-SNE", "08_uan")])
def test_a_search_finds_the_right_chapter_first(out, tab, words, chapter):
    tab.goto(f"{(out / 'html/search.html').as_uri()}?q={words}")
    assert chapter in tab.locator("ul.search a").first.get_attribute("href")


def test_a_notebook_alone_and_from_an_empty_cache_gives_the_books_tables(
    run, out, tmp_path, empty_cache
):
    parameters = {
        "study": SOURCES / "data_mock/study.yml",
        "profile": "smoke",
        "out": tmp_path,
        "jobs": "1",
    }
    options = [part for name, value in parameters.items() for part in ("-p", name, value)]
    run("papermill", SOURCES / "notebooks/08_uan.ipynb", tmp_path / "out.ipynb", *options)
    tables = list(tmp_path.glob("tables/*.csv"))
    assert tables
    for table in tables:
        assert table.read_text("utf-8") == (out / "tables" / table.name).read_text("utf-8")
