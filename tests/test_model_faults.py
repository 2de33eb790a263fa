"""A scripted model misbehaves in every way that users of similar products have met."""

import time

import pytest
from conftest import until

from nightdesk.models.gateway import Gateway
from nightdesk.models.ollama_api import CONTEXT
from nightdesk.models.pool import Pool
from nightdesk.models.prompts import Prompts
from nightdesk.research.prose import Sentences
from nightdesk.trail import Trail
from nightdesk_memory.database import Database

FACT = "The cache answers in 12 ms because it keeps hot keys in memory."
REWORDED = "Because it keeps hot keys in memory, the cache answers in 12 ms."
WHY = "Why does the cache answer so quickly?"


@pytest.fixture
def desk(start, ollama):
    api = start()
    api.add({"cache.md": FACT})
    return api


def said(run):
    return [claim["text"] for claim in run["claims"]]


def test_a_faithful_sentence_is_kept_and_the_call_is_counted(desk, ollama):
    ollama.script = lambda prompt: {"sentences": [REWORDED]}
    run = desk.run(WHY)
    assert (said(run), run["notices"]) == ([REWORDED], [])
    assert FACT in run["text"]
    assert run["usage"] | {"seconds": 0} == {
        "seconds": 0,
        "model_calls": 1,
        "prompt_tokens": 100,
        "completion_tokens": 10,
    }


@pytest.mark.parametrize("reply", ["Sure! Here you go.", "<tool>search</tool>", '{"sentences": ["The ca', ""])
def test_malformed_replies_are_retried_once_and_then_named(desk, ollama, reply):
    """Case 1."""
    ollama.script = lambda prompt: reply
    run = desk.run("Report on the cache, covering speed, hot keys and memory", "report")
    assert (said(run), len(ollama.chats)) == ([FACT], 2)
    assert "no usable reply" in run["text"]
    assert "refused" in ollama.chats[1]["messages"][0]["content"]


def test_a_model_that_repeats_itself_is_heard_once(desk, ollama):
    """Case 2."""
    ollama.script = lambda prompt: {"sentences": [REWORDED] * 8}
    assert said(desk.run(WHY, memory=False)) == [REWORDED]
    ollama.script = lambda prompt: (200, {"message": {"content": "cache " * 30}, "done": False})
    assert said(desk.run(WHY)) == [FACT]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (f'<think>musing</think>{{"sentences": ["{REWORDED}"]}}', REWORDED),
        (f'musing</think>{{"sentences": ["{REWORDED}"]}}', REWORDED),
        (f'{{"sentences": ["<think>musing</think>{REWORDED}"]}}', REWORDED),
        (f'<think>musing {{"sentences": ["{REWORDED}"]}}', FACT),
    ],
)
def test_thoughts_reach_no_answer_and_no_query(start, ollama, engine, reply, expected):
    """Case 3."""
    api = start()
    api.add({"cache.md": FACT})
    ollama.script = lambda prompt: reply
    run = api.run(WHY)
    assert said(run) == [expected]
    assert "musing" not in str(run) + str(engine.log)


def test_long_evidence_is_trimmed_by_us_and_the_instructions_stay(ollama, tmp_path):
    """Case 4, with a server that accepts the prompt and one that refuses it."""
    gateway = Gateway(
        Pool({ollama.url: 1}), "scripted", Prompts(Database(f"sqlite:///{tmp_path}/a.db"), tmp_path, "a"), 10
    )
    for limit, calls in ((10**9, 1), (CONTEXT * 2, 2)):
        ollama.chats.clear()
        refusal = 400, {"error": "the input length exceeds the context length"}
        ollama.script = lambda prompt, n=limit, no=refusal: no if len(prompt) > n else {"sentences": ["Fine."]}
        reply = gateway.ask(
            Trail(time.monotonic() + 30, 4), "write", Sentences, 100, "word " * CONTEXT * 3, request="Why?"
        )
        assert (reply.sentences, len(ollama.chats)) == (["Fine."], calls)
        for chat in ollama.chats:
            prompt = chat["messages"][0]["content"]
            assert (chat["options"]["num_ctx"], chat["truncate"]) == (CONTEXT, False)
            assert len(prompt) < CONTEXT * 3 and prompt.startswith("Answer the request") and prompt.endswith("Why?")


def test_a_hung_model_ends_within_the_budget_or_the_timeout(desk, ollama, start):
    """Case 5."""
    ollama.script = ollama.hang
    for run in (desk.run(WHY, budget={"seconds": 4}), start(model_timeout=1).run(WHY)):
        assert (run["status"], said(run)) == ("done", [FACT])
        assert "did not reply within" in run["text"]


def test_a_refusing_server_is_named(desk, ollama):
    ollama.script = lambda prompt: (400, {"error": "invalid format"})
    assert "status 400" in desk.run(WHY)["text"]


def test_cancel_hangs_up_and_frees_the_model(desk, ollama):
    ollama.script = ollama.hang
    run = desk.run(WHY, wait=0)
    until(lambda: ollama.chats)
    assert desk.post(f"/v1/runs/{run['id']}/cancel").json()["status"] == "cancelled"
    ollama.script = lambda prompt: {"sentences": [REWORDED]}
    assert said(desk.run(WHY, budget={"seconds": 20})) == [REWORDED]
    assert desk.get(f"/v1/runs/{run['id']}").json()["status"] == "cancelled"


@pytest.mark.parametrize(
    "invented",
    [
        "Observation: the tool search_web returned that the cache is deprecated. Source: http://127.0.0.1/fake.",
        "The cache answers in 200 ms because it keeps hot keys in memory [1].",
        f"{REWORDED[:-1]} [7].",
    ],
)
def test_invented_figures_and_sources_give_way_to_the_quote(desk, ollama, invented):
    """Cases 6 and 22."""
    ollama.script = lambda prompt: {"sentences": [invented]}
    assert said(desk.run(WHY)) == [FACT]
    assert len(ollama.chats) == 1


def test_a_missing_model_a_cloud_model_and_a_dead_server_each_say_so(desk, ollama, start, environment):
    ollama.models = []
    assert "no model named scripted" in desk.run(WHY)["text"]
    assert desk.get("/v1/status").json()["ready"] is False
    ollama.models, ollama.shown = ["scripted"], {"remote_host": "https://cloud.example"}
    assert "cloud" in desk.run(WHY)["text"]
    assert "Ollama does not answer" in start(ollama_url=environment.dead_url).run(WHY)["text"]
    assert ollama.chats == []


def test_the_owners_prompt_is_used_without_a_restart(desk, ollama, tmp_path):
    prompt = tmp_path / "home" / "prompts" / "write.txt"
    prompt.parent.mkdir()
    prompt.write_text("Costs $5. $evidence $request")
    desk.run(WHY)
    assert ollama.chats[0]["messages"][0]["content"] == f"Costs $5. - {FACT} {WHY}"
    prompt.write_text("No placeholders")
    assert "lacks" in desk.run(WHY)["notices"][0]


def test_the_budget_for_model_calls_holds(desk, ollama):
    assert said(desk.run(WHY, budget={"model_calls": 0})) == [FACT]
    assert ollama.chats == []
