"""Answers "what did we find about X last month?" from past runs, with the sources that those cited."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from nightdesk.recall.facts import still_said
from nightdesk.research.claims import Claim, Section
from nightdesk.research.english import proper_names
from nightdesk.research.extract import Said
from nightdesk.research.measures import in_digits
from nightdesk.research.tools import Tools
from nightdesk.research.values import MONTH, MONTHS
from nightdesk_memory.memories import Memory
from nightdesk_memory.text import terms

MOST_CLAIMS = 8
_ASKS = re.compile(
    r"(?i)^(?:remind me,? )?what (?:did|have|had) (?:we|you|i) (?:\w+ )?(?:f[iou]+nd|learn\w*|discover\w*|conclude\w*)"
    r"(?: out)? (?:about|on|regarding) (.+?)\W*$"
)
_PERIOD = re.compile(
    rf"(?i),? (?:(?P<day>today|yesterday)|(?P<which>last|this) (?P<unit>week|month|year)|in (?P<month>{MONTH})"
    r"|(?:in|over) the (?:last|past) (?P<count>\d+ )?(?P<span>day|week|month|year)s?|so far|before|earlier|previously)$"
)


def asked_about(question: str, today: datetime) -> tuple[str, datetime, datetime] | None:
    """The subject, and the times between which it was researched."""
    if not (asks := _ASKS.match(question)):
        return None
    period, midnight = (
        _PERIOD.search(text := in_digits(asks[1])),
        today + relativedelta(hour=0, minute=0, second=0, microsecond=0),
    )
    subject, start, end = asks[1] if period is None else text[: period.start()], datetime.min, datetime.max
    if period and period["day"]:
        start = midnight - timedelta(days=period["day"].lower() == "yesterday")
        end = start + timedelta(days=1)
    elif period and period["unit"]:
        unit = period["unit"].lower()
        starts = {"week": midnight - timedelta(today.weekday()), "month": midnight.replace(day=1)}
        start = starts.get(unit, midnight.replace(month=1, day=1))
        if period["which"].lower() == "last":
            start, end = start - relativedelta(**{f"{unit}s": 1}), start  # type: ignore[arg-type]
    elif period and period["month"]:
        month = MONTHS[period["month"][:3].lower()]
        start = midnight.replace(year=today.year - (month > today.month), month=month, day=1)
        end = start + relativedelta(months=1)
    elif period and period["span"]:
        start = today - relativedelta(**{f"{period['span'].lower()}s": min(int(period["count"] or 1), 1000)})  # type: ignore[arg-type]
    return subject, start, end


def findings(
    subject: str, start: datetime, end: datetime, scope: Sequence[str], tools: Tools
) -> tuple[Section, list[Memory]]:
    """What the sources have stopped saying is left out. With no run in the period, the others are given, and dated."""
    named = set(terms(" ".join(proper_names(f"on {subject}"))))
    runs = [
        memory
        for memory, closeness in tools.memories.nearest(subject, ["run"], 200, 0.2)
        if set(memory.collections) <= set(scope) and (named <= set(terms(memory.text)) if named else closeness > 0.45)
    ]
    in_period = [memory for memory in runs if start <= memory.created < end]
    said, claims, used = Said(), list[Claim](), []
    for memory in sorted(in_period or runs, key=lambda memory: memory.created, reverse=True):
        for claim in map(Claim.model_validate, memory.data.get("claims", [])):
            if len(claims) < MOST_CLAIMS and said.lacks(claim.text) and still_said(claim, tools.library):
                said.add(claim.text)
                claims.append(claim)
                used += [memory] * (memory not in used)
    days = ", ".join(sorted({f"{memory.created:%Y-%m-%d}" for memory in used}))
    heading = f"Found on {days}" if in_period else f"Nothing was found in that period. Found on {days}"
    return Section(heading=heading, claims=claims), used
