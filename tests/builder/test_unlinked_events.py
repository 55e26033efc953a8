import pandas as pd
import yaml

from lib.paths import SOURCES


def test_the_notes_events_do_not_count_those_without_a_note(run, tmp_path):
    patients = pd.read_csv(SOURCES / "tests/saved/study/patients.csv")
    events, others = (patients.index[patients["death"] == y] for y in (1, 0))
    patients[["id", "age", "death"]].to_csv(tmp_path / "registry.csv", index=False)
    patients.drop([*events[:3], *others[:20]]).to_csv(tmp_path / "notes.csv", index=False)
    study = {
        "registry": {"path": "registry.csv", "id": "id", "outcomes": ["death"]},
        "notes": {"path": "notes.csv", "id": "id", "text": "note", "outcome": "death"},
    }
    (tmp_path / "study.yml").write_text(yaml.safe_dump(study))
    run("riskbook", "build", tmp_path / "study.yml", "--chapters", "01", "--out", tmp_path / "out")
    tables = tmp_path / "out" / "tables"
    assert f"death,yes,{len(events)}," in (tables / "registry-events.csv").read_text("utf-8")
    assert "death,yes,about " in (tables / "notes-cohort.csv").read_text("utf-8")
    assert "Event" not in pd.read_csv(tables / "notes-lab-values.csv")
