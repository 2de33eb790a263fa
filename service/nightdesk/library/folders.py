"""Brings a collection in step with a folder, reading only the files whose size or time has changed."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from nightdesk.library.intake import File, Intake, digest_of
from nightdesk.library.records import Follow, SyncReport
from nightdesk.sources.formats import LARGEST_FILE, suffix_of
from nightdesk.sources.walk import Listing, list_folder, printable
from nightdesk_memory.library import Document


class FolderSync:
    def __init__(self, follow: Follow, intake: Intake, report: SyncReport, check: Callable[[], None]) -> None:
        self.follow, self.intake, self.report, self.check = follow, intake, report, check
        self.root = Path(follow.location)
        documents = intake.library.documents(follow.collection)
        self.names = {document.name for document in documents}
        self.known = {
            d.origin.removeprefix(follow.mark): d for d in documents if d.origin and d.origin.startswith(follow.mark)
        }

    def run(self) -> None:
        listing, report = list_folder(self.root), self.report
        report.unsupported = listing.unsupported
        present = set(map(printable, listing.files))
        missing = {path: document for path, document in self.known.items() if path not in present}
        gone = self._really_gone(missing, listing)
        stored = self.intake.add(self.follow.collection, self._changed_files(listing, gone))
        report.failed += sum(bool(document.error) for document in stored)
        self.intake.delete(document.id for document in gone)
        report.deleted = len(gone)

    def _really_gone(self, missing: dict[str, Document], listing: Listing) -> list[Document]:
        """A share that is not mounted looks like a folder that is missing or empty."""
        away = dict(listing.unreadable)
        if not listing.files and not listing.unsupported and len(missing) > 1:
            away.setdefault("", "it is empty")
        for path, document in missing.items():
            parents = (self.root / parent for parent in Path(path).parents)
            nearest = next((folder for folder in parents if os.path.isdir(folder)), None)  # noqa: PTH112  (never raises)
            if nearest and not path.startswith(tuple(away)):
                is_another_disk = str(nearest.stat().st_dev) != (document.validators or {}).get("device")
                if is_another_disk and not any(nearest.iterdir()):
                    away[f"{nearest.relative_to(self.root)}/".removeprefix("./")] = "nothing is mounted there"
        if away:
            causes = "; ".join(
                f"{printable(str(self.root / path))} ({cause})" for path, cause in list(away.items())[:3]
            )
            self.report.problem = f"Could not read {causes}. Its documents are kept."
        return [document for path, document in missing.items() if not path.startswith(tuple(away))]

    def _changed_files(self, listing: Listing, gone: list[Document]) -> Iterator[File]:
        """Takes out of `gone` the documents that turn out to have moved."""
        report, relabelled = self.report, []
        by_digest = {document.digest: document for document in gone if not document.error}
        for path, status in listing.files.items():
            self.check()
            old, stamp = self.known.get(printable(path)), _stamp(status)
            if old and old.validators == stamp:
                report.failed += bool(old.error)
                report.unchanged += not old.error
                continue
            file = self._open(path, stamp, old)
            digest = digest_of(file.data)
            if old and old.digest == digest and not old.error and not (old.skipped and old.validators is None):
                relabelled.append(replace(old, validators=stamp))
                report.unchanged += 1
            elif not old and (moved := by_digest.pop(digest, None)) and suffix_of(moved.name) == file.suffix:
                relabelled.append(replace(moved, name=file.name, origin=file.origin, validators=stamp))
                gone.remove(moved)
                report.renamed += 1
            else:
                report.changed += bool(old)
                report.added += not old
                yield file
        self.intake.library.relabel(relabelled)

    def _open(self, path: str, stamp: dict[str, str], old: Document | None) -> File:
        name = old.name if old else printable(path)
        while not old and name in self.names:  # an upload, or another folder's file, has this name
            name = f"{self.root.name}/{name}"
        self.names.add(name)
        file = File(name, b"", suffix_of(path), "", self.follow.mark + printable(path), stamp)
        try:
            with (self.root / path).open("rb") as opened:
                return file._replace(data=opened.read(LARGEST_FILE + 1))
        except OSError as error:
            return file._replace(
                error=f"It cannot be opened: {error.strerror}.", validators={"device": stamp["device"]}
            )


def _stamp(status: os.stat_result) -> dict[str, str]:
    """The change time also moves when a program puts the old modification time back."""
    return {"device": str(status.st_dev), "state": f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"}
