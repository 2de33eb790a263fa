"""The numbers that have moved over a schedule's runs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from nightdesk.research.values import numbers
from nightdesk.runs.entry import Entry

MOST_PLOTS = 4
WIDTH, HEIGHT = 300, 60


@dataclass
class Plot:
    label: str
    values: dict[datetime, float]

    @property
    def points(self) -> list[tuple[float, float, str]]:
        """One for each run, evenly spaced, each with its value."""
        low, high, steps = min(self.values.values()), max(self.values.values()), len(self.values) - 1
        return [
            (round(WIDTH * place / steps, 1), round(HEIGHT * (high - value) / (high - low), 1), f"{value:,.12g}")
            for place, value in enumerate(self.values.values())
        ]


def moving_numbers(entries: Sequence[Entry]) -> list[Plot]:
    """Oldest first. The answer, if it is one number, and each statement of which one number has changed."""
    answers = {entry.created: float(found[0]) for entry in entries if len(found := numbers(entry.answer or "")) == 1}
    if len(set(answers.values())) > 1:
        return [Plot("The answer", answers)]
    plots: dict[tuple[str, str, int], Plot] = {}
    for earlier, entry in pairwise(entries):
        for plot in plots.values():
            plot.values[entry.created] = plot.values[earlier.created]
        for change in (change for change in entry.progress.changes if change.kind == "changed"):
            before, after = numbers(change.before or ""), numbers(change.after or "")
            moved = [place for place, (old, new) in enumerate(zip(before, after, strict=False)) if old != new]
            if len(before) == len(after) and len(moved) == 1:
                statement = (change.source, re.sub(r"[\d.,]+", "", change.after or ""), moved[0])
                plot = plots.setdefault(statement, Plot("", {earlier.created: float(before[moved[0]])}))
                plot.label, plot.values[entry.created] = change.after or "", float(after[moved[0]])
    return [plot for plot in plots.values() if len(set(plot.values.values())) > 1][:MOST_PLOTS]
