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
_COMPARES = re.compile(r"\b(?:(?<!other )than|as \w+ as|at least|at most)\b")
_TOTALS = re.compile(rf"\b(?:total|combined|altogether|per|{CUES['average']}|{CUES['median']}|{CUES['share']})\b")


def is_a_guess(question: Question, answer: Answer, tools: Tools) -> bool:
    """One row cannot show which is the largest or the first, nor how many rows there are, nor their total."""
    row, asked = answer.quotes[-1].passage, question.core.lower()[:500]
    has_one_source = len({quote.passage for quote in answer.quotes}) == 1
    if row.kind != "row" or (" or " in asked and not has_one_source):
        return False
    if question.is_yes_no:
        return has_one_source and bool(re.search(r"\b(?:than|as) [a-z]", asked)) and _is_one_of_many(asked, row, tools)
    if has_one_source and _needs_other_rows(asked, row, tools):
        return True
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


def is_a_sum_left_undone(question: Question, row: Passage, tools: Tools) -> bool:
    """A row of a spreadsheet does not explain a difference that could not be computed."""
    asked = question.core.lower()[:500]
    request = _request(asked, row, tools) if "difference" in asked else None
    return request is not None and any(
        c.is_numeric and c.terms.intersection(request.asked) for c in request.sheet.columns
    )


def _request(asked: str, row: Passage, tools: Tools) -> Request | None:
    table = table_of(row, tools)
    return Request(asked, table.sheet) if table and table.stands_alone else None


def _needs_other_rows(asked: str, row: Passage, tools: Tools) -> bool:
    """In a spreadsheet: a neighbour, a difference, a comparison, or a ranking among several rows."""
    if (request := _request(asked, row, tools)) is None:
        return False
    said = row.in_context.lower()
    cues = {name for name, found in request.cues.items() if found[0] not in said}
    is_compared = (found := _COMPARES.search(asked)) is not None and found[0] not in said
    is_ranked = bool(cues & {"highest", "lowest", "first", "last"})
    is_single = len(matching_rows(request.named, request.sheet)) == 1
    return is_compared or bool(cues & {"next", "previous", "difference"}) or (is_ranked and not is_single)


def _is_one_of_many(asked: str, row: Passage, tools: Tools) -> bool:
    """In a spreadsheet, a figure answers only a question that singles out its row."""
    if (request := _request(asked, row, tools)) is None:
        return False
    named = request.named
    totalled = _TOTALS.search(asked)
    is_derived = totalled is not None and totalled[0] not in row.in_context.lower()
    whole_values = [found for found in named if found.relation != "has"]
    return len(matching_rows(named, request.sheet)) > 1 and (is_derived or bool(whole_values))


def _is_a_tally(cell: str) -> bool:
    return bool(
        re.match(
            r"(?i)(?:total|count|qty|quantity|amount|(?:in )?stock|units|staff|employees|headcount|default|value)\b",
            cell,
        )
    )
