"""What scheduled runs have to tell, in short."""

from collections.abc import Iterator, Mapping, Sequence

from nightdesk.runs.entry import Entry
from nightdesk.runs.export.blocks import Block, Bullets, Heading, Paragraph, Span
from nightdesk.runs.export.changes import change_line

MOST_CHANGES = 10  # of one schedule


def has_failed(entry: Entry) -> bool:
    is_unchecked = any(change.kind == "unchecked" for change in entry.progress.changes)
    return entry.progress.outcome not in ("answered", "not_found") or is_unchecked


def has_news(entry: Entry) -> bool:
    return has_failed(entry) or bool(entry.progress.changes)


def title(entries: Sequence[Entry], names: Mapping[str, str]) -> str:
    changes = sum(change.kind != "unchecked" for entry in entries for change in entry.progress.changes)
    counts = {"change": changes, "incomplete run": sum(map(has_failed, entries))}
    said = ", ".join(f"{count} {name}{'s' * (count > 1)}" for name, count in counts.items() if count)
    who = names.get(entries[0].schedule or "") if len(entries) == 1 else None
    return f"{who or 'Digest'}: {said or ('no change' if entries else 'no runs')}"


def blocks(entries: Sequence[Entry], names: Mapping[str, str]) -> Iterator[Block]:
    yield Heading(title(entries, names), 1)
    quiet = []
    for schedule, name in names.items():
        own = [entry for entry in reversed(entries) if entry.schedule == schedule]
        news = list(filter(has_news, own))
        if own and not news:
            quiet.append(name)
        if not news:
            continue
        errors = dict.fromkeys(f"Failed: {e.progress.error}" for e in news if has_failed(e) and e.progress.error)
        changes = {(c.kind, c.source, c.before, c.after): c for entry in news for c in entry.progress.changes}
        yield Heading(name, 2)
        yield Bullets(
            [*([Span(error, "bold")] for error in errors), *map(change_line, [*changes.values()][:MOST_CHANGES])]
        )
        more = f"And {len(changes) - MOST_CHANGES} more. " * (len(changes) > MOST_CHANGES)
        yield Paragraph([Span(f"{more}Run {news[0].id}, {news[0].created:%d %B %H:%M} UTC.", "italic")])
    if quiet:
        yield Paragraph([Span(f"No change: {', '.join(quiet)}.")])


def plain(parts: Sequence[Block]) -> str:
    lines = []
    for block in parts[1:]:
        if isinstance(block, Heading):
            lines.append(f"\n{block.text}")
        elif isinstance(block, Bullets):
            lines += [f"- {''.join(span.text for span in line)}" for line in block.lines]
        elif isinstance(block, Paragraph):
            lines.append("".join(span.text for span in block.line))
    return "\n".join(lines).strip()
