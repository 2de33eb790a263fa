"""The files in a folder that nightdesk can read."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from nightdesk.sources.formats import READERS, suffix_of


@dataclass
class Listing:
    files: dict[str, os.stat_result] = field(default_factory=dict)  # by path within the folder
    unsupported: int = 0
    unreadable: dict[str, str] = field(default_factory=dict)  # folders and files, each with the cause


def list_folder(root: Path) -> Listing:
    """Leaves out hidden files, the lock files of office programs, and links that lead out of the folder."""
    listing, waiting, real_root = Listing(), [""], root.resolve()
    while waiting:
        folder = waiting.pop()
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError as error:
            listing.unreadable[folder] = str(error.strerror)
            continue
        for entry in (entry for entry in entries if not entry.name.startswith((".", "~$"))):
            try:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{folder}{entry.name}/")
                elif entry.is_symlink() and not Path(os.path.realpath(entry.path)).is_relative_to(real_root):
                    listing.unsupported += 1
                elif suffix_of(entry.name) in READERS and entry.is_file():
                    listing.files[folder + entry.name] = entry.stat()
                else:
                    listing.unsupported += 1
            except OSError as error:
                listing.unreadable[folder + entry.name] = str(error.strerror)
    return listing


def printable(name: str) -> str:
    """For a name that is not valid Unicode."""
    return os.fsencode(name).decode(errors="backslashreplace")
