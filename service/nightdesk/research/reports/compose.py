"""Makes one text of the topics' findings: within its length, in reading order, and with nothing said twice."""

from collections.abc import Sequence

from nightdesk.research.claims import Claim, Section
from nightdesk.research.extract import Said
from nightdesk.research.reports.depth import Depth
from nightdesk.research.reports.facets import SUMMARY
from nightdesk.research.reports.findings import words_in

Finding = list[Claim]
SUMMARY_WORDS = 75


def compose(findings: dict[str, list[Finding]], depth: Depth) -> list[Section]:
    """The topics take turns, each with its best finding that is still unsaid."""
    said, room = Said(), depth.words
    chosen: dict[str, list[Finding]] = {heading: [] for heading in [SUMMARY, *findings]}
    waiting = {heading: list(found) for heading, found in findings.items()}
    if summary := waiting.pop(SUMMARY, None):  # it leaves a short section its last finding
        needed = [found[-1][0].text for found in waiting.values() if 0 < len(found) < 3]
        summary = [finding for finding in summary if finding[0].text not in needed and not finding[0].cells]
        waiting = {SUMMARY: summary} | waiting
    while any(waiting.values()):
        for heading, found in waiting.items():
            limit = SUMMARY_WORDS if heading == SUMMARY else depth.words_per_topic
            while found:
                finding = _unsaid(found.pop(0), said, chosen[heading], heading == SUMMARY)
                fits = words_in(finding) <= min(room, limit - sum(map(words_in, chosen[heading])))
                if finding and (fits or not chosen[heading]):
                    chosen[heading].append(finding)
                    room -= words_in(finding)
                    for claim in finding:
                        said.add(claim.text)
                    if heading != SUMMARY:
                        break
    _lend_to_summary(chosen)
    return [
        Section(heading=heading[0].upper() + heading[1:], claims=_in_reading_order(found, heading == SUMMARY))
        for heading, found in chosen.items()
        if found or heading != SUMMARY
    ]


def _unsaid(finding: Finding, said: Said, section: list[Finding], is_summary: bool) -> Finding:
    """A dispute is told whole, and not in the summary's few lines. So is a sentence with the one that it leans on."""
    new = [claim for claim in finding if said.lacks(claim.text)]
    if finding[-1].disputes:
        return finding if new == finding and not is_summary else []
    is_continuation = new == finding[1:] and any(finding[0] in earlier for earlier in section)
    return new if new == finding or finding[-1].cells or is_continuation else []


def _lend_to_summary(chosen: dict[str, list[Finding]]) -> None:
    """With little of its own to say, the summary takes the lead of each section that can spare it."""
    for heading, found in chosen.items():
        starts = {(c.document, c.start) for finding in found for c in finding[0].citations}
        for finding in found[:2] if heading != SUMMARY and len(found) > 2 and len(chosen[SUMMARY]) < 2 else []:
            claim, source = finding[0], finding[0].citations[-1]
            is_leaned_on = (source.document, source.end + 1) in starts
            if len(finding) == 1 and not (claim.cells or is_leaned_on or "“" in claim.text):
                chosen[SUMMARY].append(finding)
                found.remove(finding)
                break


def _in_reading_order(findings: Sequence[Finding], is_summary: bool) -> list[Claim]:
    documents = list(dict.fromkeys(finding[0].citations[-1].document for finding in findings))

    def place(finding: Finding) -> tuple[int, int]:
        return documents.index(finding[0].citations[-1].document), finding[0].citations[-1].start

    return [claim for finding in (findings if is_summary else sorted(findings, key=place)) for claim in finding]
