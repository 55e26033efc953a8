import zipfile
from pathlib import Path

import openpyxl
import pytest

from lib.data.read import read_table
from lib.errors import InputError

ROWS = [["id", "site", "age"], [1, "A", 60], [2, None, 70], [3, "B", 80]]
FILLED = [["1", "A", "60"], ["2", "A", "70"], ["3", "B", "80"]]


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    return book


@pytest.fixture
def read(book, tmp_path):
    def read(expect=("id", "age")):
        book.save(tmp_path / "t.xlsx")
        return read_table(tmp_path / "t.xlsx", expect)

    return read


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_never_read(book, read, state):
    old = book.create_sheet("old", 0)
    old.append(["id", "age", "death"])
    old.append([9, 99, 1])
    old.sheet_state, book.active = state, 1
    assert read(["id", "age", "death"]).ids("id").tolist() == ["1", "2", "3"]
    with pytest.raises(InputError, match="hidden sheets are not read: 'old'"):
        read(["death"])


def test_hidden_rows_are_kept_and_listed(book, read):
    for row in (3, 9):
        book.active.row_dimensions[row].hidden = True
    assert (len(read()), read().hidden_rows) == (3, [3])


def test_a_merged_cell_fills_its_area(book, read):
    book.active.merge_cells("B2:B3")
    assert read().cells.to_numpy().tolist() == FILLED


@pytest.mark.parametrize("expect", [(), ("id",)])
def test_a_merged_title_and_a_header_of_two_rows(book, read, expect):
    sheet = book.active
    sheet.insert_rows(1, 2)
    sheet["A1"], sheet["A2"], sheet["B2"] = "Export", "id", "Before surgery"
    for area in ("A1:C1", "A2:A3", "B2:C2", "B4:B5"):
        sheet.merge_cells(area)
    cells = read(expect).cells
    assert cells.to_dict("split") == {"index": [4, 5, 6], "columns": ROWS[0], "data": FILLED}


def test_a_table_that_starts_away_from_the_corner(book, read):
    book.active.move_range("A1:C4", rows=3, cols=2)
    book.active.merge_cells("D5:D6")
    assert read().cells.to_dict("split") == {"index": [5, 6, 7], "columns": ROWS[0], "data": FILLED}


@pytest.mark.parametrize("cell", ["XFD1048576", "ZZ500000"])
def test_a_stray_cell_is_named_but_far_formatting_is_harmless(book, read, cell):
    book.active[cell].number_format = "0.0"
    assert len(read()) == 3
    book.active[cell] = "x"
    with pytest.raises(InputError, match=f"limit.*row {book.active[cell].row:,} .*stray cell"):
        read()


def test_xls():
    table = read_table(Path(__file__).parent / "cases/hidden_and_merged.xls")
    assert (table.cells.to_numpy().tolist(), table.hidden_rows) == (FILLED, [4])


def test_ods(tmp_path):
    def cell(text, more=""):
        kind = 'office:value-type="string"'
        return f"<table:table-cell {kind} {more}><text:p>{text}</text:p></table:table-cell>"

    rows = [
        ("", cell("id") + cell("site")),
        ('table:number-rows-repeated="2"', "<table:table-cell/>"),
        ("", cell(1) + cell("A", 'table:number-rows-spanned="2"')),
        ('table:visibility="filter"', cell(2) + "<table:covered-table-cell/>"),
    ]
    body = "".join(f"<table:table-row {how}>{cells}</table:table-row>" for how, cells in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><table:table table:name="a">{body}</table:table>'
            "</office:document-content>",
        )
    table = read_table(tmp_path / "t.ods")
    assert (table.cells.to_numpy().tolist(), table.hidden_rows) == ([["1", "A"], ["2", "A"]], [5])
