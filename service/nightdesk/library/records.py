"""A folder or site that a collection follows, and what its last reading found."""

from datetime import datetime

from pydantic import BaseModel, Field


class SyncReport(BaseModel):
    added: int = 0
    changed: int = 0
    renamed: int = 0
    deleted: int = 0
    unchanged: int = 0
    failed: int = 0
    unsupported: int = 0
    problem: str | None = Field(default=None, description="Why all or part of it could not be reached.")


class Follow(BaseModel):
    id: str
    collection: str
    location: str
    depth: int
    interval: int
    synced: datetime | None = None
    report: SyncReport | None = Field(default=None, description="Of the last reading, or of the present one so far.")
    syncing: bool = False
    home: str = Field(default="", exclude=True)

    @property
    def is_site(self) -> bool:
        return self.location.startswith(("http://", "https://"))

    @property
    def mark(self) -> str:
        """What the origins of its documents start with."""
        return f"{self.id}:"
