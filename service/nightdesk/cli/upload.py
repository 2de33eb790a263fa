"""Sends files and folders to the library, leaving out what it already has."""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from rich.progress import MofNCompleteColumn, Progress

from nightdesk.cli.client import Json, Service
from nightdesk.cli.terminal import progress
from nightdesk.errors import InvalidInput
from nightdesk.sources.formats import LARGEST_FILE, READERS
from nightdesk.sources.walk import list_folder

BATCH_FILES, BATCH_BYTES = 400, 32 * 2**20


class LocalFile(NamedTuple):
    path: Path
    name: str  # within the folder that was given

    @property
    def origin(self) -> str:
        return hashlib.sha256(bytes(self.path)).hexdigest()[:16]


def upload(
    service: Service, paths: Sequence[Path], collection: str, mirror: bool = False, leave_out: Path | None = None
) -> int:
    """Returns how many files failed. With `mirror`, the collection ends up holding these files and no others."""
    files, skipped = _find(paths)
    left_out = leave_out.resolve() if leave_out else None
    files = [file for file in files if file.path != left_out]
    if not files:
        raise InvalidInput(
            f"Found no documents in {', '.join(map(str, paths))} ({skipped} other files). "
            f"These types are read: {', '.join(sorted(READERS))}."
        )
    address = f"/collections/{quote(collection, safe='')}/documents"
    service.call("POST", address, json=[])
    known = {document["name"]: document for document in service.listing(address)}
    failed: dict[str, str] = {}
    named = dict(_with_names(files, known))
    with _bar() as bar:
        for batch in _changed(named, known, failed, bar):
            parts = [("files", (name, data)) for name, data in batch.items()]
            reply = service.call("POST", address, files=parts, data={"origins": [named[n].origin for n in batch]})
            for name, document in zip(batch, reply["items"], strict=True):
                if document["error"]:
                    failed[name] = document["error"]
                for part in document["skipped"]:
                    progress.print(f"Left out of {name}: {part}", style="yellow")
        for name, document in known.items() if mirror else []:
            if name not in named or name in failed:
                service.call("DELETE", f"/documents/{document['id']}")
    await_vectors(service)
    for name, cause in failed.items():
        progress.print(f"Could not read {name}: {cause}", style="yellow")
    where = "" if mirror else f" in the collection {collection}"
    read = len(files) - len(failed)
    progress.print(f"{read:,} document{'s' * (read != 1)}{where}; {len(failed)} failed, {skipped} unsupported skipped.")
    return len(failed)


def _find(paths: Sequence[Path]) -> tuple[list[LocalFile], int]:
    """A file named outright is always tried; a folder's hidden and unsupported files are not."""
    files: dict[Path, LocalFile] = {}
    skipped = 0
    for given in (path.resolve() for path in paths):
        if not given.is_dir():
            files.setdefault(given, LocalFile(given, given.name))
            continue
        listing = list_folder(given)
        skipped += listing.unsupported
        for name in listing.files:
            files.setdefault(given / name, LocalFile(given / name, name))
        for name, cause in listing.unreadable.items():
            progress.print(f"Could not read {given / name}: {cause}", style="yellow")
    return list(files.values()), skipped


def _with_names(files: list[LocalFile], known: dict[str, Json]) -> Iterator[tuple[str, LocalFile]]:
    """A file keeps the name that it had. If another file has its name, it gets more of its path."""
    owners = {name: document["origin"] for name, document in known.items() if document["origin"]}
    earlier = {origin: name for name, origin in owners.items()}
    for file in files:
        parts = os.fsencode(file.path).decode(errors="replace").replace('"', "'").split("/")
        longer = ("/".join(parts[-count:]) for count in range(file.name.count("/") + 1, len(parts) + 1))
        name = earlier.get(file.origin) or next(name for name in longer if name not in owners)
        owners[name] = file.origin
        yield name, file


def _changed(
    named: dict[str, LocalFile], known: dict[str, Json], failed: dict[str, str], bar: Progress
) -> Iterator[dict[str, bytes]]:
    batch: dict[str, bytes] = {}
    for name, file in bar.track(named.items(), description="Reading files"):
        try:
            with file.path.open("rb") as opened:
                data = opened.read(LARGEST_FILE + 1)
        except OSError as error:
            failed[name] = str(error.strerror)
            continue
        stored = known.get(name)
        if not stored or stored["error"] or stored["sha256"] != hashlib.sha256(data).hexdigest():
            batch[name] = data
        if len(batch) >= BATCH_FILES or sum(map(len, batch.values())) >= BATCH_BYTES:
            yield batch
            batch = {}
    if batch:
        yield batch


def await_vectors(service: Service) -> None:
    status = service.call("GET", "/status")
    with _bar() as bar:
        task = bar.add_task("Indexing passages", total=(total := status["indexing"]))
        if total > 1000 and not progress.is_terminal:
            progress.print(f"Indexing {total:,} passages. They are found by keyword already.")
        while status["indexing"] and not status["indexing_problem"]:
            time.sleep(min(0.5, status["indexing"] / 500))
            status = service.call("GET", "/status")
            bar.update(task, completed=max(total - status["indexing"], 0))
    if status["indexing_problem"]:
        progress.print(status["indexing_problem"], style="yellow")


def _bar() -> Progress:
    return Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=progress, transient=True)
