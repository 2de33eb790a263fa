"""Turns the script that a model writes into a function whose value is the result."""

import ast
import keyword
import re
from typing import Any

from nightdesk.agents.data import described
from nightdesk.agents.host import as_value
from nightdesk_memory.text import STOP_WORDS

MODULES = ("math", "statistics", "decimal", "json", "csv", "re", "datetime", "collections", "itertools")
_WORK = (ast.BinOp, ast.Call, ast.Compare, ast.Subscript, ast.For, ast.While, ast.AugAssign, ast.UnaryOp, ast.BoolOp)


class Opening:
    """The first lines of a script, which load what the task is about. The model sees them with values filled in."""

    def __init__(self) -> None:
        self.shown: list[str] = []
        self.real: list[str] = []
        self.names: set[str] = set()
        self.rows: list[Any] = []  # the items of the data

    def add_fact(self, question: str, answer: str) -> None:
        words = [word for word in re.findall(r"[a-z\d]+", question.lower()) if word not in STOP_WORDS]
        name = self._new_name("_".join(words[:4]))
        self.shown.append(f"{name} = {as_value(answer)!r}  # {question}")
        self.real.append(f"{name} = look_up({question!r})")

    def add_data(self, source: str, data: object, task: str) -> None:
        """`source` is a file's name or an address."""
        name = self._new_name("items" if isinstance(data, list) else "data")
        self.rows += [row for row in data if isinstance(row, dict | list)] if isinstance(data, list) else []
        self.real.append(f"{name} = load({source!r})")
        self.shown.append(f"{self.real[-1]}\n# {described(name, data, task)}")

    def _new_name(self, wanted: str) -> str:
        name = wanted if wanted.isidentifier() and not keyword.iskeyword(wanted) else f"value_{wanted}"
        while name in self.names:
            name += "_2"
        self.names.add(name)
        return name


def as_function(opening: Opening, script: str) -> str:
    """Raises SyntaxError, also for a script that computes nothing: a model's own figure is no result."""
    body = [node for node in ast.parse(script).body if not _overwrites(node, opening.names)]
    body = [inner for node in body for inner in (node.body if _is_main_guard(node) else [node])]  # type: ignore[attr-defined]
    if body and isinstance(body[-1], ast.FunctionDef):
        raise SyntaxError(f"{body[-1].name} is never called. Call it, and print the result.")
    _return_last(body)
    work = [
        node for statement in body for node in ast.walk(statement) if isinstance(node, _WORK) and not _is_print(node)
    ]
    uses_input = any(
        isinstance(node, ast.Name) and node.id in opening.names for statement in body for node in ast.walk(statement)
    )
    if not work and not uses_input:
        raise SyntaxError("The script computes nothing. Work the result out in code.")
    for call in (node for statement in body for node in ast.walk(statement) if isinstance(node, ast.Call)):
        if ast.unparse(call.func) == "next" and call.args and isinstance(call.args[0], ast.GeneratorExp):
            # In Monty a generator expression is a list.
            call.args[0] = ast.Call(ast.Name("iter", ast.Load()), [call.args[0]], [])
    body = [*ast.parse("".join(f"import {module}\n" for module in _forgotten_imports(body))).body, *body]
    function = ast.parse("def run():\n    pass")
    function.body[0].body = [*ast.parse("\n".join(opening.real)).body, *body]  # type: ignore[attr-defined]
    return ast.unparse(ast.fix_missing_locations(function))


def _forgotten_imports(body: list[ast.stmt]) -> list[str]:
    nodes = [node for statement in body for node in ast.walk(statement)]
    bound = {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    bound |= {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    used = {ast.unparse(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    return [module for module in MODULES if module in used - bound]


def _return_last(body: list[ast.stmt]) -> None:
    last = body[-1] if body else None
    if isinstance(last, ast.Expr) and isinstance(last.value, ast.Call) and _is_print(last.value):
        if value := _printed_value(last.value):
            body[-1] = ast.Return(value)
    elif isinstance(last, ast.Expr):
        body[-1] = ast.Return(last.value)
    elif isinstance(last, ast.Assign) and isinstance(last.targets[0], ast.Name):
        body.append(ast.Return(ast.Name(last.targets[0].id, ast.Load())))
    elif isinstance(last, ast.With | ast.If):
        _return_last(last.body)
        _return_last(getattr(last, "orelse", []))


def _printed_value(call: ast.Call) -> ast.expr | None:
    """The one value in `print("Total:", total)` or `print(f"Total: {total}")`. With several, the line counts."""
    parts = [
        part
        for argument in call.args
        for part in (argument.values if isinstance(argument, ast.JoinedStr) else [argument])
    ]
    values = [part for part in parts if not isinstance(part, ast.Constant)] or parts[:1]
    if len(values) != 1:
        return None
    if isinstance(value := values[0], ast.FormattedValue):
        return ast.JoinedStr([value]) if value.format_spec else value.value
    return value


def _is_print(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "print"


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)


def _overwrites(node: ast.stmt, names: set[str]) -> bool:
    """Small models like to type the data in again, from the few lines that they have seen."""
    if not (isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name) and node.targets[0].id in names):
        return False
    return all(part.id == "load" for part in ast.walk(node.value) if isinstance(part, ast.Name))
