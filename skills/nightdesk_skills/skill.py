"""A skill: an Agent Skills folder, with the inputs that it takes and the examples that test it."""

import ast
import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from string import Template
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, JsonValue, TypeAdapter, ValidationError, create_model

MANIFEST, SCRIPT, EXAMPLES = "SKILL.md", "scripts/run.py", "examples.json"
BUILT_IN = Path(__file__).with_name("builtin")
MOST_FILES, LARGEST = 200, 2 * 2**20
NAME = r"^[a-z0-9]+(-[a-z0-9]+)*$"
_TYPES: dict[str, Any] = {"str": str, "int": int, "float": float, "bool": bool, "list": list, "dict": dict}
_TYPES |= {"list[str]": list[str], "list[int]": list[int], "list[float]": list[float], "int | float": int | float}


class InvalidSkill(ValueError):
    pass


class Manifest(BaseModel):
    """Other agents add keys of their own, which are kept in the file and ignored."""

    name: str = Field(max_length=64, pattern=NAME)
    description: str = Field(min_length=1, max_length=1024)
    metadata: dict[str, Any] = {}


class Example(BaseModel):
    inputs: dict[str, JsonValue] = {}
    output: JsonValue
    files: dict[str, str] = Field(default={}, description="What `open` finds.")
    calls: dict[str, JsonValue] = Field(default={}, description="What each call of a host function returns.")


@dataclass(frozen=True)
class Skill:
    files: dict[str, str]
    manifest: Manifest
    instructions: str
    examples: list[Example]
    parameters: dict[str, tuple[Any, Any]]  # each one's type, and its default or ...

    @classmethod
    def from_files(cls, files: dict[str, str]) -> Skill:
        if len(files) > MOST_FILES or sum(map(len, files.values())) > LARGEST:
            raise InvalidSkill(f"A skill has at most {MOST_FILES} files and {LARGEST // 2**20} MB.")
        for path in files:
            if (
                not re.fullmatch(r"[^\x00-\x1f\\]{1,200}", path)
                or PurePosixPath(path).is_absolute()
                or ".." in path.split("/")
            ):
                raise InvalidSkill(f"{path[:100]!r} is not a path within the skill's folder.")
        text = files.get(MANIFEST, "").removeprefix("\ufeff").replace("\r\n", "\n").lstrip()
        parts = re.fullmatch(r"(?s)---[ \t]*\n(.*?)\n---[ \t]*(?:\n(.*))?", text)
        if not parts:
            raise InvalidSkill(
                f"A skill needs a {MANIFEST} that starts with its name and description between two --- lines."
            )
        try:
            manifest = Manifest.model_validate(yaml.load(parts[1], WithoutAliases))
            examples = TypeAdapter(list[Example]).validate_json(files.get(EXAMPLES, "[]"))
        except (yaml.YAMLError, RecursionError) as error:
            raise InvalidSkill(
                f"The head of {MANIFEST} is not valid YAML: {' '.join(str(error).split())[:200]}"
            ) from None
        except ValidationError as error:
            raise InvalidSkill(f"{MANIFEST if error.title == 'Manifest' else EXAMPLES}: {_faults(error)}") from None
        return cls(files, manifest, (parts[2] or "").strip(), examples, _parameters(files, manifest))

    @classmethod
    def from_json(cls, files: str) -> Skill:
        return cls.from_files(json.loads(files))

    @classmethod
    def from_folder(cls, folder: Path) -> Skill:
        return cls.from_files(read_folder(folder))

    @classmethod
    def compose(cls, name: str, description: str, metadata: dict[str, str], files: dict[str, str]) -> Skill:
        head = {"name": name, "description": description[:1024], "metadata": metadata}
        return cls.from_files(
            {MANIFEST: f"---\n{yaml.safe_dump(head, sort_keys=False, allow_unicode=True)}---\n"} | files
        )

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def code(self) -> str | None:
        return self.files.get(SCRIPT)

    @property
    def kind(self) -> str | None:
        """The kind of run that its request starts."""
        return self.manifest.metadata.get("nightdesk-kind")

    @property
    def request(self) -> str:
        """What it does, with a ${name} for each input."""
        return str(self.manifest.metadata.get("nightdesk-request", ""))

    def request_for(self, inputs: dict[str, Any]) -> str:
        spelt = {name: ", ".join(map(str, v)) if isinstance(v, list) else v for name, v in inputs.items()}
        return Template(self.request).safe_substitute(spelt)

    @property
    def form(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            f"input_{place}": (kind, Field(default, alias=name))
            for place, (name, (kind, default)) in enumerate(self.parameters.items())
        }
        config = ConfigDict(
            extra="allow" if "**" in (self.code or "").partition("def run(")[2].partition(":\n")[0] else "forbid"
        )
        return create_model("Inputs", __config__=config | ConfigDict(coerce_numbers_to_str=True), **fields)

    def checked(self, inputs: dict[str, Any]) -> dict[str, Any]:
        try:
            return self.form.model_validate(inputs).model_dump(by_alias=True)
        except ValidationError as error:
            raise InvalidSkill(f"The inputs do not fit the skill {self.name}: {_faults(error)}") from None


def read_folder(folder: Path) -> dict[str, str]:
    """Its text files; a picture or a font is of no use to the model."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink()]
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.stat().st_size <= LARGEST}
    return {
        name: data.decode("utf-8-sig", "replace")
        for name, data in files.items()
        if b"\0" not in data and name[0] != "."
    }


def built_in() -> dict[str, Skill]:
    return {
        folder.name: Skill.from_folder(folder) for folder in sorted(BUILT_IN.iterdir()) if (folder / MANIFEST).exists()
    }


class WithoutAliases(yaml.SafeLoader):
    """A few lines of aliases can stand for gigabytes."""

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError("aliases are not allowed")
        return super().compose_node(parent, index)

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        """A date stays text, as in JSON. PyYAML's own converters raise errors of any kind."""
        try:
            return (
                self.construct_scalar(node) if node.tag.endswith(":timestamp") else super().construct_object(node, deep)
            )
        except ValueError, LookupError:
            raise yaml.YAMLError(f"the value in line {node.start_mark.line + 1} is not of its stated type") from None


def _faults(error: ValidationError) -> str:
    return (
        "; ".join(f"{'.'.join(map(str, fault['loc']))[:60]} {fault['msg']}".strip() for fault in error.errors()[:3])
        + "."
    )


def _parameters(files: dict[str, str], manifest: Manifest) -> dict[str, tuple[Any, Any]]:
    """From the signature of `run`, or else from the request's placeholders. The code is parsed, never executed."""
    if SCRIPT not in files:
        if manifest.metadata.get("nightdesk-kind") not in (None, "ask", "report", "check", "task"):
            raise InvalidSkill("nightdesk-kind must be ask, report, check or task.")
        names = Template(str(manifest.metadata.get("nightdesk-request", ""))).get_identifiers()
        return {name: (str, manifest.metadata.get(f"nightdesk-default-{name}", ...)) for name in names}
    try:
        module = ast.parse(files[SCRIPT].removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InvalidSkill(f"{SCRIPT} is not valid Python: {error}") from None
    run = next((node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == "run"), None)
    if run is None:
        raise InvalidSkill(f"{SCRIPT} must define run(**inputs).")
    defaults = [*[None] * (len(run.args.args) - len(run.args.defaults)), *run.args.defaults, *run.args.kw_defaults]
    found = {}
    for argument, default in zip([*run.args.args, *run.args.kwonlyargs], defaults, strict=True):
        kind = _TYPES.get(ast.unparse(argument.annotation), JsonValue) if argument.annotation else JsonValue
        try:
            found[argument.arg] = (kind, ast.literal_eval(default) if default else ...)
        except ValueError, TypeError:
            raise InvalidSkill(f"The default of {argument.arg} must be a plain value.") from None
    return found
