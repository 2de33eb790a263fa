"""What research works with."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

from nightdesk.access.callers import Caller
from nightdesk.models.gateway import Gateway
from nightdesk.sources.web import Web
from nightdesk_memory.corpus import Corpus, Taping, untaped
from nightdesk_memory.embedding import Embedding
from nightdesk_memory.encoders import Encoders
from nightdesk_memory.library import Document, Library
from nightdesk_memory.memories import Memories


@dataclass
class Tools:
    library: Library
    embedding: Embedding
    encoders: Encoders
    gateway: Gateway
    web: Web
    memories: Memories
    retention: tuple[float, int]  # days, and how many
    tape: Taping = untaped

    def seen_by(self, caller: Caller) -> Tools:
        return replace(self, memories=self.memories.seen_by(caller.owner, caller.authors))

    def document(self, name: str, find: Callable[[], Document | None]) -> Document | None:
        """A replay gets the version that the run got."""
        found = self.tape("document", name, lambda: asdict(document) if (document := find()) else None)
        return Document(**found) if found else None

    def copies_of(self, document: Document) -> set[str]:
        """Its id, and those of the same file under other names. A copy confirms nothing."""
        return set(self.tape("copies", document.id, lambda: self.library.with_digest(document.digest))) | {document.id}

    def corpus(self, collections: Sequence[str], pages: Sequence[int] = ()) -> Corpus:
        corpus = Corpus(self.embedding.indexes, self.encoders, collections, self.tape)
        corpus.add_pages(pages)
        return corpus
