import io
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
    page.get_by_label("Note", exact=True).fill(NOTE)
    assert risks(page) == printed("combined", note=NOTE)
    assert page.locator("#highlights .note").text_content() == NOTE
    expect(page.locator("#highlights .note mark").first).to_be_visible()
    expect(page.locator("#labs tbody th")).to_have_text(["creatinine", "BUN"])
    page.get_by_role("button", name="Older man").click()
    assert risks(page) == printed("combined", note=NOTE, age=84, male="yes", operation="Valve")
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
