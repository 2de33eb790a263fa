"""The task loop, with a scripted model and the real sandboxes."""

import json
import time

import openpyxl
import pytest
import samples
from conftest import until

LEDGER = "rent|900\npaper|23.5\n"
TOTAL = "print(sum(item[1] for item in items))"


@pytest.fixture
def desk(start, ollama):
    api = start()
    api.add_examples()
    api.add({"ledger.dat": LEDGER, "other.dat": "post|4\nink|6\n"})
    return api


def replies(ollama, *said):
    waiting = list(said)
    ollama.script = lambda prompt: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def decide(api, run, approve=True):
    (approval,) = api.get("/v1/approvals").json()["items"]
    api.post(f"/v1/approvals/{approval['id']}", json={"approve": approve}).raise_for_status()
    return approval["action"], api.get(f"/v1/runs/{run['id']}?wait=60").json()


def test_code_is_tried_again_with_its_real_error_and_saved_as_a_skill(desk, ollama):
    replies(ollama, "print(sum(item[2] for item in items))", TOTAL)
    run = desk.run("What is the total of the amounts in ledger.dat?", "task")
    assert (run["answer"], run["output"]) == ("923.5", 923.5)
    assert "IndexError" in ollama.chats[1]["messages"][-1]["content"]
    again = desk.run("What is the total of the amounts in other.dat?", "task")
    assert (again["output"], again["usage"]["model_calls"], again["reused"]) == (10, 0, "total-amounts")
    assert desk.run({"file": "other.dat"}, "skill", name="total-amounts")["output"] == 10

    desk.post(f"/v1/runs/{again['id']}/feedback", json={"correct": False})
    assert desk.get("/v1/skills/total-amounts").json()["status"] == "failing"
    desk.delete(f"/v1/documents/{desk.add({'ledger.dat': LEDGER})[0]['id']}")
    assert desk.get("/v1/skills/total-amounts").status_code == 404
    assert "923.5" not in desk.get(f"/v1/runs/{run['id']}").text


@pytest.mark.parametrize("reply", ["print(42)", "Observation: the result is 42.", "while True: x ="])
def test_only_what_the_runtime_computed_is_a_result_and_repeating_ends_the_task(desk, ollama, reply):
    replies(ollama, reply)
    run = desk.run("What is 17 times 23?", "task")
    assert (run["outcome"], run["answer"], len(ollama.chats)) == ("error", None, 2)


def test_a_condition_that_the_task_does_not_set_gives_no_result(desk, ollama):
    replies(ollama, "print(sum(item[1] for item in items if item[0] == 'rent'))")
    assert desk.run("What is the total of the amounts in ledger.dat?", "task")["answer"] is None
    assert desk.run("What is the total rent in ledger.dat?", "task")["output"] == 900


def test_a_condition_that_the_code_forgets_is_applied_or_gives_no_result(desk, ollama):
    desk.add({"jobs.csv": "kind,ms\nlogin,100\nexport,900\nexport,700\n"})
    replies(ollama, "print(sum(item['ms'] for item in items) / len(items))")
    assert desk.run("In jobs.csv, what is the average ms of the export jobs?", "task", memory=False)["output"] == 800
    assert desk.run("In jobs.csv, what is the average ms, without export?", "task", memory=False)["answer"] is None


def test_a_result_is_of_the_sort_that_was_asked_for(desk, ollama):
    desk.add({"marks.csv": "pupil,mark\nJon,88\nKai,64\n"})
    replies(ollama, "print(min(items, key=lambda item: item['mark']))")
    assert desk.run("In marks.csv, what is the lowest mark?", "task", memory=False)["output"] == 64
    replies(ollama, "print(min(item['mark'] for item in items))")
    assert desk.run("In marks.csv, who has the lowest mark?", "task", memory=False)["answer"] is None


def test_a_forgotten_import_and_a_miscounted_column_are_mended(desk, ollama):
    replies(ollama, "middle = statistics.median([5, 90, 33])")
    assert desk.run("What is the median of 5, 90, 33?", "task")["output"] == 33
    desk.add({"hits.log": "/a 404 10\n/b 200 70\n/c 404 30\n"})
    replies(ollama, "print(sum(item[2] == 404 for item in items))")
    assert desk.run("In hits.log, how many requests had the status 404?", "task")["output"] == 2


def test_units_are_converted_without_the_model(desk, ollama):
    for task, value in [
        ("Convert 98.6 degrees Fahrenheit to Celsius.", 37),
        ("Convert 212 degrees Fahrenheit to Celsius.", 100),
        ("What is -40°C in °F?", -40),
        ("How many feet are in 3 miles?", 15840),
        ("Convert 1,500 square metres to hectares", 0.15),
    ]:
        assert desk.run(task, "task")["output"] == pytest.approx(value)
    assert "American gallon" in desk.run("Convert 5 gallons to litres", "task")["text"]
    british = desk.run("Convert 5 imperial gallons to litres", "task")
    assert british["output"] == pytest.approx(22.73045) and not british["notices"] and not ollama.chats


def test_how_many_more_is_a_difference_and_not_two_figures(desk, ollama):
    questions = ["What does the Tug weigh?", "What does the Skiff weigh?"]
    replies(ollama, {"questions": questions}, "print(tug_weigh - skiff_weigh)")
    assert desk.run("How many more kilos does the Tug weigh than the Skiff?", "task")["output"] == 17


def test_subordinates_look_up_one_subject_each_and_share_the_budget(desk, ollama):
    questions = ["What does the Skiff weigh?", "What does the Tug weigh?"]
    replies(ollama, {"questions": questions}, "print(skiff_weigh + tug_weigh)")
    run = desk.run("What is the combined weight of the Skiff and the Tug?", "task")
    assert (run["output"], len(run["claims"])) == (65, 2)
    children = desk.get(f"/v1/runs?parent={run['id']}").json()["items"]
    assert sorted(child["input"] for child in children) == questions
    assert desk.run("What is the combined weight of the Barge and the Ferry?", "task")["output"] == 81
    assert len(ollama.chats) == 2


def test_a_stuck_subordinate_does_not_block_its_superior(desk, ollama):
    ollama.script = ollama.hang
    text = "Do these:\n- What is 12 times 12?\n- When was Harbour Lane Cycles founded?"
    run = desk.run(text, "task", budget={"seconds": 7})
    assert run["output"] == {"What is 12 times 12?": None, "When was Harbour Lane Cycles founded?": "2014"}


def test_the_terminal_waits_for_approval_across_a_kill_and_its_files_can_be_downloaded(spawn):
    process, api = spawn()
    command = "echo once >> tally.txt; cat tally.txt"
    run = api.run(f"Run `{command}` in the terminal", "task")
    assert run["status"] == "waiting"
    process.kill()
    _, api = spawn()
    action, done = decide(api, run)
    assert action.endswith(command) and (done["output"], done["files"]) == ("once", ["tally.txt"])
    assert api.get(f"/v1/runs/{run['id']}/files/tally.txt").text == "once\n"
    _, refused = decide(api, api.run("Run `rm tally.txt` in the shell", "task"), approve=False)
    assert refused["outcome"] == "denied"

    flood = api.run(
        "Run `cat tally.txt; timeout 3 sh -c 'while :; do :; done'` in the shell", "task", wait=0, approval="never"
    )
    until(lambda: api.get(f"/v1/runs/{flood['id']}").json()["status"] == "running")
    assert api.run("Remember that the sky is up.", "task")["output"] == "Remembered."
    assert "once" in api.get(f"/v1/runs/{flood['id']}?wait=30").json()["error"]


def test_no_answer_in_time_means_no(start):
    api = start(approval_hours=0.0002)
    run = api.run("Run `date` in the terminal", "task")
    time.sleep(2.5)
    assert api.get(f"/v1/runs/{run['id']}?wait=10").json()["outcome"] == "denied"
    assert api.get("/v1/approvals").json()["items"] == []


def test_a_package_is_installed_from_the_named_folder_after_approval_and_stays(start, tmp_path):
    info = {"METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n", "RECORD": ""}
    info["WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files = {"tiny.py": "SIZE = 7\n"} | {f"tiny-1.0.dist-info/{name}": text for name, text in info.items()}
    (tmp_path / "tiny-1.0-py3-none-any.whl").write_bytes(samples.zipped(files))
    assert "NIGHTDESK_PACKAGES" in start().run("Install tiny", "task")["error"]
    api = start(packages=tmp_path)
    action, done = decide(api, api.run("Install tiny", "task"))
    assert (action, done["outcome"]) == ("Install the Python package tiny", "answered")
    command = "python3 -c 'import tiny; print(tiny.SIZE)'"
    assert start().run(f"Run the command `{command}`", "task", approval="never")["output"] == "7"


def test_an_unfamiliar_api_is_parsed_with_credentials_that_code_never_sees(start, ollama, engine, site):
    def stock(count):
        def answer(headers):
            body = json.dumps({"items": [{"n": count}, {"n": 2}], "echo": headers["Authorization"]})
            return (200, body, {"Content-Type": "application/json"}) if headers["Authorization"] else (401, "No")

        return answer

    site.pages |= {"/north": stock(5), "/south": stock(9)}
    api = start()
    api.put("/v1/credentials", json={"host": site.url, "value": "Bearer s3cr3t"}).raise_for_status()
    replies(ollama, "print(sum(item['n'] for item in data['items']))")
    first = api.run(f"Add up the n of all items at {site.url}/north", "task")
    second = api.run(f"Add up the n of all items at {site.url}/south", "task")
    assert (first["output"], second["output"], len(ollama.chats), first["private"]) == (7, 11, 1, True)
    assert "s3cr3t" not in str(
        [first, ollama.chats, api.get(f"/v1/skills/{second['reused']}").text, api.get("/v1/credentials").text]
    )


def test_private_text_goes_out_only_as_approved_even_if_the_code_catches_the_refusal(start, ollama, engine, site):
    api = start()
    api.add({"ledger.dat": LEDGER})
    replies(ollama, f"try:\n    fetch('{site.url}/?' + items[0][0])\nexcept Exception:\n    pass\nprint(len(items))")
    run = api.run("Count the entries in ledger.dat", "task")
    assert (run["status"], site.log) == ("waiting", [])
    action, done = decide(api, run)
    assert action == f"Fetch: {site.url}/?rent" and site.log[-1] == "/?rent" and done["output"] == 2


def test_a_task_gets_the_sheet_whose_columns_it_names(desk, ollama):
    book = openpyxl.Workbook()
    for sheet, rows in (
        (book.active, [["Plant", "Height"], ["Iris", 1], ["Rose", 2]]),
        (book.create_sheet(), [["Car", "Power"], ["A", 90], ["B", 110]]),
    ):
        for row in rows:
            sheet.append(row)
    desk.upload({"data.xlsx": samples.saved(book)})
    replies(ollama, "print(sum(list(item.values())[1] for item in items))")
    assert desk.run("What is the total power in data.xlsx?", "task")["output"] == 200
