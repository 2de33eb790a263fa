"""Amounts, rates and dates in a sentence, in a form in which two spellings of one value are equal."""

import contextlib
import functools
import math
import re
from dataclasses import dataclass
from typing import Any

from dateutil import parser as date_parser
from text_to_num import text2num

from nightdesk.research.values import DATES, NUMBER, NUMBER_WORDS, UNITS, date_parts, numbers
from nightdesk_memory.text import STOP_WORDS

CURRENCIES = {
    "USD": r"US\$|\$|(?:US )?dollars?",
    "EUR": r"€|euros?",
    "GBP": r"£|pounds?(?: sterling)?|quid",
    "JPY": r"¥|yen",
    "CHF": r"(?:Swiss )?francs?",
    "INR": r"₹|rupees?",
    **{code: code for code in ["CAD", "AUD", "NZD", "CNY", "SEK", "NOK", "DKK", "PLN", "BRL", "SGD", "ZAR"]},
}
_MONTHS_IN = {"day": 12 / 365.25, "week": 12 / 52.18, "month": 1.0, "quarter": 3.0, "year": 12.0}
PERIOD = re.compile(
    r"(?i)(?:\b(?:per|an?|each|every) |/ ?)(day|week|mo|quarter|year|yr|annum)(?:nth)?\b"
    r"|\b(dai|week|month|quarter|year|annual)ly\b|\b(annual)\b"
)
_PERIOD_NAMES = {"mo": "month", "yr": "year", "annum": "year", "annual": "year", "dai": "day"}
_SPELT = "|".join([*NUMBER_WORDS, "hundred", "thousand", "million", "billion"])
_WORD_RUN = re.compile(
    rf"(?i)\b(?:a (?=hundred|thousand|million|billion)|(?={'|'.join(NUMBER_WORDS)}))"
    rf"(?:{_SPELT})(?:(?:[ -]|(?<=[dn]) and | point )(?:{_SPELT}))*\b"
)
_IDIOMS = {"half a year": "6 months", "half an hour": "30 minutes", "half a million": "500000", "a dozen": "12"}
_IDIOMS |= {"two dozen": "24", "a fortnight": "14 days", "a decade": "10 years", "half a day": "12 hours"}
_ROMAN = {"II": "2", "III": "3", "IV": "4"}
_SLASHED_DATE = re.compile(r"\b\d\d?[./]\d\d?[./](?:\d{4}|\d\d)\b")
_ROUGHLY = re.compile(r"(?i)(?:about|around|roughly|approx\w*\.?|nearly|almost|some|circa|close to|~) ?$")
_AT_LEAST = re.compile(r"(?i)(?:more than|over|upwards of|north of) $")
_PINT_NAMES = {"h": "hour", "ms": "millisecond", "kilo": "kg", "kilos": "kg", "t": "tonne", "mi": "mile"}


@dataclass(frozen=True)
class Measure:
    kind: str  # a currency, a key of UNITS, "count" or "date"
    readings: tuple[Any, ...]  # more than one if the spelling is ambiguous
    start: int
    end: int
    noun: str = ""  # what a count counts
    months: float | None = None  # the period of a rate
    below: float = 0  # the share by which the true value may differ
    above: float = 0

    def equals(self, other: Measure) -> bool:
        pairs = [(ours, theirs) for ours in self.readings for theirs in other.readings]
        if self.kind != other.kind or self.kind == "date":
            return self.kind == other.kind and any(a[: len(b)] == b[: len(a)] for a, b in pairs)
        scale = other.months / self.months if self.months and other.months else 1
        # A year is 365 days or 52 weeks or 12 months, and people round what they convert.
        slack = 0.015 if self.kind == "time" or not (scale in (1, 12, 3, 4) or 1 / scale in (12, 3, 4)) else 1e-9
        slack = 0.01 if self.kind in ("mass", "length", "speed") else slack
        return any(
            a * b >= 0
            and abs(a * scale) * (1 - self.below - slack) <= abs(b) * (1 + other.above)
            and abs(b) * (1 - other.below - slack) <= abs(a * scale) * (1 + self.above)
            for a, b in pairs
        )


def in_digits(text: str) -> str:
    """Number words as digits, and standards in one spelling: "SOC2 Type II" is "SOC 2 Type 2"."""

    def convert(run: re.Match[str]) -> str:
        if run[0].lower() == "one" and not re.match(rf"(?i) (?:{'|'.join(UNITS.values())})\b", text[run.end() :]):
            return run[0]
        try:
            return str(text2num(re.sub(r"^a ", "one ", run[0].lower()), "en"))
        except ValueError:
            whole, _, tenths = run[0].lower().partition(" point ")
            digit, _, scale = tenths.partition(" ")
            known = whole in NUMBER_WORDS and digit in NUMBER_WORDS
            return f"{NUMBER_WORDS[whole]}.{NUMBER_WORDS[digit]} {scale}".strip() if known else run[0]

    text = re.sub(rf"(?i)\b(?:{'|'.join(_IDIOMS)})\b", lambda idiom: _IDIOMS[idiom[0].lower()], text)
    text = _WORD_RUN.sub(convert, text)
    text = re.sub(r"(\d+) and a half\b", r"\1.5", text)
    text = re.sub(r"\b(\d{1,3}(?:\.\d{3})*),(\d\d?)\b(?![,.]\d)", lambda n: f"{n[1].replace('.', '')}.{n[2]}", text)
    text = re.sub(r"\b\d{1,3}(?:[.'’]\d{3}){2,}\b|\b\d{1,3}['’]\d{3}\b", lambda n: re.sub(r"\D", "", n[0]), text)
    text = re.sub(r"(?<=\d)(?:(k)|m|(bn))\b(?= (?:[A-Z]{3}|dollars|euros|pounds)\b)", _scale_word, text, flags=re.I)
    text = re.sub(r"\b(USD|EUR|GBP) ?(?=\d)", lambda code: {"USD": "$", "EUR": "€", "GBP": "£"}[code[1]], text)
    text = re.sub(r"(?<=[a-z] )(II|III|IV)\b", lambda numeral: _ROMAN[numeral[0]], text)
    return re.sub(r"\b([A-Z]{3,})-?(\d)", r"\1 \2", text)


def _scale_word(letters: re.Match[str]) -> str:
    return " thousand" if letters[1] else " billion" if letters[2] else " million"


def measures(text: str) -> list[Measure]:
    """Of a text that is `in_digits`, in order."""
    found: list[Measure] = []

    def is_free(match: re.Match[str]) -> bool:
        return not any(other.start < match.end() and match.start() < other.end for other in found)

    for match in _SLASHED_DATE.finditer(text):
        with contextlib.suppress(ValueError, OverflowError):
            days = {date_parser.parse(match[0], dayfirst=order).timetuple()[:3] for order in (True, False)}
            found.append(Measure("date", tuple(days), *match.span()))
    for pattern in DATES[:-1]:
        found += [Measure("date", (date_parts(m),), *m.span()) for m in pattern.finditer(text) if is_free(m)]
    for match in NUMBER.finditer(text):
        if match["digits"] and is_free(match):
            found += _amounts(match, text)
    return sorted(found, key=lambda measure: measure.start)


def _amounts(number: re.Match[str], text: str) -> list[Measure]:
    """Two for "5 pounds", and none for the number in a name, such as "ISO 9001"."""
    before, after = text[max(0, number.start() - 40) : number.start()], text[number.end() : number.end() + 40]
    (value,), digits = map(float, numbers(number[0])), number["digits"]
    is_dotted = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits) and not number["scale"]
    readings = (value, value * 1000) if is_dotted else (value,)
    rounding = 0.5 * 10 ** -len(digits.partition(".")[2]) / (float(digits.replace(",", "")) or 1)
    below = 0.1 if _ROUGHLY.search(before) else min(rounding, 0.02) if number["scale"] else 0
    above = 0.25 if _AT_LEAST.search(before) or after.startswith("+") else below

    def measure(kind: str, length: int, values: tuple[float, ...] = readings, **more: Any) -> Measure:
        return Measure(kind, values, number.start(), number.end() + length, below=below, above=above, **more)

    found: list[Measure] = []
    for code, spelling in CURRENCIES.items():
        unit = re.match(rf"(?i) ?(?:{code}|{spelling})(?!\w)", after)
        if unit or re.search(rf"(?:{code}|{spelling}) ?$", before + (number["currency"] or "")):
            money = measure(code, unit.end() if unit else 0, months=_period(text, number.end()))
            found = [money] if unit or not found else found
    for kind in () if number["currency"] else ("speed", *UNITS):
        unit = re.match(
            rf"(?i)[ -]?(?:(?:business|working|calendar) )?({UNITS[kind]})(?: (?:Celsius|Fahr\w+))?(?!\w)", after
        )
        if kind != "money" and unit and (converted := _in_base_units(readings, kind, unit)):
            return [*found, measure(kind, unit.end(), converted)]
    if found:
        return found
    noun = re.match(r"\+?[ -]([a-z][a-z-]*(?: [a-z]+s\b)?)", after)
    counted = "" if not noun or noun[1].split()[0] in STOP_WORDS else noun[1].split()[-1]
    if re.fullmatch(r"1[89]\d\d|20\d\d", number[0]) and not (counted.endswith("s") and before[-3:].lower() != "in "):
        return [] if re.search(r"[A-Z]{2} $", before) else [Measure("date", ((int(value),),), *number.span())]
    label = re.search(r"(?:\b[A-Z]{2,}|(?i:version|release|type|series|tier|model)|[\w-]$|\d:)[ -]?$", before)
    is_label = label and not re.search(r"(?:\b(?:has|have|of)|[a-z]:) $", before)
    return [] if is_label or re.match(r"[\w:]|\.\d", after) else [measure("count", 0, noun=counted)]


def _period(text: str, place: int) -> float | None:
    """The nearest after the amount, or else before it."""
    found = PERIOD.search(text[place : place + 45]) or PERIOD.search(text[:place])
    name = next(filter(None, found.groups())).lower() if found else ""
    return _MONTHS_IN.get(_PERIOD_NAMES.get(name, name))


@functools.cache
def unit_registry() -> Any:
    import pint  # a third of a second

    return pint.UnitRegistry()


def _in_base_units(values: tuple[float, ...], kind: str, unit: re.Match[str]) -> tuple[float, ...] | None:
    if kind == "share":
        return values
    name = unit[1].lower()
    if kind == "temperature":
        scale = "degF" if re.search(r"(?i)°f|fahr", unit[0]) else "kelvin" if name == "kelvin" else "degC"
        return tuple(round(unit_registry().Quantity(value, scale).to("degC").magnitude, 1) for value in values)
    if kind == "data" and name.endswith("b"):
        name = name.upper().replace("I", "i").replace("KB", "kB")
    name = _PINT_NAMES.get(name, name)
    if name not in unit_registry():
        return None
    factor = unit_registry().Quantity(1, name).to_base_units().magnitude
    return tuple(value * factor for value in values) if math.isfinite(factor) else None
