"""Whether two questions ask the same thing. To an embedding another year, product or verb looks the same."""

import re

from nightdesk.research.check import NEGATION
from nightdesk.research.english import proper_names
from nightdesk.research.measures import in_digits
from nightdesk.research.question import Question
from nightdesk_memory.encoders import Encoders
from nightdesk_memory.spelling import lemmas
from nightdesk_memory.text import STOP_WORDS, terms, word_set, words

# Words that phrase a question without changing what it asks.
_PHRASING = word_set(
    """please tell know give show let like want exactly number amount long often much frequently year date time city
    town company firm value length duration located take takes place held going able allowed must applies apply get gets
    receive use uses currently current now whats s"""
)
_DIRECTIONS = re.compile(r"(?i)\b(from|to|before|after|since|until|outside|above|below|under|over) (?=(?-i:[A-Z\d]))")
_SHIFTS = re.compile(r"(?i)\b(?:before|(?<!^)after|used to|formerly|previous\w*|no longer|outside|should)\b")
_SORTS = {
    "place": r"\bwhere\b",
    "frequency": r"\bhow (?:often|frequently)\b",
    "duration": r"\bhow long\b",
    "amount": r"\bhow (?:many|much|heavy|deep|big|wide|tall|far)\b",
    "party": r"\bwhom?\b",
    "time": r"^(?:by )?when\b|\b(?:what|which) (?:year|date)\b",
}
_DUPLICATES = "{}\n{}\nAre these two questions asking the same thing?\nOPTIONS:\n- no\n- yes"
_SAME = [
    set(terms(group))
    for group in (
        "cost price priced charge",
        "weigh weight heavy",
        "deep depth",
        "max maximum largest biggest highest",
        "min minimum smallest lowest",
        "employ employees staff people work workers headcount",
        "buy bought acquire purchase",
        "founded founder started established",
        "wrote written write author",
        "manage manager run runs head heads lead leads chair",
        "keep kept retain store storage",
        "rise rose increase grow grew",
        "end expire finish",
        "generate produce make",
        "month monthly",
        "year yearly annual annually",
        "supply supplier",
        "design designer",
        "pay paid paying",
        "headquarters headquartered hq",
        "ceo chief executive",
    )
]


def could_be_the_same(one: str, other: str) -> bool:
    """By what code can tell: the same figures, names, signs and sort of answer."""
    sorts = {_sort(Question(text)) for text in (one, other)} - {""}
    return (
        _figures(one) == _figures(other)
        and _named(one) <= set(words(other))
        and _named(other) <= set(words(one))
        and bool(NEGATION.search(one)) == bool(NEGATION.search(other))
        and _shifts(one) == _shifts(other)
        and _directions(one, other)
        and len(sorts) <= 1
        and Question(one).qualifiers == Question(other).qualifiers
    )


def is_the_same(one: str, other: str, answer: str | None, encoders: Encoders, evidence: str = "") -> bool:
    """Each of three judges makes mistakes, but seldom the same ones. `evidence` is what gave `other` its answer."""
    if not could_be_the_same(one, other) or not (Question(one).is_english and Question(other).is_english):
        return False
    asks, asks_too = _content(one), _content(other)
    ours, theirs = asks - asks_too, asks_too - asks
    if any(a != b and (a.endswith(b) or b.endswith(a)) for a in ours for b in theirs):  # "redesigned", "unpaid"
        return False
    new, old = (_as_statement(Question(text), answer or "something") for text in (one, other))
    pairs = [(new, old), (old, new), (one, other), (other, one), (evidence or old, new)]
    there, back, asked, asked_back, supported = (judged.entailment for judged in encoders.entailer.judge(pairs))
    as_statements, as_questions = min(there, back), min(asked, asked_back)
    yes, no = encoders.text_reader.read(_DUPLICATES.format(other, one)).likelihoods(["yes", "no"])
    if not ours and not theirs:
        return yes > no and (as_statements > 0.9 or (as_statements > 0.1 and as_questions > 0.9))
    return yes - no > 0.3 and as_statements > 0.9 and as_questions > 0.9 and supported > 0.9


def _as_statement(question: Question, answer: str) -> str:
    return question.assertion if question.is_yes_no else question.statement(answer)


def _figures(text: str) -> set[str]:
    """Numbers, and whatever else is spelt like a code."""
    return set(re.findall(r"[\w.]*[\d_][\w.]*\w|\d|\w[+#]+|[<>=$€£%]|(?<!\w)-+\w+", in_digits(text).casefold()))


def _named(text: str) -> set[str]:
    return {
        word for name in proper_names(text) for word in words(name) if not re.fullmatch("c[eft]o|hq", word)
    } - STOP_WORDS


def _directions(one: str, other: str) -> bool:
    """From Oslo is not to Oslo."""
    ours, theirs = (
        {text[m.end() :].split()[0].strip("?.,"): m[1].lower() for m in _DIRECTIONS.finditer(text)}
        for text in (one, other)
    )
    return all(theirs.get(name, direction) == direction for name, direction in ours.items())


def _shifts(text: str) -> set[str]:
    found = {shift.lower() for shift in _SHIFTS.findall(text)}
    return found | ({"future"} if re.search(r"(?i)\bwill\b|\bgoing to\b", text) else set())


def _sort(question: Question) -> str:
    """The sort of answer that it wants, if its wording says."""
    if question.wants_explanation:
        return "why" if "why" in question.core.lower() else "how"
    if question.is_yes_no:
        return "yes or no"
    return next((sort for sort, pattern in _SORTS.items() if re.search(pattern, question.core.lower())), "")


def _content(text: str) -> set[str]:
    """Each word by the first of its kind."""
    is_price = re.search(r"(?i)^how much (?:is|are)\b", text)
    found = []
    for word in [*words(text), *["cost"] * bool(is_price)]:
        if word not in STOP_WORDS | _PHRASING or (word == "year" and re.search(r"\b(?:per|a|each) year", text)):
            for term in terms(word)[:1]:
                base = terms(lemmas(word).get("VERB", (word,))[0]) or [term]
                found.append(next((min(same) for same in _SAME if {term, base[0]} & same), base[0]))
    return set(found) - {"per"}
