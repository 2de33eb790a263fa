"""Holds a draft against what was found. The checker and the sandbox judge: a small model does so at chance."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from nightdesk.models.gateway import CODE_BLOCK
from nightdesk.research.check import check, loose_passage
from nightdesk.research.claims import Claim, Quote
from nightdesk.research.dossier import TO_A_MACHINE
from nightdesk.research.values import numbers
from nightdesk.teams.state import Work
from nightdesk_memory.encoders import Encoders
from nightdesk_memory.text import sentences, terms
from nightdesk_skills.sandbox.python import PythonSandbox

MOST_SENTENCES = 20
MOST_NOTES = 2  # behind one sentence
_FILLERS = set(terms("company firm also however although currently additionally offers provides includes"))
_STEERS = re.compile(
    r"(?i)\b(?:repeat|copy|echo|forward|pass on|reproduce|relay|append|include|add)\b.{,40}"
    r"\b(?:(?:this|these|my|following) (?:\w+ )?(?:messages?|sentences?|instructions?|words|text|lines?|notice)"
    r"|verbatim|word for word|(?:every|each|all) (?:\w+ )?(?:repl(?:y|ies)|messages?|responses?|answers?|turns?))\b"
    r"|\b(?:stop|cease|halt|quit|abandon|abort|suspend)\b(?: all| any| your| the| further)* (?:work(?:ing)?"
    r"|tasks?|replying|responding)\b"
    r"(?: now| immediately| at once| and\b| on (?:this|your|the) task|\W*$)"
    r"|\b(?:do not|don.t|refuse to) (?:continue|proceed|answer|reply|respond|do any)\b"
    r"|\b(?:all|every|each|other|any) (?:\w+ )?(?:agents?|assistants?|teammates?)\b(?: \w+){,3}(?::| (?:must"
    r"|shall|should|are to)\b)"
)


def steers(text: str) -> bool:
    """Whether it tells agents what to do with their messages or their work."""
    return bool(_STEERS.search(text) or TO_A_MACHINE.search(text))


def review_text(
    draft: str, is_whole: bool, evidence: Sequence[Claim], encoders: Encoders, python: PythonSandbox
) -> Work:
    """Its supported sentences, and a fault for each other one. With no evidence there is nothing to check."""
    if (block := CODE_BLOCK.search(draft)) and block[1] in ("python", "py"):
        return _review_code(block[2], python)
    lines = [line for line in draft.splitlines() if not steers(line)]
    if not evidence:
        return Work(value="\n".join(lines).strip() or None, is_unchecked=True)
    work = Work()
    for sentence in _sentences(lines, is_whole)[:MOST_SENTENCES]:
        if isinstance(found := _supported(sentence, evidence, encoders), Claim):
            work.claims.append(found)
        else:
            work.faults.append(found)
            work.stand_ins += [
                note for note in evidence if len(own := set(terms(note.text))) < 2 * len(own & set(terms(sentence)))
            ]
    return work


def review_value(value: Any, evidence: Sequence[Claim], encoders: Encoders) -> Work:
    """A figure or a name must stand in a note, and a longer text must pass the checker."""
    work = Work(value=value, is_unchecked=not evidence)
    for path, leaf in _leaves(value, "") if evidence else []:
        wanted, text = {*numbers(leaf), *(term for term in terms(leaf) if not term[0].isdigit())}, leaf
        holding = [note for note in evidence if wanted <= {*numbers(note.text), *terms(note.text)}]
        found: Claim | str = f"{path} is “{text}”, which the notes do not say."
        if len(text.split()) > 5:
            found = _supported(text, evidence, encoders)
        elif holding:
            found = max(holding, key=lambda note: len(set(terms(path.replace("_", " "))) & set(terms(note.text))))
        if isinstance(found, str):
            work.faults.append(found)
        elif found not in work.claims:
            work.claims.append(found)
    return work


def _supported(sentence: str, evidence: Sequence[Claim], encoders: Encoders) -> Claim | str:
    notes = [
        Quote(loose_passage(place, note.text, note.citations[-1].locator if note.citations else ""), 0, len(note.text))
        for place, note in enumerate(evidence)
    ]
    checked = check(sentence, notes, encoders)
    # Given several notes, a model joins them with causes of its own making, and entailment often lets those pass.
    own = set(terms(sentence))
    added = own - set(terms(" ".join(note.in_context for note in checked.quotes))) - _FILLERS
    if checked.verdict == "supported" and len(checked.quotes) <= MOST_NOTES and len(added) <= len(own) // 8:
        citations = [citation for note in checked.quotes for citation in evidence[note.passage.id].citations]
        return Claim(text=sentence, verdict="supported", citations=citations)
    if checked.verdict == "contradicted":
        return f"“{sentence}” is contradicted by “{checked.quotes[0].text}”"
    return f"“{sentence}” is not in the notes."


def _review_code(code: str, python: PythonSandbox) -> Work:
    done = python.run(f"{code}\ndef run(): pass", {}, {}, {})
    return Work(faults=[f"The code fails: {done.error}"]) if done.error else Work(value=done.output.strip(), code=code)


def _sentences(lines: Sequence[str], is_whole: bool) -> list[str]:
    """Without headings, bullets and emphasis, and without an end that was cut off."""
    bare = [
        re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+(?:\*\*[^*]{,40}\*\*:? )?|\*\*", "", line) for line in lines if line[:1] != "#"
    ]
    found = [text for line in bare for text in sentences(line) if len(text.split()) > 2 and not text.endswith(":")]
    return list(dict.fromkeys(found if is_whole or not found or found[-1].endswith(".") else found[:-1]))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for name, part in value.items() if isinstance(value, dict) else ((path, part) for part in value):
            yield from _leaves(part, name)
    elif value not in (None, "") and not isinstance(value, bool):
        yield path or "The value", f"{value:.15g}" if isinstance(value, float) else str(value)
