"""Python reads JSON far deeper than it can walk, so the depths between the two are tried too."""

import json

import pytest

NIGHTLY = '{"name": "nightly", "cron": "@daily", "run": %s}'
SKILL_RUN = '{"kind": "skill", "name": "watch", "input": {"target": %s}}'


@pytest.mark.parametrize("opening, closing", [("[", "]"), ('{"a":', "}")])
def test_a_deeply_nested_body_is_refused_at_any_depth_and_nothing_is_stored(api, opening, closing):
    schedule = api.post("/v1/schedules", json={"name": "n", "cron": "@daily", "run": {"input": "Why?"}}).json()
    shapes = [
        ("POST", "/v1/runs", "%s"),
        ("POST", "/v1/runs", SKILL_RUN),
        ("POST", "/v1/batches", f"[{SKILL_RUN}]"),
        ("POST", "/v1/schedules", NIGHTLY % SKILL_RUN),
        ("PATCH", f"/v1/schedules/{schedule['id']}", f'{{"run": {SKILL_RUN}}}'),
        ("PATCH", f"/v1/keys/{api.with_key().id}", '{"collections": %s}'),
        ("PUT", "/v1/teams/deep", '{"agents": %s, "tasks": {}}'),
        ("POST", "/v1/chat/completions", '{"model": "nightdesk", "messages": [{"role": "user", "content": %s}]}'),
        ("POST", "/v1/check", '{"text": "It is.", "sources": %s}'),
    ]
    statuses = {
        (method, path, shape, depth): api.request(
            method,
            path,
            content=shape % f"{opening * depth}1{closing * depth}",
            headers={"Content-Type": "application/json", "Connection": "close"},
        ).status_code
        for method, path, shape in shapes
        for depth in (300, 3_000, 20_000, 200_000)
    }
    assert {asked: status for asked, status in statuses.items() if status not in (400, 413, 422)} == {}
    assert api.items("/v1/runs") == []
    assert [kept["run"] for kept in api.items("/v1/schedules")] == [schedule["run"]]


@pytest.mark.parametrize("as_text", [False, True])
def test_a_teams_schema_may_be_nested_up_to_the_limit(api, as_text):
    def put(depth):
        schema = json.loads('{"items": ' * depth + "{}" + "}" * depth)
        tasks = {"list": {"description": "List.", "output_schema": schema}}
        body = {"agents": {"lister": {"role": "Lister"}}, "tasks": json.dumps(tasks) if as_text else tasks}
        return api.put("/v1/teams/deep", json=body)

    assert put(37).is_success
    for depth in (38, 200):
        assert "more than 40 levels deep" in put(depth).json()["detail"]


@pytest.mark.parametrize("depth", [300, 3_000, 20_000])
def test_a_deeply_nested_file_does_not_stop_the_others(api, depth):
    deep = ('{"a": ' * depth + "1" + "}" * depth).encode()
    api.upload({"deep.json": deep, "deep.jsonl": deep, "deep.yaml": deep, "gate.txt": b"The gate code is 4417."})
    assert api.run("What is the gate code?")["answer"] == "4417"
