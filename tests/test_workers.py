"""Several processes on one real PostgreSQL, and several Ollama servers."""

import threading
import time

import pytest
from conftest import until
from servers import Ollama

from nightdesk.runs import presence
from nightdesk_memory.database import Database
from nightdesk_memory.indexes import Indexes
from nightdesk_memory.layout import Paragraph, lay_out
from nightdesk_memory.library import Library, Upload

TOUCH = {"agents": {"a": {"role": "Clerk", "tools": []}}, "tasks": {"t": {"description": "Say {number}."}}}


@pytest.fixture
def shared(environment, postgres):
    environment(database_url=(url := postgres.new_database()))
    return url


def test_what_one_process_stores_another_sees(shared, spawn, ollama, tmp_path):
    (_, one), (_, other) = spawn(), spawn(home="other")
    (document,) = one.add({"rates.txt": "The day rate is $400."})
    one.post("/v1/memory", json={"text": "The gate code is 4711."})
    files = {"SKILL.md": "---\nname: one\ndescription: One.\n---\n", "scripts/run.py": "def run():\n    return 1\n"}
    one.put("/v1/skills/one", json={"files": files})
    (tmp_path / "home" / "prompts").mkdir()
    (tmp_path / "home" / "prompts" / "write.txt").write_text("Ours: $evidence $request")
    assert other.sources("day rate") == ["rates.txt"] and "4711" in other.items("/v1/memory", q="gate code")[0]["text"]
    assert other.run({}, "skill", name="one")["output"] == 1
    until(lambda: "Ours:" in other.get("/v1/prompts").text and other.get("/v1/status").json()["workers"] == 2)
    other.delete(f"/v1/documents/{document['id']}")
    assert one.sources("day rate") == []

    ollama.script = ollama.hang
    one.put("/v1/teams/t", json=TOUCH)
    runs = [api.run({"number": 1}, "team", name="t", wait=0) for api in (one, other, one, other)]
    until(lambda: ollama.chats and one.get("/v1/status").json()["runs"]["running"] == 4)
    time.sleep(0.5)
    assert len(ollama.chats) == 1  # the server's limit holds among the processes
    ollama.script = lambda prompt: "Fine."
    for run in runs:
        one.post(f"/v1/runs/{run['id']}/cancel")
    assert other.run({"number": 2}, "team", name="t", wait=20)["output"] == "Fine."


def test_a_batch_survives_a_dead_worker_and_a_restart_of_postgresql(shared, spawn, ollama, environment, postgres):
    environment(ollama_url=f"{ollama.url}=4")
    (_, api), (worker, _) = spawn(), spawn("worker", "worker")
    api.put("/v1/teams/t", json=TOUCH)
    ollama.script = ollama.hang
    requests = [{"kind": "team", "name": "t", "input": {"number": number}} for number in range(40)]
    batch = api.post("/v1/batches", json={"runs": requests}).json()
    until(lambda: len(ollama.chats) == 2)
    worker.kill()
    ollama.script = lambda prompt: time.sleep(0.1) or f"Said {prompt.split('Say ')[1].split('.')[0]}"
    ollama.closing.set()
    until(lambda: len(ollama.chats) > 10)
    postgres.control("stop")
    assert api.get("/v1/runs").status_code == 503
    postgres.control("start")
    assert api.get(f"/v1/batches/{batch['id']}?wait=100").json()["counts"] == {"done": 40}
    runs = api.items("/v1/runs")[::-1]
    assert [len(run["turns"]) for run in runs] == [1] * 40
    assert [run["output"] for run in runs[2:]] == [f"Said {number}" for number in range(2, 40)]
    assert api.get("/v1/audit/verify").json()["ok"]


def test_silence_counts_only_while_it_was_watched(shared, monkeypatch):
    monkeypatch.setattr(presence, "SILENCE", 0.4)
    watcher, silent = (presence.Presence(Database(shared), name) for name in "ab")
    silent.beat()
    watcher.beat()
    time.sleep(0.5)
    assert watcher.beat() == []
    until(lambda: watcher.beat() == ["b"])


def test_a_later_transaction_cannot_overtake_one_that_the_indexes_have_not_seen(shared, tmp_path):
    slow, quick = Library(Database(shared)), Library(Database(shared))
    indexes, go_on = Indexes(Database(shared), tmp_path / "indexes"), threading.Event()

    def uploads(word, waits):
        yield Upload(word, word, lay_out([Paragraph(f"The {word} text.")]))
        waits and go_on.wait(10)

    threads = [
        threading.Thread(target=library.store, args=("docs", uploads(word, library is slow)))
        for library, word in ((slow, "first"), (quick, "second"))
    ]
    for thread in threads:
        thread.start()
        time.sleep(0.3)
    indexes.follow()
    go_on.set()
    for thread in threads:
        thread.join()
    indexes.follow()
    assert len(indexes.keywords.search("first second", ["docs"], 5)) == 2


def test_calls_go_to_a_free_and_healthy_server(start, ollama, environment):
    with Ollama() as second, Ollama() as cloud:
        cloud.shown["remote_host"] = "https://ollama.com"
        ollama.script = ollama.hang
        second.script = cloud.script = lambda prompt: "Fine."
        api = start(ollama_url=f"{environment.dead_url}, {ollama.url}, {cloud.url}, {second.url}=2")
        api.put("/v1/teams/t", json=TOUCH)
        api.run({"number": 1}, "team", name="t", wait=0)
        until(lambda: ollama.chats)
        assert api.run({"number": 2}, "team", name="t")["output"] == "Fine."
        assert (len(ollama.chats), len(second.chats), cloud.chats) == (1, 1, [])
