"""The search client against a real server: Debian's searx, whose only engine is a site of ours."""

import os
import shutil

import pytest
from servers import Site, searx
from test_web import MARINA, QUESTION

pytestmark = pytest.mark.skipif(
    not shutil.which("searx-run") and not os.environ.get("CI"), reason="needs Debian's searx"
)


class Wiki(Site):
    is_up = True

    def answer(self, path, sent, headers):
        if not path.startswith("/find"):
            return super().answer(path, sent, headers)
        hits = [{"url": f"{self.url}/marina", "title": "Marina", "text": "Berths"}]
        return (200, {"hits": hits}) if self.is_up else (500, "down")


def test_a_question_and_an_outage_through_real_searx(start, tmp_path):
    with Wiki() as wiki:
        wiki.pages["/marina"] = MARINA
        engine = {
            "name": "wiki",
            "engine": "json_engine",
            "shortcut": "w",
            "categories": "general",
            "enable_http": True,
        }
        engine |= {"search_url": f"{wiki.url}/find?q={{query}}", "results_query": "hits"}
        engine |= {"url_query": "url", "title_query": "title", "content_query": "text"}
        with searx(engine, tmp_path) as url:
            api = start(searxng_url=url, allow_hosts="127.0.0.1")
            assert "340" in api.run(f"!!g {QUESTION}")["answer"]
            wiki.is_up = False
            assert api.run(QUESTION)["outcome"] == "search_unavailable"
