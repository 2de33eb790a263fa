import csv
import io
import json

import openpyxl
import pytest
import skills_ref
from conftest import EXAMPLES, cli
from hypothesis import given
from hypothesis import strategies as st
from servers import page

from nightdesk.agents.lifting import inputs_in, skill_from_code
from nightdesk.agents.reuse import goes_the_other_way
from nightdesk.spreadsheet import write_table
from nightdesk_skills.skill import BUILT_IN, Example, InvalidSkill, Skill

HEAD = "---\nname: halve\ndescription: Halves an amount of money.\n---\n"
EXAMPLE = json.dumps([{"inputs": {"amount": 8}, "output": 4}])


def put(api, code, **more):
    return api.put("/v1/skills/halve", json={"files": {"SKILL.md": HEAD, "scripts/run.py": code} | more})


def skill(api, name, **inputs):
    return api.run(inputs, "skill", name=name)


def test_a_skill_has_typed_inputs_versions_and_examples_that_a_repair_must_pass(start, ollama):
    api = start()
    picky = "def run(amount: int):\n    return {8: 4}[amount]\n"
    assert put(api, picky, **{"examples.json": EXAMPLE}).json()["version"] == 1
    assert skill(api, "halve", amount="8")["output"] == 4
    for inputs in ({"amount": "many"}, {}, {"amount": 1, "more": 2}):
        assert api.post("/v1/runs", json={"kind": "skill", "name": "halve", "input": inputs}).status_code == 422

    ollama.script = lambda prompt: {"amount": 8}
    assert api.run("Halve the amount of 8 euros", "task")["reused"] == "halve" and len(ollama.chats) == 1

    failed = skill(api, "halve", amount=6)
    assert failed["status"] == "failed" and api.get("/v1/skills/halve").json()["status"] == "failing"
    assert "failing" in failed["notices"][0] and api.get("/v1/status").json()["failing_skills"] == ["halve"]
    assert "Example 1" in put(api, "def run(amount: int):\n    return 3\n").json()["detail"]
    attempts = ["def run(amount: int):\n    return 3", "def run(amount: int):\n    return amount / 2"]
    ollama.script = lambda prompt: attempts.pop(0)
    assert api.post(f"/v1/runs/{failed['id']}/repair?wait=60").json()["output"] == 3
    mended = api.get("/v1/skills/halve").json()
    assert (mended["versions"], mended["status"], "/ 2" in mended["files"]["scripts/run.py"]) == ([1, 2], "ok", True)
    assert api.post("/v1/skills/halve/rollback").json()["files"]["scripts/run.py"] == picky


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"SKILL.md": "Just text."}, "name and description"),
        ({"SKILL.md": HEAD.replace("halve", "Halve It")}, "name"),
        ({"SKILL.md": HEAD, "../x": ""}, "not a path"),
        ({"SKILL.md": HEAD, "scripts/run.py": "def main(): pass"}, "must define run"),
    ],
)
def test_a_bad_folder_is_refused_with_its_cause(files, cause):
    with pytest.raises(InvalidSkill, match=cause):
        Skill.from_files(files)


def test_another_agents_instructions_guide_a_task(start, ollama):
    api = start()
    head = "---\r\nname: tips\r\ndescription: Works out the tip on a restaurant bill.\r\n"
    head += "allowed-tools: Read\r\nx: 1\r\n---\r\n"
    api.put(
        "/v1/skills/tips", json={"files": {"SKILL.md": f"{head}# Tips\r\nThe tip is 12% of the bill."}}
    ).raise_for_status()
    ollama.script = lambda prompt: "print(50 * 0.12)"
    run = api.run("Work out the tip on a restaurant bill of 50", "task")
    assert (run["output"], run["reused"]) == (6, "tips") and "12%" in ollama.chats[0]["messages"][-1]["content"]


def test_a_question_and_a_report_saved_as_skills_run_on_another_subject(start, engine, site):
    for name, fee in {"Zorvo": 900, "Blipkin": 350}.items():
        site.pages[f"/{name}/fees"] = page(f"Pricing | {name}", f"<p>We charge a one-time setup fee of ${fee}.</p>")
    api = start()
    api.add_examples()
    asked = api.run("What does the Tug cost?", web=False)
    assert api.post(f"/v1/runs/{asked['id']}/skill", json={"name": "price"}).json()["inputs"] == {"subject": "Tug"}
    assert "3,900" in api.run({"subject": "Barge"}, "skill", name="price", web=False)["answer"]
    report = api.run("Report on our rival Zorvo, covering pricing", "report")
    api.post(f"/v1/runs/{report['id']}/skill", json={"name": "rival"}).raise_for_status()
    for run in (
        skill(api, "rival", subject="Blipkin"),
        api.run("Report on our rival Blipkin, covering pricing", "task"),
        skill(api, "competitor-brief", company="Blipkin", topics="pricing"),
        skill(api, "watch", target=f"{site.url}/Blipkin/fees"),
    ):
        assert "$350" in run["text"] and "$900" not in run["text"]
    assert skill(api, "watch", target=f"{site.url}/gone")["outcome"] == "search_unavailable"


def test_the_built_in_skills_on_the_library(api):
    api.add_examples()
    table = skill(api, "fill-table", subjects=["Tug", "Skiff"], questions=["What does the {} weigh?"], format="xlsx")
    assert table["files"] == ["table.xlsx"], table["error"]
    sheet = openpyxl.load_workbook(io.BytesIO(api.get(f"/v1/runs/{table['id']}/files/table.xlsx").content)).active
    assert [row[1] for row in sheet.values][1:] == ["41 kg [models.csv, row 3]", "24 kg [models.csv, row 1]"]

    summary = skill(api, "summarise-collection", collection="docs", sentences=2)
    assert len(summary["output"]) == 3 and len(summary["claims"]) >= 5

    api.add({"form.txt": "Supplier form\n\n1. When was the company founded?\n\n2. Who is the mayor of Lisbon?"})
    form = skill(api, "questionnaire", document="form.txt")
    rows = list(csv.DictReader(io.StringIO(api.get(f"/v1/runs/{form['id']}/files/answers.csv").text)))
    assert [(row["Answer"], row["Source"]) for row in rows] == [("2014", "handbook.md, Company"), ("Not found", "")]

    api.add({"flyer.txt": "The frame warranty lasts 12 years."})
    assert skill(api, "cross-check", document="flyer.txt")["crosscheck"][0]["finding"] == "conflict"
    assert (
        api.get("/v1/memory", params={"q": "a security survey", "area": "skills"})
        .json()["items"][0]["text"]
        .startswith("Answers a q")
    )


@pytest.mark.usefixtures("encoders")
def test_skills_follow_the_specification_and_travel_as_folders(tmp_path):
    assert [skills_ref.validate(folder) for folder in BUILT_IN.iterdir() if folder.name != "__pycache__"] == [[]] * 6
    assert cli("skill", "export", "questionnaire", tmp_path).returncode == 0
    assert "version 0" in cli("skill", "import", tmp_path / "questionnaire").stdout
    done = cli(
        "skill", "run", "questionnaire", 'questions=["What does the Tug cost?"]', "--in", EXAMPLES, "--files", tmp_path
    )
    assert "5,200" in done.stdout and "5,200" in (tmp_path / "answers.csv").read_text()


@pytest.mark.parametrize(
    ("task", "code", "other", "expected"),
    [
        ("What is 15% of 2,340?", "0.15 * 2340", "what is 10% of 50", 5),
        ("Sum the numbers from 1 to 40", "sum(range(1, 41))", "Sum the numbers from 1 to 4", 10),
        ("Add 20% to $80", "80 * 1.2", "Add 50% to $10", 15),
        ("Largest of 4, 9, 6", "max([4, 9, 6])", "Largest of 1, 8, 3, 5", 8),
        ("Count the status 404", "[[0, 0, 0, 0, 404][4]].count(404)", "Count the status 200", 1),
        ('Reverse "abc"', "'abc'[::-1]", 'Reverse "xy"', "yx"),
        ("What is 6 times 70 plus 14?", "420 + 14", "What is 6 times 70 plus 15?", None),
        ("What is 8 times 8?", "8 * 8", "What is 8 times 9?", None),
        ("Area of a circle with radius 2", "3 * 2 ** 2", "Area of a circle with radius 5", None),
    ],
)
def test_a_value_becomes_an_input_only_where_that_is_safe(task, code, other, expected):
    made = skill_from_code(None, task, f"def run():\n    return {code}", Example(output=0))
    inputs, namespace = inputs_in(other, made), {}
    exec(made.code, namespace)
    assert (inputs and namespace["run"](**inputs)) == expected
    assert namespace["run"](**inputs_in(task, made)) == pytest.approx(eval(code))


@pytest.mark.parametrize(
    ("task", "is_reversed"),
    [("Convert 30 km into miles", True), ("Convert 3 kilometres to miles", True), ("Convert 30 miles to km", False)],
)
def test_a_conversion_is_not_used_backwards(task, is_reversed):
    assert goes_the_other_way(task, "Converts a distance in miles to kilometres.") == is_reversed


@given(st.text("=+-@\t a1", min_size=1))
def test_no_cell_becomes_a_formula(text):
    ((cell,),) = list(csv.reader(io.StringIO(write_table([{"a": text}], "csv").decode("utf-8-sig"))))[1:]
    assert cell.endswith(text) and (not cell.lstrip().startswith(tuple("=+-@")) or cell[1:].isdigit())
