"""Whether an answer is the sort of thing that a question asks for: a weight for a weight, a name for a who."""

import re

from nightdesk.research.question import Question
from nightdesk.research.values import NUMBER, UNITS, first_date
from nightdesk_memory.text import names

# What is asked, and the units that could answer it. The first match counts.
_ASKED = [
    (r"\bhow (?:long|often|soon|old|quickly)\b", {"time", "length", "data", "count"}),
    (r"\bhow many\b", None),
    (r"\b(?:weighs?|weight|heavy)\b", {"mass"}),
    (r"\b(?:speed|how fast)\b", {"speed", "count"}),
    (r"\btemperature\b", {"temperature"}),
    (r"\b(?:margin|percentage)\b", {"share"}),
    (r"\b(?:costs?|price|fee|revenue|profit|salary|earns?|valuation|worth)\b", {"money"}),
    (r"\bhow (?:far|tall|deep|wide)\b|\b(?:radio range|distance)\b", {"length", "time"}),
]


def fits(question: Question, answer: str, sentence: str) -> bool:
    match question.wants:
        case "quantity":
            if not NUMBER.search(answer):
                return bool(re.search(r"(?i)\b(?:once|twice|\w+ly|none|unlimited|free)\b", answer))
            if re.search(r"(?i)\bhow (?:old|long ago|many (?:years|months|decades))\b", question.core) and _is_a_date(
                answer, sentence
            ):
                return False
            allowed = next((units for pattern, units in _ASKED if re.search(pattern, question.core.lower())), None)
            return allowed is None or unit_of(answer, sentence)[0] in {*allowed, None}
        case "date":
            return bool(first_date(answer) or NUMBER.search(answer))
        case "name":
            return bool(names(answer))
        case "identifier":
            if re.search(r"(?i)\benv(?:ironment)? var", question.core):
                return answer.isupper()
            is_switch = answer.startswith("-") and not re.search(r"(?i)\b(?:flag|option|switch)", question.core)
            return (len(answer.split()) == 1 or answer.isupper()) and not is_switch
    return True


def _is_a_date(answer: str, sentence: str) -> bool:
    """The year in which something began is not how long ago that was."""
    return bool(re.search(r"\b(?:1[5-9]|20)\d\d$", answer)) and unit_of(answer, sentence)[0] != "time"


def names_a_unit(word: str) -> bool:
    """Words such as "price" and "weight", which a value's unit stands in for."""
    return word in (
        "price",
        "cost",
        "fee",
        "weight",
        "temperature",
        "speed",
        "size",
        "length",
        "distance",
        "percentage",
    )


def unit_of(answer: str, sentence: str) -> tuple[str | None, str]:
    """What an answer's first number measures, if its sentence says, and the word that says so."""
    number = NUMBER.search(answer)
    if number is None:
        return None, ""
    if number["currency"]:
        return "money", number["currency"].strip()
    place = re.search(rf"(?<![\w.,]){re.escape(answer)}", sentence)
    after = (sentence[place.start() :] if place else answer)[number.end() :].lstrip(" -")
    if place and sentence[: place.start()].endswith(tuple("$€£¥")):
        return "money", sentence[place.start() - 1]
    for kind in ("speed", *UNITS):
        if unit := re.match(rf"(?i)(?:{UNITS[kind]})(?!\w)", after):
            return kind, unit[0]
    plural = re.match(r"(?:[a-z-]+ )??([a-z]{3,}s|people)\b", after)
    return ("count", plural[1]) if plural else (None, "")
