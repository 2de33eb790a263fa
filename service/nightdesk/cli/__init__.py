"""The command line. Commands import what they need when they run, so that --help is quick."""

import sys

import typer

from nightdesk.cli import access, asking, library, memory, operating, overnight, prompts, runs, skills, teams
from nightdesk.errors import NightdeskError

app = typer.Typer(
    help="Answers and reports from your documents and the web, with every sentence tied to a stored quote.",
    epilog="A text given as - is read from standard input. Exit codes: 0 done, 1 failed or refused, "
    "2 a bad command or input, 3 the run waits for a person.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich alone takes a third of the time allowed for --help
)
for commands in (
    asking.app,
    library.commands,
    runs.commands,
    skills.commands,
    overnight.commands,
    access.commands,
    operating.app,
):
    app.add_typer(commands)
for name, group in {
    "library": library.app,
    "run": runs.app,
    "memory": memory.app,
    "skill": skills.app,
    "team": teams.app,
    "schedule": overnight.schedule,
    "batch": overnight.batch,
    "key": access.key,
    "audit": access.audit,
    "prompt": prompts.app,
    "bundle": operating.bundle,
}.items():
    app.add_typer(group, name=name)


def main() -> None:
    try:
        app()
    except NightdeskError as error:
        from nightdesk.cli.terminal import progress

        progress.print(f"Error: {error}", style="red")
        sys.exit(2 if error.http_status == 422 else 1)
