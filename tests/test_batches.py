import csv
import io
import json
import threading
import time
from datetime import timedelta

import pytest
import sqlalchemy as sa
from conftest import until

from nightdesk.errors import InvalidInput
from nightdesk.overnight.batch_file import read_batch

ASKED = ["What, if anything, does the Tug cost?", "Who is it?"]
PICKY = {
    "SKILL.md": "---\nname: share\ndescription: Divides.\n---\n",
    "scripts/run.py": "def run(n: int):\n    return 6 / n",
}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"runs": [{"input": question} for question in ASKED]}),
        json.dumps(ASKED, indent=2),
        "\r\n\r\n".join(json.dumps({"kind": "ask", "input": question}) for question in ASKED),
        "\ufeffQuestion\r\n" + "\r\n".join(ASKED),
        f"Our questions;;\n\nKind; Input ;Owner\nAsk;{ASKED[0]};me\n;;\nask;{ASKED[1]};\n",
        f'input,web\n"{ASKED[0]}",FALSE\n{ASKED[1]},no\n',
    ],
)
def test_a_batch_reads_alike_however_it_is_saved(text):
    assert [request.input for request in read_batch(text.encode())] == ASKED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2", "header"),
        ('{"input": "x"}\n{"input"', "line 2"),
        ('["x", ""]', "Run 2: input: must hold"),
        ("[]", "1 to 10,000"),
    ],
)
def test_a_bad_batch_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_batch(text.encode())


def test_failures_are_retried_alone_and_all_make_one_table(api):
    api.put("/v1/skills/share", json={"files": PICKY})
    sent = {"content": "kind,name,n\nskill,share,2\nskill,share,0\n", "headers": {"Idempotency-Key": "k"}}
    batch = api.post("/v1/batches?wait=30", **sent).json()
    assert (batch["status"], batch["counts"]) == ("done", {"done": 1, "failed": 1})
    assert api.post("/v1/batches", **sent).json() == batch
    api.put("/v1/skills/share", json={"files": PICKY | {"scripts/run.py": "def run(n: int):\n    return 9"}})
    assert api.post(f"/v1/batches/{batch['id']}/retry?wait=30").json()["counts"] == {"done": 2}
    table = csv.DictReader(io.StringIO(api.get(f"/v1/batches/{batch['id']}/export").text))
    assert [row["answer"] for row in table] == ["3", "9"]


def test_a_question_goes_ahead_of_a_large_batch_which_can_be_cancelled(start, ollama):
    api, may_answer = start(), threading.Semaphore(0)
    api.add_examples()
    ollama.script = lambda prompt: may_answer.acquire(timeout=30) and {"sentences": ["No."]}
    body = {"input": "Why should brake fluid be changed every year?", "memory": False}
    batch = api.post("/v1/batches", json={"runs": [body] * 10_000}).json()
    until(lambda: ollama.chats)
    run = api.run("Why change the brake fluid, please?", wait=3)
    may_answer.release(2)
    assert api.get(f"/v1/runs/{run['id']}?wait=20").json()["status"] == "done" and "please" in str(ollama.chats[1])
    assert api.post(f"/v1/batches/{batch['id']}/cancel").json()["counts"]["cancelled"] >= 9998
    may_answer.release(9)


def test_ollama_going_away_delays_a_batch(start, ollama, monkeypatch):
    monkeypatch.setattr("nightdesk.runs.patience.FIRST_PAUSE", timedelta(seconds=0.5))
    api, answer = start(), ollama.answer
    ollama.answer, ollama.script = lambda *request: (502, "Away"), lambda prompt: "print(17 * 23)"
    ollama.log.clear()
    (run,) = api.post("/v1/batches", json=[{"kind": "task", "input": "What is 17 times 23?"}]).json()["runs"]
    until(lambda: len(ollama.log) > 2, 60)
    ollama.answer = answer
    assert api.get(f"/v1/runs/{run}?wait=30").json()["output"] == 391


def test_each_run_ends_once_across_kills(spawn):
    """Case 17."""
    process, api = spawn()
    api.add_examples()
    batch = api.post("/v1/batches", json=[{"input": "What does the Tug cost?", "memory": False}] * 20).json()
    for pause in (0.3, 0.7):
        time.sleep(pause)
        process.kill()
        process, api = spawn()
    assert api.get(f"/v1/batches/{batch['id']}?wait=90").json()["counts"] == {"done": 20}
    for run in batch["runs"]:
        assert "5,200" in api.get(f"/v1/runs/{run}").json()["answer"]


@pytest.mark.sqlite
def test_a_full_disk_is_named_and_loses_nothing(start, ollama):
    """SQLite's own limit on pages gives the error of a full disk."""
    api, is_full = start(), threading.Event()
    api.add_examples()

    def limit(connection, *_):
        if connection.execute("PRAGMA database_list").fetchone()[2].endswith("nightdesk.db"):
            connection.execute(f"PRAGMA max_page_count = {1 if is_full.is_set() else 2**30}")

    ollama.script = lambda prompt: is_full.set() or "# " + "x" * 900_000 + "\nprint(17 * 23)"
    sa.event.listen(sa.pool.Pool, "checkout", limit)
    try:
        run = api.run("What is 17 times 23?", "task", wait=2)
        refused = api.post("/v1/collections/docs/documents", json=[{"name": "big", "text": "Word. " * 200_000}])
        assert (run["status"], refused.status_code) == ("running", 507) and "disk is full" in refused.text
        ollama.script = lambda prompt: "print(17 * 23)"
        is_full.clear()
        assert api.get(f"/v1/runs/{run['id']}?wait=30").json()["output"] == 391
    finally:
        sa.event.remove(sa.pool.Pool, "checkout", limit)
    assert api.sources("warranty")[0] == "handbook.md"
