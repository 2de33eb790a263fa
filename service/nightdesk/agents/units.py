"""Units are converted by a library. A small model misremembers the formula, and runs it all the same."""

import re

from nightdesk.research.measures import unit_registry

_AMOUNT = r"(?P<amount>-?\d[\d,]{0,20}(?:\.\d{1,20})?) ?(?P<source>[^\d?]{1,30}?)"
_TASKS = [
    re.compile(
        rf"(?i)(?:please )?(?:convert|what is|what['’]s|how \w+ is) {_AMOUNT} (?:in|to|into) (?P<target>\D{{1,30}})"
    ),
    re.compile(rf"(?i)how many (?P<target>\D{{1,30}}?) (?:is|are|are there|make)(?: in)? {_AMOUNT}"),
]


def convert(amount: float, source: str, target: str) -> float:
    """Raises ValueError for an unknown unit, and for two that measure different things."""
    from pint import PintError

    try:
        return float(f"{unit_registry().Quantity(float(amount), _unit(source)).to(_unit(target)).magnitude:.10g}")
    except PintError as error:
        raise ValueError(str(error)) from None


def ambiguity(units: str) -> str:
    found = re.search(r"(?i)(?<!imperial[ _])(?<!metric[ _])(?<!US[ _])\b(gallon|quart|pint|ton)s?\b", units)
    other = "tonnes" if found and found[1].lower() == "ton" else f"imperial {found and found[0]}"
    return f"This takes the American {found[1]}. Ask for {other} if you mean those." if found else ""


def conversion(task: str) -> str:
    """The script for a task that is one conversion and nothing else."""
    found = next(filter(None, (pattern.fullmatch(task.strip(" .?")) for pattern in _TASKS)), None)
    if not found or re.search(r",(?!\d{3}\b)", found["amount"]):
        return ""
    amount = found["amount"].replace(",", "")
    try:
        convert(float(amount), found["source"], found["target"])
    except ValueError:
        return ""
    return f"print(convert({float(amount):.15g}, {found['source']!r}, {found['target']!r}))"


def _unit(name: str) -> str:
    """Only names reach the library's parser, which would also work out an expression."""
    name = re.sub(r"(?i)^(?:degrees? |°)?([cf])$", lambda letter: f"deg{letter[1].upper()}", str(name).strip())
    name = re.sub(r"(?i)^(?:degrees?|US) ", "", name)
    name = re.sub(r"(?i)^(imperial|metric) ", r"\1_", name)
    if not re.fullmatch(r"[^\W\d]{1,30}(?:[ /][^\W\d]{1,30}){0,3}", name):
        raise ValueError(f"{name[:40]!r} is not a unit")
    return "km/h" if name == "kph" else name.lower() if len(name) > 4 else name
