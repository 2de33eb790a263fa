"""Turns quotes into a paragraph: the model writes, the checker decides what stays."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from nightdesk.models.gateway import without_thoughts
from nightdesk.models.prompts import Prompt
from nightdesk.research.check import check
from nightdesk.research.claims import Claim, Quote
from nightdesk.research.tools import Tools
from nightdesk.research.values import numbers
from nightdesk.trail import Trail
from nightdesk_memory.text import is_english, sentences, terms

WRITE = Prompt(Path(__file__).with_name("prompts") / "write.txt")
SMALL_MODEL_READS = 450  # characters; reading is what takes a small model's time


class Sentences(BaseModel):
    sentences: list[Annotated[str, Field(max_length=400)]] = Field(min_length=1, max_length=8)


def write_paragraph(request: str, quotes: Sequence[Quote], tools: Tools, trail: Trail) -> list[Claim]:
    """A checked sentence takes the place of the quotes whose content it keeps. All other quotes stand as they are."""
    claims = {quote: [quote.claim()] for quote in quotes}
    notes = _notes(quotes, tools)
    for sentence in _draft(request, notes, tools, trail) if notes else []:
        checked = check(sentence, notes, tools.encoders)
        replaced = [quote for quote in checked.quotes if _keeps_content(sentence, quote)]
        if checked.verdict == "supported" and replaced and all(claims[quote] == [quote.claim()] for quote in replaced):
            claims |= {quote: [] for quote in replaced} | {replaced[0]: [checked.claim(sentence)]}
    return [claim for quote in quotes for claim in claims[quote]]


def _notes(quotes: Sequence[Quote], tools: Tools) -> list[Quote]:
    """What the model may reword: only what the checker can read."""
    notes, room = [], 10**6 if tools.gateway.is_large else SMALL_MODEL_READS
    for quote in quotes:
        if quote.passage.kind != "code" and is_english(quote.text) and len(quote.text) <= room:
            notes.append(quote)
            room -= len(quote.text)
    return notes


def _draft(request: str, notes: Sequence[Quote], tools: Tools, trail: Trail) -> list[str]:
    evidence = "\n".join(f"- {note.in_context if tools.gateway.is_large else note.text}" for note in notes)
    tokens = min(60 + len(evidence) // 3, 700)
    reply = tools.gateway.ask(trail, WRITE, Sentences, tokens, evidence, request=request[:500])
    drafted = without_thoughts("\n".join(reply.sentences)) if reply else ""
    return [text for text in dict.fromkeys(sentences(drafted)) if not text[0].islower() and text.endswith(".")]


def _keeps_content(sentence: str, quote: Quote) -> bool:
    own = set(terms(quote.text))
    return len(own.intersection(terms(sentence))) >= 0.7 * len(own) and set(numbers(quote.text)) <= set(
        numbers(sentence)
    )
