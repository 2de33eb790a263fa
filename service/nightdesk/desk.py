"""The running product: its parts wired together, and the operations that every door calls."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from rich.console import Console

from nightdesk.errors import Conflict, InvalidInput, NotFound, SetupError
from nightdesk.keys import install_admin_key
from nightdesk.library.follower import Follower
from nightdesk.library.intake import Intake
from nightdesk.models.gateway import Gateway
from nightdesk.models.provision import DEFAULT_MODEL, ModelStore, ensure_encoders, ollama_name
from nightdesk.models.server import running_ollama
from nightdesk.recall.owner import Keeper
from nightdesk.research.tools import Tools
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.records import ENDED, Progress, RunRequest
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

    @property
    def library(self) -> Library:
        return self.tools.library

    def scope(self, wanted: Sequence[str] | None) -> dict[str, int]:
        """The collections to search, with their sizes. Those that start with _ are searched only when named."""
        known = self.library.collections()
        if wanted is None:
            return {name: size for name, size in known.items() if not name.startswith("_")}
        if unknown := [name for name in wanted if name not in known]:
            raise NotFound(f"There is no collection named {unknown[0][:100]!r}.")
        return {name: known[name] for name in wanted}

    def search(self, query: str, limit: int, collections: Sequence[str] | None) -> list[Hit]:
        with self.tools.embedding.yielding():
            return Search(self.tools.corpus(list(self.scope(collections))), query).find(limit)

    def start_run(self, key: str, request: RunRequest, idempotency_key: str | None) -> str:
        run = self.ledger.create(key, request, self.opening(request), idempotency_key)
        self.workflows.wake()
        return run

    def opening(self, request: RunRequest) -> Progress:
        """Where a run starts from: its scope, and the evidence of the run that it follows."""
        collections, web, inherited = request.collections, request.web, {}
        if request.follows:
            earlier = self.ledger.get(request.follows)
            if earlier.status not in ENDED:
                raise Conflict("The run that this one follows has not ended yet.")
            collections = earlier.progress.collections if collections is None else collections
            web = earlier.progress.web if web is None else web
            inherited = earlier.progress.model_dump(
                include={"pages", "subject"} if earlier.progress.plan != "check" else set()
            )
        scope = self.scope(collections)
        if request.kind == "check":
            self._require_document(request.input)
            web = False
        elif web is None:
            web = collections == [] or bool(self.settings.searxng_url and self.settings.reach_mode != "offline")
        if collections == [] and not web and not inherited.get("pages"):
            raise InvalidInput("There is nothing to search: name a collection, or allow the web.")
        return Progress(plan=request.kind, collections=list(scope), web=web, documents=sum(scope.values()), **inherited)

    def _require_document(self, name: str) -> None:
        found = self.library.called(name)
        if not found:
            raise NotFound(f"There is no readable document with the name or id {name[:100]!r}.")
        if len(found) > 1:
            raise InvalidInput(f"Several collections hold {name!r}. Give its id: {', '.join(d.id for d in found[:5])}.")


@contextmanager
def open_desk(settings: Settings, console: Console) -> Iterator[Desk]:
    """The caller holds the home folder's lock."""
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
        library, ledger = Library(database), Ledger(database)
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
        intake = Intake(library, embedding, parsers, [memories.erase, partial(ledger.erase, library)])
        follower = Follower(intake, replace(web, parsers=parsers), settings.home)
        stack.callback(follower.stop)
        tools = Tools(library, embedding, encoders, gateway, web, memories, retention)
        # SQLite has one writer to a file, so DBOS gets its own.
        engine = open_engine(settings.database_url or f"sqlite:///{settings.home / 'workflows.db'}")
        workflows = Workflows(Steps(ledger, tools), engine)
        stack.callback(workflows.stop)
        yield Desk(settings, tools, ledger, workflows, intake, follower, Keeper(tools, intake))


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
