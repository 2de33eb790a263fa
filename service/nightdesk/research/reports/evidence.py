"""The two ways of finding what the sources say on a topic."""

from collections.abc import Sequence

from nightdesk.research.dossier import Dossier
from nightdesk.research.reports.exposition import Exposition
from nightdesk.research.reports.profile import Profile
from nightdesk.research.reports.topic import Topic

Evidence = Profile | Exposition


def evidence_on(topic: Topic, headings: Sequence[str], dossier: Dossier) -> Evidence:
    return Profile(topic, headings, dossier) if topic.is_organisation else Exposition(topic, dossier)
