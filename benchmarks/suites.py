"""The benchmarks. Of each public set, every second line is held out, and the rest is for tuning."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks import (
    air_gap,
    checker,
    features,
    interfaces,
    library,
    memory,
    million,
    overnight,
    reports,
    stress,
    tasks,
    teams,
    workers,
)
from benchmarks.baselines import Baselines
from benchmarks.local_web import LocalWeb
from benchmarks.scenario import Scenario
from nightdesk.cli.client import Service
from nightdesk.cli.evaluate import ask_case, load_documents, recall
from nightdesk.cli.research import mirror
from nightdesk.cli.scoring import Case, Figure, Mark, figure, read_cases, summarise
from nightdesk_memory.encoders import Encoders

Rows = Iterator[tuple[str, dict[str, Figure]]]
QUESTIONS = Path(__file__).with_name("questions")
MANUALS = {
    "postgresql": Path("/usr/share/doc/postgresql-doc-15/html"),
    "apache": Path("/usr/share/doc/apache2-doc/manual/en"),
    "git": Path("/usr/share/doc/git-doc"),
    "sqlite": Path("/usr/share/doc/sqlite3"),
}
LONGEST_TABLE = 2500  # characters; the baseline reads about 55 tokens a second


def lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def competitor_cases(data: Path) -> list[Case]:
    expected = json.loads((data / "competitor" / "expected.json").read_text())
    return [*map(Case.model_validate, expected["questions"]), *(Case(question=q) for q in expected["unanswerable"])]


@dataclass
class Bench:
    service: Service
    data: Path
    web: LocalWeb
    encoders: Encoders
    scratch: Path
    baseline_size: int

    @cached_property
    def baselines(self) -> Baselines:
        status = self.service.call("GET", "/status")
        return Baselines(status["ollama_url"], status["model"])

    def held_out(self, name: str) -> list[Case]:
        return read_cases(self.data / name / "questions.jsonl")[1::2]

    def hotpotqa(self) -> Rows:
        cases, rows = self.held_out("hotpotqa"), lines(self.data / "hotpotqa" / "corpus.jsonl")
        collection = load_documents(self.service, self.data / "hotpotqa")
        marks = [ask_case(self.service, case, [collection]) for case in cases]
        yield "HotpotQA, library", summarise(marks)
        self.web.load_corpus(rows)
        yield "HotpotQA, web", summarise([ask_case(self.service, case, []) for case in cases])
        sample = cases[: self.baseline_size]
        yield "HotpotQA sample, nightdesk", summarise(marks[: len(sample)])
        yield "HotpotQA sample, plain RAG", summarise(self.baselines.plain_rag(sample, rows, self.encoders.embedder))
        yield (
            "HotpotQA sample, smolagents",
            summarise(self.baselines.peer(sample[: len(sample) // 10], self.web.url, self.scratch)),
        )

    def retrieval(self) -> Rows:
        for name, title in {
            "musique": "MuSiQue",
            **{f"xquad-{code}": f"XQuAD {code}" for code in ("de", "es", "zh")},
        }.items():
            collection, cases = load_documents(self.service, self.data / name), self.held_out(name)
            found = [recall(self.service, case, [collection]) or 0.0 for case in cases[:: 1 + len(cases) // 75]]
            yield title, {"recall@5": figure(found)}

    def manuals(self) -> Rows:
        for title, manual, questions in [
            ("PostgreSQL manual (tuned on)", "postgresql", self.data / "postgresql-manual" / "questions.jsonl"),
            ("Apache httpd manual", "apache", QUESTIONS / "apache.jsonl"),
            ("Apache, more yes or no", "apache", QUESTIONS / "apache-yes-no.jsonl"),
        ]:
            collection = mirror(self.service, [MANUALS[manual]])
            yield title, summarise([ask_case(self.service, case, [collection]) for case in read_cases(questions)])

    def competitor(self) -> Rows:
        self.web.load(Scenario.from_folder(self.data / "competitor").nights[0])
        yield (
            "Competitor's web (tuned on)",
            summarise([ask_case(self.service, c, []) for c in competitor_cases(self.data)]),
        )

    def scenarios(self) -> dict[str, Scenario]:
        return {
            "Competitor (tuned on)": Scenario.from_folder(self.data / "competitor"),
            "Payroll (tuned on)": Scenario.named("payroll"),
            "Robots (lightly tuned on)": Scenario.named("robots"),
        }

    def reports(self) -> Rows:
        for number, (title, scenario) in enumerate(self.scenarios().items()):
            yield title, reports.measure(self.service, self.web, scenario, f"_report-{number}")

    def library(self) -> Rows:
        yield "Office files", library.office(self.service, self.data / "office")
        yield "Saved web pages", library.web_pages(self.service, self.data / "webpages")
        yield "PostgreSQL manual", library.folder(self.service, MANUALS["postgresql"])

    def million(self) -> Rows:
        yield "A million passages", million.measure(self.scratch / "million", self.encoders, MANUALS["postgresql"])

    def memory(self) -> Rows:
        yield from memory.questions(self.scratch / "memory", lines(QUESTIONS / "memory.jsonl"))
        yield "A report again", memory.report(self.service, self.web, Scenario.from_folder(self.data / "competitor"))

    def tasks(self) -> Rows:
        yield from tasks.ours(self.service)

    def tasks_peer(self) -> Rows:
        yield "smolagents", tasks.peer(self.baselines, self.web, self.scratch)

    def changes(self) -> Rows:
        for number, (title, scenario) in enumerate(self.scenarios().items()):
            if scenario.expected.get("changes"):
                yield title, overnight.nights(self.service, self.web, scenario, f"_night-{number}")

    def clock(self) -> Rows:
        yield "Every minute, across a kill", overnight.by_the_clock(self.scratch / "clock")

    def batches(self) -> Rows:
        rows = lines(QUESTIONS / "memory.jsonl")
        yield "200 runs, 20 kills", overnight.under_kills(self.scratch / "kills", rows)
        yield "2,000 runs", overnight.endurance(self.scratch / "endurance", rows)

    def teams(self) -> Rows:
        scenarios = [Scenario.from_folder(self.data / "competitor"), *map(Scenario.named, ("payroll", "robots"))]
        yield from teams.with_and_without_a_critic(self.service, self.web, scenarios).items()

    def features(self) -> Rows:
        rows = sorted(lines(self.data / "hotpotqa" / "corpus.jsonl")[::2], key=lambda row: " film" not in row["text"])
        for title, count in features.SIZES.items():
            yield title, features.timings(self.scratch / f"features-{count}", rows[:count])

    def interfaces(self) -> Rows:
        for stored in (1000, 10_000, 100_000):
            yield f"{stored:,} runs", interfaces.timings(self.scratch / f"interfaces-{stored}", stored)

    def stress(self) -> Rows:
        yield "A scripted model", stress.under_load(self.scratch / "stress")

    def workers(self) -> Rows:
        yield from workers.scaling_and_faults(self.scratch).items()

    def air_gap(self) -> Rows:
        yield "Only loopback", air_gap.proof(self.scratch)

    def checker(self) -> Rows:
        yield "WiCE", checker.wice(self.service, lines(self.data / "wice" / "pairs.jsonl")[1::2])
        paragraphs = [row["text"] for row in lines(self.data / "hotpotqa" / "corpus.jsonl")[1::40]]
        yield "A source's own sentences", checker.own_sentences(self.service, paragraphs)

    def _ask_tables(self, folder: Path, rows: list[dict]) -> list[tuple[Mark, Path]]:
        asked = [(Case.model_validate(row), folder / row["table"]) for row in rows]
        return [(ask_case(self.service, case, [mirror(self.service, [table])]), table) for case, table in asked]

    def sheets(self) -> Rows:
        folder = QUESTIONS / "sheets"
        for name, file in (("Office sheets (tuned on)", "tuned.jsonl"), ("Never tuned on", "fresh.jsonl")):
            yield name, summarise([mark for mark, _ in self._ask_tables(folder, lines(folder / file))])

    def tables(self) -> Rows:
        folder = self.data / "wikitablequestions"
        marks = self._ask_tables(folder, lines(folder / "questions.jsonl")[1::2])
        yield "WikiTableQuestions", summarise([mark for mark, _ in marks])
        sample = [(mark, table) for mark, table in marks if table.stat().st_size <= LONGEST_TABLE][: self.baseline_size]
        yield "WikiTableQuestions sample, nightdesk", summarise([mark for mark, _ in sample])
        yield (
            "WikiTableQuestions sample, table as text",
            summarise([self.baselines.table_as_text(m.case, t) for m, t in sample]),
        )


SUITES: dict[str, Callable[[Bench], Rows]] = {
    suite.__name__: suite
    for suite in (
        Bench.hotpotqa,
        Bench.retrieval,
        Bench.manuals,
        Bench.competitor,
        Bench.reports,
        Bench.library,
        Bench.million,
        Bench.memory,
        Bench.tasks,
        Bench.tasks_peer,
        Bench.changes,
        Bench.clock,
        Bench.batches,
        Bench.teams,
        Bench.features,
        Bench.interfaces,
        Bench.stress,
        Bench.workers,
        Bench.air_gap,
        Bench.checker,
        Bench.sheets,
        Bench.tables,
    )
}
