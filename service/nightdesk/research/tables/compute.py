"""Carries out a plan."""

from collections.abc import Callable
from decimal import Decimal
from statistics import mean, median
from typing import NamedTuple

from nightdesk.research.tables.columns import Column, Sheet
from nightdesk.research.tables.filters import matching_rows
from nightdesk.research.tables.plan import Plan

LONGEST_LIST = 12
_TOTALS: dict[str, Callable[[list[Decimal]], Decimal]] = {
    "sum": lambda values: sum(values, Decimal()),
    "average": mean,
    "median": median,
}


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
        case "sum" | "average" | "median":
            values = _values(column, rows)
            if len(values) < 2:
                return _cells(column, list(values))
            return Result(_shown(_TOTALS[plan.operation](list(values.values()))), list(values))
        case "share":
            whole = _size(plan.by, sheet.rows)
            return Result(_percentage(_size(plan.by, rows) / whole), rows) if whole > 0 else None
        case "change":
            return _change(plan, rows)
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


def _size(measure: Column | None, rows: list[int]) -> Decimal:
    return sum(_values(measure, rows).values(), Decimal()) if measure else Decimal(len(rows))


def _values(column: Column, rows: list[int]) -> dict[int, Decimal]:
    return {row: value for row in rows if (value := column.values[row]) is not None}


def _cells(column: Column, rows: list[int]) -> Result | None:
    cells = [cell for cell in dict.fromkeys(column.cells[row] for row in rows) if cell]
    return Result(", ".join(cells), rows) if 0 < len(cells) <= LONGEST_LIST else None


def _extreme(plan: Plan, rows: list[int]) -> Result | None:
    """Ranks rows by their value, or groups of rows by their total, their average or their size."""
    if not plan.by and (plan.column.is_key or plan.is_open):
        return None
    values = _values(plan.by, rows) if plan.by else {row: Decimal(1) for row in rows if plan.column.cells[row]}
    groups: dict[object, list[int]] = {}
    for row in values:
        groups.setdefault(row if plan.by and not plan.per_group else plan.column.cells[row], []).append(row)
    total, sign = _TOTALS[plan.per_group or "sum"], -1 if plan.operation == "highest" else 1
    ranked = sorted((sign * total([values[row] for row in group]), group) for group in groups.values())
    placed = {value for value, _ in ranked[plan.places.start : plan.places.stop]}  # those who tie share a place
    winners = _cells(plan.column, [row for value, group in ranked if value in placed for row in group])
    return winners and (winners._replace(rows=list(values)) if len(values) == 2 else winners)  # of two, cite both


def _change(plan: Plan, rows: list[int]) -> Result | None:
    """From the earliest row to the latest, if each date has one row."""
    dates, values = _values(plan.by, rows) if plan.by else {}, _values(plan.column, rows)
    if len(rows) < 2 or not len(set(dates.values())) == len(values) == len(rows):
        return None
    first, *_, last = sorted(rows, key=dates.__getitem__)
    change = values[last] - values[first]
    if plan.in_percent:
        return Result(_percentage(change / values[first]), [first, last]) if values[first] > 0 else None
    return Result(_shown(change), [first, last])


def _difference(plan: Plan, rows: list[int]) -> Result | None:
    sides = [[row for row in rows if row in found.rows] for found in plan.filters]
    sides = [side for side in sides if len(side) < len(rows)]
    if len(sides) != 2:
        return None
    first, second = (_size(plan.column if plan.column.is_numeric else None, side) for side in sides)
    return Result(_shown(abs(first - second)), rows)


def _shown(value: Decimal) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")


def _percentage(share: Decimal) -> str:
    return _shown(round(100 * share, 2)) + "%"
