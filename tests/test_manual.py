"""The manual's snippets, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from lib.catalogue import check_models
from lib.data.study import Study, load_study
from lib.paths import SOURCES
from lib.profiles import PROFILES


def blocks(page, language):
    text = (SOURCES / "book" / page).read_text()
    found = re.findall(rf"^`{{3}}{language}\n(.*?)^`{{3}}", text, re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_python_snippets_run(tmp_path, monkeypatch, capsys):
    (tmp_path / "data_mock").symlink_to(SOURCES / "data_mock")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("python.md", "python")), {})
    assert "risk" in capsys.readouterr().out


def test_yaml_snippets_are_valid():
    assert Study.model_validate(yaml.safe_load(blocks("study-file.md", "yaml")[0])).registry
    settings = yaml.safe_load(blocks("editing.md", "yaml")[0])
    check_models(load_study().model_copy(update=settings), PROFILES["standard"])


def test_from_an_excel_export_to_next_months_risks(public_data, tmp_path):
    table = pd.read_csv(public_data / "mi_complications/mi_complications.csv", dtype=str)
    table = table.rename(columns={"LET_IS": "death"}).sample(frac=1, random_state=0)
    for name, rows in {"export": table[20:], "next_month": table.iloc[:20, :-12]}.items():
        with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as book:
            rows.to_excel(book, index=False, startrow=2)
            book.sheets["Sheet1"]["A1"] = "Myocardial infarction, all wards"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def shell(script):
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "capture_output": True}
        return subprocess.run(["sh", "-ec", script], text=True, **options)

    init, check, _, fit_and_predict = blocks("own-data.md", "sh")  # other tests build books
    assert shell(init).returncode == 0
    assert "positive" in shell(check).stderr
    study = yaml.safe_load((tmp_path / "study.yml").read_bytes())
    study["registry"]["outcomes"][0]["positive"] = list(range(1, 8))
    study["registry"]["exclude"] = [
        *(study["registry"].get("exclude") or []),
        *table.columns[-12:-1],
    ]
    study["models"] = {"uan-distilled": {"epochs": 2}}
    (tmp_path / "study.yml").write_text(yaml.safe_dump(study))
    done = shell(check + fit_and_predict)
    assert done.returncode == 0, done.stderr
    risks = pd.read_csv(tmp_path / "risks.csv", dtype={"id": str})
    assert risks["id"].tolist() == table["ID"][:20].tolist()
    assert risks["risk"].between(risks["lower"], risks["upper"]).all()
