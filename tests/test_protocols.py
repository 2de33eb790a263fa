"""OpenAI's and MCP's own clients, and Schemathesis, against the service."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import httpx2
import openai
import pytest
from conftest import KEY, PROGRAM
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

QUESTION = "What does the Skiff weigh?"
TOOL_SERVER = '''
from mcp.server.mcpserver import MCPServer
server = MCPServer("tides", log_level="ERROR")

@server.tool()
def high_tide(port: str) -> str:
    """Gives the time of the next high tide at a port."""
    return f"High tide at {port} is at 14:05."

server.run()
'''


def test_the_openai_client_asks_streams_and_follows_up(api):
    def chat(*said, model="nightdesk", **options):
        messages = [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(said)]
        return client.chat.completions.create(model=model, messages=messages, temperature=0.7, **options)

    api.add_examples()
    client = openai.OpenAI(
        base_url=f"{api.base_url}/v1", api_key=KEY, http_client=openai.DefaultHttpxClient(trust_env=False)
    )
    assert [model.id for model in client.models.list()] == ["nightdesk", "nightdesk-report"]
    first = chat("When was Harbour Lane Cycles founded?")
    assert "2014" in first.choices[0].message.content and "2014" in first.citations[0]["quote"]
    for earlier in ("When was Harbour Lane Cycles founded?", "Where is Harbour Lane Cycles?"):
        chunks = list(
            chat(earlier, "**2014**", [{"type": "text", "text": "How many people does it employ?"}], stream=True)
        )
        text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
        assert (
            "does Harbour Lane Cycles employ" in text
            and "**46" in text
            and chunks[-1].choices[0].finish_reason == "stop"
        )
    assert chat("Harbour Lane Cycles", model="nightdesk-report").choices[0].message.content.startswith("# Report")
    with pytest.raises(openai.NotFoundError) as refusal:
        chat("Why?", model="other")
    assert "nightdesk-report" in str(refusal.value.body)

    started, history = len(api.items("/v1/runs")), f"<chat_history>\nUSER: {QUESTION}\n</chat_history>"
    for name, expected in (("title", QUESTION), ("follow_ups", []), ("tags", ["Research"])):
        chore = chat(f'### Task:\nMake something.\n### Output:\nJSON: {{ "{name}": ... }}\n{history}')
        assert json.loads(chore.choices[0].message.content) == {name: expected}
    assert len(api.items("/v1/runs")) == started
    chat(f"### Task:\nRespond to the query.\n<context>x</context>\n<user_query>\n{QUESTION}\n</user_query>")
    assert api.items("/v1/runs")[0]["input"] == QUESTION


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_mcp_client_gets_the_tools_within_its_keys_limits(api, transport):
    api.add_examples()
    api.add({"hidden.txt": "The Skiff is made of Ambergris."}, "hidden")
    key = api.with_key(collections=["docs"]).headers["Authorization"]

    async def talk():
        own = os.environ | {"NIGHTDESK_URL": str(api.base_url), "NIGHTDESK_KEY": key.split()[1]}
        async with httpx2.AsyncClient(
            headers={"Authorization": key, "Host": "desk.example"}, trust_env=False, timeout=60
        ) as http:
            over_http = streamable_http_client(f"{api.base_url}/mcp", http_client=http)
            async with Client(
                over_http if transport == "http" else StdioServerParameters(command=PROGRAM, args=["mcp"], env=own)
            ) as client:
                calls = {
                    "search": {"query": "Skiff"},
                    "ask": {"question": "When was Harbour Lane Cycles founded?"},
                    "report": {"brief": "Harbour Lane Cycles"},
                    "remember": {"text": "The gate code is 4711."},
                    "search_memory": {"query": "gate code"},
                    "list_skills": {},
                    "run_skill": {"name": "summarise-collection", "inputs": {"collection": "docs"}},
                }
                assert {tool.name for tool in (await client.list_tools()).tools} == set(calls)
                refusal = await client.call_tool("search", {"query": "Skiff", "collections": ["hidden"]})
                return refusal, {
                    name: (await client.call_tool(name, given)).structured_content for name, given in calls.items()
                }

    refusal, results = asyncio.run(talk())
    assert refusal.is_error and "no collection named" in refusal.content[0].text and "Ambergris" not in str(results)
    assert results["ask"]["answer"] == "2014" and results["report"]["claims"] and results["run_skill"]["output"]
    assert "4711" in results["search_memory"]["items"][0]["text"]
    assert api.post("/mcp", json={}, headers={"Authorization": ""}).status_code == 401


def test_a_task_calls_an_admins_mcp_tool_after_approval(start, ollama, tmp_path):
    api = start()
    servers = {
        "tides": {"command": sys.executable, "args": ["-c", TOOL_SERVER]},
        "far": {"url": "http://127.0.0.1:9/mcp"},
    }
    (tmp_path / "home" / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    listed = api.get("/v1/tools").json()
    assert [tool["name"] for tool in listed["items"]] == ["high_tide"] and "offline" in listed["problems"][0]
    ollama.script = lambda prompt: {"port": "Dover"}
    run = api.run("When is the next high tide at Dover?", "task")
    (approval,) = api.items("/v1/approvals")
    assert approval["action"] == 'Call the tool high_tide of tides with:\n{"port": "Dover"}'
    api.post(f"/v1/approvals/{approval['id']}", json={"approve": True, "edit": '{"port": "Calais"}'})
    assert api.get(f"/v1/runs/{run['id']}?wait=60").json()["output"] == "High tide at Calais is at 14:05."
    assert api.post(f"/v1/runs/{run['id']}/replay").json()["identical"]
    assert api.with_key(collections=[]).run("When is the next high tide at Dover?", "task")["status"] != "waiting"


def test_every_body_has_an_example_and_every_operation_a_stable_id(api):
    document = api.get("/openapi.json").json()
    operations = [operation for methods in document["paths"].values() for operation in methods.values()]
    ids = [operation["operationId"] for operation in operations]
    assert sorted(ids) == Path(__file__).with_name("operations.txt").read_text().split()
    for operation in (operation for operation in operations if "requestBody" in operation):
        body = json.dumps(operation["requestBody"])
        named = [schema for name, schema in document["components"]["schemas"].items() if f'/{name}"' in body]
        assert "example" in body + json.dumps(named), operation["operationId"]


def test_schemathesis_finds_no_server_error(spawn, tmp_path):
    _, api = spawn()
    api.add_examples()
    # Left out: the calls that would have the service read, or write to, whatever place a generated value names.
    options = "--seed 1 --max-examples 12 --checks not_a_server_error --phases examples,coverage,fuzzing --no-color"
    options += " --exclude-operation-id follow_place --exclude-operation-id put_destination --suppress-health-check all"
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = 0\n')
    command = [Path(PROGRAM).with_name("schemathesis"), "run", f"{api.base_url}/openapi.json", *options.split()]
    done = subprocess.run(
        [*command, "-H", f"Authorization: Bearer {KEY}"], cwd=tmp_path, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout[-6000:]
