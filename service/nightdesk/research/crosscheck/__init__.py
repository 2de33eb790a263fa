"""Holds the owner's statements against other sources, and a report's sources against each other."""

import re
from collections.abc import Iterator, Sequence

from nightdesk.research.claims import Comparison
from nightdesk.research.crosscheck.facts import Fact, facts_of
from nightdesk.research.crosscheck.match import Matcher
from nightdesk.research.dossier import Dossier
from nightdesk.research.english import is_command
from nightdesk.research.wording import Statement
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.passage import Passage
from nightdesk_memory.text import terms

MOST_MENTIONS = 300
MOST_PUBLIC_FACTS = 4000
NEIGHBOURS = 8
_ABOUT_THEM = re.compile(r"(?i)\b(?:they|their|them)\b")
_ABOUT_US = re.compile(r"^(?:\S+ ){,2}(?:[Ww]e|[Oo]ur|I)\b|^Agreed\b|^\w+ (?:to|will) \w+ the\b")


def internal_statements(dossier: Dossier, library: Corpus) -> list[Statement]:
    """What the owner's documents say about the subject: whole documents on it, and mentions in others."""
    subject = dossier.subject
    found = library.by_keyword(subject.short, MOST_MENTIONS) if subject.name else library.candidates(subject.text, 12)
    passages: dict[Passage, None] = {}
    for passage in found:
        is_whole = dossier.voice(passage.version_id) != "passing"
        passages |= dict.fromkeys([*(dossier.opening(passage.version_id) if is_whole else []), passage])
    documents = list(dict.fromkeys(passage.document for passage in passages))
    return dossier.statements(sorted(passages, key=lambda p: (documents.index(p.document), p.id)))


def facts_on_the_pages(dossier: Dossier) -> list[Fact]:
    statements = sorted(dossier.statements(dossier.on_the_pages()), key=lambda statement: statement.voice != "own")
    return [fact for statement in statements for fact in facts_of(statement, dossier.subject)][:MOST_PUBLIC_FACTS]


def cross_check(statements: Sequence[Statement], dossier: Dossier) -> Iterator[Comparison]:
    """Against the dossier's corpus, leaving out each statement's own document."""
    subject, corpus = dossier.subject, dossier.corpus
    matcher, public = Matcher(subject, corpus.encoders), facts_on_the_pages(dossier)
    for statement in statements:
        dossier.trail.check()
        facts = facts_of(statement, subject)
        if not facts or (subject.name and _is_about_us(facts[0])):
            continue
        document = statement.quote.passage.document
        near = corpus.elsewhere(facts[0].text, NEIGHBOURS, document) if corpus.collections else []
        others = public + [fact for other in dossier.statements(near) for fact in facts_of(other, subject)]
        # A row's words name its subject; only its figures, if it has any, are claims.
        facts = [fact for fact in facts if fact.value] or facts
        matches = [match for fact in facts if (match := matcher.verdict(fact, others))]
        conflicts = [match for match in matches if match.finding == "conflict"]
        shown = {match.other.statement.quote: match for match in conflicts or matches[:1]}
        for quote, match in shown.items():
            yield Comparison(finding=match.finding, internal=statement.quote.citation(), external=quote.citation())
        if not matches and _is_a_claim(facts[0], dossier):
            yield Comparison(finding="unconfirmed", internal=statement.quote.citation())


def _is_about_us(fact: Fact) -> bool:
    return bool(_ABOUT_US.search(fact.text)) and not _ABOUT_THEM.search(fact.text)


def _is_a_claim(fact: Fact, dossier: Dossier) -> bool:
    """Notes also hold greetings, advice and who did what."""
    text, subject = fact.text, dossier.subject
    if is_command(text.partition(", ")[2]) and text.startswith("If "):
        return False
    if fact.value or fact.statement.quote.passage.kind == "row" or _ABOUT_THEM.search(text):
        return True
    if not subject.name:
        return len(terms(text)) > 1 and not re.match(r"(?i)(?:thank|dear|hello|hi|best|kind|see you)\b", text)
    is_personal = re.search(r"\b(?:I|my|me)\b", text)
    return not is_personal and (subject.is_in(text) or bool(re.match(r"(?:The|There|An?|No) |[^:]{2,25}: ", text)))
