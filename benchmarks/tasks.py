"""Tasks with checkable results, for our task loop and for smolagents' CodeAgent on the same model."""

import html
import math
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from benchmarks.baselines import Baselines
from benchmarks.local_web import LocalWeb
from benchmarks.serving import timed_run
from nightdesk.cli.client import Service
from nightdesk.cli.scoring import Case, Figure, Mark, figure
from nightdesk.research.values import numbers
from nightdesk.sources.formats import read_file, suffix_of

WRITTEN = tomllib.loads((Path(__file__).with_name("questions") / "tasks.toml").read_text())
CASES = [Case(question=task, answers=[answer]) for task, answer in WRITTEN["tasks"]]
EXAMPLES = Path(__file__).parents[1] / "examples"
FILES = WRITTEN["files"] | {name: (EXAMPLES / name).read_text() for name in ("handbook.md", "models.csv")}
WITH_NEW_INPUTS = [
    Case(question=task, answers=[answer])
    for task, answer in [
        ("What is 12.5% of 880?", "110"),
        ("Find the sum of all prime numbers below 50.", "328"),
        ("What is the median of 5, 90, 33, 12, 70?", "33"),
        ("In access.log, how many requests had the status 200?", "3"),
        ("How much would 3 Skiff bicycles cost?", "7200"),
        ("What is the price of the Tug after a 10% discount?", "4680"),
    ]
]


def is_solved(mark: Mark) -> bool:
    """The expected figures are the last that the answer gives; a word need only be in it."""
    wanted, given = numbers(mark.case.answers[0]), numbers(mark.answer or "")
    if not wanted:
        return mark.case.answers[0] in (mark.answer or "")[:80]
    last = given[-len(wanted) :]
    return len(last) == len(wanted) and all(
        math.isclose(a, b, abs_tol=0.006) for a, b in zip(last, wanted, strict=True)
    )


def _figures(marks: list[Mark]) -> dict[str, Figure]:
    return {
        "solved": figure([is_solved(mark) for mark in marks]),
        "wrong result given": figure([mark.answer is not None and not is_solved(mark) for mark in marks]),
        "seconds": figure([mark.seconds for mark in marks]),
        "tokens": figure([mark.tokens for mark in marks]),
    }


def do(service: Service, case: Case) -> Mark:
    run, seconds = timed_run(service, kind="task", input=case.question, collections=["_tasks"], web=False)
    print(f"nightdesk, {seconds:.0f} s: {case.question} {run['answer']!r}", flush=True)
    return Mark(case, run["answer"], seconds, run["usage"]["prompt_tokens"] + run["usage"]["completion_tokens"])


def ours(service: Service) -> Iterator[tuple[str, dict[str, Figure]]]:
    service.call(
        "POST", "/collections/_tasks/documents?wait=60", json=[{"name": n, "text": t} for n, t in FILES.items()]
    )
    yield "nightdesk", _figures([do(service, case) for case in CASES])
    yield "Six of them again, with new inputs", _figures([do(service, case) for case in WITH_NEW_INPUTS])
    later = [{"name": name, "text": text} for name, text in WRITTEN["later_files"].items()]
    service.call("POST", "/collections/_tasks/documents?wait=60", json=later)
    yield "Never tuned on", _figures([do(service, Case(question=task, answers=[a])) for task, a in WRITTEN["later"]])
    code = "def run(n: int):\n    return 2 * n\n"
    files = {"SKILL.md": "---\nname: double\ndescription: Doubles a number.\n---\n", "scripts/run.py": code}
    service.call("PUT", "/skills/double", json={"files": files})
    calls = [timed_run(service, kind="skill", name="double", input={"n": n})[1] for n in range(20)]
    yield "A skill called by name", {"ms from request to result": figure([1000 * seconds for seconds in calls])}


def peer(baselines: Baselines, web: LocalWeb, scratch: Path) -> dict[str, Figure]:
    """It can read each file by name, and search the same documents, a paragraph or row to a result."""
    (folder := scratch / "task-files").mkdir()
    pages = {}
    for name, text in FILES.items():
        (folder / name).write_text(text)
        if re.search(r"\.md$|models", name):
            content = read_file(text.encode(), suffix_of(name))
            pages |= {
                f"/{name}-{cut.start}": f"<p>{html.escape(content.text[cut.start : cut.end])}" for cut in content.cuts
            }
    web.load(pages)
    return _figures(baselines.peer(CASES, web.url, scratch, folder))
