"""The running product: its parts wired together, and the operations that every door calls."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from rich.console import Console

from nightdesk.agents.context import Workshop
from nightdesk.agents.credentials import Credentials
from nightdesk.agents.skillbook import Skillbook
from nightdesk.errors import Conflict, SetupError
from nightdesk.keys import install_admin_key
from nightdesk.library.follower import Follower
from nightdesk.library.intake import Intake
from nightdesk.models.gateway import Gateway
from nightdesk.models.provision import DEFAULT_MODEL, ModelStore, ensure_encoders, ollama_name
from nightdesk.models.server import running_ollama
from nightdesk.overnight.batches import Batches
from nightdesk.overnight.clock import ticking
from nightdesk.overnight.outbox import Outbox
from nightdesk.overnight.schedules import Schedules
from nightdesk.recall.owner import Keeper
from nightdesk.research.tools import Tools
from nightdesk.runs.entry import Entry
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.opening import Opener
from nightdesk.runs.records import RunRequest
from nightdesk.runs.steps import Steps
from nightdesk.runs.workflow import Workflows
from nightdesk.settings import Settings
from nightdesk.sources.fetch import Fetcher
from nightdesk.sources.parsers import Parsers
from nightdesk.sources.reach import Reach
from nightdesk.sources.searxng import Searxng
from nightdesk.sources.web import Web
from nightdesk_memory.database import Database, open_engine
from nightdesk_memory.embedding import Embedding
from nightdesk_memory.encoders import Encoders, catalog
from nightdesk_memory.indexes import Indexes
from nightdesk_memory.library import Library
from nightdesk_memory.memories import Memories
from nightdesk_memory.search import Hit, Search
from nightdesk_memory.spaces import choose_encoder
from nightdesk_skills.sandbox.python import PythonSandbox
from nightdesk_skills.sandbox.terminal import Terminal

PAGE_PARSE_TIMEOUT = 30


@dataclass
class Desk:
    settings: Settings
    tools: Tools
    ledger: Ledger
    workflows: Workflows
    intake: Intake
    follower: Follower
    keeper: Keeper
    workshop: Workshop
    opener: Opener
    schedules: Schedules
    batches: Batches
    outbox: Outbox

    @property
    def library(self) -> Library:
        return self.tools.library

    def search(self, query: str, limit: int, collections: Sequence[str] | None) -> list[Hit]:
        with self.tools.embedding.yielding():
            return Search(self.tools.corpus(list(self.opener.scope(collections))), query).find(limit)

    def start_run(self, key: str, request: RunRequest, idempotency_key: str | None) -> str:
        run = self.ledger.create(key, request, self.opener.open(request), idempotency_key)
        self.workflows.wake()
        return run

    def start_repair(self, key: str, failed: Entry) -> str:
        if failed.progress.plan not in ("skill", "repair") or failed.status != "failed":
            raise Conflict("Only a failed call of a skill's code can be repaired.")
        run = self.ledger.create(
            key, failed.request, self.opener.open(failed.request).model_copy(update={"plan": "repair"}), None
        )
        self.workflows.wake()
        return run


@contextmanager
def open_desk(settings: Settings, console: Console, keeps_time: bool) -> Iterator[Desk]:
    """The caller holds the home folder's lock. One command's short-lived service fires no schedules."""
    ensure_encoders(settings.cache, settings.may_download, console, settings.embedder)
    encoders = Encoders(settings.cache)
    warming = threading.Thread(target=encoders.warm_up)
    warming.start()
    with ExitStack() as stack:
        stack.callback(warming.join)
        gateway = _gateway(settings, console, stack)
        database = Database(settings.database_url or f"sqlite:///{settings.database_file}")
        stack.callback(database.engine.dispose)
        install_admin_key(database, settings)
        library, ledger = Library(database), Ledger(database, settings.approval_hours)
        embedder = catalog.embedder_named(settings.embedder).name
        choose_encoder(database, embedder, encoders.embedder_named(embedder).config["hidden_size"])
        embedding = Embedding(Indexes(database, settings.home / "indexes"), encoders)
        stack.callback(embedding.indexes.keywords.close)
        stack.callback(embedding.stop)
        reach = Reach(settings.reach_mode, settings.allow_hosts)
        parsers = Parsers(settings.parse_timeout, settings.parse_memory)
        stack.callback(parsers.close)
        page_parsers = Parsers(PAGE_PARSE_TIMEOUT, settings.parse_memory)  # a run must not wait behind an upload
        stack.callback(page_parsers.close)
        web = Web(Searxng(settings.searxng_url, reach), Fetcher(reach), library, page_parsers)
        memories = Memories(database, encoders)
        memories.expire(*(retention := (settings.memory_days, settings.memory_limit)))
        workshop = _workshop(settings, memories, stack)
        intake = Intake(
            library, embedding, parsers, [memories.erase, workshop.skills.erase, partial(ledger.erase, library)]
        )
        follower = Follower(intake, replace(web, parsers=parsers), settings.home)
        stack.callback(follower.stop)
        tools = Tools(library, embedding, encoders, gateway, web, memories, retention)
        # SQLite has one writer to a file, so DBOS gets its own.
        engine = open_engine(settings.database_url or f"sqlite:///{settings.home / 'workflows.db'}")
        workflows = Workflows(Steps(ledger, tools, workshop), engine)
        stack.callback(workflows.stop)
        opener = Opener(
            library, ledger, workshop.skills, bool(settings.searxng_url and settings.reach_mode != "offline")
        )
        schedules, batches, outbox = Schedules(ledger, opener), Batches(workflows.steps, opener), Outbox(ledger, reach)
        if keeps_time:
            stack.enter_context(ticking(schedules, outbox))
        keeper = Keeper(tools, intake)
        yield Desk(
            settings, tools, ledger, workflows, intake, follower, keeper, workshop, opener, schedules, batches, outbox
        )


def _workshop(settings: Settings, memories: Memories, stack: ExitStack) -> Workshop:
    python = stack.enter_context(closing(PythonSandbox()))
    terminal = Terminal(settings.workspaces, settings.sandbox_socket)
    return Workshop(
        python, terminal, Skillbook(memories, python), Credentials(memories.database), settings.package_source
    )


def _gateway(settings: Settings, console: Console, stack: ExitStack) -> Gateway:
    """Trouble with the chat model does not stop the service: runs work from quotes, and say why."""
    url = model = None
    if not settings.quotes_only:
        model = ollama_name(settings.model or DEFAULT_MODEL)
        try:
            url = stack.enter_context(running_ollama(settings, settings.may_download))
            model = ModelStore(url, settings, console).ensure(settings.may_download)
        except SetupError as error:
            console.print(f"{error}\nUntil that is mended, answers are made of quotes only.", style="yellow")
    return Gateway(url, model, settings.home / "prompts", settings.model_timeout)
