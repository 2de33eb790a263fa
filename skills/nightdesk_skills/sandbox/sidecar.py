"""The terminal's server in Compose: python -m nightdesk_skills.sandbox.sidecar SOCKET FOLDER

It isolates nothing by itself. The container does, and it refuses to start in one that has a network.
"""

import contextlib
import ctypes
import json
import os
import select
import socket
import subprocess
import sys
from pathlib import Path

import psutil

from nightdesk_skills.sandbox.supervise import environment, limited, supervise

PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 4, 36


def serve(address: Path, folder: Path) -> None:
    if any(interface.isup and "loopback" not in interface.flags for interface in psutil.net_if_stats().values()):
        sys.exit("The sidecar runs only where there is no network: give its container `network_mode: none`.")
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_CHILD_SUBREAPER, 1)  # so that a process cannot get away by leaving its parent
    libc.prctl(PR_SET_DUMPABLE, 0)
    address.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(address))
        listener.listen()
        while True:
            with listener.accept()[0] as connection:
                try:
                    _answer(connection, folder)
                except OSError, ValueError:
                    continue


def _answer(connection: socket.socket, folder: Path) -> None:
    asked = json.loads(connection.makefile().readline())
    own = folder / asked["owner"] if asked["owner"] else None
    workspace = own / "work" if own else Path("/tmp")

    def check() -> None:
        if select.select([connection], [], [], 0)[0]:
            raise ConnectionError("the service has hung up")

    process = subprocess.Popen(
        limited(asked["command"]),
        cwd=workspace,
        env=environment(Path(sys.base_prefix), str((own or folder) / "packages")) | {"HOME": str(workspace)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    done = supervise(process, os.getpid(), workspace, check)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    connection.sendall(json.dumps({"output": done.output, "error": done.error}).encode() + b"\n")


if __name__ == "__main__":
    serve(Path(sys.argv[1]), Path(sys.argv[2]))
