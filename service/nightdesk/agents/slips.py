"""Signs that a script ran well and answered another question."""

import ast
import re
from typing import Any

from nightdesk.agents.lifting import unused_numbers
from nightdesk.agents.script import Opening
from nightdesk_memory.text import STOP_WORDS, words

_ASKS_FOR_A_FIGURE = re.compile(r"(?i)(?:^|, )(?:how (?:many|much)|what (?:is|was) the \w+est)\b")
_IS_NO_PLAIN_FILTER = re.compile(
    r"(?i)%|n't\b|\b(?:not|no|except|but|without|other|than|share|percent\w*|ratio"
    r"|fraction|excluding|besides|apart|before|after)\b"
)
_ASKS_FOR_A_ROW = re.compile(r"(?i)\b(?:and|row|record|line|entry|item|details?|each|all)\b")


def left_out(task: str, code: str, opening: Opening) -> list[str]:
    """The task's figures, and the values looked up for it, that the code never uses."""
    nodes = list(ast.walk(ast.parse(code)))
    used = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    return [
        *unused_numbers(task, nodes),
        *sorted(opening.names - used - ({"items", "data"} if "open(" in code else set())),
    ]


def invented_conditions(task: str, code: str, opening: Opening) -> list[str]:
    """Values of the sample item that the code filters on, though the task never mentions them."""
    tests = [
        node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Compare) and type(node.ops[0]) is ast.Eq
    ]
    values = [side.value for test in tests for side in test.comparators if isinstance(side, ast.Constant)]
    copied = [value for value in values if isinstance(value, str) and repr(value) in "".join(opening.shown)]
    return [repr(value) for value in copied if value[:4].casefold() not in task.casefold()]


def mended(task: str, code: str, opening: Opening) -> str:
    """Told of these slips, a small model repeats them or writes something worse."""
    return _cut_to_its_figure(task, _with_its_condition(task, _in_its_column(code, opening), opening))


def _in_its_column(code: str, opening: Opening) -> str:
    """A miscounted place: the code looks for a value in one column, and only another one has it."""

    def mend(test: re.Match[str]) -> str:
        places = {p for row in opening.rows for p, cell in _cells(row).items() if repr(cell) == test[2]}
        is_by_place = len(places) == 1 and isinstance(place := places.pop(), int)
        return f"item[{place}] == {test[2]}" if is_by_place and abs(place - int(test[1])) == 1 else test[0]

    return re.sub(r"\bitem\[(\d+)\] == (\d{3,}\b(?!\.)|'[^']+')", mend, code)


def _with_its_condition(task: str, code: str, opening: Opening) -> str:
    """If the task names a value that only some items have, and the code takes them all, it gets only those."""
    said = set(words(re.sub(r"\S+\.\w+", "", task))) - STOP_WORDS - set(words(code))
    for key in _cells(opening.rows[0]) if opening.rows and not re.search(r"\bif\b", code) else []:
        column = {cell for row in opening.rows if isinstance(cell := _cells(row).get(key), str)}
        named = [cell for cell in column if len(cell) > 2 and cell.casefold() in said]
        if named and len(column) > len(named):
            if len(named) > 1 or _IS_NO_PLAIN_FILTER.search(task):
                raise SyntaxError(f"The code does not use {named[0]!r}, which the task needs.")
            picking = f"\n    items = [item for item in items if item[{key!r}] == {named[0]!r}]"
            code = re.sub(r"(?m)^    items = load.*", r"\g<0>" + picking.replace("\\", r"\\"), code, count=1)
    return code


def _cut_to_its_figure(task: str, code: str) -> str:
    """For "What is the highest price?", `max(items, key=price)` is the item and not yet its price."""
    ending = re.search(r"return (?:max|min)\(\w+, key=lambda (\w+): \1(\[[^\]]+\])\)$", code)
    return code + ending[2] if ending and _asks_for_a_figure(task) else code


def wrong_shape(task: str, value: Any, opening: Opening) -> str:
    """A whole item where one figure is asked for, or a figure where a name is."""
    if _asks_for_a_figure(task) and value in opening.rows:
        return "That is a whole item. Keep the way of finding it, and print only the figure that the task asks for."
    key, cell = next(iter(_cells(opening.rows[0]).items()), (None, None)) if opening.rows else (None, None)
    asks_for_a_name = re.search(rf"(?i)(?:^|, )(?:who|which {re.escape(str(key))})\b", task)
    if asks_for_a_name and isinstance(value, int | float) and isinstance(cell, str):
        return f"That is a number. Find the whole item with key=lambda, and print its [{key!r}]."
    return ""


def _asks_for_a_figure(task: str) -> bool:
    return bool(_ASKS_FOR_A_FIGURE.search(task)) and not _ASKS_FOR_A_ROW.search(task)


def _cells(row: Any) -> dict[Any, Any]:
    return row if isinstance(row, dict) else dict(enumerate(row))
