"""Makes a skill of code that solved one task, by turning the task's own values into parameters.

A value becomes one only where it is plain which constants stand for it. Any other stays part of the skill's request, so
the skill is not used for a task in which it differs.
"""

import ast
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from string import Template
from typing import Any

from nightdesk.agents.context import URL
from nightdesk.research.english import proper_names
from nightdesk_memory.text import STOP_WORDS
from nightdesk_skills.skill import EXAMPLES, SCRIPT, Example, Skill

_NUMBER = r"-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_SPELLINGS = {
    "url": URL.pattern,
    "text": r'(?<=["“])[^"“”]+(?=["”])',
    "date": r"\d{4}-\d\d-\d\d",
    "file": r"\b[\w-]+\.[a-z]{2,5}\b",
    "numbers": rf"{_NUMBER}(?:, {_NUMBER}){{2,}}(?:,? and {_NUMBER})?",
    "number": rf"(?<![\w.]){_NUMBER}(?![\w])",
    "name": r"[A-Z][\w&'-]*(?: [A-Z][\w&'-]*)*",
}
_TYPES = {"number": "int | float", "numbers": "list"}
_EVERYDAY = {0, 1, 2, 100}  # these turn up in code for reasons of their own
_UNRELATED = _EVERYDAY | {-1, 0.5, 3, 5, 7, 9, 10, 12, 24, 32, 60, 365, 1000, 3600}
_DERIVED: dict[str, Callable[[float], float]] = {
    "{}": lambda n: n,
    "({} / 100)": lambda n: n / 100,
    "({} + 1)": lambda n: n + 1,
}
_DERIVED |= {"(1 + {} / 100)": lambda n: 1 + n / 100, "(1 - {} / 100)": lambda n: 1 - n / 100}


@dataclass
class Literal:
    name: str
    kind: str
    start: int
    end: int
    value: Any


def skill_from_code(name: str | None, task: str, code: str, example: Example) -> Skill:
    tree, lifted = ast.parse(code), []
    literals = _literals(task)
    is_explained = _explains_all_numbers(tree, literals)
    for literal in literals:
        if (is_explained or not literal.kind.startswith("number")) and _lift(tree, literal, literals):
            lifted.append(literal)
    signature = ", ".join(f"{literal.name}: {_TYPES.get(literal.kind, 'str')}" for literal in lifted)
    script = ast.unparse(ast.fix_missing_locations(tree)).replace("def run():", f"def run({signature}):", 1)
    request = request_with(task, {literal.name: (literal.start, literal.end) for literal in lifted})
    example.inputs = {literal.name: literal.value for literal in lifted}
    files = {SCRIPT: f"{script}\n", EXAMPLES: json.dumps([example.model_dump(exclude_defaults=True)], indent=1)}
    return Skill.compose(name or name_for(request), described(request), {"nightdesk-request": request}, files)


def request_with(text: str, places: dict[str, tuple[int, int]]) -> str:
    parts, position = [], 0
    for name, (start, end) in sorted(places.items(), key=lambda place: place[1]):
        parts += [text[position:start].replace("$", "$$"), f"${{{name}}}"]
        position = end
    return "".join(parts) + text[position:].replace("$", "$$")


def described(request: str) -> str:
    return Template(request).safe_substitute({name: f"<{name}>" for name in Template(request).get_identifiers()})


def name_for(request: str) -> str:
    words = [
        word for word in re.findall(r"[a-z]+", re.sub(r"\$\{\w+\}", "", request).lower()) if word not in STOP_WORDS
    ]
    return "-".join(words[:5])[:56].strip("-") or "task"


def inputs_in(text: str, skill: Skill) -> dict[str, Any] | None:
    """If the text is the skill's request with other values."""
    pattern, seen = "", set()
    for fixed, name in re.findall(r"((?:\$\$|(?!\$\{).)*)(?:\$\{(\w+)\})?", skill.request.rstrip("?. "), re.DOTALL):
        pattern += "(?i:" + r"\s+".join(map(re.escape, re.split(r"\s+", fixed.replace("$$", "$")))) + ")"
        if name:
            spelling = _SPELLINGS.get(name.rstrip("_0123456789"), r"[^\n]{1,200}?")
            pattern += f"(?P={name})" if name in seen else f"(?P<{name}>{spelling})"
            seen.add(name)
    is_specific = len(re.findall(r"[A-Za-z]{2,}", re.sub(r"\$\{\w+\}", "", skill.request))) > (0 if skill.code else 2)
    found = re.fullmatch(pattern, text.strip().rstrip("?. ")) if is_specific and len(text) < 2000 else None
    return found and {name: _value(name.rstrip("_0123456789"), spelt) for name, spelt in found.groupdict().items()}


def with_values_of(text: str, skill: Skill) -> dict[str, Any] | None:
    """The text's own values in order, if they are as many and of the same sorts as the skill's inputs."""
    kinds = [name.rstrip("_0123456789") for name in skill.parameters]
    literals = [literal for literal in _literals(text) if literal.kind in kinds]
    if not kinds or [literal.kind for literal in literals] != kinds:
        return None
    return {name: literal.value for name, literal in zip(skill.parameters, literals, strict=True)}


def unused_numbers(task: str, nodes: list[ast.AST]) -> list[str]:
    constants: list[Any] = [node.value for node in nodes if isinstance(node, ast.Constant)]
    constants += [-value for value in constants if type(value) in (int, float)]  # to Python, a sign is an operator
    return [
        task[literal.start : literal.end]
        for literal in _literals(task)
        if literal.kind == "number"
        and not any(_form(c, literal) or (isinstance(c, str) and str(literal.value) in c) for c in constants)
    ]


def _value(kind: str, spelt: str) -> Any:
    if kind == "numbers":
        return [_value("number", number) for number in re.findall(_NUMBER, spelt)]
    return (float if "." in spelt else int)(spelt.replace(",", "")) if kind == "number" else spelt


def _literals(task: str) -> list[Literal]:
    found: list[Literal] = []
    named = proper_names(task)
    for kind, spelling in _SPELLINGS.items():
        for match in re.finditer("|".join(map(re.escape, named)) or "(?!)" if kind == "name" else spelling, task):
            if not any(other.start < match.end() and match.start() < other.end for other in found):
                count = sum(other.kind == kind for other in found)
                found.append(Literal(kind + f"_{count + 1}" * bool(count), kind, *match.span(), _value(kind, match[0])))
    return sorted(found, key=lambda literal: literal.start)


def _constants(tree: ast.AST) -> list[ast.Constant]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Constant)]


def _form(constant: Any, literal: Literal) -> str | None:
    """How a constant follows from a number in the task."""
    if literal.kind != "number" or type(constant) not in (int, float):
        return None
    return next((form for form, derive in _DERIVED.items() if abs(derive(literal.value) - constant) < 1e-12), None)


def _explains_all_numbers(tree: ast.AST, literals: list[Literal]) -> bool:
    """A constant from nowhere may be something that the model worked out from the task's values."""
    listed = {value for literal in literals if literal.kind == "numbers" for value in literal.value}
    near = {literal.value + step for literal in literals if literal.kind == "number" for step in (-1, 0, 1)}
    indexes = [node.slice for node in ast.walk(tree) if isinstance(node, ast.Subscript)]
    return all(
        node.value in _UNRELATED | listed
        or (node in indexes and node.value not in near)  # a column's place
        or any(_form(node.value, literal) for literal in literals)
        for node in _constants(tree)
        if type(node.value) in (int, float)
    )


def _lift(tree: ast.AST, literal: Literal, literals: list[Literal]) -> bool:
    others = [other for other in literals if other is not literal]
    replacements: dict[ast.AST, str] = {}
    if literal.kind == "numbers":
        lists = [node for node in ast.walk(tree) if isinstance(node, ast.List)]
        replacements = {node: literal.name for node in lists if ast.unparse(node) == str(literal.value)}
    elif literal.kind == "number":
        forms = {node: form for node in _constants(tree) if (form := _form(node.value, literal))}
        is_shared = any(_form(node.value, other) for node in forms for other in others)
        is_unclear = any(node.value in _UNRELATED for node in forms) and (len(forms) > 1 or "{}" not in forms.values())
        in_text = any(str(literal.value) in node.value for node in _constants(tree) if isinstance(node.value, str))
        if not (is_shared or is_unclear or in_text):
            replacements = {node: form.format(literal.name) for node, form in forms.items()}
    if not replacements and literal.kind != "numbers" and not any(other.value == literal.value for other in others):
        replacements = _in_strings(tree, literal)
    for parent in ast.walk(tree):
        for field, old in ast.iter_fields(parent):
            new = [
                _parsed(replacements[n]) if isinstance(n, ast.AST) and n in replacements else n
                for n in (old if isinstance(old, list) else [old])
            ]
            setattr(parent, field, new if isinstance(old, list) else new[0])
    return bool(replacements)


def _in_strings(tree: ast.AST, literal: Literal) -> dict[ast.AST, str]:
    if literal.kind == "number" and any(_form(node.value, literal) for node in _constants(tree)):
        return {}
    formatted = {id(part) for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in node.values}
    word, name = (
        rf"(?<![\w.]){re.escape(str(literal.value))}(?!\w)",
        f"str({literal.name})" if literal.kind == "number" else literal.name,
    )
    holders = [node for node in _constants(tree) if isinstance(node.value, str) and re.search(word, node.value)]
    if any(id(node) in formatted for node in holders):
        return {}
    pieces = {node: [repr(piece) for piece in re.split(word, str(node.value))] for node in holders}
    return {
        node: f" + {name} + ".join(parts).removeprefix("'' + ").removesuffix(" + ''") for node, parts in pieces.items()
    }


def _parsed(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body
