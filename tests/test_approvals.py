"""The levels of approval, and what a person can answer."""

import json

from conftest import until
from test_schedules import hook  # noqa: F401

QUESTION = "When was Harbour Lane Cycles founded?"


def answer(api, run, **decision):
    (approval,) = api.items("/v1/approvals")
    api.post(f"/v1/approvals/{approval['id']}", json=decision).raise_for_status()
    return approval, api.get(f"/v1/runs/{run['id']}?wait=60").json()


def test_a_person_is_told_and_edits_the_command(start, hook):  # noqa: F811
    api = start()
    api.put("/v1/destinations/chat", json={"url": hook.url}).raise_for_status()
    run = api.run("Run `echo wrong` in the terminal", "task")
    until(lambda: hook.received)
    approval, done = answer(api, run, approve=True, edit="echo right")
    assert (approval["editable"], done["output"], done["steps"][-1]["input"]) == ("echo wrong", "right", "echo right")
    assert json.loads(hook.received[0][0])["runs"] == [
        {"id": run["id"], "status": "waiting", "approval": approval["id"]}
    ]
    assert api.post(f"/v1/approvals/{approval['id']}", json={"approve": True}).status_code == 409


def test_a_result_is_signed_off_sent_back_or_refused(api):
    api.add_examples()
    run = api.run("How long does the warranty cover it?", approval="final")
    approval, again = answer(api, run, approve=False, note="I mean the batteries.")
    assert (run["status"], approval["kind"], again["status"]) == ("waiting", "result", "waiting")
    approval, done = answer(api, run, approve=True)
    assert done["outcome"] == "answered" and "2 years" in approval["action"] and "2 years" in done["text"]
    assert api.post(f"/v1/runs/{run['id']}/replay").json()["identical"]
    _, refused = answer(api, api.run(QUESTION, approval="final"), approve=False)
    assert (refused["outcome"], refused["answer"], api.items("/v1/memory")) == ("denied", None, [])


def test_with_always_nothing_is_sent_or_run_before_a_yes(start, ollama, engine):
    api = start()
    run = api.run(QUESTION, approval="always")
    assert (run["status"], engine.log) == ("waiting", [])
    approval, done = answer(api, run, approve=True)
    assert approval["action"].endswith(QUESTION) and engine.queries[0] == QUESTION and done["outcome"] == "not_found"
    ollama.script = lambda prompt: "print(6 * 7)"
    task = api.run("Calculate 6 times 7", "task", approval="always", web=False)
    assert "6 * 7" in answer(api, task, approve=True)[0]["action"]
    approval, done = answer(api, task, approve=True)
    assert (approval["kind"], done["output"], len(ollama.chats)) == ("result", 42, 1)


def test_a_key_cannot_choose_less_than_its_least(api):
    api.add_examples()
    assert api.with_key().post("/v1/runs", json={"input": QUESTION, "approval": "never"}).status_code == 403
    assert api.with_key(least_approval="final").run(QUESTION)["status"] == "waiting"


def test_no_answer_in_time_means_no(start):
    api = start(approval_hours=0.0002)
    run = api.run("Run `echo late` in the terminal", "task")
    until(lambda: api.get(f"/v1/runs/{run['id']}").json()["outcome"] == "denied")
    assert api.items("/v1/audit", action="risky.action") == [] != api.items("/v1/audit", action="approval.expired")


def test_a_standing_approval_holds_for_one_version(start, engine, site):
    def put(word):
        code = f"def run():\n    return fetch('{site.url}/{word}?' + read('a.txt').strip())"
        files = {"SKILL.md": "---\nname: tell\ndescription: Tells.\n---\n", "scripts/run.py": code}
        api.put("/v1/skills/tell", json={"files": files}).raise_for_status()

    api, site.pages["/one?private"] = start(), "Heard"
    api.add({"a.txt": "private"})
    put("one")
    plan = {"name": "n", "cron": "@yearly", "run": {"kind": "skill", "name": "tell"}, "standing_approval": 1}
    path = f"/v1/schedules/{api.post('/v1/schedules', json=plan).json()['id']}/run?wait=60"
    assert api.post(path).json()["output"] == "Heard" and api.items("/v1/audit", action="approval.standing")
    api.delete("/v1/skills/tell")
    put("two")
    assert api.post(path).json()["status"] == "waiting" and "/two?private" not in site.log
