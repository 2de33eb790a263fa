"""The functions that sandboxed code may call. Each keeps the caller's rights and reach."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy.exc import DBAPIError

from nightdesk.agents.context import URL, Context
from nightdesk.agents.credentials import origin_of
from nightdesk.agents.data import parse
from nightdesk.agents.skillbook import HOST_FUNCTIONS, call_key
from nightdesk.agents.state import NeedsApproval
from nightdesk.agents.units import ambiguity, convert
from nightdesk.errors import Cancelled, NightdeskError, OutOfBudget
from nightdesk.recall.facts import notes_on, tell
from nightdesk.research.ask import ask
from nightdesk.research.claims import Section
from nightdesk.research.dossier import Dossier
from nightdesk.research.extract import Said
from nightdesk.research.values import numbers
from nightdesk.research.voices import Subject
from nightdesk.sources.formats import BINARY_READERS, READERS, suffix_of
from nightdesk.sources.formats.parsed import decode
from nightdesk.spreadsheet import write_table
from nightdesk.tape import NotOnTape
from nightdesk_memory.layout import StoredTable
from nightdesk_memory.library import Document
from nightdesk_memory.search import Search
from nightdesk_memory.text import terms
from nightdesk_skills.sandbox import MOST_FILES, Execution

MOST_QUESTIONS = 2000


def as_value(answer: str) -> Any:
    """An answer with one figure is that figure."""
    found = numbers(answer)
    if len(found) != 1 or len(answer.split()) > 4:
        return answer
    return int(found[0]) if found[0] == int(found[0]) else float(found[0])


class Host:
    def __init__(self, context: Context, may_remember: bool = False) -> None:
        """Code that a model wrote after reading a source may remember only if the task asks for it."""
        self.context, self.trail, self.tools, self.may_remember = context, context.trail, context.tools, may_remember
        self.calls: dict[str, Any] = {}
        self._used: set[str] = set()
        self.was_refused = False  # a host function failed, so the fault may not be the code's
        self._interruption: BaseException | None = None
        self._only_source: tuple[str, int] | None = None  # the origin of all the private text read so far

    def execute(self, code: str, inputs: dict[str, Any], files: dict[str, bytes]) -> Execution:
        self.context.mention(f"Run this code{f' with {inputs}' * bool(inputs)}:\n{code}")
        done = self.context.workshop.python.run(
            code, inputs, {name: self._guarded(name) for name in HOST_FUNCTIONS}, files
        )
        if self._interruption:  # code can catch what it is thrown, but that changes nothing
            raise self._interruption
        self.context.files |= done.files
        return done

    def ask(self, question: str) -> str | None:
        answer: str | None = self.ask_all([question])[0]["answer"]
        return answer

    def ask_all(self, questions: list[str], without: str = "") -> list[dict[str, Any]]:
        """The web is searched for all of them before any private text is read, and not at all after."""
        context, questions = self.context, [str(question)[:1000] for question in questions]
        if len(questions) > MOST_QUESTIONS:
            raise ValueError(f"at most {MOST_QUESTIONS} questions can be asked at once")
        context.browse(questions)
        found = []
        for question in questions:
            self.trail.check()
            corpus = context.corpus()
            corpus.left_out = self.tools.copies_of(self._document(without)) if without else set()
            corpus.notes |= set(self.notes(question) if context.memory else [])
            corpus.add_pages(corpus.notes)
            section = ask(question, corpus, self.tools, self.trail)
            context.sections += [Section(heading=question, claims=section.claims)] * bool(section.claims)
            cited = section.claims[-1].citations[-1] if section.claims else None
            source = ", ".join(filter(None, [cited.source, cited.locator])) if cited else ""
            answer = section.answer or " ".join(claim.text for claim in section.claims) or None
            found.append({"answer": answer, "quote": cited.quote if cited else "", "source": source})
        return found

    def notes(self, text: str) -> dict[int, str]:
        """The owner's words on it, by the versions that hold them."""
        return dict(
            self.trail.tape("note", text, lambda: [(n.data["version"], n.text) for n in notes_on(text, self.tools)])
        )

    def look_up(self, question: str) -> Any:
        """As `ask`, but a figure comes as a number, and no answer is an error."""
        answer = self.context.state.facts.get(question) or self.ask(question)
        if answer is None:
            raise LookupError(f"the sources do not answer: {question}")
        return as_value(answer)

    def search(self, query: str, limit: int = 5) -> list[dict[str, str]]:
        context, query = self.context, str(query)[:300]
        if context.web and self.trail.private:
            query = context.permitted("Search the web for: ", query)
            self.trail.private = False
            try:
                context.browse([query])
            finally:
                self.trail.private = True
        else:
            context.browse([query])
        hits = [hit.passage for hit in Search(context.corpus(), query).find(min(int(limit), 20))]
        self.trail.read(hits)
        return [{"source": hit.source, "locator": hit.locator, "text": hit.text} for hit in hits]

    def fetch(self, url: str) -> str:
        """What the address gives, as it is. What credentials unlock is private, and stays with its own host."""
        context, trail, url = self.context, self.trail, str(url)
        is_own_host = self._only_source == (origin_of(url), len(trail.versions_read))
        if (trail.private and not is_own_host and url not in context.text) or context.oversight == "always":
            url = context.permitted("Fetch: ", url)
        text, is_unlocked = trail.tape("fetch", url, lambda: self._fetch(url))
        if is_unlocked and not trail.private:
            trail.private, self._only_source = True, (origin_of(url), len(trail.versions_read))
        return text

    def _fetch(self, url: str) -> tuple[str, bool]:
        trail, credentials = self.trail, self.context.workshop.credentials
        headers = credentials.headers_for(url) if credentials else {}
        page = trail.wait_for(self.tools.web.fetcher.get(url, replace(trail, private=False), headers))
        trail.emit("fetch", f"Read from {origin_of(url)}")
        text = decode(page.body)
        for secret in (part for value in headers.values() for part in (value, value.split()[-1])):
            text = text.replace(secret, "(hidden)")
        return text, bool(headers)

    def read(self, name: str) -> str:
        return self.context.read(self._document(name))

    def load(self, source: str) -> Any:
        """A document or an address as plain values."""
        if URL.fullmatch(source):
            return parse(self.context.state.pages.get(source) or self.fetch(source))
        document = self._document(source)
        text, suffix = self.context.read(document), suffix_of(document.name)
        tables = READERS.get(suffix) in BINARY_READERS and self.tools.library.tables(document.version_id or 0)
        return (
            parse(write_table(self.table(source, self._meant_table(tables)), "csv").decode("utf-8-sig"), ".csv")
            if tables
            else parse(text, suffix)
        )

    def table(self, name: str, number: int = 0) -> list[dict[str, str]]:
        document = self._document(name)
        self.context.read(document)
        table = self.tools.library.tables(document.version_id or 0)[number]
        return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]

    def documents(self, collection: str) -> list[str]:
        if collection not in self.context.collections:
            raise LookupError(f"this run can read no collection named {collection!r}")
        self.trail.private = True
        listed = partial(self.tools.library.documents, collection)
        return self.trail.tape(
            "listing", collection, lambda: [document.name for document in listed() if document.version]
        )

    def summarise(self, name: str, sentences: int = 3) -> list[str]:
        """The sentences that stand nearest to the middle of the document's meaning, and early in it."""
        dossier = Dossier(Subject(""), self.tools.corpus([]), self.trail)
        found = dossier.statements(dossier.opening(self._document(name).version_id or 0))[:300]
        found = [statement for statement in found if statement.stands_alone and not statement.follows] or found
        if not found:
            return []
        vectors = self.tools.encoders.embedder.embed([statement.text for statement in found])
        merit, said, chosen = vectors @ vectors.mean(axis=0) + 0.15 / np.arange(1, len(found) + 1), Said(), list[int]()
        for place in np.argsort(-merit):
            if len(chosen) < sentences and said.lacks(found[place].text):
                said.add(found[place].text)
                chosen.append(place)
        claims = [found[place].quote.claim() for place in sorted(chosen)]
        self.context.sections.append(Section(heading=name, claims=claims))
        return [claim.text for claim in claims]

    def remember(self, text: str) -> None:
        if not (self.may_remember and self.context.memory and str(text).strip()):
            raise PermissionError("this run may not write to the memory")
        self.context.mention(f"Remember: {(text := str(text)[:10_000])}")
        self.trail.tape(
            "new note", text, lambda: tell(text, "facts", self.context.key, self.tools, self.trail.versions_read).id
        )

    def convert(self, amount: float, source: str, target: str) -> float:
        if notice := ambiguity(f"{source} {target}"):
            self.trail.notice(notice)
        return convert(amount, source, target)

    def save_table(self, name: str, rows: list[dict[str, Any]]) -> None:
        suffix = Path(name).suffix
        if suffix not in (".csv", ".xlsx") or len(self.context.files) >= MOST_FILES:
            raise ValueError(f"a table's name ends in .csv or .xlsx, and a run makes at most {MOST_FILES} files")
        self.context.files[Path(name).name] = write_table(rows, suffix[1:])

    def _meant_table(self, tables: list[StoredTable]) -> int:
        """Of a workbook's, the one whose columns the task names most."""
        asked = set(terms(self.context.text))
        named = [len(asked.intersection(terms(" ".join(table["columns"])))) for table in tables]
        return named.index(max(named))

    def _document(self, name: str) -> Document:
        if found := self.context.document(str(name)):
            return found
        raise FileNotFoundError(f"this run can read no document named {name!r}")

    def _guarded(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            try:
                if self._interruption:
                    raise self._interruption
                self.trail.check()
                if name not in self._used:
                    self._used.add(name)
                    self.trail.audit("tool", f"python.{name}", "")
                result = self.calls[call_key(name, arguments, options)] = getattr(self, name)(*arguments, **options)
            except (NeedsApproval, Cancelled, OutOfBudget, NotOnTape, DBAPIError) as error:
                self._interruption = error
                raise RuntimeError("the run has been stopped") from None
            except (NightdeskError, LookupError, OSError) as error:
                self.was_refused = True
                raise (RuntimeError(str(error)) if isinstance(error, NightdeskError) else error) from None
            return result

        return call
