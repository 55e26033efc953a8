import re
from pathlib import Path

import pytest

from lib.data.study import Filter, Notes, Outcome, Registry, Study, Variable, load_study
from lib.errors import InputError

ROOT = Path(__file__).parents[2]
REGISTRY = "registry:\n  path: a.csv\n  outcomes: [death]\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **options):
        (tmp_path / "My study.yml").write_text(text, encoding=encoding)
        return load_study(tmp_path / "My study.yml", **options)

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_defaults_are_safe_and_paths_absolute(load, tmp_path, encoding):
    study = load(REGISTRY + "  exclude:\n", encoding)
    assert (study.name, study.patient_level, study.predict_at) == ("my-study", False, "before")
    assert study.registry.path == tmp_path / "a.csv"
    assert load(REGISTRY, data_dir=tmp_path / "data").registry.path == tmp_path / "data" / "a.csv"


@pytest.mark.parametrize("path", [None, ""])
def test_the_mock_study_is_the_default(path):
    assert load_study(path).name == "mock"


def test_values_stay_as_written_but_settings_are_typed(load):
    study = load(
        REGISTRY + "  variables: {no: {levels: [yes, 010, 1:30, None]}, age: }\n"
        "seed: 3\npatient_level: yes\nmodels: {uan-gvi: {width: 32, rate: 1e-3}}\n"
    )
    assert study.registry.variables["no"].levels == ["yes", "010", "1:30", "None"]
    assert (study.seed, study.patient_level) == (3, True)
    assert study.models == {"uan-gvi": {"width": 32, "rate": 0.001}}
    assert Study.model_validate_json(study.model_dump_json()) == study


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a study file"),
        ("title: x", "add a `registry` or a `notes`"),
        ("registry: [", "line 1"),
        ("registry: a.csv", "key `registry`.*pairs"),
        ("title: !!python/name:os.getcwd", "line 1"),
        ("notes: {path: a.csv, outcome: death}", "`notes.text`.*required"),
        (REGISTRY + "titel: x", "unknown key `titel`. Did you mean title"),
        (REGISTRY + "predict_at: soon", "`predict_at`.*'before'"),
        (REGISTRY + "name: ../x", "`name`"),
        (REGISTRY + "  path: b.csv", "line 4: `path` is repeated"),
        (REGISTRY + "  validate_from: 2024-01-01", "needs `date`"),
        (REGISTRY + "  date: d\n  validate_from: 01/02/2024", "validate_from.*2024-01-31"),
        (REGISTRY + "  include: age > 18", "`registry.include`.*pairs"),
        (REGISTRY + "  include: {age: {min: 1, max: 2024-01-01}}", "numbers or as dates"),
        (REGISTRY + "  accept: [age]", "`registry.accept`.*pairs"),
        (REGISTRY + "  accept: {leak: age}", "give_away"),
        (REGISTRY + "  variables: {a: {range: [2, 1]}}", "variables.a`.*lowest, highest"),
        (REGISTRY + "  variables: {a: {type: ordered}}", "needs its `levels`"),
        (REGISTRY + "  variables: {a: {levels: [x, X]}}", "twice"),
        (REGISTRY + "  variables: {a: {type: binary, range: [0, 1]}}", "only a number"),
        (REGISTRY.replace("death", "a, A"), "'a' twice"),
        (REGISTRY.replace("death", ""), "`registry.outcomes`"),
        (REGISTRY.replace("death", "{name: a, positive: 1, any_of: b}"), "outcomes.1`.*not two"),
    ],
)
def test_mistakes_name_the_file_and_key(load, text, message):
    with pytest.raises(InputError, match=f"My study.yml.*{message}"):
        load(text)


def test_an_absent_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.yml"):
        load_study(tmp_path / "absent.yml")


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.yml")), ids=lambda p: p.stem)
def test_examples_are_valid_and_credited(path):
    assert load_study(path).credit


def test_the_manual_names_every_key_and_its_example_is_valid(load):
    manual = (ROOT / "book" / "study-file.md").read_text(encoding="utf-8")
    for model in (Study, Registry, Notes, Variable, Outcome, Filter):
        assert not [key for key in model.model_fields if f"`{key}`" not in manual]
    assert load(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1]).notes


def test_windows_paths(load):
    study = "registry: {path: %s, outcomes: [death]}"
    assert load(study % r"data\new.csv").registry.path.parts[-2:] == ("data", "new.csv")
    for pasted in (r'"C:\Users\me.csv"', r'"C:\new\table.csv"'):
        with pytest.raises(InputError, match="a backslash is an escape"):
            load(study % pasted)
