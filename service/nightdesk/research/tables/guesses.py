"""Tells when an answer that was read from a row needed the whole table."""

import re

from nightdesk.research.claims import Answer
from nightdesk.research.question import Question
from nightdesk.research.tables.draft import CUES
from nightdesk_memory.text import terms

_RANKS = re.compile(rf"\b(?:{'|'.join(CUES[name] for name in ('highest', 'lowest', 'first', 'last'))})\b")


def is_a_guess(question: Question, answer: Answer) -> bool:
    """One row cannot show which is the largest or the first, nor how many rows there are."""
    row, asked = answer.quotes[-1].passage, question.core.lower()
    if (
        row.kind != "row"
        or question.is_yes_no
        or (len({quote.passage for quote in answer.quotes}) > 1 and " or " in asked)
    ):
        return False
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


def _is_a_tally(cell: str) -> bool:
    return bool(
        re.match(
            r"(?i)(?:total|count|qty|quantity|amount|(?:in )?stock|units|staff|employees|headcount|default|value)\b",
            cell,
        )
    )
