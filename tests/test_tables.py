import pytest
from benchmarks.suites import QUESTIONS, lines
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.research.question import Question
from nightdesk.research.tables.columns import Column, Sheet
from nightdesk.research.tables.compute import compute
from nightdesk.research.tables.draft import draft_plan
from nightdesk.sources.formats import read_file

ORDERS = """Orders 2026
Customer;Region;Date;Amount;Pallets
Alder;North;03.01.2026;1.200,50;4
Birch;South;15.02.2026;800,00;2
Cedar;North;20.03.2026;2.000,00;7
Damson;South;28.01.2026;99,50;1
Elm;North;02.02.2026;400,00;3
Total;;;4.500,00;17
"""


def test_counts_sums_extremes_and_filters_are_computed_and_cite_their_rows(api):
    api.add({"orders.csv": ORDERS})
    for question, answer, rows in [
        ("How many orders are from the North region?", "3", [1, 3, 5]),
        ("What is the total amount?", "4500", [1, 2, 3, 4, 5]),
        ("What is the average amount in the South?", "449.75", [2, 4]),
        ("How many pallets went to the North?", "14", [1, 3, 5]),
        ("Which customer has the highest amount?", "Cedar", [3]),
        ("Which customer has the latest date in the South?", "Birch", [2]),
        ("Which customers have more than 3 pallets?", "Alder, Cedar", [1, 3]),
        ("How many orders were placed before February 2026?", "2", [1, 4]),
        ("Which region has the lowest total amount?", "South", [2, 4]),
        ("Which region has the highest average amount?", "North", [1, 3, 5]),
        ("How many orders are not from the North?", "2", [2, 4]),
        ("How many orders are not from Alder or Birch?", "3", [3, 4, 5]),
        ("How many orders are from neither Alder nor Elm?", "3", [2, 3, 4]),
    ]:
        run = api.run(question)
        assert run["answer"] == answer, question
        assert [int(cited["locator"].split()[-1]) for cited in run["claims"][0]["citations"]] == rows


def test_rankings_periods_shares_and_changes_are_computed_as_asked(api):
    api.add({"orders.csv": ORDERS})
    for question, answer in [
        ("Which customer has the second highest amount?", "Alder"),
        ("Who are the three largest customers by amount?", "Cedar, Alder, Birch"),
        ("What is the total amount in February?", "1200"),
        ("What is the total amount from January 2026 to February 2026?", "2500"),
        ("How many orders were placed in the first quarter of 2026?", "5"),
        ("What is the median amount?", "800"),
        ("What percentage of orders are from the South?", "40%"),
        ("What share of the amount came from the North?", "80.01%"),
    ]:
        assert api.run(question)["answer"] == answer, question


def test_questions_on_office_sheets_are_computed_rightly_or_not_at_all():
    folder, computed = QUESTIONS / "sheets", []
    for case in lines(folder / "tuned.jsonl"):
        sheet = Sheet(read_file((folder / case["table"]).read_bytes(), ".csv").tables[0], case["table"])
        plan = draft_plan(Question(case["question"]), sheet, True)
        if result := plan and compute(plan, sheet):
            computed.append(case)
            assert set(result.text.split(", ")) == set(case["answer_items"]), case["question"]
    assert len(computed) > 100


def test_a_stated_limit_is_read_from_its_row(api):
    rows = "<tr><td>columns per table<td>1,600<tr><td>indexes per table<td>90<tr><td>name length<td>63"
    api.add({"limits.html": f"<h1>Limits</h1><p>{'Mind. ' * 120}</p><table><tr><th>Item<th>Upper Limit{rows}</table>"})
    assert api.run("max number of columns in one table")["answer"] == "1,600"


def test_an_html_table_is_computed_too(api):
    rows = "".join(f"<tr><td>{name}<td>{seats}" for name, seats in [("Aft", 40), ("Bow", 25), ("Mid", 70)])
    api.add({"rooms.html": f"<h1>Rooms</h1><p>{'Book early. ' * 60}</p><table><tr><th>Room<th>Seats{rows}</table>"})
    assert api.run("Which room has the most seats?")["answer"] == "Mid"


def test_what_a_table_does_not_hold_is_not_counted(api):
    api.add({"orders.csv": ORDERS})
    for question in (
        "How many lorries does Alder own?",
        "How many orders were cancelled?",
        "How many orders from the North were cancelled?",
        "how many orders are from the west?",
        "How many orders were cancelled in the North?",
        "How many complaints came from the North?",
        "Which customer has the highest amount per pallet?",
        "How many pallets did the North lose?",
        "How many days difference was there between Alder and Cedar?",
        "What is the difference in amount between the best and the worst region?",
        "Which customer paid later than Birch did?",
    ):
        assert api.run(question)["outcome"] == "not_found", question


@pytest.mark.parametrize(
    ("table", "question", "cause"),
    [
        ("Item,Amount\nNut,1.200\nBolt,950\n", "What is the total amount?", "thousands separator"),
        ("Item,Weight\nNut,900 kg\nBolt,2 t\n", "Which item is the heaviest?", "mixes units: kg, t"),
        ("Item,Amount\nNut,$90\nBolt,€80\n", "What is the total amount?", "mixes units: $, €"),
        ("Item,Date\nNut,01/02/2026\nBolt,02/01/2026\n", "Which item has the latest date?", "day or month"),
    ],
)
def test_ambiguous_values_are_named_instead_of_guessed(api, table, question, cause):
    api.add({"items.csv": table})
    run = api.run(question)
    assert run["answer"] is None and cause in run["text"]


def test_a_large_model_fills_the_plan_from_the_real_columns(start, ollama):
    ollama.make_large()
    ollama.script = lambda prompt: {"operation": "highest", "column": "Customer", "by": "Pallets"}
    api = start()
    api.add({"orders.csv": ORDERS})
    assert api.run("Which one took the most pallets?")["answer"] == "Cedar"
    assert set(ollama.chats[0]["format"]["properties"]["column"]["enum"]) == {
        "Customer",
        "Region",
        "Date",
        "Amount",
        "Pallets",
    }


@given(st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=5))
def test_a_column_of_amounts_reads_the_same_in_any_style(amounts):
    english = [f"{amount:,}" for amount in amounts]
    for cells in (
        english,
        [f"${c}" for c in english],
        [c.translate(str.maketrans(",.", ".,")) + " €" for c in english],
    ):
        assert Column("Amount", cells).values == amounts


@pytest.mark.parametrize(
    "cells",
    [
        ["9.5E+02", "1.2E+03"],
        ["950", "1 200,50"],
        ["0:59", "1:10"],
        ["1/31/26", "2/1/26"],
        ["3 Dec 2025", "1 Feb 2026"],
    ],
)
def test_values_are_ordered_by_meaning_and_not_by_spelling(cells):
    smaller, larger = Column("Value", cells).values
    assert smaller < larger


def test_a_column_of_yes_and_no_is_a_condition(api):
    api.add({"bills.csv": "Invoice,Customer,Paid\nA1,Ames,yes\nA2,Berg,no\nA3,Cole,yes\nA4,Dunn,yes\n"})
    asked = ["How many invoices are paid?", "How many invoices are not paid?", "Which customer has not paid?"]
    assert [api.run(question)["answer"] for question in asked] == ["3", "1", "Berg"]


def test_a_choice_is_not_answered_with_yes_or_no(api):
    api.add({"orders.csv": ORDERS, "bike.md": "# The bike\n\nThe frame is made of aluminium. The bell is brass."})
    assert api.run("Is the frame steel or aluminium?")["answer"] == "aluminium"
    assert api.run("Is Birch in the North or the South?")["answer"] in ("South", None)
    assert api.run("Is the frame made of aluminium or not?")["answer"] == "yes"


@pytest.mark.parametrize(
    ("rows", "records"),
    [
        ("Alder,10\nTotal Wine,500\nBirch,30\nTotal,540", [0, 1, 2]),
        ("Alder,10\nBirch,30\nTotal Wine,25", [0, 1, 2]),
        ("Alder,10\nBirch,30\nTotal North,40\nElm,5\nFir,6\nSouth total,11\nTotal 2026,51", [0, 1, 3, 4]),
        ("Elm,5\nTotal South,5\nAlder,10\nBirch,30\nTotal North,40", [0, 2, 3]),
        ("Alder,10\nBirch,30\nTotal with tax,48", [0, 1]),
        ("Total Spend,40\nAlder,10\nBirch,30", [1, 2]),
    ],
)
def test_a_total_is_told_from_a_firm_by_its_figures(rows, records):
    assert Sheet(read_file(f"Supplier,Amount\n{rows}".encode(), ".csv").tables[0], "spend").rows == records
