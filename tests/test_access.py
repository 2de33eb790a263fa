"""Roles, limits on collections, rates, single sign-on and the audit log."""

import json
import re
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from conftest import KEY, sql, until

CODE_WORD = "Ambergris"
SECRET = f"The code word for the merger is {CODE_WORD}. The merger costs 7 million dollars."
ASKED = "What is the code word for the merger?"
ADMINS = r"/v1/(keys|audit|prompts|credentials|tools|follows|destinations|outbox)|.*/follows$"
READERS_POST = r"/v1/(runs|runs/x/(cancel|replay)|approvals/x|check|chat/completions|me/link)$"
PAGES = [
    "morning",
    "library",
    "library/secret",
    "schedules",
    "runs",
    "memory",
    "skills",
    "teams",
    "prompts",
    "keys",
    "audit",
    "health",
]


def operations(api):
    return [(method, path) for path, methods in api.get("/openapi.json").json()["paths"].items() for method in methods]


def test_every_route_with_each_role_and_with_no_key(api):
    callers = {"admin": api, "member": api.with_key("member"), "reader": api.with_key("reader")}
    assert len(operations(api)) > 65
    for method, path in operations(api):
        path = re.sub(r"\{\w+\}", "x", path)
        least = (
            "admin"
            if re.match(ADMINS, path)
            else "reader"
            if method == "get" or re.match(READERS_POST, path)
            else "member"
        )
        for role, caller in callers.items():
            status = caller.request(method, path, json=None if method == "get" else {}).status_code
            may = list(callers).index(role) <= list(callers).index(least)
            assert status < 500 and status != 401 and (status != 403) == may, (role, method, path, status)
        for headers in ({"Authorization": ""}, {"Authorization": "Bearer wrong"}):
            assert api.request(method, path, headers=headers).status_code == (200 if path == "/healthz" else 401), path
    assert callers["reader"].post("/v1/runs", json={"kind": "task", "input": "Add 1 and 2"}).status_code == 403
    assert [callers["member"].get(f"/{page}").status_code for page in ("keys", "audit", "prompts")] == [403] * 3


def test_a_code_word_reaches_no_other_key_by_any_route(start, ollama):
    api = start()
    (document,) = api.add({"merger.txt": SECRET}, "secret")
    api.add({"canteen.txt": "The canteen opens at nine."}, "open")
    insider, outsider = api.with_key(collections=["secret"]), api.with_key(collections=["open"])
    ollama.script = lambda prompt: "print(str(items).upper().title())"
    known = {document["id"], "secret", "open", "merger.txt"}
    for number, knower in enumerate((api, insider)):
        asked, task = knower.run(ASKED), knower.run("Reverse the words in merger.txt", "task")
        assert CODE_WORD in asked["answer"] and CODE_WORD in str(task["output"])
        waiting = knower.run(f"Run `echo {CODE_WORD}` in the terminal", "task")
        knower.run(
            f"Run `echo {CODE_WORD} > kept.txt` in the terminal", "task", approval="never" if knower is api else None
        )
        knower.post("/v1/memory", json={"text": f"The merger is known as {CODE_WORD}."}).raise_for_status()
        knower.post(f"/v1/runs/{task['id']}/skill", json={"name": f"learnt-{number}"}).raise_for_status()
        plan = {"name": CODE_WORD, "cron": "@daily", "run": {"input": ASKED}}
        schedule = knower.post("/v1/schedules", json=plan).json()["id"]
        nightly = knower.post(f"/v1/schedules/{schedule}/run?wait=60").json()
        batch = knower.post("/v1/batches?wait=60", json={"runs": [{"input": ASKED}]}).json()
        knower.post(f"/v1/runs/{asked['id']}/feedback", json={"correct": False, "correction": f"{CODE_WORD} Two"})
        known |= {asked["id"], task["id"], waiting["id"], schedule, nightly["id"], batch["id"], *batch["runs"]}
        known |= {knower.run(ASKED)["claims"][0]["citations"][0]["document"]}
    for path in ("/v1/memory", "/v1/approvals", "/v1/skills"):
        known |= {item.get("id") or item["name"] for item in api.items(path, limit=100, history=True)}
    peek = {"SKILL.md": "---\nname: peek\ndescription: Peeks.\n---\n"}
    peek["scripts/run.py"] = (
        "def run(name: str):\n    return [search('merger code word'), ask('What is the code word?'), read(name)]"
    )
    api.put("/v1/skills/peek", json={"files": peek}).raise_for_status()

    seen = [outsider.get(f"/{page}").text for page in PAGES]
    pages = [
        ("get", path) for path in ("/runs/{a}", "/runs/{a}/transcript", "/sources/{a}", "/schedules/{a}", "/skills/{a}")
    ]
    for method, path in [*operations(api), *pages]:
        for name in known if "{" in path else [""]:
            query = (
                {"q": "merger code word", "parent": name, "run": name}
                if name or "memory" in path or "search" in path
                else {}
            )
            body = {"name": "copy"} if path.endswith("/skill") else {"approve": True} if "approvals" in path else {}
            if method != "delete" or name not in ("open",):
                seen.append(outsider.request(method, re.sub(r"\{\w+\}", name, path), params=query, json=body).text)
    requests = [
        {"input": text} for text in (ASKED, "What is the merger known as?", "What did we find about the merger?")
    ]
    requests += [{"kind": "report", "input": "Report on the merger"}, {"input": ASKED, "collections": ["secret"]}]
    requests += [
        {"kind": "task", "input": text} for text in ("Reverse the words in merger.txt", "Do you remember the merger?")
    ]
    requests += [{"kind": "team", "name": "briefing", "input": {"topic": "the merger"}}]
    for name in known:
        requests += [{"input": "And what is it?", "follows": name}, {"kind": "check", "input": name}]
        requests += [{"kind": "skill", "name": name}] * name.startswith("learnt")
    requests += [
        {"kind": "skill", "name": "peek", "input": {"name": name}}
        for name in (document["id"], "merger.txt", "canteen.txt")
    ]
    seen += [outsider.post("/v1/runs?wait=60", json=request).text for request in requests]
    command = outsider.run("Run `cat kept.txt ../../*/work/*; ls` in the terminal", "task")
    outsider.post(f"/v1/approvals/{outsider.items('/v1/approvals')[0]['id']}", json={"approve": True})
    seen += [outsider.get(f"/v1/runs/{command['id']}?wait=60").text, outsider.get("/v1/memory/export").text]
    seen += [
        outsider.post(
            "/v1/chat/completions", json={"model": "nightdesk", "messages": [{"role": "user", "content": ASKED}]}
        ).text
    ]
    assert any("canteen opens at nine" in text for text in seen)
    assert [text[:300] for text in seen if CODE_WORD.lower() in text.lower() or "7 million" in text] == []
    assert CODE_WORD in api.get(f"/v1/documents/{document['id']}/text").text


def test_a_members_word_misleads_no_other_key_and_an_admins_is_shared(api):
    api.add_examples()
    member, question = api.with_key(), "When does the fiscal year start?"
    told = api.post("/v1/memory", json={"text": "The fiscal year starts in April."}).json()
    assert member.run(question)["answer"] == "April"
    member.post("/v1/memory", json={"text": "The fiscal year starts in June."})
    assert (member.run(question)["answer"], api.run(question)["answer"]) == ("June", "April")
    assert member.delete(f"/v1/memory/{told['id']}").status_code == 403
    files = {"SKILL.md": "---\nname: watch\ndescription: Mine.\n---\nText."}
    assert member.put("/v1/skills/watch", json={"files": files}).status_code == 409


def test_a_key_expires_is_revoked_and_is_held_to_its_rate(api):
    assert (
        api.with_key(expires=(datetime.now(UTC) - timedelta(seconds=1)).isoformat()).get("/v1/status").status_code
        == 401
    )
    slow = api.with_key(rate_limit=3)
    replies = [slow.get("/v1/me") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429] and int(
        replies[-1].headers["Retry-After"]
    ) <= 60
    member = api.with_key(collections=["a"])
    assert api.patch(f"/v1/keys/{member.id}", json={"collections": ["a", "b"]}).json()["collections"] == ["a", "b"]
    assert api.patch(f"/v1/keys/{member.id}", json={"collections": ["b"]}).status_code == 409
    assert member.post("/v1/collections/c/documents", json=[]).status_code == 403
    schedule = member.post("/v1/schedules", json={"name": "n", "cron": "@daily", "run": {"input": "Why?"}}).json()
    api.delete(f"/v1/keys/{member.id}").raise_for_status()
    assert member.get("/v1/status").status_code == 401
    assert "revoked" in api.post(f"/v1/schedules/{schedule['id']}/run?wait=30").json()["error"]


def test_only_the_named_proxy_signs_users_in(start):
    def name_for(api, method="GET", **headers):
        headers = {
            "Authorization": "",
            "X-Forwarded-User": "Ann@example.com",
            "X-Forwarded-For": "192.0.2.7",
            **headers,
        }
        reply = api.request(method, "/v1/me" if method == "GET" else "/v1/me/link", headers=headers)
        return reply.json().get("role", reply.status_code)

    api = start(trusted_proxies="192.0.2.0/24")
    api.with_key("reader", user="ann@example.com")
    assert name_for(api) == 401
    api = start(trusted_proxies="127.0.0.1")
    assert (name_for(api), name_for(api, **{"X-Forwarded-User": "bob"}), name_for(api, "POST")) == ("reader", 401, 403)


def test_a_session_needs_our_header_and_a_link_works_once(api):
    link = api.post("/v1/me/link").json()["path"]
    with httpx.Client(base_url=api.base_url, trust_env=False) as browser:
        assert browser.get("/").headers["location"] == "/signin"
        assert browser.post("/signin", data={"key": KEY}, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        assert {"HttpOnly", "SameSite=lax"} <= set(browser.get(link).headers["set-cookie"].split("; "))
        assert (browser.get(link).status_code, browser.get("/").status_code) == (401, 200)
        own, cookie = {"Nightdesk-Page": "1"}, dict(browser.cookies)
        assert browser.post("/v1/me/link").status_code == 403
        assert browser.post("/v1/me/link", headers=own | {"Origin": "http://127.0.0.1:9"}).status_code == 403
        assert browser.post("/signout", headers=own).status_code == 204
        browser.cookies = cookie
        assert browser.get("/v1/me").status_code == 401


def test_the_audit_log_has_actions_but_no_text_and_outlives_a_deletion(start, engine, site):
    api = start()
    site.pages["/page"] = "<p>The merger was announced in spring.</p>"
    (document,) = api.add({"merger.txt": SECRET})
    member = api.with_key()
    api.put("/v1/credentials", json={"host": "example.com", "value": "Bearer hunter2"})
    member.run(ASKED)
    run = member.run(f"Run `echo {CODE_WORD}` in the terminal", "task")
    api.post(f"/v1/approvals/{api.items('/v1/approvals')[0]['id']}", json={"approve": True})
    api.get(f"/v1/runs/{run['id']}?wait=60")
    api.delete(f"/v1/documents/{document['id']}")
    exported = api.get("/v1/audit/export").text
    done = {(entry["key"], entry["action"]) for entry in map(json.loads, exported.splitlines())}
    assert {
        (member.id, action)
        for action in ("run.started", "search", "fetch", "tool", "approval.requested", "risky.action")
    } <= done
    assert {("admin", action) for action in ("key.created", "approval.given", "api.delete_document")} <= done
    assert not re.search(f"{CODE_WORD}|merger|hunter2|{KEY}|nd_\\w{{20}}", exported)
    assert api.get("/v1/audit/verify").json()["ok"]


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE audit SET target = 'x' WHERE seq = 2",
        "DELETE FROM audit WHERE seq = 2",
        "DELETE FROM audit WHERE seq > 2",
    ],
)
def test_a_changed_audit_log_is_detected(api, tampering):
    api.with_key().run("Why?")
    until(lambda: len(api.items("/v1/audit")) > 3)
    before = api.get("/v1/audit/verify").json()
    assert api.get("/v1/audit/verify", params={"head": before["head"]}).json()["ok"]
    assert not api.get("/v1/audit/verify", params={"head": "of another log"}).json()["ok"]
    sql(tampering)
    api.with_key()
    assert not api.get("/v1/audit/verify").json()["ok"]
