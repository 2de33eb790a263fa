"""Runs the benchmarks through a real `nightdesk serve`, and rewrites the figures in docs/benchmarks.md."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.local_web import LocalWeb
from benchmarks.publish import publish
from benchmarks.serving import serving
from benchmarks.suites import SUITES, Bench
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
        with serving(settings.home) as (service, process):
            bench = Bench(
                service, arguments.data, web, Encoders(settings.cache), Path(scratch), arguments.baseline_size
            )
            for suite in arguments.only:
                for name, figures in SUITES[suite](bench):
                    print(
                        name, *(f"{measure}: {figure}" for measure, figure in figures.items()), sep="\n  ", flush=True
                    )
                    publish(suite, name, figures, process.memory_info().rss)


if __name__ == "__main__":
    main()
