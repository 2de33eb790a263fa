"""The checker: does a source support a claim? Entailment judges the meaning, and code the facts that it overlooks."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from nightdesk.research.claims import Quote, Verdict, quotes_of
from nightdesk.research.values import MONTH, MONTHS, NUMBER_WORDS, ORDINALS, numbers
from nightdesk_memory.encoders import Encoders
from nightdesk_memory.passage import Passage
from nightdesk_memory.text import fold, is_english, names, terms, words

MOST_QUOTES = 6
LONGEST_CLAIM = 1500
NEGATION = re.compile(r"(?i)\b(?:not|no|never|none|neither|nor|cannot|without|nobody|nothing)\b|n['’]t\b")


class Checked(NamedTuple):
    verdict: Verdict
    score: float
    quotes: list[Quote]


def loose_passage(place: int, text: str, heading: str = "") -> Passage:
    """For a text that is in no document."""
    return Passage(place, "", 1, str(place), "", None, False, 0, "prose", heading, "", False, text)


def check_against_texts(claim: str, texts: Sequence[str], encoders: Encoders) -> Checked:
    passages = [loose_passage(place, text) for place, text in enumerate(texts)]
    return check(claim, [quote for passage in passages for quote in quotes_of(passage)], encoders)


def check(claim: str, quotes: Sequence[Quote], encoders: Encoders, together: bool = False) -> Checked:
    """With `together`, the quotes are read as one passage instead of being searched for the best."""
    wanted = _plain(claim)
    if same := _same_words(wanted, quotes):
        return Checked("supported", 1.0, same)
    chosen, coverage = _covering(claim, quotes)
    if not chosen:
        return Checked("unverified", 0.0, [])
    premises = [list(quotes)] if together else [chosen[:1], chosen[:2], chosen][: len(chosen)]
    texts = [_premise(premise, quotes) for premise in premises]
    if len(claim) > LONGEST_CLAIM or not is_english(claim) or not is_english(chosen[0].text):
        return Checked("unverified", 0.4 * coverage, chosen[:1])  # beyond what the entailment model can read
    judged = encoders.entailer.judge([(text, claim) for text in texts])
    entailed = [j.entailment for j in judged]
    best = next((i for i, value in enumerate(entailed) if value > 0.9), entailed.index(max(entailed)))
    (relevance,) = encoders.ranker().score(claim, texts[-1:])
    wrong_values = _missing_values(claim, texts[best]) + _is_altered(claim, chosen[0].text)
    missing_names = _missing_names(claim, texts[best])
    logit = math.log((max(entailed) + 1e-3) / (1 - max(entailed) + 1e-3))
    logit = 0.2 * logit + 2.5 * coverage + 0.08 * relevance - 1.3 * min(wrong_values, 2) - 0.4 * min(missing_names, 2)
    score = 1 / (1 + math.exp(2 - logit))
    if entailed[best] > 0.7 and not wrong_values and not missing_names and coverage > 0.5:
        return Checked("supported", 0.5 + score / 2, premises[best])
    is_contradicted = judged[0].contradiction > 0.8 and max(entailed) < 0.5 and coverage > 0.4
    return Checked(
        "contradicted" if is_contradicted else "unverified", score / 2, premises[0 if is_contradicted else best]
    )


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".!。")


def _same_words(wanted: str, quotes: Sequence[Quote]) -> list[Quote]:
    """Whole sentences that say exactly this. A part of one is no proof: "it is false that ..." may come before it."""
    plain = [" ".join(quote.text.casefold().split()) for quote in quotes]
    for first in (i for i, text in enumerate(plain) if wanted.startswith(text.rstrip(".!。"))):
        for last in range(first + 1, min(first + MOST_QUOTES, len(quotes)) + 1):
            if wanted.replace(" ", "") == "".join(plain[first:last]).replace(" ", "").rstrip(".!。"):
                return list(quotes[first:last])
    return []


def _covering(claim: str, quotes: Sequence[Quote]) -> tuple[list[Quote], float]:
    """The few quotes that hold most of the claim's words, best first, and the share of them that they hold."""
    wanted = _content(claim)
    held = {quote: wanted & _content(quote.in_context) for quote in quotes}
    counts = Counter(term for found in held.values() for term in found)
    weight = {term: 1 + 1 / (1 + counts[term]) for term in wanted}
    chosen: list[Quote] = []
    left = set(wanted)
    while len(chosen) < MOST_QUOTES:
        gains = {
            quote: (sum(weight[t] for t in found & left) + 0.3 * len(found)) / (60 + len(quote.text) / 12)
            for quote, found in held.items()
            if found & left
        }
        if not gains:
            break
        chosen.append(max(gains, key=gains.__getitem__))
        left -= held[chosen[-1]]
    return chosen, 1 - len(left) / max(len(wanted), 1)


def _content(text: str) -> set[object]:
    return {*(term for term in terms(text) if not term[:1].isdigit()), *numbers(text)}


def _premise(chosen: Sequence[Quote], quotes: Sequence[Quote]) -> str:
    """In the source's order, each heading once."""
    parts, context = [], ""
    for quote in sorted(chosen, key=quotes.index):
        parts.append(quote.text if quote.passage.context == context else quote.in_context)
        context = quote.passage.context
    return " ".join(parts)


def _values(text: str) -> set[object]:
    months = {("month", MONTHS[name[:3].lower()]) for name in re.findall(rf"\b(?=[A-Z])(?i:{MONTH})", text)}
    return {*numbers(text), *months}


def _missing_values(claim: str, premise: str) -> int:
    known = _values(premise) | {ORDINALS.get(word) for word in words(premise)} | {1}
    known |= {("month", int(month)) for month in re.findall(r"\b\d{4}-(\d\d)-\d\d\b", premise)}
    return len(_values(claim) - known)


def _missing_names(claim: str, premise: str) -> int:
    premise_terms = set(terms(premise))
    named = [word for name in names(claim) for word in name.split() if not re.fullmatch(f"(?i){MONTH}", word)]
    if named and claim.startswith(named[0]) and names(claim)[0] == named[0]:
        named = named[1:]  # any sentence starts with a capital
    absent = {word for word in named if not premise_terms.issuperset(terms(word)) and fold(word) not in fold(premise)}
    return len(absent)


def _is_altered(claim: str, source: str) -> bool:
    """A near copy of a sentence in which a number, a name or a negation has changed. Entailment often misses those."""
    ours, theirs = (re.findall(r"n['’]t\b|\w+?(?=n['’]t\b)|\d[\d,.]*\d|\w+", text) for text in (claim, source))
    matcher = difflib.SequenceMatcher(
        None, [w.casefold() for w in theirs], [w.casefold() for w in ours], autojunk=False
    )
    if sum(block.size for block in matcher.get_matching_blocks()) < 0.75 * len(ours):
        return False
    negations = 0
    for change, start, end, our_start, our_end in matcher.get_opcodes():
        old, new = " ".join(theirs[start:end]), " ".join(ours[our_start:our_end])
        if change == "equal" or max(end - start, our_end - our_start) > 4:
            continue
        negations += len(NEGATION.findall(new)) - len(NEGATION.findall(old))
        if change == "replace" and _is_fact(old) and _is_fact(new) and not _is_same_fact(old, new):
            return True
    return negations != 0


def _is_fact(text: str) -> bool:
    return bool(names(text) or numbers(text)) or text.casefold() in ORDINALS | NUMBER_WORDS


def _is_same_fact(old: str, new: str) -> bool:
    return _values(new) <= _values(old) if _values(new) else set(terms(new)) <= set(terms(old)) and bool(terms(new))
