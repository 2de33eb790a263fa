"""Transcripts, replays, logs, metrics and traces."""

import json

from conftest import until
from servers import Server, page
from test_web import MARINA, QUESTION

PARTS = ["frame", "battery", "tyres", "chain", "inspection", "service", "refund", "Skiff", "Tug", "brakes"]


def nodes(tree):
    return [tree, *(node for child in tree["children"] for node in nodes(child))]


def test_fifty_runs_replay_identically_with_no_model_and_no_network(
    start, ollama, engine, site, environment, monkeypatch
):
    site.pages |= {
        "/marina": MARINA,
        "/fuel": page("Tarnwick Marina fuel", "<p>The fuel pontoon sells diesel.</p>"),
        "/n": (200, "[1, 2]"),
    }
    ollama.script = lambda prompt: (
        {"sentences": ["Brake fluid absorbs water from the air."]}
        if "JSON" in prompt
        else "print(len(items) * 2)"
        if "items" in prompt
        else "Harbour Lane Cycles was founded in 2014."
    )
    api = start()
    api.add_examples()
    api.add({"ledger.dat": "rent|900\npaper|23.5\n"})
    runs = [
        api.run(form.format(part), web=False)
        for part in PARTS
        for form in ("How long is the {} covered?", "Why does the {} matter?", "What does the {} weigh?")
    ]
    runs += [
        api.run(QUESTION),
        api.run(QUESTION),
        api.run("Why should brake fluid be changed?"),
        api.run("Which model is the heaviest?"),
    ]
    runs += [api.run("And where is it?", follows=runs[-4]["id"]), api.run("handbook.md", "check")]
    runs += [
        api.run(f"Report on {subject}", "report")
        for subject in ("Tarnwick Marina", "Harbour Lane Cycles", f"{site.url}/fuel")
    ]
    tasks = ["Count the entries in ledger.dat, times 2"] * 2 + [
        "Run `date +%N` in the shell",
        f"Count the numbers at {site.url}/n",
    ]
    tasks += ["Remember that the gate code is 4711", "Do you remember the gate code?", "Search for batteries"]
    runs += [api.run(text, "task", approval="never") for text in tasks]
    runs += [api.run({"topic": "Harbour Lane Cycles"}, "team", name=name) for name in ("briefing", "panel")]
    runs += [api.run({"questions": ["What does the Tug weigh?"]}, "skill", name="questionnaire")]
    engine.reply = 403, "no"
    runs += [api.run("Who owns Zorblax?")]
    assert len(runs) == 50 and sum(run["usage"]["model_calls"] for run in runs) > 10

    api.add({"later.txt": "The frame is covered for 99 years. The Tug weighs 1 kg."})
    api.add({"handbook.md": "# Handbook\n\nAll of this has been withdrawn."})
    api.put("/v1/prompts/turn", json={"text": "$agent $evidence $task $expected"}).raise_for_status()
    api = start(model="none", reach="offline")
    stored, heard = api.get("/v1/memory/export").text, (len(ollama.log), len(engine.log), len(site.log))
    for run in runs:
        again = api.post(f"/v1/runs/{run['id']}/replay").json()
        assert (again.get("differences", again), again["text"], again["output"]) == ([], run["text"], run["output"]), (
            run["input"]
        )
    assert (stored, heard) == (api.get("/v1/memory/export").text, (len(ollama.log), len(engine.log), len(site.log)))

    monkeypatch.setattr("nightdesk.research.ask.LEAST_CONFIDENCE", 2)
    assert not api.post(f"/v1/runs/{runs[0]['id']}/replay").json()["identical"]
    api.delete(f"/v1/documents/{runs[0]['claims'][0]['citations'][0]['document']}")
    assert "deleted" in api.post(f"/v1/runs/{runs[0]['id']}/replay").json()["detail"]


def test_a_transcript_is_a_tree_and_the_monitoring_holds_no_text(start, ollama, tmp_path):
    class Collector(Server):
        received = b""

        def answer(self, path, sent, headers):
            self.received += sent
            return 200, b""

    ollama.script = lambda prompt: "Harbour Lane Cycles was founded in 2014."
    with Collector() as collector:
        api = start(otlp_url=collector.url)
        api.add_examples()
        run = api.run({"topic": "Harbour Lane Cycles"}, "team", name="briefing")
        tree, metrics = api.get(f"/v1/runs/{run['id']}/transcript").json(), api.with_key("reader").get("/metrics").text
        until(lambda: "run ended" in (tmp_path / "home" / "nightdesk.log").read_text())
        start.stop()
    (call,) = (node for node in nodes(tree) if node["kind"] == "model")
    assert "Write a briefing" in call["input"] and "2014" in call["output"] and call["seconds"] > 0
    assert tree["children"][0]["children"][0]["name"].startswith("report")
    assert 'nightdesk_model_tokens_total{direction="prompt"} 100.0' in metrics
    log = (tmp_path / "home" / "nightdesk.log").read_text()
    assert json.loads(log.splitlines()[-1])["run"] == run["id"]
    assert b"gen_ai.usage.input_tokens" in collector.received
    assert "Harbour" not in metrics + log + str(collector.received)
