"""Brings a collection in step with a site: a first page, and what it links to in the same part of that site."""

from dataclasses import replace
from itertools import batched
from urllib.parse import urlsplit

from nightdesk.errors import Gone, Unreadable
from nightdesk.library.intake import Intake
from nightdesk.library.records import Follow, SyncReport
from nightdesk.sources.formats import READERS, suffix_of
from nightdesk.sources.web import AT_ONCE, Web
from nightdesk.trail import Trail

MOST_PAGES = 20_000
_NOT_TEXT = {suffix for suffix, reader in READERS.items() if reader in ("ocr", "archive")}
_NOT_TEXT |= {".gif", ".svg", ".css", ".js", ".mp3", ".mp4", ".gz", ".exe", ".dmg", ".iso"}


def sync_site(follow: Follow, web: Web, intake: Intake, report: SyncReport, trail: Trail) -> None:
    """A page is deleted when it is gone or no longer linked, but never because of an outage."""
    library = intake.library
    known = {d.version_id: d for d in library.documents(follow.collection) if (d.origin or "").startswith(follow.mark)}
    names = {document.name for document in known.values()}
    web = replace(web, collection=follow.collection, origin=follow.mark)
    tried, seen, failures = {follow.location}, set[int](), dict[str, Unreadable]()
    level, within = [follow.location], ""
    for _ in range(follow.depth + 1):
        found: dict[str, None] = {}
        for some in batched(level, AT_ONCE, strict=False):
            for url, result in trail.wait_for(web.read(list(some), trail)).items():
                if isinstance(result, Unreadable):
                    failures[url] = result
                elif result not in seen:
                    seen.add(result)
                    within = within or _part_of_site(library.address(result))
                    report.unchanged += result in known
                    report.changed += result not in known and url in names
                    report.added += result not in known and url not in names
                    found |= dict.fromkeys(library.links(result))
            intake.embedding.indexes.follow()
        level = [
            url for url in found if url not in tried and url.startswith(within) and suffix_of(url) not in _NOT_TEXT
        ]
        if len(tried) + len(level) > MOST_PAGES:
            level = level[: MOST_PAGES - len(tried)]
            report.problem = f"Only the first {MOST_PAGES:,} pages are read. Follow a part of the site."
        tried.update(level)
    intake.embedding.wake()
    report.failed = len(failures)
    dead = {url for url, error in failures.items() if isinstance(error, Gone) and url != follow.location}
    if failures.keys() - dead:
        causes = "; ".join(f"{url} ({error})" for url, error in list(failures.items())[:3])
        report.problem = f"Could not read {len(failures)} pages: {causes}. What was stored of them is kept."
    is_cut_off = bool(names & (failures.keys() - dead)) or not seen or len(tried) >= MOST_PAGES
    ours = [d for d in library.documents(follow.collection) if (d.origin or "").startswith(follow.mark)]
    gone = [d.id for d in ours if d.name in dead or (d.version_id not in seen and not is_cut_off)]
    intake.delete(gone)
    report.deleted = len(gone)


def _part_of_site(first: str) -> str:
    """/wiki/start.html stands for /wiki/."""
    return first.partition("?")[0].rpartition("/")[0] + "/" if urlsplit(first).path else f"{first}/"
