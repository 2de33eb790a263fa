"""The stages of each kind of run. All web work comes first, in a context that has read no private text."""

from nightdesk.runs.job import Stage
from nightdesk.runs.plans import check, question, report, topic

PLANS: dict[str, list[Stage]] = {
    "ask": [question.search_the_web, question.answer],
    "report": [report.look_around, report.delegate, report.assemble, report.cross_check, report.polish],
    "topic": [topic.search_the_web, topic.read],
    "check": [check.against_the_library],
}
