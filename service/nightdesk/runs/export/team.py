"""What a team has to show beside its cited sentences."""

from collections.abc import Iterator

from nightdesk.runs.export.blocks import Block, Code, Heading, Paragraph, Span
from nightdesk.runs.export.task import value_blocks
from nightdesk.teams.state import TeamState

ENDINGS = {
    "done": "its tasks were done",
    "condition": "an agent said the closing words",
    "settled": "nobody had anything new to say",
    "turns": "it reached its limit of turns",
    "time": "its time ran out",
    "tokens": "it reached its limit of tokens",
    "model_calls": "it reached its limit of model calls",
}


def team_blocks(state: TeamState) -> Iterator[Block]:
    for work in state.last_results:
        if work.is_unchecked and work.value is not None:
            yield Heading(f"Unchecked text by {work.agent}", 2)
        if work.is_unchecked and isinstance(work.value, str):
            yield from (Paragraph([Span(line)]) for line in work.value.splitlines() if line.strip())
        elif work.value is not None:
            yield from value_blocks(work.value)
        else:
            yield from (Paragraph([Span(f"{claim.text} (calculated)")]) for claim in work.claims if not claim.citations)
        if work.code:
            yield Heading("Computed by this code", 2)
            yield Code(work.code)


def ending(state: TeamState) -> Iterator[Block]:
    if state.ended and state.turns:
        turns = f"{len(state.turns)} turn{'s' * (len(state.turns) > 1)}"
        yield Paragraph([Span(f"The team stopped after {turns}, because {ENDINGS[state.ended]}.", "italic")])
