"""A run as Markdown. Code numbers the citations and writes the links; a source's text stays text."""

import re
from datetime import date, timedelta
from urllib.parse import quote

from nightdesk.research.claims import Citation, Claim
from nightdesk.research.report import topics_of
from nightdesk.runs.records import Progress, RunRequest

_MARKUP = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+=|-]")


def escape(text: str) -> str:
    text = _MARKUP.sub(lambda sign: f"\\{sign[0]}", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)


def render(request: RunRequest, progress: Progress) -> str:
    cited: list[Citation] = []

    def with_marks(claim: Claim) -> str:
        cited.extend(citation for citation in claim.citations if citation not in cited)
        marks = "".join(f"[{cited.index(citation) + 1}]" for citation in claim.citations)
        dates = [citation.published for citation in claim.citations if citation.published]
        is_old = bool(dates) and date.today() - max(dates) > timedelta(days=365)
        return f"{escape(claim.text)} {marks}" + (f" (as of {max(dates):%B %Y})" if is_old else "")

    parts = [f"**{escape(progress.error)}**"] if progress.error else []
    if request.kind == "report":
        parts.insert(0, f"# Report: {escape(topics_of(request.input)[0].subject)}")
    for section in progress.sections:
        parts += [f"## {escape(section.heading)}"] if section.heading else []
        parts += [f"**{escape(section.answer)}**"] if section.answer else []
        parts.append(" ".join(map(with_marks, section.claims)) or escape(section.gap or ""))
        if section.claims:
            parts += [f"An older source says otherwise: “{escape(c.quote)}” ({_source(c)})" for c in section.closest]
        elif section.closest:
            parts += ["Nearest, but not an answer:", "\n".join(f"- {_source(near)}" for near in section.closest)]
    parts += [f"*Note: {escape(notice)}*" for notice in progress.notices]
    if cited:
        verbatim = {claim.text for section in progress.sections for claim in section.claims}
        lines = [
            f"{number}. {_source(c)}" + ("" if " ".join(c.quote.split()) in verbatim else f": “{escape(c.quote)}”")
            for number, c in enumerate(cited, 1)
        ]
        parts += ["## Sources" if request.kind == "report" else "Sources:", "\n".join(lines)]
    return "\n\n".join(filter(None, parts))


def _source(citation: Citation) -> str:
    if re.match(r"https?://", citation.source):
        name = f"[{escape(citation.title)}]({quote(citation.source, safe=':/?&=%#+,;@')})"
    else:
        name = escape(citation.source)
    return ", ".join([name, *(escape(str(part)) for part in (citation.locator, citation.published) if part)])
