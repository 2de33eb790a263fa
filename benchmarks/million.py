"""A library of a million passages: words drawn from a real manual, and synthetic vectors around real ones."""

import time
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from benchmarks.serving import serving, timed, timed_run
from nightdesk.cli.scoring import Figure, figure, read_cases
from nightdesk.sources.formats import read_file
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.database import Database
from nightdesk_memory.encoders import Encoders, catalog
from nightdesk_memory.indexes import Indexes
from nightdesk_memory.layout import Content, Cut
from nightdesk_memory.library import Library, Upload
from nightdesk_memory.passage import first_id
from nightdesk_memory.schema import vectors, versions
from nightdesk_memory.spaces import choose_encoder
from nightdesk_memory.text import sentences

DOCUMENTS, PASSAGES = 20_000, 50
BATCH = 200  # documents; the first batch, a hundredth of all, is a collection of its own
QUESTIONS = Path(__file__).with_name("questions")
ENCODER = catalog.EMBEDDER.name


def measure(home: Path, encoders: Encoders, manual: Path) -> dict[str, Figure]:
    questions = [case.question for name in ("sqlite", "git") for case in read_cases(QUESTIONS / f"{name}.jsonl")]
    asked = encoders.embedder.embed(questions)
    home.mkdir(exist_ok=True)
    database = Database(f"sqlite:///{home / 'nightdesk.db'}")
    exact = _fill(database, encoders, manual, asked)
    Indexes(database, home / "indexes").keywords.close()  # built and merged, so that no merge competes for the cores
    indexes, figures = Indexes(database, home / "indexes"), {}
    for label, collections in {
        "": ["small", "bulk"],
        ", 1% collection": ["small"],
        ", 99% collection": ["bulk"],
    }.items():
        times = []
        for question in questions:
            started = time.perf_counter()
            Corpus(indexes, encoders, collections).candidates(question, 24)
            times.append(1000 * (time.perf_counter() - started))
        figures[f"p95 ms before ranking{label}"] = figure([float(np.percentile(times, 95))])
    found = [indexes.vectors[ENCODER].search(vector, ["small", "bulk"], 10) for vector in asked]
    figures["recall@10 against exact search"] = figure(
        [len({*a} & {*b}) / 10 for a, b in zip(found, exact, strict=True)]
    )
    indexes.keywords.close()
    del indexes
    return figures | _through_the_service(home, questions)


def _through_the_service(home: Path, questions: list[str]) -> dict[str, Figure]:
    started = time.perf_counter()
    with serving(home, model="none") as (service, process):
        start = time.perf_counter() - started
        searches = [timed(service, "GET", "/search", params={"q": question})[1] for question in questions[:30]]
        asks = [timed_run(service, input=question, web=False, memory=False)[1] for question in questions[:10]]
        new = [[{"name": f"new-{number}", "text": "The depot gate code is 4417. " * 100}] for number in range(5)]
        adds = [timed(service, "POST", "/collections/bulk/documents?wait=60", json=one)[1] for one in new]
        old = service.call("GET", "/collections/bulk/documents?limit=5")["items"]
        deletes = [timed(service, "DELETE", f"/documents/{document['id']}")[1] for document in old]
        return {
            "seconds to start": figure([start]),
            "seconds to add a document": figure(adds),
            "seconds to delete one": figure(deletes),
            "seconds to search, with ranking and hops": figure(searches),
            "seconds to answer": figure(asks),
            "resident MB": figure([process.memory_info().rss / 2**20]),
        }


def _fill(database: Database, encoders: Encoders, manual: Path, asked: np.ndarray) -> np.ndarray:
    """Returns each question's ten nearest passages, from the vectors at full precision."""
    random, library = np.random.default_rng(0), Library(database)
    texts = (read_file(path.read_bytes(), ".html").text for path in sorted(manual.glob("*.html")))
    said = [sentence for text in texts for sentence in sentences(text) if 40 < len(sentence) < 300]
    centres = encoders.embedder.embed(said[:: len(said) // 2000])
    choose_encoder(database, ENCODER, centres.shape[1])
    best_scores, best_ids = np.empty((len(asked), 0)), np.empty((len(asked), 0), int)
    for start in range(0, DOCUMENTS, BATCH):
        uploads = [Upload(f"document-{start + n}", "", _content(said, random)) for n in range(BATCH)]
        stored = library.store("bulk" if start else "small", uploads)
        made = centres[random.integers(len(centres), size=BATCH * PASSAGES)]
        made = made + 0.04 * random.standard_normal(made.shape, "f4")
        made /= np.linalg.norm(made, axis=1, keepdims=True)
        rows = [
            {
                "first_passage": first_id(d.version_id),
                "version": d.version_id,
                "encoder": ENCODER,
                "data": own.tobytes(),
            }
            for d, own in zip(stored, np.split(made.astype("<f2"), BATCH), strict=True)
        ]
        with database.write() as connection:
            connection.execute(vectors.insert(), rows)
            connection.execute(sa.update(versions).where(versions.c.unembedded > 0), {"unembedded": 0})
        ids = np.concatenate([row["first_passage"] + np.arange(PASSAGES) for row in rows])
        scores, ids = np.hstack([best_scores, asked @ made.T]), np.hstack([best_ids, np.tile(ids, (len(asked), 1))])
        top = np.argpartition(-scores, 10, axis=1)[:, :10]
        best_scores, best_ids = np.take_along_axis(scores, top, 1), np.take_along_axis(ids, top, 1)
    return best_ids


def _content(said: list[str], random: np.random.Generator) -> Content:
    """Each passage is three sentences and a word of its own."""
    content = Content(f"Report {random.integers(10**6)}")
    for *picks, serial in random.integers([len(said)] * 3 + [10**6], size=(PASSAGES, 4)):
        text = " ".join([*(said[pick] for pick in picks), f"Ref{serial}."])
        content.cuts.append(Cut(len(content.text), len(content.text) + len(text), "prose", "", "", False))
        content.text += f"{text}\n\n"
    return content
