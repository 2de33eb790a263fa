"""Fits the weights in nightdesk/research/weights.py on the tuning questions: python -m benchmarks.fit DATA

Run it after changing a signal or an encoder. It takes about a quarter of an hour on two cores.
"""

import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.suites import MANUALS, QUESTIONS, competitor_cases, lines
from nightdesk.cli.scoring import Case, Mark, read_cases
from nightdesk.cli.terminal import progress
from nightdesk.desk import open_desk
from nightdesk.library.intake import File
from nightdesk.research import weights
from nightdesk.research.candidates import Candidate, find_candidates
from nightdesk.research.question import Question
from nightdesk.research.second_look import Evidence, second_look
from nightdesk.research.short_answer import finalists
from nightdesk.research.signals import Signs, Votes, occurrences
from nightdesk.research.subject import unknown_names
from nightdesk.settings import Settings
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.encoders import Encoders
from nightdesk_memory.encoders.network import in_parallel
from nightdesk_memory.encoders.scorers import softmax
from nightdesk_memory.indexes import Indexes
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search

# Both readers were trained on Wikipedia, so those sets would otherwise drown out the rest.
SET_WEIGHTS = {"hotpotqa": 0.7, "squad2": 0.3}
SMALL_SETS = ("competitor", "examples")  # also asked with their answers hidden, to learn when to decline
RIDGE = 4.0


class Redacted(Corpus):
    hidden: Iterable[str] = ()

    def load(self, ids: Iterable[int]) -> list[Passage]:
        return [p for p in super().load(ids) if not any(any(occurrences(a, p.in_context)) for a in self.hidden)]


@dataclass
class Example:
    case: Case
    weight: float
    search: Search
    hits: list[Passage]
    candidates: list[Candidate]

    def credit(self, answer: str) -> float:
        mark = Mark(self.case, answer, 0)
        return max(mark.f1, 0.8 * mark.is_right)


def tuning_sets(data: Path) -> Iterator[tuple[str, Iterator[File], list[Case]]]:
    def files(folder: Path, pattern: str) -> Iterator[File]:
        paths = (path for path in sorted(folder.rglob(pattern)) if path.stat().st_size < 600_000)
        return (
            File(str(p), p.read_bytes(), p.suffix) for p in paths if not p.is_symlink() and "releaselog" not in p.parts
        )

    yield "competitor", files(data / "competitor" / "web" / "night1", "*.html"), competitor_cases(data)
    yield "examples", files(QUESTIONS.parents[1] / "examples", "*.*"), read_cases(QUESTIONS / "examples.jsonl")
    yield (
        "postgresql",
        files(MANUALS["postgresql"], "*.html"),
        read_cases(data / "postgresql-manual" / "questions.jsonl"),
    )
    for name in ("git", "sqlite"):
        yield name, files(MANUALS[name], "*.html"), read_cases(QUESTIONS / f"{name}.jsonl")
    for name, step in (("hotpotqa", 2), ("squad2", 10)):
        rows = (
            File(row["id"], row["text"].encode(), ".txt", row["title"]) for row in lines(data / name / "corpus.jsonl")
        )
        yield name, rows, read_cases(data / name / "questions.jsonl")[::step]


def examples_of(
    name: str, cases: list[Case], indexes: Indexes, encoders: Encoders, collection: str
) -> Iterator[Example]:
    asked = [(case, []) for case in cases if case.type not in ("yesno", "explain", "comparison")]
    asked += [(Case(question=case.question), case.answers) for case, _ in asked if case.answers and name in SMALL_SETS]
    for case, hidden in asked:
        corpus = Redacted(indexes, encoders, [collection])
        corpus.hidden = hidden
        search = Search(corpus, case.question)
        hits = [hit.passage for hit in search.find(4)]
        if not unknown_names(search.question, search):
            candidates = find_candidates(Question(search.question), hits, search)
            yield Example(case, SET_WEIGHTS.get(name, 1), search, hits, candidates)


def fit_choice(examples: list[Example]) -> dict[str, float]:
    """A softmax over each question's candidates, which should put its weight on the right ones."""
    rows = [
        (
            np.array([[*c.votes, *c.signs] for c in e.candidates], float),
            np.array([e.credit(c.text) for c in e.candidates]) ** 4,
            e.weight,
        )
        for e in examples
        if any(e.credit(candidate.text) > 0.6 for candidate in e.candidates)
    ]
    spread = np.concatenate([signals for signals, _, _ in rows]).std(axis=0) + 1e-6
    fitted = np.zeros(len(spread))
    for _ in range(1500):
        gradient = RIDGE * fitted
        for signals, credit, weight in rows:
            shares = softmax(signals / spread @ fitted)
            gradient += weight * (signals / spread).T @ (shares - shares * credit / (shares @ credit))
        fitted -= gradient / (4 * len(rows))
    return dict(zip(Votes._fields + Signs._fields, (fitted / spread).round(2).tolist(), strict=True))


def fit_confidence(examples: list[Example]) -> dict[str, float]:
    """Logistic regression, by Newton's method."""
    asked = [(e, finalist) for e in examples for finalist in finalists(e.candidates, e.hits, e.search)]
    looks = in_parallel(lambda pair: second_look(Question(pair[0].search.question), pair[1], pair[0].search), asked)
    kept = [(e, f, look) for (e, f), look in zip(asked, looks, strict=True) if not look.is_ruled_out]
    evidence = np.array([look[:-1] for _, _, look in kept], float)
    truth = np.array([min(1, e.credit(finalist.candidate.text) / 0.8) for e, finalist, _ in kept])
    importance = np.array([e.weight for e, _, _ in kept])
    fitted, penalty = np.zeros(evidence.shape[1]), np.diag(RIDGE * evidence.var(axis=0))
    for _ in range(20):
        chance = 1 / (1 + np.exp(-evidence @ fitted))
        curvature = evidence.T @ (evidence * (importance * chance * (1 - chance))[:, None]) + penalty
        fitted -= np.linalg.solve(curvature, evidence.T @ (importance * (chance - truth)) + penalty @ fitted)
    return dict(zip(Evidence._fields[:-1], fitted.round(2).tolist(), strict=True))


def write_weights(examples: list[Example]) -> None:
    choice = fit_choice(examples)
    weights.CHOICE_WEIGHTS.update(choice)
    tables = {"CHOICE_WEIGHTS": choice, "CONFIDENCE_WEIGHTS": fit_confidence(examples)}
    parts = (
        f"{name} = {{\n" + "".join(f'    "{k}": {v},\n' for k, v in table.items()) + "}\n"
        for name, table in tables.items()
    )
    Path(weights.__file__).write_text(f'"""{weights.__doc__}"""\n\n' + "".join(parts))


def main(data: Path) -> None:
    examples: list[Example] = []
    with (
        tempfile.TemporaryDirectory() as home,
        open_desk(Settings(home=Path(home), model="none", database_url=None), progress, False) as desk,
    ):
        for name, files, cases in tuning_sets(data):
            progress.print(f"Reading {name}")
            desk.intake.add(name, files)
            while desk.tools.embedding.backlogs():
                time.sleep(1)
            examples += examples_of(name, cases, desk.tools.embedding.indexes, desk.tools.encoders, name)
        write_weights(examples)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
