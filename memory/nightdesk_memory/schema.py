"""The tables. A change here needs a new file in migrations/versions."""

from datetime import UTC, datetime

import sqlalchemy as sa

metadata = sa.MetaData()
BigId = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def now() -> datetime:
    """UTC without a zone, which both databases store alike."""
    return datetime.now(UTC).replace(tzinfo=None)


def _owner(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")


collections = sa.Table(
    "collections",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("public", sa.Boolean, nullable=False),
    sa.Column("size", sa.Integer, nullable=False, server_default="0"),  # its readable documents
)
documents = sa.Table(
    "documents",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("collection", sa.String, _owner("collections.name"), nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),  # 0 until a version could be read
    sa.Column("digest", sa.String),  # of the bytes behind the current version
    sa.Column("error", sa.Text),  # why the last upload could not be read
    sa.Column("origin", sa.String),  # tells apart files of one name from different folders
    sa.Column("validators", sa.JSON),  # what tells whether it has changed: a page's headers, a file's size and time
    sa.Column("skipped", sa.JSON),  # its parts that could not be read
    sa.UniqueConstraint("collection", "name"),
    sa.Index("ix_documents_name", "name"),
)
# The bytes of data files, for tasks to parse, and of uploads that could not be read in full, to be tried again.
originals = sa.Table(
    "originals",
    metadata,
    sa.Column("document", sa.String, _owner("documents.id"), primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)
follows = sa.Table(
    "follows",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("collection", sa.String, _owner("collections.name"), nullable=False),
    sa.Column("location", sa.String, nullable=False),  # a folder's path, or a site's first address
    sa.Column("depth", sa.Integer, nullable=False),
    sa.Column("interval", sa.Integer, nullable=False),  # seconds
    sa.Column("home", sa.String, nullable=False),  # the one that reads it: a path means nothing elsewhere
    sa.Column("synced", sa.DateTime),
    sa.Column("report", sa.JSON),
    sa.UniqueConstraint("collection", "location"),
)
versions = sa.Table(
    "versions",
    metadata,
    sa.Column("id", BigId, primary_key=True),
    sa.Column("document", sa.String, _owner("documents.id"), nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("published", sa.Date),
    sa.Column("created", sa.DateTime, nullable=False, default=now),
    sa.Column("unembedded", sa.Integer, nullable=False, index=True),
    sa.UniqueConstraint("document", "number"),
    sqlite_autoincrement=True,
)
# Apart from versions, so that joining passages to their titles never reads a whole document.
contents = sa.Table(
    "contents",
    metadata,
    sa.Column("version", BigId, _owner("versions.id"), primary_key=True, autoincrement=False),
    sa.Column("links", sa.JSON, nullable=False),
    sa.Column("tables", sa.JSON, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
)
passages = sa.Table(
    "passages",
    metadata,
    sa.Column("id", BigId, primary_key=True, autoincrement=False),  # see passage.first_id
    sa.Column("version", BigId, _owner("versions.id"), nullable=False, index=True),
    sa.Column("start", sa.Integer, nullable=False),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("heading", sa.Text, nullable=False),
    sa.Column("locator", sa.Text, nullable=False),
    sa.Column("opens_section", sa.Boolean, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
)
spaces = sa.Table(
    "spaces",
    metadata,
    sa.Column("seq", BigId, primary_key=True),
    sa.Column("encoder", sa.String, nullable=False, unique=True),
    sa.Column("dimensions", sa.Integer, nullable=False),
    sqlite_autoincrement=True,
)
vectors = sa.Table(
    "vectors",
    metadata,
    sa.Column("first_passage", BigId, primary_key=True, autoincrement=False),
    sa.Column("version", BigId, _owner("versions.id"), nullable=False, index=True),
    sa.Column("encoder", sa.String, _owner("spaces.encoder"), primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),  # half-precision vectors of consecutive passages
)
# The sequence that the indexes follow.
changes = sa.Table(
    "changes",
    metadata,
    sa.Column("seq", BigId, primary_key=True),
    sa.Column("stamp", sa.String, nullable=False),  # random: tells this database's sequence from another's
    sa.Column("kind", sa.String, nullable=False),  # added, embedded, removed
    sa.Column("collection", sa.String, nullable=False),
    sa.Column("first_passage", sa.BigInteger, nullable=False),
    sqlite_autoincrement=True,
)
keys = sa.Table(
    "keys",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("hash", sa.String, nullable=False, unique=True),
    sa.Column("user", sa.String, index=True),  # whom a trusted proxy signs in as this key
    sa.Column("terms", sa.JSON, nullable=False),
    sa.Column("created", sa.DateTime, nullable=False, default=now),
    sa.Column("revoked", sa.Boolean, nullable=False, default=False),
)
sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("hash", sa.String, primary_key=True),
    sa.Column("key", sa.String, _owner("keys.id"), nullable=False),
    sa.Column("is_link", sa.Boolean, nullable=False),  # it can only be exchanged, once, for a session
    sa.Column("expires", sa.DateTime, nullable=False),
)
audit = sa.Table(
    "audit",
    metadata,
    sa.Column("seq", BigId, primary_key=True, autoincrement=False),
    sa.Column("time", sa.String, nullable=False),  # as it was hashed
    sa.Column("key", sa.String, nullable=False),
    sa.Column("action", sa.String, nullable=False),
    sa.Column("target", sa.Text, nullable=False),
    sa.Column("run", sa.String),
    sa.Column("detail", sa.Text, nullable=False),
    sa.Column("hash", sa.String, nullable=False),
)
# The latest entry, so that the loss of the log's end shows.
audit_head = sa.Table(
    "audit_head",
    metadata,
    sa.Column("seq", BigId, primary_key=True, autoincrement=False),
    sa.Column("hash", sa.String, nullable=False),
)
workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("host", sa.String, nullable=False),
    sa.Column("beat", sa.BigInteger),  # rises while it lives; null once it has left
)
prompts = sa.Table(
    "prompts",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("home", sa.String, primary_key=True),  # whose file it is; empty if it came through the API
    sa.Column("text", sa.Text, nullable=False),
)
teams = sa.Table(
    "teams",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("key", sa.String, nullable=False),
    sa.Column("definition", sa.JSON, nullable=False),
)
schedules = sa.Table(
    "schedules",
    metadata,
    sa.Column("seq", BigId, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("key", sa.String, sa.ForeignKey("keys.id"), nullable=False),
    sa.Column("plan", sa.JSON, nullable=False),
    sa.Column("approved_skill", sa.String),  # the digest of the files that have a standing approval
    sa.Column("next_slot", sa.DateTime, index=True),  # null while it is paused
    sqlite_autoincrement=True,
)
batches = sa.Table(
    "batches",
    metadata,
    sa.Column("seq", BigId, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("key", sa.String, sa.ForeignKey("keys.id"), nullable=False),
    sa.Column("idempotency_key", sa.String),
    sa.UniqueConstraint("key", "idempotency_key"),
    sqlite_autoincrement=True,
)
destinations = sa.Table(
    "destinations",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("place", sa.JSON, nullable=False),
    sa.Column("next_digest", sa.DateTime),
    sa.Column("digested", sa.DateTime, nullable=False),
)
outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("seq", BigId, primary_key=True),
    sa.Column("id", sa.String, nullable=False),
    sa.Column("destination", sa.String, _owner("destinations.name"), nullable=False),
    sa.Column("runs", sa.JSON, nullable=False),
    sa.Column("approval", sa.String),
    sa.Column("due", sa.DateTime, index=True),
    sa.Column("attempts", sa.Integer, nullable=False, default=0),
    sa.Column("error", sa.Text),
    sqlite_autoincrement=True,
)
runs = sa.Table(
    "runs",
    metadata,
    sa.Column("seq", BigId, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("key", sa.String, sa.ForeignKey("keys.id"), nullable=False),
    sa.Column("idempotency_key", sa.String),
    sa.Column("parent", sa.String, _owner("runs.id")),
    sa.Column("status", sa.String, nullable=False, index=True),
    sa.Column("leg", sa.Integer, nullable=False, default=0),  # counts the times that it has stopped to wait
    sa.Column("step", sa.Integer, nullable=False, default=0),  # counts its stored steps
    sa.Column("due", sa.DateTime, index=True),  # when its next leg is to be queued; null once it is, or while it waits
    sa.Column("created", sa.DateTime, nullable=False, default=now),
    sa.Column("schedule", sa.String, sa.ForeignKey("schedules.id", ondelete="SET NULL")),
    sa.Column("slot", sa.DateTime),
    sa.Column("settled", sa.DateTime),  # when a scheduled run's messages were posted
    sa.Column("batch", sa.String, sa.ForeignKey("batches.id")),
    sa.Column("held", sa.Boolean),  # in a batch: whether it still waits for its turn
    sa.Column("unattended", sa.JSON),
    sa.Column("request", sa.JSON, nullable=False),
    sa.Column("state", sa.JSON, nullable=False),
    sa.UniqueConstraint("schedule", "slot"),
    sa.Index("ix_runs_parent", "parent", "seq"),
    sa.Index("ix_runs_schedule", "schedule", "seq"),
    sa.Index("ix_runs_key", "key", "parent", "seq"),
    sa.Index("ix_runs_settled", "settled", "schedule"),
    sa.Index("ix_runs_batch", "batch", "status"),
    sa.Index("ix_runs_held", "held", "status", "seq"),
    sa.UniqueConstraint("key", "idempotency_key"),
    sqlite_autoincrement=True,
)
run_sources = sa.Table(
    "run_sources",
    metadata,
    sa.Column("run", sa.String, _owner("runs.id"), primary_key=True),
    sa.Column("version", BigId, _owner("versions.id"), primary_key=True, index=True),
)
memories = sa.Table(
    "memories",
    metadata,
    sa.Column("seq", BigId, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("area", sa.String, nullable=False),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("fingerprint", sa.String, nullable=False, index=True),  # finds the very same text without an encoder
    sa.Column("status", sa.String, nullable=False),  # active, superseded, retired
    sa.Column("superseded_by", sa.String),
    sa.Column("key", sa.String, nullable=False),
    sa.Column("run", sa.String, index=True),
    sa.Column("collections", sa.JSON, nullable=False),  # whoever recalls it must be able to read these
    sa.Column("pinned", sa.Boolean, nullable=False),
    sa.Column("uses", sa.Integer, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("created", sa.DateTime, nullable=False),
    sa.Column("used", sa.DateTime, nullable=False, index=True),
    sa.Column("vector", sa.LargeBinary, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("data", sa.JSON, nullable=False),
    sqlite_autoincrement=True,
)
memory_sources = sa.Table(
    "memory_sources",
    metadata,
    sa.Column("memory", sa.String, _owner("memories.id"), primary_key=True),
    sa.Column("version", BigId, _owner("versions.id"), primary_key=True, index=True),
)
skills = sa.Table(
    "skills",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),  # the one in use
    sa.Column("key", sa.String, nullable=False),
    sa.Column("is_shared", sa.Boolean, nullable=False),  # an admin has imported it, and no run has added to it
    sa.Column("problem", sa.Text),  # why it is marked as failing
    sa.Column("uses", sa.Integer, nullable=False, default=0),
)
skill_versions = sa.Table(
    "skill_versions",
    metadata,
    sa.Column("name", sa.String, _owner("skills.name"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("created", sa.DateTime, nullable=False, default=now),
    sa.Column("files", sa.JSON, nullable=False),
)
skill_sources = sa.Table(
    "skill_sources",
    metadata,
    sa.Column("name", sa.String, _owner("skills.name"), primary_key=True),
    sa.Column("version", BigId, _owner("versions.id"), primary_key=True, index=True),
)
approvals = sa.Table(
    "approvals",
    metadata,
    sa.Column("seq", BigId, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("run", sa.String, _owner("runs.id"), nullable=False, index=True),
    sa.Column("kind", sa.String, nullable=False),  # action, result
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("editable", sa.Text),  # the end of the action, which a person may rewrite
    sa.Column("edit", sa.Text),
    sa.Column("note", sa.Text),
    sa.Column("announced", sa.Boolean, nullable=False, default=False, index=True),
    sa.Column("expires", sa.DateTime, nullable=False),
    sa.Column("approved", sa.Boolean),  # null while it waits
    sa.Column("decided_by", sa.String),
    sqlite_autoincrement=True,
)
credentials = sa.Table(
    "credentials",
    metadata,
    sa.Column("origin", sa.String, primary_key=True),
    sa.Column("header", sa.String, nullable=False),
    sa.Column("value", sa.Text, nullable=False),
)
run_files = sa.Table(
    "run_files",
    metadata,
    sa.Column("run", sa.String, _owner("runs.id"), primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)
events = sa.Table(
    "events",
    metadata,
    sa.Column("seq", BigId, primary_key=True),
    sa.Column("run", sa.String, _owner("runs.id"), nullable=False, index=True),
    sa.Column("time", sa.DateTime, nullable=False, default=now),
    sa.Column("type", sa.String, nullable=False),
    sa.Column("message", sa.Text, nullable=False),  # never holds a document's text
    sqlite_autoincrement=True,
)
steps = sa.Table(
    "steps",
    metadata,
    sa.Column("run", sa.String, _owner("runs.id"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("started", sa.DateTime, nullable=False),
    sa.Column("seconds", sa.Float, nullable=False),
    sa.Column("calls", sa.JSON, nullable=False),  # without their texts once a source that the run read is deleted
    sa.Column("recording", sa.JSON(none_as_null=True)),  # for a replay; null from then on
)
