"""Keeps the latest figures in results.json, and writes them into the manual as tables and one chart."""

import json
import re
from pathlib import Path

from nightdesk.cli.scoring import Figure

RESULTS = Path(__file__).with_name("results.json")
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
RIVALS = ["nightdesk", "plain RAG", "smolagents"]


def publish(suite: str, name: str, figures: dict[str, Figure], resident_bytes: int) -> None:
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    rounded = {measure: [round(value, 3) for value in figure] for measure, figure in figures.items()}
    results.setdefault(suite, {"rows": {}})["rows"][name] = rounded
    results[suite]["resident_mb"] = resident_bytes // 2**20
    RESULTS.write_text(re.sub(r"\[[^\]]*\]", lambda row: "".join(row[0].split()), json.dumps(results, indent=1)) + "\n")
    marked = re.compile(rf"(<!-- {suite} -->\n).*?(<!-- end -->)", re.DOTALL)
    PAGE.write_text(marked.sub(lambda part: part[1] + _table(results[suite]) + part[2], PAGE.read_text()))
    if name == f"HotpotQA sample, {RIVALS[-1]}":
        _chart(results[suite]["rows"])


def _table(suite: dict) -> str:
    rows = suite["rows"]
    measures = list(dict.fromkeys(measure for figures in rows.values() for measure in figures))
    cells = [[m, *(str(Figure(*figures[m])) if m in figures else "" for figures in rows.values())] for m in measures]
    table = "".join(f"| {' | '.join(row)} |\n" for row in [["", *rows], ["---"] * (len(rows) + 1), *cells])
    return f"{table}\nThe service then held {suite['resident_mb']:,} MB, beside Ollama.\n"


def _chart(rows: dict) -> None:
    from matplotlib.figure import Figure as Canvas

    canvas = Canvas(figsize=(8, 2.3), layout="constrained")
    titles = {"F1": "Answer F1 (higher is better)", "seconds": "Seconds a question (lower is better)"}
    for axes, (measure, title) in zip(canvas.subplots(1, 2), titles.items(), strict=True):
        figures = [Figure(*rows[f"HotpotQA sample, {rival}"][measure]) for rival in RIVALS]
        errors = [[f.mean - f.low for f in figures], [f.high - f.mean for f in figures]]
        labels = [f"{rival} (n={figure.n})" for rival, figure in zip(RIVALS, figures, strict=True)]
        bars = axes.barh(labels, [f.mean for f in figures], xerr=errors, color=["#2b6cb0", "#a0aec0", "#a0aec0"])
        axes.bar_label(bars, fmt="%.2f" if measure == "F1" else "%.1f", padding=4)
        axes.set_title(title, fontsize=10)
        axes.invert_yaxis()
        axes.margins(x=0.2)
        axes.spines[["top", "right"]].set_visible(False)
    canvas.savefig(PAGE.with_suffix(".png"), dpi=110)
