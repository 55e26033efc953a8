import pytest

from lib.notes.context import KeywordWindow, ReadLabs, values_in_context


def found(text, *args):
    return values_in_context([text], *args)[["analyte", "value"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BUN 24.0 (H)", [["bun", 24]]),
        ("BUN of 24", [["bun", 24]]),
        ("BUN was about 24", []),
        ("24 BUN", [["bun", 24]]),
        ("24 mg BUN", []),
        ("BUN 24 creatinine .7", [["bun", 24], ["creatinine", 0.7]]),
        ("3 then creatinine", []),
        ("BUN 3/4/2021", []),
        ("Cr 1.2", []),
        ("", []),
    ],
)
def test_the_papers_window(text, expected):
    assert found(text) == expected


def test_keywords_and_window_are_settings():
    assert found("5 Hb was about 9, BUN", KeywordWindow(["HB"], (3, 0))) == [["hb", 9]]


def test_the_reader_converts_units_and_points_at_the_token():
    table = values_in_context(["", "İİ seen. Cr 177 µmol/L"], ReadLabs())
    assert table.to_numpy().tolist() == [[1, 4, "creatinine", pytest.approx(2, rel=0.01)]]


@pytest.mark.parametrize("context", [KeywordWindow(), ReadLabs()])
def test_values_past_the_cut_are_left_out(context):
    assert found("BUN 24 and then creatinine 1.2", context, 5) == [["bun", 24]]
