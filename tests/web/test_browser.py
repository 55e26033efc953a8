import datetime
import io
import re
import shutil
import threading
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from lib import cli
from lib.web.server import listen, make_server

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
SAVED = Path(__file__).parent.parent / "saved" / "format-1"
NOTE = "Patient is frail. <b>Creatinine 2.2</b>\nBUN 45."
CLINIC_NOTE = "Patient is frail and was seen today. Creatinine 1.0."

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH (apt install chromium)"),
    pytest.mark.xdist_group("browser"),
]


@pytest.fixture(scope="module")
def address(models):
    with listen(0) as listener:
        server = make_server(models)
        thread = threading.Thread(target=server.run, args=([listener],))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        yield address
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def context(address):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser.new_context(base_url=address)
        browser.close()


@pytest.fixture
def page(context, address):
    """A page that must raise no error, break no policy and ask nothing of any other server."""
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []


def risks(page):
    """The risks on the page, once it has answered the last edit."""
    page.wait_for_selector("#results[aria-busy=false]")
    values = [row.get_attribute("data-risk") for row in page.locator("#risks li").all()]
    return [float(value) for value in values if value]


@pytest.fixture
def printed(tmp_path):
    """What `riskbook predict` prints for one patient."""

    def printed(name, **row):
        pd.DataFrame([{"id": 1} | row]).to_csv(tmp_path / "one.csv", index=False)
        done = CliRunner().invoke(cli.app, ["predict", str(SAVED / name), f"{tmp_path}/one.csv"])
        return pytest.approx(pd.read_csv(io.StringIO(done.stdout))["risk"].tolist(), abs=1e-6)

    return printed


def test_the_form_gives_what_predict_prints(page, printed):
    page.goto("/")
    assert risks(page) == []
    page.get_by_label("Age years").fill("81")
    page.get_by_label("Male").select_option("Yes")
    page.get_by_role("group", name="during surgery").get_by_label("Operation").select_option("CABG")
    shown = risks(page)
    assert shown == printed("uan-distilled", age=81, male="yes", operation="CABG")
    for text in (f"{shown[0]:.0%} about {100 * shown[0]:.0f} in 100", "95% interval", "baseline"):
        expect(page.locator("[data-outcome=death]")).to_contain_text(text)
    expect(page.locator("#attention tbody td")).to_have_count(3 * 2)


def test_a_note_and_then_the_form_give_what_predict_prints(page, printed):
    page.goto("/")
    page.get_by_role("link", name="combined").click()
    page.wait_for_url("**/combined")
    page.get_by_label("Note", exact=True).fill(NOTE)
    assert risks(page) == printed("combined", note=NOTE)
    assert page.locator("#highlights .note").text_content() == NOTE
    expect(page.locator("#highlights .note mark").first).to_be_visible()
    expect(page.locator("#labs tbody th")).to_have_text(["creatinine", "BUN"])
    page.get_by_role("button", name="Older man").click()
    older = {"age": 84, "male": "yes", "operation": "Valve"}
    assert risks(page) == printed("combined", **older)  # and not with the last patient's note
    page.get_by_label("Note", exact=True).fill(NOTE)
    assert risks(page) == printed("combined", note=NOTE, **older)
    page.get_by_role("button", name="Clear").click()
    assert risks(page) == []
    expect(page.locator("#highlights")).to_be_hidden()


def test_by_keyboard_a_wrong_value_takes_the_risk_away(page, printed):
    page.goto("/")
    for key in ["Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#results")).to_be_focused()
    page.get_by_role("button", name="Older man").press("Enter")
    assert risks(page)
    for key in ["Tab", "Tab", "End", "0", "Enter"]:
        page.keyboard.press(key)
    assert risks(page) == []
    age = page.get_by_label("Age years")
    expect(age).to_have_accessible_description("Enter a value from 18 to 105 years.")
    expect(page.get_by_role("status")).to_contain_text("correct: Age")
    for key in ["Backspace", "Tab", "9", "0", "Tab", "ArrowUp"]:
        page.keyboard.press(key)
    row = {"age": 84, "creatinine": 90, "male": "no", "operation": "Valve"}
    assert risks(page) == printed("uan-distilled", **row)


def test_a_late_answer_never_replaces_a_newer_one(page, printed):
    page.goto("/")
    risks(page)
    held = []
    page.route("**/predict", lambda route: held.append(route), times=1)
    with page.expect_request("**/predict"):
        page.get_by_label("Age years").fill("40")
    page.get_by_label("Age years").fill("88")
    risks(page)
    with page.expect_request_finished():
        held[0].continue_()
    page.wait_for_timeout(100)
    assert risks(page) == printed("uan-distilled", age=88)
    page.route("**/predict", lambda route: route.abort())
    page.get_by_label("Age years").fill("50")
    assert risks(page) == []
    expect(page.get_by_role("status")).to_contain_text("no answer")


def test_on_a_phone_the_risk_stays_in_view(page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto("/models/combined")
    page.get_by_role("button", name="High risk").click()
    expect(page.locator("#headline")).to_contain_text("Death: ")
    expect(page.locator("#headline")).to_be_in_viewport()
    assert page.locator("main").bounding_box()["width"] <= 360
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_it_says_why_and_what_to_enter_next(page):
    page.goto("/models/form")
    page.get_by_label("Find a variable").fill("zzz")
    expect(page.get_by_text("No variable matches")).to_be_visible()
    page.locator("#ask-next").get_by_role("button", name="Age").click()
    expect(page.get_by_label("Age years")).to_be_focused()
    page.keyboard.type("84")
    page.get_by_label("Exercise", exact=True).select_option("Yes")
    page.get_by_label("Creatinine").fill("130 µmol/L")
    reasons = page.locator("#effects tr")
    expect(reasons).to_contain_text(["Age 84 yearsraises", "Exercise Yeslowers", "Creatinine"])
    page.get_by_label("Outcome to explain").select_option("New dialysis")
    expect(reasons.first).to_contain_text("Creatinine 130 µmol/Lraises")
    page.get_by_label("On dialysis").select_option("Yes")
    expect(page.locator("[data-outcome=new_dialysis]")).to_contain_text("not for this patient")
    assert len(risks(page)) == 1


def test_a_far_value_is_confirmed_once_and_for_that_value_alone(page):
    page.goto("/models/form")
    page.get_by_label("Age years").fill("174")
    assert risks(page) == []
    page.get_by_role("button", name="It is right").click()
    assert risks(page)
    expect(page.locator("#warnings")).to_contain_text("far beyond the training data")
    page.get_by_label("Age years").fill("175")
    assert risks(page) == []


def test_on_a_phone_the_bar_warns_and_leads_to_a_wrong_field(page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto("/models/form")
    page.get_by_label("Diabetes").select_option("No")
    page.get_by_label("Insulin").select_option("Yes")
    expect(page.locator("#headline")).to_contain_text(re.compile("Death: .*never seen together"))
    expect(page.get_by_label("Insulin")).to_have_accessible_description(
        re.compile("not fit Diabetes")
    )
    page.get_by_label("Age years").fill("old")
    page.get_by_label("Find a variable").fill("insulin")
    page.locator("#headline", has_text="correct: Age").click()
    expect(page.get_by_label("Age years")).to_be_focused()
    expect(page.get_by_label("Age years")).to_be_in_viewport()


def test_a_stalled_server_leaves_no_stale_risk(page):
    # So that the test need not wait for the real time limit.
    page.add_init_script(
        "const t = AbortSignal.timeout; AbortSignal.timeout = (ms) => t(window.soon ?? ms)"
    )
    page.goto("/models/form")
    figures, status = page.locator("[data-text=risk]"), page.get_by_role("status")

    def stall():
        page.unroute("**/predict")
        page.evaluate("window.soon = null")
        page.get_by_role("button", name="Older").click()
        assert risks(page)
        page.route("**/predict", lambda route: None)

    stall()
    page.get_by_label("Age years").fill("50")
    assert page.get_by_role("button", name="Print").is_disabled()
    expect(status).to_have_text("Calculating…")
    assert figures.all_text_contents() == ["", ""]
    stall()
    page.evaluate("window.soon = 300")
    page.get_by_role("button", name="Clear").click()
    assert figures.all_text_contents() == ["", ""]
    expect(status).to_contain_text("no answer")


def test_after_a_restart_with_another_model_the_page_shows_no_risk(page, address):
    page.goto("/models/form")
    other = f"{address}/api/models/both/predict"
    page.route("**/predict", lambda route: route.continue_(url=other))
    page.get_by_label("Age years").fill("70")
    assert risks(page) == []
    expect(page.get_by_role("status")).to_contain_text("another model. Reload")


def test_tabs_keep_the_entries_and_nothing_is_stored(page):
    page.goto("/models/both")
    page.get_by_label("Note", exact=True).fill(CLINIC_NOTE)
    page.get_by_label("Age years").fill("77")
    page.get_by_label("Creatinine").fill("180")
    first = risks(page)
    expect(page.locator("#sources dd")).to_contain_text(["Alone, it gives"] * 2)
    expect(page.locator("#labs tbody")).to_contain_text("“Creatinine 1.0”")
    expect(page.locator("#warnings")).to_contain_text("but 1.0 mg/dL in the note")
    page.get_by_role("link", name="textcnn-reader").click()
    expect(page.get_by_label("Age years")).to_have_count(0)
    expect(page.get_by_label("Note", exact=True)).to_have_value(CLINIC_NOTE)
    page.go_back()
    expect(page.get_by_label("Age years")).to_have_value("77")
    assert risks(page) == first
    assert (
        page.evaluate("localStorage.length + sessionStorage.length + document.cookie.length") == 0
    )
    assert page.evaluate("history.state") is None
    page.reload()
    expect(page.get_by_label("Age years")).to_have_value("")


def pages_printed(page):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4")))


def test_the_record_prints_and_copies_whole(page, models):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/models/both")
    page.get_by_label("Note", exact=True).fill(CLINIC_NOTE + "\n" + "She was seen today. " * 300)
    page.get_by_label("Age years").fill("77")
    page.get_by_label("Find a variable").fill("insulin")
    (risk,) = risks(page)
    page.get_by_role("button", name="Copy as text").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    wanted = ["Age: 77 years", f"Death: {risk:.0%}", "Age, 77 years: raises", "Invented clinic"]
    wanted += [models["both"].checksum, f"Calculated {datetime.date.today()}", "mock data"]
    assert [each for each in wanted if each not in printed or each not in copied] == []
    assert "Patient:" in printed and "Insulin" not in printed
    assert pages_printed(page) == 1


def test_114_entries_and_8_outcomes_print_on_one_page(page):
    page.goto("/models/wide")
    page.get_by_role("button", name="Upper quartiles").click()
    assert len(risks(page)) == 8
    expect(page.locator("#record [data-heading=Entries] li")).to_have_count(114)
    assert pages_printed(page) == 1


def test_an_unknown_models_address_leads_to_the_others(page):
    assert page.goto("/models/absent").status == 404
    page.get_by_role("link", name="form").click()
    expect(page.get_by_label("Age years")).to_be_visible()
