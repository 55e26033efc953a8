"""A smoke build of the whole mock book."""

import json
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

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
    named = re.findall(r"`([\w-]+\.(?:csv|png))`", (SOURCES / "book/paper-map.md").read_text())
    written = {path.name for folder in ("tables", "figures") for path in (out / folder).iterdir()}
    assert len(named) > 20
    assert set(named) <= written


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
        assert table.read_text() == (out / "tables" / table.name).read_text()
