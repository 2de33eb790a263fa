"""The running product: its parts wired together, and the operations that every door calls."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial

from rich.console import Console

from nightdesk.access.callers import Caller
from nightdesk.access.keys import Keys
from nightdesk.access.sessions import Sessions
from nightdesk.agents.context import Workshop
from nightdesk.agents.credentials import Credentials
from nightdesk.agents.skillbook import Skillbook
from nightdesk.agents.toolbox import Toolbox
from nightdesk.errors import Conflict, NotFound, SetupError
from nightdesk.library.follower import Follower
from nightdesk.library.intake import Eraser, Intake
from nightdesk.models.gateway import Gateway
from nightdesk.models.pool import Pool
from nightdesk.models.prompts import Prompts
from nightdesk.models.provision import DEFAULT_MODEL, ensure_encoders, ensure_model, ollama_name
from nightdesk.models.server import running_ollama
from nightdesk.monitoring import Monitor
from nightdesk.overnight.batches import Batches
from nightdesk.overnight.clock import ticking
from nightdesk.overnight.outbox import Outbox
from nightdesk.overnight.schedules import Schedules
from nightdesk.recall.owner import Keeper
from nightdesk.research.tools import Tools
from nightdesk.runs.entry import Entry
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.opening import Opener
from nightdesk.runs.presence import Presence
from nightdesk.runs.records import RunRequest
from nightdesk.runs.steps import Steps
from nightdesk.runs.workflow import Workflows
from nightdesk.settings import Settings
from nightdesk.sources.fetch import Fetcher
from nightdesk.sources.parsers import Parsers
from nightdesk.sources.reach import Reach
from nightdesk.sources.searxng import Searxng
from nightdesk.sources.web import Web
from nightdesk.storage import open_database
from nightdesk.teams.roster import Roster
from nightdesk_memory.database import Database, open_engine
from nightdesk_memory.embedding import Embedding
from nightdesk_memory.encoders import Encoders, catalog
from nightdesk_memory.indexes import Indexes
from nightdesk_memory.library import NOTES, WEB, Document, Library
from nightdesk_memory.memories import Memories
from nightdesk_memory.search import Hit, Search
from nightdesk_memory.spaces import choose_encoder
from nightdesk_skills.sandbox.python import PythonSandbox
from nightdesk_skills.sandbox.terminal import Terminal

PAGE_PARSE_TIMEOUT = 30


class Desk:
    def __init__(self, settings: Settings, tools: Tools, workshop: Workshop, stack: ExitStack) -> None:
        self.settings, self.tools, self.workshop = settings, tools, workshop
        self.library, self.database, home = tools.library, tools.library.database, settings.home_id()
        self.keys, self.roster = Keys(self.database), Roster(self.database)
        self.keys.install_admin(settings)
        self.sessions, self.ledger = Sessions(self.keys), Ledger(self.database, settings.approval_hours)
        self.monitor = stack.enter_context(closing(Monitor(settings.otlp_url)))
        parsers = stack.enter_context(closing(Parsers(settings.parse_timeout, settings.parse_memory)))
        erasers: list[Eraser] = [tools.memories.erase, workshop.skills.erase, partial(self.ledger.erase, self.library)]
        self.intake = Intake(self.library, tools.embedding, parsers, erasers)
        self.follower = Follower(self.intake, replace(tools.web, parsers=parsers), settings.home, home)
        stack.callback(self.follower.stop)
        self.steps = Steps(self.ledger, tools, workshop, self.keys, self.monitor)
        # SQLite has one writer to a file, so DBOS gets its own.
        engine = open_engine(settings.database_url or f"sqlite:///{settings.home / 'workflows.db'}")
        stack.callback(engine.dispose)
        self.workflows = Workflows(self.steps, engine, Presence(self.database, home))
        stack.callback(self.workflows.stop)
        self.has_web = bool(settings.searxng_url and settings.reach_mode != "offline")
        self.opener = Opener(self.library, self.ledger, workshop.skills, self.roster, self.has_web)
        self.schedules, self.batches = Schedules(self.opener, self.keys), Batches(self.steps, self.opener)
        self.outbox = Outbox(self.ledger, tools.web.fetcher.reach)

    def keeper(self, caller: Caller) -> Keeper:
        return Keeper(self.tools, self.intake, caller)

    def skills(self, caller: Caller) -> Skillbook:
        return self.workshop.skills.seen_by(caller)

    def document(self, caller: Caller, document: str) -> Document:
        """A fetched page is public, and the owner's word goes with the memory that it is part of."""
        found = self.library.get(document)
        if found and found.collection == NOTES and not caller.is_admin:
            store, version = self.tools.seen_by(caller).memories, [found.version_id or 0]
            found = found if store.resting_on(version, "note", "lesson") else None
        elif found and found.collection != WEB and not caller.may_read(found.collection):
            found = None
        if found is None:
            raise NotFound(f"There is no document {document[:100]}.")
        return found

    def search(self, caller: Caller, query: str, limit: int, collections: Sequence[str] | None) -> list[Hit]:
        with self.tools.embedding.yielding():
            return Search(self.tools.corpus(list(self.opener.scope(caller, collections))), query).find(limit)

    def start_run(self, caller: Caller, request: RunRequest, idempotency_key: str | None = None) -> str:
        run = self.ledger.create(caller.id, request, self.opener.open(caller, request), idempotency_key)
        self.workflows.wake()
        return run

    def start_repair(self, caller: Caller, failed: Entry) -> str:
        if failed.progress.plan not in ("skill", "repair") or failed.status != "failed":
            raise Conflict("Only a failed call of a skill's code can be repaired.")
        progress = self.opener.open(caller, failed.request).model_copy(update={"plan": "repair"})
        run = self.ledger.create(caller.id, failed.request, progress, None)
        self.workflows.wake()
        return run


@contextmanager
def open_desk(settings: Settings, console: Console, keeps_time: bool) -> Iterator[Desk]:
    """The caller holds the home folder's lock. A worker, and one command's short-lived service, fire no schedules."""
    ensure_encoders(settings.cache, settings.may_download, console, settings.embedder)
    encoders = Encoders(settings.cache)
    warming = threading.Thread(target=encoders.warm_up)
    warming.start()
    with ExitStack() as stack:
        stack.callback(warming.join)
        database = stack.enter_context(open_database(settings))
        tools = _tools(settings, database, encoders, _gateway(settings, database, console, stack), stack)
        desk = Desk(settings, tools, _workshop(settings, tools, stack), stack)
        if keeps_time:
            stack.enter_context(ticking(desk.schedules, desk.outbox))
        yield desk


def _tools(settings: Settings, database: Database, encoders: Encoders, gateway: Gateway, stack: ExitStack) -> Tools:
    embedder = catalog.embedder_named(settings.embedder).name
    choose_encoder(database, embedder, encoders.embedder_named(embedder).config["hidden_size"])
    embedding = Embedding(Indexes(database, settings.home / "indexes"), encoders)
    stack.callback(embedding.indexes.keywords.close)
    stack.callback(embedding.stop)
    library, reach = Library(database), Reach(settings.reach_mode, settings.allow_hosts)
    parsers = stack.enter_context(closing(Parsers(PAGE_PARSE_TIMEOUT, settings.parse_memory)))  # not behind an upload
    web = Web(Searxng(settings.searxng_url, reach), Fetcher(reach), library, parsers)
    memories = Memories(database, encoders)
    memories.expire(*(retention := (settings.memory_days, settings.memory_limit)))
    return Tools(library, embedding, encoders, gateway, web, memories, retention)


def _workshop(settings: Settings, tools: Tools, stack: ExitStack) -> Workshop:
    python = stack.enter_context(closing(PythonSandbox()))
    return Workshop(
        python,
        Terminal(settings.workspaces, settings.sandbox_socket),
        Skillbook(tools.memories, python),
        Credentials(tools.library.database),
        Toolbox(settings.home / "mcp.json", tools.web.fetcher.reach),
        settings.package_source,
    )


def _gateway(settings: Settings, database: Database, console: Console, stack: ExitStack) -> Gateway:
    """Trouble with the chat model does not stop the service: runs work from quotes, and say why."""
    servers, model = dict[str, int](), None
    if not settings.quotes_only:
        model = ollama_name(settings.model or DEFAULT_MODEL)
        try:
            servers = stack.enter_context(running_ollama(settings, settings.may_download))
            model = ensure_model(servers, settings, settings.may_download, console)
        except SetupError as error:
            console.print(f"{error}\nUntil that is mended, answers are made of quotes only.", style="yellow")
    prompts = Prompts(database, settings.home / "prompts", settings.home_id())
    return Gateway(Pool(servers, database.claim), model, prompts, settings.model_timeout)
