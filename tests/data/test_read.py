import csv
import datetime
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lib.data.formats import grid, limits
from lib.data.read import read_table
from lib.errors import InputError

HEADER = ["id", "creatinine µmol/L", "note"]
ROWS = [["007", "88", 'Café, "fine";\nno pain'], ["8", "", "None"], ["9", "120", "ok"]]
SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)


def written(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def load(folder, content, name="table.csv", expect=()):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(folder / name, expect)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


SAME = {
    "clean": (written(), [2, 3, 4]),
    "semicolons": (written(delimiter=";"), [2, 3, 4]),
    "tabs": (written(delimiter="\t"), [2, 3, 4]),
    "bars": (written(delimiter="|"), [2, 3, 4]),
    "all quoted, with a BOM": (written(quoting=csv.QUOTE_ALL).encode("utf-8-sig"), [2, 3, 4]),
    "Windows": (written().encode("cp1252"), [2, 3, 4]),
    "UTF-16": (written(delimiter="\t").encode("utf-16"), [2, 3, 4]),
    "old Mac line ends": (written().replace("\r\n", "\r"), [2, 3, 4]),
    "title": ("Cardiac export, March\n\n" + written(), [4, 5, 6]),
    "padded title": ("Export;;\n;;\n" + written(delimiter=";"), [4, 5, 6]),
    "sep line": ("sep=;\n" + written(delimiter=";"), [3, 4, 5]),
    "empty rows": (written([HEADER, [], ROWS[0], [" "], ["", "", ""], *ROWS[1:], []]), [3, 6, 7]),
    "empty columns": (written([["", *row, ""] for row in [HEADER, *ROWS]]), [2, 3, 4]),
    "SQL Server": (written() + "\r\n(3 rows affected)\r\n\r\nCompletion time: 9:00\r\n", [2, 3, 4]),
    "sqlcmd": (written([HEADER, ["--", "---", "----"], *ROWS, ["(3 row(s) affected)"]]), [3, 4, 5]),
    "psql, saved again": (written([HEADER, *ROWS, ["(3 rows)", "", ""]]), [2, 3, 4]),
    "psql": (written([HEADER, ["--+---+--"], *ROWS, ["(3 rows)"]], delimiter="|"), [3, 4, 5]),
    "in German": (written() + "\r\n(3 Zeilen betroffen)\r\n", [2, 3, 4]),
    "Oracle": (written(delimiter=";") + "\n3 rows selected.", [2, 3, 4]),
    "write.csv": (written([["", *HEADER], *([n, *r] for n, r in enumerate(ROWS, 1))]), [2, 3, 4]),
    "a join's two ids": (written([[*row, row[0]] for row in [HEADER, *ROWS]]), [2, 3, 4]),
    "padded": (written().replace(",c", ", c").replace(',"C', ', "C'), [2, 3, 4]),
}


@pytest.mark.parametrize("expect", [(), ("ID", "Note")])
@pytest.mark.parametrize(("content", "numbers"), SAME.values(), ids=SAME)
def test_untidy_text_reads_as_clean_with_its_own_row_numbers(tmp_path, content, numbers, expect):
    cells = load(tmp_path, content, expect=expect).cells
    assert cells.to_dict("split") == {"index": numbers, "columns": HEADER, "data": ROWS}


def test_a_repeated_name_is_refused_only_when_it_is_used(tmp_path):
    table = load(tmp_path, "id,Age,age ,sex\n1,2,3,f\n")
    assert table.cells.columns.tolist() == ["id", "sex"]
    assert "age" in table
    with pytest.raises(InputError, match="columns 2 and 3"):
        table.column("age")


def test_row_numbers_can_still_be_named_and_row_names_are_a_column(tmp_path):
    assert load(tmp_path, ",a\n4,x\n9,y\n").ids("column 1").tolist() == ["4", "9"]
    table = load(tmp_path, "a\tb\nP4\tx\t1\nP9\ty\t2\n", expect=["b"])
    assert table.cells["column 1"].tolist() == ["P4", "P9"]


@pytest.mark.parametrize("mark", " \t,;")
def test_r_leaves_its_row_names_out_of_the_header(tmp_path, mark):
    rows = [HEADER, *([str(number), *row] for number, row in enumerate(ROWS, 1))]
    content = written(rows, delimiter=mark, quoting=csv.QUOTE_ALL)
    cells = load(tmp_path, content, expect=["note"]).cells
    assert (cells.columns.tolist(), cells.to_numpy().tolist()) == (HEADER, ROWS)


@pytest.mark.parametrize("mark", "\t|")
@pytest.mark.parametrize(
    "notes",
    [
        ['"I feel fine', "BUN 20", "Height 5' 10\"", "BUN 44"],
        ['"Fine" he says', "BUN 20"],
        ["BUN 20", '"Never closed'],
    ],
)
def test_quotation_marks_in_an_unquoted_file_are_text(tmp_path, mark, notes):
    content = f"id{mark}text\n" + "".join(f"n{n}{mark}{note}\n" for n, note in enumerate(notes))
    assert load(tmp_path, content, expect=["id", "text"]).text("text").tolist() == notes


@pytest.mark.parametrize("rows", [0, 30_000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["µmol/L", "37°C", "„groß“", "«\xa0opéré\xa0»", "Øre €", "São"])
def test_one_accent_is_read_right_however_late(tmp_path, rows, encoding, word):
    content = "id,text\n" + "1,No pain\n" * rows + f"2,{word}\n"
    table = load(tmp_path, content.encode(encoding))
    assert table.text("text").iloc[-1] == word
    assert any("Windows-1252" in remark for remark in table.remarks) == (encoding == "cp1252")


@SEEDED
@given(st.text('ab,"\n\r ', max_size=30))
def test_arrow_reads_text_as_the_csv_module_does(tmp_path, monkeypatch, body):
    def result():
        try:
            return load(tmp_path, f"id,x\n1,2\n{body}", expect=["id"]).cells.to_dict("split")
        except InputError as error:
            return str(error)

    with monkeypatch.context() as patch:
        patch.setattr("lib.data.formats.text._read_regular", lambda *_: None)
        expected = result()
    assert result() == expected


def test_too_many_cells_are_refused_before_the_rest_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 10_000)
    monkeypatch.setattr("lib.data.formats.text._BLOCK", 1000)
    cut_short = gzip.compress((b"1," * 999 + b"1\n") * 100)[:-8]
    with pytest.raises(InputError, match="10,000 cells"):
        load(tmp_path, cut_short, "t.csv.gz")
    note = "a,\n" * 20_000
    assert load(tmp_path, f'id,text\n1,"{note}"\n').text("text").tolist() == [note]


def test_plain_letters_need_no_remark(tmp_path):
    assert not load(tmp_path, "id,a,b\n1,2,3\n2,3,4\n").remarks


def test_gzip_and_capitals_in_the_name(tmp_path):
    content = gzip.compress(written(delimiter="\t").encode())
    assert load(tmp_path, content, "TABLE.TSV.GZ").cells.to_numpy().tolist() == ROWS


def test_excel_finds_the_sheet_and_header_and_keeps_numbers_plain(tmp_path):
    rows = [["Export"], [], ["id", "age", "day", "dead"]]
    rows += [["007", 61, datetime.date(2024, 1, 31), True], [8, 0.5, None, False]]
    path = workbook(tmp_path / "book.xlsx", about=[["Read me"]], data=rows)
    cells = read_table(path, ["id"]).cells
    assert cells.index.tolist() == [4, 5]
    assert cells.to_numpy().tolist() == [
        ["007", "61", "2024-01-31", "True"],
        ["8", "0.5", "", "False"],
    ]


def test_excel_with_the_table_on_two_sheets_is_refused(tmp_path):
    path = workbook(tmp_path / "book.xlsx", a=[HEADER, ROWS[0]], b=[HEADER, ROWS[1]])
    with pytest.raises(InputError, match="sheets 'a' and 'b'"):
        read_table(path, ["id"])


def test_parquet(tmp_path):
    columns = {
        "id": ["007", "8"],
        "x": [7.0, None],
        "c": pd.Categorical(["a", None]),
        "b": [True, False],
    }
    pd.DataFrame(columns | {"none": None}, index=["p", "q"]).to_parquet(tmp_path / "t.parquet")
    cells = read_table(tmp_path / "t.parquet").cells
    assert cells.to_numpy().tolist() == [["007", "7", "a", "true", ""], ["8", "", "", "false", ""]]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "no rows"),
        ("id,a\n\n", "t.csv", "no rows"),
        ("1,2\n3,4\n", "t.csv", "row 1 holds numbers"),
        ("id,text\n1,a, b\n2,c, d\n3,e, f\n", "t.csv", "row 2 does not have"),
        ("n,x,y\n1,2,3,\n2,3,4,\n3,4,5,\n", "t.csv", "row 2 does not have"),
        ('"id"\t"a"\n1\t"open\n2\t"y"\n', "t.tsv", "row 2: a quotation mark"),
        ("id,a\n1,25 µmol/L\n2,".encode() + b"\xe9\n", "t.csv", "mixes UTF-8"),
        ("id,a\n1,25 µmol/L\n2,".encode("utf-8-sig") + b"\xe9\n", "t.csv", "UTF-8"),
        ("id,a\n1,25 µmol/L\n2,–".encode()[:-1], "t.csv", "UTF-8"),
        ("id,a\n1,2\n", "t.dta", "cannot be read as"),
        ("id,a\n1,2\n", "t.sav", "cannot be read as"),
        ("id,a\n1,2\n", "t.sas7bdat", "cannot be read as"),
        ("id,a,b\n1,2,3\n\n2,3\n3,4,5\n", "t.csv", "row 4 does not have the header's 3 cells"),
        ("id,a,b\n1,2,3\n2,3,4,5\n3,4,5\n", "t.csv", "row 3 does not have"),
        ('id,a\n1,x\n2,"open\n3,y\n', "t.csv", "row 3: a quotation mark"),
        ('id,a\n1,"open\n2,"y"\n', "t.csv", "row 2: a quotation mark"),
        ("id,a\n1,2\n2,3\nTotal,5\n", "t.csv", "'id', row 4: 'Total' marks a totals row"),
        (gzip.compress(b"id,a\n1,2\n")[:-9], "t.csv.gz", "damaged"),
        ("id,a\n1,2\n", "t.csv.gz", "damaged"),
        ("id,a\n1,2\n", "t.xlsx", "damaged"),
        ("id,a\n1,2\n", "t.parquet", "damaged"),
    ],
)
def test_refusals_name_the_file_and_place(tmp_path, content, name, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load(tmp_path, content, name, expect=["id"])


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_a_path_that_is_no_file(tmp_path, name):
    with pytest.raises(InputError, match="--data-dir"):
        read_table(tmp_path / name)


@pytest.mark.parametrize(
    ("limit", "size", "message"),
    [
        ("MAX_ROWS", 50, "50 rows"),
        ("MAX_COLUMNS", 2, "2 columns"),
        ("MAX_CELLS", 200, "200 cells"),
        ("MAX_BYTES", 500, "500 bytes once unpacked"),
        ("MAX_CELL_LENGTH", 5, "row 2.*longer than 5"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, size, message):
    content = gzip.compress(b"id,a,b\n" + b"1,2,longer\n" * 100)
    before = csv.field_size_limit()
    monkeypatch.setattr(limits, limit, size)
    with pytest.raises(InputError, match=message):
        load(tmp_path, content, "t.csv.gz")
    csv.field_size_limit(before)


def test_a_megabyte_note_and_its_leading_spaces_are_kept(tmp_path):
    note = "  " + "12/" * 350_000
    assert load(tmp_path, f"id,text\n1,{note}\n").text("text").tolist() == [note]


def test_rows_stay_whole_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "_BATCH", 7)
    rows = [[str(row), f"a{row}", f"b{row}"] for row in range(250)]
    assert (
        load(tmp_path, written([HEADER, *rows]).replace(",", ", ")).cells.to_numpy().tolist()
        == rows
    )


@SEEDED
@given(
    cells=st.lists(st.tuples(*[st.text("ab1 ,;\t|\n\"'.éµ°–", max_size=12)] * 2), min_size=1),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    titles=st.integers(0, 3),
    expect=st.sampled_from([(), ("id",)]),
)
def test_any_table_survives_any_dialect(
    tmp_path, cells, delimiter, encoding, quoting, titles, expect
):
    rows = [[f"{number:03}", *row] for number, row in enumerate(cells)]
    text = written([*[["A title"]] * titles, HEADER, *rows], delimiter=delimiter, quoting=quoting)
    table = load(tmp_path, text.encode(encoding), expect=expect).cells
    assert (table.columns.tolist(), table.to_numpy().tolist()) == (HEADER, rows)
    assert table.index[0] == titles + 2


@SEEDED
@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1, max_size=5))
def test_any_utf8_note_is_read_as_written(tmp_path, notes):
    content = written([["id", "text"], *enumerate(notes)])
    assert load(tmp_path, content, expect=["id", "text"]).text("text").tolist() == notes


@SEEDED
@given(st.binary(max_size=60) | st.text('a1,;"\n\r \0', max_size=40).map(str.encode))
def test_any_bytes_are_read_or_refused(tmp_path, content):
    try:
        assert len(load(tmp_path, content)) > 0
    except InputError as error:
        assert "table.csv" in str(error)


def test_a_dataframe_is_read_as_its_csv_file_is(tmp_path):
    frame = pd.DataFrame(
        {
            "whole": pd.array([1, None, 3], dtype="Int64"),
            "small": np.array([0.1, np.nan, 1e-7], np.float32),
            "flag": [True, False, True],
            "mixed": [1, True, ["a"]],
            "level": pd.Categorical(["a", None, "b"]),
            "day": pd.to_datetime(["2024-01-31", None, "2024-02-01"]),
            "note": ["Two\nlines, “quoted”", None, " padded "],
            7: [None] * 3,
        },
        index=pd.Index(["007", "8", "9"], name="id"),
    )
    frame.to_csv(tmp_path / "saved.csv")
    pd.testing.assert_frame_equal(read_table(frame).cells, read_table(tmp_path / "saved.csv").cells)


@pytest.mark.parametrize(
    ("written", "is_missing"),
    [
        *((each, True) for each in ["-9.90", "-1.0", "−1", "-1", "-1.00E+00", "9.99E+002", "+999"]),
        *((each, False) for each in ["1", "-1.5", "-1e1", "0999", "999,000"]),
    ],
)
def test_a_missing_code_is_known_however_its_number_is_written(save, written, is_missing):
    table = read_table(save(f'id,lab\n1,"{written}"\n2,3.5\n'), missing=["-1.0", "999", "-9.9"])
    assert table.column("lab").codes.tolist() == ([-1, 0] if is_missing else [0, 1])
