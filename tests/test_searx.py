"""The search client against a real server: Debian's searx, whose only engine is a site of ours."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
import pytest
import yaml
from conftest import until
from servers import Site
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
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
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
        defaults = yaml.safe_load(Path("/usr/share/doc/searx/examples/settings.yml").read_text())
        settings = {
            **defaults,
            "server": defaults["server"] | {"port": port, "bind_address": "127.0.0.1", "secret_key": "test"},
            "engines": [engine],
        }
        (tmp_path / "searx.yml").write_text(yaml.safe_dump(settings))
        environment = os.environ | {"SEARX_SETTINGS_PATH": str(tmp_path / "searx.yml")}
        searx = subprocess.Popen(["searx-run"], env=environment, cwd=tmp_path)
        try:
            until(lambda: searx.poll() is not None or is_listening(port), 60)
            api = start(searxng_url=f"127.0.0.1:{port}", allow_hosts="127.0.0.1")
            assert "340" in api.run(f"!!g {QUESTION}")["answer"]
            wiki.is_up = False
            assert api.run(QUESTION)["outcome"] == "search_unavailable"
        finally:
            searx.kill()
            searx.wait()


def is_listening(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/config", trust_env=False).is_success
    except httpx.TransportError:
        return False
