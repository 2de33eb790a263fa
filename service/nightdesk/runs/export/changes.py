"""A change as one line."""

from nightdesk.research.claims import Change
from nightdesk.runs.export.blocks import Line, Span


def change_line(change: Change) -> Line:
    said = {
        "changed": f"“{change.before}” is now “{change.after}”",
        "new": f"“{change.after}”",
        "withdrawn": f"“{change.before}”",
        "unchecked": f"{change.cause}",
    }[change.kind]
    label = "Could not be checked" if change.kind == "unchecked" else change.kind.capitalize()
    return [Span(f"{label}:", "bold"), Span(f" {said} ({change.source})")]
