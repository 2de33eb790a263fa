"""What to compute, and the chat model's say in it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import create_model

from nightdesk.research.question import Question
from nightdesk.research.tables.columns import Column, Sheet
from nightdesk.research.tables.filters import Filter
from nightdesk.research.tools import Tools
from nightdesk.trail import Trail

OPERATIONS = ("list", "count", "sum", "average", "difference", "highest", "lowest", "first", "last", "next", "previous")


@dataclass
class Plan:
    operation: str
    column: Column
    by: Column | None
    filters: list[Filter]
    is_distinct: bool = False
    per_group: str = ""  # "total" or "average": rows with the same answer are compared as one
    is_open: bool = False  # the question does not name the column that holds its answer

    def describe(self) -> str:
        by = f"{self.per_group} {self.by.name}".strip() if self.by else "number of rows"
        is_own_value = self.by == self.column and self.operation in ("highest", "lowest")
        what = {
            "count": f"Number of different {self.column.name} values" if self.is_distinct else "Number of rows",
            "list": self.column.name,
            "highest": f"{self.column.name} with the highest {by}",
            "lowest": f"{self.column.name} with the lowest {by}",
            "next": f"{self.column.name} in the row after the one",
            "previous": f"{self.column.name} in the row before the one",
        }.get("" if is_own_value else self.operation, f"{self.operation.capitalize()} of {self.column.name}")
        return f"{what} where {'; '.join(map(str, self.filters))}" if self.filters else what


def settle(plan: Plan, question: Question, sheet: Sheet, tools: Tools, trail: Trail) -> Plan:
    """Under a schema of the real columns, a large model fills the whole plan, and a small one an open column."""
    if not tools.gateway.is_large and not plan.is_open:
        return plan
    columns = {column.name: column for column in [plan.column, *sheet.columns][:60]}
    fields: dict[str, Any] = {
        "operation": (Literal[tuple(dict.fromkeys([plan.operation, *OPERATIONS]))], ...),
        "column": (Literal[tuple(columns)], ...),
        "by": (Literal[(*(name for name, c in columns.items() if c.is_numeric or c.is_date), "none")], ...),
    }
    if not tools.gateway.is_large:
        fields = {"column": fields["column"]}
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
