"""The main journeys, in real Chromium."""

import os
import re
import shutil

import pytest
from conftest import EXAMPLES, KEY
from playwright.sync_api import expect, sync_playwright
from servers import page as site_page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium")
expect.set_options(timeout=30_000)


@pytest.fixture
def browse():
    """Opens a service signed in. No request may leave its origin, and no script may fail or be blocked."""
    requests, problems, origins = [], [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)

        def browse(api, **options):
            page = browser.new_page(base_url=str(api.base_url), **options)
            origins.append(f"{api.base_url}/")
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", problems.append)
            page.on("console", lambda said: "Content Security" in said.text and problems.append(said.text))
            page.on("dialog", lambda dialog: dialog.accept())
            page.goto(api.post("/v1/me/link").json()["path"])
            return page

        yield browse
        browser.close()
    assert problems == [] and [url for url in requests if not url.startswith(tuple(origins))] == []


def press(page, name):
    page.get_by_text(name, exact=True).filter(visible=True).first.click()


def test_a_newcomer_goes_from_an_empty_install_to_a_nightly_watch(api, browse):
    def price_list(price):
        return {"name": "prices.txt", "mimeType": "text/plain", "buffer": f"The day rate is ${price}.".encode()}

    page = browse(api)
    press(page, "Add your documents")
    page.set_input_files(
        "[type=file]", [price_list(400), {"name": "bad.pdf", "mimeType": "application/pdf", "buffer": b"no"}]
    )
    expect(page.locator("output")).to_contain_text("Added 1 of 2.")
    expect(page.locator("#listing")).to_contain_text("bad.pdf")
    press(page, "Ask a question")
    page.get_by_label("Your question").fill("What is the day rate?")
    page.keyboard.press("Enter")
    page.locator(".cite").click()
    expect(page.locator("dialog mark")).to_have_text("The day rate is $400.")
    page.keyboard.press("Escape")
    press(page, "Watch this nightly")
    expect(page.locator(".timeline")).to_contain_text("The starting point")
    watch = page.url

    page.goto("/library/default", wait_until="networkidle")
    files = page.evaluate_handle(
        "() => { const t = new DataTransfer();"
        "t.items.add(new File(['The day rate is $450.'], 'prices.txt')); return t; }"
    )
    page.dispatch_event("#upload", "drop", {"dataTransfer": files})
    expect(page.locator("#listing")).to_contain_text("Version 2")
    page.goto(watch)
    press(page, "Run now")
    expect(page.locator("figcaption")).to_contain_text("400 → 450")
    press(page, "Morning")
    expect(page.locator("ins")).to_have_text("The day rate is $450.")


def test_a_result_is_followed_up_corrected_exported_and_saved(api, browse):
    api.add_examples()
    page = browse(api)
    page.goto(f"/runs/{api.run('When was Harbour Lane Cycles founded?')['id']}")
    page.keyboard.press("/")
    page.keyboard.type("How many people does it employ?\n")
    expect(page.locator(".result strong")).to_contain_text("46")
    press(page, "Export")
    with page.expect_download() as download:
        press(page, "Markdown")
    assert "46" in download.value.path().read_text()
    press(page, "Wrong")
    page.get_by_label("The right answer").fill("50")
    press(page, "Mark wrong")
    expect(page.locator("main")).to_contain_text("Marked wrong")
    press(page, "Save as a skill")
    page.get_by_label("The skill's name").fill("staff")
    press(page, "Save")
    page.get_by_label("Subject").fill("Harbour Lane Cycles")
    press(page, "Run")
    expect(page.locator(".result")).to_contain_text("50")


def test_steps_show_live_and_a_run_is_cancelled_or_approved(ollama, api, browse):
    ollama.script = ollama.hang
    api.add_examples()
    page = browse(api)
    page.get_by_label("Your question").fill("Why should brake fluid be changed?")
    press(page, "Start")
    expect(page.locator(".steps")).to_contain_text("Asking scripted")
    press(page, "Cancel")
    expect(page.locator(".tag")).to_have_text("cancelled")
    page.goto("/")
    press(page, "Task")
    page.get_by_label("Your question").fill("Run `echo first` in the terminal")
    press(page, "Start")
    press(page, "Edit first")
    page.get_by_label("The edited action").fill("echo second")
    press(page, "Approve as edited")
    expect(page.locator(".result")).to_have_text("second")


def test_a_team_is_assembled_and_an_admin_edits_prompts_and_keys(ollama, api, browse):
    ollama.script = lambda prompt: "Harbour Lane Cycles was founded in 2014."
    api.add_examples()
    page = browse(api)
    page.goto("/teams", wait_until="networkidle")
    press(page, "Assemble a team")
    form = page.locator("#team")
    form.get_by_label("Name").fill("duo")
    press(page, "Add an agent")
    for place, role in enumerate(["Writer", "Checker"]):
        form.locator("[name$='.role']").nth(place).fill(role)
    form.get_by_label("Description").fill("Describe {topic}.")
    form.get_by_label("Done by").select_option(label="Writer")
    form.get_by_label("Checked by").select_option(label="Checker")
    press(page, "Save the team")
    page.get_by_label("Topic", exact=True).fill("Harbour Lane Cycles")
    press(page, "Run the team")
    expect(page.locator(".result")).to_contain_text("stopped after 2 turns")
    press(page, "Transcript")
    press(page, "Replay from the record")
    expect(page.locator("output")).to_contain_text("Identical: yes")

    press(page, "Prompts")
    editor = page.get_by_label("The prompt choose")
    editor.fill("Nothing")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("$evidence")
    editor.fill("Pick for $task from $evidence")
    press(page, "Save")
    press(page, "Reset")
    expect(editor).to_have_value(re.compile("^Choose"))
    press(page, "Keys")
    page.get_by_label("Name", exact=True).fill("guest")
    page.get_by_label("docs").check()
    press(page, "Make the key")
    expect(page.locator("#listing")).to_contain_text("member · docs")
    press(page, "Sign out admin")
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    press(page, "Audit")
    press(page, "Verify the chain")
    expect(page.locator("output")).to_contain_text("Intact: yes")


def test_hostile_text_stays_text_and_every_page_fits_a_phone(engine, site, api, browse):
    trap = f"<img src='{site.url}/trap'><script>alert(1)</script>"
    site.pages["/a"] = site_page("Tarnwick", f"<p>Tarnwick has 340 berths {trap.replace('<', '&lt;')} in all.</p>")
    api.upload(
        {"handbook.md": (EXAMPLES / "handbook.md").read_bytes(), f"{trap}.txt": f"Our note says {trap}.".encode()}
    )
    api.post("/v1/memory", json={"text": trap})
    run = api.run(f"How many berths has Tarnwick? {trap}")
    schedule = api.post("/v1/schedules", json={"name": trap, "cron": "@daily", "run": {"input": trap}}).json()
    report = api.run("Report on Tarnwick", "report")
    page = browse(api, viewport={"width": 360, "height": 700}, color_scheme="dark")
    paths = [
        "/",
        "/morning",
        "/library",
        "/library/docs",
        "/schedules",
        "/runs",
        "/memory",
        "/skills",
        "/skills/fill-table",
        "/teams",
        "/teams/panel",
        "/prompts",
        "/keys",
        "/audit",
        "/health",
    ]
    paths += [
        f"/runs/{run['id']}",
        f"/runs/{report['id']}",
        f"/runs/{run['id']}/transcript",
        f"/schedules/{schedule['id']}",
    ]
    for path in [*paths, f"/sources/{report['claims'][0]['citations'][0]['document']}"]:
        reply = page.goto(path)
        assert reply.status == 200 and "default-src 'none'" in reply.headers["content-security-policy"], path
        assert page.locator("main img, main script").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert "<script>" in page.locator(".stored").inner_text() and "/trap" not in site.log
    assert page.goto("/runs/none").status == 404 and "There is no run" in page.locator("main").inner_text()
