"""The processes. One call takes one turn, so that a team can stop and resume between any two."""

from collections import Counter
from collections.abc import Iterable, Sequence

from nightdesk.agents.data import spelt
from nightdesk.research.claims import Claim
from nightdesk.research.extract import Said
from nightdesk.teams.errands import Errand, errand_for
from nightdesk.teams.review import steers
from nightdesk.teams.state import TeamState, Work
from nightdesk.teams.writing import Writer

SPEAKERS_NOTES = 3
MESSAGES_HEARD = 2


def take_turn(state: TeamState, writer: Writer) -> Errand | None:
    """With an errand, the turn comes again once that has been run."""
    team, task = state.team, state.task
    if team.process != "discussion" and state.agent is None:
        state.agent = task.agent or writer.choose(team.manager, team.workers, task.description)
        if team.process == "hierarchical":
            state.record(team.manager or "", "assign", f"This goes to {state.agent}.")
    if state.name not in state.errands:
        errand = errand_for(state)
        state.errands[state.name] = errand.text if errand else ""
        if errand and errand.text not in state.findings:
            state.errand = errand.text
            return errand
    found = state.findings.get(state.errands[state.name], Work())
    if team.process == "discussion":
        _speak(state, writer)
    elif found.faults or (found.value is not None and task.output_schema is None):
        state.record(state.agent or "", "compute", "" if found.faults else spelt(found.value)[:2000], found.faults)
        state.finish_task([found], "done")
    elif state.turns_at_task and state.turns_at_task[-1].act == "write":
        _review(state, writer)
    else:
        _write(state, writer)
    return None


def best_so_far(state: TeamState, writer: Writer) -> list[Work]:
    """Where a sentence has not passed, its note takes its place; where none has, the findings stand as they are."""
    works = state.drafts
    if state.team.process != "discussion":
        works = list(map(_with_stand_ins, works))
    if any(work.claims or work.value is not None for work in works) or state.task.output_schema is not None:
        return works
    return [Work(claims=writer.fitting(_new(_evidence(state))))]


def _with_stand_ins(work: Work) -> Work:
    cited = [citation for claim in work.claims for citation in claim.citations]
    unsaid = [note for note in work.stand_ins if any(citation not in cited for citation in note.citations)]
    return work.model_copy(update={"claims": [*work.claims, *_new(unsaid, work.claims)]})


def _write(state: TeamState, writer: Writer) -> None:
    earlier = [work for name in state.task.context or [] for work in state.results[name]]
    evidence, last = _evidence(state), state.drafts[-1] if state.drafts else Work()
    notes = _new([*(claim for work in earlier for claim in work.claims), *evidence])
    heard = "\n".join(spelt(work.value) for work in reversed(earlier) if work.is_unchecked and work.value)
    if last.faults:
        heard = "The reviewer refused this in your last draft. Correct it:\n" + "\n".join(last.faults)
    if last.faults and last.value is None:  # what has passed stands, so its notes make room
        notes = _new(notes, last.claims) or notes
    draft = writer.draft(state.agent or "", notes, evidence, heard)
    if draft.value is None:
        draft.claims = [*last.claims, *_new(draft.claims, last.claims)]
        draft.stand_ins = _new([*last.stand_ins, *draft.stand_ins])
    state.drafts = [draft]
    state.record(draft.agent, "write", _text(draft), draft.faults)
    if not _critic(state):
        state.finish_task(best_so_far(state, writer), "done")


def _review(state: TeamState, writer: Writer) -> None:
    draft = state.drafts[-1]
    verdict = "No source bears on this, so it cannot be checked." if draft.is_unchecked else "It passes."
    state.record(_critic(state) or "", "review", "\n".join(draft.faults) or verdict)
    if not draft.faults or len(state.turns_at_task) >= state.team.max_turns:
        state.finish_task(best_so_far(state, writer), "turns" if draft.faults else "done")


def _critic(state: TeamState) -> str | None:
    return state.task.critic or (state.team.manager if state.team.process == "hierarchical" else None)


def _speak(state: TeamState, writer: Writer) -> None:
    team, turns, evidence = state.team, state.turns_at_task, _evidence(state)
    speaker, said = _speaker(state, writer), [claim for work in state.drafts for claim in work.claims]
    unsaid, agent = _new(evidence, said), team.agents[speaker]
    texts = [agent.goal[:300] or agent.role, *(note.text for note in unsaid)]
    for subject in state.subjects:  # its name would make every note look alike
        texts = [text.replace(subject, "it") for text in texts]
    vectors = writer.tools.encoders.embedder.embed_again(texts)
    closeness = vectors[1:] @ vectors[0]
    notes = [
        unsaid[place] for place in sorted(range(len(unsaid)), key=lambda place: -closeness[place])[:SPEAKERS_NOTES]
    ]
    heard = [f"{turn.agent} said: {turn.text[:150]}" for turn in turns if turn.text][-MESSAGES_HEARD:]
    work = writer.draft(speaker, notes or evidence[:SPEAKERS_NOTES], evidence, "\n".join(heard))
    # Nothing is passed on twice, so no message can spread by being repeated.
    work.claims = _new(work.claims, said) or notes[:1]
    if work.is_unchecked and isinstance(work.value, str):
        old = "\n".join(turn.text for turn in turns)
        work.value = "\n".join(line for line in work.value.splitlines() if line not in old) or None
    state.drafts.append(work)
    state.record(speaker, "speak", _text(work), work.faults)
    turns = state.turns_at_task
    if writer.has_said_the_words:
        state.finish_task(best_so_far(state, writer), "condition")
    elif len(turns) >= team.max_turns:
        state.finish_task(best_so_far(state, writer), "turns")
    elif len(turns) >= len(team.workers) and not any(turn.text for turn in turns[-len(team.workers) :]):
        state.finish_task(best_so_far(state, writer), "settled")


def _speaker(state: TeamState, writer: Writer) -> str:
    """A coordinator picks among those who have spoken least, but for one turn, so nobody can be shut out."""
    team, turns = state.team, state.turns_at_task
    if not team.manager:
        return team.workers[len(turns) % len(team.workers)]
    counts = Counter(turn.agent for turn in turns)
    fewest = min(counts[name] for name in team.workers)
    due = [
        name for name in team.workers if counts[name] <= fewest + 1 and [name] != [turn.agent for turn in turns[-1:]]
    ]
    last = f" The last message was: {turns[-1].text[:150]}" if turns else ""
    return writer.choose(team.manager, due or team.workers, f"{state.task.description[:400]}{last}")


def _evidence(state: TeamState) -> list[Claim]:
    """What was found for this task and those behind it. No agent's own words are evidence."""
    names = [state.name]
    for name in names:
        names += [other for other in state.team.tasks[name].context or [] if other not in names]
    found = [
        state.findings[errand] for errand in dict.fromkeys(map(state.errands.get, names)) if errand in state.findings
    ]
    return [claim for work in found for claim in work.claims if not steers(claim.text)]


def _new(claims: Iterable[Claim], known: Sequence[Claim] = ()) -> list[Claim]:
    said, new = Said(), []
    for claim in known:
        said.add(claim.text)
    for claim in claims:
        if said.lacks(claim.text):
            said.add(claim.text)
            new.append(claim)
    return new


def _text(work: Work) -> str:
    return " ".join(claim.text for claim in work.claims) if work.value is None else spelt(work.value)
