import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lib.data.dates import to_dates
from lib.data.values import Unreadable, to_flags, to_numbers

NAN = np.nan


@pytest.mark.parametrize(
    ("values", "decimal", "expected"),
    [
        (["1", "-2.5", ".5", "1e3", "+4", "7.412"], ".", [1, -2.5, 0.5, 1000, 4, 7.412]),
        (["1,5", "-0,25"], ".", [1.5, -0.25]),
        (["7,412"], ",", [7.412]),
        (["1,234", "2.5"], ",", [1234, 2.5]),
        (["1.234", "2,5"], ".", [1234, 2.5]),
        (["1.234,5", "1\u00a0234,5", "1,234,567"], ",", [1234.5, 1234.5, 1234567]),
        (["−3", "１２"], ".", [-3, 12]),
        (["1e999", "1"], ".", [NAN, 1]),
        (["inf", "1_000", "<5", "1-2", "1,23,4", "e", "12 mg"], ".", [NAN] * 7),
    ],
)
def test_numbers(values, decimal, expected):
    np.testing.assert_array_equal(to_numbers(values, decimal), expected)


@pytest.mark.parametrize(
    ("values", "decimal"),
    [
        (["5", "1,234"], "."),
        (["5", "1.234"], ","),
        (["5", "1.234"], ""),
        (["1,5", "1,234", "1.5"], ","),
    ],
)
def test_ambiguous_numbers_are_refused(values, decimal):
    with pytest.raises(Unreadable, match=r"could be 1\.234 or 1234") as caught:
        to_numbers(values, decimal)
    assert caught.value.position == 1


@settings(derandomize=True, database=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)), st.sampled_from(".,"))
def test_any_number_survives_either_decimal_mark(numbers, mark):
    assert to_numbers([repr(x).replace(".", mark) for x in numbers], mark).tolist() == numbers


def test_flags():
    assert set(to_flags(["1", "1.0", "Yes", "Y", "TRUE", "t", "1E+00"])) == {1}
    assert set(to_flags(["0", "0,0", "no", "N", "False", "f", "0E+00"])) == {0}
    assert np.isnan(to_flags(["2", "10", "None", "0.5", "maybe"])).all()


@pytest.mark.parametrize(
    "values",
    [
        ["2024-02-01", "2024-02-13 08:30"],
        ["2024/02/01", "2024-02-13T08:30:00Z"],
        ["01/02/2024", "13/02/2024 8:30"],
        ["01.02.2024", "13.02.2024"],
        ["2/1/2024", "2/13/2024 8:30 PM"],
        ["2/1/24", "2/13/24"],
        ["1 Feb 2024", "February 13, 2024"],
        ["01FEB2024", "13-Feb-24"],
        ["20240201", "20240213"],
    ],
)
def test_dates(values):
    assert to_dates(values).astype("M8[D]").astype(str).tolist() == ["2024-02-01", "2024-02-13"]


@pytest.mark.parametrize(
    "values",
    [
        ["01/02/2024"],
        ["13/01/2024", "01/13/2024"],
        ["24-01-31"],
        ["2024"],
        ["2024-02-30"],
        ["2024-13-01"],
    ],
)
def test_doubtful_dates_are_refused(values):
    with pytest.raises(Unreadable, match="2024-01-31"):
        to_dates(values)
