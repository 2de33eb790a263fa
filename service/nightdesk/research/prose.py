"""Turns quotes into a paragraph: the model writes, the checker decides what stays."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from nightdesk.models.gateway import without_thoughts
from nightdesk.research.check import check, loose_passage
from nightdesk.research.claims import Claim, Quote
from nightdesk.research.tools import Tools
from nightdesk.research.values import numbers
from nightdesk.trail import Trail
from nightdesk_memory.text import is_english, sentences, terms

SMALL_MODEL_READS = 450  # characters; reading is what takes a small model's time


class Sentences(BaseModel):
    sentences: list[Annotated[str, Field(max_length=400)]] = Field(min_length=1, max_length=8)


def write_paragraph(request: str, claims: Sequence[Claim], tools: Tools, trail: Trail) -> list[Claim]:
    """A checked sentence takes the place of the claims whose content it keeps. All others stand as they are."""
    notes = _notes(claims, tools)
    written: dict[int, list[Claim]] = {}
    for sentence in _draft(request, notes, tools, trail) if notes else []:
        checked = check(sentence, notes, tools.encoders)
        replaced = [note.passage.id for note in checked.quotes if _keeps_content(sentence, note)]
        if checked.verdict == "supported" and replaced and written.keys().isdisjoint(replaced):
            citations = [citation for note in checked.quotes for citation in claims[note.passage.id].citations]
            written |= {place: [] for place in replaced}
            written[min(replaced)] = [Claim(text=sentence, verdict="supported", citations=citations)]
    return [new for place, claim in enumerate(claims) for new in written.get(place, [claim])]


def _notes(claims: Sequence[Claim], tools: Tools) -> list[Quote]:
    """What the model may reword: plain sentences that the checker can read. Each is numbered by its claim's place."""
    notes, room = [], 10**6 if tools.gateway.is_large else SMALL_MODEL_READS
    disputed = {near for place, claim in enumerate(claims) if claim.disputes for near in (place - 1, place)}
    for place, claim in enumerate(claims):
        is_plain = claim.text.endswith(".") and not claim.cells and place not in disputed
        if is_plain and is_english(claim.text) and len(claim.text) <= room:
            notes.append(Quote(loose_passage(place, claim.text, claim.citations[-1].locator), 0, len(claim.text)))
            room -= len(claim.text)
    return notes


def _draft(request: str, notes: Sequence[Quote], tools: Tools, trail: Trail) -> list[str]:
    evidence = "\n".join(f"- {note.in_context if tools.gateway.is_large else note.text}" for note in notes)
    tokens = min(60 + len(evidence) // 3, 700)
    reply = tools.gateway.ask(trail, "write", Sentences, tokens, evidence, request=request[:500])
    drafted = without_thoughts("\n".join(reply.sentences)) if reply else ""
    return [text for text in dict.fromkeys(sentences(drafted)) if not text[0].islower() and text.endswith(".")]


def _keeps_content(sentence: str, quote: Quote) -> bool:
    own = set(terms(quote.text))
    return len(own.intersection(terms(sentence))) >= 0.7 * len(own) and set(numbers(quote.text)) <= set(
        numbers(sentence)
    )
