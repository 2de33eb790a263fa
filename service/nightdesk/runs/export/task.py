"""What a task or a skill has to show."""

from collections.abc import Iterator
from typing import Any

from nightdesk.agents.data import spelt
from nightdesk.runs.export.blocks import Block, Bullets, Code, Heading, Paragraph, Span, Table
from nightdesk.runs.records import Progress

MOST_ROWS = 200
LONGEST_ANSWER = 500


def short_form(output: Any) -> str | None:
    parts = list(output.values()) if isinstance(output, dict) else output if isinstance(output, list) else [output]
    text = ", ".join(map(spelt, parts))
    return text if len(text) <= LONGEST_ANSWER and not any(isinstance(part, dict | list) for part in parts) else None


def result_blocks(progress: Progress) -> Iterator[Block]:
    output, task = progress.output, progress.task
    if not task.has_result:
        yield from (
            Paragraph([Span(step.result)]) for step in task.steps[-1:] if not progress.error and step.tool != "skill"
        )
    else:
        yield from value_blocks(output)
    if progress.files:
        yield Paragraph([Span(f"Files: {', '.join(progress.files)}")])
    if task.code:
        yield Heading("Computed by this code", 2)
        yield Code(task.code)


def value_blocks(output: Any) -> Iterator[Block]:
    if isinstance(output, list) and output and all(isinstance(row, dict) for row in output):
        rows: list[Any] = output[:MOST_ROWS]
        columns = list(dict.fromkeys(column for row in rows for column in row))
        yield Table(columns, [[[Span(spelt(row.get(column, "")))] for column in columns] for row in rows])
    elif isinstance(output, dict):
        yield Bullets([[Span(f"{name} "), Span(spelt(value), "bold")] for name, value in output.items()])
    elif "\n" in (text := short_form(output) or spelt(output)) or len(text) > LONGEST_ANSWER:
        yield Code(text)
    elif text:
        yield Paragraph([Span(text, "bold")])
