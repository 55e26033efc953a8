import numpy as np
import pytest

from lib.errors import InputError
from tests.loading import load_unchecked

NAN = np.nan


@pytest.fixture
def read(study_of):
    """The outcome for each value. Another outcome keeps the rows in which it is unknown."""

    def read(values, **keys):
        rows = "".join(f"{row},{row},{value},{row % 2}\n" for row, value in enumerate(values))
        outcomes = [{"name": "death", **keys}, "other"]
        dataset = load_unchecked(study_of("id,x,death,other\n" + rows, outcomes=outcomes))
        return dataset.development.outcomes["death"], dataset.remarks

    return read


@pytest.mark.parametrize(
    ("values", "keys", "expected"),
    [
        ([1, 0, "Lost"], {"unknown": "lost"}, [1, 0, NAN]),
        ([1, 2, 9], {"positive": 1, "negative": 2, "unknown": 9}, [1, 0, NAN]),
        ([1, 0, "lost"], {"positive": 1, "negative": [0, "lost"]}, [1, 0, 0]),
        (["Dead", "Home", "Rehab"], {"positive": "dead"}, [1, 0, 0]),
        (["Dead", "Alive", "Alive at home"], {"positive": "dead"}, [1, 0, 0]),
        (["Cardiac death", "Alive", "Other death"], {"positive": "cardiac death"}, [1, 0, 0]),
        (range(10), {"positive": 1}, [0, 1, *[0] * 8]),
        (["2024-01-31", "", "NA", "?"], {"date_recorded": True, "unknown": "?"}, [1, 0, 0, NAN]),
        (["45322", "alive", ""], {"date_recorded": True, "negative": "alive"}, [1, 0, 0]),
        ([1, 0, 1, 0], {"include": {"x": {"min": 2}}}, [NAN, NAN, 1, 0]),
    ],
)
def test_values(read, values, keys, expected):
    np.testing.assert_array_equal(read(values, **keys)[0], expected)


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        ([1, 0, "moved away"], {"positive": 1}),
        ([1, 0, 9], {"positive": 1}),
        ([1, 0, -1], {"positive": 1}),
        (["Dead", "Alive", "Not known"], {"positive": "dead"}),
        (["Dead", "Alive", "LTFU"], {"positive": "dead"}),
        (["Dead", "Alive", "LostToFollowUp"], {"positive": "dead"}),
        (["Dead", "Alive", "untraceable"], {"positive": "dead"}),
        (["Dead", "Alive", "no record"], {"positive": "dead"}),
        (["Dead", "Alive", "abroad"], {"positive": "dead"}),
        (["Dead", "Alive", "-99"], {"positive": "dead"}),
        (["Yes", "No", "too early"], {"positive": "yes"}),
        (["Y", "N", "U"], {"positive": "Y"}),
        (["Dead", "Alive", "lost_to_follow_up"], {"positive": "dead"}),
        (["Dead", "Alive", "Rehab"], {"positive": "dead", "negative": "alive"}),
        (["2024-01-31", "", "pending"], {"date_recorded": True}),
    ],
)
def test_a_doubtful_value_is_never_a_non_event(read, values, keys):
    with pytest.raises(InputError, match=rf"(?s)row 4: '{values[2]}'.*unknown: \[\"?{values[2]}"):
        read(values, **keys)


def test_another_word_for_the_event_is_not_a_non_event(read):
    with pytest.raises(InputError, match=r"positive: \[dead, Deceased\], negative: \[Alive\]}"):
        read(["Dead", "Alive", "Deceased"], positive="dead")


@pytest.mark.parametrize(
    "nothing", ["9999-12-31", "0000-00-00", "01/01/1900", "1899-12-30 00:00:00", "01JAN1900"]
)
def test_a_date_that_stands_for_none_is_not_an_event(read, nothing):
    values = ["2024-01-31 19:00", "", nothing]
    with pytest.raises(InputError, match=rf'negative: \["{nothing}"\]'):
        read(values, date_recorded=True)
    assert read(values, date_recorded=True, negative=nothing)[0].tolist() == [1, 0, 0]


def test_non_events_are_listed(read):
    _, remarks = read(["Dead", "Home", "Rehab"], positive="dead")
    assert "Not events of 'death' in the development cohort: 'Home', 'Rehab'." in remarks


@pytest.mark.parametrize("wanted", ["no", 2])
def test_an_outcomes_include_takes_codes_or_labels(study_of, wanted):
    table = "id,dialysis,new,death\n1,1,0,0\n2,2,1,0\n3,2,0,1\n4,,1,0\n"
    study = study_of(
        table,
        outcomes=["death", {"name": "new", "include": {"dialysis": wanted}}],
        variables={"dialysis": {"levels": {1: "yes", 2: "no"}}},
    )
    np.testing.assert_array_equal(
        load_unchecked(study).development.outcomes["new"], [NAN, 1, 0, NAN]
    )
