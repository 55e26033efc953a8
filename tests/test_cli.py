import io
import ntpath
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer

from lib import cli
from lib.data.study import load_study

ROOT = Path(__file__).parent.parent
STUDY, SAVED = ROOT / "tests/saved/study", ROOT / "tests/saved/format-1"


@pytest.fixture
def riskbook(monkeypatch, capsys):
    """Run the command in this process, for its exit status, stdout and stderr."""
    monkeypatch.setattr(cli, "_use_one_thread", lambda: None)

    def riskbook(*arguments):
        monkeypatch.setattr(sys, "argv", ["riskbook", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return riskbook


def test_help_imports_nothing_heavy():
    code = "import sys, lib.cli; print({'numpy', 'pydantic', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_fit_then_predict(riskbook, tmp_path):
    out = tmp_path / "new" / "model"
    status, printed, _ = riskbook("fit", STUDY / "study.yml", "--out", out, "--model", "spline-lr")
    assert (status, printed) == (0, f"{out}\n")
    status, printed, messages = riskbook("predict", out, STUDY / "new.csv")
    assert status == 0 and "mock data" in messages
    assert re.fullmatch(r"id,outcome,risk,lower,upper\n(\d+,\w+(,0\.\d{1,6}){3}\n){6}", printed)


def test_predictions_are_safe_in_a_spreadsheet(riskbook, tmp_path):
    notes = pd.DataFrame({"id": ["=1+1", 'a,"b"', "007"], "note": ["frail", "active", ""]})
    notes.to_csv(tmp_path / "notes.csv", index=False)
    _, printed, _ = riskbook("predict", SAVED / "combined", tmp_path / "notes.csv", "--explain")
    risks = pd.read_csv(io.StringIO(printed), dtype={"id": str})
    assert risks["id"].tolist() == ["'=1+1", 'a,"b"', "007"]
    assert risks["risk"].notna().tolist() == [True, True, False]
    assert list(risks.columns[5:]) == ["main_variables", "main_ngrams"]


def test_labs(riskbook, tmp_path):
    table, study = tmp_path / "notes.csv", tmp_path / "study.yml"
    table.write_text("Key,Note\n007,é Cr .80 and Hb 118 g/L\n8,none\n007,lactate 2.5\n", "utf-8")
    study.write_text(
        "notes: {path: absent.csv, text: a, outcome: b}\n"
        "analytes: {lactate: {synonyms: [lactate], unit: mmol/L, range: [0.1, 30]}}"
    )
    header = "id,start,analyte,value,unit,standard_value"
    usual = [header, "007,5,creatinine,.80,mg/dL,0.8", "007,16,haemoglobin,118,g/L,11.8"]
    command = ["labs", table, "--id", "key", "--text", "note"]
    assert riskbook(*command)[1].splitlines() == usual
    extended = riskbook(*command, "--study", study)[1].splitlines()
    assert extended == [*usual, "007,8,lactate,2.5,mmol/L,2.5"]
    table.write_text("id,text\n1,nothing here\n")
    assert riskbook("labs", table)[:2] == (0, header + "\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", STUDY, STUDY / "new.csv"], "not a saved model"),
        (["predict", SAVED / "labs-lr", "absent.csv"], "absent.csv"),
        (["labs", STUDY / "new.csv"], "no column 'text', which `--text` names"),
        (["serve", STUDY, "--port", "0"], "not a saved model"),
        (["check", "absent.yml"], "absent.yml"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(riskbook, arguments, message):
    status, printed, messages = riskbook(*arguments)
    assert (status, printed) == (2, "")
    assert message in messages and len(messages.splitlines()) == 1


def test_a_port_in_use_is_a_clear_error(riskbook):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, message = riskbook("serve", SAVED / "labs-lr", "--port", taken.getsockname()[1])
    assert status == 2 and "--port" in message


def test_the_manual_names_every_command_and_option():
    manual = (ROOT / "book/commands.md").read_text(encoding="utf-8")
    for name, command in typer.main.get_command(cli.app).commands.items():
        section = manual.split(f"\n## {name}\n")[1].split("\n## ")[0]
        options = [each for param in command.params for each in param.opts if each[0] == "-"]
        assert [option for option in options if option not in section] == [], name


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    "arguments",
    [
        ["predict", SAVED / "labs-lr", STUDY / "new.csv"],
        ["init", STUDY / "patients.csv", "--outcome", "death"],
    ],
)
def test_a_full_disk_is_one_clear_error(arguments):
    command = [sys.executable, "-c", "from lib.cli import main; main()", *arguments]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: No space left on device.")


@pytest.mark.parametrize("command", [["predict", SAVED / "labs-lr"], ["labs", "--text", "note"]])
def test_out_holds_what_would_be_printed_and_is_never_an_input(riskbook, tmp_path, link, command):
    table, out = Path(shutil.copy(STUDY / "new.csv", tmp_path)), tmp_path / "out.csv"
    out.write_text("last month's")
    assert riskbook(*command, table, "--out", out)[:2] == (0, "")
    assert out.read_bytes() == riskbook(*command, table)[1].encode("utf-8-sig")
    link(tmp_path / "link.csv", table)
    for wrong in (table, tmp_path / "link.csv", tmp_path, tmp_path / "absent" / "out.csv"):
        status, _, message = riskbook(*command, table, "--out", wrong)
        assert status == 2 and "--out" in message
    assert table.read_bytes() == (STUDY / "new.csv").read_bytes()
    assert len(list(tmp_path.iterdir())) == 3


def test_an_out_file_that_excel_has_open_is_kept(riskbook, tmp_path, monkeypatch):
    def in_use(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", in_use)
    out = tmp_path / "out.csv"
    out.write_text("last month's")
    status, _, message = riskbook("labs", STUDY / "new.csv", "--text", "note", "--out", out)
    assert status == 2 and "Close it" in message
    assert [path.read_text() for path in tmp_path.iterdir()] == ["last month's"]


def test_output_is_utf_8_whatever_the_code_page(run, tmp_path):
    table, windows = tmp_path / "notes.csv", os.environ | {"PYTHONIOENCODING": "cp1252"}
    table.write_text("id,text\nŁódź,Cr 1.2\n", "utf-8")
    assert "Łódź" in run("riskbook", "labs", table, env=windows).stdout
    assert "Łódź" in run("riskbook", "labs", table, "--id", "Łódź", env=windows, status=2).stderr


@pytest.mark.parametrize("drives", [1, 2])
def test_a_draft_in_another_folder_finds_its_table(riskbook, tmp_path, monkeypatch, drives):
    if drives == 2:
        monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("C:\\a", "D:\\b"))
    monkeypatch.chdir(STUDY)
    command = ["init", "patients.csv", "--outcome", "death", "--out", tmp_path / "study.yml"]
    assert riskbook(*command)[:2] == (0, "")
    assert load_study(tmp_path / "study.yml").registry.path.samefile(STUDY / "patients.csv")
    status, _, message = riskbook(*command)
    assert status == 2 and "may hold your edits" in message


def test_a_draft_that_powershell_saved_as_utf_16_is_read(riskbook, tmp_path):
    draft = riskbook("init", STUDY / "patients.csv", "--outcome", "death")[1]
    (tmp_path / "study.yml").write_text(draft, "utf-16", newline="\r\n")
    assert load_study(tmp_path / "study.yml").registry.path.samefile(STUDY / "patients.csv")


@pytest.mark.parametrize("name", ["format-1/spline-lr", "format-2/combined"])
def test_predict_imports_only_what_its_model_needs(name):
    code = "import sys; from lib.saved import load_model as m; m(sys.argv[1]).predict(sys.argv[2])"
    unused = {"torch", "xgboost", "matplotlib", "fastapi", "numba", "sklearn.linear_model"}
    code += f"; print({unused} & set(sys.modules))"
    command = [sys.executable, "-W", "ignore", "-c", code, SAVED.parent / name, STUDY / "new.csv"]
    assert subprocess.check_output(command, text=True) == "set()\n"
