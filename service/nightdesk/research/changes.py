"""What one version of a source says and the other does not. The same thing in other words is no change."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal

import numpy as np

from nightdesk.research.check import NEGATION
from nightdesk.research.claims import Change, Quote
from nightdesk.research.english import proper_names
from nightdesk.research.measures import in_digits, measures
from nightdesk_memory.encoders import Encoders
from nightdesk_memory.text import is_english, terms

SAME_POINT = 0.6  # closeness
NEAR_COPY = 0.75  # share of words in the same order
MOST_JUDGED = 200  # sentences of one source that the entailment model reads
LONGEST_RUN = 6  # sentences that are quoted for one change


def differences(before: Sequence[Quote], after: Sequence[Quote], subject: str, encoders: Encoders) -> list[Change]:
    kept = {_key(quote) for quote in before} & {_key(quote) for quote in after}
    old, new = ([quote for quote in side if _key(quote) not in kept] for side in (before, after))
    if not old or not new:
        return [*runs_of("withdrawn", old), *runs_of("new", new)]
    vectors = encoders.embedder.embed([quote.text for quote in (*old, *new)])
    closeness = vectors[len(old) :] @ vectors[: len(old)].T
    added = _unsaid(new, old, closeness, [subject, *(quote.text for quote in before)], encoders)
    dropped = _unsaid(old, new, closeness.T, [subject, *(quote.text for quote in after)], encoders)
    changes, paired = [], set[int]()
    for place in sorted(added, key=lambda place: -closeness[place].max()):
        near = [int(other) for other in np.argsort(-closeness[place])[:3] if other not in paired]
        likeness = {other: max(closeness[place, other], _overlap(new[place], old[other])) for other in near}
        other = max(near, key=lambda other: likeness[other] + 0.1 * (other in dropped), default=None)
        if other is not None and likeness[other] > SAME_POINT - 0.15 * (other in dropped):
            paired.add(other)
            added.remove(place)
            changes.append(_change("changed", [old[other]], [new[place]]))
    withdrawn = [old[place] for place in dropped if place not in paired]
    return [*changes, *runs_of("withdrawn", withdrawn), *runs_of("new", [new[place] for place in added])]


def runs_of(kind: Literal["new", "withdrawn"], quotes: Sequence[Quote], whole: bool = False) -> list[Change]:
    """Sentences under one heading are one change, and so is a `whole` source."""
    if whole:  # its sentences with a figure or a name tell what it is about
        quotes = [quote for quote in quotes if re.search(r"\d|\w [A-Z]", quote.text)] or quotes[:2]
    sections = [list(group) for _, group in groupby(quotes, lambda quote: whole or quote.passage.heading)]
    starts = [(said, start) for said in sections for start in range(0, 1 if whole else len(said), LONGEST_RUN)]
    parts = [said[start : start + LONGEST_RUN] for said, start in starts]
    return [_change(kind, part, []) if kind == "withdrawn" else _change(kind, [], part) for part in parts]


def _unsaid(
    quotes: Sequence[Quote], others: Sequence[Quote], closeness: np.ndarray, whole: list[str], encoders: Encoders
) -> list[int]:
    """The places of the quotes that the other side does not say. `whole` is all its text."""
    words, unsaid, doubtful = set(terms(" ".join(whole))), [], dict[int, tuple[str, str]]()
    for place, quote in enumerate(quotes):
        near = [others[other] for other in sorted(np.argsort(-closeness[place])[:3])]
        nearest, premise = others[int(closeness[place].argmax())], " ".join(other.text for other in near)
        has_new_name = not words.issuperset(terms(" ".join(proper_names(f"on {quote.text.partition(' ')[2]}"))))
        is_edited = _overlap(quote, nearest) > NEAR_COPY and _has_another_value(quote.text, nearest.text)
        can_be_judged = is_english(quote.text) and quote.passage.kind == "prose" and len(doubtful) < MOST_JUDGED
        if has_new_name or is_edited or _lacks_a_figure(premise, quote.text) or not can_be_judged:
            unsaid.append(place)
        else:
            doubtful[place] = premise, quote.text
    for place, judged in zip(doubtful, encoders.entailer.judge(list(doubtful.values())), strict=True):
        nearest = others[int(closeness[place].argmax())]
        is_free_rewording = closeness[place].max() > 0.45 and _overlap(quotes[place], nearest) <= NEAR_COPY
        if judged.entailment < 0.5 and not (is_free_rewording and judged.contradiction < 0.2):
            unsaid.append(place)
    return sorted(unsaid)


def _has_another_value(text: str, other: str) -> bool:
    is_denied = bool(NEGATION.search(text)) != bool(NEGATION.search(other))
    return is_denied or _lacks_a_figure(other, text) or _lacks_a_figure(text, other)


def _lacks_a_figure(source: str, text: str) -> bool:
    """A figure counts as held in any spelling, but not within a tolerance: 99.9 is not 99.95."""
    source, text = in_digits(source), in_digits(text)
    held = {reading for measure in measures(source) for reading in measure.readings}
    found = [measure for measure in measures(text) if measure.readings != (1,)]
    rest = "".join(sign for place, sign in enumerate(text) if not any(m.start <= place < m.end for m in found))
    codes = set(re.findall(r"\d+(?:\.\d+)*", rest)) - {"1"}
    return any(held.isdisjoint(m.readings) for m in found) or not codes <= set(re.findall(r"\d+(?:\.\d+)*", source))


def _overlap(quote: Quote, other: Quote) -> float:
    return SequenceMatcher(None, _key(quote).split()[:200], _key(other).split()[:200]).ratio()


def _key(quote: Quote) -> str:
    return " ".join(re.findall(r"[\w$€£¥%]+(?:[.,]\d+)*|-(?=\d)", quote.text.casefold()))


def _change(kind: Literal["changed", "new", "withdrawn"], before: Sequence[Quote], after: Sequence[Quote]) -> Change:
    citations = [quote.citation() for quote in (*before, *after)]
    old, new = (" ".join(" ".join(quote.text for quote in side).split()) or None for side in (before, after))
    return Change(kind=kind, source=citations[-1].source, before=old, after=new, citations=citations)
