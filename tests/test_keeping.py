"""Backups, restoring, moving to PostgreSQL, and homes of other versions."""

import shutil
import sqlite3
import threading
from contextlib import closing

import pytest
from conftest import ROOT, cli, sql, until

from nightdesk.errors import SetupError
from nightdesk_memory import revisions

QUESTION = "When was Harbour Lane Cycles founded?"
STORED_HOMES = sorted((ROOT / "tests" / "homes").iterdir())
LISTS = ("runs", "schedules", "memory", "skills", "teams", "keys", "prompts", "approvals", "collections")


def fill(api):
    api.add_examples()
    api.with_key("reader", collections=["docs"])
    api.run(QUESTION)
    api.run("Report on the warranty", "report")
    api.post("/v1/memory", json={"text": "The gate code is 4711."})
    api.post(f"/v1/runs/{api.items('/v1/runs')[-1]['id']}/skill", json={"name": "founded"}).raise_for_status()
    api.put("/v1/teams/solo", json={"agents": "a: {role: Clerk}", "tasks": "t: {description: 'Describe {topic}.'}"})
    api.run({"topic": "Harbour Lane Cycles"}, "team", name="solo")
    api.put("/v1/prompts/write", json={"text": "Ours: $evidence $request"})
    plan = {"name": "leap", "cron": "0 2 29 2 *", "run": {"input": QUESTION}}
    api.post(f"/v1/schedules/{api.post('/v1/schedules', json=plan).json()['id']}/run?wait=60")
    api.post("/v1/batches?wait=60", json={"runs": [{"input": "What does the Tug weigh?"}]})


def holds_it_all(api):
    runs = api.items("/v1/runs")
    assert api.get("/v1/audit/verify").json()["ok"] and len(api.items("/v1/keys")) == 2
    assert api.run(QUESTION, memory=False)["answer"] == "2014" and api.run("What is the gate code?")["answer"] == "4711"
    assert api.run({"subject": "Harbour Lane Cycles"}, "skill", name="founded")["answer"] == "2014"
    assert {run["kind"] for run in runs} >= {"ask", "report", "team"} and runs[-1]["claims"][0]["citations"]
    assert all(
        api.get(f"/v1/runs/{run['id']}/transcript").json()["children"] for run in runs if run["status"] == "done"
    )
    assert "Ours:" in api.get("/v1/prompts").text and api.get("/v1/teams/solo").is_success
    assert api.post(f"/v1/schedules/{api.items('/v1/schedules')[0]['id']}/run?wait=60").json()["answer"] == "2014"
    api.add({"new.txt": "The day rate is $400."})
    assert api.sources("day rate")[0] == "new.txt"


def test_a_backup_under_load_restores_whole_and_unfinished_runs_go_on(start, ollama, environment, tmp_path, request):
    api = start()
    fill(api)
    waiting, ollama.script = api.run(QUESTION, approval="final", memory=False), ollama.hang
    asked = len(ollama.chats)
    hanging = api.run("Why should brake fluid be changed?", wait=0)
    until(lambda: len(ollama.chats) > asked)
    before, head, is_over = (
        {name: api.items(f"/v1/{name}") for name in LISTS[1:-1]},
        api.get("/v1/audit/verify").json()["head"],
        threading.Event(),
    )

    def write():
        for number in range(2000):
            if not is_over.wait(0.02):
                api.add({f"{number}.txt": f"Filler number {number}."}, "filler")

    (writer := threading.Thread(target=write)).start()
    assert cli("backup", tmp_path / "backup").returncode == 0
    is_over.set()
    writer.join()
    start.stop()
    assert "in use already" in cli("restore", tmp_path / "backup").stderr
    environment(home=tmp_path / "new", model="none")
    if request.config.option.postgres:
        environment(database_url=request.getfixturevalue("postgres").new_database())
    (tmp_path / "cut").write_bytes((tmp_path / "backup").read_bytes()[:100_000])
    assert [cli("restore", tmp_path / name).returncode for name in ("cut", "backup")] == [2, 0]
    api = start()
    assert "absorbs" in api.get(f"/v1/runs/{hanging['id']}?wait=60").json()["text"]
    after = {name: api.items(f"/v1/{name}") for name in before}
    assert after | {"memory": []} == before | {"memory": []}
    api.post(f"/v1/approvals/{before['approvals'][0]['id']}", json={"approve": True})
    assert api.get(f"/v1/runs/{waiting['id']}?wait=60").json()["outcome"] == "answered"
    assert api.get("/v1/audit/verify", params={"head": head}).json()["ok"]
    holds_it_all(api)


@pytest.mark.sqlite
def test_one_command_moves_a_home_to_postgresql(start, postgres, tmp_path):
    fill(api := start())
    runs = api.items("/v1/runs")
    start.stop()
    assert cli("move", postgres.new_database()).returncode == 0
    api = start()
    assert api.items("/v1/runs") == runs and not (tmp_path / "home" / "nightdesk.db").exists()
    holds_it_all(api)


@pytest.mark.sqlite
@pytest.mark.parametrize("stored", STORED_HOMES, ids=lambda home: home.name)
def test_every_stored_home_opens(start, stored, tmp_path):
    shutil.copytree(stored, tmp_path / "home")
    holds_it_all(start())


@pytest.mark.sqlite
def test_an_older_database_is_backed_up_before_it_is_migrated(start, monkeypatch, tmp_path):
    shutil.copytree(STORED_HOMES[-1], tmp_path / "home")
    later, newest = shutil.copytree(revisions.FOLDER, tmp_path / "migrations"), revisions.known()[0]
    migration = f"from alembic import op\nrevision, down_revision = 'next', '{newest}'\n"
    migration += "def upgrade(): op.execute('CREATE TABLE more (a int)')"
    (later / "versions" / "next.py").write_text(migration)
    monkeypatch.setattr(revisions, "FOLDER", later)
    assert start().items("/v1/runs")
    (backup,) = (tmp_path / "home" / "backups").iterdir()
    sql("SELECT * FROM more")
    with closing(sqlite3.connect(backup)) as saved:
        assert saved.execute("SELECT * FROM alembic_version").fetchall() == [(newest,)]


def test_a_newer_database_is_refused(start):
    start()
    start.stop()
    sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SetupError, match="newer version"):
        start()
