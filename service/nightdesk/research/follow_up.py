"""Spells out a question that leans on the one before it."""

import re
from collections.abc import Sequence

from nightdesk.research.english import is_common, proper_names
from nightdesk.research.question import AUXILIARY
from nightdesk_memory.corpus import Corpus

_PERSON = r"\b(?:(?P<owner>his|her(?= \w))|he|she|him|her)\b"
_THING = r"\b(?:(?P<owner>its|their)|it|they|them|(?:the|this|that) (?:company|firm|one))\b"
_ELLIPSIS = re.compile(r"(?i)(?:and|(?:and )?(?:what|how) about)(?: (?:for|in|on|of))? (?:the )?((?:\S+ ?){1,4}?)\??")


def readings(question: str, earlier: str, subject: str, answer: str | None) -> list[str]:
    """What the question may mean, likeliest first. `earlier` is the question before it, if there was one."""
    named = [re.sub(r"['’]s$", "", name) for name in proper_names(earlier)]
    if (
        earlier
        and (short := _ELLIPSIS.fullmatch(question.strip()))
        and not re.match(rf"(?i)wh|how|{AUXILIARY}\b", short[1])
    ):
        swapped = [earlier.replace(name, short[1]) for name in reversed(named)]
        if proper_names(f"on {short[1]}") and swapped:
            return swapped
        return [f"{subject or ' '.join(named[:1])} {short[1]}?".strip()]
    answered = [answer] if answer and proper_names(f"on {answer}") == [answer] else []
    if re.search(_PERSON, question, re.IGNORECASE):
        people = [name for name in [*answered, *named] if " " in name and not is_common(name.split()[-1])]
        return [_substituted(question, _PERSON, name) for name in people or answered] or [question]
    things = list(dict.fromkeys([*filter(None, [subject]), *named, *answered, *noun_phrases(earlier)[:1]]))
    if re.search(_THING, question, re.IGNORECASE):
        own = proper_names(question)
        is_clear = own and question.index(own[0]) < re.search(_THING, question, re.IGNORECASE).start()  # type: ignore[union-attr]
        return [question] if is_clear or not things else [_substituted(question, _THING, name) for name in things[:3]]
    if things and not proper_names(question):  # "Who is the CEO?" still means the same company
        return [f"{things[0]}: {question}", question]
    return [question]


def noun_phrases(text: str) -> list[str]:
    found = re.findall(rf"\bthe (?:(?!{AUXILIARY}\b|\w+ed\b|(?:of|in|by|for|to)\b)[a-z-]+\b ?){{1,2}}", text)
    return [phrase.strip() for phrase in found]


def likeliest(candidates: Sequence[str], corpus: Corpus) -> str:
    """The reading that the sources have most to say on; a later one must be clearly better."""

    def support(reading: str) -> float:
        texts = [passage.in_context for passage in corpus.candidates(reading, 8)]
        return max(corpus.encoders.ranker().score(reading, texts), default=0) - candidates.index(reading)

    return candidates[0] if len(candidates) == 1 else max(candidates, key=support)


def _substituted(question: str, pronouns: str, name: str) -> str:
    return re.sub(pronouns, lambda found: name + "'s" * bool(found["owner"]), question, count=1, flags=re.IGNORECASE)
