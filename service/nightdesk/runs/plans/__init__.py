"""The stages of each kind of run. All web work comes first, in a context that has read no private text."""

from nightdesk.runs.job import Stage
from nightdesk.runs.plans import check, page, question, report, task, team, topic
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
    "repair": [task.repair_skill, task.call_skill],
    "check": [check.against_the_library],
    "team": [team.work],
}


def name_of(stage: Stage) -> str:
    return f"{stage.__module__.rpartition('.')[2]}.{stage.__name__}"


# A replay performs these again. Those that draw on the memory or on a person, or mend a skill, it takes as given.
STAGES = {
    name_of(stage): stage
    for plan in PLANS.values()
    for stage in plan
    if stage not in (recall, add_notes, avoid_old_mistakes, remember, task.repair_skill)
}
