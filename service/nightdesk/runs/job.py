"""A run as one of its stages sees it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from nightdesk.agents.context import Workshop
from nightdesk.errors import OutOfBudget, SearchUnavailable
from nightdesk.recall.approaches import bury, is_dead
from nightdesk.research.browse import Visit
from nightdesk.research.tools import Tools
from nightdesk.runs.entry import Entry
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.records import Progress, Recalled, RunRequest
from nightdesk.trail import Trail
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.memories import Memory

WEB_SHARE = 0.6  # of the time budget; the rest is for reading what was fetched


@dataclass
class Job:
    entry: Entry
    trail: Trail
    tools: Tools
    workshop: Workshop
    ledger: Ledger
    children: list[Progress] = field(default_factory=list)  # to start; the run goes on when all have ended
    repeats: bool = False  # the same stage comes again
    approval: str | None = None  # an action; the run goes on when a person has decided
    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def request(self) -> RunRequest:
        return self.entry.asked

    @property
    def progress(self) -> Progress:
        return self.entry.progress

    @property
    def may_browse(self) -> bool:
        return self.progress.web and not self.progress.web_failed and not self.trail.private

    def corpus(self, collections: list[str]) -> Corpus:
        """With the run's pages, and the owner's words that it has recalled."""
        progress = self.progress
        corpus = self.tools.corpus(collections, [*progress.pages, *progress.notes])
        corpus.newer_than, corpus.notes = progress.newer_than, set(progress.notes)
        return corpus

    def absorb(self, child: Entry) -> None:
        """What a child has read and sent, its parent has too."""
        progress, theirs = self.progress, child.progress
        progress.pages = list(dict.fromkeys([*progress.pages, *theirs.pages]))
        progress.queries |= theirs.queries
        progress.web_failed |= theirs.web_failed
        self.trail.private |= theirs.private
        self.trail.sent += theirs.sent
        self.trail.versions_read |= self.ledger.sources(child.id)
        for notice in [*theirs.notices, *([theirs.error] if theirs.outcome == "error" and theirs.error else [])]:
            self.trail.notice(notice)

    def recall(self, memory: Memory) -> None:
        if all(known.id != memory.id for known in self.progress.recalled):
            self.progress.recalled.append(Recalled(id=memory.id, area=memory.area, kind=memory.kind))

    def keep_back(self, share: float) -> None:
        """Leaves this share of the time budget to later stages."""
        self.trail.deadline -= share * self.request.seconds

    @contextmanager
    def visit(self, share: float = WEB_SHARE) -> Iterator[Visit]:
        """Work on the web. What it has read is kept, also if the search fails or the time runs out."""
        progress, visit = self.progress, Visit(self.tools.corpus([], self.progress.pages), self.tools, self.trail)
        visit.queries, visit.avoided = progress.queries, set(progress.not_worth_searching)
        if self.request.memory:
            visit.is_dead = lambda url: is_dead(url, self.tools.memories)
        self.keep_back(1 - share)
        try:
            yield visit
            progress.web_failed = not visit.conclude()
            bury(visit.gone if self.request.memory else [], self.entry.key, self.tools.memories)
        except SearchUnavailable as error:
            progress.web_failed = True
            self.trail.notice(str(error))
        except OutOfBudget:
            progress.web_failed = True
            self.trail.notice("The web could not be searched in full within the run's time budget.")
        finally:
            progress.pages = visit.corpus.page_versions
            self.keep_back(share - 1)

    def why_nothing(self, reason: str | None) -> str:
        progress = self.progress
        if progress.documents or progress.pages or progress.notes:
            scope = f"Searched {progress.documents:,} documents" + (f" and {len(progress.pages)} pages" * progress.web)
            return f"Insufficient evidence. {reason} {scope}."
        if progress.web:
            return "" if progress.web_failed else "Insufficient evidence. The web search found no pages."
        which = f"The collection {', '.join(progress.collections)}" if progress.collections else "The library"
        return f"Insufficient evidence. {which} is empty: it holds no documents. Add some with `nightdesk add`."


Stage = Callable[[Job], None]
