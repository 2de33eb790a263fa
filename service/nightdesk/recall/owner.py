"""What an owner does with the memory: list, search, edit, pin, forget, export and import."""

import secrets
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any, get_args

import sqlalchemy as sa

from nightdesk.access.callers import Caller
from nightdesk.errors import Forbidden, InvalidInput, NotFound
from nightdesk.library.intake import Intake
from nightdesk.recall import facts
from nightdesk.research.claims import Claim
from nightdesk.research.tools import Tools
from nightdesk_memory.library import NOTES
from nightdesk_memory.memories import AREAS, Area, Kind, Memory
from nightdesk_memory.schema import memories

LEAST_CLOSENESS = 0.25
PAGE = 1000


class Keeper:
    def __init__(self, tools: Tools, intake: Intake, caller: Caller) -> None:
        """An admin looks after every key's memories, and any other key sees those that its runs draw on."""
        self.tools, self.intake, self.caller, self._everyones = tools.seen_by(caller), intake, caller, tools.memories
        self.store = tools.memories if caller.is_admin else self.tools.memories

    def tell(self, text: str, area: Area) -> Memory:
        return facts.tell(text, area, self.caller.owner, self.tools)

    def get(self, memory: str) -> Memory:
        if found := self.store.get(memory):
            facts.is_current(found, self.tools)
            return found
        raise NotFound(f"There is no memory {memory[:100]}.")

    def newest(self, area: Area | None, history: bool, before: int, limit: int) -> tuple[list[Memory], int | None]:
        """A page, and where the next one starts."""
        conditions = [
            memories.c.area == area if area else memories.c.kind != "skill",
            memories.c.seq < before if before else sa.true(),
        ]
        found = self.store.where(*conditions, sa.true() if history else memories.c.status == "active", limit=limit + 1)
        shown = [memory for memory in found[:limit] if facts.is_current(memory, self.tools) or history]
        return shown, found[limit - 1].seq if len(found) > limit else None

    def search(self, query: str, area: Area | None, limit: int) -> list[Memory]:
        kinds = [kind for kind in get_args(Kind) if area in (None, AREAS.get(kind, "solutions")) or kind == "note"]
        kinds = [kind for kind in kinds if area or kind != "skill"]
        near = self.store.nearest(query, kinds, 2 * limit, LEAST_CLOSENESS)
        return [m for m, _ in near if area in (None, m.area) and facts.is_current(m, self.tools)][:limit]

    def edit(self, memory: str, text: str | None, pinned: bool | None) -> Memory:
        """A new text is the owner's word, and supersedes the old."""
        found = self._own(memory)
        if text and text != found.text:
            if found.kind not in ("note", "claim", "run"):
                raise InvalidInput(
                    "Only a fact or a fragment can be reworded. Correct an answer through its run's feedback."
                )
            new = self.tell(text, found.area)
            self.store.update(found, status="superseded", superseded_by=new.id)
            found, pinned = new, found.pinned if pinned is None else pinned
        if pinned is not None:
            self.store.update(found, pinned=pinned)
        return self.get(found.id)

    def forget(self, memory: str) -> None:
        """The owner's word goes as a document does, with all that cites it."""
        found = self._own(memory)
        if "document" in found.data:
            self.intake.delete([found.data["document"]])
        with self.store.database.write() as connection:
            self.store.delete(connection, memories.c.id == memory)
        self.store.database.flush_log()

    def export(self) -> Iterator[Memory]:
        before: int | None = 0
        while before is not None:
            page, before = self.newest(None, True, before, PAGE)
            yield from page

    def restore(self, saved: Iterable[Memory]) -> dict[str, int]:
        """Leaves out stored answers, and facts whose quote this library lacks: neither could be checked here."""
        counts, new = {"imported": 0, "known": 0, "left_out": 0}, list[tuple[Memory, set[int]]]()
        for memory in reversed(list({memory.id: memory for memory in saved}.values())):
            memory.key, memory.run = self.caller.owner, None
            if not self.store.get(memory.id) and self._everyones.get(memory.id):
                memory.id = secrets.token_hex(8)
            if self.store.get(memory.id) or self.tools.memories.same(memory.text, memory.kind):
                counts["known"] += 1
            elif (sources := self._anchor(memory)) is None:
                counts["left_out"] += 1
            else:
                new.append((memory, sources))
        for some in batched(new, PAGE, strict=False):
            self.store.add(list(some))
        return counts | {"imported": len(new)}

    def _own(self, memory: str) -> Memory:
        if self.caller.owns((found := self.get(memory)).key):
            return found
        raise Forbidden("This memory is another key's.")

    def _anchor(self, memory: Memory) -> set[int] | None:
        data, sources = memory.data, set[int]()
        for name in ("document", "version"):  # only a note that is written here may point at a document
            data.pop(name, None)
        try:
            if memory.kind == "note" or (memory.kind == "lesson" and data.get("correction")):
                memory.data = {
                    name: data[name] for name in ("answer", "quotes", "correction") if memory.kind == "lesson"
                }
                return {facts.write_note(memory, data.get("correction", memory.text), self.tools.library)}
            if memory.kind in ("claim", "run"):
                claims = [data["claim"]] if memory.kind == "claim" else data["claims"]
                found = [self._find(citation, sources) for claim in claims for citation in claim["citations"]]
                memory.collections = sorted({collection for collection in found if collection})
                return sources if all(found) and all(map(Claim.model_validate, claims)) else None
            needed = {
                "lesson": {"answer", "quotes"},
                "approach": {"paid_off", "fruitless", "sources"},
                "dead_source": set(),
            }
            return sources if needed[memory.kind] <= data.keys() else None
        except KeyError, TypeError, ValueError:
            return None

    def _find(self, citation: dict[str, Any], sources: set[int]) -> str | None:
        """Points a citation at this library's copy of its source, and returns that one's collection."""
        library = self.tools.library
        for document in filter(None, [library.get(citation["document"]), *library.called(citation["source"])]):
            start = (library.text(document.id) or "").find(citation["quote"])
            if (
                start >= 0
                and document.version_id
                and document.collection != NOTES
                and self.caller.may_read(document.collection)
            ):
                citation |= {"document": document.id, "version": document.version, "start": start}
                citation["end"] = start + len(citation["quote"])
                sources.add(document.version_id)
                return document.collection
        return None
