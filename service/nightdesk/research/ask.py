"""Answers one question: find the evidence, read it in the way that the question calls for, and cite it."""

from collections.abc import Sequence

from nightdesk.research.claims import Answer, Section, quotes_of
from nightdesk.research.compare import compare
from nightdesk.research.consult import consult
from nightdesk.research.extract import pick, ranked_quotes
from nightdesk.research.prose import write_paragraph
from nightdesk.research.question import Question
from nightdesk.research.short_answer import short_answer
from nightdesk.research.subject import spelt_out, unknown_names
from nightdesk.research.tables import answer_from_table
from nightdesk.research.tables.guesses import is_a_guess, is_a_sum_left_undone
from nightdesk.research.tools import Tools
from nightdesk.research.yes_no import yes_or_no
from nightdesk.trail import Trail
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search

HITS = 4
LEAST_CONFIDENCE = 0.3
SURE = 0.85  # below this a large model is asked too
LEAST_RELEVANCE = -1.0  # for a passage to be quoted as an explanation
PARAGRAPH, KEY_SENTENCE = (1600, 6.0), (400, 0.3)  # characters, and how far below the best a sentence may rank
NO_ANSWER = "The sources do not answer this."


def ask(text: str, corpus: Corpus, tools: Tools, trail: Trail) -> Section:
    search = Search(corpus, text)
    hits = _hits(search)
    if not hits:
        return Section(gap=NO_ANSWER)
    if (clearer := spelt_out(search.question, search)) != search.question:
        search = Search(corpus, clearer)
        hits = _hits(search)
    question = Question(search.question)
    trail.read([*hits, *search.most_relevant(8)])
    trail.check()
    has_model = tools.gateway.is_usable(trail)
    if question.is_english and (unknown := unknown_names(question.text, search)):
        return Section(gap=f"No source mentions {', '.join(unknown[:3])}.")
    if question.is_english and (computed := answer_from_table(question, search, tools, trail)):
        return computed
    if question.wants_explanation:
        if is_a_sum_left_undone(question, search.most_relevant(1)[0], tools):
            return _decline(search)
        return _explain(question, search, PARAGRAPH, tools, trail)

    answer = _read(question, hits, search, trail) if question.is_english else None
    if has_model and tools.gateway.is_large and (answer is None or answer.confidence < SURE):
        answer = consult(question, answer, hits, search, tools, trail)
    if answer is None and not question.is_english:
        return _explain(question, search, KEY_SENTENCE, tools, trail)
    if answer is None or answer.confidence < LEAST_CONFIDENCE or is_a_guess(question, answer, tools):
        return _decline(search)
    trail.read(quote.passage for quote in answer.quotes)
    outdated = [answer.outdated.citation()] if answer.outdated else []
    return Section(answer=answer.text, claims=[quote.claim() for quote in answer.quotes], closest=outdated)


def _hits(search: Search) -> list[Passage]:
    return [hit.passage for hit in search.find(HITS) if not search.only_lists_works(hit.passage)]


def _read(question: Question, hits: Sequence[Passage], search: Search, trail: Trail) -> Answer | None:
    if compared := compare(question, search):
        return compared
    trail.check()
    return yes_or_no(question, search) if question.is_yes_no else short_answer(question, hits, search)


def _explain(question: Question, search: Search, size: tuple[int, float], tools: Tools, trail: Trail) -> Section:
    passages = search.most_relevant(5)
    if search.relevance(passages[0]) < LEAST_RELEVANCE:
        return _decline(search)
    claims = [quote.claim() for quote in pick(ranked_quotes(passages, search), *size)]
    return Section(claims=write_paragraph(question.text, claims, tools, trail), gap=None if claims else NO_ANSWER)


def _decline(search: Search) -> Section:
    near = [passage for passage in search.most_relevant(2) if search.relevance(passage) > LEAST_RELEVANCE]
    best = (max(quotes_of(passage), key=lambda quote: search.coverage(quote.text)) for passage in near)
    return Section(gap=NO_ANSWER, closest=[quote.citation() for quote in best])
