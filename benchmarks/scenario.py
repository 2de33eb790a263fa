"""A company's small web on two nights, our own files about it, and what a report should find."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from nightdesk.research.reports.facets import ORGANISATION_TOPICS, questions_of
from nightdesk_memory.text import terms

OUR_SEARCH_WORDS = " ".join(words for topic in ORGANISATION_TOPICS for words in questions_of(topic, "").values())
OWN = Path(__file__).with_name("scenarios")
PAGE = """<!doctype html><title>{title}</title>
<div class="consent">We use cookies to improve this site.</div><nav>{menu}</nav>
<main>{body}<p>Page updated {night} January 2026 at 0{night}:15. Viewed {night},204 times.</p></main>
<aside>Editor's pick number {night}</aside>"""


@dataclass
class Scenario:
    nights: list[dict[str, str]]  # path: HTML
    internal: dict[str, bytes]
    expected: dict

    @classmethod
    def from_folder(cls, folder: Path) -> Scenario:
        nights = [
            {f"/{path.relative_to(night)}": path.read_text() for path in night.rglob("*.html")}
            for night in sorted((folder / "web").iterdir())
        ]
        expected = json.loads((folder / "expected.json").read_text())
        expected["key_facts"] = [fact["any_of"] for fact in expected["key_facts"]]
        return cls(nights, {path.name: path.read_bytes() for path in (folder / "internal").iterdir()}, expected)

    @classmethod
    def named(cls, name: str) -> Scenario:
        written = tomllib.loads((OWN / f"{name}.toml").read_text())
        later = dict(written["pages"])
        for page, edits in written["next_night"].items():
            for old, new in edits:
                later[page] = later.get(page, "").replace(old, new)
        internal = {name: text.encode() for name, text in written["internal"].items()}
        return cls([_as_html(written["pages"], 1), _as_html(later, 2)], internal, written)

    def mark_report(self, run: dict) -> dict[str, list[bool]]:
        body = re.split(r"(?m)^#+ (?:Cross-check|Sources)", run["text"])[0]

        def listed(label: dict, finding: str) -> bool:
            return any(
                row["finding"] == finding
                and _has(row["internal"], label["internal_value"])
                and (finding == "unconfirmed" or _has(row["external"], label["web_value"]))
                for row in run["crosscheck"]
            )

        expected, conflicts = self.expected, [row for row in run["crosscheck"] if row["finding"] == "conflict"]
        return {
            "key facts": [any(words in body for words in fact) for fact in expected["key_facts"]],
            "conflicts found": [listed(label, "conflict") for label in expected["conflicts"]],
            "agreements found": [listed(label, "agreement") for label in expected["agreements"]],
            "unconfirmed listed": [listed(label, "unconfirmed") for label in expected["not_on_web"]],
            "reported conflicts false": [
                not any(_has(row["internal"], label["internal_value"]) for label in expected["conflicts"])
                for row in conflicts
            ],
            "forbidden strings said": [words in run["text"] for words in expected["must_not_say"]],
        }

    def mark_changes(self, changes: list[dict]) -> dict[str, list[bool]]:
        def is_it(change: dict, label: dict) -> bool:
            sides = [(label.get(side) or "") in (change[side] or "") for side in ("before", "after")]
            return change["kind"] == label["kind"] and all(sides)

        labels = self.expected["changes"]
        return {
            "changes found": [any(is_it(change, label) for change in changes) for label in labels],
            "reported changes false": [not any(is_it(change, label) for label in labels) for change in changes],
        }

    def leaks(self, requests: list[str]) -> list[bool]:
        """For each word that only our own files have, whether a request held it."""
        public = f"{self.expected['brief']} {self.nights} {OUR_SEARCH_WORDS} search format json language robots txt"
        ours = set(terms(b" ".join(self.internal.values()).decode())) - set(terms(public))
        sent = set(terms(" ".join(requests)))
        return [word in sent for word in ours]


def _has(citation: dict, words: str) -> bool:
    """A release's date stands in its heading."""
    return words in " ".join(f"{citation['locator']} {citation['quote']}".split())


def _as_html(pages: dict[str, str], night: int) -> dict[str, str]:
    made = {}
    for name, text in pages.items():
        title, _, body = text.partition("\n")
        siblings = [other.split("/")[1] for other in pages if other.split("/")[0] == name.split("/")[0]]
        menu = " ".join(f'<a href="{other}.html">{other}</a>' for other in siblings)
        body = MarkdownIt().enable("table").render(body)
        made[f"/{name}.html"] = PAGE.format(title=title, menu=menu, body=body, night=night)
    return made
