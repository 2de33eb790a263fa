"""The stages of each kind of run. All web work comes first, in a context that has read no private text."""

from nightdesk.runs.job import Stage
from nightdesk.runs.plans import check, page, question, report, task, topic
from nightdesk.runs.plans.remembering import add_notes, avoid_old_mistakes, recall, remember

PLANS: dict[str, list[Stage]] = {
    "ask": [recall, question.search_the_web, add_notes, question.answer, avoid_old_mistakes, remember],
    "report": [
        page.if_it_is_one,
        recall,
        report.look_around,
        add_notes,
        report.delegate,
        report.assemble,
        report.cross_check,
        report.polish,
        remember,
    ],
    "page": [page.digest],
    "topic": [topic.search_the_web, topic.read],
    "task": [task.work, task.conclude],
    "skill": [task.call_skill],
    "repair": [task.call_skill],
    "check": [check.against_the_library],
}
