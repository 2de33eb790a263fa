"""Saves a finished run as a skill, with its subject as an input."""

import math
import re
from typing import Any

from nightdesk.access.callers import Caller
from nightdesk.agents import reuse
from nightdesk.agents.lifting import described, request_with
from nightdesk.errors import Conflict
from nightdesk.research.english import proper_names
from nightdesk.research.follow_up import noun_phrases
from nightdesk.research.reports.brief import read_brief
from nightdesk.runs.entry import Entry
from nightdesk.runs.plans.task import context_of
from nightdesk.runs.steps import Steps
from nightdesk.trail import Trail
from nightdesk_skills.skill import Skill


def save_as_skill(entry: Entry, name: str, caller: Caller, steps: Steps) -> dict[str, Any]:
    """Returns each input with its value in this run."""
    progress = entry.progress
    if progress.outcome != "answered":
        raise Conflict("Only a run that has succeeded can be saved as a skill.")
    trail = Trail(math.inf, versions_read=steps.ledger.sources(entry.id))
    job = steps.job(entry, caller, trail)
    if progress.task.code and (saved := reuse.save(context_of(job), name)):
        return saved.examples[-1].inputs
    if progress.plan in ("skill", "repair", "team"):
        raise Conflict("This run is a call of a skill or a team already.")
    text = (progress.plan == "ask" and progress.question) or job.request.text
    subject = text if progress.plan == "check" else _subject(text, progress.plan)
    request = re.sub(rf"(?<!\w){re.escape(subject.replace('$', '$$'))}(?!\w)", "${subject}", request_with(text, {}))
    metadata = {
        "nightdesk-kind": job.request.kind if progress.plan == "page" else progress.plan,
        "nightdesk-request": request,
    }
    job.workshop.skills.put(Skill.compose(name, described(request), metadata, {}))
    return {"subject": subject}


def _subject(text: str, plan: str) -> str:
    if plan == "report" and (subject := read_brief(text).subject.text) in text:
        return subject
    named = [name for name in proper_names(text) if not name.isupper()] or proper_names(text)
    phrases = [phrase.removeprefix("the ") for phrase in noun_phrases(text)]
    return next(iter([*sorted(named, key=lambda name: -len(name.split())), *phrases]), text)
