"""A team as its owner writes it, in CrewAI's two files, and as a run needs it."""

import io
import json
import re
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from jsonschema import Draft202012Validator, SchemaError
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from nightdesk.errors import InvalidInput, described

LONGEST_FILE = 100_000
MOST_MEMBERS = 50
DEEPEST = 40  # levels of nesting
Process = Literal["sequential", "hierarchical", "discussion"]
Tool = Literal["documents", "web", "python", "terminal", "mcp"]
Text = Annotated[str, BeforeValidator(lambda text: text.strip() if isinstance(text, str) else text or "")]
PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w-]*)\}")
_CREWAI_TOOLS: dict[str, Tool] = {
    r"serp|scrape|website|brave|tavily|searx|web_?search": "web",
    r"(?:file|directory)_?(?:read|search)|(?:pdf|docx|csv|txt|json|xml|mdx)_?search|^rag|^search$": "documents",
    r"code_?interpreter": "python",
}


def _shallow[T](value: T, levels: int = DEEPEST) -> T:
    """Writing YAML and checking a schema both recurse, and would run out of stack."""
    if isinstance(value, dict | list):
        if not levels:
            raise ValueError(f"it is nested more than {DEEPEST} levels deep")
        for inner in value.values() if isinstance(value, dict) else value:
            _shallow(inner, levels - 1)
    return value


def _as_yaml(given: object) -> object:
    return yaml.safe_dump(_shallow(given), sort_keys=False, allow_unicode=True) if isinstance(given, dict) else given


Yaml = Annotated[str, Field(max_length=LONGEST_FILE), BeforeValidator(_as_yaml)]


class Definition(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [
                {
                    "agents": "writer:\n  role: Analyst\n  goal: Explain {topic}\n",
                    "tasks": "brief:\n  description: Write a note on {topic}.\n  agent: writer\n",
                    "process": "sequential",
                }
            ]
        },
    )

    agents: Yaml = Field(description="The text of agents.yaml, or the same as an object.")
    tasks: Yaml = Field(description="The text of tasks.yaml, or the same as an object.")
    process: Process = "sequential"
    manager: str | None = Field(
        None, description="The agent who assigns and reviews, or in a discussion picks the speaker."
    )
    max_turns: int = Field(6, ge=1, le=200, description="For each task.")
    until: str | None = Field(None, min_length=2, max_length=100, description="Words that end a discussion.")


class Agent(BaseModel):
    role: Text = Field(min_length=1)
    goal: Text = ""
    backstory: Text = ""
    tools: list[Tool] = ["documents", "web", "python"]
    model: str | None = None


class Task(BaseModel):
    description: Text = Field(min_length=1)
    expected_output: Text = ""
    output_schema: dict[str, JsonValue] | None = None
    agent: str | None = None
    critic: str | None = None
    context: list[str] | None = None  # the tasks that it depends on; by default all before it
    tools: list[Tool] | None = None
    human_input: bool = False


class Team(BaseModel):
    agents: dict[str, Agent]
    tasks: dict[str, Task]  # in the order in which they are done
    process: Process
    manager: str | None
    max_turns: int
    until: str | None
    unsupported: list[str]

    @classmethod
    def read(cls, definition: Definition) -> Self:
        unsupported: list[str] = []
        agents = _members(definition.agents, "agents", Agent, unsupported)
        tasks = _members(definition.tasks, "tasks", Task, unsupported)
        for name in [definition.manager, *(who for task in tasks.values() for who in (task.agent, task.critic))]:
            if name and name not in agents:
                raise InvalidInput(f"There is no agent named {name[:100]!r}. There are: {', '.join(agents)}.")
        manager = definition.manager
        if definition.process == "hierarchical" and not manager:
            manager = next((name for name in agents if "manager" in name.lower()), "manager")
            agents.setdefault(manager, Agent(role="Manager"))
        settings = definition.model_dump(include={"process", "max_turns", "until"})
        return cls(agents=agents, tasks=_in_order(tasks), manager=manager, unsupported=unsupported, **settings)

    @property
    def inputs(self) -> list[str]:
        texts = [getattr(member, field) for member, field in self._texts()]
        return [name for name in dict.fromkeys(PLACEHOLDER.findall("\n".join(texts))) if name != "current_year"]

    @property
    def workers(self) -> list[str]:
        return [name for name in self.agents if name != self.manager] or list(self.agents)

    def fill(self, inputs: Mapping[str, str]) -> None:
        if missing := [name for name in self.inputs if not inputs.get(name, "").strip()]:
            raise InvalidInput(f"The team needs the inputs: {', '.join(missing)}.")
        for member, field in self._texts():
            setattr(member, field, PLACEHOLDER.sub(lambda name: inputs[name[1]][:2000], getattr(member, field)))

    def _texts(self) -> list[tuple[Agent | Task, str]]:
        return [
            *((agent, field) for agent in self.agents.values() for field in ("role", "goal", "backstory")),
            *((task, field) for task in self.tasks.values() for field in ("description", "expected_output")),
        ]


def _members[Member: BaseModel](text: str, what: str, kind: type[Member], unsupported: list[str]) -> dict[str, Member]:
    loaded, members = _load(text, what), {}
    if not isinstance(loaded, dict) or not 0 < len(loaded) <= MOST_MEMBERS:
        raise InvalidInput(f"{what}.yaml must name 1 to {MOST_MEMBERS} {what}, each with its fields indented below it.")
    for name, fields in loaded.items():
        if not isinstance(fields, dict):
            raise InvalidInput(
                f"In {what}.yaml, {name[:100]} must have fields, such as {next(iter(kind.model_fields))}."
            )
        unknown: list[str] = []
        fields = _in_our_words({key.lower(): value for key, value in fields.items() if value is not None}, unknown)
        unsupported += [
            f"{what}.{name}.{key}" for key in [*unknown, *(key for key in fields if key not in kind.model_fields)]
        ]
        try:
            members[name] = kind.model_validate(fields)
            Draft202012Validator.check_schema(fields.get("output_schema", {}))
        except ValidationError as error:
            raise InvalidInput(f"In {what}.yaml, {name[:100]}: {described(error.errors()[0])}.") from None
        except SchemaError as error:
            raise InvalidInput(
                f"In {what}.yaml, {name[:100]} has no valid JSON schema: {error.message[:200]}."
            ) from None
    return members


def _load(text: str, what: str) -> Any:
    """As plain JSON. A few lines of aliases can stand for gigabytes, so they are spelt out only so far."""
    try:
        plain = io.StringIO()
        for piece in json.JSONEncoder(default=str).iterencode(yaml.safe_load(text)):
            if plain.write(piece) and plain.tell() > 10 * LONGEST_FILE:
                raise ValueError("its aliases stand for too much")
        return _shallow(json.loads(plain.getvalue()))
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise InvalidInput(f"{what}.yaml cannot be read: {' '.join(str(error).split())[:300]}") from None


def _in_our_words(fields: dict[str, Any], unknown: list[str]) -> dict[str, Any]:
    if isinstance(llm := fields.get("llm"), str) and re.match(r"ollama(?:_chat)?/|[^/]+$", llm):
        fields["model"] = re.sub(r"^ollama(?:_chat)?/", "", fields.pop("llm"))
    for key in ("expected_output", "output_json", "output_pydantic"):
        if isinstance(fields.get(key), dict):
            fields["output_schema"] = fields.pop(key)
    for key in ("context", "tools"):
        if isinstance(fields.get(key), str):
            fields[key] = re.findall(r"[^,\s]+", fields[key])
    if isinstance(named := fields.get("tools"), list):
        ours = {str(name): _tool(str(name).lower()) for name in named}
        unknown += [f"tools.{name}" for name, tool in ours.items() if not tool]
        fields["tools"] = list(dict.fromkeys(filter(None, ours.values())))
        if named and not fields["tools"]:
            del fields["tools"]
    return fields


def _tool(name: str) -> str | None:
    return (
        name
        if name in get_args(Tool)
        else next((t for words, t in _CREWAI_TOOLS.items() if re.search(words, name)), None)
    )


def _in_order(tasks: dict[str, Task]) -> dict[str, Task]:
    """As written, but each after those that it depends on."""
    for name, task in tasks.items():
        if unknown := [other for other in task.context or [] if other not in tasks]:
            raise InvalidInput(f"The task {name} depends on {unknown[0][:100]!r}, which is no task.")
    try:
        TopologicalSorter({name: task.context or [] for name, task in tasks.items()}).prepare()
    except CycleError as error:
        raise InvalidInput(f"These tasks wait for each other: {', '.join(error.args[1][1:])}.") from None
    ordered: dict[str, Task] = {}
    while len(ordered) < len(tasks):
        name, task = next(
            (n, t) for n, t in tasks.items() if n not in ordered and ordered.keys() >= set(t.context or [])
        )
        ordered[name] = task.model_copy(update={"context": list(ordered) if task.context is None else task.context})
    return ordered
