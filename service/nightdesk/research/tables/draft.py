"""Drafts a plan from the question's words and the table's headers and cells."""

import re

from nightdesk.research.question import Question
from nightdesk.research.tables.columns import Column, Sheet
from nightdesk.research.tables.filters import matching_rows
from nightdesk.research.tables.limits import date_column
from nightdesk.research.tables.plan import Plan
from nightdesk.research.tables.request import Request
from nightdesk.research.tables.vocabulary import FILLER, PEOPLE, find_cues, meanings
from nightdesk_memory.text import terms

_TALLYING = ("most", "least", "fewest", "more", "fewer")
_SIZES = ("largest", "biggest", "greatest", "smallest", "highest", "lowest", "top")


def draft_plan(question: Question, sheet: Sheet, stands_alone: bool) -> Plan | None:
    """None if the question needs no computing, or says more than a plan could honour."""
    text = question.core.lower()[:500]
    cues = find_cues(text)
    if (
        not cues
        or question.is_yes_no
        or (question.wants_explanation and cues.keys().isdisjoint(["difference", "change"]))
    ):
        return None
    request = Request(text, sheet)
    if request.takes_several_steps or request.drops_a_condition(stands_alone):
        return None
    draft = _Draft(request)
    plan = draft.plan()
    if plan is None or request.names_other_columns([plan.column, plan.by, draft.label]):
        return None
    if plan.is_open and not (plan.column == draft.label and plan.column.is_key):
        return None
    if plan.operation != "count" and any(found.is_vague for found in plan.filters):
        return None
    is_lookup = plan.operation in ("list", "sum") and len(matching_rows(plan.filters, sheet)) <= 1
    return None if is_lookup and (plan.is_open or not stands_alone) else plan


class _Draft:
    def __init__(self, request: Request) -> None:
        self.request, self.sheet, self.text, self.operation = request, request.sheet, request.text, request.operation
        self.filters, self.named, self.asked, self.focus = request.filters, request.named, request.asked, request.focus
        self.free = [column for column in self.sheet.columns if all(column != f.column for f in self.named)]
        self.numeric = [column for column in self.free if column.is_numeric]
        self.dated = date_column(self.text, self.sheet)
        textual = [column for column in self.sheet.columns if not column.is_numeric and not column.is_date]
        labels = (column for column in textual if len(set(column.cells)) > 0.7 * len(column.cells))
        self.label = next(labels, next(iter(textual), None))
        if self.text.startswith("who") and self.label and self.label.terms.isdisjoint(PEOPLE):
            self.label = next((c for c in textual if c in self.free and c.terms & PEOPLE), self.label)
        amounts = [column for column in self.numeric if column.is_amount]
        self.only_amount = amounts[0] if len(amounts) == 1 else None

    def plan(self) -> Plan | None:
        if self.operation in ("count", "sum", "average", "median", "difference"):
            return self._total()
        if self.operation == "share":
            return self._share()
        if self.operation == "change":
            measure = _best(self.numeric, self.asked) if self.filters else None
            in_percent = "share" in self.request.cues
            return Plan("change", measure, self.dated, self.filters, in_percent=in_percent) if measure else None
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
        return self._extreme(column) if self.operation in ("highest", "lowest") else self._end(column)

    def _asked_column(self, columns: list[Column]) -> Column | None:
        is_when = re.search(r"\bwhen\b|\b(?:what|which) (?:year|date)", self.text)
        return _best(columns, self.focus) or (self.dated if is_when else None)

    def _total(self) -> Plan | None:
        operation, named = self.operation, self.named
        groups = {term for word in re.findall(r"\b(?:by|per|each) (\w+)", self.text) for term in terms(word)}
        if any(column.terms and column.terms <= groups and not column.is_numeric for column in self.free):
            return None
        measures = [column for column in self.numeric if all(column != f.column for f in self.filters)]
        if operation != "count":
            measure = _best(measures, [*self.focus, *self.asked])
            if operation != "difference":
                measure = measure or _best(self.numeric, self.asked) or self.only_amount
        else:
            noun = meanings(" ".join([term for term in self.focus if term not in FILLER][:1]))
            tallies = [column for column in measures if column.counts(self.asked) and column.terms.intersection(noun)]
            measure = _best(tallies, [*self.focus[:2], *noun, *self.asked])
            if named and named[0].column.is_key:
                years = [c for c in measures if c.name[0].isdigit() and c.terms <= set(self.asked)]
                measure = measure or _best(years, self.asked) or _best(measures, ["total"])
        if measure and not measure.is_rank:
            return Plan("sum" if operation == "count" else operation, measure, None, self.filters)
        counted = _best(self.sheet.columns, self.focus[:2])
        is_one_row = len(named) == 1 and named[0].column.is_key and named[0].relation == "is"
        if operation not in ("count", "difference") or is_one_row:
            return None
        is_a_span = (counted and counted.is_date) or not {"day", "week", "month", "year"}.isdisjoint(self.focus[:1])
        if operation == "difference" and is_a_span:
            return None
        is_unfiltered = all(counted != found.column for found in self.filters)
        is_distinct = counted is not None and bool(
            re.search(r"\b(?:different|distinct|unique)\b", self.text)
            or (counted.terms <= set(self.asked) and is_unfiltered and not counted.is_numeric)
        )
        return Plan(operation, counted or self.sheet.columns[0], None, self.filters, is_distinct)

    def _share(self) -> Plan | None:
        """With conditions on two columns, it is not clear which of them makes the whole."""
        if len({found.column for found in self.filters}) != 1:
            return None
        return Plan("share", self.filters[0].column, _best(self.numeric, self.focus[:2]), self.filters)

    def _neighbour(self) -> Plan | None:
        if len(self.filters) != 1 or not self.named:
            return None
        (anchor,) = self.named
        column = None if anchor.column.terms.intersection(self.focus[:1]) else self._asked_column(self.sheet.columns)
        is_unnamed = self.text.startswith("who") and (anchor.column.is_numeric or anchor.column.is_date)
        return Plan(self.operation, column or (is_unnamed and self.label) or anchor.column, None, [anchor])

    def _end(self, column: Column | None) -> Plan | None:
        """The first or the last row, by date if there is one."""
        is_who = self.text.startswith("who")
        shown = column or (self.label if is_who else _best(self.free, self.asked) or self.label)
        by = self.dated or _best(self.sheet.columns, ["date"])  # a spreadsheet's day numbers
        by = None if re.search(r"\blisted\b|\b(?:the|this) (?:list|table|chart|sheet)\b", self.text) else by
        if is_who and "oldest" in self.asked and not (by and by.terms & {"birth", "born"}):
            return None
        return Plan(self.operation, shown, by, self.filters, is_open=not column) if shown else None

    def _extreme(self, column: Column | None) -> Plan | None:
        operation, cue = self.operation, self.request.cues[self.operation]
        by = _best(self.numeric, [*terms(cue.string[cue.end() :])[:4], *self.asked])
        if not column or column.is_key:
            by = by or _best(self.numeric, ["total"]) or (self.only_amount if cue[0] in _SIZES else None)
        wants_value = re.match(r"what (?:is|was)|what's|how", self.text)
        shown = (column or by or self.label) if wants_value else column if column and column != by else self.label
        if shown is None or not (by or cue[0] in _TALLYING or "count" in self.request.cues):
            return None
        if by and by.is_rank and cue[0] in ("highest", "top", "lowest"):
            operation = "lowest" if operation == "highest" else "highest"
        is_open = not column and (shown.is_key or not shown.terms & PEOPLE)
        plan = Plan(operation, shown, by, self.filters, is_open=is_open, places=self.request.places)
        if by and by != shown and not shown.is_key:
            is_total = cue[0] in _TALLYING or ("sum" in self.request.cues and "total" not in by.terms)
            is_total = is_total and not re.search("expensive", self.text)
            plan.per_group = "average" if "average" in self.request.cues else "sum" if is_total else ""
        return plan


def _best(columns: list[Column], wanted: list[str]) -> Column | None:
    """The column whose name has most of these words, the earlier words counting more."""
    weight = {term: 1 + 1 / (2 + place) for place, term in reversed(list(enumerate(wanted)))}
    scores = {c: sum(weight.get(term, 0) for term in c.terms) - 0.1 * len(c.terms - weight.keys()) for c in columns}
    return max((column for column in columns if scores[column] > 0.5), key=scores.__getitem__, default=None)
