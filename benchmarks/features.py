"""Each feature through REST, the command line and the pages, on inputs of three sizes."""

import random
from pathlib import Path

from benchmarks.interfaces import command, milliseconds
from benchmarks.serving import serving, timed_run
from nightdesk.cli.scoring import Figure, figure

SIZES = {"Small": 10, "Usual": 200, "Ten times": 2000}  # paragraphs; the table has ten rows for each
QUESTION, SUM = "When did the lighthouse on Varrow Head open?", "What is the total amount in the North?"
BRIEF = "Report on films, covering directors and awards"


def timings(home: Path, paragraphs: list[dict]) -> dict[str, Figure]:
    home.mkdir()
    text, table, flyer, batch = _inputs(home, paragraphs)
    taken: dict[str, float] = {}
    with serving(home, model="none", searxng_url="") as (service, _):

        def add(file: Path, collection: str) -> None:
            path = f"/collections/{collection}/documents?wait=900"
            service.call("POST", path, files={"files": (file.name, file.read_bytes())})

        def both(name: str, request: dict, *arguments: str) -> dict:
            runs = []
            taken[f"{name}, REST"] = milliseconds(
                lambda: runs.append(timed_run(service, memory=False, **request)[0]), 1
            )
            assert runs[0]["outcome"] == "answered", runs[0]["text"]
            taken[f"{name}, command"] = milliseconds(lambda: command(home, *arguments), 1)
            taken[f"{name}, its page"] = page(f"runs/{runs[0]['id']}")
            return runs[0]

        def page(path: str) -> float:
            return milliseconds(lambda: service.fetch("GET", f"{service.url}/{path}"), 3)

        taken["index a text, REST"] = milliseconds(lambda: add(text, "text"), 1)
        taken["index a text, command"] = milliseconds(lambda: command(home, "add", str(text), "--collection", "_b"), 1)
        taken["index a table, REST"] = milliseconds(lambda: add(table, "table"), 1)
        add(flyer, "_flyer")
        timed_run(service, kind="report", input="Report on music", collections=["text"])  # loads the dictionary
        for name, kind, asked, collection in [
            ("ask", "ask", QUESTION, "text"),
            ("sum a table", "ask", SUM, "table"),
            ("report", "report", BRIEF, "text"),
        ]:
            request = {"kind": kind, "input": asked, "collections": [collection]}
            run = both(name, request, kind, asked, "--collection", collection, "--no-memory")
        (checked,) = service.listing("/collections/_flyer/documents")
        request = {"kind": "check", "input": checked["id"], "collections": ["text"]}
        both("check a tenth of the text", request, "check", checked["id"], "--collection", "text")
        cited = run["claims"][0]["citations"][0]
        taken["a cited source, page"] = page("sources/{document}?start={start}&end={end}".format(**cited))
        exported = f"/runs/{run['id']}/export?format=pdf"
        taken["report as PDF, REST"] = milliseconds(lambda: service.fetch("GET", exported), 3)
        taken["report as PDF, command"] = milliseconds(lambda: command(home, "export", run["id"], f"{home}/r.pdf"), 3)
        timed_run(service, input=QUESTION)
        sent = batch.read_bytes()
        taken["batch of repeats, REST"] = milliseconds(
            lambda: service.call("POST", "/batches?wait=900", content=sent), 1
        )
        taken["batch of repeats, command"] = milliseconds(lambda: command(home, "batch", "run", str(batch)), 1)
    return {f"ms, {name}": figure([value]) for name, value in taken.items()}


def _inputs(folder: Path, paragraphs: list[dict]) -> list[Path]:
    count, dice = len(paragraphs), random.Random(1)
    sections = [f"## {row['title']}\n\n{row['text']}\n\n" for row in paragraphs]
    regions = ["North", "South", "East", "West"]
    rows = [f"Customer {n},{dice.choice(regions)},{dice.randint(1, 900)}\n" for n in range(10 * count)]
    files = {
        "text.md": "".join(sections) + "## Varrow Head\n\nThe lighthouse on Varrow Head opened in 1874.\n",
        "orders.csv": "Customer,Region,Amount\n" + "".join(rows),
        "flyer.md": "".join(sections[::10]),
        "batch.csv": "question\n" + f"{QUESTION}\n" * (count // 10),
    }
    for name, content in files.items():
        (folder / name).write_text(content)
    return [folder / name for name in files]
