"""Installs a bundle and uses it, as on a machine without a network. `prove` runs this file where there is none."""

import json
import os
import re
import subprocess
import sys
import time
import urllib.request
from ipaddress import ip_address
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
KEY, PORT = "air-gap", 8765


def prove(bundle, folder):
    """Returns what the journey found, and the addresses that any of its processes connected or sent to."""
    python, log = Path(sys.base_prefix) / "bin" / "python3", folder / "calls.log"
    watch = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-s0",
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg",
        "-e",
        "signal=none",
        "-o",
        log,
    ]
    apart = [
        "unshare",
        "--net",
        *([] if os.geteuid() == 0 else ["--map-root-user"]),
        "sh",
        "-c",
        'ip link set lo up && exec "$@"',
        "-",
    ]
    (home := folder / "user").mkdir()
    empty = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": str(home), "NIGHTDESK_ADMIN_KEY": KEY}
    subprocess.run([*apart, *watch, python, "-I", __file__, bundle, folder], env=empty, check=True, timeout=1800)
    calls = log.read_text()
    targets = set(re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', calls))
    resolvers = set(re.findall(r'sun_path="([^"]*(?:resolve|avahi|mdns)[^"]*)"', calls))
    outside = {(host, port) for port, host in targets if port == "53" or not ip_address(host).is_loopback}
    return json.loads((folder / "found.json").read_text()), targets, outside | resolvers


def call(path, body=None):
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"http://127.0.0.1:{PORT}{path}", body and json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as reply:
        return json.load(reply) if "json" in reply.headers["Content-Type"] else reply.read().decode(errors="replace")


def wait_for(path, is_there):
    for _ in range(600):
        try:
            if is_there(reply := call(path)):
                return reply
        except OSError:
            pass
        time.sleep(0.25)
    raise TimeoutError(path)


def journey(bundle, folder):
    started, program = time.monotonic(), folder / "nightdesk" / "bin" / "nightdesk"
    subprocess.run([sys.executable, bundle, "install", folder / "nightdesk"], check=True)
    found = {"seconds to install": time.monotonic() - started}
    with subprocess.Popen([program, "serve", "--port", str(PORT)]) as service:
        try:
            found["status"] = wait_for("/v1/status", bool)
            subprocess.run([program, "add", *(file for file in EXAMPLES.iterdir() if file.is_file())], check=True)
            plan = {"name": "minutely", "cron": "* * * * *", "run": {"input": "What does the Tug weigh?"}}
            schedule = call("/v1/schedules", plan)["id"]
            requests = {
                "ask": {"input": "When was Harbour Lane Cycles founded?"},
                "explain": {"input": "Why should brake fluid be changed?"},
                "report": {"kind": "report", "input": "Report on Harbour Lane Cycles"},
                "skill": {"kind": "skill", "name": "summarise-collection", "input": {}},
            }
            found |= {name: call("/v1/runs?wait=300", request) for name, request in requests.items()}
            found["pdf"] = call(f"/v1/runs/{found['report']['id']}/export?format=pdf")[:5]
            pages = [call(path) for path in ("/", "/morning", "/library", f"/runs/{found['report']['id']}", "/docs")]
            found["assets"] = {
                a: a[0] == "/" and bool(call(a))
                for a in re.findall(r'<(?:script|link|img)[^>]*(?:src|href)="([^"]+)', "".join(pages))
            }
            found["schedule"] = wait_for(
                f"/v1/schedules/{schedule}/runs", lambda runs: any(r["outcome"] for r in runs["items"])
            )["items"][-1]
        finally:
            service.terminate()
    (folder / "found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    journey(sys.argv[1], Path(sys.argv[2]))
