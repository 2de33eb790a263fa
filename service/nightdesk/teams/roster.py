"""The stored teams. An admin's are for every key, and a member's are its own."""

from pathlib import Path

import sqlalchemy as sa
import yaml

from nightdesk.access.callers import ADMIN, Caller
from nightdesk.errors import Conflict, NotFound
from nightdesk.teams.definition import Definition, Team
from nightdesk_memory.database import Database
from nightdesk_memory.schema import teams

BUILT_IN = {
    folder.name: Definition(
        agents=(folder / "agents.yaml").read_text(),
        tasks=(folder / "tasks.yaml").read_text(),
        **yaml.safe_load((folder / "team.yaml").read_text()),
    )
    for folder in Path(__file__).with_name("builtin").iterdir()
}


class Roster:
    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self, caller: Caller) -> dict[str, Definition]:
        is_seen = sa.true() if caller.is_admin else teams.c.key.in_([ADMIN, caller.owner])
        stored = {row.name: Definition(**row.definition) for row in self.database.rows(sa.select(teams).where(is_seen))}
        return dict(sorted((BUILT_IN | stored).items()))

    def get(self, name: str, caller: Caller) -> Definition:
        if found := self.all(caller).get(name):
            return found
        raise NotFound(f"There is no team named {name[:100]!r}.")

    def put(self, name: str, definition: Definition, caller: Caller) -> None:
        Team.read(definition)
        with self.database.write() as connection:
            owner = connection.scalar(sa.select(teams.c.key).where(teams.c.name == name))
            if not caller.owns(owner or (ADMIN if name in BUILT_IN else caller.id)):
                raise Conflict(f"The name {name} is another key's. Choose a different one.")
            connection.execute(teams.delete().where(teams.c.name == name))
            row = {"name": name, "key": owner or caller.owner, "definition": definition.model_dump()}
            connection.execute(teams.insert(), row)

    def delete(self, name: str, caller: Caller) -> None:
        self.get(name, caller)
        with self.database.write() as connection:
            is_own = caller.owns_rows(teams.c.key)
            if not connection.execute(teams.delete().where(teams.c.name == name, is_own)).rowcount:
                raise Conflict("The team is built in, or another key's.")
