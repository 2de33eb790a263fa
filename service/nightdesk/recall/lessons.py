"""What the owner's "wrong" teaches."""

from collections.abc import Sequence

from nightdesk.recall.facts import note_citation, write_note
from nightdesk.recall.sameness import could_be_the_same, is_the_same
from nightdesk.research.claims import Claim, Section
from nightdesk.research.tools import Tools
from nightdesk_memory.memories import Memory, fingerprint

LONGEST_SHORT_ANSWER = 6  # words


def teach(lesson: Memory, correction: str | None, sources: set[int], tools: Tools) -> None:
    """`lesson.data` holds the wrong answer and its quotes. An earlier lesson on the same question gives way."""
    for earlier in tools.memories.same(lesson.text, "lesson"):
        if correction:
            tools.memories.update(earlier, status="superseded", superseded_by=lesson.id)
    if correction:
        lesson.data["correction"] = correction
        sources = sources | {write_note(lesson, correction, tools.library)}
    tools.memories.add([(lesson, sources)])


def lessons_on(question: str, scope: Sequence[str], tools: Tools) -> list[Memory]:
    """Those that might be about this question."""
    near = [memory for memory, _ in tools.memories.nearest(question, ["lesson"], 5, 0.6)]
    return [m for m in near if set(m.collections) <= set(scope) and could_be_the_same(question, m.text)]


def correction_for(question: str, lessons: Sequence[Memory], tools: Tools) -> Memory | None:
    for lesson in (lesson for lesson in lessons if "correction" in lesson.data):
        if fingerprint(question) == fingerprint(lesson.text):
            return lesson
        if is_the_same(question, lesson.text, lesson.data["answer"], tools.encoders):
            return lesson
    return None


def repeated_mistake(section: Section, lessons: Sequence[Memory]) -> Memory | None:
    """The same answer from the same words to a like question, however it was worded."""
    quotes = {citation.quote for claim in section.claims for citation in claim.citations}
    for lesson in lessons:
        wrong, ours = (lesson.data["answer"] or "").casefold(), (section.answer or "").casefold()
        is_same_answer = wrong in ours or ours in wrong if wrong and ours else wrong == ours
        if is_same_answer and quotes.intersection(lesson.data["quotes"][-1:]):
            return lesson
    return None


def corrected(question: str, lesson: Memory, tools: Tools) -> Section:
    citation = note_citation(lesson, tools.library) if "correction" in lesson.data else None
    if citation is None:
        return Section(gap="The only answer that the sources give was marked wrong.")
    answer = citation.quote.rstrip(".")
    if len(answer.split()) > LONGEST_SHORT_ANSWER:
        spans = tools.encoders.span_reader.read(question, answer)
        read = next((answer[start:end] for start, end in spans.best(1)), "")
        answer = read if spans.best_margin > 0 and read != lesson.data["answer"] else ""
    return Section(
        answer=answer or None, claims=[Claim(text=citation.quote, verdict="supported", citations=[citation])]
    )
