"""The intranet profile's kiwix engine, with real kiwix-serve, a ZIM file made here, and Debian's searx."""

import os
import shutil
import subprocess

import pytest
import yaml
from conftest import ROOT, until
from PIL import Image
from servers import free_port, is_listening, page, searx

pytestmark = pytest.mark.skipif(not shutil.which("zimwriterfs") and not os.environ.get("CI"), reason="needs zim-tools")
ARTICLES = {
    "Tarnwick_Marina": "Tarnwick Marina is a harbour on the Orle estuary. It has 340 berths, and opened in 1987.",
    "Orle": "The Orle is a river that is 62 kilometres long. It rises in the Hadder Hills.",
}


def test_questions_are_answered_from_a_zim_file(start, tmp_path):
    (site := tmp_path / "site").mkdir()
    for name, text in ARTICLES.items():
        (site / f"{name}.html").write_text(page(name.replace("_", " "), f"<p>{text}</p>"))
    Image.new("RGB", (48, 48)).save(site / "icon.png")
    about = "--welcome=Orle.html --illustration=icon.png --language=eng --name=w"
    about += " --title=W --description=W --creator=W --publisher=W"
    subprocess.run(["zimwriterfs", *about.split(), site, tmp_path / "w.zim"], check=True)
    port, profile = free_port(), yaml.safe_load((ROOT / "searxng" / "intranet.yml").read_text())
    engine = profile["engines"][0]
    engine["search_url"] = engine["search_url"].replace("kiwix:8080", f"127.0.0.1:{port}")
    with subprocess.Popen(["kiwix-serve", "--address=127.0.0.1", f"--port={port}", tmp_path / "w.zim"]) as kiwix:
        try:
            until(lambda: is_listening(port))
            with searx(engine, tmp_path) as url:
                api = start(searxng_url=url, allow_hosts="127.0.0.1", reach="intranet")
                run = api.run("How many berths does Tarnwick Marina have?")
                assert "340" in str(run["answer"]), run["text"]
                assert run["claims"][0]["citations"][0]["source"].endswith("/Tarnwick_Marina.html")
                assert "62" in api.run("How long is the Orle, roughly?")["answer"]
                assert api.run("Who owns Zorblax?")["outcome"] == "not_found"
        finally:
            kiwix.kill()
