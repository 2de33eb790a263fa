"""Who speaks in a source: the subject itself, someone writing about it, its users, or a namesake."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from urllib.parse import urlsplit

from nightdesk.research.english import is_common
from nightdesk_memory.passage import Passage
from nightdesk_memory.text import fold, names, sentences

Voice = Literal["own", "about", "users", "passing", "namesake"]
_LEGAL_FORM = re.compile(r",? (?:Inc|Ltd|Limited|LLC|PLC|plc|GmbH|AG|Corp|Corporation|Co|SA|BV|AB|Oy)\.?$")
_TITLE_GAP = re.compile(r" [|–—·•-] |: ")
_DISCUSSION = re.compile(r"(?i)\b(?:forums?|reviews|community|reddit|threads?|discussions?|board)\b")
_SPEAKER = re.compile(r"\b(?:I|[Mm]y|me)\b")
_SPEECH = re.compile(r"[\"“][^\"”]*[\"”]")


@dataclass(frozen=True)
class Subject:
    text: str

    @cached_property
    def name(self) -> str:
        """Empty for a subject such as "backups"."""
        bare = _LEGAL_FORM.sub("", self.text)
        return bare if " ".join(names(bare.replace(" & ", " "))) == bare.replace(" & ", " ") else ""

    @cached_property
    def core(self) -> str:
        """Without its setting: "backups", of "backups in PostgreSQL"."""
        return self.text if self.name else re.sub(r" (?:in|of|for|with|on|at) [A-Z].*", "", self.text)

    @cached_property
    def short(self) -> str:
        """What its sources call it: a coined first word is enough, ordinary words are not."""
        first = self.name.partition(" ")[0]
        return self.name if is_common(first) or len(first) < 4 else first

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        parts = fold(self.short).split()
        return re.compile(rf"(?<![^\W_]){r'[ -]?'.join(map(re.escape, parts[: max(2, len(parts) - 1)]))}(?![^\W_])")

    def is_in(self, text: str) -> bool:
        return bool(self.name and self._mention.search(fold(text)))

    def without_name(self, text: str, instead: str = "") -> str:
        name = rf"(?:{re.escape(self.name)}|{re.escape(self.short)})(?:['’]s)? ?"
        return re.sub(name, instead, text) if self.name else text

    def is_called(self, label: str) -> bool:
        label = fold(_LEGAL_FORM.sub("", label.strip()))
        return self.is_in(label) and f"{fold(self.name)} ".startswith(f"{label} ")


def site_name(passage: Passage) -> str:
    parts = _TITLE_GAP.split(passage.title)
    return parts[-1] if len(parts) > 1 else urlsplit(passage.source).hostname or passage.source


def headline(passage: Passage) -> str:
    return re.split(r" [|–—·•-] (?!.* [|–—·•-] )", passage.title)[0]


def is_home_page(passage: Passage) -> bool:
    return bool(re.search(r"/(?:index|home)\.\w+$|^https?://[^/]+/?$", passage.source))


def folder_of(passage: Passage) -> str:
    return passage.source.rpartition("/")[0]


def signs_itself(subject: Subject, first: Passage) -> bool:
    """A site puts its own name in its pages' titles."""
    if not first.public and not re.search(r"(?i)\.html?$", first.source):
        return False
    parts = re.split(r" [|–—·•-] " + ("|: " if first.public else ""), first.title)
    return (len(parts) > 1 and subject.is_called(parts[-1])) or (is_home_page(first) and subject.is_called(parts[0]))


def voice_of(subject: Subject, passages: Sequence[Passage], own_folders: set[str]) -> Voice:
    first, text = passages[0], "\n".join(passage.text for passage in passages)
    if signs_itself(subject, first):
        return "own"
    host = (urlsplit(first.source).hostname or "").split(".") if first.public else []
    if first.public and folder_of(first) in own_folders and not _is_discussion(first, text):
        return "own"
    if subject.name and _is_namesake(subject, first.title, text):
        return "namesake"
    if {re.sub(r"\W", "", fold(name)) for name in (subject.name, subject.short)} & set(host[-3:-1]):
        return "users" if _is_discussion(first, text) else "own"
    opening = f"{first.title} {first.source.rpartition('/')[2]} {first.text[:400] * (first.kind == 'prose')}"
    if not subject.is_in(opening):
        return "passing"
    return "users" if first.public and _is_discussion(first, text) else "about"


def _is_discussion(first: Passage, text: str) -> bool:
    personal = sum(bool(_SPEAKER.search(sentence)) for sentence in sentences(_SPEECH.sub("", text)))
    is_labelled = _DISCUSSION.search(f"{first.title} {urlsplit(first.source).path}") or "?" in first.title
    return personal >= (1 if is_labelled else 4)


def _is_namesake(subject: Subject, title: str, text: str) -> bool:
    """Acme Foods is not Acme Systems."""
    whole = f"{title}\n{text}"
    if " " not in subject.name or fold(subject.name) in fold(whole):
        return False
    head = re.escape(subject.name.split()[0])
    longer = re.findall(rf"\b{head}(?: [A-Z][a-z]+)+", whole)
    for name, count in Counter(name for name in longer if not subject.is_called(name)).most_common(1):
        is_the_site = name in [_LEGAL_FORM.sub("", part) for part in _TITLE_GAP.split(title)]
        is_usual = count >= 2 and count > len(re.findall(rf"\b{head}\b", whole)) / 2
        return is_the_site or is_usual
    return False
