"""The stored skills, their versions, and which of them are failing."""

import copy
import hashlib
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from nightdesk.access.callers import ADMIN, EVERYONE, Caller
from nightdesk.errors import Conflict, Forbidden, NotFound
from nightdesk_memory.memories import Memories, Memory
from nightdesk_memory.schema import memories, skill_sources, skill_versions, skills, versions
from nightdesk_skills.sandbox.python import PythonSandbox
from nightdesk_skills.skill import EXAMPLES, Example, Skill, built_in

HOST_FUNCTIONS = [
    "ask",
    "ask_all",
    "look_up",
    "search",
    "fetch",
    "read",
    "load",
    "table",
    "documents",
    "summarise",
    "remember",
    "save_table",
    "convert",
]


@dataclass
class Stored:
    skill: Skill
    version: int  # 0 for a built-in one
    key: str
    problem: str | None = None
    uses: int = 0
    is_shared: bool = True

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.skill.files, sort_keys=True).encode()).hexdigest()


def call_key(name: str, arguments: Iterable[Any], options: dict[str, Any]) -> str:
    return f"{name}({json.dumps([*arguments, *options.values()], ensure_ascii=False, default=str)[1:-1]})"


class Skillbook:
    def __init__(self, store: Memories, python: PythonSandbox) -> None:
        self.memories, self.database, self.python = store, store.database, python
        self._built_in = built_in()
        self._owner, self._is_seen = ADMIN, sa.and_(sa.true())
        self._parsed = lru_cache(256)(Skill.from_json)
        known = {memory.data["name"]: memory.text for memory in store.where(memories.c.kind == "skill")}
        for stored in self.all():
            if known.get(stored.skill.name) != stored.skill.manifest.description:
                self._index(stored)

    def seen_by(self, caller: Caller) -> Skillbook:
        """A skill that a run has taught holds that run's text, so it is seen by those who draw on its key's memory."""
        view = copy.copy(self)
        view._owner, view.memories = caller.owner, self.memories.seen_by(caller.owner, caller.authors)
        view._is_seen = sa.true() if caller.is_admin else skills.c.is_shared | skills.c.key.in_(caller.authors)
        return view

    def all(self) -> list[Stored]:
        own = {stored.skill.name: stored for stored in self._stored(sa.true())}
        shipped = {name: Stored(skill, 0, EVERYONE) for name, skill in self._built_in.items()}
        return [stored for _, stored in sorted((shipped | own).items())]

    def find(self, name: str) -> Stored | None:
        shipped = Stored(self._built_in[name], 0, EVERYONE) if name in self._built_in else None
        return next(iter(self._stored(skills.c.name == name)), shipped)

    def get(self, name: str, version: int | None = None) -> Stored:
        if not (found := self.find(name)):
            raise NotFound(f"There is no skill named {name[:100]!r}.")
        if version is None or version == found.version:
            return found
        if version not in (numbers := self.versions(name)):
            raise NotFound(f"The skill {name} has no such version. It has: {', '.join(map(str, numbers))}.")
        files = self.database.value(sa.select(skill_versions.c.files).filter_by(name=name, number=version))
        return replace(found, skill=Skill.from_files(files) if version else self._built_in[name], version=version)

    def is_taken(self, name: str) -> bool:
        return name in self._built_in or bool(
            self.database.value(sa.select(skills.c.name).where(skills.c.name == name))
        )

    def versions(self, name: str) -> list[int]:
        query = (
            sa.select(skill_versions.c.number)
            .join(skills)
            .where(skills.c.name == name, self._is_seen)
            .order_by("number")
        )
        return [0] * (name in self._built_in) + [row.number for row in self.database.rows(query)]

    def nearest(self, text: str, least: float) -> list[Stored]:
        near = self.memories.nearest(text, ["skill"], 5, least)
        return [stored for memory, _ in near if (stored := self.find(memory.data["name"]))]

    def put(self, skill: Skill, sources: Iterable[int] = (), is_imported: bool = False) -> Stored:
        """A new version must pass its examples, and the old ones too unless it brings its own to a skill that works."""
        old = self.find(skill.name)
        if self.is_taken(skill.name) and not (old and self._may_change(old)):
            raise Conflict(f"The name {skill.name} is another key's. Choose a different one.")
        if old and old.skill.files == skill.files:
            return old
        if old and old.skill.examples and (old.problem or EXAMPLES not in skill.files):
            examples = [*old.skill.examples, *(new for new in skill.examples if new not in old.skill.examples)]
            skill = Skill.from_files(
                skill.files | {EXAMPLES: json.dumps([e.model_dump(exclude_defaults=True) for e in examples])}
            )
        if failure := self.failure(skill):
            raise Conflict(f"The skill was not saved. {failure}")
        with self.database.write() as connection:
            latest = connection.scalar(
                sa.select(sa.func.max(skill_versions.c.number)).where(skill_versions.c.name == skill.name)
            )
            is_shared = is_imported and self._owner == ADMIN and (not old or old.is_shared)
            row = {"version": (latest or 0) + 1, "problem": None, "is_shared": is_shared}
            row |= {"key": self._owner}  # what an admin adds to a member's skill may be beyond that member's rights
            if not connection.execute(skills.update().where(skills.c.name == skill.name), row).rowcount:
                connection.execute(skills.insert(), row | {"name": skill.name})
            connection.execute(
                skill_versions.insert(), {"name": skill.name, "number": row["version"], "files": skill.files}
            )
            known = sa.select(skill_sources.c.version).where(skill_sources.c.name == skill.name)
            new = sa.select(sa.literal(skill.name), versions.c.id).where(
                versions.c.id.in_(list(sources)), versions.c.id.not_in(known)
            )
            connection.execute(skill_sources.insert().from_select(["name", "version"], new))
        self._index(stored := self.get(skill.name))
        return stored

    def failure(self, skill: Skill) -> str | None:
        """Runs each example in a fresh sandbox, in which a host function gives only what was recorded."""
        for number, example in enumerate(skill.examples if skill.code else [], 1):
            files = {name: text.encode() for name, text in example.files.items()}
            done = self.python.run(skill.code or "", example.inputs, _replay(example), files)
            if done.error or not _is_equal(done.value, example.output):
                gave = done.error or repr(done.value)
                return f"Example {number} should give {example.output!r:.200}, but gave {gave:.300}."
        return None

    def roll_back(self, name: str, version: int | None) -> Stored:
        current, numbers = self._own(name), self.versions(name)
        version = max((n for n in numbers if n < current.version), default=-1) if version is None else version
        self._update(name, version=self.get(name, version).version, problem=None)
        self._index(stored := self.get(name))
        return stored

    def count_use(self, stored: Stored) -> None:
        self._update(
            stored.skill.name, uses=skills.c.uses + 1, problem=None if self._may_change(stored) else skills.c.problem
        )

    def mark_failing(self, stored: Stored, problem: str) -> bool:
        """One key's bad input does not take a skill from the others."""
        if self._may_change(stored):
            self._update(stored.skill.name, problem=problem)
        return self._may_change(stored)

    def failing(self) -> list[str]:
        return [
            row.name
            for row in self.database.rows(sa.select(skills.c.name).where(skills.c.problem.is_not(None), self._is_seen))
        ]

    def delete(self, name: str) -> None:
        if not self._own(name).version and len(self.versions(name)) == 1:
            raise Conflict("A built-in skill cannot be deleted.")
        with self.database.write() as connection:
            self._delete(connection, [name])
        if shipped := self.find(name):
            self._index(shipped)

    def erase(self, connection: sa.Connection, document: str) -> None:
        """A skill that was learnt on a document holds some of its text in its examples."""
        derived = sa.select(skill_sources.c.name).join(versions).where(versions.c.document == document)
        if names := list(connection.scalars(derived)):
            self._delete(connection, names)
            self._parsed.cache_clear()

    def _may_change(self, stored: Stored) -> bool:
        return self._owner in (ADMIN, stored.key)

    def _own(self, name: str) -> Stored:
        if self._may_change(stored := self.get(name)):
            return stored
        raise Forbidden(f"The skill {name} is another key's.")

    def _delete(self, connection: sa.Connection, names: list[str]) -> None:
        connection.execute(skills.delete().where(skills.c.name.in_(names)))
        self.memories.delete(connection, _memories_of(names))

    def _update(self, name: str, **changed: Any) -> None:
        with self.database.write() as connection:
            connection.execute(skills.update().where(skills.c.name == name).values(changed))

    def _stored(self, which: sa.ColumnElement[bool]) -> list[Stored]:
        in_use = (skill_versions.c.name == skills.c.name) & (skill_versions.c.number == skills.c.version)
        files = sa.cast(skill_versions.c.files, sa.Text).label("files")
        rows = self.database.rows(
            sa.select(skills, files).select_from(skills.outerjoin(skill_versions, in_use)).where(which, self._is_seen)
        )
        return [
            Stored(
                self._parsed(r.files) if r.version else self._built_in[r.name],
                r.version,
                r.key,
                r.problem,
                r.uses,
                r.is_shared,
            )
            for r in rows
        ]

    def _index(self, stored: Stored) -> None:
        skill = stored.skill
        with self.database.write() as connection:
            self.memories.delete(connection, _memories_of([skill.name]))
        key = EVERYONE if stored.is_shared else stored.key
        self.memories.add([(Memory.of("skill", skill.manifest.description, key, data={"name": skill.name}), [])])


def _memories_of(names: list[str]) -> sa.ColumnElement[bool]:
    return sa.and_(memories.c.kind == "skill", memories.c.data["name"].as_string().in_(names))


def _replay(example: Example) -> dict[str, Callable[..., Any]]:
    def recorded(name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            key = call_key(name, arguments, options)
            if key not in example.calls and name not in ("remember", "save_table"):
                raise LookupError(f"the example has no record of {key[:200]}")
            return example.calls.get(key)

        return call

    return {name: recorded(name) for name in HOST_FUNCTIONS}


def _is_equal(one: Any, other: Any) -> bool:
    are_numbers = all(isinstance(value, int | float) for value in (one, other))
    return math.isclose(one, other, rel_tol=1e-9) if are_numbers else bool(one == other)
