"""Settings, read once: the environment first, then `settings.env` in the home folder."""

import os
import re
import secrets
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, IPvAnyNetwork, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from nightdesk.errors import SetupError

ReachMode = Literal["offline", "intranet", "web"]
INSTALLED_DEFAULTS = Path(sys.prefix) / "nightdesk.env"  # written by the offline installer


def _entries(listed: str | None) -> list[str]:
    return (listed or "").replace(",", " ").split()


def _completed(url: str) -> str:
    return (url if "://" in url else f"http://{url}").strip().rstrip("/")


def _xdg(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "nightdesk"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NIGHTDESK_", env_ignore_empty=True, extra="ignore")

    home: Path = Field(default_factory=lambda: _xdg("XDG_DATA_HOME", ".local/share"))
    cache: Path = Field(default_factory=lambda: _xdg("XDG_CACHE_HOME", ".cache"))
    model: str | None = None
    model_timeout: float = Field(60, gt=0)
    embedder: str | None = Field(None, pattern=r"^[\w.-]+/[\w.-]+(@\w+)?$")
    parse_timeout: float = Field(900, gt=0)
    parse_memory: int = Field(4096, ge=256)
    memory_days: float = Field(365, gt=0, le=36_500)
    memory_limit: int = Field(100_000, ge=0)
    packages: str | None = Field(None, repr=False)
    sandbox_socket: Path | None = None
    approval_hours: float = Field(24, gt=0, le=24 * 365)
    ollama_url: str | None = None
    otlp_url: str | None = Field(None, repr=False)
    trusted_proxies: Annotated[list[IPvAnyNetwork], NoDecode] = []
    user_header: str = "X-Forwarded-User"
    url: str | None = None
    key: str | None = Field(None, repr=False)
    bundled: bool = False  # set by the offline installer
    searxng_url: str | None = None
    database_url: str | None = Field(None, repr=False)
    reach: ReachMode | None = None
    allow_hosts: Annotated[list[str], NoDecode] = []
    admin_key: str | None = Field(None, repr=False)

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("searxng_url", "otlp_url", "url")
    @classmethod
    def _address(cls, url: str | None) -> str | None:
        return url and _completed(url).removesuffix("/search")

    @field_validator("ollama_url")
    @classmethod
    def _servers(cls, listed: str | None) -> str | None:
        if not all(re.fullmatch(r"[^=]+(=[1-9]\d?)?", entry) for entry in _entries(listed)):
            raise ValueError("must be addresses with commas between, each with an optional limit as in host:11434=2")
        return listed

    @field_validator("allow_hosts", "trusted_proxies", mode="before")
    @classmethod
    def _comma_separated(cls, hosts: Any) -> Any:
        return _entries(hosts.lower()) if isinstance(hosts, str) else hosts

    @property
    def ollama_servers(self) -> dict[str, int]:
        """Each address, with how many calls it takes at once."""
        entries = (entry.partition("=") for entry in _entries(self.ollama_url))
        return {_completed(url): int(limit or 1) for url, _, limit in entries}

    @property
    def reach_mode(self) -> ReachMode:
        return self.reach or ("offline" if not self.searxng_url else "intranet" if self.bundled else "web")

    @property
    def may_download(self) -> bool:
        """An owner who has limited the reach gets downloads only from `nightdesk setup`."""
        return self.reach == "web" or not (self.reach or self.bundled)

    @property
    def quotes_only(self) -> bool:
        return (self.model or "").lower() == "none"

    @property
    def package_source(self) -> str | None:
        """An index is out of reach when nightdesk is told to stay offline."""
        return None if self.reach == "offline" and "://" in (self.packages or "") else self.packages

    @property
    def workspaces(self) -> Path:
        """The sidecar shares the folder of its socket, and never sees the home folder."""
        return (self.sandbox_socket.parent if self.sandbox_socket else self.home) / "workspaces"

    @property
    def admin_key_file(self) -> Path:
        return self.home / "admin.key"

    @property
    def database_file(self) -> Path:
        return self.home / "nightdesk.db"

    @property
    def storage_url(self) -> str:
        return self.database_url or f"sqlite:///{self.database_file}"

    @property
    def address_file(self) -> Path:
        """Where the running service tells the CLI its address."""
        return self.home / "address"

    def current_admin_key(self) -> str:
        return self.admin_key or (self.admin_key_file.read_text().strip() if self.admin_key_file.exists() else "")

    def home_id(self) -> str:
        """Tells this home from others that share its database. The caller holds its lock."""
        if not (file := self.home / "id").exists() or not file.read_text():
            file.write_text(secrets.token_hex(8))
        return file.read_text()


def load_settings() -> Settings:
    try:
        return Settings(_env_file=[INSTALLED_DEFAULTS, Settings().home / "settings.env"])  # type: ignore[call-arg]
    except ValidationError as error:
        problems = (
            f"NIGHTDESK_{str(problem['loc'][0]).upper()}: {problem['msg'].removeprefix('Value error, ')}."
            for problem in error.errors()
        )
        raise SetupError(" ".join(problems)) from None
