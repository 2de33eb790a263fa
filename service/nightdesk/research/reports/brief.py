"""What a free-text brief asks for."""

import re
from typing import NamedTuple

from nightdesk.research.english import proper_names
from nightdesk.research.voices import Subject
from nightdesk_memory.text import sentences, terms

MOST_TOPICS = 12
_REQUEST = re.compile(
    r"(?i)^.*?\b(?:(?:report|brief(?:ing)?|summary|overview|profile|dossier|memo|write-?up|analysis|rundown|research"
    r"|something|everything|more|up) (?:on|about|of|for|into)|research|summari[sz]e|investigate|analy[sz]e|profile"
    r"|^describe|^discuss|(?:note|article|post|paragraph|facts|information) (?:on|about)"
    r"|look into|dig into|(?:tell|brief) me (?:about|on)|(?:know|find out|learn) about)\s+"
)
_AFTER_SUBJECT = re.compile(
    r"(?i)(?:,| and| then)+ (?:write|summari[sz]e|give|tell|put|check|cross|compare|produce|send|flag)\b.*"
    r"|,? (?:for me|for (?:our|the|my) (?:board|team|meeting)|please|using|based on|from (?:the|our|my) \w+$).*"
)
_ORGANISATION = re.compile(
    r"(?i)\b(?:competitors?|rivals?|company|firm|vendor|supplier|start-?up|prospect|partner|due diligence"
    r"|Inc|Ltd|LLC|GmbH|plc)\b"
)
_TOPIC_LIST = re.compile(
    r"(?i)[,.]?\s*(?:\b(?:covering|cover|including|include|focus(?:ing|ed)? on|sections? (?:on|for)|looking at|look at"
    r"|interested in|especially|in particular|with attention to|addressing|touching on|topics(?: are)?"
    r"|(?:I|we)\S* (?:\w+ ){,4}(?:know|hear|care|learn|understand)(?: about)?)\b:?|:(?!\S)|\n| [–—] )\s*"
)
_CHECK = re.compile(
    r"(?i)\bcross[ -]?check|\b(?:check|compare|verify|reconcile|flag)\b.{,80}\b(?:our|my|internal)\b"
    r"|\b(?:our|my) (?:own |internal )*(?:documents|files|notes|records)\b"
)


class Brief(NamedTuple):
    subject: Subject
    topics: list[str]  # empty if it names none
    is_organisation: bool
    wants_check: bool


def read_brief(text: str) -> Brief:
    text = re.sub(r"(?i)^((?:\w+ )?(?:brief(?:ing)?|report|profile|analysis|research)): ", r"\1 on ", text[:4000])
    first = (sentences(text) or [text])[0]
    request = _REQUEST.match(first.partition(":")[0])
    opening, *listed = _TOPIC_LIST.split(text[request.end() if request else 0 :], maxsplit=1)
    about = _AFTER_SUBJECT.sub("", (sentences(opening) or [first])[0]).strip(' .,?!"“”') or first
    topics = _topics(listed[0]) if listed else []
    topics += [sentence for sentence in sentences(text)[1:] if sentence.endswith("?") and not _CHECK.search(sentence)]
    subject = Subject(_named(about)[:200])
    if not topics and (owned := re.fullmatch(r"(.+?)['’]s? ([a-z].+)", about)) and Subject(_named(owned[1])).name:
        subject, topics = Subject(_named(owned[1])), _topics(owned[2])
    topics = [topic[:200] for topic in dict.fromkeys(topics) if terms(topic) or len(topic.split()) > 2]
    return Brief(subject, topics, bool(subject.name and _ORGANISATION.search(text)), bool(_CHECK.search(text)))


def _named(about: str) -> str:
    """Acme, of "our competitor Acme" or "Acme, a rival of ours"."""
    about = re.sub(
        r"^(?:one of )?(?:our|my|their|this|the|a) (?:[a-z-]+[,:]? ){1,4}(?=[A-Z][^a-z]*\w*(?: [A-Z&]|,|$))", "", about
    )
    described = re.match(r"(.+?)(?:, (?:an?|the|our|one|who|which)\b| \(| as an? )", about)
    return described[1] if described and proper_names(f"on {described[1]}") else about


def _topics(text: str) -> list[str]:
    lines = [line for line in text.splitlines() if not _CHECK.search((sentences(line) or [""])[0][:60])]
    if len(lines) < 2:
        listing = _AFTER_SUBJECT.sub("", (sentences(lines[0]) or [""])[0]) if lines else ""
        lines = _split_list(re.sub(r"(?i)^(?:please )?(?:cover|include) ", "", listing))
    bullet = r"^(?:(?:[-*•]|\d+[.)]|and|plus|its|their|any)\s+)+"
    return [re.sub(bullet, "", line.strip()).strip(" .;") for line in lines if not line.strip().endswith(":")]


def _split_list(text: str) -> list[str]:
    """In "A, B and C" the last "and" separates; in "A and B, C, and D" only the commas do."""
    items = re.split(r";\s+" if "; " in text else r",\s+(?![^()]*\))", text)
    return items if len(items) > 1 and items[-1].startswith("and ") else [*items[:-1], *items[-1].rsplit(" and ", 1)]
