"""Turns a topic's best statements into checked claims, each with whatever must stand beside it."""

from collections.abc import Iterator
from dataclasses import replace

from nightdesk.research.check import check
from nightdesk.research.claims import Claim, row_quote
from nightdesk.research.crosscheck import facts_on_the_pages
from nightdesk.research.crosscheck.facts import facts_of
from nightdesk.research.crosscheck.match import Matcher, is_stale
from nightdesk.research.extract import Said
from nightdesk.research.reports.evidence import Evidence
from nightdesk.research.wording import Statement
from nightdesk_memory.library import Library

SMALL_TABLE = 60  # cells; such a table is shown whole


def words_in(claims: list[Claim]) -> int:
    """As they will be printed, with their marks and a table's rules."""
    rows = [claim.cells for claim in claims if claim.cells]
    header = sum(len(column.split()) + 3 for column, _ in rows[0]) if rows else 0
    cells = sum(len(cell.split()) + 1 for row in rows for _, cell in row) + 2 * len(rows)
    return (
        header + cells + sum(len(claim.text.split()) + 1 + 12 * claim.disputes for claim in claims if not claim.cells)
    )


class Findings:
    def __init__(self, evidence: Evidence, library: Library) -> None:
        self.evidence, self.dossier, self.library = evidence, evidence.dossier, library
        self._matcher = Matcher(self.dossier.subject, evidence.encoders)
        stored = [statement for statement in evidence.statements if not statement.quote.passage.public]
        self._facts = facts_on_the_pages(self.dossier) + [f for s in stored for f in facts_of(s, self.dossier.subject)]

    def up_to(self, words: int) -> Iterator[list[Claim]]:
        """Best first."""
        said = Said()
        for statement in self.evidence.best():
            if words > 0 and said.lacks(statement.text) and (claims := self._claims(statement)):
                for claim in claims:
                    said.add(claim.text)
                words -= words_in(claims)
                yield claims

    def _claims(self, statement: Statement) -> list[Claim]:
        if statement.quote.passage.kind == "row":
            return self._rows(statement)
        chain = [statement]
        while chain[0].follows and len(chain) < 3:
            chain.insert(0, chain[0].follows)
        if len(chain) > 2 or not all(map(self._passes, chain)):
            return []
        rival = self._rival(statement) if len(chain) == 1 else None
        if rival is None:
            return [one.claim() for one in chain]
        current, other = (rival, statement) if _is_older(statement, rival) else (statement, rival)
        return [current.claim(), other.claim().model_copy(update={"disputes": True})]

    def _passes(self, statement: Statement) -> bool:
        """A source's own words pass as they are; what we have reworded must be found in them."""
        own_words = " ".join(statement.quote.text.split())
        if statement.voice == "users" or statement.text.casefold() in own_words.casefold():
            return True
        speaker = f"{self.dossier.subject.short} says" if statement.voice == "own" else statement.quote.passage.title
        quotes = [replace(quote, passage=replace(quote.passage, title=speaker)) for quote in statement.quotes]
        return check(statement.text, quotes, self.evidence.encoders, together=True).verdict == "supported"

    def _rival(self, statement: Statement) -> Statement | None:
        """Another source's different figure for the same thing."""
        document = statement.quote.passage.document
        others = [
            f for f in self._facts if f.statement.quote.passage.document != document and _can_dispute(f.statement)
        ]
        for fact in facts_of(statement, self.dossier.subject) if _can_dispute(statement) else []:
            rivals = self._matcher.rivals(fact, others)
            if rivals and self._passes(best := min(rivals, key=is_stale).statement):
                return best
        return None

    def _rows(self, statement: Statement) -> list[Claim]:
        row = statement.quote.passage
        tables = self.library.tables(row.version_id)
        table = next((table for table in tables if table["spans"][0][0] <= row.start < table["spans"][-1][1]), None)
        if table is None:
            return [statement.claim()]
        is_ours = statement.voice != "passing" or not self.dossier.subject.name
        is_small = is_ours and len(table["rows"]) * len(table["columns"]) <= SMALL_TABLE
        is_small = is_small and table["spans"][-1][1] - table["spans"][0][0] < 30 * SMALL_TABLE
        text = self.library.text(row.document, row.version) or ""
        return [
            row_quote(row, text, table, number)
            .claim()
            .model_copy(update={"cells": list(zip(table["columns"], cells, strict=True))})
            for number, (span, cells) in enumerate(zip(table["spans"], table["rows"], strict=True))
            if is_small or span[0] <= row.start < span[1]
        ]


def _can_dispute(statement: Statement) -> bool:
    is_plain = statement.stands_alone and not statement.follows and statement.quote.passage.kind == "prose"
    return is_plain and statement.voice != "users"


def _is_older(statement: Statement, other: Statement) -> bool:
    """A page without a date counts as current."""
    ours, theirs = statement.quote.passage.published, other.quote.passage.published
    return ours is not None and (theirs is None or ours < theirs)
