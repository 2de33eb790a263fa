"""Collects the files that sandboxed code has left in its folder."""

import os
import stat
from pathlib import Path

from nightdesk_skills.sandbox import LARGEST_FILE, MOST_FILES

Snapshot = dict[str, tuple[int, int]]  # each file's size and time


def snapshot(folder: Path) -> Snapshot:
    found = {}
    for parent, folders, names in os.walk(folder):
        for name in [*folders, *names]:
            try:
                status = os.lstat(Path(parent, name))
            except OSError:
                continue
            size = max(status.st_size, status.st_blocks * 512, 4096)
            found[str(Path(parent, name).relative_to(folder))] = size, status.st_mtime_ns * stat.S_ISREG(status.st_mode)
    return found


def made_since(before: Snapshot, folder: Path) -> dict[str, bytes]:
    """Plain files only: a link could lead to any file of the host's."""
    changed = [
        name
        for name, state in sorted(snapshot(folder).items())
        if state != before.get(name)
        and state[1]
        and state[0] <= LARGEST_FILE
        and "/." not in f"/{name}"
        and name.isprintable()
    ]
    paths = {name: folder / name for name in changed if "__pycache__" not in name}
    inside = [
        name for name, path in paths.items() if path.resolve() == folder.resolve() / name and os.access(path, os.R_OK)
    ]
    return {name: paths[name].read_bytes() for name in inside[:MOST_FILES]}
