"""Whatever is typed at a parser of our own, it gives a value or a message."""

import ast
import contextlib
import csv
import importlib
import io
import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from nightdesk.agents import data, lifting
from nightdesk.errors import InvalidInput
from nightdesk.overnight.batch_file import read_batch
from nightdesk.overnight.cron import Cron, next_time
from nightdesk.recall.history import asked_about
from nightdesk.recall.sameness import could_be_the_same
from nightdesk.research.follow_up import readings
from nightdesk.research.question import Question
from nightdesk.research.tables.columns import AmbiguousValue, Sheet
from nightdesk.research.tables.compute import compute
from nightdesk.research.tables.draft import draft_plan
from nightdesk.teams import definition
from nightdesk_skills.skill import Example, InvalidSkill, Skill

NOW = datetime(2027, 1, 4, 12)


def made_of(pieces, joint="", most=16):
    """Mostly a format's own words, which reach further into a parser than noise does."""
    known = st.sampled_from(pieces.split("¦"))
    return st.lists(st.one_of(known, known, known, st.text(max_size=3)), max_size=most).map(joint.join)


DATA = made_of(
    "input¦kind¦name¦runs¦skill¦ask¦web¦collections"
    '¦,¦;¦\t¦\n¦\r¦"¦{¦}¦[¦]¦:¦: ¦=¦- ¦#¦1¦1e999¦NaN¦2026-13-01¦!!set ¦ ¦\0'
)
QUESTIONS = made_of(
    "What¦Which¦How many¦Is¦Can¦did we find about¦the¦it¦they¦total¦average¦highest¦first¦difference between¦and¦or"
    "¦not¦more than¦before¦after¦in¦last¦in the past¦99999¦3¦1.200¦2026¦May¦years¦month¦Ann¦Bo"
    "¦second¦top¦0th¦median¦share of¦growth¦from¦to¦in q1¦in May 2026¦on 2026-02-30¦at most¦$4¦2k"
    "¦name¦amount¦day¦?¦,¦\\¦(",
    " ",
    10,
)
SCALARS = st.tuples(
    st.sampled_from(["", "", "!!int ", "!!bool ", "!!float ", "!!timestamp ", "!!binary ", "!!set "]),
    st.sampled_from(["a", "''", "3", "0x_", "2026-01-09", "2026-13-01", "[]", "{}", "=", "<<", "~"]),
).map("".join)
CELLS = st.sampled_from(
    ["", "Ann", "Bo", "3", "0", "-1", "1.200", "1,5", "$4", "9" * 40, "5%", "2026", "01/02/2026", "2026-02-30", "1:30"]
)


@given(DATA)
def test_any_batch_file_is_read_or_refused(text):
    with contextlib.suppress(InvalidInput):
        assert all(request.kind for request in read_batch(text.encode()))


@given(st.lists(st.text("ab ,;\"'?é", max_size=12).map("Q{}?".format), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_a_batch_keeps_its_questions_in_any_dialect(questions, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["Question", "Kind"], *([asked, "Ask"] for asked in questions)])
    assert [request.input for request in read_batch(file.getvalue().encode())] == [
        " ".join(q.split()) for q in questions
    ]


@given(DATA, st.sampled_from(["", ".csv", ".yaml", ".toml", ".ini", ".json"]))
def test_any_data_file_becomes_plain_values(text, suffix):
    values = data.parse(text, suffix)
    assert json.dumps(values) and data.described("items", values, text).startswith("items is")


@given(st.lists(made_of("*¦/¦-¦,¦0¦1¦5¦7¦31¦60¦l¦w¦#¦?¦mon¦feb¦@daily", most=3), min_size=5, max_size=5).map(" ".join))
def test_a_cron_line_is_refused_or_falls_due(line):
    with contextlib.suppress(ValidationError):
        assert next_time(TypeAdapter(Cron).validate_python(line), "Europe/Berlin", NOW) > NOW


@given(st.lists(st.tuples(SCALARS, SCALARS), max_size=3))
def test_any_yaml_values_are_read_or_refused(pairs):
    text = "".join(f"{key}: {value}\n" for key, value in pairs)
    assert json.dumps(data.parse(text, ".yaml"))
    with contextlib.suppress(InvalidSkill):
        assert Skill.from_files({"SKILL.md": f"---\nname: a\ndescription: b\n{text}---\n"}).name == "a"
    with contextlib.suppress(InvalidInput):
        assert json.dumps(definition._load(text, "agents"))


@given(
    made_of("metadata:¦\n¦  ¦nightdesk-kind: ¦nightdesk-request: ¦ask¦${a}¦$¦[¦]¦{¦}¦2026-13-01¦&a ¦*a¦!!binary ¦? "),
    st.none() | made_of("a¦b: int¦c: list[str] = []¦*¦**d¦/¦e={[]}¦f=-''¦_x=1¦model_a=None", ", ", 3),
)
def test_any_skill_is_read_or_refused(head, signature):
    files = {"SKILL.md": f"---\nname: a\ndescription: b\n{head}\n---\n"}
    files |= {} if signature is None else {"scripts/run.py": f"def run({signature}):\n    pass"}
    with contextlib.suppress(InvalidSkill):
        skill = Skill.from_files(files)
        assert skill.checked({}).keys() == skill.parameters.keys()


@given(made_of('Add¦of¦$¦${a}¦17¦4.5¦1,250¦3, 4, 6¦"x y"¦2026-01-09¦a.csv¦Acme¦Big Co¦%¦\\¦?', " ", 8))
def test_a_skill_made_from_a_task_has_that_task_as_its_request(task):
    code = "def run():\n    return [17, 4.5, 1250, [3, 4, 6], 'x y', '2026-01-09', 'a.csv', 'at Acme']"
    example = Example(output=None)
    with contextlib.suppress(InvalidSkill):
        skill = lifting.skill_from_code(None, task, code, example)
        made, original = {}, {}
        exec(compile(ast.parse(skill.code), "skill", "exec"), made)
        exec(code, original)
        assert made["run"](**example.inputs) == original["run"]()
        assert lifting.inputs_in(task, skill) in (None, example.inputs)


@given(QUESTIONS, QUESTIONS)
def test_any_question_can_be_taken_apart(text, earlier):
    question = Question(text)
    assert "X9" in question.statement("X9") and isinstance(question.assertion, str)
    assert could_be_the_same(text, text) and readings(text, earlier, "Acme", "3")
    period = asked_about(f"What did we find about Acme {text}", NOW)
    assert period is None or period[1] <= period[2]


@pytest.mark.parametrize(
    "question, assertion",
    [
        ("Can a package in main depend on it?", "a package in main can depend on it."),
        ("Must every table have a key?", "every table must have a key."),
        ("Are foreign key constraints enforced by default?", "foreign key constraints are enforced by default."),
        ("Can I open it?", "I can open it."),
    ],
)
def test_a_yes_or_no_question_becomes_a_statement(question, assertion):
    assert Question(question).assertion == assertion


@given(QUESTIONS, st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=4))
def test_any_table_is_computed_from_its_own_rows_or_not_at_all(text, rows):
    table = {"columns": ["Name", "Amount", "Day"], "rows": rows, "numbers": list(range(len(rows))), "spans": []}
    with contextlib.suppress(AmbiguousValue):
        plan = draft_plan(Question(text), sheet := Sheet(table, "t"), True)
        result = compute(plan, sheet) if plan else None
        assert result is None or set(result.rows) <= set(range(len(rows)))


@pytest.mark.parametrize("name", ["__main__", "fit"])
def test_the_benchmarks_still_load(name):
    assert importlib.import_module(f"benchmarks.{name}").__doc__
