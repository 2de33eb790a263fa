"""Drafts a plan from the question's words and the table's headers and cells."""

import re

from nightdesk.research.question import Question
from nightdesk.research.tables.columns import Column, Sheet
from nightdesk.research.tables.filters import find_filters, matching_rows
from nightdesk.research.tables.plan import Plan
from nightdesk_memory.text import terms, word_set

# The first cue that a question has gives the operation.
CUES = {
    "difference": r"difference|how (?:many|much) (?:more|fewer|less|longer|higher)",
    "average": r"average|mean",
    "next": r"next|(?:after|below|following|behind)(?! \d)",
    "previous": r"previous|(?:before|above|prior to|preceding)(?! \d)",
    "highest": r"(?<!at )most(?! recent)|highest|largest|biggest|greatest|longest|tallest|maximum|heaviest|dearest|top"
    r"|(?:more|higher|larger|longer|taller|greater)(?= .*\bor\b)(?! than)",
    "lowest": r"(?<!at )least|lowest|smallest|fewest|shortest|minimum|lightest|cheapest|fastest"
    r"|(?:less|fewer|lower|smaller|shorter)(?= .*\bor\b)(?! than)",
    "first": r"first(?! place)|earliest|oldest",
    "last": r"last(?! year| month| week)|latest|most recent|newest|final",
    "count": r"how many|number of|count",
    "sum": r"total|sum|combined|altogether|how much",
    "list": r"which|what|who|when|where|list|name",
}
_FILLER = word_set(
    "table chart list row entri number total time amount name differ distinct uniq onli there overal togeth than other "
    "besid except did get got place won win"
)
_COLUMN_WORDS = {"cheapest": "price cost", "dearest": "price cost", "expens": "price cost", "heaviest": "weight"}
_COLUMN_WORDS |= {"lightest": "weight", "weigh": "weight", "tallest": "height", "fastest": "time", "cost": "price"}
_ASKED_FOR = re.compile(
    r"\b(?:how many|how much|number of|which|what|name)\b(?: (?:is|was|are|were|the|total|of|only))*((?: [\w'-]+){1,3})"
)
_TOTALLING = ("count", "sum", "average", "difference")


def draft_plan(question: Question, sheet: Sheet, is_whole_document: bool) -> Plan | None:
    """None if the question needs no computing, or says more than a plan could honour."""
    text = question.core.lower()[:500]
    cues = {name: found for name, pattern in CUES.items() if (found := re.search(rf"\b(?:{pattern})\b", text))}
    if not cues or question.is_yes_no or (question.wants_explanation and "difference" not in cues):
        return None
    draft = _Draft(text, cues, sheet)
    if draft.drops_a_condition(is_whole_document):
        return None
    plan = draft.plan()
    is_lookup = plan and plan.operation in ("list", "sum") and len(matching_rows(plan.filters, sheet)) <= 1
    return None if plan and is_lookup and (plan.is_open or not is_whole_document) else plan


class _Draft:
    def __init__(self, text: str, cues: dict[str, re.Match[str]], sheet: Sheet) -> None:
        self.text, self.cues, self.sheet = text, cues, sheet
        self.cue_terms = {term for found in cues.values() for term in terms(found[0])} | _FILLER
        self.found = find_filters(text, sheet, self.cue_terms)
        self.filters = [f for f in self.found if len(f.rows) < 0.9 * len(sheet.rows) or f.relation != "has"]
        self.named = [f for f in self.filters if f.relation in ("is", "has")]
        self.asked = [*terms(text), *(t for term in terms(text) for t in terms(_COLUMN_WORDS.get(term, "")))]
        focus = terms(found[1]) if (found := _ASKED_FOR.search(text)) else []
        self.focus = [term for term in focus if not any(term in f.used for f in self.named)]
        self.free = [column for column in sheet.columns if all(column != f.column for f in self.named)]
        self.numeric = [column for column in self.free if column.is_numeric]
        self.dated = [column for column in sheet.columns if column.is_date]
        textual = [column for column in sheet.columns if not column.is_numeric and not column.is_date]
        self.label = max(textual, key=lambda column: len(set(column.cells)) > 0.7 * len(column.cells), default=None)
        ignored = set() if self.named else {"next", "previous"}
        ignored |= {"average"} if cues.keys() & {"highest", "lowest"} and re.match("which|who", text) else set()
        self.operation = next((name for name in cues if name not in ignored), "list")

    def drops_a_condition(self, is_whole_document: bool) -> bool:
        """A word that the table cannot account for may be a condition: "... were cancelled?"."""
        headers = [column.terms for column in self.sheet.columns]
        explained = self.cue_terms.union(
            terms(self.sheet.title), _COLUMN_WORDS, *headers, *(f.used for f in self.found)
        )
        said = terms(self.text.replace("n't", " not"))
        dropped = set(said) - explained
        if any(term in ("no", "not", "without", "each") or term[0].isdigit() for term in dropped):
            return True
        if not is_whole_document:
            return bool(dropped)
        if self.operation not in _TOTALLING:
            return len(dropped) > 2 + bool(self.found)
        grouped_by = {term for word in re.findall(r"\b(?:by|per|each) (\w+)", self.text) for term in terms(word)}
        if any(column.terms and column.terms <= grouped_by and not column.is_numeric for column in self.free):
            return True
        # Harmless are the thing counted, and one word that leads up to a filter: "orders placed before May".
        others = dropped - set(self.focus[:1])
        return len(others) > bool(self.found) or not others.isdisjoint(said[-1:])

    def plan(self) -> Plan | None:
        if self.operation in _TOTALLING:
            return self._total()
        if self.operation in ("next", "previous"):
            return self._neighbour()
        is_choice = " or " in self.text and len(self.named) > 1 and self.named[-1].column == self.named[-2].column
        column = self.named[-1].column if is_choice else self._asked_column(self.free)
        if self.operation == "list":
            shown = column or _best(self.free, self.asked)
            shown = shown or next((c for c in [self.label, *self.free] if c in self.free), None)
            is_usable = shown and self.filters and not is_choice
            return Plan("list", shown, None, self.filters, is_open=not column) if shown and is_usable else None
        if self.named and len(matching_rows(self.named, self.sheet)) <= 1:
            return None
        if self.operation in ("highest", "lowest"):
            return self._extreme(column)
        shown = column or (self.label if self.text.startswith("who") else _best(self.free, self.asked) or self.label)
        dated = self.dated or [c for c in self.sheet.columns if "date" in c.terms]  # a spreadsheet's day numbers
        return Plan(self.operation, shown, next(iter(dated), None), self.filters, is_open=not column) if shown else None

    def _asked_column(self, columns: list[Column]) -> Column | None:
        is_when = re.search(r"\bwhen\b|\b(?:what|which) (?:year|date)", self.text)
        return _best(columns, self.focus) or (self.dated[0] if is_when and self.dated else None)

    def _total(self) -> Plan | None:
        operation, named = self.operation, self.named
        measures = [column for column in self.numeric if all(column != f.column for f in self.filters)]
        if operation != "count":
            measure = _best(measures, [*self.focus, *self.asked])
        else:
            measure = _best([column for column in measures if column.counts(self.asked)], self.focus[:2])
            if named and named[0].column.is_key:
                years = [c for c in measures if c.name[0].isdigit() and c.terms <= set(self.asked)]
                measure = measure or _best(years, self.asked) or _best(measures, ["total"])
        if measure and not measure.is_rank:
            return Plan("sum" if operation == "count" else operation, measure, None, self.filters)
        counted = _best(self.sheet.columns, self.focus[:2])
        is_one_row = len(named) == 1 and named[0].column.is_key and named[0].relation == "is"
        if operation in ("sum", "average") or is_one_row or (operation == "difference" and counted in self.dated):
            return None
        is_distinct = counted is not None and bool(
            re.search(r"\b(?:different|distinct|unique)\b", self.text)
            or (not self.filters and counted.terms <= set(self.asked))
        )
        return Plan(operation, counted or self.sheet.columns[0], None, self.filters, is_distinct)

    def _neighbour(self) -> Plan:
        anchor = min(self.named, key=lambda found: len(found.rows))
        column = None if anchor.column.terms.intersection(self.focus) else self._asked_column(self.sheet.columns)
        return Plan(self.operation, column or anchor.column, None, [anchor])

    def _extreme(self, column: Column | None) -> Plan | None:
        operation, cue = self.operation, self.cues[self.operation]
        by = _best(self.numeric, [*terms(self.text[cue.end() :])[:4], *self.asked])
        if not column or column.is_key:
            by = by or _best(self.numeric, ["total"])
        wants_value = re.match(r"what (?:is|was)|what's|how", self.text)
        shown = (column or by or self.label) if wants_value else column if column and column != by else self.label
        if shown is None:
            return None
        if by and by.is_rank and cue[0] in ("highest", "top", "lowest"):
            operation = "lowest" if operation == "highest" else "highest"
        plan = Plan(operation, shown, by, self.filters, is_open=not column)
        if by and by != shown and not shown.is_key:
            is_total = cue[0] in ("most", "least", "fewest", "more", "fewer") or (
                "sum" in self.cues and "total" not in by.terms
            )
            is_average = "average" in self.cues and "averag" not in by.terms
            plan.per_group = "average" if is_average else "total" if is_total else ""
        return plan


def _best(columns: list[Column], wanted: list[str]) -> Column | None:
    """The column whose name has most of these words, the earlier words counting more."""
    weight = {term: 1 + 1 / (2 + place) for place, term in reversed(list(enumerate(wanted)))}
    scores = {c: sum(weight.get(term, 0) for term in c.terms) - 0.1 * len(c.terms - weight.keys()) for c in columns}
    return max((column for column in columns if scores[column] > 0.5), key=scores.__getitem__, default=None)
