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
        override = overrides / self.default.name
        path = override if override.is_file() else self.default
        template = Template(path.read_text("utf-8-sig", errors="replace"))
        if missing := values.keys() - set(template.get_identifiers()):
            raise ModelError(f"The prompt {path} lacks {', '.join(f'${name}' for name in sorted(missing))}.")
        return f"{template.safe_substitute(values).strip()}\n\n{self.postscript}".strip()
