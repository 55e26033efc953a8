"""The manual's snippets, run as they are written."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from lib.catalogue import check_models
from lib.data.column_map import load_map
from lib.data.study import Study, load_study
from lib.paths import SOURCES
from lib.profiles import PROFILES


def blocks(page, language):
    text = (SOURCES / "book" / page).read_text("utf-8")
    found = re.findall(rf"^`{{3}}{language}\n(.*?)^`{{3}}", text, re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_python_snippets_run(tmp_path, monkeypatch, capsys):
    shutil.copytree(SOURCES / "data_mock", tmp_path / "data_mock")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("python.md", "python")), {})
    assert "risk" in capsys.readouterr().out


def test_yaml_snippets_are_valid(tmp_path):
    assert Study.model_validate(yaml.safe_load(blocks("study-file.md", "yaml")[0])).registry
    (tmp_path / "map.yml").write_text(blocks("study-file.md", "yaml")[1], "utf-8")
    assert load_map(tmp_path / "map.yml")["creatinine"].factor == 88.4
    settings = yaml.safe_load(blocks("editing.md", "yaml")[0])
    check_models(load_study().model_copy(update=settings), PROFILES["standard"])


@pytest.mark.skipif(not shutil.which("sh"), reason="the snippets are run by a POSIX shell")
def test_from_a_published_export_to_a_validated_model(public_data, tmp_path):
    shutil.copy(public_data / "cardiac/data.xlsx", tmp_path)
    table = pd.read_excel(tmp_path / "data.xlsx", engine="calamine")
    (tmp_path / "earlier").mkdir()
    table[:887].to_excel(tmp_path / "earlier/data.xlsx", index=False)
    table[887:].to_excel(tmp_path / "later.xlsx", index=False)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def shell(script):
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "capture_output": True}
        return subprocess.run(["sh", "-ec", script], encoding="utf-8", **options)

    init, check, _, fit_and_predict, validate = blocks("own-data.md", "sh")  # others build books
    assert shell(init).returncode == 0
    assert "'BMI__kg_m2' has 0.2" in shell(check).stderr
    study = yaml.safe_load((tmp_path / "study.yml").read_bytes())
    edits = yaml.safe_load(blocks("own-data.md", "yaml")[0])
    study["registry"]["variables"] |= edits.pop("variables")
    study["registry"] |= edits
    (tmp_path / "study.yml").write_text(yaml.safe_dump(study))
    done = shell(check + fit_and_predict)
    assert done.returncode == 0, done.stderr
    assert re.search(r"The 20 predictors.*In hospital mortality +1 +4\n", done.stdout, re.DOTALL)
    risks = pd.read_csv(tmp_path / "risks.csv").dropna()
    assert risks["id"].nunique() >= 299
    assert risks["risk"].between(risks["lower"], risks["upper"]).all()
    done = shell(validate)
    assert done.returncode == 0, done.stderr
    measures = pd.read_csv(io.StringIO(done.stdout))
    assert set(measures["model"]) == {"model", "score", "model minus score"}
    assert (tmp_path / "validation/html/index.html").exists()
    assert (tmp_path / "model-updated").is_dir()
