"""Decides whether two facts are about the same thing, and then whether they agree.

Entailment models call any two unrelated sentences a contradiction. So the test of "the same thing" is a swap: put the
other fact's value into ours, and see whether the other fact then entails it. Code compares the values themselves.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Literal, NamedTuple

import numpy as np

from nightdesk.research.check import NEGATION
from nightdesk.research.crosscheck.facts import Fact
from nightdesk.research.english import proper_names
from nightdesk.research.measures import PERIOD
from nightdesk.research.voices import Subject
from nightdesk_memory.encoders import Encoders
from nightdesk_memory.text import terms

CANDIDATES = 6
LEAST_CLOSENESS = 0.12
STALE = timedelta(days=365)
_ORIGINS = re.compile(r"\b(?:(?<!co-)founded|started|began|formerly|previously|originally|used to)\b")


class Match(NamedTuple):
    finding: Literal["conflict", "agreement"]
    other: Fact
    strength: float


class Matcher:
    def __init__(self, subject: Subject, encoders: Encoders) -> None:
        self.subject, self.encoders = subject, encoders
        self._own_terms = set(terms(subject.name))

    def verdict(self, fact: Fact, others: Sequence[Fact]) -> Match | None:
        """Agreement wins, unless the source that agrees is out of date and the one that conflicts is not."""
        matches = self.matches(fact, others)
        return max(matches, key=lambda m: (not is_stale(m.other), m.finding == "agreement", m.strength), default=None)

    def rivals(self, fact: Fact, others: Sequence[Fact]) -> list[Fact]:
        """Clear disagreements on a value, whatever else agrees with it."""
        fact = _knowing_names(fact, others)
        unequal = [o for o in others if fact.value and o.value and not fact.value.equals(o.value)]
        matches = self.matches(fact, [other for other in unequal if self._has_names(other, fact)], 0.4)
        return [match.other for match in matches if match.strength > 1.2]

    def matches(self, fact: Fact, others: Sequence[Fact], least: float = LEAST_CLOSENESS) -> list[Match]:
        fact = _knowing_names(fact, others)
        if fact.value:
            others = [other for other in others if other.value and other.value.kind == fact.value.kind]
        else:
            others = list({other.text: Fact(other.text, other.statement) for other in others}.values())
        if not others:
            return []
        vectors = self.encoders.embedder.embed_again([self._topic(one) for one in (fact, *others)])
        closeness, wanted = vectors[1:] @ vectors[0], set(terms(fact.gist)) - self._own_terms
        # One shared word can matter in a long sentence, whose vector is mostly about other things.
        promise = closeness + [0.15 * min(len(wanted & other.terms), 2) for other in others]
        ranked = [(others[i], float(closeness[i])) for i in np.argsort(-promise)]
        near = ranked[: min(CANDIDATES, int((promise > least + 0.13 * (fact.value is None)).sum()))]
        if fact.value is None:
            first = self._by_meaning(fact, near[:2])  # an agreement settles it, and spares judging the rest
            is_settled = any(match.finding == "agreement" and not is_stale(match.other) for match in first)
            return first if is_settled else first + self._by_meaning(fact, near[2:])
        equal = [pair for pair in ranked if pair[0].value and fact.value.equals(pair[0].value)][:3]
        agreements = self._agreements(fact, equal)
        if any(not is_stale(match.other) for match in agreements):
            return agreements
        return agreements + self._conflicts(fact, [pair for pair in near if pair not in equal])

    def _agreements(self, fact: Fact, equal: Sequence[tuple[Fact, float]]) -> list[Match]:
        """The rarer a value, the less else it takes."""
        judged = self.encoders.entailer.judge([_swapped(fact, other) for other, _ in equal])
        return [
            Match("agreement", other, one.entailment + closeness)
            for (other, closeness), one in zip(equal, judged, strict=True)
            if (self._has_names(fact, other) or _is_rare(fact))
            and _is_negated(fact) == _is_negated(other)
            and (
                one.entailment > 0.5
                or closeness > 0.4
                or ((_is_rare(fact) or self._names(fact)) and one.contradiction < 0.5)
            )
        ]

    def _conflicts(self, fact: Fact, unequal: Sequence[tuple[Fact, float]]) -> list[Match]:
        unequal = [(other, closeness) for other, closeness in unequal if self._has_names(fact, other)]
        swapped = self.encoders.entailer.judge([_swapped(fact, other) for other, _ in unequal])
        conflicts = []
        for (other, closeness), one in zip(unequal, swapped, strict=True):
            is_same = one.entailment > (0.4 if closeness > 0.5 else 0.7 if closeness > 0.35 else 0.9)
            if not is_same and not (closeness > 0.7 and one.contradiction < 0.1):
                continue
            # Where the two are not plainly alike, the other must also rule ours out as it stands.
            if closeness > 0.5 or self.encoders.entailer.judge([(other.text, fact.text)])[0].contradiction > 0.7:
                conflicts.append(Match("conflict", other, one.entailment + closeness))
        return conflicts

    def _by_meaning(self, fact: Fact, near: Sequence[tuple[Fact, float]]) -> list[Match]:
        judged = self.encoders.entailer.judge([(other.text, fact.text) for other, _ in near])
        matches = []
        for (other, closeness), one in zip(near, judged, strict=True):
            has_names, same_sign = self._has_names(fact, other), _is_negated(fact) == _is_negated(other)
            is_restated = self._names(fact) and same_sign and closeness > 0.6 and one.contradiction < 0.05
            is_history = _ORIGINS.search(other.text) and not _ORIGINS.search(fact.text)
            if (
                has_names
                and not is_history
                and (one.entailment > (0.5 if self._names(fact) else 0.7) or (is_restated and one.entailment > 0.1))
            ):
                matches.append(Match("agreement", other, one.entailment + closeness))
            elif one.contradiction > 0.9 and self._is_same_point(fact, other, closeness):
                matches.append(Match("conflict", other, closeness + has_names))
        return matches

    def _is_same_point(self, fact: Fact, other: Fact, closeness: float) -> bool:
        """One denies what the other says, or gives another name in the same place, or another role to one name."""
        entailer, held = self.encoders.entailer, self._terms(other)
        if self._has_names(fact, other):
            is_denial = _is_negated(fact) != _is_negated(other)
            (relevance,) = self.encoders.ranker().score(self._topic(fact), [self._topic(other)])
            if is_denial:
                return closeness > 0.35 and (relevance > -1 or closeness > 0.55)
            return closeness > 0.65 and relevance > 3
        if _ORIGINS.search(other.text) and not _ORIGINS.search(fact.text):
            return False
        ours = [name for name in proper_names(fact.text) if not held.issuperset(set(terms(name)) - self._own_terms)]
        theirs = [name for name in proper_names(other.text) if not self._terms(fact).issuperset(terms(name))]
        swaps = [(other.text, fact.text.replace(ours[0], name)) for name in theirs[:3] if len(ours) == 1]
        return any(one.entailment > 0.85 for one in entailer.judge(swaps))

    def _topic(self, fact: Fact) -> str:
        """Without the subject's name, which would make everything about it look alike."""
        return self.subject.without_name(fact.gist)

    def _names(self, fact: Fact) -> set[str]:
        return fact.names - self._own_terms

    def _terms(self, fact: Fact) -> set[str]:
        return fact.terms | self._own_terms

    def _has_names(self, fact: Fact, other: Fact) -> bool:
        return self._names(fact) <= self._terms(other) | set(terms(other.statement.quote.passage.title))


def is_stale(fact: Fact) -> bool:
    published = fact.statement.quote.passage.published
    return published is not None and date.today() - published > STALE


def _knowing_names(fact: Fact, others: Sequence[Fact]) -> Fact:
    """An unusual first word is a name only if the other sources have it; "Uptime" is just not in the dictionary."""
    first = re.match(r"[A-Z][a-z]+(?= [a-z])", fact.text)
    if first and not any(first[0] in f"{other.text} {other.statement.quote.passage.heading}" for other in others):
        return replace(fact, text=fact.text[0].lower() + fact.text[1:])
    return fact


def _swapped(fact: Fact, other: Fact) -> tuple[str, str]:
    pair = other.text, fact.with_value(other.spelling)
    periods = {one.value.months for one in (fact, other) if one.value}
    return (PERIOD.sub("", pair[0]), PERIOD.sub("", pair[1])) if len(periods - {None}) > 1 else pair


def _is_negated(fact: Fact) -> bool:
    return bool(NEGATION.search(re.sub(r"(?i)\bwithout\b|(?:, (?:which|so|but)|;) .*", "", fact.text)))


def _is_rare(fact: Fact) -> bool:
    """A day, or an amount that two sentences would not share by chance."""
    value = fact.value.readings[0] if fact.value else 0
    if isinstance(value, tuple):
        return len(value) == 3
    return bool(fact.value and fact.value.kind.isupper() and value >= 1e5) or (
        len(re.sub(r"\D", "", fact.spelling).strip("0")) >= 3
    )
