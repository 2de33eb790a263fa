import re

import pytest
from benchmarks.scenario import Scenario
from conftest import until
from servers import page

from nightdesk.research.reports.brief import read_brief

PAYROLL = Scenario.named("payroll")
BRIEF = PAYROLL.expected["brief"]


@pytest.fixture
def desk(start, engine, site):
    site.pages |= PAYROLL.nights[0]
    engine.unlisted.add("/wrenmoor/trust.html")  # only the site's own menu leads there
    api = start()
    api.upload(PAYROLL.internal)
    return api


def test_a_competitor_is_researched_and_checked_against_our_files(desk, engine, site):
    run = desk.run(BRIEF, "report")
    marks = PAYROLL.mark_report(run)
    assert sum(marks["key facts"]) >= 14 and "ISO 27001" in run["text"]
    assert all(marks["conflicts found"] + marks["agreements found"] + marks["unconfirmed listed"]), run["text"]
    assert not any(marks["reported conflicts false"] + marks["forbidden strings said"])

    body, sources = run["text"].split("## Cross-check")[0], run["text"].split("## Sources")[1]
    assert body.startswith("# Report: Wrenmoor Payroll\n\n## Summary") and len(body.split()) < 900
    assert re.search(r"\| Kestrel \[\d+\] \| £7 \|", body)
    assert re.search(r"340 people.*\(read .*differs.*70 people.*15 February 2021", body)
    assert set(re.findall(r"\[(\d+)\]", run["text"])) == set(re.findall(r"(?m)^(\d+)\.", sources))
    assert "ledgerweek/campus" not in sources
    said = [claim["text"] for claim in run["claims"]]
    assert len(set(said)) == len(said)
    assert [text for text in said if re.search(r"^(It|They|He|She)\b|\b([Ww]e|[Oo]ur)\b", text.split("“")[0])] == []

    assert not any(PAYROLL.leaks(engine.log + site.log))
    assert set(run["sent"]) == {*engine.queries, *(site.url + path for path in site.log)}
    children = desk.get("/v1/runs", params={"parent": run["id"]}).json()["items"]
    assert {"prices", "data protection"} < {child["input"] for child in children}
    assert [listed["id"] for listed in desk.get("/v1/runs").json()["items"]] == [run["id"]]

    for question, answer in [("Who is their chief executive?", "Ostrander"), ("When was it started?", "2013")]:
        assert answer in desk.run(question, follows=run["id"], web=False)["answer"]

    (sheet,) = {row["internal"]["document"] for row in run["crosscheck"] if "Pellam" in row["internal"]["quote"]}
    desk.delete(f"/v1/documents/{sheet}")
    assert "Pellam" not in desk.get(f"/v1/runs/{run['id']}").text


def test_a_thin_topic_is_searched_again_and_then_named_as_not_found(desk, engine):
    run = desk.run("Report on our rival Wrenmoor Payroll, covering prices and lawsuits", "report", collections=[])
    assert "Wrenmoor Payroll lawsuits" in engine.queries
    assert "- Lawsuits: The sources do not cover this." in run["text"].split("## What could not be found")[1]
    engine.log.clear()
    desk.run("Report on our rival Wrenmoor Payroll, covering customer reviews", "report", collections=[])
    standard = len(engine.log)
    desk.run("Report on our rival Wrenmoor Payroll, covering customer reviews", "report", depth="quick", memory=False)
    assert len(engine.log) - standard == 2 < standard


def test_a_report_that_runs_out_of_time_delivers_what_it_has(desk, engine):
    search = engine.answer
    engine.answer = lambda path, *rest: engine.closing.wait(60 * ("reviews" in path)) or search(path, *rest)
    run = desk.run("Report on Wrenmoor Payroll, covering prices and reviews", "report", budget={"seconds": 8})
    assert run["status"] == "done" and "£400" in run["text"] and "time budget" in run["text"]


def test_cancelling_a_report_cancels_its_topics(desk, engine):
    search = engine.answer
    engine.answer = lambda path, *rest: engine.closing.wait(60 * (len(engine.log) > 1)) or search(path, *rest)
    run = desk.run(BRIEF, "report", wait=0)
    until(lambda: len(engine.log) > 2)
    assert desk.run("What is the switching charge?", web=False)["status"] == "done"
    desk.post(f"/v1/runs/{run['id']}/cancel")
    assert {child["status"] for child in desk.get(f"/v1/runs?parent={run['id']}").json()["items"]} == {"cancelled"}


def test_a_report_from_the_library_has_its_topics_and_its_gaps(api):
    api.add_examples()
    run = api.run("Write a report on Harbour Lane Cycles, covering warranty, returns and lawsuits.", "report")
    sections = {part.split("\n")[0]: part for part in run["text"].split("\n## ")}
    assert "10 years" in sections["Warranty"] and "30 days" in sections["Returns"] and "2014" in sections["Summary"]
    assert "Lawsuits" in sections["What could not be found"] and "handbook.md" in sections["Sources"]


def test_a_document_is_checked_against_the_rest_of_the_library(start, engine):
    api = start()
    api.add_examples()
    flyer = "Frames are guaranteed for 120 months. We have sixty employees. The Tug weighs 35 kg. Our bells are brass."
    api.add({"flyer.txt": flyer})
    run = api.run("flyer.txt", "check")
    assert [row["finding"] for row in run["crosscheck"]] == ["agreement", "conflict", "conflict", "unconfirmed"]
    assert "41 kg" in run["crosscheck"][2]["external"]["quote"] and engine.log == []
    assert api.post("/v1/runs", json={"kind": "check", "input": "nothing.txt"}).status_code == 404


def test_a_follow_up_sends_out_nothing_that_a_document_said(start, engine, site):
    site.pages["/motors"] = page("Motors", "<p>Electric motors come in many sizes.</p>")
    api = start()
    api.add_examples()
    first = api.run("Who supplies the motors?")
    second = api.run("How quickly do they deliver?", follows=first["id"])
    assert "6 weeks" in second["answer"] and "Nordwind" not in str(engine.log)
    price = api.run("What does the Tug cost?")
    assert "3,900" in api.run("And the Barge?", follows=price["id"])["answer"]
    assert api.post("/v1/runs", json={"input": "And then?", "follows": "unknown"}).status_code == 404


@pytest.mark.parametrize(
    ("brief", "subject", "topics"),
    [
        ("Report on our rival Acme Ltd, covering staff and pay, prices, and risks. Be brief.", "Acme Ltd", 3),
        ("Research Acme Ltd: history, prices and risks", "Acme Ltd", 3),
        ("Research Acme Foods, summarise, check it against our own files, and give me a report.", "Acme Foods", 0),
        ("Could you look into Acme Foods, a supplier we may use? Focus on prices and recalls.", "Acme Foods", 2),
        ("Give me a briefing on Acme. Who owns it? Is it profitable?", "Acme", 2),
        ("Summarise Acme's pricing and funding", "Acme", 2),
        ("Competitor brief: Acme Foods", "Acme Foods", 0),
        ("Write a report on backups\n- methods\n- restoring", "backups", 2),
        ("point-in-time recovery", "point-in-time recovery", 0),
    ],
)
def test_subject_and_topics_come_from_free_text(brief, subject, topics):
    found = read_brief(brief)
    assert (found.subject.text, len(found.topics)) == (subject, topics)
