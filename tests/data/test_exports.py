"""From `init` to `check` on invented exports, each of a kind that would give a wrong study."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from lib.data.checks import require_sound
from lib.data.draft import draft_study
from lib.data.study import load_study
from lib.data.summary import summarise
from lib.errors import InputError

CASES = Path(__file__).parent / "cases"
HIDDEN = "../formats/cases/filtered_rows.xlsx"


@pytest.fixture
def drafted(tmp_path):
    """The study that `init` drafts, with some keys of its section replaced."""

    def drafted(path, columns=("death",), text=None, **keys):
        study = yaml.safe_load(draft_study(CASES / path, list(columns), text))
        section = study["notes" if text else "registry"]
        if variables := keys.pop("variables", None):
            section["variables"] |= variables
        section |= keys
        (tmp_path / "study.yml").write_text(yaml.safe_dump(study, sort_keys=False))
        return load_study(tmp_path / "study.yml")

    return drafted


def refusal(study):
    with pytest.raises(InputError) as caught:
        require_sound(study)
    return str(caught.value)


def advice(message):
    """The indented lines of a refusal, as keys of the section."""
    keys = {}
    for line in re.findall(r"^    (.*)", message, re.MULTILINE):
        found = yaml.safe_load(line)
        if "under `variables`" in line:
            keys.setdefault("variables", {}).update(found)
        else:
            keys |= {"outcomes": [found]} if "name" in found else found
    return keys


def counts(study):
    cohort = require_sound(study)["registry"].development
    return len(cohort), cohort.patients.nunique(), cohort.outcomes["death"].sum()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("repeated-patients/visits.csv", (120, 40, 30)),
        ("outcome/lost.csv", (40, 40, 10)),
        ("outcome/death_date.csv", (60, 60, 15)),
        ("codes/yes1_no2_train.csv", (60, 60, 15)),
        ("numbers/percent_sign.csv", (60, 60, 15)),
        ("numbers/unit_in_cell.csv", (60, 60, 15)),
        ("numbers/limits.csv", (60, 60, 15)),
        ("../formats/cases/labels.csv", (60, 60, 15)),
        ("../formats/cases/events.csv", (60, 60, 15)),
    ],
)
def test_the_draft_is_right_as_it_stands(drafted, path, expected):
    assert counts(drafted(path)) == expected


@pytest.mark.parametrize(
    ("path", "keys", "message", "expected"),
    [
        ("repeated-patients/visits.csv", {"patient": None}, "'num'.* 40 in 120", (120, 40, 30)),
        ("repeated-patients/duplicate_rows.csv", {}, "20 rows copied.*62, .* 81", (60, 60, 15)),
        (
            "outcome/lost.csv",
            {"outcomes": [{"name": "death", "positive": [1]}]},
            "'lost' is taken for not having",
            (40, 40, 10),
        ),
        ("outcome/death_date.csv", {"outcomes": ["death"]}, "not yes or no", (60, 60, 15)),
        ("codes/sentinel_999.csv", {}, "'age' has 300.*'ef' has 999", (60, 60, 15)),
        ("codes/missing_one_column.csv", {}, "'nyha' has 99", (60, 60, 15)),
        ("numbers/mixed_units.csv", {}, "'creatinine' seems to mix.* 12 values", (60, 60, 15)),
        ("numbers/limits.csv", {"variables": {"egfr": {}}}, "'>60' is a limit", (60, 60, 15)),
        ("numbers/several_words.csv", {}, r"'\.a'.*'UNK', 'NASK'.*'#NULL!'", (60, 60, 15)),
        (HIDDEN, {}, "20 rows hidden", (40, 40, 10)),
    ],
)
def test_the_lines_of_one_refusal_settle_it(drafted, path, keys, message, expected):
    refused = refusal(drafted(path, **keys))
    assert re.search(message, refused, re.DOTALL)
    assert counts(drafted(path, **keys | advice(refused))) == expected


@pytest.mark.parametrize(
    ("path", "variable", "column", "first", "blanks"),
    [
        ("numbers/percent_sign.csv", {}, "ef", [47, 49, 53], 0),
        ("numbers/unit_in_cell.csv", {"unit": "mg/dl"}, "creatinine", [1, 1.5, 0.6], 0),
        ("numbers/limits.csv", {"at_limit": True}, "egfr", [45, 60, 60], 0),
        ("codes/yes1_no2_train.csv", {"levels": {1: "yes", 2: "no"}}, "diabetes", [1, 1, 0], 0),
        ("codes/missing_one_column.csv", {"missing": [99]}, "nyha", [np.nan, 2, 3], 9),
        ("numbers/mixed_units.csv", {"range": [0.2, 15]}, "creatinine", [1, 1.5, np.nan], 12),
    ],
)
def test_a_column_is_read_as_declared(drafted, path, variable, column, first, blanks):
    study = drafted(path, variables={column: variable})
    data = require_sound(study)["registry"].development.data
    np.testing.assert_array_equal(data[column][:3], first)
    assert data[column].isna().sum() == data.isna().sum().sum() == blanks


def test_a_code_for_the_whole_table_may_not_erase_real_values(drafted):
    message = refusal(drafted("codes/missing_one_column.csv", missing=[99]))
    assert re.fullmatch(r".*'weight' has 99 amid its usual values.* 8 rows.*", message)


def test_the_draft_asks_about_codes():
    draft = draft_study(CASES / "codes/yes1_no2_train.csv", ["death"])
    assert re.search(r"diabetes: .*\{1: yes, 2: no\}", draft)


def test_hidden_rows_may_be_kept(drafted):
    assert counts(drafted(HIDDEN, hidden_rows="keep")) == (60, 60, 15)


def test_a_word_that_gives_away_the_outcome_is_named(drafted):
    message = refusal(drafted("outcome/leaky_notes.csv", text="text"))
    assert re.search(r"'died' is in 100% .* 0% .*\{give_away: \[text\]\}", message)
    assert require_sound(
        drafted("outcome/leaky_notes.csv", text="text", accept={"give_away": "text"})
    )


def test_a_published_cardiac_export_takes_one_round_of_edits(drafted, public_data):
    path, outcomes = public_data / "cardiac/data.xlsx", ["Death", "In hospital mortality"]
    message = refusal(drafted(path, outcomes))
    assert re.fullmatch(r".*'BMI__kg_m2' has 0\.2,.*\n.*", message)
    study = drafted(path, outcomes, **advice(message))
    cohort = require_sound(study)["registry"].development
    assert cohort.data["BMI__kg_m2"].min() == 14.5
    assert cohort.outcomes["Death"].isna().sum() == 449
    assert cohort.outcomes.sum().tolist() == [125, 31]
    # The file's second to twenty-second columns are those known before surgery.
    assert cohort.known_at("before") == list(cohort.data)[:21]
    assert cohort.variables["Gender, 1 male, 2 female"].levels == ["male", "female"]
    assert "'Preop albumine, g/l' has 2," in summarise(study)
    only_positive = study.registry.outcomes[0].model_copy(update={"negative": [], "unknown": []})
    section = study.registry.model_copy(update={"outcomes": [only_positive]})
    assert "(449 rows)" in refusal(study.model_copy(update={"registry": section}))
