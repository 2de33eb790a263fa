"""Questions about two named things. Readers guess at these, so each side is looked up and code compares."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from nightdesk.research.candidates import locate, reader_prompt, trimmed
from nightdesk.research.claims import Answer, Quote, quotes_of
from nightdesk.research.question import Question
from nightdesk.research.sides import Pair, find_pair
from nightdesk.research.values import NUMBER, first_date, numbers
from nightdesk.research.yes_no import leaning
from nightdesk_memory.encoders.network import in_parallel
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import STOP_WORDS, terms

COMPUTED = 0.9
_EARLIER = r"older|oldest|elder|first|earlier|earliest|before|sooner"
_LATER = r"younger|youngest|later|latest|last|newer|newest|recent(?:ly)?|after|second"
_EVENT = re.compile(
    r"(?i)\b(born|built|made|written|die|came out|come out|(?!united|named|based|located)[a-z]{3,}ed)\b"
)
# A comparative: whether the greater value wins, and how to ask for that value.
_MEASURES = {
    "taller|tallest": (True, "How tall is {}?"),
    "higher|highest": (True, "How high is {}?"),
    "longer|longest": (True, "How long is {}?"),
    "shorter|shortest": (False, "How long or tall is {}?"),
    "larger|largest|bigger|biggest|greater": (True, "How large is {}?"),
    "smaller|smallest": (False, "How large is {}?"),
    "lower|lowest": (False, "How high is {}?"),
    "heavier|heaviest": (True, "What is the weight of {}?"),
    "lighter|lightest": (False, "What is the weight of {}?"),
    "faster|fastest": (True, "How fast is {}?"),
    "(?:more|most) expensive|costs? (?:more|most)": (True, "What is the price of {}?"),
    "cheaper|cheapest|costs? (?:less|least)": (False, "What is the price of {}?"),
    "(?:more|most) populous|(?:more|most) populated": (True, "What is the population of {}?"),
    "more|most": (True, ""),
    "fewer|fewest|less|least": (False, ""),
}


class Fact(NamedTuple):
    text: str
    quote: Quote
    is_verbatim: bool


def compare(question: Question, search: Search) -> Answer | None:
    """None if the question is not of this kind."""
    pair = find_pair(question, search)
    if pair is None:
        return None
    if pair.is_choice:
        return _by_date(pair, search) or _by_amount(pair, search) or _by_description(question, pair, search)
    if question.is_yes_no:
        return _same(pair, search) or _both(pair, search)
    return _in_common(question, pair, search)


def _look_up(template: str, pair: Pair, search: Search) -> list[Fact]:
    """Each side's answer to a question with {} for its name."""

    def one(side: int) -> Fact:
        asked = template.replace("{}", pair.names[side])
        passage = pair.passage(side, asked, search)
        written = search.corpus.encoders.text_reader.read(reader_prompt(passage.in_context, asked)).write()
        located = locate(trimmed(written), quotes_of(passage)) if trimmed(written) else None
        return Fact(*located, True) if located else Fact(written, quotes_of(passage)[0], False)

    return in_parallel(one, range(2))


def _decide(pair: Pair, values: Sequence[object], quotes: Sequence[Quote], greater_wins: bool) -> Answer:
    first_is_greater = values[0] > values[1]  # type: ignore[operator]
    winner = pair.names[0 if first_is_greater == greater_wins else 1]
    return Answer(winner, COMPUTED if values[0] != values[1] else 0, list(dict.fromkeys(quotes)))


def _by_date(pair: Pair, search: Search) -> Answer | None:
    order = re.search(rf"(?i)(?<!of the )\b(?:({_LATER})|{_EARLIER})\b", pair.rest)
    if not order:
        return None
    event = found[1].lower() if (found := _EVENT.search(pair.rest)) else "born or founded"
    template = (
        "When did {} die?" if event.startswith("die") else f"When was {{}} {event.replace('come out', 'released')}?"
    )
    dates, quotes = [], []
    for side, fact in enumerate(_look_up(template, pair, search)):
        date = first_date(fact.text) if fact.is_verbatim else None
        dated = [fact.quote] if date else quotes_of(pair.passage(side, template, search))[:2]
        quote = next((quote for quote in dated if first_date(quote.text)), None)
        if quote is None:
            return Answer("", 0, [])
        dates.append(date or first_date(quote.text) or ())
        quotes.append(quote)
    shared = min(map(len, dates))
    return _decide(pair, [date[:shared] for date in dates], quotes, greater_wins=bool(order[1]))


def _by_amount(pair: Pair, search: Search) -> Answer | None:
    matches = {p: re.search(rf"(?i)\b(?:{p})\b((?: (?:number of )?[a-z]+){{0,2}})", pair.rest) for p in _MEASURES}
    pattern, found = next(((pattern, found) for pattern, found in matches.items() if found), ("", None))
    if found is None:
        return None
    greater_wins, template = _MEASURES[pattern]
    thing = " ".join(word for word in found[1].split() if word not in STOP_WORDS and word != "number")
    is_count = not template or "number of" in found[1]
    if thing:
        template = f"How many {thing} does {{}} have?" if is_count else f"What is the {thing} of {{}}?"
    facts = _look_up(template, pair, search) if template else []
    amounts = [_amount(fact) for fact in facts]
    if len(amounts) < 2 or amounts[0] is None or amounts[1] is None:
        return None
    if not is_count and amounts[0][1] != amounts[1][1]:
        return None
    return _decide(pair, [amounts[0][0], amounts[1][0]], [fact.quote for fact in facts], greater_wins)


def _amount(fact: Fact) -> tuple[Decimal, str] | None:
    """A number with its unit."""
    if not fact.is_verbatim or not (number := NUMBER.search(fact.text)):
        return None
    after = fact.quote.text.partition(number[0])[2]
    return numbers(number[0])[0], (number["currency"] or "".join(terms(after[:30])[:1])).strip()


def _by_description(question: Question, pair: Pair, search: Search) -> Answer:
    """ "Which is a film critic, A or B?": read both together, and try the description on each."""
    passages = [pair.passage(side, question.text, search) for side in range(2)]
    encoders = search.corpus.encoders

    def prefers_first(order: Sequence[Passage]) -> float:
        prompt = reader_prompt("\n".join(passage.in_context for passage in order), question.text)
        first, second = encoders.text_reader.read(prompt).likelihoods(pair.names)
        return first - second

    statements = [Question(pair.rest.replace("{}", "")).statement(name) for name in pair.names]
    first, second = encoders.entailer.judge([(p.in_context, s) for p, s in zip(passages, statements, strict=True)])
    vote = sum(in_parallel(prefers_first, [passages, passages[::-1]])) / 2
    vote += (
        math.log((first.entailment + 0.01) / (second.entailment + 0.01)) + second.contradiction - first.contradiction
    )
    return Answer(pair.names[vote < 0], math.tanh(abs(vote) / 2), _best_quotes(passages, search))


def _same(pair: Pair, search: Search) -> Answer | None:
    found = re.search(r"(?i)\b(?:the )?(same|different) ([a-z]+(?: of [a-z]+)?)", pair.rest)
    if not found:
        return None
    facts = _look_up(f"What is the {found[2]} of {{}}?", pair, search)
    asked = set(terms(pair.rest))
    said = [set(terms(fact.text)) - asked for fact in facts]
    is_same = any(
        said[side] and said[side] <= set(terms(f"{other.text} {other.quote.in_context}"))
        for side, other in enumerate(facts[::-1])
    )
    return Answer("yes" if is_same == (found[1].lower() == "same") else "no", 0.7, [fact.quote for fact in facts])


def _both(pair: Pair, search: Search) -> Answer:
    questions = [Question(pair.about(side)) for side in range(2)]
    passages = [pair.passage(side, question.text, search) for side, question in enumerate(questions)]
    sides = in_parallel(lambda i: leaning(questions[i], passages[i].in_context, search.corpus.encoders), range(2))
    vote = min(side.towards_yes + side.entailment - 1 for side in sides)
    return Answer("yes" if vote > 0 else "no", 0.4 + 0.5 * math.tanh(abs(vote) / 3), _best_quotes(passages, search))


def _in_common(question: Question, pair: Pair, search: Search) -> Answer | None:
    """The phrase that both sides' passages hold and the reader likes best."""
    if not re.search(r"(?i)\b(?:both|common|shared?|mutual|same)\b|\{\}(?:,? (?:are|were|have)\b|\W*$)", pair.rest):
        return None
    passages = [pair.passage(side, question.text, search) for side in range(2)]
    own, other = (re.findall(r"\w+(?:[-.]\w+)*|[^\w\s]", passage.text) for passage in passages)
    elsewhere, asked = f" {' '.join(other).lower()} ", set(terms(question.text))
    runs = (own[start : start + length] for start in range(len(own)) for length in range(1, 5))
    phrases = list(
        dict.fromkeys(
            " ".join(run)
            for run in runs
            if terms(run[0]) and terms(run[-1]) and all(word[0].isalnum() for word in run)
            if f" {' '.join(run).lower()} " in elsewhere and not asked.issuperset(terms(" ".join(run)))
        )
    )[:30]
    if not phrases or passages[0] == passages[1]:
        return None
    prompt = reader_prompt("\n".join(passage.in_context for passage in passages), question.text)
    scores = search.corpus.encoders.text_reader.read(prompt).likelihoods(phrases)
    score, phrase = max(zip(scores, phrases, strict=True))
    located = [found for passage in passages if (found := locate(phrase, quotes_of(passage)))]
    return Answer(phrase, 0.7, [quote for _, quote in located]) if score > -7 and len(located) == 2 else None


def _best_quotes(passages: Sequence[Passage], search: Search) -> list[Quote]:
    best = (max(quotes_of(passage), key=lambda quote: search.coverage(quote.in_context)) for passage in passages)
    return list(dict.fromkeys(best))
