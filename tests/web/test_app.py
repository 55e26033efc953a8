import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from lib.notes.tokens import tokenise
from lib.web.app import MAX_BYTES, make_app
from lib.web.calculator import MAX_NOTE
from lib.web.server import listen, load_models

VARIABLES = {"age": 81, "creatinine": "190,5", "male": True, "operation": "valve"}
NOTE = "😀 Patient is frail. Creatinine 177 µmol/L."
ENDPOINT = "/api/models/combined/predict"


@pytest.fixture(scope="module")
def client(models):
    return TestClient(make_app(models), base_url="http://127.0.0.1")


@pytest.mark.parametrize(
    ("name", "patient", "shown"),
    [
        ("uan-distilled", {"variables": VARIABLES}, ["attention"]),
        ("xgboost", {"variables": VARIABLES}, []),
        ("textcnn-reader", {"note": NOTE}, ["labs", "highlights"]),
        ("textlstm-basic", {"note": NOTE}, ["labs"]),
        ("combined", {"variables": VARIABLES, "note": NOTE}, ["attention", "labs", "highlights"]),
        ("combined", {"variables": VARIABLES, "note": " "}, ["attention"]),
        ("combined", {"note": NOTE}, ["labs", "highlights"]),
    ],
)
def test_the_endpoint_agrees_with_predict(client, models, name, patient, shown):
    answer = client.post(f"/api/models/{name}/predict", json=patient).json()
    row = pd.DataFrame([patient.get("variables", {}) | {"id": 1, "note": patient.get("note")}])
    columns = ["risk", "lower", "upper"]
    expected = models[name].predict(row, tell=print)[columns]
    pd.testing.assert_frame_equal(pd.DataFrame(answer["risks"])[columns].astype(float), expected)
    assert [key for key in ("attention", "labs", "highlights") if answer[key]] == shown


def test_the_explanations_are_whole(client):
    answer = client.post(ENDPOINT, json={"variables": VARIABLES, "note": NOTE}).json()
    assert "".join(piece["text"] for piece in answer["highlights"]) == NOTE
    assert sum(row["weights"][0] for row in answer["attention"]) == pytest.approx(1, abs=1e-5)
    (lab,) = answer["labs"]
    assert (lab["value"], lab["standard_unit"]) == ("177", "mg/dL")
    assert lab["standard_value"] == pytest.approx(177 / 88.4, abs=0.001)
    assert tokenise.cache_info().currsize == 0


@pytest.mark.parametrize("patient", [{}, {"variables": {"age": " ", "male": None}, "note": "\n"}])
def test_nothing_entered_gives_no_risk(client, patient):
    assert client.post(ENDPOINT, json=patient).json()["risks"] == []


def test_a_note_with_no_known_word_gets_a_warning(client):
    assert "no word" in client.post(ENDPOINT, json={"note": "?!"}).json()["warnings"][0]


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("age", 300, "from 18 to 105 years"),
        ("age", "old", "not a number"),
        ("age", "inf", "not a number"),
        ("creatinine", "1.1", "µmol/L"),
        ("male", "maybe", "not yes or no"),
        ("operation", "other", "Choose one of"),
        ("height", 170, "no such variable"),
    ],
)
def test_a_wrong_field_gives_a_message_and_no_risk(client, field, value, message):
    response = client.post(ENDPOINT, json={"variables": VARIABLES | {field: value}, "note": NOTE})
    assert response.status_code == 422 and "risks" not in response.json()
    assert message in response.json()["errors"][field]


@pytest.mark.parametrize(
    ("name", "body", "status"),
    [
        ("combined", "{", 400),
        ("combined", '{"age": 80}', 400),
        ("combined", '{"variables": {"age": [80]}}', 400),
        ("combined", r'{"note": "\ud83d"}', 400),
        ("combined", r'{"variables": {"age": "\ud83d"}}', 400),
        ("absent", "{}", 404),
        ("combined", iter([b"{}"]), 411),
        ("combined", json.dumps({"note": "a" * MAX_BYTES}), 413),
        ("combined", json.dumps({"note": "a" * (MAX_NOTE + 1)}), 422),
        ("xgboost", '{"note": "frail"}', 422),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_bad_requests_are_refused(client, name, body, status):
    headers = {"Content-Type": "application/json"}
    response = client.post(f"/api/models/{name}/predict", content=body, headers=headers)
    assert response.status_code == status


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:8000", 200), ("other.test", 400), ("127.0.0.1.test", 400)]
)
def test_other_hosts_are_refused(client, host, status):
    assert client.get("/api/models", headers={"Host": host}).status_code == status


def test_it_listens_on_loopback_and_has_no_pages_from_elsewhere(client):
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    assert {client.get(path).status_code for path in ("/docs", "/redoc")} == {404}


@pytest.mark.parametrize("mock", [True, False])
def test_every_page_says_what_trained_it(models, mock):
    model = replace(
        models["xgboost"], card=models["xgboost"].card.model_copy(update={"mock": mock})
    )
    page = TestClient(make_app({"a": model}), base_url="http://localhost").get("/models/a").text
    assert "Tiny &lt;b&gt;test&lt;/b&gt; study" in page and "not for patient care" in page
    assert ("trained on mock data" in page) == mock


def test_folders_of_one_name_are_both_served():
    folder = Path(__file__).parent.parent / "saved/format-1/labs-lr"
    assert list(load_models([folder, folder])) == ["labs-lr", "labs-lr-2"]
