import pandas as pd
import pytest

from lib.data.checks import require_sound
from lib.data.draft import draft_study
from lib.data.study import load_study
from lib.errors import InputError


@pytest.fixture
def draft(save, tmp_path, monkeypatch):
    def draft(frame, outcomes=("death",), text=None):
        monkeypatch.chdir(tmp_path)
        source = draft_study(save(frame, "my export.csv").relative_to(tmp_path), outcomes, text)
        return source, load_study(save(source, "study.yml"))

    return draft


def test_a_draft_is_sound_and_says_why_it_excludes(frame, draft):
    frame = frame.assign(
        MRN=[f"M{row // 2}" for row in range(300)],
        name=[f"Smith{row}" for row in range(300)],
        admitted=pd.date_range("2020-01-01", periods=300),
        comment=[f"Seen on the ward in bed {row}" for row in range(300)],
        autopsy=frame["death"],
        age=frame["age"].astype(str).mask(frame.index < 5, "?"),
    )
    source, study = draft(frame)
    assert (study.registry.id, study.registry.patient, study.registry.missing) == (
        "id",
        "MRN",
        ["?"],
    )
    assert study.registry.exclude == ["name", "admitted", "comment", "autopsy"]
    for reason in ("identifier", "holds dates", "free text", "AUC of 1.000"):
        assert reason in source
    assert "Smith" not in source
    assert require_sound(study)["registry"].development.data.shape == (300, 4)


@pytest.mark.parametrize(
    "name",
    ["no", "null", "010", "a: b", "# x", "=1+1", "<b>$x$</b>", 'a "b" \\', "µ, [g]", "<<", "a\x07"],
)
def test_odd_names_survive(frame, draft, name):
    for column in ("age", "death"):
        _, study = draft(
            frame.rename(columns={column: name}), [name if column == "death" else "death"]
        )
        cohort = require_sound(study)["registry"].development
        assert name in [*cohort.data, *cohort.outcomes]


def test_an_outcome_with_more_values_is_left_to_settle(frame, draft, save):
    frame["death"] = frame["death"].map({0: "Alive", 1: "Dead"}).mask(frame.index < 3, "Eloped")
    source, study = draft(frame)
    assert "from: alive, dead, rarer ones" in source
    assert "eloped" not in source.lower()
    with pytest.raises(InputError, match="positive"):
        require_sound(study)
    source = source.replace("positive: []", "positive: [dead], negative: [alive, eloped]")
    settled = load_study(save(source, "study.yml"))
    events = require_sound(settled)["registry"].development.outcomes["death"]
    assert events.tolist() == (frame["death"] == "Dead").tolist()


@pytest.mark.parametrize("others", [[], ["age"]])
def test_text_gives_a_notes_section(frame, draft, others):
    table = frame[["death", *others]].assign(note=[f"note {row}" for row in range(300)])
    _, study = draft(table, text="note")
    assert list(require_sound(study)) == ["registry", "notes"][not others :]


def test_an_unknown_outcome_is_refused(frame, draft):
    with pytest.raises(InputError, match=r"no column 'daeth', which `--outcome` names.*'death'"):
        draft(frame, ["daeth"])
