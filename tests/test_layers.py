"""Imports run one way: doors, runs, research, sources and models, then memory and skills."""

import ast

from conftest import ROOT

LAYERS = [
    ["nightdesk.cli"],
    ["nightdesk.ui", "nightdesk.bundle"],
    ["nightdesk.api"],
    ["nightdesk.desk"],
    ["nightdesk.overnight"],
    ["nightdesk.runs"],
    ["nightdesk.teams"],
    ["nightdesk.agents"],
    ["nightdesk.recall"],
    ["nightdesk.library"],
    ["nightdesk.research"],
    ["nightdesk.sources", "nightdesk.models"],
    ["nightdesk.access"],
    ["nightdesk"],
    ["nightdesk_memory", "nightdesk_skills"],
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def part_of(module):
    return max((part for part in DEPTH if f"{module}.".startswith(f"{part}.")), key=len, default=None)


def test_imports_run_one_way():
    edges = set()
    for folder in ("memory", "skills", "service"):
        for path in (ROOT / folder).rglob("*.py"):
            own = part_of(".".join(path.relative_to(ROOT / folder).with_suffix("").parts))
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    assert not getattr(node, "level", 0), f"relative import in {path}"
                    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                    edges |= {(own, part_of(prefix + alias.name)) for alias in node.names}
    assert ("nightdesk.runs", "nightdesk.research") in edges
    assert [(a, b) for a, b in edges if b and a != b and DEPTH[b] <= DEPTH[a]] == []
