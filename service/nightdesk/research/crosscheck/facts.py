"""Statements cut down to what can be compared: one value each, without who said it or what to do about it."""

import re
from dataclasses import dataclass
from functools import cached_property

from nightdesk.research.english import is_command, proper_names
from nightdesk.research.measures import CURRENCIES, Measure, in_digits, measures
from nightdesk.research.voices import Subject
from nightdesk.research.wording import Statement
from nightdesk_memory.text import terms

_HEARSAY = re.compile(
    r"^(?:(?:\S+ ){1,4}?(?:said|says|noted|notes|added|confirmed|heard|told|reported|claims?|thinks?|believes?"
    r"|mentioned"
    r"|learned|understands?|estimates?|reckons?|found out)\b(?:(?: \S+){,5}? that)?|(?:Word|Rumou?r) \w+(?: it)? that"
    r"|(?:According to|Per) [^,]+,) (?=\S+ \S+ \S)"
)
_FILLER = re.compile(
    r" (?:apparently|supposedly|reportedly|quietly|(?:thought|said) to be|today|currently|these days|right now|still"
    r"|(?:the )?(?:same as|(?:un)?like) us|(?:first|only)(?= \w+ed | went ))\b"
)
_RELEASE = re.compile(r"^([^():]*\d[^():]*) \(([^()]*\d{4})\) ([^,]*)")
_ESTIMATE = re.compile(r"^\w+ (?:has|have|puts?|estimates?) (their .*?) at ")
_BOOKKEEPING = re.compile(
    r"(?i)^(?:id|ref|owner|author|source|status|as.of|date|(?:last.)?(?:recorded|checked|updated|verified|entered|added"
    r"|modified|reviewed|collected|logged|noted|seen)(?:.(?:by|on|at|date))?)$"
)
_BLAND = re.compile(
    r"(?i)^(?:vendor|company|competitor|supplier|name|item|line|what|metric|attribute|field|amount|value|figure|units?"
    r"|basis|currency|per|billing|period|details?|description|notes?|comments?)$"
)
_UNIT_COLUMN = re.compile(r"(?i)units?|basis|currency|per|billing|period")
# Offices have several words for these, and the small encoders know only some of the pairs.
_SYNONYMS = {
    "headquarters": r"head office|HQ|main office|home base",
    "employees": r"(?<=\d )staff|staffers|FTEs?|workers",
    "the number of employees": r"(?:the )?(?:headcount|workforce|staff count|staff numbers)",
    "chief executive officer": r"CEO|chief executive(?! officer)",
    "chief financial officer": r"CFO|finance (?:chief|director)",
    "chief technology officer": r"CTO",
    "chief operating officer": r"COO",
    "revenue": r"turnover|top line|(?<=yearly )sales|(?<=annual )sales",
    "annual recurring revenue": r"ARR",
    "single sign-on": r"SSO",
    "plan": r"tier|package",
    "setup fee": r"(?:set-?up|onboarding|installation|implementation|activation) (?:charge|fee|cost)",
    "based in": r"(?:run|operates?|works?) (?:out of|from)(?= (?-i:[A-Z]))|(?:headquartered|located) in",
    "launched": r"went live|came out(?= on| in)|shipped(?= on| in)|was released|debuted",
    "minimum": r"smallest|fewest",
}


@dataclass(frozen=True)
class Fact:
    text: str
    statement: Statement
    value: Measure | None = None

    @cached_property
    def gist(self) -> str:
        """What the value is of."""
        return self.with_value("")

    @property
    def spelling(self) -> str:
        return self.text[self.value.start : self.value.end] if self.value else ""

    def with_value(self, spelling: str) -> str:
        if self.value is None:
            return self.text
        return " ".join(f"{self.text[: self.value.start]}{spelling}{self.text[self.value.end :]}".split())

    @cached_property
    def terms(self) -> set[str]:
        return set(terms(f"{self.text} {self.statement.quote.passage.heading}"))

    @cached_property
    def names(self) -> set[str]:
        text = re.sub(rf"\b(?:{'|'.join(CURRENCIES)})\b", "", self.text)
        dates = " ".join(text[m.start : m.end] for m in measures(text) if m.kind == "date")
        return {term for name in proper_names(text) for term in terms(name)} - set(terms(dates))


def facts_of(statement: Statement, subject: Subject) -> list[Fact]:
    if statement.quote.passage.kind == "row":
        found = []
        for label, cell in _cells(statement.quote.text, subject):
            text, place = _plain(f"{label} {cell}"), len(_plain(label))
            values = [value for value in measures(text) if value.start >= place]
            found += [Fact(text, statement, value) for value in values] or [Fact(text, statement)]
        return found
    text = statement.text if statement.voice != "users" else statement.text.partition("“")[2].rstrip("”")
    text = _ESTIMATE.sub(r"\1 is ", re.sub(r"[][]", "", text))
    if not subject.is_in(text[:20]):
        text = _HEARSAY.sub("", text)
    text = _RELEASE.sub(lambda part: f"{subject.short or part[1]} {part[3].rstrip('.')} on {part[2]}", text)
    text = _FILLER.sub("", text)
    main, _, advice = text.partition(", so ")
    if subject.name and statement.voice == "about":
        main = re.sub(r"\b[Tt]heir\b", f"{subject.short}'s", main, count=1)
    text = _plain(main + ("." if is_command(advice) else f", so {advice}") * bool(advice))
    return [Fact(text, statement, value) for value in measures(text)] or [Fact(text, statement)]


def _plain(text: str) -> str:
    text = in_digits(text)
    for usual, others in _SYNONYMS.items():
        text = re.sub(rf"\b(?i:{others})\b", usual, text)
    return text


def _cells(row: str, subject: Subject) -> list[tuple[str, str]]:
    """Each cell that says something, after the words that say what it is of."""
    cells = [part.rpartition(": ")[::2] for part in row.split("; ")]
    cells = [(column, cell) for column, cell in cells if not _BOOKKEEPING.match(column) and not subject.is_called(cell)]
    unit = " ".join(cell for column, cell in cells if _UNIT_COLUMN.fullmatch(column))
    cells = [
        ("" if _BLAND.match(c) else c.replace("_", " "), cell) for c, cell in cells if not _UNIT_COLUMN.fullmatch(c)
    ]
    if not cells:
        return []
    keys = next(
        (place for place, (column, cell) in enumerate(cells) if place and (column or measures(in_digits(cell)))), 1
    )
    key = " ".join(f"{cell} {column.lower()}".strip() for column, cell in cells[:keys])
    return [(f"{key} {column.lower()}".strip() + ":", f"{cell} {unit}".strip()) for column, cell in cells[keys:]]
