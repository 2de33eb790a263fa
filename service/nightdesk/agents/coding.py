"""The tools that run code: Python in Monty, and the terminal."""

import re
import subprocess
import sys
from pathlib import Path

from nightdesk.agents.context import Context
from nightdesk.agents.host import Host
from nightdesk.agents.script import MODULES, Opening, as_function
from nightdesk.agents.slips import invented_conditions, left_out, mended, wrong_shape
from nightdesk.agents.state import Step
from nightdesk.agents.units import conversion

CODE_TOKENS = 320
LONGEST_COMPLAINT = 400
INSTALL_SECONDS = 600
_INSTALL = re.compile(
    r"(?i)\binstall (?:the )?(?:(?:python )?(?:package|library) )?`?([a-z\d][\w.-]*[a-z\d](?:==[\w.]*\w)?)"
)
_MISSING = re.compile(r"No module named '([A-Za-z]\w*)")
_SANDBOX_LACKS = f"The sandbox has only {', '.join(MODULES)}."


def python(context: Context, step: Step) -> None:
    state, opening, files = context.state, Opening(), context.contents(context.named_files)
    for question, answer in state.facts.items():
        opening.add_fact(question, answer or "")
    for source in [*files, *state.pages]:
        opening.add_data(source, Host(context).load(source), context.text)
    step.input = step.input or ("" if state.tried("python") else conversion(context.text))
    start = "\n".join(["```python", *opening.shown, "```"]) if opening.shown else ""
    if not (step.input or _write(context, step, "python", start)):
        return
    try:
        code = as_function(opening, step.input)
        code = mended(context.text, code, opening)
    except (SyntaxError, ValueError, RecursionError) as error:
        step.ok, step.result = False, f"SyntaxError: {error}"
        return
    host = Host(context, may_remember=bool(re.search(r"(?i)\bremember\b", context.text)))
    done = host.execute(code, {}, files if "open(" in code else {})
    value = done.output.strip() if done.value is None else done.value
    is_last_try = bool(state.tried("python"))  # these two signs of a slip are seldom proof of one
    if done.error:
        step.ok, step.result = False, done.error + f" {_SANDBOX_LACKS}" * ("ModuleNotFound" in done.error)
    elif not done.files and (value == "" or (value in (0, [], {}) and (files or state.pages) and not is_last_try)):
        step.ok, step.result = False, f"The result was {value!r}. Check how the data is split, and print the result."
    elif invented := invented_conditions(f"{context.text} {state.guide}", code, opening):
        step.ok, step.result = False, f"The task sets no condition on {' or '.join(invented)}. Use all the items."
    elif (unused := left_out(context.text, code, opening)) and (state.facts or not is_last_try):
        step.ok, step.result = False, f"The code does not use {' or '.join(unused)}, which the task needs."
    elif slip := wrong_shape(context.text, value, opening):
        step.ok, step.result = False, slip
    else:
        step.result, state.code, state.calls = str(value)[:2000], code, host.calls
        context.succeed(value if value != "" else f"Made {', '.join(done.files)}")


def terminal(context: Context, step: Step) -> None:
    if wanted := _package_wanted(context):
        _install(context, step, wanted)
        return
    quoted = re.search(r"(?s)```(?:\w+\n)?(.+?)```|`([^`]+)`", context.text)
    if (
        quoted
        and context.state.tried("terminal")[-1:]
        and context.state.tried("terminal")[-1].input == (quoted[1] or quoted[2])
    ):
        step.input = quoted[1] or quoted[2]
        step.ok, step.result = False, context.state.tried("terminal")[-1].result
        return
    step.input = step.input or (quoted[1] or quoted[2] if quoted else "")
    if not (step.input or _write(context, step, "shell", "")):
        return
    step.input = context.permitted("Run in the terminal:\n", step.input)
    context.trail.private = True  # the workspace may hold what earlier tasks have read
    context.trail.emit("terminal", "Running a command")
    output, error, made = context.trail.tape("command", step.input, lambda: _run(context, step.input))
    step.ok, step.result = not error, f"{output[-2000:].strip()}\n{error or ''}".strip()
    if step.ok:
        context.succeed(output.strip() or f"Made {', '.join(made) or 'no output'}")


def _run(context: Context, command: str) -> tuple[str, str | None, list[str]]:
    assert context.workshop.terminal is not None
    done = context.workshop.terminal.run(
        command, context.key, context.contents(context.named_files), context.trail.check
    )
    context.files |= done.files
    return done.output.replace("\0", ""), done.error, list(done.files)


def _write(context: Context, step: Step, language: str, start: str) -> bool:
    """The model sees its last attempt and the real error. The same attempt again is not run again."""
    state, gateway = context.state, context.tools.gateway
    attempts = [attempt for attempt in state.tried(step.tool) if not attempt.ok]
    notes = list(filter(None, [state.guide, start]))
    if attempts:
        notes.append(
            f"This attempt failed:\n{attempts[-1].input[:800]}\nError: {attempts[-1].result[-LONGEST_COMPLAINT:]}"
        )
        notes.append("Solve it in a different way.")
    context.trail.emit("code", "Writing code")
    script = gateway.is_usable(context.trail) and gateway.write_code(
        context.trail, language, CODE_TOKENS, "\n".join(notes), task=context.text[:2000]
    )
    step.input = (script or "").strip()
    if not step.input:
        step.ok, step.result = False, "The chat model wrote no code."
    elif repeated := next((attempt for attempt in attempts if attempt.input == step.input), None):
        step.ok, step.result = False, repeated.result
    return step.ok


def _package_wanted(context: Context) -> str | None:
    earlier = context.state.tried("terminal")
    missing = _MISSING.findall(earlier[-1].result) if earlier else []
    tried = {step.input for step in earlier}
    return next((name for name in [*_INSTALL.findall(context.text), *missing] if f"install {name}" not in tried), None)


def _install(context: Context, step: Step, package: str) -> None:
    step.input = f"install {package}"
    if not context.trail.tape("package source", None, lambda: bool(context.workshop.package_source)):
        step.ok, step.result = False, f"{package} cannot be installed: no source is set in NIGHTDESK_PACKAGES."
        return
    package = context.permitted("Install the Python package ", package)
    step.ok, step.result = context.trail.tape("install", package, lambda: _pip(context, package))
    if step.ok and re.fullmatch(rf"(?i)(?:please )?(?:pip )?{_INSTALL.pattern[4:]}\W*(?:package\W*)?", context.text):
        context.succeed(f"Installed {package}.")


def _pip(context: Context, package: str) -> tuple[bool, str]:
    """Only wheels, whose installing runs none of their code, and only from where the admin has said."""
    source, terminal = context.workshop.package_source or "", context.workshop.terminal
    if (
        terminal is None
        or not _INSTALL.fullmatch(f"install {package}")
        or re.search(r"(?i)[ `]|\.(?:whl|zip|t\w*|[gx]z|bz2)$", package)
    ):
        return False, "That is no package's name."
    origin = ["--no-index", "--find-links", source] if Path(source).is_dir() else ["--index-url", source]
    target = ["--target", str(terminal.packages(context.key)), "--upgrade", "--no-compile"]
    command = [sys.executable, "-m", "pip", "--isolated", "install", "--only-binary=:all:", "--no-input", "--quiet"]
    command += ["--disable-pip-version-check", *origin, *target, package]
    context.trail.sent += [f"pip install {package}"] * ("--index-url" in origin)
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=min(INSTALL_SECONDS, context.trail.seconds_left)
        )
    except subprocess.TimeoutExpired:
        return False, "The install took too long."
    return not done.returncode, done.stderr.replace(source, "the source")[-500:] if done.returncode else "Installed."
