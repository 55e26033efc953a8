import re

import numpy as np
import pandas as pd
import pytest

from lib.errors import InputError
from lib.mock.notes import EXAMPLE_NOTES, FACTOR_WORDS
from lib.mock.write import write_mock
from lib.notes.tokens import tokenise
from lib.paths import MOCK_STUDY


def read(name, folder=MOCK_STUDY.parent):
    # "None" is a level, which pandas would otherwise read as a gap.
    options = {"keep_default_na": False, "na_values": [""], "index_col": "operation_id"}
    return pd.read_csv(folder / f"{name}.csv.gz", **options)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    return write_mock(tmp_path_factory.mktemp("mock"))


@pytest.mark.parametrize("name", ["registry", "external", "true_risks", "notes", "note_true_risks"])
def test_committed_tables_are_the_generators(written, name):
    pd.testing.assert_frame_equal(read(name), read(name, written.parent), atol=1e-6)


def test_committed_study_file_is_the_generators(written):
    assert written.read_bytes() == MOCK_STUDY.read_bytes()


def test_other_cohorts_are_the_same_bytes_whatever_the_registrys_size(written, tmp_path):
    write_mock(tmp_path, rows=2_000)
    assert len(read("registry", tmp_path)) == 2_000
    for name in ("notes.csv.gz", "note_true_risks.csv.gz", "external.csv.gz"):
        assert (tmp_path / name).read_bytes() == (written.parent / name).read_bytes()


@pytest.mark.parametrize("mistake", [{"rows": 1_738}, {"seed": -1}])
def test_impossible_requests_are_refused(tmp_path, mistake):
    with pytest.raises(InputError, match=next(iter(mistake))):
        write_mock(tmp_path, **mistake)


def test_note_lengths():
    lengths = np.array([len(tokenise(note, 10_000)[0]) for note in read("notes")["note"]])
    assert np.median(lengths) == pytest.approx(300, abs=30)
    assert lengths.mean() < 360
    assert 3 <= (lengths > 3_000).sum() <= 10


@pytest.mark.parametrize(
    ("column", "pattern", "factor", "tolerance"),
    [
        ("age", r"(\d+)(?:-year-old| yo)", 1, 0),
        ("ejection_fraction", r"(?:EF|fraction)\D+(\d+)%", 1, 0),
        ("creatinine", r"(?<!BUN/)(?:creatinine|CREATININE) (\d*\.\d)", 88.4, 4.5),
        ("haemoglobin", r"(?:Hgb|HGB) (\d+\.\d)", 10, 1e-6),
    ],
)
def test_notes_agree_with_the_registry(column, pattern, factor, tolerance):
    notes = read("notes")["note"].str.replace(
        r"(Previously|Last month|Outside labs):.*", "", regex=True
    )
    gaps = (
        notes.str.extract(pattern)[0].astype(float) * factor - read("registry")[column]
    ).dropna()
    assert len(gaps) > 400
    # The rest are the registry's outliers.
    assert (gaps.abs() <= tolerance).mean() > 0.99


def test_every_contribution_is_stated_in_its_factors_words():
    notes = read("notes")["note"].str.lower()
    parts = read("note_true_risks").drop(columns=["morbidity_or_death", "unstated"])
    assert set(parts) == set(FACTOR_WORDS)
    for factor, words in FACTOR_WORDS.items():
        said = notes[parts[factor].abs() > 0].str.contains(rf"\b(?:{'|'.join(words)})\b")
        assert said.all(), factor


def test_no_template_is_left_and_the_examples_are_not_in_the_cohort():
    notes = read("notes")["note"]
    assert not re.search(r"[][{}<>|]", "".join(notes))
    assert notes.is_unique
    assert not notes.isin(EXAMPLE_NOTES.values()).any()


@pytest.mark.parametrize("name", ["study.yml", "registry.csv.gz"])
def test_a_users_files_are_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="would be replaced"):
        write_mock(tmp_path, rows=2000)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
