"""The words of a question that a plan can account for, besides the table's own."""

import re

from nightdesk_memory.text import terms

# The first cue that a question has gives the operation.
CUES = {
    "difference": r"difference|how (?:many|much) (?:more|fewer|less|longer|higher)",
    "median": r"median",
    "average": r"average|mean",
    "next": r"next|after|below|following|behind",
    "previous": r"previous|before|above|prior to|preceding",
    "highest": r"(?<!at )most(?! recent)|highest|largest|biggest|greatest|longest|tallest|maximum|heaviest|dearest|top"
    r"|more(?!.* than)|(?:higher|larger|bigger|longer|taller|greater|heavier)(?=\b.*\bor\b)(?! than)",
    "lowest": r"(?<!at )least|lowest|smallest|fewest|shortest|minimum|lightest|cheapest|fastest"
    r"|fewer(?!.* than)|(?:less|lower|smaller|shorter|cheaper|lighter)(?=\b.*\bor\b)(?! than)",
    "first": r"first(?! place)|earliest|oldest",
    "last": r"last(?! year| quarter| month| week)|latest|most recent(?:ly)?|newest|final",
    "change": r"gr[oe]w(?:th|n)?|increased?|decreased?|r[io]sen?|changed?",
    "share": r"percent(?:age)?|share|proportion",
    "count": r"how many|number of|count",
    "sum": r"total|sum|combined|altogether|how much|what did(?=.* spend\b)",
    "list": r"which|what|who|when|where|list|name",
}
# Words that narrow nothing. Any other word may be a condition: "How many orders were cancelled in May?"
FILLER = frozenset(
    terms(
        """table chart sheet list row entry number total time amount name different distinct unique only overall
        together other currently now often common frequent single please tell show give
        done place work make made go went gone come came take took belong base locate live hold held play
        appear feature record occur happen use report compete participate finish rank assign own found"""
    )
)
# These narrow nothing only beside a column of figures: "How many units were sold?", but not "How many vans ...".
OF_A_FIGURE = frozenset(
    terms("get got win won receive score sell sold spend spent buy bought need require pay reading")
)
ANY_ROWS = frozenset(terms("people person employee staff member item product thing record line transaction"))
PEOPLE = frozenset(terms("name person employee assignee owner manager author contact agent rep player customer client"))
_COLUMN_WORDS = {
    "cheap cheaper cheapest dearest expensive cost price": "price cost fee",
    "heavier heaviest lighter lightest weigh": "weight",
    "taller tallest": "height",
    "fastest": "time",
    "people staff employees": "headcount employees staff population",
    "earn earner paid": "salary wage pay earnings",
    "hired joined started": "start hire join",
    "spend spent": "amount cost expense",
}
_MEANINGS = {term: terms(columns) for said, columns in _COLUMN_WORDS.items() for term in terms(said)}


def meanings(text: str) -> list[str]:
    """Its terms, and then those of the columns that they stand for: "price" for "cheapest"."""
    said = terms(text)
    return [*said, *(meaning for term in said for meaning in _MEANINGS.get(term, []))]


def find_cues(text: str) -> dict[str, re.Match[str]]:
    return {name: found for name, pattern in CUES.items() if (found := re.search(rf"\b(?:{pattern})\b", text))}
