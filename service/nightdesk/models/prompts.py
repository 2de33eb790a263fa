"""Prompts are plain files. One of the same name in the home folder's `prompts` wins, from the next call on."""

from dataclasses import dataclass
from pathlib import Path
from string import Template

from nightdesk.errors import ModelError


@dataclass(frozen=True)
class Prompt:
    default: Path
    postscript: str = ""

    def render(self, overrides: Path, **values: str) -> str:
        return "\n\n".join([*self.turns(overrides, **values), self.postscript]).strip()

    def turns(self, overrides: Path, **values: str) -> list[str]:
        """A line of three dashes ends a turn, so a prompt can show an exchange as an example."""
        override = overrides / self.default.name
        path = override if override.is_file() else self.default
        template = Template(path.read_text("utf-8-sig", errors="replace"))
        if missing := values.keys() - set(template.get_identifiers()):
            raise ModelError(f"The prompt {path} lacks {', '.join(f'${name}' for name in sorted(missing))}.")
        return [Template(turn).safe_substitute(values).strip() for turn in template.template.split("\n---\n")]
