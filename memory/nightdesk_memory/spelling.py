"""Reads a question's words as the sources spell them."""

import re
from functools import lru_cache

from nightdesk_memory.corpus import Corpus
from nightdesk_memory.text import terms

_SHORTHAND = {
    "approx": "approximately",
    "arg": "argument",
    "avg": "average",
    "db": "database",
    "dept": "department",
    "dir": "directory",
    "env var": "environment variable",
    "govt": "government",
    "hrs": "hours",
    "max": "maximum",
    "mgr": "manager",
    "msg": "message",
    "param": "parameter",
    "qty": "quantity",
    "repo": "repository",
    "secs": "seconds",
    "yr": "year",
}
_SHORT_WORD = re.compile(rf"(?<!\S)({'|'.join(_SHORTHAND)})(s?)(?=[?,]?(?: |$))")


@lru_cache(maxsize=50_000)
def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    import lemminflect  # half a second, which questions need not pay

    return dict(lemminflect.getAllLemmas(word.lower()))


def respell(corpus: Corpus, question: str) -> str:
    """Mends shorthand and slips in lower-case words. A name is left alone: a near miss may well be someone else."""

    def in_full(short: re.Match[str]) -> str:
        """If the sources prefer that."""
        full = _SHORTHAND[short[1]]
        usual, shortened = (min(map(corpus.frequency, terms(form)), default=0) for form in (full, short[1]))
        return full + short[2] if usual > shortened else short[0]

    def mend(word: re.Match[str]) -> str:
        found = terms(word[0])
        if not found or corpus.frequency(found[0]):
            return word[0]
        letters = word[0]
        swaps = (letters[:i] + letters[i + 1] + letters[i] + letters[i + 2 :] for i in range(1, len(letters) - 1))
        swap = next((swap for swap in swaps if all(map(corpus.frequency, terms(swap)))), None)
        # "trial" is no slip for "trail", nor "three", which the dictionary lacks, for "there".
        return swap if swap and letters != "three" and not lemmas(letters) else letters

    return re.sub(r"\b[a-z][a-z_]{4,40}\b", mend, _SHORT_WORD.sub(in_full, question))
