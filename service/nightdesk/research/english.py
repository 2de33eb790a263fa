"""Just enough English grammar, from a dictionary, to tell a statement from a slogan and to change its subject."""

import re

from nightdesk_memory.spelling import lemmas
from nightdesk_memory.text import STOP_WORDS, names, word_set

MODALS = word_set("can could may might must shall should will would cannot can't won't couldn't wouldn't didn't")
_IRREGULAR = {"are": "is", "were": "was", "have": "has", "do": "does", "aren't": "isn't", "don't": "doesn't"}
_IRREGULAR |= {"haven't": "hasn't", "weren't": "wasn't"}
_FINITE = MODALS | _IRREGULAR.keys() | set(_IRREGULAR.values())
ADVERB = r"(?:now|also|still|never|always|often|just|then|already|even|all|both|(?!supply|apply|reply|rely)\w+ly)"


def is_common(word: str) -> bool:
    return word.lower() in STOP_WORDS or bool(lemmas(word))


def is_base_verb(word: str) -> bool:
    return word.lower() in lemmas(word).get("VERB", ())


def is_past(word: str) -> bool:
    is_inflected = any(lemma != word.lower() for lemma in lemmas(word).get("VERB", ()))
    return is_inflected and not word.endswith(("s", "ing")) and word.lower() not in _FINITE


def has_verb(text: str) -> bool:
    found = re.findall(r"[a-z']+", text.replace("’", "'")[1:])[1:]
    return any(word in _FINITE or ("VERB" in lemmas(word) and not word.endswith("ing")) for word in found)


def is_finite(word: str) -> bool:
    """A verb that can follow a subject, and could not well be a noun."""
    found = lemmas(word)
    is_third_person = word.endswith("s") and "VERB" in found and word not in found["VERB"] and "NOUN" not in found
    return word.islower() and (word in _FINITE or is_third_person or is_past(word))


def is_command(text: str) -> bool:
    """As in "Book a demo", and unlike "Work on the roof begins in May"."""
    if re.match(r"(?i)(?:please|do not|don['’]t|never|always|let)\b", text):
        return True
    clause = re.split(r"[,;:]| (?:and|so|how|what|who|which|that|when|wh\w+ever|where|if|before|to see|you) ", text)[0]
    first, second, *rest = [*re.findall(r"[\w'’-]+", clause), "", ""]
    if not is_base_verb(first) or first.lower() in _FINITE or any(map(is_finite, [second, *rest])):
        return False
    return lemmas(first).keys() == {"VERB"} or second in STOP_WORDS - {"of", "and", "or", "for"}


def split_subject(sentence: str) -> tuple[str, str] | None:
    """The words before the first verb, and the rest."""
    words = list(re.finditer(r"[\w'’-]+", sentence))
    certain = [word for word in words[1:8] if is_finite(word[0])]
    likely = [word for word in words[2:8] if word[0].endswith("s") and "VERB" in lemmas(word[0])]
    for verb in certain[:1] + likely[:1]:
        before = re.sub(rf" {ADVERB}$", "", sentence[: verb.start()].rstrip())
        if not re.search(r"[,;:(]| (?:that|which|who|and \w+s)\b|[a-z]s (?:an?|the|to|all|up) ", f"{before} "):
            return before, sentence[len(before) :]
    return None


def predicate_start(clause: str, auxiliary: str) -> int | None:
    """Where a question's auxiliary belongs: before "depend" in "(Can) a package in main depend on…"."""
    words = list(re.finditer(r"\s*(\S+)", clause))[:10]
    takes_base = auxiliary in MODALS or auxiliary in ("do", "does", "did")
    is_verb = [word[1].islower() and (is_base_verb if takes_base else is_past)(word[1]) for word in words]
    for place, word in enumerate(words[1:], 1):
        before = words[place - 1][1].lower()
        if before in ("i", "we", "you", "it", "they", "there"):
            return word.start()
        is_noun = before in STOP_WORDS or (word[1] not in ("be", "have") and is_verb[place + 1 : place + 2] == [True])
        if is_verb[place] and not is_noun:
            return word.start() if takes_base or place == len(words) - 1 or words[place + 1][1] in STOP_WORDS else None
    return None


def third_person(verb: str) -> str:
    """From "we hold" to "it holds"."""
    import lemminflect

    plain = verb.replace("’", "'")
    if plain in _IRREGULAR:
        return _IRREGULAR[plain]
    is_unknown = not lemmas(verb) and not verb.endswith("ed")
    if plain in MODALS or is_past(verb) or not (is_base_verb(verb) or is_unknown):
        return verb
    return str(lemminflect.getAllInflections(verb, "VERB").get("VBZ", (f"{verb}s",))[0])


def proper_names(text: str) -> list[str]:
    """Without the ordinary word that a sentence or label starts with."""
    plain = re.sub(r"(?:^|(?<=[:.;“\"] )|(?<=[“\"]))[A-Z][a-z-]*\b", _lower_if_common, text)
    return names(plain)


def _lower_if_common(word: re.Match[str]) -> str:
    return word[0].lower() if all(map(is_common, filter(None, word[0].split("-")))) else word[0]


def mid_sentence(text: str) -> str:
    return re.sub(r"^[A-Z][a-z-]*\b(?! [A-Z])", _lower_if_common, text)
