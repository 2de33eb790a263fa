"""One heading of a report, and what it asks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from nightdesk.research.reports.facets import JOBS, ORGANISATION_TOPICS, SUMMARY, questions_of
from nightdesk.research.voices import Subject


@dataclass
class Topic:
    heading: str
    subject: Subject
    is_organisation: bool

    @property
    def query(self) -> str:
        subject = self.subject.text
        if self.heading == SUMMARY or subject.casefold() in self.heading.casefold():
            return subject if self.heading == SUMMARY else self.heading
        named = re.sub(r"\b(?:it|they)\b", lambda _: subject, self.heading, count=1)
        return named if named != self.heading else f"{subject} {self.heading}"

    @cached_property
    def questions(self) -> dict[str, str]:
        """Each with the words to search for it."""
        if self.heading.endswith("?"):
            return {self.heading: ""}
        return questions_of(self.heading, self.subject.short) if self.is_organisation else {}

    @cached_property
    def aspects(self) -> list[str]:
        """Without the subject's name, which would make anything about it look close to anything else."""
        parts = [self.heading, *(self.heading.split(" and ") if " and " in self.heading else [])]
        return [*parts * (self.heading != SUMMARY), *map(self.subject.without_name, self.questions)] or [self.query]

    def rivals(self, headings: Sequence[str]) -> list[Topic]:
        """The other topics that a statement could belong to, whether or not the brief asks for them."""
        asked = [replace(self, heading=heading) for heading in headings]
        usual = [replace(self, heading=heading) for heading in [*ORGANISATION_TOPICS, JOBS]]
        covered = {question for topic in asked for question in topic.questions}
        topics = asked + [topic for topic in usual if covered.isdisjoint(topic.questions) and self.questions]
        return [topic for topic in topics if topic != self and self.heading != SUMMARY]
