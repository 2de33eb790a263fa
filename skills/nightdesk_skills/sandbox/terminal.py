"""A real shell with no network, which sees the system's programs, its workspace and its packages, and nothing else."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from nightdesk_skills.sandbox import Execution
from nightdesk_skills.sandbox.files import made_since, snapshot
from nightdesk_skills.sandbox.supervise import environment, limited, supervise

NOBODY = 65534  # root is exempt from the limit on processes
SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts"]


class Terminal:
    """Through the sidecar if its socket is given, and else through bubblewrap."""

    def __init__(self, folder: Path, sidecar: Path | None = None) -> None:
        self.folder, self.sidecar = folder, sidecar
        self._one_at_a_time = threading.Lock()
        self._works = False

    def problem(self) -> str | None:
        """Why there is no terminal, after a real try."""
        if self._works:
            return None
        if not self.sidecar and not shutil.which("bwrap"):
            return "bubblewrap is not installed (Debian's package is `bubblewrap`)."
        with tempfile.TemporaryDirectory() as scratch:
            done = self._execute("true", Path(scratch), Path(scratch), lambda: None)
        self._works = done.error is None
        return (
            done.error
            and f"{'The sidecar' if self.sidecar else 'bubblewrap'} does not work: {done.output.strip() or done.error}"
        )

    def packages(self, owner: str) -> Path:
        (folder := self.folder / owner / "packages").mkdir(parents=True, exist_ok=True)
        return folder

    def run(self, command: str, owner: str, files: Mapping[str, bytes], check: Callable[[], None]) -> Execution:
        """In the owner's workspace, into which these files are put first."""
        (workspace := self.folder / owner / "work").mkdir(parents=True, exist_ok=True)
        while not self._one_at_a_time.acquire(timeout=0.1):
            check()
        given = {workspace / Path(name).name: data for name, data in files.items()}
        try:
            for path, data in given.items():
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
                path.write_bytes(data)
            before = snapshot(workspace)
            done = self._execute(command, workspace, self.packages(owner), check)
            done.files = made_since(before, workspace)
        finally:
            for path in (path for path in given if not path.is_dir()):  # a document must not outlive its deletion here
                path.unlink(missing_ok=True)
            self._one_at_a_time.release()
        return done

    def _execute(self, command: str, workspace: Path, packages: Path, check: Callable[[], None]) -> Execution:
        if self.sidecar:
            return self._in_the_sidecar(command, workspace, check)
        is_root = os.geteuid() == 0
        if is_root:
            for folder in (workspace, packages):
                os.chown(folder, NOBODY, NOBODY)
        mounts = {"/work": workspace, "/packages": packages, "/python": Path(sys.base_prefix)}
        arguments = ["bwrap", "--unshare-all", "--clearenv", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
        arguments += ["--proc", "/proc", "--dev", "/dev", "--hostname", "sandbox"]
        for path, size in {"/tmp": 2**28, "/dev/shm": 2**26}.items():
            arguments += ["--perms", "1777", "--size", str(size), "--tmpfs", path]
        arguments += ["--remount-ro", "/dev"]
        arguments += [part for path in SYSTEM for part in ("--ro-bind-try", path, path)]
        for target, source in mounts.items():
            arguments += ["--bind" if target == "/work" else "--ro-bind", str(source), target]
        for name, value in (environment(Path("/python"), "/packages") | {"HOME": "/work"}).items():
            arguments += ["--setenv", name, value]
        drop = []
        if is_root:  # root builds the sandbox itself, and gives up its rights inside it
            arguments[1:2] = [f"--unshare-{part}" for part in ("ipc", "pid", "net", "uts", "cgroup-try")]
            arguments += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
            drop = ["/usr/bin/setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all"]
        process = subprocess.Popen(
            [*arguments, "--remount-ro", "/", *drop, "/usr/bin/env", "--chdir=/work", *limited(command)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={"PATH": os.environ.get("PATH", "")},
        )
        return supervise(process, process.pid, workspace, check)

    def _in_the_sidecar(self, command: str, workspace: Path, check: Callable[[], None]) -> Execution:
        owner = workspace.parent.name if workspace.is_relative_to(self.folder) else None
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(str(self.sidecar))
                connection.sendall(json.dumps({"command": command, "owner": owner}).encode() + b"\n")
                connection.settimeout(0.1)
                reply = b""
                while not reply.endswith(b"\n") and len(reply) < 2**20:
                    check()
                    try:
                        reply += connection.recv(2**16) or b"\n"
                    except TimeoutError:
                        continue
            told = json.loads(reply)
            return Execution(output=str(told["output"]), error=told["error"] and str(told["error"]))
        except (OSError, ValueError, KeyError, TypeError) as error:
            return Execution(error=f"The sidecar at {self.sidecar} did not answer ({error}).")
