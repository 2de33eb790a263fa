"""Where code runs: Python in Monty, and a shell in bubblewrap or in a sidecar. Never in a bare subprocess."""

from dataclasses import dataclass, field
from typing import Any

LONGEST_OUTPUT = 64_000  # characters
LARGEST_FILE = 20 * 2**20
MOST_FILES = 20


@dataclass
class Execution:
    """What the runtime recorded."""

    value: Any = None
    output: str = ""
    error: str | None = None
    files: dict[str, bytes] = field(default_factory=dict)  # those that it made or changed
