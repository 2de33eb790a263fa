"""Words, sentences and names: the units that indexing, searching and checking share."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


STOP_WORDS = word_set(
    """a about after all also am an and any are as at be been being both but by can could did do does doing for from
    had has have he her him his how i if in into is it its just m many me much my of on one or our out s she should so
    some such t than that the their them then there these they this those to up us ve was we were what when where which
    while who whom whose why will with would you your"""
)
# Function words of other Latin-script languages that are not English words too.
FOREIGN_WORDS = word_set(
    """der das den dem des ein eine einer einem einen und ist sind wird werden wurde wurden nicht mit von für auf aus
    bei nach zum zur im wer wie wo wann warum welche welcher welches welchem welchen viele sich hatte gibt kostet
    el los las la una unos del al es fue fueron que qué quién quiénes cuál cuáles cuándo dónde cómo cuánto cuánta
    cuántos cuántas por para con se su sus en de y tiene le les une est sont du au aux dans pour avec qui quel quelle
    quels quelles quand combien pourquoi où il gli della delle dei che chi quale quando dove quanti quanto è sono non
    um uma são não qual quem onde quantos foi het een van zijn niet wat welke wanneer waar hoeveel och är att som vad
    vem hur hvad hvem hvor og jest się nie jaki jaka kto gdzie ile czy ve bir için nedir kim kaç yang dan adalah apa"""
)
UNSPACED = r"\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\u0e00-\u0e7f"  # kana, Han, Hangul, Thai
_WORD = re.compile(rf"[{UNSPACED}]+|\d+(?:[.,]\d+)+|[^\W{UNSPACED}]+")
_DOTTED = re.compile(r"\b[a-z][a-z\d_]{1,40}\.[a-z][a-z\d_]{2,40}\b")  # as in core.editor
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-ZÀ-ɏḀ-ỿ]")
_SENTENCE_END = re.compile(r"""[.!?]["'”’)\]]*(?=\s+["'“‘(\[¿¡]*(\w+))|[。！？]["”’」]?|\n""")
_ABBREVIATION = re.compile(
    r"(?:\b[A-Z]|^\s*\d{1,2}|\b(?:Mrs?|Ms|Dr|Prof|St|Jr|Sr|Inc|Ltd|Co|Corp|No|Nr|Mt|Ft|Gen|Lt|Col|Rev|Sgt|Capt|Bros|"
    r"Fig|Vol|vs?|c|ca|cf|approx|bzw|[a-z]\.[a-z]|Jan|Feb|Aug|Sept?|Oct|Nov|Dec))$"
)
_CAPITALISED = r"[A-ZÀ-ÖØ-ÞĀ-Ž](?:[\w&-]|['’](?!s\b)|\.(?=\w))*"
_NAME = re.compile(rf"\b{_CAPITALISED}(?:(?:(?<=\b[A-Z])\.)? (?:(?:of|the|de|la|von|van|der|da|del) )*{_CAPITALISED})*")
_stemmer, _stemmer_lock = Stemmer.Stemmer("english"), threading.Lock()


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def fold(text: str) -> str:
    """Lower case without accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


@lru_cache(maxsize=100_000)
def _word_terms(word: str) -> tuple[str, ...]:
    if word in STOP_WORDS:
        return ()
    if _IS_UNSPACED.match(word):
        return tuple(word[i : i + 2] for i in range(max(len(word) - 1, 1)))
    if "_" in word:  # an identifier is found whole, and by its parts
        return (word, *(term for part in word.split("_") if part for term in _word_terms(part)))
    with _stemmer_lock:
        return (_stemmer.stemWord(fold(word).replace(",", "").replace(" ", "")[:60]),)


def terms(text: str) -> list[str]:
    """What the keyword index holds: stems without stop words, and pairs of characters for unspaced scripts."""
    return [term for word in words(text) for term in _word_terms(word)] + _DOTTED.findall(text.casefold())


def is_english(text: str) -> bool:
    """Bare keywords count as English; names in other languages do not make a sentence foreign."""
    text = text[:2000]
    if len(_NOT_LATIN.findall(text)) > 0.3 * len(re.findall(r"[^\W\d_]", text)):
        return False
    found = re.findall(r"[^\W\d_]+", text)
    common = [word.lower() for word in found[:1]] + [word for word in found[1:] if word.islower()]
    foreign = sum(word in FOREIGN_WORDS or not word.isascii() for word in common)
    return foreign <= sum(word in STOP_WORDS - {"a", "in", "an", "was", "so", "me", "am"} for word in common)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """(start, end) of each sentence, without the space around it. A line break always ends one."""
    cuts = [0]
    for end in _SENTENCE_END.finditer(text):
        if following := end[1]:
            before = text[max(cuts[-1], end.start() - 12) : end.start()]
            is_identifier = "_" in following
            # No surname follows the letter in "Series B. We".
            ends_with_letter = re.search(r" [A-Z]$", before) and following.lower() in STOP_WORDS - {"a", "s", "t", "m"}
            is_abbreviation = end[0] == "." and _ABBREVIATION.search(before) and not ends_with_letter
            if (following[0].islower() and not is_identifier) or is_abbreviation:
                continue
        cuts.append(end.end())
    spans = []
    for start, stop in zip(cuts, [*cuts[1:], len(text)], strict=True):
        piece = text[start:stop]
        if piece.strip():
            spans.append((stop - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def names(text: str) -> list[str]:
    """Runs of capitalised words, in order, without repeats or leading stop words."""
    found = []
    for name in _NAME.findall(text):
        parts = name.split()
        while parts and parts[0].lower() in STOP_WORDS and not (len(parts[0]) > 1 and parts[0].isupper()):
            parts.pop(0)
        if parts:
            found.append(" ".join(parts))
    return list(dict.fromkeys(found))


def name_key(title: str) -> str:
    """A title as other texts would mention it: no section number, qualifier in brackets or site name."""
    title = re.sub(r"^(?:[A-Z]?\.?\d+\.)+\s+|\s*\([^()]*\)\s*$|\s+[|–—]\s.*", "", title[:200])
    return " ".join(words(fold(title))).removeprefix("the ")


def mention_keys(text: str) -> list[str]:
    """The name keys of every phrase in a text that could be the title of something."""
    tokens = _WORD.findall(text)[:400]
    folded = [fold(token) for token in tokens]
    keys = []
    for start, token in enumerate(tokens):
        if token[0].isupper() or token[0].isdigit() or "_" in token:
            shortest = 2 if folded[start] in STOP_WORDS or token.isdigit() else 1
            keys += [" ".join(folded[start : start + length]) for length in range(shortest, 11)]
    return list(dict.fromkeys(keys))
