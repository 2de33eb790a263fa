import shutil

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from conftest import until

from nightdesk_memory.database import Database
from nightdesk_memory.schema import metadata

GATE = "The depot gate code is 4417. It changes every quarter."


def test_migrations_give_the_schema(tmp_path):
    with Database(f"sqlite:///{tmp_path}/test.db").engine.connect() as connection:
        assert sa.inspect(connection).has_table("passages")
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_search_finds_by_meaning_and_keeps_to_its_collections(api):
    api.add({"pets": "Dogs must be kept on a lead in the yard.", "pay": "Salaries are transferred on the 25th."}, "a")
    api.add({"other": "Wages arrive monthly."}, "b")
    assert api.sources("when do I get my wages?", collections="a") == ["pay", "pets"]
    assert set(api.sources("wages", collections="a,b", k=2)) == {"pay", "other"}
    assert api.sources("""it's: (a "query" OR -not* ^2""", collections="b") == ["other"]


def test_second_hop_reaches_a_document_that_shares_no_word_with_the_question(api):
    filler = {f"f{n}": f"Ferry line {n} has a timetable, and its operator was founded long ago." for n in range(40)}
    api.add(filler | {"line.md": "# Gull Line\n\nThe Gull Line ferry is run by Tarnwick Marine."})
    api.add({"firm.md": "# Tarnwick Marine\n\nTarnwick Marine began trading in 1931."})
    assert api.sources("When was the operator of the Gull Line founded?", k=2) == ["line.md", "firm.md"]


def test_the_same_name_replaces_and_old_versions_stay_citable(api):
    (first,) = api.add({"gate": GATE})
    assert api.add({"gate": GATE})[0]["version"] == 1
    (second,) = api.add({"gate": GATE.replace("4417", "9020")})
    assert (second["id"], second["version"]) == (first["id"], 2)
    assert api.run("What is the depot gate code?")["answer"] == "9020"
    assert api.get(f"/v1/documents/{first['id']}/text?version=1").text == GATE


def test_a_bad_file_fails_alone_and_keeps_the_last_good_version(api):
    api.add({"data.json": '{"gate code": 4417}'})
    bad, good = api.add({"data.json": "{oops", "note": "All is well."})
    assert (bad["status"], good["status"]) == ("failed", "ready")
    assert "not valid JSON" in bad["error"]
    assert api.sources("gate code", k=1) == ["data.json"]


def test_deleting_erases_the_text_from_search_runs_and_disk(start, ollama, tmp_path):
    """Case 25."""
    api = start()
    ollama.script = lambda prompt: {"sentences": ["The depot gate code is Zanzibar4417."]}
    document, _ = api.add({"gate": GATE.replace("4417", "Zanzibar4417"), "pets": "Dogs stay outside."})
    runs = [api.run("What is the depot gate code?"), api.run("depot gate code", "report")]
    assert all("Zanzibar4417" in run["text"] for run in runs) and ollama.chats
    assert api.delete(f"/v1/documents/{document['id']}").status_code == 204
    assert api.sources("gate code") == ["pets"]
    assert api.get(f"/v1/documents/{document['id']}/text").status_code == 404
    assert all("deleted" in api.get(f"/v1/runs/{run['id']}").json()["text"] for run in runs)
    files = [path for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert [path.name for path in files if b"zanzibar" in path.read_bytes().lower()] == []
    assert api.add({"gate": GATE})[0]["status"] == "ready"


def test_indexes_are_rebuilt_from_the_database_without_embedding_again(start, tmp_path, encoders, monkeypatch):
    api = start()
    api.add({"gate": GATE, "pay": "Salaries are transferred on the 25th."})
    until(lambda: api.get("/v1/status").json()["indexing"] == 0)
    for damage in (shutil.rmtree, lambda folder: next(folder.rglob("meta.json")).write_text("{")):
        start.stop()
        damage(tmp_path / "home" / "indexes")
        api = start()
        assert api.get("/v1/status").json()["indexing"] == 0
        assert api.sources("wages", k=1) == ["pay"]
        assert api.run("Is 4417 the depot gate code?")["answer"] == "yes"
