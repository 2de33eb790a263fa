import json
from datetime import datetime

import pytest
from conftest import cli
from servers import page

from nightdesk.recall.facts import changes_a_value
from nightdesk.recall.history import asked_about
from nightdesk_memory.memories import Memories

GATE, QUESTION = "The depot gate code is 4417. The side door code is 8080.", "What is the depot gate code?"


def memories(api, **params):
    return api.get("/v1/memory", params=params).json()["items"]


def tell(api, text):
    return api.post("/v1/memory", json={"area": "facts", "text": text}).raise_for_status().json()


def test_an_answer_is_reused_for_a_rewording_and_after_a_restart_but_not_for_a_near_miss(start):
    api = start()
    api.add({"gate": GATE})
    first = api.run(QUESTION)
    api = start()
    api.add({"lunch": "Soup is served on Mondays."})
    for question in (QUESTION, "What's the code for the depot gate?"):
        run = api.run(question)
        assert run["reused"] and run["claims"] == first["claims"] and run["recalled"][0]["id"] == run["reused"]
    for question in ("What is the side door code?", "What was the depot gate code in 2019?"):
        assert api.run(question)["reused"] is None
    assert api.run(QUESTION, memory=False)["reused"] is None
    api.add({}, "other")
    assert api.run(QUESTION, collections=["other"])["answer"] is None


def test_no_stale_answer_after_an_edit_a_newer_document_or_a_deletion(api):
    (gate,) = api.add({"gate": GATE})
    api.run(QUESTION)
    api.add({"gate": GATE.replace("4417", "9020")})
    assert api.run(QUESTION)["answer"] == "9020"
    new, old = (fact for fact in memories(api, area="facts", history=True) if "gate" in fact["text"])
    assert (old["status"], old["superseded_by"], new["source"]) == ("superseded", new["id"], "gate")

    (notice,) = api.add({"notice": "Please note that the code for the depot gate has changed to 5151."})
    assert [api.run(QUESTION)["answer"] for _ in range(2)] == ["5151", "5151"]
    for document in (notice, gate):
        api.delete(f"/v1/documents/{document['id']}")
    assert api.run(QUESTION)["answer"] is None and memories(api, history=True) == []


def test_a_page_is_asked_whether_it_has_changed_and_a_dead_one_is_avoided(start, engine, site):
    def marina(berths, views):
        return page("Tarnwick Marina", f"<p>Tarnwick Marina has {berths} berths.</p><p>Viewed {views} times.</p>")

    site.pages["/marina"], question = marina(340, 1), "How many berths does Tarnwick Marina have?"
    engine.listing(f"{site.url}/marina", f"{site.url}/gone")
    api = start()
    api.run(question)
    site.pages["/marina"] = marina(340, 2)
    assert api.run(question)["reused"]
    site.pages["/marina"] = marina(360, 3)
    assert api.run(question)["answer"].startswith("360")
    site.pages["/marina"] = 503, "Down"
    assert api.run(question)["outcome"] == "search_unavailable"
    assert site.log.count("/gone") == 1


def test_a_report_is_reused_whole_and_its_approach_serves_another_subject(start, engine, site, ollama):
    for name in ("Zorvo", "Blipkin"):
        site.pages[f"/{name}/fees"] = page(f"Pricing | {name}", "<p>We charge a one-time setup fee of $900.</p>")
    ollama.script = lambda prompt: {"sentences": ["Hm."]}
    api = start()
    first = api.run("Report on our rival Zorvo, covering pricing", "report")
    again = api.run("Report on our rival Zorvo, covering pricing", "report")
    assert (again["text"], first["usage"]["model_calls"], again["usage"]["model_calls"]) == (first["text"], 1, 0)
    other = api.run("Report on our rival Blipkin, covering pricing", "report")
    approach = api.get(f"/v1/memory/{other['reused']}").json()
    assert (approach["kind"], approach["uses"]) == ("approach", 1) and "Zorvo" not in other["text"]
    assert approach["details"]["fruitless"]["{subject} trial discount"] == 2
    api.post(f"/v1/runs/{other['id']}/feedback", json={"correct": False})
    assert api.get(f"/v1/memory/{other['reused']}").json()["failures"] == 1
    assert "$900" in api.run("What did we find about Zorvo this month?")["text"]


def test_the_owners_word_is_cited_superseded_and_kept_out_of_other_matters(api):
    """Case 12."""
    api.add({"gate": GATE})
    tell(api, "My favourite number is 42.")
    april = tell(api, "Our fiscal year starts in April.")
    assert tell(api, "our fiscal year starts in April")["id"] == april["id"]
    assert api.run(QUESTION)["recalled"] == []
    run = api.run("When does our fiscal year start?")
    assert run["answer"] == "April" and "owner's word" in run["claims"][0]["citations"][0]["source"]
    july = tell(api, "Our fiscal year now starts in July.")
    assert api.run("When does our fiscal year start?")["answer"] == "July"
    assert api.get(f"/v1/memory/{april['id']}").json()["superseded_by"] == july["id"]
    assert api.run("When does our fiscal year start?", memory=False)["answer"] is None
    edited = api.patch(f"/v1/memory/{july['id']}", json={"text": "Our books open in May.", "pinned": True}).json()
    assert memories(api, q="when do the books open", area="facts")[0] == edited and edited["pinned"]
    api.delete(f"/v1/memory/{april['id']}")
    assert "April" not in api.get(f"/v1/runs/{run['id']}").text


def test_a_wrong_answer_is_not_given_again(api):
    api.add({"gate": GATE})
    api.run(QUESTION)
    reused = api.run(QUESTION)
    assert api.post(f"/v1/runs/{reused['id']}/feedback", json={"correct": False}).json()["correct"] is False
    assert memories(api, area="facts") == []
    declined = api.run(QUESTION)
    assert declined["answer"] is None and "marked wrong" in declined["text"]
    api.post(f"/v1/runs/{reused['id']}/feedback", json={"correct": False, "correction": "7733"})
    for question in (QUESTION, "Which code opens the gate at the depot?"):
        assert api.run(question)["answer"] == "7733"
    assert api.run("What is the side door code?")["answer"] == "8080"


def test_recall_among_many_memories_needs_no_model_and_never_fails_a_run(start, ollama, monkeypatch):
    """Cases 10 and 13."""
    ollama.script = ollama.hang
    api = start()
    api.add({"gate": GATE})
    lines = "\n".join(json.dumps({"text": f"Locker {n} holds {n % 9} umbrellas."}) for n in range(600))
    assert api.post("/v1/memory/import", content=lines).json()["imported"] == 600
    tell(api, "电池的保修期是两年。" * 9_000)
    assert api.run("How many umbrellas does locker 57 hold?")["answer"].startswith("3")
    assert api.run(QUESTION)["answer"] == "4417" and ollama.chats == []
    monkeypatch.setattr(Memories, "nearest", lambda *arguments: 1 / 0)
    run = api.run(QUESTION)
    assert run["answer"] == "4417" and "did without it" in run["text"]


def test_retention_is_bounded_and_spares_what_is_pinned_or_told(start):
    api = start()
    api.add({"gate": GATE})
    api.run(QUESTION)
    told, (fact,) = tell(api, "We close at six."), memories(api, q=QUESTION, area="facts")[:1]
    api.patch(f"/v1/memory/{fact['id']}", json={"pinned": True})
    assert {memory["id"] for memory in memories(start(memory_limit=0))} == {told["id"], fact["id"]}


@pytest.mark.sqlite
def test_an_export_opens_in_another_home(start, environment, tmp_path):
    api = start()
    api.add({"gate": GATE})
    api.run(QUESTION)
    tell(api, "Our fiscal year starts in April.")
    saved = api.get("/v1/memory/export").content
    api = start(home=tmp_path / "other")
    api.add({"gate": f"Notice.\n\n{GATE}"})
    assert api.post("/v1/memory/import", content=saved).json() == {"imported": 3, "known": 0, "left_out": 1}
    assert api.run("What did we find about the depot gate code?")["claims"][0]["text"] == "The depot gate code is 4417."
    assert "Line 2" in api.post("/v1/memory/import", content='{"text": "a"}\n{').json()["detail"]
    start.stop()
    assert "April" in cli("memory", "list", "fiscal year").stdout


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("The rent is $900.", "The rent is now $950.", True),
        ("Our auditor is Dunmore.", "Our auditor is Fenwick Assurance.", True),
        ("Ann's desk is on floor 3.", "Bob's desk is on floor 3.", False),
        ("We have an office in Paris.", "We have an office in Berlin.", False),
        ("The price of plan A is $5.", "The price of plan B is $5.", False),
        ("Revenue was $5M in 2023.", "Revenue was $5M in 2024.", False),
    ],
)
def test_only_a_new_value_for_the_same_thing_supersedes(old, new, expected):
    assert changes_a_value(old, new) == expected


def test_last_month_is_the_calendar_month_before():
    asked = asked_about("What did we find out about Zorvo last month?", datetime(2026, 1, 9, 15))
    assert asked == ("Zorvo", datetime(2025, 12, 1), datetime(2026, 1, 1))


def test_a_newer_figure_in_the_same_unit_overrules_a_remembered_one(api):
    for name, size in {"portal": "250 MB", "update": "350 MB"}.items():
        api.add({name: f"The maximum upload size on the portal is {size}."})
        assert api.run("What is the maximum upload size on the portal?")["answer"] == size
