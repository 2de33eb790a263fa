"""Whether a critic helps, and the two built-in teams, on the reports' three companies."""

from collections import defaultdict

from benchmarks.local_web import LocalWeb
from benchmarks.scenario import Scenario
from benchmarks.serving import timed_run
from nightdesk.cli.client import Service
from nightdesk.cli.scoring import Figure, figure
from nightdesk.research.reports.brief import read_brief

TEAMS = {"no-critic": "briefing, without its critic", "briefing": "briefing", "panel": "panel"}


def with_and_without_a_critic(
    service: Service, web: LocalWeb, scenarios: list[Scenario]
) -> dict[str, dict[str, Figure]]:
    team = service.call("GET", "/teams/briefing")
    service.call(
        "PUT",
        "/teams/no-critic",
        json={"agents": team["agents"], "tasks": team["tasks"].replace("  critic: critic\n", "")},
    )
    marks: dict[str, dict[str, list]] = {title: defaultdict(list) for title in TEAMS.values()}
    for scenario in scenarios:
        web.load(scenario.nights[0])
        topic = read_brief(scenario.expected["brief"]).subject.text
        for name, title in TEAMS.items():
            run, seconds = timed_run(
                service, kind="team", name=name, input={"topic": topic}, collections=[], memory=False
            )
            print(run["text"].partition("## Sources")[0])
            said = " ".join(claim["text"] for claim in run["claims"]).lower()
            written = [turn for turn in run["turns"] if turn["act"] != "review"]
            marks[title]["key facts"] += [
                any(form.lower() in said for form in forms) for forms in scenario.expected["key_facts"]
            ]
            marks[title]["sentences in the result"].append(len(run["claims"]))
            marks[title]["sentences refused"].append(sum(len(turn["faults"]) for turn in written))
            marks[title]["replayed identically"].append(service.call("POST", f"/runs/{run['id']}/replay")["identical"])
            marks[title]["seconds"].append(seconds)
    return {title: {name: figure(values) for name, values in own.items()} for title, own in marks.items()}
