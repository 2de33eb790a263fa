"""Marks answers against a file of questions."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ValidationError

from nightdesk.errors import InvalidInput
from nightdesk.sources.formats.parsed import decode
from nightdesk_memory.text import UNSPACED

SLACK = 6  # words that a right answer may have beyond the expected ones


class Case(BaseModel, coerce_numbers_to_str=True):
    question: str
    answers: list[str] = []  # alternatives
    answer_items: list[str] = []  # the parts of one answer
    must_mention: list[list[str]] = []  # one from each group
    support: list[str] = []  # the documents that hold the evidence
    type: str = ""

    @property
    def expected(self) -> list[str]:
        return self.answers or ([", ".join(self.answer_items)] if self.answer_items else [])

    @property
    def is_answerable(self) -> bool:
        return bool(self.expected or self.must_mention)


def read_cases(path: Path) -> list[Case]:
    if not path.is_file():
        raise InvalidInput(
            f'There is no {path}. It needs one line for each question: {{"question": "...", "answers": ["..."]}}'
        )
    cases = []
    for number, line in enumerate(decode(path.read_bytes()).split("\n"), 1):
        try:
            cases += [Case.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            fault = error.errors()[0]
            raise InvalidInput(f"{path}, line {number}: {' '.join(map(str, fault['loc']))} {fault['msg']}") from None
        if line.strip() and cases[-1].model_fields_set.isdisjoint(["answers", "answer_items", "must_mention"]):
            raise InvalidInput(
                f'{path}, line {number}: "answers" is missing. An empty list marks an unanswerable question.'
            )
    if not cases:
        raise InvalidInput(f"{path} holds no questions.")
    return cases


def _tokens(text: str) -> list[str]:
    """As the SQuAD and HotpotQA scorers normalise, with single characters for unspaced scripts."""
    text = text.lower().translate(str.maketrans("", "", string.punctuation))
    return [token for token in re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}]+", text) if token not in ("a", "an", "the")]


def f1(answer: str, expected: str) -> float:
    ours, theirs = _tokens(answer), _tokens(expected)
    shared = (Counter(ours) & Counter(theirs)).total()
    return 2 * shared / (len(ours) + len(theirs)) if shared else 0.0


def _holds(answer: str, expected: str) -> bool:
    found = re.search(rf"(?<![^\W{UNSPACED}])(?<!\d[.,]){re.escape(expected)}(?![^\W{UNSPACED}]|[.,]\d)", answer, re.I)
    return f1(answer, expected) == 1 or (bool(found) and len(_tokens(answer)) <= len(_tokens(expected)) + SLACK)


@dataclass
class Mark:
    case: Case
    answer: str | None  # None: declined
    seconds: float
    tokens: int = 0
    recall: float | None = None

    @property
    def f1(self) -> float:
        return max((f1(self.answer or "", expected) for expected in self.case.expected), default=0)

    @property
    def is_right(self) -> bool:
        answer = self.answer or ""
        if self.case.must_mention:
            return all(any(word.lower() in answer.lower() for word in group) for group in self.case.must_mention)
        if self.case.answer_items:
            return self.f1 == 1
        return any(_holds(answer, expected) for expected in self.case.expected)


class Figure(NamedTuple):
    mean: float
    low: float  # the 95% interval
    high: float
    n: int

    def __str__(self) -> str:
        digits = 0 if self.mean >= 100 else 1 if self.mean >= 10 else 2
        if self.n == 1:
            return f"{self.mean:,.{digits}f}"
        return f"{self.mean:.{digits}f} ({self.low:.{digits}f}–{self.high:.{digits}f}, n={self.n})"


def figure(values: Sequence[float]) -> Figure:
    """Wilson's interval for a share, which stays honest at 10 of 10; a seeded bootstrap for anything else."""
    n, mean = len(values), float(np.mean(values))
    if all(isinstance(value, bool) for value in values):
        centre, spread = mean + 1.92 / n, 1.96 * (mean * (1 - mean) / n + 0.96 / n**2) ** 0.5
        return Figure(mean, max(centre - spread, 0) / (1 + 3.84 / n), min((centre + spread) / (1 + 3.84 / n), 1), n)
    low, high = np.percentile(np.random.default_rng(0).choice(values, (1000, n)).mean(axis=1), [2.5, 97.5])
    return Figure(mean, float(low), float(high), n)


def summarise(marks: Sequence[Mark]) -> dict[str, Figure]:
    short = [mark for mark in marks if mark.case.expected]
    given = [mark for mark in marks if mark.answer is not None and not mark.case.must_mention]
    measures: dict[str, list[float]] = {
        "F1": [mark.f1 for mark in short],
        "short answers right": [mark.is_right for mark in short],
        "explanations complete": [mark.is_right for mark in marks if mark.case.must_mention],
        "unanswerable declined": [mark.answer is None for mark in marks if not mark.case.is_answerable],
        "answerable declined": [mark.answer is None for mark in marks if mark.case.is_answerable],
        "given answers wrong": [not mark.is_right and mark.f1 < 0.5 for mark in given],
        "recall@5": [mark.recall for mark in marks if mark.recall is not None],
        "seconds": [mark.seconds for mark in marks],
        "tokens": [mark.tokens for mark in marks],
    }
    for kind in sorted(kinds := {mark.case.type for mark in short}):
        if len(kinds) > 1:
            measures[f"F1, {kind}"] = [mark.f1 for mark in short if mark.case.type == kind]
    return {name: figure(values) for name, values in measures.items() if values}
