"""A parser's process: it reads the files that `sources.parsers` sends it, until the service hangs up."""

import contextlib
import logging
import os
import resource
import select
import signal
import sys
import threading
from multiprocessing.connection import Connection

from nightdesk.errors import Unreadable
from nightdesk.sources.formats import read_file


def _die_with_the_service(descriptor: int) -> None:
    watch = select.poll()
    watch.register(descriptor, select.POLLHUP)
    watch.poll()
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    pipe, limit = Connection(int(sys.argv[1])), int(sys.argv[2]) * 2**20
    threading.Thread(target=_die_with_the_service, args=(pipe.fileno(),), daemon=True).start()
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.nice(5)  # a waiting question goes first
    logging.disable()  # parsers complain about files that they go on to read
    with contextlib.suppress(EOFError, MemoryError, ConnectionError):
        while True:
            try:
                pipe.send(read_file(*pipe.recv()))
            except Unreadable as error:
                pipe.send(str(error))


main()
