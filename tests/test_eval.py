import json

import pytest
from conftest import cli

from nightdesk.cli.scoring import Case, Mark, figure, read_cases, summarise
from nightdesk.errors import InvalidInput

# Each needs more than matching words: a reference, an exclusion, or a step of reasoning.
ROTA = {
    "rota": "The crew is Alder, Birch and Cedar. Alder has the early shift and Birch the late one.",
    "keys": "The keys were with Damson until Monday, when she swapped duties with the person who had the van, Elm.",
    "ports": "The tour calls at Skye, Mull and Arran, but this year it runs backwards.",
    "boats": "The Tern is slower than the Gannet, and the Gannet cannot keep up with the Petrel.",
    "rooms": "Meetings are in the Loft, except in winter, when they move to the Cellar. It is now January.",
}
RIDDLES = {
    "Which crew member has no shift?": "Cedar",
    "Who had the van after the swap?": "Damson",
    "Where does this year's tour start?": "Arran",
    "Which boat would win a race?": "Petrel",
    "Where is today's meeting?": "Cellar",
}


def test_a_large_model_that_is_always_right_lifts_the_score(start, ollama):
    def score(api):
        api.add(ROTA)
        given = [api.run(question, memory=False)["answer"] for question in RIDDLES]
        return sum(said in (answer, f"the {answer}") for said, answer in zip(given, RIDDLES.values(), strict=True))

    ollama.script = lambda prompt: {"answer": RIDDLES[prompt.rsplit("Question: ", 1)[1]]}
    alone = score(start())
    assert ollama.chats == []
    ollama.make_large()
    assert score(start()) >= max(4, alone + 2)


def test_a_large_models_answer_counts_only_if_a_source_holds_it(start, ollama):
    ollama.make_large()
    ollama.script = lambda prompt: {"answer": "Zebedee"}
    api = start()
    api.add(ROTA)
    assert "Zebedee" not in api.run("Which crew member has no shift?")["text"]
    assert len(ollama.chats) == 1


def test_eval_scores_a_folder_without_reading_its_answers(encoders, tmp_path):
    folder = tmp_path / "material"
    folder.mkdir()
    (folder / "gate.md").write_text("The depot gate code is 4417.")
    questions = [
        {"question": "What is the depot gate code?", "answers": [4417], "support": ["gate.md"]},
        {"question": "Who is the harbour master of Zanzibar?", "answers": ["Alder"]},
        {"question": "What does Zephyr Mining sell?", "answers": []},
    ]
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, questions)))
    summary = json.loads(cli("eval", folder, "--json").stdout)["summary"]
    means = {name: figure["mean"] for name, figure in summary.items() if name != "seconds"}
    assert means == {
        "F1": 0.5,
        "short answers right": 0.5,
        "unanswerable declined": 1,
        "answerable declined": 0.5,
        "given answers wrong": 0,
        "recall@5": 1,
        "tokens": 0,
    }


def test_marks_match_whole_tokens_and_intervals_stay_honest():
    case = Case(question="?", answers=["24"])
    assert [Mark(case, answer, 0).is_right for answer in ("24 bytes", "240", "2.24", None)] == [
        True,
        False,
        False,
        False,
    ]
    assert summarise([Mark(case, "23", 0), Mark(case, None, 0)])["given answers wrong"].mean == 1
    assert figure([True] * 10)[:3] == pytest.approx((1, 0.72, 1), abs=0.01)


def test_a_faulty_question_file_names_its_line(tmp_path):
    (tmp_path / "q").write_text('{"question": "a", "answers": []}\n\n{"question": "b", "answer": "c"}')
    with pytest.raises(InvalidInput, match="line 3"):
        read_cases(tmp_path / "q")
