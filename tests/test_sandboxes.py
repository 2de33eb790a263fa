"""The real sandboxes, against code that misbehaves."""

import os
import socket
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
from conftest import ROOT, until

from nightdesk_skills.sandbox import python, supervise
from nightdesk_skills.sandbox.terminal import Terminal


@pytest.fixture
def monty(monkeypatch):
    monkeypatch.setattr(python, "SECONDS", 1.0)
    with closing(python.PythonSandbox()) as sandbox:
        yield lambda body: sandbox.run(f"def run():\n    {body}", {}, {}, {"in.txt": b"given"})


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("while True: pass", "Timeout"),
        ("import time; time.sleep(60)", "Timeout"),
        ("return len('x' * 2**31)", "MemoryError"),
        ("while True: print('x' * 1000)", "MemoryError"),
        ("import subprocess", "ModuleNotFound"),
        ("import socket", "ModuleNotFound"),
        ("return open('/etc/passwd').read()", "Permission"),
        ("return open('/work/../etc/hostname').read()", "Permission"),
        ("open('big', 'w').write('x' * 2**25)", "OSError"),
    ],
)
def test_python_is_contained(monty, body, error):
    assert error in monty(body).error
    done = monty("open('out.txt', 'w').write(open('in.txt').read()); return {1, 2}")
    assert (done.value, done.files) == ([1, 2], {"out.txt": b"given"})


@pytest.fixture
def shell(tmp_path, monkeypatch):
    for name, limit in {"SECONDS": 3.0, "MEMORY": 200 * 2**20, "DISK": 30 * 2**20}.items():
        monkeypatch.setattr(supervise, name, limit)
    terminal = Terminal(tmp_path / "home" / "workspaces")
    if (problem := terminal.problem()) and not os.environ.get("CI"):
        pytest.skip(problem)
    return lambda command, **files: terminal.run(command, "key", files, lambda: None)


@pytest.mark.parametrize(
    ("command", "sign"),
    [
        ("while true; do :; done", "seconds"),
        ("python3 -c \"x = b'x' * 2**30\"", "MemoryError"),
        ("for n in 1 2 3; do python3 -c \"import time; x = b'x' * 10**8; time.sleep(9)\" & done; wait", "memory"),
        ("for n in $(seq 200); do sleep 77.7 & done; wait", "processes"),
        ("yes", "output"),
        ("for n in 1 2 3 4; do head -c 20000000 /dev/zero > f$n; done; sleep 2", "disk"),
    ],
)
def test_the_shell_is_held_to_its_limits(shell, command, sign):
    done = shell(command)
    assert done.error and sign in done.error + done.output and len(done.output) <= 64_000
    assert not [p for p in psutil.Process().children(recursive=True) if "77.7" in " ".join(p.cmdline())]
    assert shell("rm -f f?; echo fine").output == "fine\n"


def test_the_shell_sees_no_host_file_secret_or_network(shell, tmp_path):
    (secret := tmp_path / "home" / "admin.key").parent.mkdir(exist_ok=True)
    secret.write_text("test-key")
    seen = shell(f"cat {secret} /proc/*/environ; env; ln -s {secret} link; ls {ROOT}; id -u")
    assert "test-key" not in seen.output and "README" not in seen.output and seen.files == {}
    assert seen.output.split()[-1] != "0"
    with socket.create_server(("127.0.0.1", 0)) as own:
        connect = f"import socket; socket.create_connection(('127.0.0.1', {own.getsockname()[1]}))"
        assert "ConnectionRefused" in shell(f'python3 -c "{connect}"').output


def test_the_workspace_persists_but_a_documents_copy_does_not(shell):
    assert shell("tr a-z A-Z < notes > loud.txt", notes=b"quiet").files == {"loud.txt": b"QUIET"}
    assert shell("ls; cat loud.txt").output == "loud.txt\nQUIET"


def test_without_a_sandbox_there_is_no_terminal(tmp_path, monkeypatch):
    assert "did not answer" in Terminal(tmp_path, tmp_path / "no.sock").problem()
    monkeypatch.setenv("PATH", "")
    assert "not installed" in Terminal(tmp_path).problem()


@pytest.mark.usefixtures("shell")
def test_the_sidecar_runs_commands_and_leaves_none_behind(tmp_path):
    """bubblewrap stands in for its container."""
    container = "bwrap --unshare-all --die-with-parent --ro-bind / / --proc /proc --dev /dev"
    sidecar = [sys.executable, "-m", "nightdesk_skills.sandbox.sidecar", tmp_path / "sock", tmp_path]
    with subprocess.Popen([*container.split(), "--bind", tmp_path, tmp_path, *sidecar]) as process:
        try:
            until((tmp_path / "sock").exists)
            terminal = Terminal(tmp_path, tmp_path / "sock")
            done = terminal.run("(setsid sleep 77.7 >/dev/null 2>&1 &); echo 7 > n.txt", "key", {}, lambda: None)
            assert (done.error, done.files) == (None, {"n.txt": b"7\n"})
            assert not [p for p in psutil.Process().children(recursive=True) if "77.7" in " ".join(p.cmdline())]
            assert "output" in terminal.run("yes", "key", {}, lambda: None).error
        finally:
            process.kill()
