"""Schedules, their changes, and their delivery. The clock is the real one; tests move a slot into the past."""

import hashlib
import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from benchmarks.scenario import Scenario
from conftest import cli, sql, until
from servers import Server, page

from nightdesk.access.keys import Keys
from nightdesk.overnight.schedules import Schedules
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.records import Progress
from nightdesk.settings import load_settings
from nightdesk_memory.database import Database
from nightdesk_memory.schema import now

FEES = "<p>We charge a one-time setup fee of $900. Support answers within 4 hours on working days.</p>"
REPORT = {"kind": "report", "input": "Report on our rival Zorvo, covering pricing"}


class Hook(Server):
    def __init__(self):
        super().__init__()
        self.status, self.received = 200, []

    def answer(self, path, sent, headers):
        self.received += [(sent, headers)] * (self.status == 200)
        return self.status, ""


@pytest.fixture
def hook(environment):
    environment(reach="intranet", allow_hosts="127.0.0.1")
    with Hook() as server:
        yield server


@pytest.fixture
def backdate():
    def backdate(table="schedules", column="next_slot", days=0):
        moment = f"{now() - timedelta(days=days):%Y-%m-%d %H:%M:%S.%f}"
        sql(f"UPDATE {table} SET {column} = '{moment}' WHERE {column} IS NOT NULL")

    return backdate


def schedule(api, run, **more):
    plan = {"name": "Nightly", "cron": "30 2 29 2 *", "timezone": "Europe/Berlin", "run": run, **more}
    return f"/v1/schedules/{api.post('/v1/schedules', json=plan).raise_for_status().json()['id']}"


def night(api, path):
    return api.post(f"{path}/run?wait=100").json()


def runs_of(api, path, count):
    until(lambda: sum(r["status"] in ("done", "failed") for r in api.get(f"{path}/runs").json()["items"]) >= count, 60)
    return api.get(f"{path}/runs").json()["items"]


def test_two_nights_give_the_real_changes_and_a_quiet_one_tells_nobody(start, engine, site, hook):
    scenario, api = Scenario.named("payroll"), start()
    secret = api.put("/v1/destinations/ops", json={"url": hook.url}).json()["secret"]
    path = schedule(api, {"kind": "report", "input": scenario.expected["brief"]}, notify=["ops"])
    site.pages = scenario.nights[0]
    assert night(api, path)["changes"] == []
    site.pages = scenario.nights[1]
    changes = night(api, path)["changes"]
    marks = scenario.mark_changes(changes)
    assert all(marks["changes found"]) and not any(marks["reported changes false"]), changes
    quiet = night(api, path)
    assert (quiet["changes"], bool(quiet["reused"])) == ([], True) and "No change" in quiet["text"]
    time.sleep(2.5)
    ((body, headers),) = hook.received
    signed = hmac.new(secret.encode(), f"{headers['Nightdesk-Timestamp']}.".encode() + body, hashlib.sha256)
    assert headers["Nightdesk-Signature"] == f"sha256={signed.hexdigest()}" and "£8" in json.loads(body)["text"]
    assert "£8" in api.get("/v1/digest").json()["text"] and secret not in api.get("/v1/destinations").text


def test_an_outage_is_neither_no_change_nor_a_withdrawal(start, engine, site):
    api, fees = start(), page("Pricing | Zorvo", FEES)
    site.pages = {"/fees": fees, "/about": page("About | Zorvo", "<p>We were founded in 2011 in Tallow.</p>")}
    night(api, path := schedule(api, REPORT))
    site.pages["/fees"], engine.reply = (503, "Down"), (500, "Down")
    assert {change["kind"] for change in night(api, path)["changes"]} == {"unchecked"}
    site.pages, engine.reply = {"/fees": fees.replace("900", "950")}, None
    found = {(c["kind"], (c["before"] or "")[-6:], (c["after"] or "")[-6:]) for c in night(api, path)["changes"]}
    assert found == {("changed", " $900.", " $950."), ("withdrawn", "allow.", "")}


def test_a_document_is_watched_too_and_its_changes_go_with_it(api):
    api.add({"rates": "The day rate is $400."})
    night(api, path := schedule(api, {"input": "What is the day rate?"}))
    (document,) = api.add({"rates": "The day rate is $450."})
    assert [(c["before"], c["after"]) for c in night(api, path)["changes"]] == [
        ("The day rate is $400.", "The day rate is $450.")
    ]
    api.delete(f"/v1/documents/{document['id']}")
    assert "$4" not in api.get(f"{path}/runs").text + api.get("/v1/digest").text


def test_a_failed_night_is_retried_told_across_a_restart_and_does_not_stop_the_next(start, hook, backdate, monkeypatch):
    """Cases 14 and 16."""
    monkeypatch.setattr("nightdesk.runs.patience.FIRST_PAUSE", timedelta(seconds=0.1))
    api, hook.status = start(), 500
    head = "---\nname: tally\ndescription: Counts.\n---\n"

    def put(body):
        api.put("/v1/skills/tally", json={"files": {"SKILL.md": head, "scripts/run.py": f"def run():\n    {body}"}})

    put("return 1 / 0")
    api.put("/v1/destinations/chat", json={"url": hook.url.replace("http", "json")}).raise_for_status()
    path = schedule(api, {"kind": "skill", "name": "tally"}, notify=["chat"])
    backdate()
    (failed,) = runs_of(api, path, 1)
    assert failed["status"] == "failed" and api.get(f"/v1/runs/{failed['id']}/events").text.count("next try") == 2
    until(lambda: any(item["error"] for item in api.get("/v1/outbox").json()["items"]))
    put("return 7")
    start.stop()
    backdate(days=4000)
    backdate("outbox", "due")
    hook.status, api = 200, start()
    assert [run["output"] for run in runs_of(api, path, 2)] == [7, None]
    until(lambda: hook.received and not api.get("/v1/outbox").json()["items"])
    assert [b"ZeroDivision" in body for body, _ in hook.received] == [True]


def test_search_going_away_delays_a_night(start, engine, site, backdate):
    api, engine.reply = start(), (500, "Down")
    site.pages["/fees"] = page("Pricing | Zorvo", FEES)
    path = schedule(api, {"input": "What setup fee does Zorvo charge?"})
    backdate()
    until(lambda: engine.log and api.get(f"{path}/runs").json()["items"][0]["status"] == "queued")
    engine.reply = None
    assert "900" in night(api, path)["answer"] and len(api.get(f"{path}/runs").json()["items"]) == 1


def test_several_processes_fire_one_run_and_none_overlaps(start, backdate, tmp_path):
    """Case 15."""
    schedule(start(), {"input": "Anything?"}, cron="* * * * *")
    start.stop()
    backdate()

    class Opener:
        def __init__(self, ledger):
            self.ledger = ledger

        def open(self, caller, request):
            return Progress(plan="ask", collections=[], web=False, documents=0)

    ledgers = [Ledger(Database(load_settings().storage_url), 1) for _ in range(4)]
    for moment in (now(), now() + timedelta(minutes=5)):
        with ThreadPoolExecutor(4) as pool:
            list(
                pool.map(
                    lambda ledger, moment=moment: Schedules(Opener(ledger), Keys(ledger.database)).fire_due(moment),
                    ledgers,
                )
            )
        assert len(ledgers[0].where()) == 1


def test_a_morning_digest_reaches_a_folder(api, backdate, tmp_path):
    api.put("/v1/destinations/box", json={"folder": str(tmp_path / "box"), "digest": "0 7 29 2 *"})
    api.add({"rates": "The day rate is $400."})
    paths = [schedule(api, {"input": f"What is the {n} rate?"}, name=n) for n in ("day", "Zanzibar")]
    for rate in (450, 500):
        for path in paths:
            night(api, path)
        api.add({"rates": f"The day rate is ${rate}."})
    backdate("destinations", "next_digest")
    until(lambda: list((tmp_path / "box").glob("*.md")))
    (text,) = [file.read_text() for file in (tmp_path / "box").glob("*.md")]
    assert "450" in text and "No change: Zanzibar" in text


def test_bad_plans_and_unreachable_destinations_are_refused(api):
    good = {"name": "n", "cron": "0 9 * * 1-5", "timezone": "Asia/Tokyo", "run": {"input": "Why?"}}
    for field, value in [("cron", "0 0 31 2 *"), ("cron", "* * * *"), ("timezone", "Mars"), ("notify", ["nobody"])]:
        assert api.post("/v1/schedules", json=good | {field: value}).status_code in (404, 422)
    made = api.post("/v1/schedules", json=good).json()
    assert [moment[10:] for moment in made["next_runs"]] == ["T09:00:00+09:00"] * 5
    assert api.patch(f"/v1/schedules/{made['id']}", json={"paused": True}).json()["next_runs"] == []
    assert api.patch(f"/v1/schedules/{made['id']}", json={"cron": "soon"}).status_code == 422
    for url in ("http://127.0.0.1:9/hook", "json://127.0.0.1:9", "tgram://123456789:abcdefg/1"):
        assert "NIGHTDESK_REACH is offline" in api.put("/v1/destinations/x", json={"url": url}).json()["detail"]


def test_the_command_line_schedules_and_batches(spawn, tmp_path):
    _, api = spawn()
    api.add_examples()
    which = cli(
        "schedule", "add", "Price", "@daily", "ask", "What does the Tug cost?", "--finish-by", "07:00"
    ).stdout.split()[0]
    assert "5,200" in cli("schedule", "run", which).stdout and "No change: Price" in cli("digest").stdout
    assert "paused" in cli("schedule", "edit", which, "paused=true").stdout
    (tmp_path / "asks.csv").write_text("Question\nWhat does the Tug cost?\n")
    assert "5,200" in cli("batch", "run", tmp_path / "asks.csv").stdout
