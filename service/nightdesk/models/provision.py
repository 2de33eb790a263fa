"""Gets the encoders and the chat model, unless they are already here."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import httpx
import ollama
from filelock import FileLock
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from nightdesk.errors import SetupError
from nightdesk.settings import Settings
from nightdesk_memory import hub
from nightdesk_memory.encoders import catalog

DEFAULT_MODEL = "qwen3:4b-instruct"
FALLBACK_MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
MODEL_FILES = ["*.safetensors", "*.json", "tokenizer.model", "merges.txt"]
OLLAMA_ERRORS = (ollama.ResponseError, httpx.HTTPError, ConnectionError)


def ensure_encoders(cache: Path, may_download: bool, console: Console, embedder: str | None = None) -> None:
    for model in catalog.missing(cache, catalog.embedder_named(embedder)):
        if not may_download:
            raise SetupError(f"The encoder {model.repo} is not in {cache}. Run `nightdesk setup` to fetch it.")
        console.print(f"Fetching the encoder {model.repo}")
        try:
            catalog.install(model, cache)
        except Exception as error:  # the hub's client passes on its transport's errors
            raise SetupError(f"The encoder {model.repo} could not be fetched: {error}") from error


def ollama_name(model: str) -> str:
    """What Ollama calls the model that NIGHTDESK_MODEL describes."""
    if path := _local_path(model):
        origin = f"{path} {path.stat().st_mtime_ns}"
        model = f"{path.name.removesuffix('.gguf')[:60]}-{hashlib.sha256(origin.encode()).hexdigest()[:8]}"
    elif not model.startswith("hf:"):
        return model
    return re.sub(r"[^a-z0-9._-]+", "-", model.rsplit("/", 1)[-1].lower()).strip("._-") + ":nightdesk"


def ensure_model(servers: Iterable[str], settings: Settings, may_download: bool, console: Console) -> str:
    """Its name in Ollama. All the servers get the same one; it is enough that one of them has it."""
    name, failures = None, []
    for url in servers:
        try:
            name = ModelStore(url, settings, console).ensure(may_download)
            settings = settings.model_copy(
                update={"model": settings.model or (name if name == DEFAULT_MODEL else FALLBACK_MODEL)}
            )
        except SetupError as error:
            failures.append(str(error))
    if name is None:
        raise SetupError(" ".join(failures))
    for failure in failures:
        console.print(failure, style="yellow")
    return name


class ModelStore:
    def __init__(self, url: str, settings: Settings, console: Console) -> None:
        self.settings, self.console = settings, console
        self.url = url
        self.client = ollama.Client(url, trust_env=False, timeout=httpx.Timeout(None, connect=5))

    def installed(self) -> str | None:
        """The name of the chosen model, if Ollama has it."""
        try:
            listed = {entry.model for entry in ollama.Client(self.url, trust_env=False, timeout=5).list().models}
        except (*OLLAMA_ERRORS, ValueError) as error:
            raise SetupError(
                f"Ollama does not answer at {self.url}. Start it, or mend NIGHTDESK_OLLAMA_URL."
            ) from error
        wanted = map(ollama_name, [self.settings.model] if self.settings.model else [DEFAULT_MODEL, FALLBACK_MODEL])
        return next((name for name in wanted if {name, f"{name}:latest"} & listed), None)

    def ensure(self, may_download: bool) -> str:
        if name := self.installed():
            return name
        model = self.settings.model or DEFAULT_MODEL
        if not may_download and not _local_path(model):
            raise SetupError(f"Ollama has no model named {ollama_name(model)}. Run `nightdesk setup` to fetch it.")
        try:
            return self._get(model)
        except SetupError as error:
            if self.settings.model:
                raise
            self.console.print(f"{error}\nUsing the smaller {FALLBACK_MODEL.removeprefix('hf:')} instead.")
            return self._get(FALLBACK_MODEL)

    def _get(self, model: str) -> str:
        name = ollama_name(model)
        try:
            if path := _local_path(model):
                self._import(name, path)
            elif model.startswith("hf:"):
                self._import_from_hub(name, model.removeprefix("hf:"))
            else:
                self._show_progress(f"Pulling {name}", self.client.pull(name, stream=True))
        except (*OLLAMA_ERRORS, OSError) as error:
            raise SetupError(f"The model {model} could not be fetched into Ollama: {error}") from error
        return name

    def _import_from_hub(self, name: str, repo: str) -> None:
        folder = self.settings.cache / "downloads" / name.replace(":", "-")
        with FileLock(f"{folder}.lock"):
            if self.installed():
                return
            self.console.print(f"Fetching the chat model {repo}")
            try:
                hub.download(repo, None, MODEL_FILES, folder)
            except Exception as error:  # the hub's client passes on its transport's errors
                raise SetupError(f"The model {repo} could not be downloaded: {error}") from error
            self._import(name, folder)
            shutil.rmtree(folder)

    def _import(self, name: str, path: Path) -> None:
        files = [path] if path.is_file() else [file for pattern in MODEL_FILES for file in path.glob(pattern)]
        with self.console.status(f"Copying {name} into Ollama"):
            digests = {file.name: self.client.create_blob(file) for file in files}
        steps = self.client.create(name, quantize=None if path.is_file() else "q4_K_M", files=digests, stream=True)
        self._show_progress(f"Converting {name}", steps)

    def _show_progress(self, title: str, steps: Iterator[ollama.ProgressResponse]) -> None:
        self.console.print(title)
        with Progress(*Progress.get_default_columns(), DownloadColumn(), console=self.console, transient=True) as bar:
            task = bar.add_task(title, total=None)
            for step in steps:
                bar.update(task, completed=step.completed or 0, total=step.total)


def _local_path(model: str) -> Path | None:
    path = Path(model).expanduser().absolute()
    if (path / "config.json").is_file() or (path.suffix.lower() == ".gguf" and path.is_file()):
        return path
    if model.startswith(("/", "./", "../", "~")):
        raise SetupError(f"NIGHTDESK_MODEL names {path}, which is neither a GGUF file nor a model folder.")
    return None
