"""Asks a large chat model what our own readers are unsure of. Its answer counts only if a source holds it."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from nightdesk.models.gateway import without_thoughts
from nightdesk.research.candidates import LONGEST_ANSWER, locate, trimmed
from nightdesk.research.claims import Answer
from nightdesk.research.extract import ranked_quotes
from nightdesk.research.question import Question
from nightdesk.research.support import supporting_quotes
from nightdesk.research.tools import Tools
from nightdesk.trail import Trail
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search

PASSAGES = 5
TRUST = 0.7  # the model's "unknown" overrules readers who are less sure than this


class Reply(BaseModel):
    answer: str = Field(max_length=LONGEST_ANSWER)


def consult(
    question: Question, own: Answer | None, hits: Sequence[Passage], search: Search, tools: Tools, trail: Trail
) -> Answer | None:
    read = [quote.passage for quote in own.quotes] if own else []
    passages = list(dict.fromkeys([*hits[:3], *read, *search.most_relevant(PASSAGES)]))[:PASSAGES]
    trail.read(passages)
    evidence = "\n\n".join(passage.in_context for passage in passages)
    reply = tools.gateway.ask(trail, "answer", Reply, 60, evidence, question=question.text)
    if reply is None:
        return own
    said = trimmed(without_thoughts(reply.answer))
    if said.lower() == "unknown":
        return own if own and own.confidence >= TRUST else None
    if own and said.lower() == own.text.lower():
        return Answer(own.text, max(own.confidence, TRUST), own.quotes)
    quotes = list(ranked_quotes(passages, search))
    if question.is_yes_no and said.lower() in ("yes", "no"):
        return Answer(said.lower(), TRUST, own.quotes if own else quotes[:2])
    if said and (located := locate(said, quotes)):
        return Answer(located[0], TRUST, supporting_quotes(located[1], hits, search))
    return own
