"""A book and a model from a hospital's files must not give away any one patient."""

import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup

from lib.paths import MOCK_STUDY
from lib.saved.fit import fit_model

pytestmark = pytest.mark.xdist_group("private-book")

SECRETS = ["zebedee", "quillfeather", "8675309", "xanthopterin", "op_zz", "mrn_zz"]
SECRETS += ["okonkwo", "haverstock"]  # staff, who are named for many patients
COMMON = "commonplace"
ODD_COLUMN, FORMULA = "<script>alert(1)</script> *age* $x^$", '=HYPERLINK("x")'


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    notes = pd.read_csv(MOCK_STUDY.parent / "notes.csv.gz").head(150)
    registry = pd.read_csv(MOCK_STUDY.parent / "registry.csv.gz", index_col="operation_id")
    registry = registry.loc[notes["operation_id"]].reset_index()
    event = notes["morbidity_or_death"]
    few = event.index[event == 1][:8]
    table = pd.DataFrame(
        {
            "id": [f"op_zz{i}" for i in range(150)],
            "mrn": [f"mrn_zz{i}" for i in range(150)],
            "event": event,
            ODD_COLUMN: registry["age"],
            FORMULA: registry["bmi"],
            "score": registry["creatinine"].where(registry.index % 5 > 0),
            "ward": ["north", "south"] * 75,
            "note": notes["note"].str[:600] + f" {COMMON} {ODD_COLUMN}",
        }
    )
    # Repeated, and only in events: what a model would most like to learn.
    table.loc[few, "note"] += " Mr Zebedee Quillfeather, record 8675309, BUN 88.0 (H)." * 9
    table.loc[(event == 1) & (table.index % 3 > 0) | (table.index % 4 == 0), "note"] += (
        " Seen by Dr Okonkwo. Surgeon: Okonkwo, with Haverstock."
    )
    table.loc[few, "ward"] = "Xanthopterin"
    table.loc[few[0], "titre"] = 8675309
    table.to_csv(folder / "export.csv", index=False)
    section = {"path": "export.csv", "id": "id", "patient": "mrn", "subgroups": ["ward"]}
    keys = {
        "title": f"Ours {ODD_COLUMN}",
        "names": ["Haverstock"],
        "registry": section | {"outcomes": ["event"], "exclude": ["note"], "score": "score"},
        "notes": section | {"outcome": "event", "text": "note"},
    }
    (folder / "study.yml").write_text(yaml.safe_dump(keys))
    return folder / "study.yml"


@pytest.fixture(scope="module")
def out(run, study):
    out = study.parent / "out {x} [1] é"
    run("riskbook", "build", study, "--profile", "smoke", "--jobs", "1", "--out", out)
    return out


def everything_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return b" ".join(path.read_bytes() for path in files).lower()


def test_no_name_id_or_rare_category_is_anywhere_in_the_output(out):
    found = everything_in(out)
    assert b"north" in everything_in(out / "tables")
    assert [secret for secret in SECRETS if secret.encode() in found] == []


def test_the_book_opens_with_the_studys_own_question(out):
    assert "00_in_brief.html" in (out / "html/index.html").read_text("utf-8")
    page = BeautifulSoup((out / "html/notebooks/00_in_brief.html").read_bytes(), "html.parser")
    assert "does that beat score?" in page.select_one(".riskbook strong").text


def test_column_names_stay_text_in_pages_and_tables(out):
    shown = ""
    for path in out.glob("html/[bn]*/*.html"):
        page = BeautifulSoup(path.read_bytes(), "html.parser")
        assert not [script for script in page.select("script") if "alert(1)" in script.text]
        shown += page.select_one("article").text
    assert ODD_COLUMN in shown
    tables = [pd.read_csv(p, header=None, dtype=str) for p in out.glob("tables/*.csv")]
    cells = pd.concat([table.stack() for table in tables]).dropna()
    assert cells.str.contains("HYPERLINK").any()
    assert not cells.str.startswith("=").any()


@pytest.mark.parametrize("name", ["combined", "textcnn-basic", "tfidf-lr"])
def test_a_saved_model_holds_common_words_and_no_secret(study, tmp_path, name):
    epochs = None if name == "tfidf-lr" else 1
    fit_model(study, tmp_path / "model", name, epochs)
    found = everything_in(tmp_path / "model")
    assert COMMON.encode() in found
    assert [secret for secret in SECRETS if secret.encode() in found] == []
