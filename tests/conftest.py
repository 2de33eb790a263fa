import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sa
from hypothesis import settings as hypothesis_settings
from postgres import Postgres
from servers import Ollama, SearchEngine, Site

from nightdesk.cli.hosting import home_lock, hosting
from nightdesk.cli.terminal import progress
from nightdesk.models.provision import ensure_encoders
from nightdesk.settings import Settings, load_settings
from nightdesk_memory.database import open_engine
from nightdesk_memory.encoders import Encoders

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
hypothesis_settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CACHE = Settings().cache
KEY = "test-key"
PROGRAM = str(Path(sys.executable).with_name("nightdesk"))


@pytest.fixture(scope="session")
def encoders():
    ensure_encoders(CACHE, True, progress)
    return Encoders(CACHE)


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="give every test a database in a real PostgreSQL")


@pytest.fixture(scope="session")
def postgres():
    if not Postgres.programs() and not os.environ.get("CI"):
        pytest.skip("needs PostgreSQL")
    with Postgres() as server:
        yield server


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path, request):
    """A home of its own, and no way to the developer's settings or Ollama."""
    for name in [name for name in os.environ if name.startswith("NIGHTDESK_")]:
        monkeypatch.delenv(name)

    def configure(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"NIGHTDESK_{name.upper()}", str(value))

    configure(home=tmp_path / "home", cache=CACHE, model="none", admin_key=KEY)
    if request.config.option.postgres:
        if request.node.get_closest_marker("sqlite"):
            pytest.skip("is about SQLite")
        configure(database_url=request.getfixturevalue("postgres").new_database())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        configure.dead_url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("OLLAMA_HOST", configure.dead_url)
        yield configure


class Api(httpx.Client):
    def __init__(self, url, key=KEY):
        super().__init__(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False)

    def with_key(self, role="member", **terms):
        made = self.post("/v1/keys", json={"name": role, "role": role, **terms}).raise_for_status().json()
        (other := Api(self.base_url, made["key"])).id = made["id"]
        return other

    def items(self, path, **params):
        return self.get(path, params=params).raise_for_status().json()["items"]

    def add(self, documents, collection="docs"):
        body = [{"name": name, "text": text} for name, text in documents.items()]
        return self.post(f"/v1/collections/{collection}/documents", json=body).raise_for_status().json()["items"]

    def add_examples(self):
        return self.upload({path.name: path.read_bytes() for path in EXAMPLES.iterdir() if path.is_file()})

    def run(self, text, kind="ask", wait=100, **options):
        """Also holds every run to the promise that its quotes stand in the stored sources."""
        body = {"kind": kind, "input": text, **options}
        run = self.post("/v1/runs", params={"wait": wait}, json=body).raise_for_status().json()
        for claim in run["claims"]:
            assert claim["citations"]
        compared = [row[side] for row in run["crosscheck"] for side in ("internal", "external") if row[side]]
        for cited in [*compared, *(cited for claim in run["claims"] for cited in claim["citations"])]:
            stored = self.get(f"/v1/documents/{cited['document']}/text", params={"version": cited["version"]})
            assert stored.text[cited["start"] : cited["end"]] == cited["quote"]
        return run

    def upload(self, files, collection="docs"):
        parts = [("files", item) for item in files.items()]
        return self.post(f"/v1/collections/{collection}/documents", files=parts).raise_for_status().json()["items"]

    def sources(self, query, **params):
        return [hit["source"] for hit in self.get("/v1/search", params={"q": query, **params}).json()["items"]]


@pytest.fixture
def start(environment, encoders, monkeypatch):
    """Starts the service in this process; calling it again restarts it."""
    monkeypatch.setattr("nightdesk.desk.Encoders", lambda cache: encoders)
    with ExitStack() as running:

        def start(**values):
            running.close()
            environment(**values)
            settings = load_settings()
            running.enter_context(home_lock(settings))
            return running.enter_context(Api(running.enter_context(hosting(settings))))

        start.stop = running.close
        yield start


@pytest.fixture
def api(start):
    return start()


@pytest.fixture
def ollama(environment):
    with Ollama() as server:
        environment(ollama_url=server.url, model="scripted")
        yield server


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def engine(environment, site):
    with SearchEngine(site) as server:
        environment(searxng_url=server.url, allow_hosts="127.0.0.1")
        yield server


@pytest.fixture
def spawn(encoders, tmp_path):
    """Starts `nightdesk serve` as a process of its own."""
    processes = []

    def spawn(command="serve", home="home"):
        address = tmp_path / home / "address"
        address.unlink(missing_ok=True)
        own = os.environ | {"NIGHTDESK_HOME": str(tmp_path / home)}
        processes.append(subprocess.Popen([PROGRAM, command, "--port", "0"], env=own))
        until(lambda: processes[-1].poll() is not None or (address.exists() and address.read_text()), 900)
        return processes[-1], Api(address.read_text())

    yield spawn
    for process in processes:
        process.kill()
        process.wait()


def until(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def sql(statement, **values):
    """Changes the database behind the service's back."""
    engine = open_engine(load_settings().storage_url)
    with engine.begin() as connection:
        connection.execute(sa.text(statement), values)
    engine.dispose()


def cli(*arguments, input=""):
    return subprocess.run([PROGRAM, *map(str, arguments)], input=input, capture_output=True, text=True, timeout=900)
