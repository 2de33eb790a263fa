"""A report's work on the web. It sees public pages only, so all that it sends out derives from them and the brief."""

from collections.abc import Sequence

from nightdesk.research.browse import Visit
from nightdesk.research.dossier import Dossier
from nightdesk.research.reports.depth import Depth
from nightdesk.research.reports.evidence import evidence_on
from nightdesk.research.reports.topic import Topic
from nightdesk.research.voices import Subject

ENOUGH_STATEMENTS = 3


def survey(subject: Subject, headings: Sequence[str], depth: Depth, visit: Visit) -> None:
    """Finds the subject, and reads its own site, which search engines show only a page or two of."""
    visit.read(visit.search([subject.text], depth.results))
    room = depth.site_pages
    while room > 0 and subject.name:
        dossier = Dossier(subject, visit.corpus, visit.trail)
        own = [version for version in visit.corpus.page_versions if dossier.voice(version) == "own"]
        links = visit.follow_links(own, [*headings, "about us", "news"], room)
        visit.read(links)
        room -= len(links) or room


def look_for(topic: Topic, headings: Sequence[str], depth: Depth, visit: Visit) -> None:
    """Searches for the topic, then again for each of its questions that is still open."""
    queries, asked = [topic.query], {topic.query, *visit.avoided}
    for _ in range(depth.looks):
        visit.read(visit.search(queries, depth.results))
        evidence = evidence_on(topic, headings, Dossier(topic.subject, visit.corpus, visit.trail))
        lacking = [topic.questions[question] for question in evidence.open_questions()]
        if len(found := evidence.best()) < ENOUGH_STATEMENTS:
            lacking += topic.heading.split(" and ")
            linking = [statement.quote.passage.version_id for statement in found]
            visit.read(visit.follow_links(linking, topic.aspects, depth.results // 2))
        queries = [f"{topic.subject.text} {words}" for words in dict.fromkeys(lacking) if words]
        queries = [query for query in queries if query not in asked and topic.heading != topic.subject.text][:2]
        asked.update(queries)
        if not queries:
            return
