"""The limits that a question sets on numbers and dates."""

import operator
import re
from collections.abc import Callable, Iterator
from decimal import Decimal

from nightdesk.research.tables.columns import Column, Sheet, day_number
from nightdesk.research.tables.filters import Filter
from nightdesk.research.tables.vocabulary import meanings
from nightdesk.research.values import MONTH, MONTHS, ORDINALS, first_date, numbers
from nightdesk_memory.text import terms

_DATE = rf"(?:\d\d? )?{MONTH}(?: \d\d?,?)? \d{{4}}|\d{{4}}-\d\d-\d\d"
_VALUE = rf"{_DATE}|[$€£]?\d[\d,.]*(?<![,.])(?: [mb]illion|k\b)?|(?:one|two|three|four|five|six|ten)\b"
_AMOUNT = rf"(?P<amount>{_VALUE})"
_RANGE = re.compile(rf"\b(?:between ({_VALUE}) and|from ({_VALUE}) (?:to|until|through)) ({_VALUE})")
_NOT_A_NEIGHBOUR = r"(?<!the year )(?<!the month )(?<!the day )(?<!the season )"
_LIMITS: list[tuple[str, Callable[[Decimal, Decimal], bool], str]] = [
    ("at least", operator.ge, rf"(?:at least|no (?:less|fewer) than|since) {_AMOUNT}"),
    ("at least", operator.ge, rf"{_AMOUNT} (?:\w+ )?or (?:more|higher|above|later|over)"),
    ("at most", operator.le, rf"(?:at most|no more than|up to) {_AMOUNT}"),
    ("at most", operator.le, rf"{_AMOUNT} (?:\w+ )?or (?:less|fewer|lower|below|earlier)"),
    (
        "below",
        operator.lt,
        rf"{_NOT_A_NEIGHBOUR}(?:(?:less|fewer|lower|smaller|shorter|earlier) than|under|below|before|prior to)"
        rf" (?:[a-z]+ )??{_AMOUNT}",
    ),
    (
        "above",
        operator.gt,
        rf"{_NOT_A_NEIGHBOUR}(?:(?:more|greater|higher|larger|longer|taller|later) than|over|above|after|exceed\w*)"
        rf" (?:[a-z]+ )??{_AMOUNT}",
    ),
]
_PERIOD = re.compile(
    rf"\b(?:in|during|for|of|on) (?:the )?(?:(?P<date>{_DATE})|(?P<month>{MONTH})(?! \d)"
    r"|(?:(?P<ordinal>first|second|third|fourth) quarter|q(?P<quarter>[1-4])\b)(?: (?:of )?(?P<year>\d{4}))?)"
)
_NONE_OF = re.compile(r"\b(?:no|out of|without(?: any?| a)?|not (?:\w+ )?(?:any|an?)) (\w+)")


def find_limits(text: str, sheet: Sheet) -> tuple[list[Filter], str]:
    """Also the text that is left."""
    text = _RANGE.sub(lambda ends: f"at least {ends[1] or ends[2]} at most {ends[3]}", text)
    filters, rest = list(_zeros(text, sheet)), text
    for relation, compare, pattern in _LIMITS:
        if (found := re.search(rf"\b{pattern}", rest)) and (limit := _limit(found, relation, compare, sheet)):
            filters.append(limit)
            rest = rest.replace(found[0], " ")
    for found in _PERIOD.finditer(rest):
        if period := _period(found, sheet):
            filters.append(period)
            rest = rest.replace(found[0], " ")
    return filters, rest


def date_column(text: str, sheet: Sheet) -> Column | None:
    """The one that the text names, or else the first."""
    dated = (column for column in sheet.columns if column.is_date)
    return max(dated, key=lambda column: len((column.terms - {"date"}).intersection(meanings(text))), default=None)


def _zeros(text: str, sheet: Sheet) -> Iterator[Filter]:
    """ "with no gold medals", "out of stock"."""
    for word in _NONE_OF.findall(text):
        for column in sheet.columns:
            if column.is_numeric and column.terms.intersection(terms(word)):
                rows = {row for row, value in enumerate(column.values) if not value}
                yield Filter(column, "is at most", "0", rows, {"no", "not", "without"})


def _cut(values: list[Decimal | None], date: tuple[int, ...]) -> list[Decimal | None]:
    """Day numbers, only as exact as the date."""
    scale = 100 ** (len(date) - 1)
    return [value and Decimal(int(value * scale)) / scale for value in values]


def _limit(
    found: re.Match[str], relation: str, compare: Callable[[Decimal, Decimal], bool], sheet: Sheet
) -> Filter | None:
    amount, before, after = found["amount"], found.string[: found.start()], found.string[found.end() :]
    nearby = [set(meanings(part)) for part in (" ".join(after.split()[:3]), before, found.string)]
    numeric = [column for column in sheet.columns if column.is_numeric]
    named = next((match for near in nearby if (match := [c for c in numeric if c.terms & near])), [])
    date, column = first_date(amount), date_column(before, sheet)
    if date and column and (len(date) > 1 or _is_a_year(found[0], date[0], column)):
        bound, values = day_number(date), _cut(column.values, date)
    else:
        bound = numbers(amount)[0]
        if not named and not (len(numeric) == 1 and _spans(numeric[0], bound)):
            return None
        column = max(named or numeric, key=lambda c: len(c.terms & nearby[2]) / max(len(c.terms), 1))
        values = column.values
        if scale := re.search(r"(?i)\b[mb]illion", column.name):  # "Fee (€ million)"
            bound /= numbers(f"1 {scale[0]}")[0] if bound >= 100_000 else 1
    rows = {row for row, value in enumerate(values) if value is not None and compare(value, bound)}
    return Filter(column, f"is {relation}", amount, rows, column.terms)


def _is_a_year(limit: str, number: int, dated: Column) -> bool:
    is_bare = not re.search(r"[$€£]| than|over|under|above|below|exceed", limit)
    return bool(re.search("before|after|prior|since|earlier|later", limit)) or (
        is_bare and _spans(dated, Decimal(number), slack=10)
    )


def _spans(column: Column, number: Decimal, slack: int = 0) -> bool:
    """Whether the number could be meant for the column: "over 40" is no salary."""
    values = [value for value in column.values if value is not None]
    return bool(values) and min(values) - slack <= number <= max(values) + slack


def _period(found: re.Match[str], sheet: Sheet) -> Filter | None:
    """A day, a month or a calendar quarter, unless the table labels its own."""
    column = date_column(found.string[: found.start()], sheet)
    if column is None or any(c.terms & {"quarter", "month"} and not c.is_date for c in sheet.columns):
        return None
    if not any(value and value % 1 for value in column.values):
        return None
    if date := first_date(found["date"] or ""):
        rows = {row for row, value in enumerate(_cut(column.values, date)) if value == day_number(date)}
    else:
        quarter = ORDINALS.get(found["ordinal"]) or int(found["quarter"] or 0)
        months = range(3 * quarter - 2, 3 * quarter + 1) if quarter else [MONTHS[found["month"][:3]]]
        days = {row: value for row, value in enumerate(column.values) if value}
        rows = {r for r, day in days.items() if int(day % 1 * 100) in months and int(found["year"] or day) == int(day)}
    return Filter(column, "is in", found[0].partition(" ")[2], rows, column.terms)
