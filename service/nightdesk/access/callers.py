"""What a key may do."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self, get_args

import sqlalchemy as sa
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from nightdesk.errors import Forbidden

ADMIN = "admin"  # the first key's id, and the owner of all that any admin stores
EVERYONE = "nightdesk"  # the owner of what all keys may use
Role = Literal["reader", "member", "admin"]
Oversight = Literal["never", "risky", "final", "always"]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]
Moment = Annotated[datetime, AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC))]


class Terms(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"name": "sales", "role": "member", "collections": ["prices"]}]}
    )

    name: Name
    role: Role = "member"
    collections: list[Name] | None = Field(default=None, max_length=1000, description="Default: all, now and later.")
    expires: Moment | None = None
    rate_limit: int | None = Field(default=3000, ge=1, le=10**9, description="Requests a minute; null for no limit.")
    least_approval: Oversight | None = Field(
        default=None,
        description="The least `approval` that its runs may choose. Default: risky, or never for an admin.",
    )
    user: Name | None = Field(default=None, description="Whom a trusted proxy signs in as this key.")

    @model_validator(mode="after")
    def _fits_its_role(self) -> Self:
        if self.role == "admin" and self.collections is not None:
            raise ValueError("an admin can make keys for any collection, so `collections` cannot limit one")
        self.least_approval = self.least_approval or ("never" if self.role == "admin" else "risky")
        return self


class Caller(Terms):
    id: str
    created: Moment
    revoked: bool

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"

    @property
    def is_valid(self) -> bool:
        return not self.revoked and (self.expires is None or self.expires > datetime.now(UTC))

    @property
    def is_limited(self) -> bool:
        """Such a key gets nothing that may hold text from beyond its collections."""
        return self.collections is not None

    @property
    def owner(self) -> str:
        """Whose its memories, skills, teams and workspace are."""
        return ADMIN if self.is_admin else self.id

    @property
    def authors(self) -> list[str]:
        """Whose memories and skills its runs draw on. No member's reach another key, so none can mislead one."""
        return [*dict.fromkeys([self.owner, EVERYONE, *([] if self.is_limited else [ADMIN])])]

    def may_read(self, collection: str) -> bool:
        return self.collections is None or collection in self.collections

    def owns(self, key: str) -> bool:
        return self.is_admin or key == self.id

    def owns_rows(self, key: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
        return sa.true() if self.is_admin else key == self.id

    def require(self, role: Role) -> None:
        if get_args(Role).index(self.role) < get_args(Role).index(role):
            raise Forbidden(
                f"This key's role is {self.role}, and this needs {'an admin' if role == 'admin' else 'a member'}."
            )

    def oversight(self, wanted: Oversight | None) -> Oversight:
        levels, least = get_args(Oversight), self.least_approval or "never"
        if wanted and levels.index(wanted) < levels.index(least):
            raise Forbidden(f"This key's runs need at least the approval {least!r}.")
        return wanted or max(least, "risky", key=levels.index)
