"""Answers and reports that may be given again, and the checks that come first."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel

from nightdesk.recall.facts import notes_on
from nightdesk.recall.sameness import is_the_same
from nightdesk.research.browse import Visit
from nightdesk.research.dossier import Dossier, substance
from nightdesk.research.tools import Tools
from nightdesk.research.voices import Subject
from nightdesk_memory.memories import Memory
from nightdesk_memory.schema import now
from nightdesk_memory.text import is_english, terms

LEAST_CLOSENESS = 0.72
UNRELATED = -7.0  # the ranker's logit
WEB_LIFETIME = timedelta(days=1)  # for an answer from the library, before the web is searched again


class Result(BaseModel):
    """What a result rests on."""

    progress: dict[str, Any]  # its text, as the run held it
    answer: str | None
    evidence: str
    setting: list[str | bool | None]  # what must be equal: the model, the depth, and whether the web was on
    scope: list[str]
    since: int  # the library's latest version when the run began
    newer_than: int | None  # documents after this version overrule earlier ones
    cited: list[int]
    notes: list[str]
    subject: str = ""
    pages: list[int] = []
    queries: dict[str, list[str]] = {}  # each with the addresses that were taken from it
    searched: datetime


def remembered(text: str, kind: str, scope: Sequence[str], tools: Tools) -> Iterator[tuple[Memory, Result]]:
    """For the very same words, and then for a rewording of a question."""

    def usable(memory: Memory) -> bool:
        return set(memory.collections) <= set(scope)

    same = list(filter(usable, tools.memories.same(text, "answer" if kind == "ask" else "report")))
    yield from ((memory, Result(**memory.data)) for memory in same)
    if kind == "ask" and not same and len(text) < 500:
        near = [memory for memory, _ in tools.memories.nearest(text, ["answer"], 8, LEAST_CLOSENESS) if usable(memory)]
        for memory, result in ((memory, Result(**memory.data)) for memory in near):
            if is_the_same(text, memory.text, result.answer, tools.encoders, result.evidence):
                yield memory, result
                return


def library_agrees(memory: Memory, result: Result, scope: Sequence[str], tools: Tools) -> bool:
    """No cited document has changed, and nothing that bears on it has been added or said since."""
    library = tools.library
    current = library.current(result.cited)
    if any(
        version not in current or current[version].version_id != version
        for version in result.cited
        if version not in result.pages
    ):
        return False
    if [note.id for note in notes_on(result.subject or memory.text, tools)] != result.notes:
        return False
    wider = [name for name in scope if name not in result.scope]
    if not wider and not library.has_grown(scope, result.since):
        return True
    corpus = tools.corpus(scope)
    if memory.kind == "report":
        name = Subject(result.subject).short or result.subject
        found = [
            *corpus.by_keyword(name, 300),
            *corpus.candidates(result.subject, 24) * (not Subject(result.subject).name),
        ]
    else:
        found = [p for query in (memory.text, f"{memory.text} {result.evidence}") for p in corpus.candidates(query, 24)]
    homes = library.current({passage.version_id for passage in found})
    news = [p for p in dict.fromkeys(found) if p.version_id > result.since or homes[p.version_id].collection in wider]
    if memory.kind == "report" or not news:
        return not news
    asked, texts = set(terms(f"{memory.text} {result.answer or ''}")), [passage.in_context for passage in news]
    ranker = tools.encoders.ranker(is_english(memory.text))
    logits = [*ranker.score(memory.text, texts), *ranker.score(result.evidence[:400], texts)]
    return max(logits) < UNRELATED and all(len(asked & set(terms(text))) < min(3, len(asked) / 2) for text in texts)


def needs_the_web(result: Result) -> bool:
    is_from_the_web = not set(result.cited).isdisjoint(result.pages)
    return bool(result.queries) and (is_from_the_web or now() - result.searched > WEB_LIFETIME)


def web_agrees(result: Result, visit: Visit) -> bool:
    """Sends the same searches, and a conditional request for each page. Counters and dates in footers may change."""
    library = visit.web.library
    before = {document.name: version for version, document in library.current(result.pages).items()}
    known = {url for urls in result.queries.values() for url in urls}
    found = visit.search_again({query: max(len(urls), 3) for query, urls in result.queries.items()})
    visit.read([*before, *(url for url in found if url not in known)])
    after = {document.name: version for version, document in library.current(visit.corpus.page_versions).items()}
    for url, version in before.items():
        if url not in after or (
            after[url] != version
            and substance(library.version_text(after[url])) != substance(library.version_text(version))
        ):
            return False
    dossier = Dossier(Subject(result.subject), visit.corpus, visit.trail)
    if result.subject:  # the subject's own site may link to a page that no search finds yet
        own = [version for version in after.values() if version not in result.pages and dossier.voice(version) == "own"]
        old_links = {url for version in result.pages for url in library.links(version)}
        visit.read([url for version in own for url in library.links(version) if url not in old_links][:20])
        after = {document.name: version for version, document in library.current(visit.corpus.page_versions).items()}
    return not any(
        dossier.is_about(p) for url, version in after.items() if url not in before for p in dossier.opening(version)
    )
