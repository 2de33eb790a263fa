"""Runs the benchmarks through a real `nightdesk serve`, and rewrites the figures in docs/benchmarks.md."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.local_web import LocalWeb
from benchmarks.publish import publish
from benchmarks.suites import SUITES, Bench
from nightdesk.cli.client import Service
from nightdesk.models.provision import FALLBACK_MODEL
from nightdesk.settings import load_settings
from nightdesk_memory.encoders import Encoders


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets described in docs/benchmarks.md")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--model", default=FALLBACK_MODEL)
    parser.add_argument("--baseline-size", type=int, default=30, help="questions for the slow baselines; at least 10")
    arguments = parser.parse_args()
    web = LocalWeb()
    with tempfile.TemporaryDirectory() as scratch:
        own = {"HOME": scratch, "MODEL": arguments.model, "SEARXNG_URL": web.url, "ALLOW_HOSTS": "127.0.0.1"}
        os.environ |= {f"NIGHTDESK_{name}": value for name, value in (own | {"DATABASE_URL": "", "REACH": ""}).items()}
        settings = load_settings()
        process = subprocess.Popen([Path(sys.executable).with_name("nightdesk"), "serve", "--port", "0"])
        try:
            while not (settings.address_file.exists() and settings.address_file.read_text()):
                if process.poll() is not None:
                    sys.exit("The service did not start.")
                time.sleep(0.1)
            service = Service(settings.address_file.read_text(), settings)
            bench = Bench(
                service, arguments.data, web, Encoders(settings.cache), Path(scratch), arguments.baseline_size
            )
            for suite in arguments.only:
                for name, figures in SUITES[suite](bench):
                    print(
                        name, *(f"{measure}: {figure}" for measure, figure in figures.items()), sep="\n  ", flush=True
                    )
                    publish(suite, name, figures, psutil.Process(process.pid).memory_info().rss)
        finally:
            process.terminate()
            process.wait()


if __name__ == "__main__":
    main()
