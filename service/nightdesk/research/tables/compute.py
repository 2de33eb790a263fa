"""Carries out a plan."""

from collections import Counter
from decimal import Decimal
from typing import NamedTuple

from nightdesk.research.tables.columns import Column, Sheet
from nightdesk.research.tables.filters import matching_rows
from nightdesk.research.tables.plan import Plan

LONGEST_LIST = 12


class Result(NamedTuple):
    text: str
    rows: list[int]


def compute(plan: Plan, sheet: Sheet) -> Result | None:
    """None if the rows do not give a result."""
    rows, column = matching_rows(plan.filters, sheet), plan.column
    if not rows:
        return Result("0", sheet.rows) if plan.operation == "count" and sheet.rows and len(plan.filters) == 1 else None
    match plan.operation:
        case "count":
            return Result(str(len({column.cells[row] for row in rows} - {""}) if plan.is_distinct else len(rows)), rows)
        case "sum" | "average":
            values = _values(column, rows)
            if len(values) < 2:
                return _cells(column, list(values))
            return Result(
                _shown(_total(list(values.values()), plan.operation)),
                list(values),
            )
        case "difference":
            return _difference(plan, rows)
        case "highest" | "lowest":
            return _extreme(plan, rows)
        case "first" | "last":
            dates = _values(plan.by, rows) if plan.by else {}
            ordered = sorted(dates, key=dates.__getitem__) if plan.by else rows
            return _cells(column, ordered[:1] if plan.operation == "first" else ordered[-1:])
        case "next" | "previous":
            days = next((list(_values(c, sheet.rows).values()) for c in sheet.columns if c.is_date), [])
            is_newest_first = len(days) > 1 and days[0] > days[-1]
            neighbour = rows[-1] + 1 if (plan.operation == "next") != is_newest_first else rows[0] - 1
            return _cells(column, [neighbour] if neighbour in sheet.rows else [])
    return _cells(column, rows)


def _total(values: list[Decimal], operation: str) -> Decimal:
    return sum(values, Decimal()) / (len(values) if operation == "average" else 1)


def _values(column: Column, rows: list[int]) -> dict[int, Decimal]:
    return {row: value for row in rows if (value := column.values[row]) is not None}


def _cells(column: Column, rows: list[int]) -> Result | None:
    cells = [cell for cell in dict.fromkeys(column.cells[row] for row in rows) if cell]
    return Result(", ".join(cells), rows) if 0 < len(cells) <= LONGEST_LIST else None


def _extreme(plan: Plan, rows: list[int]) -> Result | None:
    best = max if plan.operation == "highest" else min
    if plan.by:
        values = _values(plan.by, rows)
        if plan.per_group:
            groups: dict[str, list[Decimal]] = {}
            for row, value in values.items():
                groups.setdefault(plan.column.cells[row], []).append(value)
            results = {name: _total(group, plan.per_group) for name, group in groups.items()}
            values = {row: results[plan.column.cells[row]] for row in values}
        extreme = best(values.values(), default=None)
        return _cells(plan.column, [row for row, value in values.items() if value == extreme])
    if plan.column.is_key or plan.is_open:
        return None
    counts = Counter(cell for row in rows if (cell := plan.column.cells[row]))
    most = best(counts.values(), default=None)
    return _cells(plan.column, [row for row in rows if counts[plan.column.cells[row]] == most])


def _difference(plan: Plan, rows: list[int]) -> Result | None:
    sides = [[row for row in rows if row in found.rows] for found in plan.filters]
    sides = [side for side in sides if len(side) < len(rows)]
    if len(sides) != 2:
        return None
    first, second = (
        sum(_values(plan.column, side).values(), Decimal()) if plan.column.is_numeric else Decimal(len(side))
        for side in sides
    )
    return Result(_shown(abs(first - second)), rows)


def _shown(value: Decimal) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")
