"""A real PostgreSQL on loopback, in a temporary folder."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path


class Postgres:
    @staticmethod
    def programs():
        found = [*Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), *filter(None, [shutil.which("pg_ctl")])]
        return Path(found[0]).parent if found else None

    def __enter__(self):
        self.folder, self._numbers = tempfile.mkdtemp(prefix="postgres"), itertools.count()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "--auth=trust", "--username=nightdesk", "--encoding=UTF8", "--no-sync", ".")
        self.control("start")
        return self

    def __exit__(self, *error):
        self.control("stop")
        shutil.rmtree(self.folder)

    def control(self, action):
        """Stopping is as abrupt as a crash."""
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "-D", ".", "-l", "log", "-m", "immediate", "-o", options, action)

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "nightdesk", name)
        return f"postgresql://nightdesk@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        command = [self.programs() / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
