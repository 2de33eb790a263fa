"""A table's cells as values. How numbers and dates are written is decided for a whole column at once."""

import re
from collections.abc import Container
from contextlib import suppress
from decimal import Decimal
from functools import cached_property

from nightdesk.research.values import MONTH, UNITS, first_date, numbers
from nightdesk_memory.layout import StoredTable
from nightdesk_memory.text import terms

_TOTAL = re.compile(  # a name would go on with a capital
    r"(?i:(?:grand |sub-?)totals?\b.{0,20}|(?:totals?|sum|summe|gesamt)\W*)|Totals?\b[^A-Z]{1,20}|\w+ totals?:?"
)
_MAYBE_A_TOTAL = re.compile(r"(?i)totals?\b.{1,20}|\w+ totals?:?")
_SLASHED_DATE = re.compile(r"(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)\b")
_CLOCK = re.compile(r"\+?\d+(?::\d\d)+(?:\.\d+)?")
_LEADS_WITH_NUMBER = re.compile(r"[^\w\s]{0,3}\s?(?:[A-Z]{3} )?[-−]?\d")
_UNIT = re.compile(rf"(?i)[$€£¥]|^(?:usd|eur|gbp|chf)\b|(?<=\d) ?(?:{'|'.join(UNITS.values())})(?!\w)")
_CURRENCIES = {"usd": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£"}


class AmbiguousValue(Exception):
    pass


def day_number(parts: tuple[int, ...]) -> Decimal:
    """A date as YYYY.MMDD, which orders rightly and compares with a bare year."""
    year, month, day = (*parts, 0, 0)[:3]
    return year + Decimal(month) / 100 + Decimal(day) / 10_000


class Column:
    def __init__(self, name: str, cells: list[str]) -> None:
        self.name, self.cells, self.terms = name, cells, set(terms(name))
        self._filled = [cell for cell in cells if any(character.isalnum() for character in cell)]

    def _mostly(self, pattern: str | re.Pattern[str]) -> bool:
        sample = self._filled[:500]
        return sum(bool(re.match(pattern, cell)) for cell in sample) > 0.6 * len(sample)

    @cached_property
    def is_date(self) -> bool:
        is_named = bool(self.terms & {"year", "date", "season"})
        spelt = rf"(?i)\d{{4}}-\d\d-\d\d|{_SLASHED_DATE.pattern}|(?:\d\d? )?{MONTH}.*\d{{4}}"
        return self._mostly(spelt) or (is_named and self._mostly(r".*\b(?:1\d|20)\d\d\b"))

    @cached_property
    def is_numeric(self) -> bool:
        return not self.is_date and self._mostly(_LEADS_WITH_NUMBER)

    @property
    def is_rank(self) -> bool:
        return bool(self.terms & {"rank", "place", "posit", "pos", "seed"}) and self.is_numeric

    @property
    def is_amount(self) -> bool:
        return bool(self.terms & {"amount", "total", "sum", "valu"}) and self.is_numeric

    def counts(self, asked: list[str]) -> bool:
        """Whether "how many ..." means this column's sum. "Goals" is summed; "Route" numbers the routes."""
        name = re.sub(r"\s*\(.*", "", self.name)
        return set(terms(name)[-1:]) <= set(asked) and (
            name.lower().endswith(("s", "count", "staff", "population")) or not self.is_key
        )

    @cached_property
    def is_key(self) -> bool:
        return len(set(self._filled)) == len(self.cells)

    @cached_property
    def values(self) -> list[Decimal | None]:
        if self.is_date:
            return [self._date(cell) for cell in self.cells]
        self._refuse_mixed_units()
        return [self._number(cell) if _LEADS_WITH_NUMBER.match(cell) else None for cell in self.cells]

    def _refuse_mixed_units(self) -> None:
        found = (_UNIT.search(cell) for cell in set(self._filled) if _LEADS_WITH_NUMBER.match(cell))
        spellings = {unit[0].strip().lower().removesuffix("s") for unit in found if unit}
        units = {_CURRENCIES.get(spelling, spelling) for spelling in spellings}
        if len(units) > 1:
            raise AmbiguousValue(
                f"The column {self.name} mixes units: {', '.join(sorted(units))}. Convert them to one."
            )

    @cached_property
    def _has_decimal_comma(self) -> bool:
        if any(re.search(r"\d,(?:\d\d?|\d{4,})(?![\d,])|\d\.\d{3}[.,]\d", cell) for cell in self._filled):
            return True
        dotted = [cell for cell in self._filled if re.search(r"\d\.\d", cell)]
        if dotted and all(re.match(r"\D*[1-9]\d{0,2}\.\d{3}(?!\d)", cell) for cell in dotted):
            raise AmbiguousValue(
                f"The numbers in the column {self.name} could have a decimal point or a thousands separator. "
                "Save them without separators or with another number of decimals."
            )
        return False

    def _number(self, cell: str) -> Decimal | None:
        if clock := _CLOCK.match(cell):
            return sum((Decimal(part) * 60**place for place, part in enumerate(clock[0].split(":")[::-1])), Decimal())
        if re.fullmatch(r"-?\d(?:[.,]\d+)?[eE][+-]?\d\d?", cell):
            return Decimal(cell.replace(",", "."))
        cell = re.sub(r"(?<=\d)[ '’](?=\d{3}\b)", "", cell)
        if self._has_decimal_comma:
            cell = cell.replace(".", "").replace(",", ".")
        digits = re.search(r"\d.*", cell)
        found = numbers(digits[0]) if digits else []
        is_negative = re.match(r"[^\w]*[-−]|\(\D*[\d.,]+\)$", cell)
        return None if not found else -found[0] if is_negative else found[0]

    @cached_property
    def _is_day_first(self) -> bool:
        parts = [(int(m[1]), int(m[2])) for cell in self._filled if (m := _SLASHED_DATE.match(cell))]
        if all(max(pair) <= 12 for pair in parts):
            raise AmbiguousValue(f"The dates in the column {self.name} could be day or month first. Write YYYY-MM-DD.")
        return any(first > 12 for first, _ in parts)

    def _date(self, cell: str) -> Decimal | None:
        if slashed := _SLASHED_DATE.match(cell):
            first, second, year = map(int, slashed.groups())
            year += 0 if year > 99 else 2000 if year < 69 else 1900
            return day_number((year, second, first) if self._is_day_first else (year, first, second))
        parts = first_date(cell)
        return day_number(parts) if parts else None


class Sheet:
    def __init__(self, stored: StoredTable, title: str) -> None:
        self.title = title
        names = [name or f"column {place}" for place, name in enumerate(stored["columns"], 1)]
        self.columns = [Column(name, [row[place] for row in stored["rows"]]) for place, name in enumerate(names)]
        self.header_terms = {term for column in self.columns for term in column.terms}
        # A row of totals would be counted twice, and a row of units under the header is no record.
        labelled = {
            n: any(map(_TOTAL.fullmatch, row[:2]))
            for n, row in enumerate(stored["rows"])
            if any(_TOTAL.fullmatch(cell) or _MAYBE_A_TOTAL.fullmatch(cell) for cell in row[:2])
        }
        totals = labelled.keys() if all(labelled.values()) else self._totals(labelled)
        self.rows = [n for n in range(len(stored["rows"])) if n not in totals]
        first = stored["rows"][0]
        if not first[0] and not any(character.isdigit() for cell in first for character in cell):
            self.rows = self.rows[any(column.is_numeric for column in self.columns) :]

    def _totals(self, labelled: dict[int, bool]) -> set[int]:
        """ "Total North" adds up the rows above it, or all, or leaves the other texts empty. "Total Wine" is a firm."""
        texts = [column for column in self.columns if not column.is_numeric]
        totals = {n for n, is_sure in labelled.items() if is_sure}
        totals |= {n for n in labelled if len(texts) > 1 and sum(bool(column.cells[n]) for column in texts) == 1}
        for column in (column for column in self.columns if column.is_numeric):
            with suppress(AmbiguousValue):
                totals |= _adding_up(column.values, labelled)
        return totals


def _adding_up(values: list[Decimal | None], labelled: Container[int]) -> set[int]:
    """To within rounding. A match with one row may be chance, so it counts only beside a surer one."""
    matches: dict[int, bool] = {}
    group: list[Decimal] = []
    whole = sum(value for n, value in enumerate(values) if value and n not in labelled)
    for n, value in enumerate(values):
        if value and n in labelled:
            is_whole, is_group = (abs(total - value) <= abs(value) / 100 for total in (whole, sum(group)))
            if is_whole or is_group:
                matches[n] = is_whole or len(group) > 1
            group = []
        elif value:
            group.append(value)
    return set(matches) if any(matches.values()) else set()
