"""The air-gap proof, with the benchmark's model."""

import subprocess
import sys
import time
from pathlib import Path

from tests.air_gap import prove

from nightdesk.cli.scoring import Figure, figure


def proof(scratch: Path) -> dict[str, Figure]:
    (folder := scratch / "air-gap").mkdir()
    started, bundle = time.perf_counter(), folder / "bundle"
    subprocess.run([Path(sys.executable).with_name("nightdesk"), "bundle", "create", bundle, "--no-images"], check=True)
    single = {"seconds to create": time.perf_counter() - started, "GB": bundle.stat().st_size / 2**30}
    found, targets, outside = prove(bundle, folder)
    single |= {
        "seconds to install": found["seconds to install"],
        "model tokens written": found["explain"]["usage"]["completion_tokens"],
    }
    single |= {"loopback addresses contacted": len(targets - outside), "other addresses, or DNS": len(outside)}
    answered = [found[name]["outcome"] == "answered" for name in ("ask", "explain", "report", "skill", "schedule")]
    return {name: figure([value]) for name, value in single.items()} | {"runs answered": figure(answered)}
