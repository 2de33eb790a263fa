"""Settings, read once: the environment first, then `settings.env` in the home folder."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from nightdesk.errors import SetupError

ReachMode = Literal["offline", "intranet", "web"]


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
    searxng_url: str | None = None
    database_url: str | None = Field(None, repr=False)
    reach: ReachMode | None = None
    allow_hosts: Annotated[list[str], NoDecode] = []
    admin_key: str | None = Field(None, repr=False)

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("ollama_url", "searxng_url")
    @classmethod
    def _address(cls, url: str | None) -> str | None:
        return url and (url if "://" in url else f"http://{url}").strip().rstrip("/").removesuffix("/search")

    @field_validator("allow_hosts", mode="before")
    @classmethod
    def _comma_separated(cls, hosts: Any) -> Any:
        return hosts.lower().replace(",", " ").split() if isinstance(hosts, str) else hosts

    @property
    def reach_mode(self) -> ReachMode:
        return self.reach or ("web" if self.searxng_url else "offline")

    @property
    def may_download(self) -> bool:
        """An owner who has limited the reach gets downloads only from `nightdesk setup`."""
        return self.reach in (None, "web")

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
    def address_file(self) -> Path:
        """Where the running service tells the CLI its address."""
        return self.home / "address"

    def current_admin_key(self) -> str:
        return self.admin_key or (self.admin_key_file.read_text().strip() if self.admin_key_file.exists() else "")


def load_settings() -> Settings:
    try:
        return Settings(_env_file=Settings().home / "settings.env")  # type: ignore[call-arg]
    except ValidationError as error:
        problems = (f"NIGHTDESK_{str(problem['loc'][0]).upper()}: {problem['msg']}." for problem in error.errors())
        raise SetupError(" ".join(problems)) from None
