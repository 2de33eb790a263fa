"""Prompts are plain files. The owner's version of one wins, in all processes, from the next call on."""

from dataclasses import dataclass
from pathlib import Path
from string import Template

import sqlalchemy as sa
from pydantic import BaseModel

from nightdesk.errors import Conflict, InvalidInput, ModelError, NotFound
from nightdesk_memory.database import Database
from nightdesk_memory.schema import prompts

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parents[1].glob("*/prompts/*.txt"))}


class Prompt(BaseModel):
    name: str
    text: str
    default: str = ""
    placeholders: list[str]

    @property
    def lacks(self) -> str:
        return ", ".join(f"${name}" for name in self.placeholders if name not in Template(self.text).get_identifiers())

    def turns(self, **values: str) -> list[str]:
        """A line of three dashes ends a turn, so a prompt can show an exchange as an example."""
        if self.lacks:
            raise ModelError(f"The prompt {self.name}.txt lacks {self.lacks}.")
        return [Template(turn).safe_substitute(values).strip() for turn in self.text.split("\n---\n")]


@dataclass
class Prompts:
    database: Database
    folder: Path
    home: str  # its id

    def get(self, name: str) -> Prompt:
        if name not in SHIPPED:
            raise NotFound(f"There is no prompt named {name[:100]!r}.")
        self.publish_files()
        default = SHIPPED[name].read_text()
        own = self.database.value(
            sa.select(prompts.c.text).where(prompts.c.name == name).order_by(prompts.c.home.desc())
        )
        text = default if own is None else own
        return Prompt(name=name, text=text, default=default, placeholders=Template(default).get_identifiers())

    def put(self, name: str, text: str | None) -> None:
        """Without a text, the shipped prompt is used again."""
        if text is not None and (lacks := self.get(name).model_copy(update={"text": text}).lacks):
            raise InvalidInput(f"The prompt must keep {lacks}.")
        if (file := self.folder / f"{self.get(name).name}.txt").exists():
            raise Conflict(f"This prompt comes from the file {file}. Edit or delete that.")
        with self.database.write() as connection:
            connection.execute(prompts.delete().where(prompts.c.name == name))
            if text is not None:
                connection.execute(prompts.insert(), {"name": name, "home": "", "text": text.replace("\r\n", "\n")})

    def publish_files(self) -> None:
        """Lets the other processes see the files in this home's folder."""
        files = {
            p.stem: p.read_text("utf-8-sig", errors="replace") for p in self.folder.glob("*.txt") if p.stem in SHIPPED
        }
        is_ours = prompts.c.home == self.home
        if files != dict(self.database.rows(sa.select(*prompts.c["name", "text"]).where(is_ours))):
            with self.database.write() as connection:
                connection.execute(prompts.delete().where(is_ours))
                for name, text in files.items():
                    connection.execute(prompts.insert(), {"name": name, "home": self.home, "text": text})
