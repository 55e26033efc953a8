import errno
import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest

from lib.catalogue import MODELS
from lib.errors import InputError
from lib.saved import folder, load_model
from lib.saved.packing import CLASSES

SAVED = Path(__file__).parent / "format-1"
FIXTURES = sorted(path.parent for path in SAVED.parent.glob("format-*/*/model.json"))


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(SAVED / "spline-lr", tmp_path / "model"))


def contents(path):
    return {each.name: each.read_bytes() for each in path.iterdir()}


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_each_format_still_predicts_the_same_without_pickle(path, predict, new, monkeypatch):
    predict(load_model(path), new)  # numba unpickles its own compiled code, once
    for entry in ("load", "loads"):
        monkeypatch.setattr(pickle, entry, lambda *_, **__: pytest.fail("unpickled"))
    expected = pd.read_csv(path.parent / "expected.csv", dtype={"id": str})
    expected = expected[expected.pop("model") == path.name].reset_index(drop=True)
    pd.testing.assert_frame_equal(predict(load_model(path), new)[0], expected, rtol=1e-4)


def test_every_class_can_be_saved_and_has_a_fixture():
    assert {listing.estimator for listing in MODELS.values()} <= set(CLASSES.values())
    manifests = "".join((path / "model.json").read_text() for path in FIXTURES)
    assert [name for name in CLASSES if f'"class": "{name}"' not in manifests] == []


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("*.json", None, "not a saved model"),
        ("*.json", lambda old: old[:200], "damaged: model.json"),
        ("*.json", lambda old: b"[]", "damaged: model.json"),
        ("*.json", lambda old: old.replace(b'format": 1', b'format": 3'), "format 3.*Upgrade"),
        ("*.json", lambda old: old.replace(b"spline-logistic", b"fractions:Fraction"), "damaged"),
        ("*.json", lambda old: old.replace(b'"covariances"', b'"other"'), "damaged"),
        ("*.json", lambda old: old.replace(b'"mock"', b'"other"'), "damaged"),
        ("*.safetensors", None, "safetensors file is missing"),
        ("*.safetensors", lambda old: old[:-1] + bytes([old[-1] ^ 1]), "checksum"),
    ],
)
def test_a_damaged_folder_is_a_clear_error(copy, pattern, damage, message):
    (path,) = copy.glob(pattern)
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(InputError, match=message):
        load_model(copy)


def test_replacing_a_model_keeps_other_files(copy, saved):
    (copy / "risks.csv").write_text("mine")
    other = saved("labs-lr")
    folder.write(copy, other.estimator, other.card)
    assert load_model(copy).card.model == "labs-lr"
    assert set(contents(copy)) == {*contents(SAVED / "labs-lr"), "risks.csv"}


@pytest.mark.parametrize("name", ["thesis.docx", "model.json"])
def test_a_folder_of_other_files_is_refused(tmp_path, saved, name):
    (tmp_path / name).write_text(json.dumps({"mine": 1}))
    before, model = contents(tmp_path), saved("labs-lr")
    for target in (tmp_path, tmp_path / name, tmp_path / name / "inside"):
        with pytest.raises(InputError, match="--out"):
            folder.write(target, model.estimator, model.card)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moves", [0, 1])
def test_an_interrupted_write_leaves_the_earlier_model(copy, saved, monkeypatch, moves):
    allowed, replace = iter([True] * moves), Path.replace

    def interrupted(path, target):
        if not next(allowed, False):
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    other = saved("labs-lr")
    with pytest.raises(KeyboardInterrupt):
        folder.write(copy, other.estimator, other.card)
    assert load_model(copy).card.model == "spline-lr"


@pytest.mark.parametrize("damage", [lambda old: old[:200], lambda old: b"", lambda old: b"\0" * 9])
def test_a_damaged_model_can_be_replaced(copy, saved, damage):
    (copy / "model.json").write_bytes(damage((copy / "model.json").read_bytes()))
    other = saved("labs-lr")
    folder.write(copy, other.estimator, other.card)
    assert load_model(copy).card == other.card
    assert len(contents(copy)) == 2


def test_a_full_disk_leaves_the_earlier_model(copy, saved, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    before, other = contents(copy), saved("labs-lr")
    monkeypatch.setattr(Path, "write_text", full)
    with pytest.raises(InputError, match=r"No space left on device\. The model was not saved"):
        folder.write(copy, other.estimator, other.card)
    assert contents(copy) == before


def test_format_1_is_migrated_and_saved_again_as_format_2(copy, predict, new):
    manifest = json.loads((copy / "model.json").read_bytes())
    manifest["card"]["restricted_by"] = ["urgency"]
    (copy / "model.json").write_text(json.dumps(manifest))
    old = load_model(copy)
    assert old.card.filters == [("urgency", None)]
    assert old.card.variables["creatinine"].usual == (10, 400)
    assert "whose urgency has certain values. This is not checked" in predict(old, new)[1]
    folder.write(copy, old.estimator, old.card)
    assert json.loads((copy / "model.json").read_bytes())["riskbook_format"] == 2
    assert load_model(copy).card == old.card
    pd.testing.assert_frame_equal(predict(load_model(copy), new)[0], predict(old, new)[0])
