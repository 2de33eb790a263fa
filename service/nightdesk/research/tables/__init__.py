"""Questions that need a count, a sum, a maximum or a filter: code computes them from a plan, and cites the rows."""

from nightdesk.research.claims import Claim, Section, row_quote
from nightdesk.research.question import Question
from nightdesk.research.tables.columns import AmbiguousValue
from nightdesk.research.tables.compute import compute
from nightdesk.research.tables.draft import draft_plan
from nightdesk.research.tables.plan import settle
from nightdesk.research.tables.stored import table_of
from nightdesk.research.tools import Tools
from nightdesk.trail import Trail
from nightdesk_memory.search import Search

MOST_CITED_ROWS = 50


def answer_from_table(question: Question, search: Search, tools: Tools, trail: Trail) -> Section | None:
    """None if the best match is not a table row, or the question needs no computing."""
    (row,) = search.most_relevant(1)
    if (table := table_of(row, tools)) is None:
        return None
    stored, sheet, text, stands_alone = table
    try:
        plan = draft_plan(question, sheet, stands_alone)
        plan = plan and settle(plan, question, sheet, tools, trail)
        result = compute(plan, sheet) if plan else None
    except AmbiguousValue as error:
        return None if " or " in question.core else Section(gap=str(error))  # two things are compared with their units
    if plan is None or result is None:
        return None
    cited = [row_quote(row, text, stored, number).citation() for number in result.rows[:MOST_CITED_ROWS]]
    which = f"the first {len(cited)} of {len(result.rows):,} rows are cited" if len(result.rows) > len(cited) else ""
    statement = f"{plan.describe()}: {result.text}" + (f" ({which})." if which else ".")
    return Section(answer=result.text, claims=[Claim(text=statement, verdict="supported", citations=cited)])
