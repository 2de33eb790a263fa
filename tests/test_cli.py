import json
import subprocess

import pytest
from conftest import EXAMPLES, PROGRAM, cli

pytestmark = pytest.mark.usefixtures("encoders")


def test_ask_works_without_a_service_and_in_keeps_to_its_folder(engine, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "old.TXT").write_text("The depot gate code is 4417.")
    first = cli("ask", "What is the depot gate code?", "--in", folder)
    assert first.returncode == 0 and "4417" in first.stdout and "1. old.TXT" in first.stdout
    (folder / "old.TXT").unlink()
    (folder / "new.md").write_text("Lunch is at noon.")
    assert json.loads(cli("ask", "What is the depot gate code?", "--in", folder, "--json").stdout)["claims"] == []
    assert "library is empty" in cli("ask", "When is lunch?", "--no-web").stdout
    assert engine.log == []


def test_commands_go_through_the_running_service(spawn, tmp_path):
    _, api = spawn()
    for year in ("2025", "2026"):
        (tmp_path / year).mkdir()
        (tmp_path / year / "notes.txt").write_text(f"These are the notes of {year}.")
        (tmp_path / year / "song.mp3").write_bytes(b"\xff\xd8")
        added = cli("add", tmp_path / year)
        assert added.returncode == 0 and "1 unsupported" in added.stderr
    cli("add", tmp_path / "2026")
    names = [document["name"] for document in api.get("/v1/collections/default/documents").json()["items"]]
    assert names == ["2026/notes.txt", "notes.txt"]
    run = json.loads(cli("report", "warranty", "--in", EXAMPLES, "--json").stdout)
    assert "10 years" in api.get(f"/v1/runs/{run['id']}").json()["text"]
    assert "Another nightdesk process" in cli("serve", "--port", "0").stderr


def test_a_wrong_or_empty_folder_and_a_bad_setting_are_named(tmp_path, environment):
    """Case 24."""
    (tmp_path / "empty").mkdir()
    for folder, cause in (("empty", "Found no documents"), ("absent", "exist")):
        result = cli("ask", "Anything?", "--in", tmp_path / folder)
        assert result.returncode != 0 and cause in result.stderr
    (tmp_path / "home" / "settings.env").write_text("NIGHTDESK_REACH=everywhere\n")
    assert "NIGHTDESK_REACH" in cli("doctor").stderr


def test_doctor_says_how_to_mend_each_fault(ollama, engine):
    assert cli("doctor").returncode == 0
    ollama.models, engine.reply = [], (403, "Forbidden")
    result = cli("doctor")
    assert result.returncode == 1
    assert "nightdesk setup" in result.stdout and "search.formats" in result.stdout


def test_standard_input_json_exit_codes_and_completion(spawn):
    _, api = spawn()
    api.add_examples()
    assert (
        json.loads(cli("ask", "-", "--json", input="When was Harbour Lane Cycles founded?\n").stdout)["answer"]
        == "2014"
    )
    assert (
        "question.answer" in cli("run", "transcript", "last").stdout
        and cli("run", "replay", "last").stdout == "Identical.\n"
    )
    assert cli("task", "Run `echo one` in the terminal").returncode == 3
    (approval,) = json.loads(cli("approvals", "--json").stdout)
    assert cli("approve", approval["id"], "--refuse").returncode == 0
    assert (cli("run", "show", "last", "--wait", "30").returncode, cli("run", "show", "none").returncode) == (1, 2)
    key = cli("key", "add", "guest", "--role", "reader").stdout.strip()
    assert api.get("/v1/me", headers={"Authorization": f"Bearer {key}"}).json()["role"] == "reader"
    assert (
        json.loads(cli("api", "POST", "/v1/memory", "-", input='{"text": "We open at nine."}').stdout)["kind"] == "note"
    )
    assert "entries hold" in cli("audit", "verify").stdout and "/signin?link=" in cli("link").stdout
    typing = {"_NIGHTDESK_COMPLETE": "complete_bash", "COMP_WORDS": "nightdesk sch", "COMP_CWORD": "1"}
    assert subprocess.run([PROGRAM], env=typing, capture_output=True, text=True).stdout == "schedule\n"
