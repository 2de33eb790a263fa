import json
import re
import stat

import httpx
import pytest
from conftest import KEY


def test_everything_but_health_and_docs_needs_the_key(api):
    paths = api.get("/openapi.json").json()["paths"]
    with httpx.Client(base_url=api.base_url, trust_env=False) as stranger:
        for path, methods in paths.items():
            for method in methods:
                for headers in ({}, {"Authorization": "Bearer wrong"}):
                    reply = stranger.request(method, re.sub(r"\{\w+\}", "x", path), headers=headers)
                    assert reply.status_code == (200 if path == "/healthz" else 401), path
        assets = re.findall(r'(?:src|href)="([^"]+)"', stranger.get("/docs").text)
        assert len(assets) >= 2
        assert all(asset.startswith("/") and stranger.get(asset).is_success for asset in assets)


def test_a_key_is_made_at_first_start_and_stored_only_as_a_hash(start, tmp_path):
    api, home = start(admin_key=""), tmp_path / "home"
    key = (home / "admin.key").read_text().strip()
    assert stat.S_IMODE((home / "admin.key").stat().st_mode) == 0o600
    assert api.get("/v1/status", headers={"Authorization": f"Bearer {key}"}).json()["ready"]
    assert not any(key.encode() in path.read_bytes() for path in home.glob("*.db*"))
    api = start(admin_key=KEY)
    assert api.get("/v1/status", headers={"Authorization": f"Bearer {key}"}).status_code == 401


def test_bad_requests_get_problem_documents_that_name_the_cause(api):
    for path, body, status, cause in [
        ("/v1/runs", {"input": "  "}, 422, "at least one word"),
        ("/v1/runs", {"input": "x" * 100_001}, 422, "100000"),
        ("/v1/runs", {"input": "x" * 9_000_000}, 413, "8 MB"),
        ("/v1/runs", {"input": "why", "collections": ["nope"]}, 404, "nope"),
        ("/v1/runs", {"input": "why", "kind": "dance"}, 422, "kind"),
        ("/v1/runs", {"input": "why \ud800"}, 422, "input"),
        ("/v1/runs?wait=901", {"input": "why"}, 422, "wait"),
        ("/v1/runs/none/cancel", {}, 404, "no run"),
        ("/v1/collections/a/documents", [{"name": "a"}], 422, "text"),
        ("/v1/collections/a/documents", [{"name": "a", "text": "x"}] * 2, 422, "same name"),
        ("/v1/collections/_web/documents", [], 422, "name"),
    ]:
        reply = api.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
        assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), path
        assert cause in reply.json()["detail"]


def test_an_idempotency_key_starts_one_run(api):
    def post(text):
        return api.post("/v1/runs", json={"input": text}, headers={"Idempotency-Key": "once"})

    assert post("why").json()["id"] == post("why").json()["id"]
    assert post("other").status_code == 409


def test_runs_are_listed_newest_first_in_pages(api):
    ids = [api.run(f"question {n}")["id"] for n in range(3)]
    first = api.get("/v1/runs?limit=2").json()
    second = api.get(f"/v1/runs?limit=2&cursor={first['next']}").json()
    assert [run["id"] for run in first["items"] + second["items"]] == ids[::-1]
    assert second["next"] is None


def test_events_stream_until_the_run_ends_and_can_be_resumed(api):
    api.add_examples()
    run = api.run("When was Harbour Lane Cycles founded?", wait=0)
    stream = api.get(f"/v1/runs/{run['id']}/events").text
    assert re.findall(r"^event: (\w+)", stream, re.M) == ["queued", "running", "read", "done"]
    last_but_one = re.findall(r"^id: (\d+)", stream, re.M)[-2]
    resumed = api.get(f"/v1/runs/{run['id']}/events", headers={"Last-Event-ID": last_but_one}).text
    assert re.findall(r"^event: (\w+)", resumed, re.M) == ["done"]


@pytest.mark.parametrize("kind", ["ask", "report"])
def test_a_run_past_its_time_budget_says_so(api, kind):
    api.add_examples()
    run = api.run("How long is the frame covered by the warranty?", kind, budget={"seconds": 1e-6})
    assert (run["outcome"], run["answer"]) == ("out_of_budget", None)
    assert "budget.seconds" in run["text"]
