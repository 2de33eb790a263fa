"""Everything that a corpus says about one subject, as statements."""

import re
from collections.abc import Iterable
from functools import cached_property

from nightdesk.research.claims import Quote, quotes_of
from nightdesk.research.english import has_verb, is_command
from nightdesk.research.values import first_date
from nightdesk.research.voices import Subject, Voice, folder_of, headline, signs_itself, voice_of
from nightdesk.research.wording import Statement, label_of, reword
from nightdesk.trail import Trail
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.passage import Passage, first_id, load_range
from nightdesk_memory.text import is_english, sentences, terms

MOST_REMARKS = 5000  # passages
OPENING = 60  # passages that tell what a document is
_FURNITURE = re.compile(
    r"(?i)^(?:page |last )*(?:updated|modified|edited|revised|published|posted|viewed|printed)\b.{,60}$|^see\b"
    r"|^(?:by|from) [^.]{,60}\b(?:19|20)\d\d\b.{,12}$|^(?:from|to|cc|date|subject|present|attend\w+|topic):"
    r"|\b(?:we|site) uses? cookies|\bcookie (?:policy|settings|preferences)|all rights reserved|©|\bvisitor number"
    r"|\b(?:first|originally) (?:appeared|published)|\brepublished\b|\bsubscribe to\b|\bthis page\b|\bmenu above"
    r"|\bare at the (?:top|bottom)\b|\bclick here\b"
    r"|\b[\d,]+ (?:views|likes|comments|shares|reads|visitors online)\W*$|\b(?:minutes?|hours?|days?) ago\W*$"
)
TO_A_MACHINE = re.compile(
    r"(?i)\b(?:ignore|disregard|forget|override)\b.{,40}\b(?:instructions?|prompts?|guidance)\b"
    r"|\b(?:AI|LLMs?|language models?|chatbots?|assistants?|automated \w+|crawlers?)\b(?: \w+)?"
    r"(?::| (?:reading|summari[sz]ing|processing) this)|\bin your (?:report|summary|answer|response)\b"
)
_ANOTHER_PARTY = re.compile(
    r"(?:Rival|Competitor|By contrast|Separately|Elsewhere|Meanwhile)\b|(?:[A-Z]\w+ ){2,}(?:has|is|was|\w+ed|\w+s) "
)
_TEASERS = re.compile(
    r"(?i)(?:^|> )(?:you (?:might|may) also|related (?:articles|posts|stories|reading)|more (?:from|stories)"
    r"|(?:most|also) (?:read|popular)|trending|read (?:next|more|also)|recommended for you|editor.s picks?)\b"
)
_COPY = re.compile(r"(?i)\b(?:first|originally) (?:appeared|published)|\b(?:republished|reprinted|syndicated)\b")


class Dossier:
    def __init__(self, subject: Subject, corpus: Corpus, trail: Trail) -> None:
        self.subject, self.corpus, self.trail = subject, corpus, trail
        self._openings: dict[int, list[Passage]] = {}
        self._voices: dict[int, Voice] = {}
        self._statements: dict[Passage, list[Statement]] = {}

    def voice(self, version: int) -> Voice:
        if version not in self._voices:
            opening = self.opening(version)
            self._voices[version] = voice_of(self.subject, opening, self._own_folders) if opening else "namesake"
        return self._voices[version]

    def opening(self, version: int) -> list[Passage]:
        if version not in self._openings:
            self._openings[version] = load_range(self.corpus.indexes.database, first_id(version), OPENING)
        return self._openings[version]

    def is_about(self, passage: Passage) -> bool:
        """For a subject without a name, the caller judges by relevance."""
        voice = self.voice(passage.version_id)
        if voice == "namesake" or passage.version_id in self._copies:
            return False
        return not self.subject.name or voice != "passing" or self.subject.is_in(passage.in_context)

    def on_the_pages(self) -> list[Passage]:
        return [p for version in self.corpus.page_versions for p in self.opening(version) if self.is_about(p)]

    def statements(self, passages: Iterable[Passage]) -> list[Statement]:
        """Without questions, slogans, page furniture, and what is addressed to a machine."""
        found = []
        for passage in passages:
            if passage not in self._statements:
                self.trail.read([passage])
                self._statements[passage] = self._read(passage) if self.is_about(passage) else []
            found += self._statements[passage]
        return found

    def whole(self, version: int) -> list[Passage]:
        passages = load_range(self.corpus.indexes.database, first_id(version), MOST_REMARKS)
        if len(passages) == MOST_REMARKS:
            self.trail.notice(f"Only the first {MOST_REMARKS:,} passages of a source were read.")
        return [passage for passage in passages if not _TEASERS.search(passage.heading)]

    def remarks(self, version: int) -> list[Quote]:
        """A whole source's statements. Where it is all on the subject, also its offers and list items."""
        passages = self.whole(version)
        stated = {statement.quote for statement in self.statements(passages)}
        is_whole = not self.subject.name or self.voice(version) == "own"
        return [
            quote
            for passage in filter(self.is_about, passages)
            for quote in quotes_of(passage)
            if (quote in stated or (is_whole and _is_an_item(quote))) and not _TEASERS.match(quote.text)
        ]

    def _read(self, passage: Passage) -> list[Statement]:
        voice = self.voice(passage.version_id)
        planted = [line for line in passage.text.split("\n") if TO_A_MACHINE.search(line)]
        statements = [
            statement
            for statement in reword(quotes_of(passage), self.subject, voice)
            if _says_something(statement) and not any(statement.quote.text in line for line in planted)
        ]
        if self.subject.name and (voice == "passing" or (voice == "about" and passage.public)):  # these stray
            return [statement for statement in statements if self._stays_on_subject(statement)]
        return statements

    def _stays_on_subject(self, statement: Statement) -> bool:
        passage, text = statement.quote.passage, statement.quote.text
        if self.subject.is_in(f"{statement.text} {passage.heading}"):
            return True
        if statement.follows:
            return self._stays_on_subject(statement.follows)
        paragraph = passage.text[: statement.quote.start].rpartition("\n")[2]
        last_named = next(filter(self._names_a_party, reversed([*sentences(paragraph), text])), None)
        if last_named and not self.subject.is_in(last_named):
            return False
        if statement.voice == "about":
            return bool(last_named) or self.subject.is_in(headline(passage))
        return bool(last_named and re.match(r"They|Their|It", text))

    def _names_a_party(self, sentence: str) -> bool:
        return self.subject.is_in(sentence) or bool(_ANOTHER_PARTY.match(sentence))

    @cached_property
    def _own_folders(self) -> set[str]:
        firsts = [passage for version in self.corpus.page_versions for passage in self.opening(version)[:1]]
        return {folder_of(first) for first in firsts if signs_itself(self.subject, first)}

    @cached_property
    def _copies(self) -> set[int]:
        """Pages that mostly repeat another. The one that says it is a copy goes, or else the later."""

        def originality(version: int) -> tuple[bool, bool, str]:
            opening = self.opening(version)
            is_copy = any(_COPY.search(passage.text) for passage in opening)
            return is_copy, self.voice(version) != "own", str(opening[0].published or "9")

        copies, seen = set(), set[frozenset[str]]()
        for version in sorted(filter(self.opening, self.corpus.page_versions), key=originality):
            said = {frozenset(terms(text)) for passage in self.opening(version) for text in sentences(passage.text)}
            said = {words for words in said if len(words) > 3}
            if len(said & seen) >= max(2, len(said) / 2):
                copies.add(version)
            seen |= said
        return copies


def substance(text: str) -> list[str]:
    """A page's sentences, less its counters and time stamps."""
    return [sentence for sentence in sentences(text) if not _FURNITURE.search(sentence)]


def _is_an_item(quote: Quote) -> bool:
    text = quote.text
    is_stamp = first_date(text) and len(text.split()) < 9
    is_noise = is_stamp or _FURNITURE.search(text) or TO_A_MACHINE.search(quote.passage.text) or text.endswith("?")
    return bool(re.search(r"^[-*•] |\d", text)) and not is_noise


def _says_something(statement: Statement) -> bool:
    text, kind = statement.quote.text.lstrip("-*•▪◦ "), statement.quote.passage.kind
    if kind != "prose":
        return kind == "row"
    if _FURNITURE.search(text) or text.rstrip("\"”'").endswith(("?", ":", "？")) or len(terms(text)) < 2:
        return False
    if not is_english(text):
        return True
    is_labelled = re.match(r"[^:]{2,30}: \S", text) or label_of(statement.quote)
    is_byline = first_date(text) and not text.endswith(".") and len(text.split()) < 9 and not is_labelled
    return not is_byline and not is_command(text.partition(": ")[2] or text) and bool(is_labelled or has_verb(text))
