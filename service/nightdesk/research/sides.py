"""Finds the two named things in "A or B" and "A and B", and the passage about each."""

import re
from dataclasses import dataclass

from nightdesk.research.question import Question
from nightdesk_memory.keyword_index import name_keys
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import name_key, names, terms

_JOINT = re.compile(r"[\"”]?,? (or|and|vs\.?|versus) (?:the )?(?:[a-z]+ )??[\"“]?(?=[A-Z\d])")
_CHOOSING = re.compile(
    r"(?i)^(?:\w+ )?(?:between|out of|of)\b.*\b(?:which|who)\b|\b(?:which|who)\b.*\b(?:between|out of) \{\}"
)
_PLURALS = {"are": "is", "were": "was", "do": "does", "have": "has"}
LONGEST_NAME = 10  # words


@dataclass
class Pair:
    names: list[str]
    rest: str  # the question, with {} in place of both names
    is_choice: bool
    passages: list[list[Passage]]

    def passage(self, side: int, question: str, search: Search) -> Passage:
        """Of the passages about one side, the likeliest to answer a question."""
        passages = self.passages[side]
        scores = search.ranker.score(question.replace("{}", self.names[side]), [p.in_context for p in passages])
        return max(zip(scores, passages, strict=True), key=lambda pair: pair[0] + 3 * pair[1].opens_document)[1]

    def about(self, side: int) -> str:
        """The question, asked of one side alone."""
        first, _, rest = re.sub(r"(?i)\b(?:both|each) | both\b", "", self.rest).partition(" ")
        return f"{_PLURALS.get(first.lower(), first).capitalize()} {rest}".replace("{}", self.names[side])


def find_pair(question: Question, search: Search) -> Pair | None:
    text = " ".join(question.text.split())
    titled = search.corpus.mentioned(text, 12)
    keys = {key for passage in titled for key in name_keys(passage)}
    for joint in sorted(_JOINT.finditer(text), key=lambda joint: joint[1] == "and")[:6]:
        before, after = text[: joint.start()], text[joint.end() :]
        left = _name([before[word.start() :] for word in re.finditer(r"\b[A-Z\d]", before)][-LONGEST_NAME:], keys)
        right = _name([after[: word.end()] for word in re.finditer(r"[\w!]+\)?", after)][:LONGEST_NAME], keys)
        if not left or not right or any(name_key(f"{left} and {right}") in key for key in keys):
            continue
        opening = re.sub(r"(?i)(?:\bthe )?[\"“]?$", "", before.removesuffix(left))
        rest = opening + "{}" + after.removeprefix(right).lstrip('"”')
        passages = [_about(name, titled, text, search) for name in (left, right)]
        is_choice = joint[1] != "and" or bool(_CHOOSING.search(rest))
        # A choice stands at the question's edge, after its verb, or between commas.
        is_set_apart = re.search(r"\{\}\W*$|^\W*(?:[\w']+ ){0,4}\{\}|[,:] \{\},", rest)
        is_subject = re.match(r"(?i)\w+ (?:both )?(?:the )?(?:[a-z]+ ){0,2}\{\}", rest) or not question.is_yes_no
        if all(passages) and (is_set_apart if is_choice else is_subject) and not _has_third(opening):
            return Pair([left, right], rest, is_choice, passages)
    return None


def _has_third(opening: str) -> bool:
    """In "A, B or C", comparing B with C would give a wrong answer."""
    *earlier, last, gap = ["", *re.split(r"[,:] ", opening)]
    return len(earlier) > 1 and not gap and names(last) == [last.removeprefix("the ")]


def _name(phrases: list[str], keys: set[str]) -> str | None:
    """The longest phrase that is a title, or else a name."""
    known = [phrase for phrase in phrases if name_key(phrase) in keys]
    named = [phrase for phrase in phrases if names(phrase) == [phrase]]
    return max(known + named, key=len, default=None)


def _about(name: str, titled: list[Passage], question: str, search: Search) -> list[Passage]:
    wanted = set(terms(name))
    nearby = list(dict.fromkeys([*titled, *search.corpus.by_keyword(name, 6), *search.most_relevant(8)]))
    introduced = [passage for passage in nearby if name_key(name) in name_keys(passage)]
    documents = {passage.document for passage in introduced if passage.opens_document}
    own = [passage for passage in nearby if passage in introduced or passage.document in documents]
    return (own or [passage for passage in nearby if wanted <= set(terms(passage.in_context))])[:6]
