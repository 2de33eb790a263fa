"""Python in Monty: a separate interpreter with no network, no environment and one scratch folder."""

import json
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pydantic_monty import (
    CollectString,
    Monty,
    MontyError,
    MontyRuntimeError,
    MontySyntaxError,
    MountDir,
    ResourceLimits,
)

from nightdesk_skills.sandbox import LARGEST_FILE, LONGEST_OUTPUT, Execution
from nightdesk_skills.sandbox.files import made_since, snapshot

SECONDS = 10.0  # of its own work; waiting for a host function does not count
MEMORY = 256 * 2**20
MOST_HOST_CALLS = 200_000  # each line that is read from a file is one
LARGEST_VALUE = 2**20
AT_ONCE = 8


class PythonSandbox:
    def __init__(self) -> None:
        self._stack = ExitStack()
        self._pool = self._stack.enter_context(Monty(max_processes=AT_ONCE, request_timeout=3 * SECONDS))

    def close(self) -> None:
        self._stack.close()

    def run(
        self, code: str, inputs: dict[str, Any], host: Mapping[str, Callable[..., Any]], files: Mapping[str, bytes]
    ) -> Execution:
        """Calls the code's `run` with the inputs, in a fresh interpreter whose folder holds these files."""
        limits = ResourceLimits(
            max_feed_duration_secs=SECONDS,
            max_memory=MEMORY,
            max_total_sleep_secs=SECONDS,
            max_suspensions=MOST_HOST_CALLS,
        )
        printed, done = CollectString(16 * LONGEST_OUTPUT), Execution()
        with tempfile.TemporaryDirectory() as scratch:
            for name, data in files.items():
                Path(scratch, Path(name).name).write_bytes(data)
            before = snapshot(Path(scratch))
            mount = MountDir(host_path=scratch, virtual_path="/work", mode="read-write", write_bytes_limit=LARGEST_FILE)
            try:
                with mount, self._pool.checkout(limits=limits) as session:
                    value = session.feed_run(
                        f"{code}\nrun(**_inputs)",
                        inputs={"_inputs": inputs},
                        external_lookup=dict(host),
                        print_callback=printed,
                        mount=mount,
                        cwd="/work",
                    )
                done.value = _plain(value)
            except (MontyRuntimeError, MontySyntaxError) as error:
                lines = [
                    frame.source_line
                    for frame in error.traceback()
                    if frame.source_line and "_inputs" not in frame.source_line
                ]
                done.error = error.display("type-msg")[:500] + (f"\nin: {lines[-1].strip()[:200]}" if lines else "")
            except (MontyError, ValueError, TypeError, RecursionError) as error:
                done.error = f"{type(error).__name__}: {str(error)[:500]}"
            done.output, done.files = printed.output[:LONGEST_OUTPUT], made_since(before, Path(scratch))
        return done


def _plain(value: Any) -> Any:
    """As JSON would carry it."""
    text = json.dumps(
        value, default=lambda odd: sorted(odd, key=str) if isinstance(odd, set) else str(odd), allow_nan=False
    )
    if len(text) > LARGEST_VALUE:
        raise ValueError(f"the result is larger than {LARGEST_VALUE // 2**20} MB; write it to a file")
    return json.loads(text)
