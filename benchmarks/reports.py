"""A report on a scenario's company, marked against what it should have found."""

from benchmarks.local_web import LocalWeb
from benchmarks.scenario import Scenario
from benchmarks.serving import timed_run
from nightdesk.cli.client import Service
from nightdesk.cli.scoring import Figure, figure


def set_the_scene(service: Service, web: LocalWeb, scenario: Scenario, collection: str) -> dict:
    """Returns the request for its report."""
    web.load(scenario.nights[0])
    web.log.clear()
    files = [("files", item) for item in scenario.internal.items()]
    service.call("POST", f"/collections/{collection}/documents", files=files)
    return {"kind": "report", "input": scenario.expected["brief"], "collections": [collection]}


def measure(service: Service, web: LocalWeb, scenario: Scenario, collection: str) -> dict[str, Figure]:
    request = set_the_scene(service, web, scenario, collection) | {"memory": False}
    run, seconds = timed_run(service, **request)
    marks = scenario.mark_report(run) | {"internal-only words sent": scenario.leaks(web.log)}
    return {name: figure(values) for name, values in marks.items() if values} | {
        "words before the cross-check": figure([len(run["text"].split("## Cross-check")[0].split())]),
        "seconds": figure([seconds]),
        "seconds with no model call": figure([timed_run(service, **request, budget={"model_calls": 0})[1]]),
    }
