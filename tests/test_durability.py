import signal
import threading

import pytest
from conftest import until
from servers import page

from nightdesk.models.pool import Pool

BRIEF = "Report on Tarnwick Marina, covering berths and fuel"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_run_resumes_at_its_last_finished_step(spawn, ollama, engine, site, ending):
    site.pages["/berths"] = page("Tarnwick Marina berths", "<p>Tarnwick Marina has 340 berths for yachts.</p>")
    site.pages["/fuel"] = page("Tarnwick Marina fuel", "<p>The fuel pontoon sells diesel until dusk.</p>")
    ollama.make_large()
    ollama.script = lambda prompt: ollama.hang(prompt) if len(ollama.chats) == 2 else {"sentences": ["Hm."]}
    process, api = spawn()
    run = api.run(BRIEF, "report", wait=0)
    until(lambda: len(ollama.chats) == 2)
    process.send_signal(ending)
    process.wait(20)
    searches = len(engine.log)

    ollama.script = lambda prompt: {"sentences": ["Hm."]}
    _, api = spawn()
    run = api.get(f"/v1/runs/{run['id']}?wait=60").json()
    assert (run["status"], len(run["claims"])) == ("done", 2)
    assert (len(engine.log), len(ollama.chats)) == (searches, 3)


def test_the_more_urgent_caller_gets_the_model_first():
    turns, order, waiting = Pool({"a": 1}), [], set()

    def call(priority):
        with turns.take(["a"], priority, lambda: waiting.add(priority)):
            order.append(priority)

    threads = [threading.Thread(target=call, args=(priority,)) for priority in (1, 0)]
    with turns.take(["a"], 0, lambda: None):
        for count, thread in enumerate(threads, 1):
            thread.start()
            until(lambda count=count: len(waiting) == count)
    for thread in threads:
        thread.join()
    assert order == [0, 1]
