"""Which rows a question is about, from the cell values that it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nightdesk.research.tables.columns import Column, Sheet
from nightdesk.research.tables.vocabulary import FILLER, OF_A_FIGURE
from nightdesk_memory.text import fold, terms, words

_YES, _NO = ("yes", "true", "y"), ("no", "false", "n")
_EXCLUDING = re.compile(
    r"\b(?P<word>non|other than|besides|except(?: for)?|excluding|apart from|neither"
    r"|not(?: \w+)?(?: in| from| by| an?)?|outside(?: of)?) (?:the )?"
    r"(?:(?:\w+ ){1,3}n?or (?:in |from |by )?(?:the |an? )?)?$"  # "not A or B" excludes both
)


@dataclass
class Filter:
    column: Column
    relation: str
    value: str
    rows: set[int]
    used: set[str]  # the question's words that it accounts for

    @property
    def names_a_value(self) -> bool:
        return self.relation in ("is", "has", "is in")

    @property
    def is_vague(self) -> bool:
        """Words that several values hold, as opposed to one value's short name."""
        is_partial = self.relation == "has" and not self.column.is_date
        return is_partial and len({self.column.cells[row] for row in self.rows}) > 1

    def __str__(self) -> str:
        return f"{self.column.name} {self.relation} {self.value}"


def find_filters(text: str, sheet: Sheet, reserved: set[str]) -> list[Filter]:
    """`reserved` are words that say what to do; they match a cell only as part of a longer value."""
    named = _named_values(words(fold(text)), sheet, reserved)
    return [*named, *_ticked(text, [c for c in sheet.columns if all(c != f.column for f in named)])]


def _ticked(text: str, columns: list[Column]) -> Iterator[Filter]:
    """A column of yes and no is a condition by its name: "how many are paid?"."""
    for column in columns:
        cells = [cell.lower() for cell in column.cells]
        if column.terms and column.terms <= set(terms(text)) and {*cells} - {""} and {*cells} <= {*_YES, *_NO, ""}:
            wanted = _NO if re.search(r"\b(?:no|not|without|never)\b|n't", text) else _YES
            rows = {row for row, cell in enumerate(cells) if cell in wanted}
            yield Filter(column, "is", wanted[0], rows, column.terms | {"no", "not", "without", "never"})


def _named_values(asked: list[str], sheet: Sheet, reserved: set[str]) -> list[Filter]:
    """Longest phrases first. A phrase counts if it is a whole cell, or a telling part of some."""
    headers, vague = sheet.header_terms, reserved.union(sheet.header_terms, FILLER, OF_A_FIGURE, terms(sheet.title))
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
        if not whole and (own <= vague or not (terms(asked[start]) and terms(asked[end - 1]))):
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
            if key in cell and (cell == key or not whole or column.is_date or _lists(column.cells[row], key))
        }
        free -= set(range(start, end))
        is_excluded = _EXCLUDING.search(" ".join(asked[:start]) + " ")
        own |= {*terms(is_excluded["word"]), "nor"} if is_excluded else set()
        value = column.cells[min(rows)] if whole else phrase
        relation = ("is not" if whole else "lacks") if is_excluded else ("is" if whole else "has")
        filters.append((start, Filter(column, relation, value, set(sheet.rows) - rows if is_excluded else rows, own)))
    return [found for _, found in sorted(filters, key=lambda pair: pair[0])]


def _lists(cell: str, key: str) -> bool:
    """Whether it is one of several values in the cell."""
    return any(_stems(part) == key.split() for part in re.split(r"[,;] ", cell))


def _stems(text: str) -> list[str]:
    return [(terms(word) or [word])[0] for word in words(fold(text))]


def matching_rows(filters: list[Filter], sheet: Sheet) -> list[int]:
    """Several values named for one column are alternatives; all else must hold together."""
    groups: dict[object, set[int]] = {}
    for place, found in enumerate(filters):
        is_same_cell = found.relation == "has" and not found.rows.isdisjoint(groups.get(found.column, ()))
        groups.setdefault(found.column if found.names_a_value and not is_same_cell else place, set()).update(found.rows)
    return sorted(set(sheet.rows).intersection(*groups.values()))
