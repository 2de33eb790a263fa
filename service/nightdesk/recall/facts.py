"""Facts: supported claims, and the owner's word. Duplicates merge, and a newer value supersedes the older."""

import difflib
import re
from collections.abc import Iterable

import sqlalchemy as sa

from nightdesk.research.claims import Citation, Claim, Quote
from nightdesk.research.english import proper_names
from nightdesk.research.measures import in_digits
from nightdesk.research.tools import Tools
from nightdesk_memory.layout import MOST_PASSAGES, Paragraph, lay_out
from nightdesk_memory.library import NOTES, Library, Upload
from nightdesk_memory.memories import Area, Memory
from nightdesk_memory.passage import first_id, load_range
from nightdesk_memory.schema import memories
from nightdesk_memory.text import terms

OWNERS_WORD = "The owner's word"
LEAST_CLOSENESS = 0.3
LEAST_RELEVANCE = -4.0


def write_note(memory: Memory, text: str, library: Library) -> int:
    """The owner's word is stored as a document, so that it can be cited like one. Returns its version."""
    upload = Upload(f"{OWNERS_WORD} ({memory.id})", "", lay_out([Paragraph(text)]))
    (document,) = library.store(NOTES, [upload])
    assert document.version_id is not None
    memory.data |= {"document": document.id, "version": document.version_id}
    return document.version_id


def note_citation(memory: Memory, library: Library) -> Citation | None:
    found = load_range(library.database, first_id(memory.data["version"]), 1)
    return Quote(found[0], 0, len(found[0].text)).citation() if found else None


def tell(text: str, area: Area, key: str, tools: Tools, sources: Iterable[int] = ()) -> Memory:
    for same in tools.memories.same(text, "note"):
        if (same.area, same.key) == (area, key):
            return same
    memory = Memory.of("note", text, key, area=area)
    tools.memories.add([(memory, [write_note(memory, text, tools.library), *sources])])
    _supersede_older(memory, tools)
    return memory


def notes_on(text: str, tools: Tools) -> list[Memory]:
    """The owner's words that are likely to answer a question."""
    text = text[:2000]
    near = {memory.id: memory for memory, _ in tools.memories.nearest(text, ["note"], 5, LEAST_CLOSENESS)}
    tools.embedding.indexes.follow()
    by_keyword = [found // MOST_PASSAGES for found in tools.embedding.indexes.keywords.search(text, [NOTES], 5)]
    matching = tools.memories.resting_on(by_keyword, "note") if by_keyword else []
    near |= {memory.id: memory for memory in matching if memory.status == "active"}
    # To an encoder, locker 57 is much like locker 75.
    specific = set(terms(" ".join([*proper_names(text), *re.findall(r"\w*\d\w*", text)])))
    notes = [memory for memory in near.values() if specific <= set(terms(memory.text))] or list(near.values())
    logits = tools.encoders.ranker().score(text[:1000], [_likeliest_part(memory.text, text) for memory in notes])
    relevant = [memory for memory, logit in zip(notes, logits, strict=True) if logit > LEAST_RELEVANCE]
    return sorted(relevant, key=lambda memory: memory.seq)


def learn(claims: Iterable[Claim], key: str, run: str, tools: Tools) -> None:
    new = []
    for claim in (claim for claim in claims if claim.verdict == "supported"):
        cited = [tools.library.version_id(citation.document, citation.version) for citation in claim.citations]
        sources = tools.library.current(filter(None, cited))
        collections = {document.collection for document in sources.values()}
        if NOTES in collections or None in cited:
            continue
        known = [old for old in tools.memories.same(claim.text, "claim") if is_current(old, tools)]
        if same := next((old for old in known if set(old.collections) <= collections), None):
            tools.memories.count_use(same)
        else:
            data = {"claim": claim.model_dump(mode="json")}
            new.append(
                (Memory.of("claim", claim.text, key, run=run, collections=sorted(collections), data=data), sources)
            )
    tools.memories.add(new)
    for memory, _ in new:
        _supersede_older(memory, tools)


def is_current(memory: Memory, tools: Tools) -> bool:
    """A fact is retired once its source no longer holds its quote."""
    if memory.kind == "claim" and memory.status == "active" and not still_said(claim_of(memory), tools.library):
        tools.memories.update(memory, status="retired")
        memory.status = "retired"
    return memory.status == "active"


def still_said(claim: Claim, library: Library) -> bool:
    for citation in claim.citations:
        document = library.get(citation.document or "")
        if not document or (
            document.version != citation.version and citation.quote not in (library.text(document.id) or "")
        ):
            return False
    return True


def claim_of(memory: Memory) -> Claim:
    return Claim.model_validate(memory.data["claim"])


def supersede(old: Memory, new: Memory, tools: Tools) -> None:
    tools.memories.update(old, status="superseded", superseded_by=new.id)


def _supersede_older(new: Memory, tools: Tools) -> None:
    """The owner's word gives way only to the owner's, and a dated source only to a later one."""
    near = [old for old, _ in tools.memories.nearest(new.text, ["note", "claim"], 6, 0.7)]
    if new.kind == "claim":  # those that an edit has retired are no longer in the index
        cited = claim_of(new).citations[-1].document
        is_sibling = memories.c.data["claim"]["citations"][0]["document"].as_string() == cited
        near += tools.memories.where(sa.and_(memories.c.status == "retired", is_sibling), limit=50)
    for old in near:
        if old.seq < new.seq and (old.kind == new.kind or new.kind == "note") and changes_a_value(old.text, new.text):
            if new.kind == "note" or _is_later(new, old):
                supersede(old, new, tools)
            elif _is_later(old, new):
                supersede(new, old, tools)


def _is_later(fact: Memory, other: Memory) -> bool:
    ours, theirs = (claim_of(one).citations[-1] for one in (fact, other))
    if ours.document == theirs.document:
        return (ours.version or 0) > (theirs.version or 0)
    if ours.published and theirs.published:
        return ours.published > theirs.published
    return fact.seq > other.seq and fact.run != other.run and ours.title == theirs.title


def changes_a_value(old: str, new: str) -> bool:
    """The same statement with another figure or name, and not one about something else or one more of a kind."""
    before, after = (re.findall(r"[\w$€£%.,:]*\w%?", _without_now(in_digits(text))) for text in (old, new))
    lower = [[word.casefold() for word in text] for text in (before, after)]
    edits = [
        edit
        for edit in difflib.SequenceMatcher(None, lower[0], lower[1], autojunk=False).get_opcodes()
        if edit[0] != "equal"
    ]
    if len(edits) != 1 or edits[0][0] != "replace":
        return False
    _, start, end, new_start, new_end = edits[0]
    lead, changed = " ".join(lower[0][:start]), [" ".join(before[start:end]), " ".join(after[new_start:new_end])]
    is_value = all(re.search(r"\d", text) or proper_names(f"on {text}") for text in changed)
    is_predicate = (
        terms(lead)
        and re.search(r" (?:is|are|was|were|has|have|\w+s|\w+ed)\b", lead)
        and not re.search(r"\d.* (?:in|for|on)$", lead)
    )
    is_last = len(terms(" ".join(before[end:]))) <= 2 and not re.search(
        r"\b(?:is|are|was|has)\b", " ".join(before[end:])
    )
    return bool(is_predicate and is_last and (is_value or lead.endswith((" is", " are")))) and not re.search(
        r"\ban? ", lead
    )


def _without_now(text: str) -> str:
    return re.sub(r"(?i)\b(?:from now on|now|currently|today|update|correction)\b,?:? ?", "", text)


def _likeliest_part(text: str, question: str) -> str:
    wanted = set(terms(question))
    return max(
        (text[start : start + 1000] for start in range(0, len(text), 800)),
        key=lambda part: len(wanted & set(terms(part))),
    )
