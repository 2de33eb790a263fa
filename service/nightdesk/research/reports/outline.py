"""Topics for a brief that names none."""

import re

from nightdesk.research.dossier import Dossier
from nightdesk.research.reports.exposition import LEAST_RELEVANCE
from nightdesk.research.voices import headline
from nightdesk_memory.text import terms

MOST_HEADINGS = 5
_NO_TOPIC = re.compile(
    r"(?i)(?:see also|notes?|references?|synopsis|description|(?:tips and )?examples?|summary|overview|introduction)"
)


def is_organisation(dossier: Dossier) -> bool:
    """Whether the subject has a site on which it says "we"."""
    own = [passage.text for passage in dossier.on_the_pages() if dossier.voice(passage.version_id) == "own"]
    return len(re.findall(r"\b(?:[Ww]e|[Oo]ur)\b", " ".join(own))) >= 5


def headings_in_the_sources(dossier: Dossier) -> list[str]:
    """The sections that say most about the subject, in their sources' order."""
    subject, corpus = dossier.subject, dossier.corpus
    passages = [passage for passage in corpus.candidates(subject.text, 60) if dossier.is_about(passage)]
    dossier.trail.read(passages)
    logits = corpus.encoders.ranker().score(subject.text, [passage.in_context for passage in passages])
    core = set(terms(subject.core))
    weights: dict[str, float] = {}
    places, documents = {}, {}
    for passage, logit in zip(passages, logits, strict=True):
        heading = passage.heading.split(" > ")[0] or headline(passage)
        heading = re.sub(r"^(?:Chapter |Appendix )?(?:[A-Z]?\.?\d+\.)+\s+", "", heading)
        is_topic = not _NO_TOPIC.fullmatch(heading) and set(terms(heading)) - set(terms(subject.text))
        if logit > max(LEAST_RELEVANCE, max(logits) - 7) and is_topic and len(heading.split()) <= 9:
            weights[heading] = weights.get(heading, 0) + (logit - max(logits) + 8) ** 2
            places[heading], documents[heading] = passage.id, passage.document
    for whole in [heading for heading in weights if set(terms(heading)) >= core and len(weights) > 2]:
        del weights[whole]  # the title of the chapter that the others are in
    best = sorted(weights, key=lambda heading: -weights[heading])[:MOST_HEADINGS]
    best = [h for h in best if documents[h] == documents[best[0]] or weights[h] > weights[best[0]] / 3]
    return sorted(best, key=places.__getitem__) if len(best) > 1 else []
