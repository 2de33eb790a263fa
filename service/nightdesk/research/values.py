"""Numbers and dates in text, as values and not as spellings."""

import re
from decimal import Decimal

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_MONTHS = "january february march april may june july august september october november december"
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
ORDINALS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
MONTHS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
MONTH = rf"(?:{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS.split())}|sept)\b\.?"
_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "bn": 9, "trillion": 12}
_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
NUMBER = re.compile(
    rf"(?P<sign>(?<![\w)%])[-−](?=\d)|\bminus )?(?P<currency>[$€£¥] ?)?"
    rf"(?:(?P<digits>\d{{1,3}}(?:,\d{{3}})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?)|\b(?P<words>(?:{_WORD})(?:-(?:{_WORD}))?)\b)"
    r"(?:\s?(?P<scale>hundred|thousand|million|billion|trillion|(?(currency)(?:k|m|bn)|(?!)))\b)?",
    re.IGNORECASE,
)
UNITS = {
    "time": r"ms|s|secs?|(?:milli|micro)?seconds?|min|minutes?|h|hours?|(?:working |business |calendar )?days?"
    r"|weeks?|months?|years?",
    "mass": r"mg|g|kg|(?:kilo)?grams?|kilos?|t|tons?|tonnes?|lbs?|pounds?|oz|ounces?",
    "length": r"mm|cm|m|km|(?:centi|milli|kilo)?met(?:er|re)s?|ft|feet|foot|inch(?:es)?|mi|miles?|yards?",
    "speed": r"km/h|mph|knots?|m/s",
    "data": r"[kmgt]i?b|(?:kilo|mega|giga|tera)?bytes?|bits?|characters?",
    "temperature": r"°[cf]?|degrees?|kelvin",
    "share": r"%|percent|per cent",
    "money": r"usd|eur|gbp|chf|dollars?|euros?|cents?|€|\$|£",
}
DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)\b",
        rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)?[ -](?:of )?(?P<month>{MONTH}),?[ -](?P<year>\d{{4}})\b",
        rf"\b(?P<month>{MONTH}) (?:(?P<day>\d\d?)(?:st|nd|rd|th)?,? )?(?P<year>\d{{4}})\b",
        r"\b(?P<year>1\d{3}|20\d\d)s?\b(?!,\d)",
    )
]


def numbers(text: str) -> list[Decimal]:
    found = []
    for match in NUMBER.finditer(text):
        if match["digits"]:
            value = Decimal(match["digits"].replace(",", ""))
        else:
            value = Decimal(sum(NUMBER_WORDS.get(word, 0) for word in match["words"].casefold().split("-")))
        value *= 10 ** _SCALES.get((match["scale"] or "").casefold(), 0)
        found.append(-value if match["sign"] else value)
    return found


def first_date(text: str) -> tuple[int, ...] | None:
    """Year, month and day, as far as they are given."""
    match = min(filter(None, (pattern.search(text) for pattern in DATES)), key=lambda m: m.start(), default=None)
    return date_parts(match) if match else None


def date_parts(match: re.Match[str]) -> tuple[int, ...]:
    parts = (match.groupdict().get(part) for part in ("year", "month", "day"))
    return tuple(int(part) if part.isdigit() else MONTHS.get(part[:3].casefold(), 0) for part in parts if part)
