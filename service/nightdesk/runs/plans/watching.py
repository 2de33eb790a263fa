"""The last stage of a scheduled run: what its sources say now, against what they said at the run before."""

import json
from collections import Counter
from dataclasses import replace
from urllib.parse import urlsplit

from nightdesk.errors import Gone, OutOfBudget, Unreadable
from nightdesk.research.changes import differences, runs_of
from nightdesk.research.claims import Change
from nightdesk.research.crosscheck import MOST_MENTIONS
from nightdesk.research.dossier import Dossier
from nightdesk.research.remarks import Remarks
from nightdesk.research.voices import Subject
from nightdesk.runs.entry import Entry
from nightdesk.runs.job import Job
from nightdesk_memory.library import NOTES, WEB
from nightdesk_memory.schema import runs
from nightdesk_memory.text import is_english

EXTRA_SECONDS = 300  # its own, so that a run which has used its budget still tells what changed
LEAST_RELEVANCE = -6.0  # the ranker's logit, where no name tells what is on the subject
MOST_CHANGES, MOST_RANKED = 200, 1000


def compare_with_last_time(job: Job) -> None:
    job.progress.is_compared = job.repeats = True
    job.trail.deadline += max(0, EXTRA_SECONDS - job.trail.seconds_left)
    try:
        _compare(job)
    except OutOfBudget:
        job.progress.changes = [Change(kind="unchecked", source="its sources", cause="comparing them took too long")]


def _compare(job: Job) -> None:
    progress, library = job.progress, job.tools.library
    last = _last_compared(job)
    watched = (last.progress.watched or {}) if last else {}
    before = library.current(watched)
    found = library.current([*progress.pages, *_on_the_subject(job)])
    now = {
        document.id: version if document.collection == WEB else document.version_id or version
        for version, document in (before | found).items()
        if document.collection != NOTES
    }
    read = {document.id for document in found.values()}
    missed = {d.name: d.id for d in before.values() if d.collection == WEB and d.id not in read}
    outcomes = _read_again(list(missed), job)
    now |= {missed[url]: version for url, version in outcomes.items() if isinstance(version, int)}
    gone = _really_gone(outcomes, [d.name for d in before.values() if d.collection == WEB])
    pages = [version for version, d in library.current(now.values()).items() if d.collection == WEB]
    subject = Subject(progress.subject if progress.plan == "report" else "")
    dossier, changes = Dossier(subject, job.tools.corpus([], pages), job.trail), []
    fresh = {version: dossier.remarks(version) for version in now.values() if version not in before}
    for version, document in before.items():
        job.trail.check()
        if document.name in gone:
            changes += runs_of("withdrawn", watched[version].quotes(document, library), whole=True)
            job.trail.versions_read.add(version)
            del now[document.id]
        elif now[document.id] != version:
            said = watched[version].quotes(document, library), fresh[now[document.id]]
            job.trail.versions_read.add(version)
            changes += differences(*said, subject.name, job.tools.encoders)
    if last and (new := now.keys() - {document.id for document in before.values()}):
        known = {q.text for version, document in before.items() for q in watched[version].quotes(document, library)}
        for version in sorted(now[document] for document in new):
            changes += runs_of("new", [q for q in fresh[version] if q.text not in known], whole=True)
    relevant = _by_relevance(changes, subject, job)
    if len(relevant) > MOST_CHANGES or len(changes) > MOST_RANKED:
        job.trail.notice(
            f"The sources have {len(changes):,} changes. Only the {MOST_CHANGES} most relevant are listed."
        )
    progress.changes = [*_of_the_result(job, last), *relevant[:MOST_CHANGES]]
    progress.changes += [
        Change(kind="unchecked", source=url, cause=str(error))
        for url, error in outcomes.items()
        if isinstance(error, Unreadable) and url not in gone
    ]
    if progress.web_failed and progress.plan != "page":
        progress.changes.append(Change(kind="unchecked", source="the web", cause="it could not be searched in full"))
    if last or not (progress.web_failed or progress.outcome == "error"):  # an outage is no starting point
        progress.watched = {v: Remarks.of(fresh[v]) if v in fresh else watched[v] for v in now.values()}
        progress.compared_with = last.id if last else None


def _last_compared(job: Job) -> Entry | None:
    """If the schedule asked the same then."""
    entry, has_watched = job.entry, runs.c.state["watched"].as_string().is_not(None)
    earlier = job.ledger.where(runs.c.schedule == entry.schedule, runs.c.seq < entry.seq, has_watched, newest=1)
    asked = {"kind", "input", "name", "collections", "web"}
    is_the_same = earlier and earlier[0].request.model_dump(include=asked) == entry.request.model_dump(include=asked)
    return earlier[0] if is_the_same else None


def _on_the_subject(job: Job) -> set[int]:
    """The documents that the run cites, and those that name a report's subject."""
    progress, library = job.progress, job.tools.library
    cited = {library.version_id(*source) for source in {(c.document, c.version) for c in progress.citations}}
    name = Subject(progress.subject).short if progress.plan == "report" and progress.collections else ""
    naming = job.tools.corpus(progress.collections).by_keyword(name, MOST_MENTIONS) if name else []
    return {*filter(None, cited), *(passage.version_id for passage in naming)}


def _read_again(urls: list[str], job: Job) -> dict[str, int | Unreadable]:
    """These addresses were public before the run began, so asking for them reveals nothing that it has read."""
    return job.trail.wait_for(job.tools.web.read(urls, replace(job.trail, private=False)))


def _really_gone(outcomes: dict[str, int | Unreadable], watched: list[str]) -> set[str]:
    """A site that has lost all its pages at once is more likely broken."""
    gone = [url for url, outcome in outcomes.items() if isinstance(outcome, Gone)]
    lost, had = (Counter(urlsplit(url).netloc for url in urls) for urls in (gone, watched))
    return {url for url in gone if had[host := urlsplit(url).netloc] == 1 or lost[host] < had[host]}


def _by_relevance(changes: list[Change], subject: Subject, job: Job) -> list[Change]:
    if not changes:
        return []
    request = job.request.text[:500]
    texts = [
        f"{c.citations[-1].title}, {c.citations[-1].locator}: {c.after or c.before}" for c in changes[:MOST_RANKED]
    ]
    logits = job.tools.encoders.ranker(is_english(request)).score(request, texts)
    cited = {citation.document for claim in job.progress.claims for citation in claim.citations}
    is_all_relevant = subject.name or job.progress.plan == "page"
    ranked = sorted(zip(changes, logits, strict=False), key=lambda pair: -pair[1] - 3 * (pair[0].kind == "changed"))
    return [
        change
        for change, logit in ranked
        if is_all_relevant
        or logit > LEAST_RELEVANCE
        or (job.request.kind != "ask" and change.citations[-1].document in cited)
    ]


def _of_the_result(job: Job, last: Entry | None) -> list[Change]:
    """A task's or a skill's value, against the last one that there was."""
    entry, has_result = job.entry, runs.c.state["task"]["has_result"].as_boolean()
    if not last or not job.progress.task.has_result:
        return []
    for earlier in job.ledger.where(runs.c.schedule == entry.schedule, runs.c.seq < entry.seq, has_result, newest=1):
        before, after = (json.dumps(e.progress.output, ensure_ascii=False).strip('"') for e in (earlier, entry))
        if before != after:
            job.trail.versions_read |= job.ledger.sources(earlier.id)
            job.trail.private |= earlier.progress.private
            return [Change(kind="changed", source="the result", before=before[:2000], after=after[:2000])]
    return []
