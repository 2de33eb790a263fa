"""Tells when an answer that was read from a row needed the whole table."""

import re

from nightdesk.research.claims import Answer
from nightdesk.research.question import Question
from nightdesk.research.tables.filters import matching_rows
from nightdesk.research.tables.request import Request
from nightdesk.research.tables.stored import table_of
from nightdesk.research.tables.vocabulary import CUES
from nightdesk.research.tools import Tools
from nightdesk.research.values import NUMBER
from nightdesk_memory.passage import Passage
from nightdesk_memory.text import terms

_RANKS = re.compile(rf"\b(?:{'|'.join(CUES[name] for name in ('highest', 'lowest', 'first', 'last'))})\b")
_TOTALS = re.compile(rf"\b(?:total|combined|altogether|per|{CUES['average']}|{CUES['median']}|{CUES['share']})\b")


def is_a_guess(question: Question, answer: Answer, tools: Tools) -> bool:
    """One row cannot show which is the largest or the first, nor how many rows there are, nor their total."""
    row, asked = answer.quotes[-1].passage, question.core.lower()
    has_one_source = len({quote.passage for quote in answer.quotes}) == 1
    if row.kind != "row" or (" or " in asked and not has_one_source):
        return False
    if question.is_yes_no:
        return has_one_source and bool(re.search(r"\b(?:than|as) [a-z]", asked)) and _is_one_of_many(asked, row, tools)
    if NUMBER.fullmatch(answer.text) and _is_one_of_many(asked, row, tools):
        return True
    if question.wants != "quantity":
        ranking = _RANKS.search(asked)
        return bool(ranking and question.wants != "identifier" and ranking[0] not in row.in_context.lower())
    cell = next((cell for cell in row.text.split("; ") if answer.text in cell.partition(": ")[2]), "")
    is_bare = re.fullmatch(r"[\d.,]+", cell.partition(": ")[2].strip())
    return bool(
        is_bare
        and not question.qualifiers  # a limit is stated, not counted
        and re.search(CUES["count"], asked)
        and set(terms(cell)).isdisjoint(terms(asked))
        and not _is_a_tally(cell)
    )


def _is_one_of_many(asked: str, row: Passage, tools: Tools) -> bool:
    """In a spreadsheet, a figure answers only a question that singles out its row."""
    table = table_of(row, tools)
    if table is None or not table.stands_alone:
        return False
    named = Request(asked, table.sheet).named
    totalled = _TOTALS.search(asked)
    is_derived = totalled is not None and totalled[0] not in row.in_context.lower()
    whole_values = [found for found in named if found.relation != "has"]
    return len(matching_rows(named, table.sheet)) > 1 and (is_derived or bool(whole_values))


def _is_a_tally(cell: str) -> bool:
    return bool(
        re.match(
            r"(?i)(?:total|count|qty|quantity|amount|(?:in )?stock|units|staff|employees|headcount|default|value)\b",
            cell,
        )
    )
