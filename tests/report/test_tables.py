import numpy as np
import pandas as pd
from bs4 import BeautifulSoup

from lib.report.tables import as_html, as_text, write_csv

TABLE = pd.DataFrame(
    {
        ("Ours", "n"): pd.Series([1200, "<11", 140.25], dtype=object),
        ("Ours", "n %"): [32.61, np.nan, np.nan],
        ("Ours", "n lower"): [np.nan, np.nan, -0.5],
        ("Ours", "n upper"): [np.nan, np.nan, 180],
    }
).set_axis(pd.Index(["Men", "=rare", "µmol/L"], name="Row"))


def test_a_page_joins_a_figure_to_its_companions():
    shown = as_text(TABLE, {"n": "{:,g}"})
    assert shown.to_dict("list") == {
        ("Ours", "n"): ["1,200 (32.6%)", "<11", "140.25 (-0.5 to 180)"]
    }


def test_a_csv_keeps_them_apart_as_numbers_and_opens_in_excel(tmp_path):
    write_csv(TABLE, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text(encoding="utf-8").splitlines() == [
        '\ufeffRow,"Ours, n","Ours, n %","Ours, n lower","Ours, n upper"',
        "Men,1200,32.61,,",
        "'=rare,<11,,,",
        "µmol/L,140.25,,-0.5,180",
    ]


def test_outer_levels_become_headings_and_text_stays_text():
    index = pd.MultiIndex.from_product([["<b>", "B"], ["x"], ["p", "q"]], names=["A", "X", "Row"])
    page = BeautifulSoup(as_html(pd.DataFrame({"<i>": range(4)}, index)), "html.parser")
    rows = [[cell.text for cell in row.children] for row in page.select("tr")]
    assert rows[:5] == [["Row", "<i>"], ["<b> · x"], ["p", "0"], ["q", "1"], ["B · x"]]
