import pytest

from lib.data.dates import to_dates
from lib.data.values import Unreadable


@pytest.mark.parametrize(
    "written",
    [
        "13FEB2024:18:30:00",
        "13feb24:18:30:00.000",
        "13feb2024 18:30:00",
        "13-Feb-2024 6:30 PM",
        "Feb 13 2024  6:30PM",
        "2024-02-13T18:30:00Z",
        "2024-02-13 18:30+11:00",
        "2024-02-13 18:30:00.000 -0500",
        "2024-02-13 18:30:00+11",
        "2024-02-13 18:30:00 AEDT",
        "2024-02-13:18:30:00",
        "13/02/2024 18:30 +01:00",
        "13.02.2024, 18:30",
        "Tuesday, February 13, 2024 18:30",
        "13-FEB-24 06.30.00.000000 PM",
        "20240213183000",
        "45335.7708333333",
        "45335,7708333333",
    ],
)
def test_times_keep_their_local_clock(written):
    dates = to_dates([written, "2024-07-01 08:00-04:00"]).astype("M8[s]").astype(str)
    assert dates.tolist() == ["2024-02-13T18:30:00", "2024-07-01T08:00:00"]


def test_excel_day_numbers():
    assert to_dates(["36526", "45000.0"]).astype("M8[D]").astype(str).tolist() == [
        "2000-01-01",
        "2023-03-15",
    ]


@pytest.mark.parametrize("number", ["22281", "99999", "2024", "0"])
def test_sas_day_numbers_years_and_codes_are_not_excel_days(number):
    with pytest.raises(Unreadable):
        to_dates(["45000", number])
