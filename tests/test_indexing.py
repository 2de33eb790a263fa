"""What can go wrong between a file and the indexes."""

import threading

import numpy as np
import psutil
import pytest
import samples
from conftest import until

from nightdesk_memory import embedding
from nightdesk_memory.encoders import catalog

NOTES = {"gate": "The depot gate code is 4417.", "pay": "Salaries are transferred on the 25th."}


def waiting(api):
    return api.get("/v1/status").json()["indexing"]


def test_a_file_that_hangs_or_fills_the_memory_fails_alone_and_can_be_retried(start):
    slow = ("*a " * 60_000).encode()
    hungry = samples.zipped({"big.csv": "a,b\n" + "1,2\n" * 8_000_000})
    api = start(parse_timeout=0.05)
    (late,) = api.upload({"slow.md": slow})
    assert "longer than the limit" in late["error"]
    api = start(parse_timeout=60, parse_memory=400)
    big, fine = api.upload({"big.zip": hungry, "fine.txt": b"All is well."})
    assert "400 MB of memory" in big["error"] and fine["status"] == "ready"
    assert [d["name"] for d in api.get("/v1/collections/docs/documents?status=failed").json()["items"]] == [
        "big.zip",
        "slow.md",
    ]
    assert api.post(f"/v1/documents/{late['id']}/retry").json()["status"] == "ready"
    assert api.post(f"/v1/documents/{fine['id']}/retry").status_code == 409


def test_a_kill_during_indexing_loses_nothing(spawn):
    """Case 11."""
    process, api = spawn()
    rows = "\n".join(f"Locker {n},Shelf {n % 7}" for n in range(2500))
    api.add(NOTES | {"lockers.csv": f"Name,Place\n{rows}"})
    until(lambda: 0 < waiting(api) < 2400)
    parsers = psutil.Process(process.pid).children()
    process.kill()
    until(lambda: all(not parser.is_running() or parser.status() == "zombie" for parser in parsers))
    _, api = spawn()
    until(lambda: waiting(api) == 0, 60)
    hits = api.get("/v1/search", params={"q": "Locker 2499", "k": 30}).json()["items"]
    assert "Locker 2499" in hits[0]["text"] and len({hit["text"] for hit in hits}) == 30
    assert api.sources("wages", k=1) == ["pay"]


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: bytes(9) + data[9:]])
def test_a_damaged_index_file_is_noticed_and_rebuilt(start, tmp_path, damage):
    """Case 11."""
    start().add(NOTES)
    start.stop()
    for file in (tmp_path / "home" / "indexes").rglob("*.term"):
        file.write_bytes(damage(file.read_bytes()))
    assert start().run("What is the depot gate code?")["answer"] == "4417"


class OtherEncoder:
    """The real one's vectors, shuffled and cut, and only when the test allows."""

    def __init__(self, real, size):
        self.real, self.config, self.allowed = real, {"hidden_size": size}, threading.Event()

    def embed(self, texts):
        assert len(texts) == 1 or self.allowed.wait(30)
        return np.ascontiguousarray(self.real.embed(texts)[:, ::-1][:, : self.config["hidden_size"]])


def test_a_new_encoder_takes_over_when_its_vectors_are_complete(start, encoders, monkeypatch):
    """Case 9: another size, and then the same size."""
    others = {"test/a@main": OtherEncoder(encoders.embedder, 256), "test/b@main": OtherEncoder(encoders.embedder, 256)}
    real = encoders.embedder_named
    monkeypatch.setattr(encoders, "embedder_named", lambda name: others.get(name) or real(name))
    monkeypatch.setattr(encoders, "has", lambda name: True)
    monkeypatch.setattr(catalog, "missing", lambda *arguments: [])
    monkeypatch.setattr(embedding, "SMALL_BACKLOG", 0)
    api = start()
    api.add(NOTES)
    until(lambda: waiting(api) == 0)
    for name, other in others.items():
        api = start(embedder=name)
        assert (waiting(api), api.sources("wages", k=1)) == (2, ["pay"])
        other.allowed.set()
        until(lambda api=api: waiting(api) == 0)
        assert api.sources("wages", k=1) == ["pay"]


def test_a_failing_encoder_leaves_keyword_search_and_is_tried_again(api, encoders, monkeypatch):
    """Case 20."""
    real = encoders.embedder.embed
    monkeypatch.setattr(embedding, "RETRY_AFTER", 0.1)
    monkeypatch.setattr(encoders.embedder, "embed", lambda texts: real(texts) if len(texts) == 1 else 1 / 0)
    api.add(NOTES)
    assert api.sources("gate code") == ["gate"] and api.get("/v1/status").json()["indexing_problem"]
    monkeypatch.setattr(encoders.embedder, "embed", real)
    until(lambda: waiting(api) == 0)
    assert api.sources("wages", k=1) == ["pay"]


def test_a_very_long_entry_and_query_are_cut_to_size(api):
    """Case 10."""
    api.add({"long": "电池的保修期是两年" * 11_000 + "。工厂位于苏州。", **NOTES})
    assert api.run("工厂位于哪里" * 16_000)["status"] == "done"
    assert "苏州" in api.get("/v1/search", params={"q": "工厂位于哪里？", "k": 1}).json()["items"][0]["text"]
