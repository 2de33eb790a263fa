"""One agent's turn at the model. Every part of its prompt has a fixed size, so no turn's grows with those before."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from nightdesk.models.forms import form_of, one_of
from nightdesk.models.gateway import Gateway
from nightdesk.research.claims import Claim
from nightdesk.research.tools import Tools
from nightdesk.teams.definition import Agent
from nightdesk.teams.review import review_text, review_value
from nightdesk.teams.state import TeamState, Work
from nightdesk.trail import Trail
from nightdesk_skills.sandbox.python import PythonSandbox

NOTES, MESSAGES, REPLY_TOKENS = 900, 400, 200  # characters for a small model, which reads slowly
LARGE_MODELS_SHARE = 4


@dataclass
class Writer:
    state: TeamState
    tools: Tools
    python: PythonSandbox
    trail: Trail
    has_said_the_words: bool = False  # that end a discussion, and not in echo of a note

    def draft(self, name: str, notes: Sequence[Claim], evidence: Sequence[Claim], heard: str) -> Work:
        """The agent reads `notes` and `heard`. What it writes is held against `evidence`."""
        agent, task = self.state.team.agents[name], self.state.task
        if not (gateway := self._gateway(agent)).is_usable(self.trail):
            return Work(agent=name)
        scale = LARGE_MODELS_SHARE if gateway.is_large else 1
        shown = "".join(f"- {note.text}\n" for note in self.fitting(notes))
        material = f"Notes:\n{shown}Use only the facts in these notes.\n" * bool(shown) + heard[: scale * MESSAGES]
        values = {
            "agent": f"{agent.role[:150]}. {agent.backstory[: 300 * scale]} {agent.goal[: 200 * scale]}",
            "task": f"{task.description[: 600 * scale]} {self.state.remark[:300]}".strip(),
            "expected": task.expected_output[: 250 * scale] or "A few plain sentences.",
        }
        if task.output_schema is None:
            text, is_whole = gateway.write(self.trail, "turn", scale * REPLY_TOKENS, material, **values)
            work = review_text(text, is_whole, evidence, self.tools.encoders, self.python)
            until = self.state.team.until
            self.has_said_the_words = bool(until and until in text and until not in material)
        else:
            fields = task.output_schema.get("properties")
            values["expected"] += " Reply as JSON" + (
                f" with: {', '.join(fields)[:300]}" if isinstance(fields, dict) else ""
            )
            reply = gateway.ask(
                self.trail, "turn", form_of(task.output_schema), 2 * scale * REPLY_TOKENS, material, **values
            )
            work = review_value(reply.root, evidence, self.tools.encoders) if reply else Work()
        return work.model_copy(update={"agent": name})

    def choose(self, chooser: str | None, names: Sequence[str], purpose: str) -> str:
        """By the agents' descriptions. Without a chooser or a model, the nearest in meaning."""
        agents = self.state.team.agents
        listed = [f"{name}: {agents[name].role[:100]}. {agents[name].goal[:150]}" for name in names]
        if len(names) > 1 and chooser and (gateway := self._gateway(agents[chooser])).is_usable(self.trail):
            form: Any = one_of("agent", names)
            if reply := gateway.ask(self.trail, "assign", form, 30, "\n".join(listed), task=purpose[:600]):
                return str(reply.agent)
        vectors = self.tools.encoders.embedder.embed_again([purpose[:1000], *listed])
        return names[int((vectors[1:] @ vectors[0]).argmax())]

    def fitting(self, notes: Iterable[Claim]) -> list[Claim]:
        room, kept = NOTES * (LARGE_MODELS_SHARE if self.tools.gateway.is_large else 1), []
        for note in notes:
            if len(note.text) <= room:
                kept.append(note)
                room -= len(note.text)
        return kept

    def _gateway(self, agent: Agent) -> Gateway:
        usual = self.tools.gateway
        if not agent.model or usual.model is None:
            return usual
        own = usual.using(agent.model)
        if self.trail.tape("agent's model", agent.model, own.problem):
            self.trail.notice(f"The model {agent.model} cannot be used, so {usual.model} stood in for it.")
            return usual
        return own
