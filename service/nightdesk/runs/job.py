"""A run as one of its stages sees it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from nightdesk.access.callers import Caller
from nightdesk.agents.context import Workshop
from nightdesk.agents.state import NeedsApproval
from nightdesk.errors import Cancelled, NightdeskError, OutOfBudget, SearchUnavailable, may_pass
from nightdesk.recall.approaches import bury, is_dead
from nightdesk.research.browse import Visit
from nightdesk.research.tools import Tools
from nightdesk.runs.entry import Entry
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.records import Progress, Recalled, RunRequest
from nightdesk.trail import Trail
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.memories import Memory

log = logging.getLogger(__name__)
WEB_SHARE = 0.6  # of the time budget; the rest is for reading what was fetched


@dataclass
class Job:
    entry: Entry
    caller: Caller
    trail: Trail
    tools: Tools
    workshop: Workshop
    ledger: Ledger
    children: list[Progress] = field(default_factory=list)  # to start; the run goes on when all have ended
    repeats: bool = False  # the same stage comes again
    approval: NeedsApproval | None = None  # the run goes on when a person has decided
    files: dict[str, bytes] = field(default_factory=dict)
    was_cut_short: bool = False  # by the clock or by a fault, which a replay would not meet at the same place

    def perform(self, stage: Stage) -> None:
        progress, trail = self.progress, self.trail
        try:
            stage(self)
        except NeedsApproval as wanted:
            self.approval, self.repeats = wanted, True
        except OutOfBudget:
            progress.ran_out = self.was_cut_short = True
        except Cancelled:
            raise
        except NightdeskError as error:
            progress.outcome, progress.error = "error", str(error)
        except Exception as error:
            if may_pass(error):
                raise
            log.exception("Run %s failed", self.entry.id)
            progress.outcome, self.was_cut_short = "error", True
            progress.error = f"The run failed unexpectedly ({type(error).__name__}). The service's log has the details."
        progress.stage += not self.repeats
        progress.awaits_approval = bool(self.approval)
        progress.private, progress.model_is_off = trail.private, trail.model_calls_left <= 0
        progress.model_was_away |= trail.model_was_away
        progress.sent = list(dict.fromkeys(trail.sent))

    @property
    def waits(self) -> bool:
        return bool(self.children or self.approval)

    @property
    def learns(self) -> bool:
        """A result that a person may yet refuse is not remembered."""
        return self.request.memory and not self.progress.needs_signing_off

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

    def subordinates(self) -> list[Entry]:
        """Its children so far."""
        children = self.ledger.children(self.entry.id)
        return children[: self.trail.tape("child", None, lambda: len(children))]

    def absorb(self, child: Entry) -> None:
        """What a child has read and sent, its parent has too."""
        progress, theirs = self.progress, child.progress
        progress.pages = list(dict.fromkeys([*progress.pages, *theirs.pages]))
        progress.queries |= theirs.queries
        progress.web_failed |= theirs.web_failed
        self.trail.private |= theirs.private
        self.trail.model_was_away |= theirs.model_was_away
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
            visit.is_dead = lambda url: self.trail.tape("dead page", url, lambda: is_dead(url, self.tools.memories))
        self.keep_back(1 - share)
        try:
            yield visit
            progress.web_failed = not visit.conclude()
            if visit.gone and self.request.memory:
                self.trail.tape("burial", None, lambda: bury(visit.gone, self.caller.owner, self.tools.memories))
        except SearchUnavailable as error:
            progress.web_failed = True
            self.trail.notice(str(error))
        except OutOfBudget:
            progress.web_failed = self.was_cut_short = True
            self.trail.notice("The web could not be searched in full within the run's time budget.")
        finally:
            progress.pages = visit.corpus.page_versions
            self.keep_back(share - 1)

    @property
    def scope(self) -> str:
        documents, pages = self.progress.documents, len(self.progress.pages)
        on_the_web = f" and {pages} page{'s' * (pages != 1)}" if self.progress.web else ""
        return f"{documents:,} document{'s' * (documents != 1)}{on_the_web}"

    def why_nothing(self, reason: str | None) -> str:
        progress = self.progress
        if progress.documents or progress.pages or progress.notes:
            return f"Insufficient evidence. {reason} Searched {self.scope}."
        if progress.web:
            return "" if progress.web_failed else "Insufficient evidence. The web search found no pages."
        which = f"The collection {', '.join(progress.collections)}" if progress.collections else "The library"
        return f"Insufficient evidence. {which} is empty: it holds no documents. Add some with `nightdesk add`."


Stage = Callable[[Job], None]
