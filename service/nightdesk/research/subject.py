"""Whether the sources know what a question is about at all."""

import difflib
import re

from nightdesk.research.question import Question
from nightdesk.research.signals import IDENTIFIER
from nightdesk.research.values import MONTH
from nightdesk_memory.search import Search
from nightdesk_memory.text import names, terms

_ACRONYM = re.compile(r"\b[A-Z]{2,5}(?=s?\b)")


def unknown_names(text: str, search: Search) -> list[str]:
    """Names and identifiers that no source mentions. Readers would answer about the nearest thing instead."""
    is_known = search.corpus.frequency
    identifiers = [word for word in IDENTIFIER.findall(text) if not _ACRONYM.fullmatch(word.removesuffix("s"))]
    unknown = [word for word in identifiers if not all(map(is_known, terms(word)))]
    nearby = {term for passage in search.most_relevant(5) for term in terms(passage.in_context)}
    for name in names(Question(text).without_first_capital):
        is_misspelt = any(difflib.get_close_matches(term, nearby, 1, 0.8) for term in terms(name))
        if re.fullmatch(f"(?i){MONTH}|[a-z]+day", name):  # sources write dates in other ways
            continue
        if terms(name) and not any(map(is_known, terms(name))) and not is_misspelt and not _ACRONYM.match(name):
            unknown.append(name)
    return list(dict.fromkeys(unknown))


def spelt_out(text: str, search: Search) -> str:
    """The text with acronyms that no source uses replaced by the words that the nearest passages have for them."""
    nearby = " ".join(passage.text for passage in search.most_relevant(20))

    def expand(acronym: re.Match[str]) -> str:
        if len(acronym[0]) < 3 or all(map(search.corpus.frequency, terms(acronym[0]))):
            return acronym[0]
        found = re.search(r"\b" + " (?:of |and )?".join(f"{letter}[a-z]{{2,}}" for letter in acronym[0]), nearby)
        return found[0] if found else acronym[0]

    return _ACRONYM.sub(expand, text)
