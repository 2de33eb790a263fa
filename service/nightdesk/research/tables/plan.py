"""What to compute. Code narrows each choice from the question's words; the model settles what is left open."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import create_model

from nightdesk.models.prompts import Prompt
from nightdesk.research.question import Question
from nightdesk.research.tables.columns import Column, Sheet
from nightdesk.research.tables.filters import Filter, find_filters, matching_rows
from nightdesk.research.tools import Tools
from nightdesk.trail import Trail
from nightdesk_memory.text import terms, word_set

PLAN = Prompt(Path(__file__).parent.with_name("prompts") / "plan.txt")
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


@dataclass
class Plan:
    operation: str
    column: Column
    by: Column | None
    filters: list[Filter]
    is_distinct: bool = False
    is_open: bool = False  # the question does not name the column that holds its answer

    def describe(self) -> str:
        by = self.by.name if self.by else "number of rows"
        what = {
            "count": f"Number of different {self.column.name} values" if self.is_distinct else "Number of rows",
            "list": self.column.name,
            "highest": f"{self.column.name} with the highest {by}",
            "lowest": f"{self.column.name} with the lowest {by}",
            "next": f"{self.column.name} in the row after the one",
            "previous": f"{self.column.name} in the row before the one",
        }.get(self.operation, f"{self.operation.capitalize()} of {self.column.name}")
        return f"{what} where {'; '.join(map(str, self.filters))}" if self.filters else what


def make_plan(question: Question, sheet: Sheet, is_whole_document: bool, tools: Tools, trail: Trail) -> Plan | None:
    text = question.core.lower()[:500]
    cues = {name: found for name, pattern in CUES.items() if (found := re.search(rf"\b(?:{pattern})\b", text))}
    if not cues or question.is_yes_no or (question.wants_explanation and "difference" not in cues):
        return None
    cue_terms = {term for found in cues.values() for term in terms(found[0])} | _FILLER
    filters = find_filters(text, sheet, cue_terms)
    asked = [*terms(text), *(t for term in terms(text) for t in terms(_COLUMN_WORDS.get(term, "")))]
    explained = cue_terms.union(
        terms(sheet.title), _COLUMN_WORDS, *(f.used for f in filters), *(c.terms for c in sheet.columns)
    )
    # Words that the table cannot account for may be conditions that we would silently drop.
    dropped = set(terms(text.replace("n't", " not"))) - explained
    is_lookup = not cues.keys() & {"count", "sum", "average", "difference"}
    allowed = (1 + bool(filters) + is_lookup) * is_whole_document
    if len(dropped) > allowed or any(term in ("no", "not", "without", "each") or term[0].isdigit() for term in dropped):
        return None
    filters = [found for found in filters if len(found.rows) < 0.9 * len(sheet.rows) or found.relation != "has"]
    plan = _narrowed(text, asked, cues, filters, sheet)
    if plan is None or (
        plan.operation in ("list", "sum")
        and (plan.is_open or not is_whole_document)
        and not _spans_rows(plan.filters, sheet)
    ):
        return None
    return _settled(plan, question, sheet, tools, trail)


def _spans_rows(filters: list[Filter], sheet: Sheet) -> bool:
    return len(matching_rows(filters, sheet)) > 1


def _best(columns: list[Column], wanted: list[str]) -> Column | None:
    """The column whose name has most of these words, the earlier words counting more."""
    weight = {term: 1 + 1 / (2 + place) for place, term in reversed(list(enumerate(wanted)))}
    scores = {c: sum(weight.get(term, 0) for term in c.terms) - 0.1 * len(c.terms - weight.keys()) for c in columns}
    return max((column for column in columns if scores[column] > 0.5), key=scores.__getitem__, default=None)


def _narrowed(
    text: str, asked: list[str], cues: dict[str, re.Match[str]], filters: list[Filter], sheet: Sheet
) -> Plan | None:
    named = [f for f in filters if f.relation in ("is", "has")]
    operation = next(name for name in cues if named or name not in ("next", "previous") or len(cues) == 1)
    focus = terms(found[1]) if (found := _ASKED_FOR.search(text)) else []
    focus = [term for term in focus if not any(term in f.used for f in named)]
    is_choice = " or " in text and len(named) > 1 and named[-1].column == named[-2].column
    free = [column for column in sheet.columns if all(column != f.column for f in named)]
    numeric, dated = [c for c in free if c.is_numeric], [c for c in sheet.columns if c.is_date]
    textual = [column for column in sheet.columns if not column.is_numeric and not column.is_date]
    label = max(textual, key=lambda column: len(set(column.cells)) > 0.7 * len(column.cells), default=None)
    limited = [f.column for f in filters]
    measure = _best([c for c in numeric if c not in limited], [*focus, *asked])

    if operation in ("count", "sum", "average", "difference"):
        if operation == "count":
            spelt_out = [c for c in numeric if c.name[0].isdigit() and c.terms <= set(asked)]  # a column for each year
            measure = _best([c for c in numeric if c.counts(asked)], focus[:2]) or (
                _best(spelt_out, asked) or _best(numeric, ["total"]) if named and named[0].column.is_key else None
            )
        if measure and not measure.is_rank and (operation != "count" or measure not in limited):
            return Plan("sum" if operation == "count" else operation, measure, None, filters)
        counted = _best(sheet.columns, focus[:2])
        is_one_row = len(named) == 1 and named[0].column.is_key and named[0].relation == "is"
        if operation in ("sum", "average") or is_one_row or (operation == "difference" and counted in dated):
            return None
        is_distinct = counted is not None and bool(re.search(r"\b(?:different|distinct|unique)\b", text) or not filters)
        return Plan(operation, counted or sheet.columns[0], None, filters, is_distinct)

    is_when = bool(re.search(r"\bwhen\b|\b(?:what|which) (?:year|date)", text))
    column = (
        named[-1].column if is_choice else _best(sheet.columns if operation in ("next", "previous") else free, focus)
    )
    column = column or (dated[0] if is_when and dated else None)
    is_open = column is None
    if operation in ("highest", "lowest", "first", "last") and named and not _spans_rows(named, sheet):
        return None
    if operation in ("highest", "lowest"):
        after = terms(text[cues[operation].end() :])
        by = _best(numeric, [*after[:4], *asked]) or (
            _best(numeric, ["total"]) if not column or column.is_key else None
        )
        column = column or (by if re.match(r"(?:what (?:is|was)|what's|how)", text) else None) or label
        if by and by.is_rank and re.search(r"\b(?:highest|top|lowest)\b", text):
            operation = "lowest" if operation == "highest" else "highest"
        if column is by and not re.search(r"^(?:what (?:is|was|'s)|how)", text):
            column = label
        return Plan(operation, column, by, filters, is_open=is_open) if column else None
    if operation in ("next", "previous"):
        anchor = min(named, key=lambda found: len(found.rows), default=None)
        is_alike = anchor is not None and (column is None or bool(anchor.column.terms.intersection(focus)))
        return Plan(operation, anchor.column if is_alike or not column else column, None, [anchor]) if anchor else None
    if operation == "list":
        column = column or _best(free, asked) or next((c for c in [label, *free] if c in free), None)
        return Plan(operation, column, None, filters, is_open=is_open) if column and filters and not is_choice else None
    column = column or _best(free, asked) or label
    dated = dated or [c for c in sheet.columns if "date" in c.terms]  # such as a spreadsheet's day numbers
    return Plan(operation, column, dated[0] if dated else None, filters, is_open=is_open) if column else None


def _settled(plan: Plan, question: Question, sheet: Sheet, tools: Tools, trail: Trail) -> Plan:
    """The model fills the plan under a schema of the real columns."""
    if not tools.gateway.is_large and not plan.is_open:
        return plan
    columns = {column.name: column for column in [plan.column, *sheet.columns][:60]}
    fields: dict[str, Any] = {
        "operation": (Literal[tuple(dict.fromkeys([plan.operation, *CUES]))], ...),
        "column": (Literal[tuple(columns)], ...),
        "by": (Literal[(*(name for name, c in columns.items() if c.is_numeric or c.is_date), "none")], ...),
    }
    if not tools.gateway.is_large:
        fields = {"column": fields["column"]}
    shown = [f"- {name}, such as: {' | '.join(column.cells[:2])[:60]}" for name, column in columns.items()]
    evidence = "\n".join(["Columns:", *shown, f"Rows in use: {'; '.join(map(str, plan.filters)) or 'all'}"])
    reply = tools.gateway.ask(trail, PLAN, create_model("Plan", **fields), 80, evidence, question=question.text)
    if reply is None:
        return plan
    chosen = {"operation": plan.operation, "by": plan.by and plan.by.name} | reply.model_dump()
    return Plan(
        chosen["operation"], columns[chosen["column"]], columns.get(chosen["by"]), plan.filters, plan.is_distinct
    )
