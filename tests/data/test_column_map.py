import numpy as np
import pandas as pd
import pytest

from lib.data.column_map import apply_map, draft_map, load_map
from lib.data.read import read_table
from lib.data.study import Variable
from lib.data.variables import read_column
from lib.errors import InputError
from tests.loading import load_unchecked

MAP = """
id: Nummer
age: Alter
creatinine: {column: Krea, factor: 88.4, missing: [-1]}
male: {column: Geschlecht, codes: {m: yes, w: no}}
death: {codes: {lebt: 0, tot: 1}}
unfilled:
"""


def test_another_hospitals_table_gives_the_same_cohort(frame, study_of, save):
    theirs = pd.DataFrame(
        {
            "Nummer": frame["id"],
            "Alter": frame["age"],
            "age": "not what we mean by it",
            "Krea": frame["creatinine"] / 88.4,
            "Geschlecht": frame["male"].map({"yes": "M", "no": "W"}),
            "operation": frame["operation"],
            "death": frame["death"].map({0: "lebt", 1: "tot"}),
        }
    ).to_csv(index=False, sep=";", decimal=",")
    dataset = load_unchecked(study_of(frame, theirs, external_columns=save(MAP, "map.yml")))
    ours, external = dataset.development, dataset.validation["external"]
    pd.testing.assert_frame_equal(external.data, ours.data)
    pd.testing.assert_frame_equal(external.outcomes, ours.outcomes)
    assert external.ids.tolist() == ours.ids.tolist()


def test_a_factor_spares_missing_codes_and_keeps_limits(save):
    table = read_table(save("a;b\n-1;1\n>2,5;1\n0,6172 mg/dL;1\n"))
    mapped = apply_map(table, save("x: {column: a, factor: 2.5, missing: -1}", "map.yml"))
    values = read_column(mapped, "x", Variable(type="number", at_limit=True)).values
    np.testing.assert_allclose(values, [np.nan, 6.25, 1.543])
    assert mapped.text("x").iloc[1] == ">6.25"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x: c\ny: d", r"(?s)no column 'c'.*no column 'd'"),
        ("x: {column: a, codes: {1: yes}}", "'a' has '2'. Add each to its `codes`"),
        ("x: {column: b, factor: 2}", "'b', row 3: 'low' is not a number"),
        ("x: {column: a, factor: 1/88.4}", "x.factor"),
        ("x: {column: a, factor: 0}", "x.factor"),
        ("x: {column: a, times: 2}", "unknown key `times`"),
        ("x: a\nX: b", "maps 'x' twice"),
        ("- a", "not a columns map"),
    ],
)
def test_mistakes(save, text, message):
    with pytest.raises(InputError, match=message):
        apply_map(read_table(save("a,b\n1,5\n2,low\n")), save(text, "map.yml"))


def test_a_draft_guesses_but_maps_nothing(save):
    table = read_table(save("age,Creat (mg/dL),ward\n60,1,a\n"))
    wanted = {
        "age": Variable(),
        "creatinine": Variable(unit="µmol/L", label="Creat"),
        "a: b": Variable(),
    }
    draft = draft_map(table, wanted)
    assert 'creatinine:  # Creat; in µmol/L; is it "Creat (mg/dL)"?' in draft
    assert "\nage:" not in draft
    assert load_map(save(draft, "map.yml")) == {}
    assert load_map(save(draft.replace('b":', 'b": ward'), "map.yml"))["a: b"].column == "ward"
