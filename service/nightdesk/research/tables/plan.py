"""What to compute, and the chat model's say in it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import create_model

from nightdesk.research.question import Question
from nightdesk.research.tables.columns import Column, Sheet
from nightdesk.research.tables.filters import Filter
from nightdesk.research.tables.vocabulary import CUES
from nightdesk.research.tools import Tools
from nightdesk.trail import Trail


@dataclass
class Plan:
    operation: str
    column: Column
    by: Column | None  # what the rows are ranked by, or what a share is taken of
    filters: list[Filter]
    is_distinct: bool = False
    per_group: str = ""  # "sum" or "average": rows with the same answer are compared as one
    is_open: bool = False  # the question does not name the column that holds its answer
    places: range = range(1)  # of a ranking: range(1, 2) for the second, range(3) for the top three
    in_percent: bool = False

    def describe(self) -> str:
        by = f"{self.per_group.replace('sum', 'total')} {self.by.name}".strip() if self.by else "number of rows"
        first, last = self.places.start + 1, self.places.stop
        ranked = f"{self.operation} {by}" + ("" if last == 1 else f", place {last}" if first > 1 else f", top {last}")
        ranking = ranked[0].upper() + ranked[1:] if self.by == self.column else f"{self.column.name} with the {ranked}"
        ordering = f"{self.column.name} in the {self.operation} row" + (f" by {by}" if self.by else "")
        what = {
            "count": f"Number of different {self.column.name} values" if self.is_distinct else "Number of rows",
            "share": f"Share of the {by}",
            "list": self.column.name,
            "highest": ranking,
            "lowest": ranking,
            "first": ordering,
            "last": ordering,
            "next": f"{self.column.name} in the row after the one",
            "previous": f"{self.column.name} in the row before the one",
        }.get(self.operation, f"{self.operation.capitalize()} of {self.column.name}")
        return f"{what} where {'; '.join(map(str, self.filters))}" if self.filters else what


def settle(plan: Plan, question: Question, sheet: Sheet, tools: Tools, trail: Trail) -> Plan:
    """A large model fills an open plan under a schema of the real columns. A small one does worse than the draft."""
    if not (plan.is_open and tools.gateway.is_large):
        return plan
    columns = {column.name: column for column in [plan.column, *sheet.columns][:60]}
    fields: dict[str, Any] = {
        "operation": (Literal[tuple(dict.fromkeys([plan.operation, *CUES]))], ...),
        "column": (Literal[tuple(columns)], ...),
        "by": (Literal[(*(name for name, c in columns.items() if c.is_numeric or c.is_date), "none")], ...),
    }
    shown = [f"- {name}, such as: {' | '.join(column.cells[:2])[:60]}" for name, column in columns.items()]
    evidence = "\n".join(["Columns:", *shown, f"Rows in use: {'; '.join(map(str, plan.filters)) or 'all'}"])
    reply = tools.gateway.ask(trail, "plan", create_model("Plan", **fields), 80, evidence, question=question.text)
    if reply is None:
        return plan
    chosen = {"operation": plan.operation, "by": plan.by and plan.by.name} | reply.model_dump()
    return replace(
        plan,
        operation=chosen["operation"],
        column=columns[chosen["column"]],
        by=columns.get(chosen["by"]),
        is_open=False,
    )
