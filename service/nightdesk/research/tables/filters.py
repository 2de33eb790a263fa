"""Which rows a question is about: the cell values that it names, and the limits that it sets."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from nightdesk.research.tables.columns import Column, Sheet, day_number
from nightdesk.research.values import MONTH, first_date, numbers
from nightdesk_memory.text import fold, terms, words

_AMOUNT = (
    rf"(?P<amount>(?:\d\d? )?{MONTH}(?: \d\d?,?)? \d{{4}}|\d{{4}}-\d\d-\d\d"
    r"|[$€£]?\d[\d,.]*(?<![,.])(?: [mb]illion)?|one|two|three|four|five|six|ten)"
)
_LIMITS: list[tuple[str, Callable[[Decimal, Decimal], bool], str]] = [
    ("at least", operator.ge, rf"(?:at least|no (?:less|fewer) than|since) {_AMOUNT}"),
    ("at least", operator.ge, rf"{_AMOUNT} (?:\w+ )?or (?:more|higher|above|later|over)"),
    ("at most", operator.le, rf"(?:at most|no more than|up to) {_AMOUNT}"),
    ("at most", operator.le, rf"{_AMOUNT} (?:\w+ )?or (?:less|fewer|lower|below|earlier)"),
    (
        "below",
        operator.lt,
        rf"(?:(?:less|fewer|lower|smaller|shorter|earlier) than|under|below|before|prior to)"
        rf" (?:[a-z]+ )??{_AMOUNT}",
    ),
    (
        "above",
        operator.gt,
        rf"(?:(?:more|greater|higher|larger|longer|taller|later) than|over|above|after|exceed\w*)"
        rf" (?:[a-z]+ )??{_AMOUNT}",
    ),
]
_YES, _NO = ("yes", "true", "y"), ("no", "false", "n")
_EXCLUDING = re.compile(
    r"(?:other than|besides|except(?: for)?|excluding|apart from"
    r"|not(?: \w+)?(?: in| from| by| an?)?|outside(?: of)?) (?:the )?$"
)


@dataclass
class Filter:
    column: Column
    relation: str
    value: str
    rows: set[int]
    used: set[str]  # the question's words that it accounts for

    def __str__(self) -> str:
        return f"{self.column.name} {self.relation} {self.value}"


def find_filters(question: str, sheet: Sheet, reserved: set[str]) -> list[Filter]:
    """`reserved` are words that say what to do; they match a cell only as part of a longer value."""
    text, filters = question.lower(), []
    text = re.sub(r"between (\d[\d,.]*) and (\d[\d,.]*\d|\d)", r"at least \1 at most \2", text)
    for relation, compare, pattern in _LIMITS:
        if (found := re.search(rf"\b{pattern}", text)) and (limit := _limit(found, relation, compare, sheet)):
            filters.append(limit)
            text = text.replace(found[0], " ")
    for column in sheet.columns:  # "with no gold medals"
        for word in re.findall(
            r"\b(?:no|without(?: any?| a)?|not (?:\w+ )?(?:any|an?)) (\w+)", text.replace("n't", " not")
        ):
            if column.is_numeric and column.terms.intersection(terms(word)):
                rows = {row for row, value in enumerate(column.values) if not value}
                filters.append(Filter(column, "is at most", "0", rows, {"no", "not", "without", "ani"}))
    named = _named_values(words(fold(text)), sheet, reserved)
    return [*filters, *named, *_ticked(text, [c for c in sheet.columns if all(c != f.column for f in named)])]


def _ticked(text: str, columns: list[Column]) -> Iterator[Filter]:
    """A column of yes and no is a condition by its name: "how many are paid?"."""
    for column in columns:
        cells = [cell.lower() for cell in column.cells]
        if column.terms and column.terms <= set(terms(text)) and {*cells} - {""} and {*cells} <= {*_YES, *_NO, ""}:
            wanted = _NO if re.search(r"\b(?:no|not|without|never)\b|n't", text) else _YES
            rows = {row for row, cell in enumerate(cells) if cell in wanted}
            yield Filter(column, "is", wanted[0], rows, column.terms | {"no", "not", "without", "never"})


def _limit(
    found: re.Match[str], relation: str, compare: Callable[[Decimal, Decimal], bool], sheet: Sheet
) -> Filter | None:
    amount, text = found["amount"], found.string
    date = first_date(amount)
    dated = [column for column in sheet.columns if column.is_date]
    numeric = [column for column in sheet.columns if column.is_numeric]
    nearby = [set(terms(part)) for part in (" ".join(text[found.end() :].split()[:3]), text[: found.start()], text)]
    named = next((match for near in nearby if (match := [c for c in numeric if c.terms & near])), numeric)
    is_time = date is not None and (
        len(date) > 1 or re.search("before|after|prior|since|earlier|later|at most", found[0])
    )
    if date and dated and is_time:
        column, bound, digits = dated[0], day_number(date), 2 * (len(date) - 1)
        values = [value and Decimal(int(value * 10**digits)) / 10**digits for value in column.values]
    elif len(named) == 1 or (named and named is not numeric):
        column, bound = max(named, key=lambda c: len(c.terms & nearby[2]) / max(len(c.terms), 1)), numbers(amount)[0]
        values = column.values
    else:
        return None
    rows = {row for row, value in enumerate(values) if value is not None and compare(value, bound)}
    return Filter(column, f"is {relation}", amount, rows, set(terms(found[0])) | column.terms)


def _named_values(asked: list[str], sheet: Sheet, reserved: set[str]) -> list[Filter]:
    """Longest phrases first. A phrase counts if it is a whole cell, or a telling part of some."""
    headers = {term for column in sheet.columns for term in column.terms}
    keyed = {column: [f" {' '.join(_stems(cell))} " for cell in column.cells] for column in sheet.columns}
    joined = {column: "|".join(set(keys)) for column, keys in keyed.items()}
    free, filters = set(range(len(asked))), []
    for start, end in ((i, i + n) for n in range(8, 0, -1) for i in range(len(asked) - n + 1)):
        phrase = " ".join(asked[start:end])
        own, key = set(terms(phrase)), f" {' '.join(_stems(phrase))} "
        if not free.issuperset(range(start, end)) or own <= reserved | headers:
            continue
        columns = [column for column in sheet.columns if key in joined[column]]
        whole = [column for column in columns if key in keyed[column]]
        if not whole and not (terms(asked[start]) and terms(asked[end - 1])):
            continue
        near = set(terms(" ".join(asked[max(start - 2, 0) : end + 2])))
        column = max(
            whole or columns,
            key=lambda c: (
                len(c.terms & near),
                len(c.terms.intersection(terms(" ".join(asked)))),
                c.is_date,
                not c.is_numeric,
            ),
            default=None,
        )
        if column is None or (column.is_numeric and not whole and not phrase.isalnum()):
            continue
        rows = {
            row
            for row, cell in enumerate(keyed[column])
            if (cell == key if whole and not column.is_date else key in cell)
        }
        free -= set(range(start, end))
        is_excluded = _EXCLUDING.search(" ".join(asked[:start]) + " ")
        own |= {"not"} if is_excluded else set()
        value = column.cells[min(rows)] if whole else phrase
        relation = ("is not" if whole else "lacks") if is_excluded else ("is" if whole else "has")
        filters.append((start, Filter(column, relation, value, set(sheet.rows) - rows if is_excluded else rows, own)))
    return [found for _, found in sorted(filters, key=lambda pair: pair[0])]


def _stems(text: str) -> list[str]:
    return [(terms(word) or [word])[0] for word in words(fold(text))]


def matching_rows(filters: list[Filter], sheet: Sheet) -> list[int]:
    """Several values named for one column are alternatives; all else must hold together."""
    groups: dict[object, set[int]] = {}
    for place, found in enumerate(filters):
        groups.setdefault(found.column if found.relation in ("is", "has") else place, set()).update(found.rows)
    return sorted(set(sheet.rows).intersection(*groups.values()))
